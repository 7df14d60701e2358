"""spirv-fuzz's fuzzing mode."""

import os
import secrets
from argparse import Namespace
from pathlib import Path

from spirv_fuzzer.chance import Chance
from spirv_fuzzer.fuzzing import Mix, fuzz
from spirv_ir import FormatError
from spirv_reducer.case.loading import Case, read_file
from spirv_reducer.case.variant import Variant
from spirv_reducer.errors import UsageError
from spirv_transformations.registry import KINDS

_STEPS = (250, 500, 1000, 2000)


def donor_files(listing: Path) -> list[Path]:
    """One on each line, from the working directory."""
    return [Path(os.fsdecode(line)) for line in read_file(listing).splitlines() if line.strip()]


def fuzzed_variant(case: Case, donors: list[Path], arguments: Namespace) -> Variant:
    seed = secrets.randbits(32) if arguments.seed is None else arguments.seed
    try:
        made = fuzz(
            case.module,
            seed,
            steps=Chance(seed, "number of steps").pick(_STEPS),
            facts=case.facts,
            donors=[read_file(path) for path in donors],
            mix=Mix(dict.fromkeys(KINDS, 1)) if arguments.enable_all_passes else None,
        )
    except FormatError as error:
        source = arguments.donors if str(error).startswith("donor ") else arguments.input
        raise UsageError(f"{source}: {error}") from error
    return Variant(made.variant, made.steps)
