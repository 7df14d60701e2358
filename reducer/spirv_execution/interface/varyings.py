"""What surrounds a graphics shader: vertex attributes, a vertex shader, colour attachments."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spirv_execution.interface.formats import format_of
from spirv_execution.interface.plan import COLOUR, Attribute, Image, Target, UnsupportedError
from spirv_execution.interface.reflection import Varying
from spirv_execution.interface.shapes import Repeat, Scalar, Shape, Struct, leaves, scalar_count
from spirv_ir import Op, from_text, to_binary
from spirv_ir.grammar import op_name

_MAX_SCALARS = 1024
_MAX_TARGETS = 32
_FLOAT, _INT, _UINT = Scalar("f"), Scalar("i"), Scalar("I")
_TYPE_CAPABILITIES = ("Float64", "Int64", "Float16", "Int16", "StorageInputOutput16")
_GRADIENTS = ("%across", "%down", "%diagonal", "%one")
_VERTEX_SHADER = """
OpCapability Shader
{capabilities}
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main" %corner %position {variables}
OpDecorate %corner Location 0
OpDecorate %position BuiltIn Position
{decorations}
%void = OpTypeVoid
%signature = OpTypeFunction %void
{declarations}
%input = OpTypePointer Input {vec4}
%corner = OpVariable %input Input
%position = OpVariable {vec4_output} Output
%half = OpConstant {float} 0.5
%one = OpConstant {float} 1
%main = OpFunction %void None %signature
%entry = OpLabel
%point = OpLoad {vec4} %corner
OpStore %position %point
%halved = OpVectorTimesScalar {vec4} %point %half
%x = OpCompositeExtract {float} %halved 0
%y = OpCompositeExtract {float} %halved 1
%across = OpFAdd {float} %x %half
%down = OpFAdd {float} %y %half
%sum = OpFAdd {float} %across %down
%diagonal = OpFMul {float} %sum %half
{stores}
OpReturn
OpFunctionEnd
"""


class _Slot(NamedTuple):
    """The part of a varying that is a scalar or a vector."""

    location: int
    components: range
    scalar: Scalar


def attributes_for(inputs: Sequence[Varying]) -> tuple[Attribute, ...]:
    return tuple(
        Attribute(location, format_of(scalar, max(components) + 1))
        for location, scalar, components in _locations(inputs)
    )


def targets_for(outputs: Sequence[Varying], size: Sequence[int]) -> tuple[Target, ...]:
    targets = []
    for location, scalar, components in _locations(outputs):
        if location >= _MAX_TARGETS:
            raise UnsupportedError(f"it has an output at location {location}")
        name = COLOUR if scalar.is_float else format_of(_INT if scalar.is_signed else _UINT, 4)
        targets.append(Target(location, Image(name, "2D", (size[0], size[1], 1)), components))
    return tuple(targets)


def vertex_shader_for(inputs: Sequence[Varying], capabilities: Sequence[str]) -> bytes:
    """A shader that passes on the position at location 0 and writes every one of `inputs`."""
    _require_few(inputs)
    writer = _Writer()
    vec4 = writer.type(Repeat(Op.TypeVector, _FLOAT, 4, 4))
    header = [f"OpCapability {name}" for name in _TYPE_CAPABILITIES if name in capabilities]
    if "StorageInputOutput16" in capabilities:
        header.append('OpExtension "SPV_KHR_16bit_storage"')
    text = _VERTEX_SHADER.format(
        capabilities="\n".join(header),
        float=writer.type(_FLOAT),
        vec4=vec4,
        vec4_output=writer.declare(f"OpTypePointer Output {vec4}"),
        variables=" ".join(map(writer.output, inputs)),
        decorations="\n".join(writer.decorations),
        declarations="\n".join(writer.declarations),
        stores="\n".join(writer.stores),
    )
    return to_binary(from_text(text, (1, 0)))


class _Writer:
    def __init__(self) -> None:
        self.decorations: list[str] = []
        self.declarations: list[str] = []
        self.stores: list[str] = []
        self._declared: dict[str, str] = {}

    def declare(self, text: str) -> str:
        if text not in self._declared:
            self._declared[text] = _define(self.declarations, "global", text)
        return self._declared[text]

    def constant(self, scalar: Scalar, value: int) -> str:
        return self.declare(f"OpConstant {self.type(scalar)} {value}")

    def type(self, shape: Shape) -> str:
        if isinstance(shape, Scalar):
            if shape.is_float:
                return self.declare(f"OpTypeFloat {8 * shape.size}")
            return self.declare(f"OpTypeInt {8 * shape.size} {shape.is_signed:d}")
        if isinstance(shape, Repeat):
            is_array = shape.opcode == Op.TypeArray
            length = self.constant(_UINT, shape.length) if is_array else shape.length
            return self.declare(f"{op_name(shape.opcode)} {self.type(shape.element)} {length}")
        members = " ".join(self.type(member.shape) for member in shape.members)
        name = _define(self.declarations, "global", f"OpTypeStruct {members}")
        if shape.is_block:
            self.decorations.append(f"OpDecorate {name} Block")
        for index, member in enumerate(shape.members):
            self._place(f"OpMemberDecorate {name} {index}", member.location, member.component)
        return name

    def output(self, varying: Varying) -> str:
        pointer = self.declare(f"OpTypePointer Output {self.type(varying.shape)}")
        name = _define(self.declarations, "global", f"OpVariable {pointer} Output")
        self._place(f"OpDecorate {name}", varying.location, varying.component)
        for number, (path, _, scalar) in enumerate(leaves(varying.shape)):
            indices = " ".join(self.constant(_UINT, index) for index in path)
            pointer = self.declare(f"OpTypePointer Output {self.type(scalar)}")
            place = _define(self.stores, "local", f"OpAccessChain {pointer} {name} {indices}")
            value = self._value(scalar, number % len(_GRADIENTS))
            self.stores.append(f"OpStore {place} {value}")
        return name

    def _value(self, scalar: Scalar, number: int) -> str:
        if scalar.is_float:
            value, convert = _GRADIENTS[number], "OpFConvert"
        else:
            value = self.constant(_INT if scalar.is_signed else _UINT, number + 1)
            convert = "OpSConvert" if scalar.is_signed else "OpUConvert"
        if scalar.size == 4:
            return value
        return _define(self.stores, "local", f"{convert} {self.type(scalar)} {value}")

    def _place(self, decorate: str, location: int | None, component: int) -> None:
        if location is not None:
            self.decorations.append(f"{decorate} Location {location}")
        if component:
            self.decorations.append(f"{decorate} Component {component}")


def _define(lines: list[str], prefix: str, text: str) -> str:
    name = f"%{prefix}{len(lines)}"
    lines.append(f"{name} = {text}")
    return name


def _require_few(varyings: Sequence[Varying]) -> None:
    if sum(scalar_count(varying.shape) for varying in varyings) > _MAX_SCALARS:
        raise UnsupportedError(f"its inputs or outputs hold over {_MAX_SCALARS} scalars")


def _locations(varyings: Sequence[Varying]) -> Iterator[tuple[int, Scalar, frozenset[int]]]:
    """Each location in use, with its type and components. Several variables may share one."""
    _require_few(varyings)
    shared = defaultdict(list)
    for varying in varyings:
        for slot in _slots(varying.shape, varying.location or 0, varying.component):
            shared[slot.location].append(slot)
    for location, slots in sorted(shared.items()):
        yield location, slots[0].scalar, frozenset(c for slot in slots for c in slot.components)


def _slots(shape: Shape, location: int, component: int) -> list[_Slot]:
    if isinstance(shape, Struct):
        parts = [(member.shape, member.location, member.component) for member in shape.members]
    elif isinstance(shape, Repeat) and shape.opcode != Op.TypeVector:
        parts = [(shape.element, None, component)] * shape.length
    else:
        scalar = next(leaves(shape)).scalar
        first = component // 2 if scalar.size == 8 else component
        return [_Slot(location, range(first, first + scalar_count(shape)), scalar)]
    slots = []
    for part, own_location, own_component in parts:
        slots += _slots(part, location if own_location is None else own_location, own_component)
        last = slots[-1]
        location = last.location + (2 if last.scalar.size * len(last.components) > 16 else 1)
    return slots
