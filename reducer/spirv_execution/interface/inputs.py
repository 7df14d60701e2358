"""What a module runs on: what to put in its buffers, and how much to run."""

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple

import attrs

from spirv_execution.interface.plan import slot_name

Value = int | float | str
"""A number, or a scalar's exact bits, such as "0x7fc00001"."""
Values = tuple[Value, ...]
Slot = tuple[int, int, int]
"""A set, a binding, and an element of the array of descriptors there."""
Integers = Literal["small", "tiny", "signed", "bits", "ascending", "zeros", "ones"]
Floats = Literal["unit", "signed", "positive", "large", "whole", "zeros", "ones"]

PUSHED: Slot = (-2, 0, 0)
"""Stands for the push constants among the slots."""


def attribute_slot(location: int) -> Slot:
    """Stands for a vertex attribute among the slots."""
    return -3, location, 0


def name_of_slot(slot: Slot) -> str:
    if slot == attribute_slot(slot[1]):
        return f"location {slot[1]}"
    return "push constants" if slot == PUSHED else slot_name(*slot[:2])


class InputsError(Exception):
    """The input file cannot be used. The message names it and gives the cause."""


@attrs.frozen
class Source:
    """Where the scalars of a block or an image come from, besides its list of values."""

    integers: Integers | None = None
    floats: Floats | None = None
    """None is "small" or "unit", unless a search chooses another."""
    data: bytes = attrs.field(default=b"", repr=False)
    """A dump of all of it, which takes the place of the patterns."""
    members: Mapping[str, Values] = attrs.field(factory=dict)
    """Values by the name of a member, such as "lights[1].colour". An index may stand for a name."""
    size: tuple[int, ...] = ()
    """An image's width, and perhaps its height and depth."""
    length: int = 0
    """That of a runtime array, if neither the values nor a dump give one."""


class VertexShader(NamedTuple):
    """What gives a fragment shader its inputs, in place of the pattern."""

    module: bytes
    inputs: bytes
    """The text of its own input file."""


@attrs.frozen
class Inputs:
    seed: Annotated[int, range(101)] = 0
    workgroups: Annotated[tuple[int, ...], range(1, 65536), 3] = (1, 1, 1)
    size: Annotated[tuple[int, ...], range(1, 1025), 2] = (256, 256)
    buffers: Mapping[Slot, Values] = attrs.field(factory=dict)
    push_constants: Values = ()
    attributes: Mapping[int, Values] = attrs.field(factory=dict)
    """By location, the channels of one vertex after those of another."""
    fill: Annotated[int | None, range(101)] = None
    """The value of every scalar that is not given. None stands for the seeded pattern."""
    entry_point: str | None = None
    specialization: Mapping[int, Value] = attrs.field(factory=dict)
    length: Annotated[int, range(1, 1 << 21)] = 256
    """That of each runtime array that gets no values."""
    filter: Literal["nearest", "linear"] = "nearest"
    """How samplers filter, within a level and between levels."""
    mipmaps: bool = False
    """Whether sampled images have all their levels, or only the first."""
    attachments: Literal["unorm8", "float32"] = "unorm8"
    """What a colour attachment of floats holds. Singles are neither clamped nor rounded."""
    varyings: Literal["ramps", "mixed"] = "ramps"
    """Mixed inputs of a fragment shader differ in sign and range, by location and seed."""
    subgroup_size: Literal[1, 2, 4, 8, 16, 32, 64, 128] = 8
    """For a run without a device."""
    robust: bool = False
    """Whether accesses out of bounds are judged as under robust buffer and image access."""
    robust_image_reads: bool = False
    """Whether a read outside an image only gives a value that is not compared."""
    front_facing: bool = False
    """Whether the triangle that covers a fragment shader's image faces the front."""
    vertex_shader: VertexShader | None = attrs.field(default=None, repr=False)
    sources: Mapping[Slot, Source] = attrs.field(factory=dict)
    stated: frozenset[str] = attrs.field(default=frozenset(), eq=False, repr=False)
    """The keys that a file had, even those with the default's value."""

    def source(self, slot: Slot) -> Source:
        return self.sources.get(slot) or Source()

    def values(self, slot: Slot) -> Values:
        if slot == attribute_slot(slot[1]):
            return self.attributes.get(slot[1], ())
        return self.push_constants if slot == PUSHED else self.buffers.get(slot, ())

    def with_source(self, slot: Slot, source: Source) -> "Inputs":
        sources = {**self.sources, slot: source}
        return attrs.evolve(self, sources={s: own for s, own in sources.items() if own != Source()})
