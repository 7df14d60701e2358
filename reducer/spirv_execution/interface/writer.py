"""Writing a small shader as assembly, with inputs and outputs that match another's."""

from collections.abc import Collection

from spirv_execution.interface.shapes import Repeat, Scalar, Shape
from spirv_ir import Op, from_text, to_binary
from spirv_ir.grammar import op_name

FLOAT, INT, UINT = Scalar("f"), Scalar("i"), Scalar("I")
VEC4 = Repeat(Op.TypeVector, FLOAT, 4, 4)

_TYPE_CAPABILITIES = ("Float64", "Int64", "Float16", "Int16", "Int8", "StorageInputOutput16")
_SHADER = """
OpCapability Shader
{features}
OpMemoryModel Logical GLSL450
OpEntryPoint {model} %main "main" {variables}
{modes}
{decorations}
%void = OpTypeVoid
%signature = OpTypeFunction %void
{declarations}
%main = OpFunction %void None %signature
%entry = OpLabel
{code}
{terminator}
OpFunctionEnd
"""


class ShaderWriter:
    """Each method that declares or computes something returns its name."""

    def __init__(self, model: str, neighbours_capabilities: Collection[str]) -> None:
        self.capabilities = [each for each in _TYPE_CAPABILITIES if each in neighbours_capabilities]
        self.extensions = ["SPV_KHR_16bit_storage"] * ("StorageInputOutput16" in self.capabilities)
        self.modes: list[str] = []
        self.code: list[str] = []
        self.terminator = "OpReturn"
        self._model = model
        self._variables: list[str] = []
        self._decorations: list[str] = []
        self._declarations: list[str] = []
        self._declared: dict[str, str] = {}

    def binary(self, version: tuple[int, int] = (1, 0)) -> bytes:
        features = [f"OpCapability {name}" for name in self.capabilities]
        features += (f'OpExtension "{name}"' for name in self.extensions)
        text = _SHADER.format(
            features="\n".join(features),
            model=self._model,
            variables=" ".join(self._variables),
            modes="\n".join(f"OpExecutionMode %main {mode}" for mode in self.modes),
            decorations="\n".join(self._decorations),
            declarations="\n".join(self._declarations),
            code="\n".join(self.code),
            terminator=self.terminator,
        )
        return to_binary(from_text(text, version))

    def declare(self, text: str) -> str:
        if text not in self._declared:
            self._declared[text] = _define(self._declarations, "global", text)
        return self._declared[text]

    def compute(self, text: str) -> str:
        return _define(self.code, "local", text)

    def constant(self, scalar: Scalar, value: float) -> str:
        return self.declare(f"OpConstant {self.type(scalar)} {value}")

    def type(self, shape: Shape) -> str:
        if isinstance(shape, Scalar):
            if shape.is_float:
                return self.declare(f"OpTypeFloat {8 * shape.size}")
            return self.declare(f"OpTypeInt {8 * shape.size} {shape.is_signed:d}")
        if isinstance(shape, Repeat):
            is_array = shape.opcode == Op.TypeArray
            length = self.constant(UINT, shape.length) if is_array else shape.length
            return self.declare(f"{op_name(shape.opcode)} {self.type(shape.element)} {length}")
        members = " ".join(self.type(member.shape) for member in shape.members)
        name = _define(self._declarations, "global", f"OpTypeStruct {members}")
        if shape.is_block:
            self._decorations.append(f"OpDecorate {name} Block")
        for index, member in enumerate(shape.members):
            for place in placement(member.location, member.component):
                self._decorations.append(f"OpMemberDecorate {name} {index} {place}")
        return name

    def variable(self, storage: str, shape: Shape, *decorations: str) -> str:
        pointer = self.declare(f"OpTypePointer {storage} {self.type(shape)}")
        name = _define(self._declarations, "global", f"OpVariable {pointer} {storage}")
        self._variables.append(name)
        self._decorations += (f"OpDecorate {name} {each}" for each in decorations)
        return name

    def indices(self, path: tuple[int, ...]) -> list[str]:
        return [self.constant(UINT, index) for index in path]

    def load(self, storage: str, variable: str, indices: list[str], shape: Shape) -> str:
        pointer = self._pointer(storage, variable, indices, shape)
        return self.compute(f"OpLoad {self.type(shape)} {pointer}")

    def store(self, variable: str, indices: list[str], shape: Shape, value: str) -> None:
        self.code.append(f"OpStore {self._pointer('Output', variable, indices, shape)} {value}")

    def resized(self, value: str, old: Scalar, new: Scalar) -> str:
        """The value at another width. A narrow one may allow nothing but this conversion."""
        if old.size == new.size:
            return value
        opcode = "OpFConvert" if new.is_float else "OpSConvert" if new.is_signed else "OpUConvert"
        return self.compute(f"{opcode} {self.type(new)} {value}")

    def _pointer(self, storage: str, variable: str, indices: list[str], shape: Shape) -> str:
        if not indices:
            return variable
        pointer = self.declare(f"OpTypePointer {storage} {self.type(shape)}")
        return self.compute(f"OpAccessChain {pointer} {variable} {' '.join(indices)}")


def placement(location: int | None, component: int) -> list[str]:
    """The decorations that put a variable or a member there."""
    located = [] if location is None else [f"Location {location}"]
    return located + [f"Component {component}"] * bool(component)


def of_32_bits(scalar: Scalar) -> Scalar:
    return FLOAT if scalar.is_float else INT if scalar.is_signed else UINT


def _define(lines: list[str], prefix: str, text: str) -> str:
    name = f"%{prefix}{len(lines)}"
    lines.append(f"{name} = {text}")
    return name
