"""The programs of a hunt. Each follows from its seed and the user's shaders alone."""

from collections.abc import Sequence

import attrs

from spirv_fuzzer.chance import Chance
from spirv_fuzzer.fuzzing import Mix, fuzz
from spirv_fuzzer.generation import generate
from spirv_reducer import results
from spirv_reducer.case.loading import Case
from spirv_transformations import Transformation
from spirv_transformations.recording import to_binary_recording, to_json_facts

GENERATED = "a generated shader"
# Small programs come often: they are quick to try and to reduce, and seldom hold two faults.
_SIZES = (150, 300, 300, 600, 600, 1200)
_STEPS = (30, 60, 120, 250)
_DONOR_SIZE = 300
_ONE_FUZZED_IN = 4


@attrs.frozen
class Shader:
    """One of the user's."""

    name: str
    case: Case


@attrs.frozen
class Program:
    original: Case
    steps: tuple[Transformation, ...]
    variant: bytes

    @classmethod
    def fuzzed(cls, original: Case, seed: int, steps: int, donors: Sequence[bytes]) -> "Program":
        made = fuzz(original.module, seed, steps=steps, facts=original.facts, donors=donors)
        return cls(original, made.steps, made.variant)

    @property
    def case(self) -> Case:
        """The variant as a bare module."""
        return Case(self.variant, facts=self.original.facts)

    def files(self) -> dict[str, bytes]:
        """A case folder, with the recording if there are steps."""
        files, facts = {results.VARIANT: self.variant}, self.original.facts
        if facts.fact:
            files["variant.facts"] = to_json_facts(facts).encode()
        return files | (self.recording_files() if self.steps else {})

    def recording_files(self) -> dict[str, bytes]:
        return {
            "original.spv": self.original.module,
            "original.facts": to_json_facts(self.original.facts).encode(),
            "seq.pb": to_binary_recording(self.steps),
        }


@attrs.frozen
class Recipe:
    """What is known of a seed's program before it is made."""

    seed: int
    shader: Shader | None
    """The original, unless that is generated."""
    size: int
    steps: int

    @classmethod
    def draw(cls, seed: int, shaders: Sequence[Shader]) -> "Recipe":
        chance = Chance(seed, "hunt")
        size, steps = chance.pick(_SIZES), chance.pick(_STEPS)
        is_fuzzed = chance.one_in(_ONE_FUZZED_IN)
        if shaders and chance.flip():
            return cls(seed, chance.pick(shaders), _DONOR_SIZE, steps)
        return cls(seed, None, size, steps if is_fuzzed else 0)

    @property
    def features(self) -> list[str]:
        """Its source, and the kinds in its mix."""
        source = f"shader {self.shader.name}" if self.shader else GENERATED
        return [source, *(Mix.draw(self.seed).kinds if self.steps else ())]

    def make(self) -> Program:
        generated = generate(self.seed, self.size)
        original = self.shader.case if self.shader else Case(generated)
        if not self.steps:
            return Program(original, (), original.module)
        donors = [original.module, generated] if self.shader else []
        return Program.fuzzed(original, self.seed, self.steps, donors)
