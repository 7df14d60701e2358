"""The benchmark's cases. Only their seeds and the references' figures are stored."""

import hashlib
import json
from functools import cache
from pathlib import Path

import attrs
import cattrs

from benchmarks.search.faults import BY_NAME, Fault
from spirv_reducer.hunting.programs import Program, Recipe
from spirv_reducer.hunting.shaders import load_shaders
from spirv_reducer.results.files import write_atomically

SHADERS = Path(__file__).parents[2] / "tests/data/conformance/modules"
STORED = Path(__file__).with_name("cases.json")
_VERSION = 1
# A hunt's recordings are short, and users bring long ones too.
_ONE_LONG_IN, _LONG_STEPS = 5, 1000


@attrs.frozen
class Figures:
    checks: int
    instructions: int
    """Those added to the original for a recording, and all for a module."""


@attrs.define
class BenchmarkCase:
    fault_name: str
    seed: int
    digest: str
    """Of the variant, to show that the seed still makes what the references were given."""
    references: dict[str, Figures | None] = attrs.Factory(dict)
    """By program. None if it failed."""

    @property
    def name(self) -> str:
        return f"{self.fault_name}-{self.seed}"

    @property
    def fault(self) -> Fault:
        return BY_NAME[self.fault_name]

    def remake(self) -> Program:
        program = recipe_of(self.seed).make()
        if digest_of(program) != self.digest:
            raise SystemExit(f"{self.name}: the seed makes another program now; collect anew")
        return program


def recipe_of(seed: int) -> Recipe:
    """That of `shrink hunt` on the conformance shaders, with some recordings made longer."""
    recipe = Recipe.draw(seed, _shaders())
    is_long = recipe.steps and seed % _ONE_LONG_IN == 0
    return attrs.evolve(recipe, steps=_LONG_STEPS) if is_long else recipe


def digest_of(program: Program) -> str:
    return hashlib.sha256(program.variant).hexdigest()[:12]


def load_cases() -> list[BenchmarkCase]:
    return cattrs.structure(json.loads(STORED.read_text())["cases"], list[BenchmarkCase])


def save_cases(cases: list[BenchmarkCase]) -> None:
    ordered = sorted(cases, key=lambda case: (case.fault_name, case.seed))
    lines = ",\n".join(json.dumps(cattrs.unstructure(case)) for case in ordered)
    write_atomically(STORED, f'{{"version": {_VERSION}, "cases": [\n{lines}\n]}}\n'.encode())


@cache
def _shaders():
    return load_shaders([SHADERS], None, None, print)
