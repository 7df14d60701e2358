"""An Amber test as data: what it declares, and its commands in order."""

from typing import NamedTuple

import attrs

from spirv_execution.interface.plan import WRITABLE_KINDS
from spirv_reducer.amber.data_types import Array, DataType
from spirv_reducer.errors import UsageError

DEFAULT_SIZE = 250, 250
PASSTHROUGH = "PASSTHROUGH"
DESCRIPTOR_KINDS = {
    "uniform": "UNIFORM_BUFFER",
    "storage": "STORAGE_BUFFER",
    "uniform_texel_buffer": "UNIFORM_TEXEL_BUFFER",
    "storage_texel_buffer": "STORAGE_TEXEL_BUFFER",
    "storage_image": "STORAGE_IMAGE",
    "sampled_image": "SAMPLED_IMAGE",
    "combined_image_sampler": "COMBINED_IMAGE_SAMPLER",
}
"""Vulkan's name for each of Amber's."""


class ScriptError(UsageError):
    def __init__(self, file: str, line: int, cause: str) -> None:
        super().__init__(f"{file}:{line}: {cause}")
        self.cause = cause


class Shader(NamedTuple):
    line: int
    name: str
    stage: str
    language: str
    target_env: str | None = None
    source: str = ""


@attrs.define(eq=False)
class Buffer:
    """A later line can resize it, by binding it as an attachment or copying to it."""

    name: str
    type: DataType
    count: int = 0
    """Its elements."""
    extent: tuple[int, int, int] = (1, 1, 1)
    data: bytes = attrs.field(default=b"", repr=False)
    """Empty if the script gives it no values."""

    @property
    def size(self) -> int:
        return self.count * self.type.size


class Sampler(NamedTuple):
    filters: tuple[str, str]
    address_modes: tuple[str, ...]
    comparison: str | None
    is_normalised: bool


class Attached(NamedTuple):
    shader: Shader
    entry_point: str
    specialization: dict[int, int]
    """The 32 bits of each constant that is set."""


class Descriptors(NamedTuple):
    """What is bound at one set and binding."""

    kind: str
    buffers: tuple[Buffer, ...] = ()
    samplers: tuple[Sampler, ...] = ()


class DepthTest(NamedTuple):
    is_on: bool = False
    writes: bool = False
    comparison: str = "always"


@attrs.define(eq=False)
class Pipeline:
    name: str
    is_graphics: bool
    stages: dict[str, Attached] = attrs.Factory(dict)
    descriptors: dict[tuple[int, int], Descriptors] = attrs.Factory(dict)
    push_constants: Buffer | None = None
    colours: dict[int, Buffer] = attrs.Factory(dict)
    """By location."""
    depth: Buffer | None = None
    depth_test: DepthTest = attrs.Factory(DepthTest)
    size: tuple[int, int] = DEFAULT_SIZE
    viewport: tuple[float, ...] | None = None
    """Its x, y, width and height, unless it is the whole framebuffer."""

    @property
    def main_stage(self) -> str:
        """That of the shader which computes the outputs."""
        return "fragment" if self.is_graphics else "compute"

    @property
    def attachments(self) -> list[Buffer]:
        return [*self.colours.values(), *filter(None, [self.depth])]

    @property
    def bound(self) -> list[Buffer]:
        """The buffers that its shaders can read."""
        buffers = (buffer for each in self.descriptors.values() for buffer in each.buffers)
        return [*buffers, *filter(None, [self.push_constants])]

    @property
    def writable(self) -> list[Buffer]:
        """The buffers that a RUN can change."""
        stored = (each for each in self.descriptors.values() if each.kind in WRITABLE_KINDS)
        return [*self.attachments, *(buffer for each in stored for buffer in each.buffers)]


@attrs.frozen
class Run:
    line: int
    pipeline: Pipeline
    workgroups: tuple[int, ...] = (1, 1, 1)
    rectangle: tuple[float, ...] = ()
    """For a draw, its x, y, width and height in pixels."""


@attrs.frozen
class Clear:
    line: int
    pipeline: Pipeline


@attrs.frozen
class SetClearColour:
    line: int
    pipeline: Pipeline
    colour: tuple[int, ...]


@attrs.frozen
class SetClearDepth:
    line: int
    pipeline: Pipeline
    depth: float


@attrs.frozen
class Copy:
    line: int
    source: Buffer
    destination: Buffer


class Tolerance(NamedTuple):
    value: float
    is_percent: bool = False


@attrs.frozen(eq=False)
class ExpectValues:
    line: int
    buffer: Buffer
    offset: int
    comparator: str
    values: Array
    tolerance: Tolerance | None


@attrs.frozen
class ExpectPixels:
    line: int
    buffer: Buffer
    area: tuple[int, ...]
    """Its x, y, width and height."""
    colour: tuple[int, ...]
    """Red, green, blue and perhaps alpha, from 0 to 255."""
    tolerances: tuple[Tolerance, ...]


@attrs.frozen
class ExpectBuffers:
    line: int
    buffer: Buffer
    comparator: str
    other: Buffer
    tolerance: float


Expect = ExpectValues | ExpectPixels | ExpectBuffers
Command = Run | Clear | SetClearColour | SetClearDepth | Copy | Expect


@attrs.define(eq=False)
class Script:
    file: str
    shaders: dict[str, Shader] = attrs.Factory(dict)
    buffers: dict[str, Buffer] = attrs.Factory(dict)
    samplers: dict[str, Sampler] = attrs.Factory(dict)
    pipelines: dict[str, Pipeline] = attrs.Factory(dict)
    features: set[str] = attrs.Factory(set)
    commands: list[Command] = attrs.Factory(list)
    """Those of a REPEAT are here as often as they run."""
