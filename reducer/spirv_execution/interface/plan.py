"""All that is needed to run a module, as plain data. The driver's process imports this too.

Formats, kinds of descriptor and stages have Vulkan's names, without prefix or suffix.
"""

import math
from itertools import accumulate
from typing import NamedTuple

COMPUTE, VERTEX, FRAGMENT = "COMPUTE", "VERTEX", "FRAGMENT"
DEVICE_STAGES = (COMPUTE, VERTEX, FRAGMENT)
"""Those that a device runs. It only compiles the others."""
CONTROL, EVALUATION, GEOMETRY = "TESSELLATION_CONTROL", "TESSELLATION_EVALUATION", "GEOMETRY"
TASK, MESH = "TASK", "MESH"
RAYGEN, CLOSEST_HIT, ANY_HIT, MISS = "RAYGEN", "CLOSEST_HIT", "ANY_HIT", "MISS"
INTERSECTION, CALLABLE = "INTERSECTION", "CALLABLE"
WITH_WORKGROUPS = (COMPUTE, TASK, MESH)
WITH_ATTRIBUTES = (VERTEX, CONTROL, EVALUATION, GEOMETRY)
ACCELERATION_STRUCTURE = "ACCELERATION_STRUCTURE"
SHADER_RECORD = 255, 0
"""The set and the binding at which a shader record is fed, as if it were a uniform buffer."""
COLOUR, DEPTHS = "R8G8B8A8_UNORM", "D32_SFLOAT"
REGION, REGIONS = "REGION", -1
"""The kind and the set of a region: a buffer that has no descriptor, only an address."""
WRITABLE_KINDS = frozenset({"STORAGE_BUFFER", "STORAGE_TEXEL_BUFFER", "STORAGE_IMAGE", REGION})
WRONG_RESULT, WRONG_IMAGE = "wrong result", "wrong image"
VERTICES = 4
"""How many vertices a vertex shader runs on, as one instance."""
PRIMITIVE_VERTICES = 16
"""How many vertices the input primitives of a geometry or tessellation shader are made from."""
POSITION, SAMPLE_MASK, DEPTH = "position", "sample mask", "depth"
"""The names of some built-in outputs."""
SUBTEXEL_BITS = 8
"""The least `subTexelPrecisionBits` of a device that is asked to filter linearly."""

Contents = dict[str, bytes]
"""What each output holds after a run, by its name."""


class UnsupportedError(Exception):
    """The module cannot be run here. The message gives the cause."""


class Image(NamedTuple):
    """An image or, if `view` is "BUFFER", a texel buffer."""

    format: str
    view: str
    extent: tuple[int, int, int]
    layers: int = 1
    samples: int = 1
    levels: int = 1
    """Its contents hold one level after another, each with all the layers."""
    input_index: int | None = None
    """The `InputAttachmentIndex` of a subpass input."""
    is_only_compared: bool = False
    """Whether linear filtering only blends comparisons of its depths, which any device can do."""

    @property
    def extents(self) -> list[tuple[int, ...]]:
        """That of each level."""
        return [tuple(max(1, n >> level) for n in self.extent) for level in range(self.levels)]

    @property
    def level_starts(self) -> list[int]:
        """How many texels come before each level, and then how many there are in all."""
        return [0, *accumulate(math.prod(extent) * self.layers for extent in self.extents)]

    @property
    def is_depth(self) -> bool:
        return self.format.startswith("D")

    @property
    def background(self) -> bytes:
        """A pixel of an attachment before the run: opaque black, a depth of 1, or four zeros."""
        return {COLOUR: b"\0\0\0\xff", DEPTHS: b"\0\0\x80\x3f"}.get(self.format, bytes(16))


class Filtering(NamedTuple):
    """What all the samplers of a plan have in common."""

    is_linear: bool = False
    max_lod: int = 0


class Resource(NamedTuple):
    set: int
    binding: int
    kind: str
    contents: tuple[bytes, ...]
    """One for each descriptor of the binding."""
    image: Image | None = None
    compares: bool = False
    """Whether its sampler compares depths."""
    filtering: Filtering = Filtering()

    def name(self, element: int) -> str:
        name = slot_name(self.set, self.binding)
        return f"{name} element {element}" if len(self.contents) > 1 else name

    @property
    def is_output(self) -> bool:
        return self.kind in WRITABLE_KINDS and (self.image is None or self.image.samples == 1)


def slot_name(set_number: int, binding: int) -> str:
    return f"region {binding}" if set_number == REGIONS else f"set {set_number} binding {binding}"


class Attribute(NamedTuple):
    location: int
    format: str
    data: bytes
    """One value of the format for each vertex, with no padding."""

    @property
    def name(self) -> str:
        return f"attribute {self.location}"


class Target(NamedTuple):
    """A colour attachment."""

    location: int
    image: Image
    channels: frozenset[int]
    """Those that the shader has an output for. The others are undefined."""

    @property
    def name(self) -> str:
        return location_name(self.location)


def location_name(location: int) -> str:
    return f"location {location}"


class Plan(NamedTuple):
    stage: str
    code: bytes
    entry_point: str
    resources: tuple[Resource, ...]
    push_constants: bytes
    runs: bool
    """False if the pipeline is only to be built."""
    workgroups: tuple[int, ...]
    size: tuple[int, ...]
    attributes: tuple[Attribute, ...] = ()
    targets: tuple[Target, ...] = ()
    vertex_code: bytes = b""
    """For a fragment shader, the vertex shader that feeds it."""
    specialization: tuple[tuple[int, bytes], ...] = ()
    """Each `SpecId` that is set, with the bytes of its value."""
    addresses: tuple[tuple[str, int, int], ...] = ()
    """Where addresses go: a resource's name or "push constants", an offset, and a region."""
    depth: Image | None = None
    """The depth attachment of a fragment shader that replaces its depth."""
    point_size: int = 0
    """If this is not 0, a fragment shader covers the image with one point of this size."""
    is_front_facing: bool = False
    linked: "Plan | None" = None
    """A real vertex shader in place of `vertex_code`. Its bindings are not the fragment shader's,
    and its push constants begin with room for those. It has no outputs.
    """

    @property
    def stages(self) -> "list[Plan]":
        return [self.linked, self] if self.linked else [self]

    @property
    def is_only_interpreted(self) -> bool:
        return bool(self.why_only_interpreted)

    @property
    def why_only_interpreted(self) -> str:
        """The stage or the resource, if any, with which no device runs a module."""
        if self.stage not in DEVICE_STAGES:
            return f"a {self.stage.lower().replace('_', ' ')} shader"
        has_structure = any(each.kind == ACCELERATION_STRUCTURE for each in self.resources)
        return "a shader with an acceleration structure" * has_structure

    @property
    def attachments(self) -> dict[str, Image]:
        """Those that a fragment shader writes, by their names."""
        colours = {target.name: target.image for target in self.targets}
        return colours | ({DEPTH: self.depth} if self.depth else {})

    @property
    def subpass_inputs(self) -> list[tuple[int, str, Image]]:
        """The index, the name and the image of each input attachment."""
        return [
            (each.image.input_index + element, each.name(element), each.image)
            for each in self.resources
            if each.image and each.image.input_index is not None
            for element in range(len(each.contents))
        ]

    @property
    def viewport(self) -> tuple[int, int, int, int]:
        """The x, y, width and height that put the whole image in a rectangle's first triangle.

        Quads on an edge between triangles hold helper invocations. A triangle that left the
        viewport might be clipped into several.
        """
        width, height = self.size
        return 0, -height, 2 * width, 2 * height
