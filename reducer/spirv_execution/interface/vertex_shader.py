"""Writing the vertex shader that feeds a fragment shader."""

from collections.abc import Sequence

from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.ramps import Ramp, ramps_of
from spirv_execution.interface.reflection import Varying
from spirv_execution.interface.shapes import Repeat, Scalar, Shape, leaves
from spirv_ir import Op, from_text, to_binary
from spirv_ir.grammar import op_name

_FLOAT, _INT, _UINT = Scalar("f"), Scalar("i"), Scalar("I")
_TYPE_CAPABILITIES = ("Float64", "Int64", "Float16", "Int16", "StorageInputOutput16")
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
%main = OpFunction %void None %signature
%entry = OpLabel
%point = OpLoad {vec4} %corner
%x = OpCompositeExtract {float} %point 0
%across = OpFAdd {float} %x {one}
%down = OpCompositeExtract {float} %point 1
{stores}
OpStore %position {position}
OpReturn
OpFunctionEnd
"""


def vertex_shader_for(
    varyings: Sequence[Varying], capabilities: Sequence[str], inputs: Inputs, point_size: int = 0
) -> bytes:
    """A shader that passes on the position at location 0 and writes every one of `varyings`.

    The image is the part of `Plan.viewport` where x runs from -1 to 0, and y from 0 to 1. With a
    `point_size`, the shader gives a point at the middle of that.
    """
    ramps = ramps_of(varyings, inputs)
    writer = _Writer()
    vec4 = writer.type(Repeat(Op.TypeVector, _FLOAT, 4, 4))
    header = [f"OpCapability {name}" for name in _TYPE_CAPABILITIES if name in capabilities]
    if "StorageInputOutput16" in capabilities:
        header.append('OpExtension "SPV_KHR_16bit_storage"')
    variables = [writer.output(varying, ramps[varying.variable]) for varying in varyings]
    position = "%point"
    if point_size:
        variables.append(writer.point_size(point_size))
        middle = " ".join(writer.constant(_FLOAT, x) for x in (-0.5, 0.5, 0, 1))
        position = writer.declare(f"OpConstantComposite {vec4} {middle}")
    text = _VERTEX_SHADER.format(
        capabilities="\n".join(header),
        float=writer.type(_FLOAT),
        one=writer.constant(_FLOAT, 1),
        position=position,
        vec4=vec4,
        vec4_output=writer.declare(f"OpTypePointer Output {vec4}"),
        variables=" ".join(variables),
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

    def constant(self, scalar: Scalar, value: float) -> str:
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

    def point_size(self, size: int) -> str:
        name = self._variable(_FLOAT)
        self.decorations.append(f"OpDecorate {name} BuiltIn PointSize")
        self.stores.append(f"OpStore {name} {self.constant(_FLOAT, size)}")
        return name

    def output(self, varying: Varying, ramps: Sequence[Ramp]) -> str:
        name = self._variable(varying.shape)
        self._place(f"OpDecorate {name}", varying.location, varying.component)
        for (path, _, scalar), ramp in zip(leaves(varying.shape), ramps, strict=True):
            indices = " ".join(self.constant(_UINT, index) for index in path)
            pointer = self.declare(f"OpTypePointer Output {self.type(scalar)}")
            place = _define(self.stores, "local", f"OpAccessChain {pointer} {name} {indices}")
            value = self._value(scalar, ramp)
            self.stores.append(f"OpStore {place} {value}")
        return name

    def _variable(self, shape: Shape) -> str:
        pointer = self.declare(f"OpTypePointer Output {self.type(shape)}")
        return _define(self.declarations, "global", f"OpVariable {pointer} Output")

    def _value(self, scalar: Scalar, ramp: Ramp) -> str:
        if scalar.is_float:
            value, convert, single = (
                self.constant(_FLOAT, ramp.start),
                "OpFConvert",
                self.type(_FLOAT),
            )
            for axis, slope in (("%across", ramp.across), ("%down", ramp.down)):
                if slope:
                    product = f"OpFMul {single} {axis} {self.constant(_FLOAT, slope)}"
                    term = _define(self.stores, "local", product)
                    value = _define(self.stores, "local", f"OpFAdd {single} {value} {term}")
        else:
            value = self.constant(_INT if scalar.is_signed else _UINT, int(ramp.start))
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
