"""spirv-fuzz's fuzzing mode."""

import os
import secrets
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


def fuzzed_variant(case: Case, listing: Path, seed: int | None, all_kinds: bool) -> Variant:
    seed = secrets.randbits(32) if seed is None else seed
    try:
        made = fuzz(
            case.module,
            seed,
            steps=Chance(seed, "number of steps").pick(_STEPS),
            facts=case.facts,
            donors=[read_file(path) for path in donor_files(listing)],
            mix=Mix(dict.fromkeys(KINDS, 1)) if all_kinds else None,
        )
    except FormatError as error:
        source = listing if str(error).startswith("donor ") else case.files[0]
        raise UsageError(f"{source}: {error}") from error
    return Variant(made.variant, made.steps)
