"""The programs of a hunt. Each follows from its seed, the user's shaders and its options."""

import hashlib
from collections.abc import Collection, Sequence
from pathlib import Path

import attrs

from spirv_execution.interface.input_file import parse_inputs
from spirv_fuzzer.chance import Chance
from spirv_fuzzer.fuzzing import Mix, fuzz
from spirv_fuzzer.generation import generate, generate_with_inputs, names_in
from spirv_ir import count_instructions
from spirv_reducer import results
from spirv_reducer.case.loading import Case, load_case, read_file
from spirv_reducer.errors import UsageError
from spirv_transformations import Transformation
from spirv_transformations.recording import to_binary_recording, to_json_facts

GENERATED = "a generated shader"
# Small programs come often: they are quick to try and to reduce, and seldom hold two faults.
_SIZES = (150, 300, 300, 600, 600, 1200)
# Each with the odds against it, for a hunt that runs programs and for one that only compiles them.
_RARE_SIZES = (((10_000, 20_000), 250, 50), ((2_500, 5_000), 40, 12))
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
    inputs: bytes = b""
    """The input file of a generated original."""

    @classmethod
    def fuzzed(cls, original: Case, seed: int, steps: int, donors: Sequence[bytes]) -> "Program":
        made = fuzz(original.module, seed, steps=steps, facts=original.facts, donors=donors)
        return cls(original, made.steps, made.variant)

    @classmethod
    def read(cls, folder: Path) -> "Program":
        """The variant of a folder that has `files`, without its recording."""
        case, inputs = load_case(folder / results.VARIANT), folder / results.INPUTS
        return cls(case, (), case.module, read_file(inputs) if inputs.is_file() else b"")

    @property
    def case(self) -> Case:
        """The variant as a bare module."""
        inputs = parse_inputs(self.inputs) if self.inputs else None
        return Case(self.variant, facts=self.original.facts, inputs=inputs)

    @property
    def linked(self) -> "Program | None":
        """The vertex shader in its inputs, which an executor gets and a tool does not."""
        vertex = inputs.vertex_shader if (inputs := self.case.inputs) else None
        return vertex and Program(Case(vertex.module), (), vertex.module, vertex.inputs)

    @property
    def linked_names(self) -> set[str]:
        return names_in(linked.variant) if (linked := self.linked) else set()

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.variant + self.inputs).hexdigest()[:16]

    def files(self) -> dict[str, bytes]:
        """A case folder, with the recording if there are steps."""
        files, facts = {results.VARIANT: self.variant}, self.original.facts
        if facts.fact:
            files["variant.facts"] = to_json_facts(facts).encode()
        if self.inputs:
            files[results.INPUTS] = self.inputs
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
    without: tuple[str, ...] = ()

    @classmethod
    def draw(
        cls,
        seed: int,
        shaders: Sequence[Shader],
        without: Collection[str] = (),
        only_compiles: bool = False,
    ) -> "Recipe":
        chance, names = Chance(seed, "hunt"), tuple(without)
        size, steps = chance.pick(_SIZES), chance.pick(_STEPS)
        is_fuzzed = chance.one_in(_ONE_FUZZED_IN)
        if shaders and chance.flip():
            return cls(seed, chance.pick(shaders), _DONOR_SIZE, steps, names)
        rare = (sizes for sizes, *odds in _RARE_SIZES if chance.one_in(odds[only_compiles]))
        size = chance.pick(next(rare, (size,)))
        return cls(seed, None, size, steps if is_fuzzed else 0, names)

    @property
    def instructions(self) -> int:
        """Roughly, of its original."""
        return count_instructions(self.shader.case.module) if self.shader else self.size

    @property
    def features(self) -> list[str]:
        """Its source, and the kinds in its mix."""
        source = f"shader {self.shader.name}" if self.shader else GENERATED
        return [source, *(Mix.draw(self.seed).kinds if self.steps else ())]

    def make(self) -> Program:
        """Raises `UsageError` if the generator cannot do `without` for this seed."""
        try:
            generated = generate_with_inputs(self.seed, self.size, self.without)
        except ValueError as error:
            raise UsageError(str(error)) from error
        if self.shader:
            original, inputs = self.shader.case, b""
        else:
            original, inputs = Case(generated.binary), generated.inputs
        if not self.steps:
            return Program(original, (), original.module, inputs)
        donors = [original.module, generated.binary] if self.shader else []
        return attrs.evolve(Program.fuzzed(original, self.seed, self.steps, donors), inputs=inputs)


def can_do_without(names: Collection[str]) -> bool:
    """Whether shaders of the usual sizes can be generated that have none of these."""
    try:
        for seed, size in enumerate(_SIZES[::2]):
            generate(seed, size, names)
    except ValueError:
        return False
    return True
