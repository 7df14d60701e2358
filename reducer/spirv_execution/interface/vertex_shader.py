"""Writing the vertex shader that feeds a fragment shader."""

from collections.abc import Sequence

from spirv_execution.interface.locations import channels_of
from spirv_execution.interface.reflection import Varying
from spirv_execution.interface.shapes import Repeat, Scalar, Shape, leaves
from spirv_ir import Op, from_text, to_binary
from spirv_ir.grammar import op_name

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
%x = OpCompositeExtract {float} %point 0
%across = OpFAdd {float} %x %one
%down = OpCompositeExtract {float} %point 1
%sum = OpFAdd {float} %across %down
%diagonal = OpFMul {float} %sum %half
{stores}
OpReturn
OpFunctionEnd
"""


def vertex_shader_for(inputs: Sequence[Varying], capabilities: Sequence[str]) -> bytes:
    """A shader that passes on the position at location 0 and writes every one of `inputs`.

    The image is the part of `Plan.viewport` where x runs from -1 to 0, and y from 0 to 1.
    """
    channels_of(inputs)  # It refuses inputs that are too large.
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
