"""The benchmark's cases, and those that only the priors learn from.

cases.json is their index, with the references' figures. cases.tar.xz holds each recording once, as
SEED.pb, with its original as SEED.spv unless that is one of the conformance shaders.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import attrs
import cattrs

from benchmarks.search.faults import BY_NAME, Fault
from spirv_reducer.case.loading import Case, load_case
from spirv_reducer.hunting.programs import Program
from spirv_reducer.results.files import write_atomically
from spirv_reducer.sequence.candidates import Candidates
from spirv_transformations.recording import parse_recording, to_binary_recording
from tests.support.stored import files_in, write_archive

SHADERS = Path(__file__).parents[2] / "tests/data/conformance/modules"
INDEX = Path(__file__).with_name("cases.json")
ARCHIVE = Path(__file__).with_name("cases.tar.xz")
FIRST_SEED_FOR_LEARNING = 10_000
_VERSION = 2


@attrs.frozen
class Figures:
    checks: int
    instructions: int
    """Those added to the original for a recording, and all for a module."""


@attrs.define
class BenchmarkCase:
    fault_name: str
    seed: int
    """It names the recording. It need not make the same one any more."""
    shader: str | None
    """The conformance shader that is the original, if one is."""
    steps: int
    digest: str
    """Of the variant, to show that replay still makes what the references were given."""
    references: dict[str, Figures | None] = attrs.Factory(dict)
    """By program. None if it failed."""

    @classmethod
    def of(cls, fault: Fault, seed: int, program: Program) -> "BenchmarkCase":
        shader = program.original.files[0].name if program.original.files else None
        return cls(fault.name, seed, shader, len(program.steps), _digest_of(program.variant))

    @property
    def name(self) -> str:
        return f"{self.fault_name}-{self.seed}"

    @property
    def fault(self) -> Fault:
        return BY_NAME[self.fault_name]

    @property
    def is_only_for_learning(self) -> bool:
        return self.seed >= FIRST_SEED_FOR_LEARNING

    def load(self) -> Program:
        files, seed = files_in(ARCHIVE), self.seed
        original = load_case(SHADERS / self.shader) if self.shader else Case(files[f"{seed}.spv"])
        steps = tuple(parse_recording(files[f"{seed}.pb"]))
        variant = Candidates(original.replayer()).build(steps).binary
        if _digest_of(variant) != self.digest:
            raise SystemExit(f"{self.name}: replay makes another variant than the references had")
        return Program(original, steps, variant)


def all_cases() -> list[BenchmarkCase]:
    index = json.loads(INDEX.read_text())
    if index["version"] != _VERSION:
        raise SystemExit(f"{INDEX}: its version is {index['version']}, and not {_VERSION}")
    return cattrs.structure(index["cases"], list[BenchmarkCase])


def benchmark_cases() -> list[BenchmarkCase]:
    return [case for case in all_cases() if not case.is_only_for_learning]


def save_index(cases: list[BenchmarkCase]) -> None:
    ordered = sorted(cases, key=lambda case: (case.fault_name, case.seed))
    lines = ",\n".join(json.dumps(cattrs.unstructure(case)) for case in ordered)
    write_atomically(INDEX, f'{{"version": {_VERSION}, "cases": [\n{lines}\n]}}\n'.encode())


def save_programs(by_seed: Mapping[int, Program]) -> None:
    files = {}
    for seed, program in by_seed.items():
        files[f"{seed}.pb"] = to_binary_recording(program.steps)
        if not program.original.files:
            files[f"{seed}.spv"] = program.original.module
    write_archive(ARCHIVE, files)


def _digest_of(variant: bytes) -> str:
    return hashlib.sha256(variant).hexdigest()[:12]
