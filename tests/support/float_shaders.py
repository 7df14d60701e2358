"""Random shaders of ordinary float expressions, with the constants that tempt a compiler."""

import random
import struct

from spirv_ir import from_text, to_binary
from spirv_ir.numbers import format_float
from tests.support.interpreting import planned

INVOCATIONS, INPUTS, OUTPUTS = 8, 4, 3
KINDS = ("float", "float", "half", "relaxed", "double")

FAULTS = {
    "fadd-to-fsub": ("OpFAdd", "OpFSub"),
    "fsub-to-fadd": ("OpFSub", "OpFAdd"),
    "fmul-to-fadd": ("OpFMul", "OpFAdd"),
    "fdiv-to-fmul": ("OpFDiv", "OpFMul"),
    "flt-to-fgt": ("OpFOrdLessThan ", "OpFOrdGreaterThan "),
    "fmin-to-fmax": (" FMin", " FMax"),
    "fmax-to-fmin": (" FMax", " FMin"),
    "sqrt-to-abs": (" Sqrt", " FAbs"),
    "swap-select": (r"(OpSelect \S+ \S+) (\S+) (\S+)", r"\1 \3 \2"),
}
"""The mistakes of a faulty compiler, as substitutions in a shader's text."""

_ORDINARY = (0, 1, 1, -1, 2, 3, 0.5, 0.25, 0.1, -0.3, 0.75, 1.5, 7, 10, 100, 255, 3.14159, 0.01)
_EXTREME = {
    "half": (256, 1024, 2048, 30000, 1e-3, 1e-4, 2.0**-12),
    "relaxed": (256, 1024, 2048, 10000, 1e-3, 1e-4, 1e-8),
    "float": (1e8, 2.0**24, 1e20, 1e30, 2.0**100, 1e-8, 1e-20, 1e-30, 2.0**-100),
    "double": (1e8, 2.0**53, 1e30, 1e200, 1e-8, 1e-17, 1e-30, 1e-200),
}
_CODES = {"half": "e", "relaxed": "f", "float": "f", "double": "d"}
_BINARY = (*["OpFAdd", "OpFSub", "OpFMul"] * 4, "OpFDiv", "OpFDiv", "FMin", "FMax", "Step")
_CONTRACTED = ("OpFAdd", "OpFSub", "OpFMul", "OpFDiv", "OpFNegate", "OpFMod", "OpDot")
_COMPARISONS = (*["OrdLessThan"] * 3, "OrdGreaterThanEqual", "OrdEqual", "UnordNotEqual")
_EXACT_FUNCTIONS = ("FAbs", "OpFNegate", "Floor", "Fract", "FSign", "Sqrt", "Sqrt", "InverseSqrt")
_FORMULAS = ("Fma", "FMix", "OpDot", "Distance", "OpFMod", "FClamp", "SmoothStep", "integer")
_SINGLE_FUNCTIONS = ("Exp", "Exp2", "Log2", "Sin", "Cos", "Tanh", "Atan")

_MODULE = """OpCapability Shader
{capability}
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index
OpExecutionMode %main LocalSize {invocations} 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %row ArrayStride {size}
OpDecorate %rows ArrayStride {row_size}
OpMemberDecorate %block 0 Offset 0
OpDecorate %block Block
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
{decorations}
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%int = OpTypeInt 32 1
%f32 = OpTypeFloat 32
{other_type}
%pair = OpTypeVector {real} 2
%unary = OpTypeFunction {real} {real}
{indices}
%row = OpTypeArray {stored} %n{columns}
%rows = OpTypeArray %row %n{invocations}
%block = OpTypeStruct %rows
%to_block = OpTypePointer StorageBuffer %block
%to_stored = OpTypePointer StorageBuffer {stored}
%to_local = OpTypePointer Function {real}
%to_index = OpTypePointer Input %uint
%data = OpVariable %to_block StorageBuffer
%index = OpVariable %to_index Input
{constants}
%main = OpFunction %void None %signature
%entry = OpLabel
%local = OpVariable %to_local Function
%own = OpLoad %uint %index
{body}
OpReturn
OpFunctionEnd
%identity = OpFunction {real} None %unary
%parameter = OpFunctionParameter {real}
%start = OpLabel
OpReturnValue %parameter
OpFunctionEnd
"""


class FloatShader:
    """Each invocation has a row of the buffer: its inputs, and then its outputs."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self.kind = self._random.choice(KINDS)
        self._precise_share = self._random.choice((*[0] * 8, 0.5, 1))
        self._code = _CODES[self.kind]
        self._width = 8 * struct.calcsize(self._code)
        self._real, self._stored = f"%f{self._width}", f"%f{max(32, self._width)}"
        self._body, self._decorations, self._constants = [], [], {}
        self._block, self._numbers, self._column = "%entry", [1], INPUTS
        self._values = [self._load(column) for column in range(INPUTS)]
        for self._column in range(INPUTS, INPUTS + OUTPUTS):
            self._store(self._expression(self._random.randint(2, 4)))
        self._buffer = [
            self._input() if column < INPUTS else 0
            for _ in range(INVOCATIONS)
            for column in range(INPUTS + OUTPUTS)
        ]
        size, is_single = max(4, self._width // 8), self._width == 32
        self.text = _MODULE.format(
            capability="" if is_single else f"OpCapability Float{self._width}",
            other_type="" if is_single else f"{self._real} = OpTypeFloat {self._width}",
            real=self._real,
            stored=self._stored,
            size=size,
            row_size=size * (INPUTS + OUTPUTS),
            columns=INPUTS + OUTPUTS,
            invocations=INVOCATIONS,
            indices="\n".join(f"%n{n} = OpConstant %uint {n}" for n in range(INVOCATIONS + 1)),
            decorations="\n".join(self._decorations),
            constants="\n".join(self._constants.values()),
            body="\n".join(self._body),
        )

    def binary(self, text=None):
        return to_binary(from_text(text or self.text, (1, 3)))

    def planned(self, binary):
        """A plan for this shader, or for what a tool made of it, on the shader's inputs."""
        return planned(binary, buffers={(0, 0, 0): tuple(self._buffer)})

    def _input(self):
        """Inputs that equal a constant make terms cancel, and comparisons tie."""
        chance = self._random.random()
        if chance < 0.3:
            return self._random.choice(self._numbers)
        if chance < 0.35:
            return self._random.choice(_EXTREME[self.kind])
        return self._random.randint(-4, 8) if chance < 0.5 else self._random.uniform(-4, 4)

    def _expression(self, depth):
        chance = self._random.random()
        if depth == 0:
            return self._random.choice(self._values)
        x = self._expression(depth - 1)
        if chance < 0.6:
            result = self._binary(self._random.choice(_BINARY), x, depth)
        elif chance < 0.7:
            result = self._choice(x, depth)
        elif chance < 0.82:
            result = self._function(x)
        elif chance < 0.9:
            result = self._formula(x, depth)
        else:
            result = self._emit(self._random.choice(_BINARY[:3]), self._moved(x), self._constant())
        if self._random.random() < 0.1:
            self._values.append(result)
        return result

    def _operand(self, depth):
        if self._random.random() < 0.5:
            return self._constant()
        return self._expression(self._random.randrange(depth))

    def _binary(self, operation, x, depth):
        operands = [x, self._operand(depth)]
        return self._emit(operation, *operands[:: 1 if self._random.random() < 0.7 else -1])

    def _choice(self, x, depth):
        test = f"OpF{self._random.choice(_COMPARISONS)}"
        condition = self._emit(test, x, self._operand(depth), type_id="%bool")
        a, b = self._operand(depth), self._expression(0)
        if self._random.random() < 0.7:
            return self._emit("OpSelect", condition, a, b)
        before, taken, self._block = self._block, f"{condition}_taken", f"{condition}_merge"
        self._body += [
            f"OpSelectionMerge {self._block} None",
            f"OpBranchConditional {condition} {taken} {self._block}",
            f"{taken} = OpLabel\nOpBranch {self._block}\n{self._block} = OpLabel",
        ]
        return self._emit("OpPhi", a, taken, b, before)

    def _function(self, x):
        name = self._random.choice(_EXACT_FUNCTIONS + _SINGLE_FUNCTIONS * (self._width < 64))
        if name in ("Sqrt", "InverseSqrt", "Log2"):
            x = self._emit("FAbs", x)
        if name in ("InverseSqrt", "Log2"):
            x = self._emit("OpFAdd", x, self._constant(self._random.choice((1, 0.001))))
        return self._emit(name, x)

    def _formula(self, x, depth):
        name = self._random.choice(_FORMULAS + ("Pow",) * (self._width < 64))
        if name == "OpFMod":
            return self._emit(name, x, self._constant(self._random.choice((1, 2, 3, 0.1, 255))))
        if name == "Pow":
            base = self._emit("OpFAdd", self._emit("FAbs", x), self._constant(0.25))
            return self._emit(name, base, self._constant(self._random.choice((2, 0.5, 2.2, -1))))
        if name in ("Fma", "FMix"):
            return self._emit(name, x, self._operand(depth), self._operand(depth))
        if name in ("OpDot", "Distance"):
            parts = [x, *(self._operand(depth) for _ in range(3))]
            pairs = [
                self._emit("OpCompositeConstruct", *parts[at : at + 2], type_id="%pair")
                for at in (0, 2)
            ]
            return self._emit(name, *pairs)
        limits = [self._constant(n) for n in self._random.choice(((0, 1), (-1, 1), (-100, 100)))]
        if name == "SmoothStep":
            return self._emit(name, *limits, x)
        x = self._emit("FClamp", x, *limits)
        if name == "integer":
            return self._emit("OpConvertSToF", self._emit("OpConvertFToS", x, type_id="%int"))
        return x

    def _moved(self, x):
        """The same value, after it has passed through something that a compiler sees through."""
        way = self._random.choice(("variable", "call", "buffer", "conversion"))
        if way == "variable":
            self._body.append(f"OpStore %local {x}")
            return self._emit("OpLoad", "%local")
        if way == "call":
            return self._emit("OpFunctionCall", "%identity", x)
        if way == "conversion" and self._width != 32:
            return self._emit("OpFConvert", self._emit("OpFConvert", x, type_id="%f32"))
        self._store(x)
        return self._load(self._column)

    def _constant(self, number=None):
        if number is None:
            is_extreme = self._random.random() < 0.25
            number = self._random.choice(_EXTREME[self.kind] if is_extreme else _ORDINARY)
            self._numbers.append(number)
        bits = int.from_bytes(struct.pack(f"<{self._code}", number), "little")
        name = f"%c{bits:x}"
        self._constants[name] = (
            f"{name} = OpConstant {self._real} {format_float(bits, self._width)}"
        )
        return name

    def _place(self, column):
        return self._emit("OpAccessChain", "%data %n0 %own", f"%n{column}", type_id="%to_stored")

    def _load(self, column):
        value = self._emit("OpLoad", self._place(column), type_id=self._stored)
        return value if self._stored == self._real else self._emit("OpFConvert", value)

    def _store(self, value):
        if self._stored != self._real:
            value = self._emit("OpFConvert", value, type_id=self._stored)
        self._body.append(f"OpStore {self._place(self._column)} {value}")

    def _emit(self, operation, *operands, type_id=None):
        name, held = f"%v{len(self._body)}", type_id or self._real
        is_core = operation.startswith("Op")
        head = f"{operation} {held}" if is_core else f"OpExtInst {held} %glsl {operation}"
        self._body.append(f"{name} = {head} {' '.join(operands)}")
        if self.kind == "relaxed" and type_id is None:
            self._decorations.append(f"OpDecorate {name} RelaxedPrecision")
        if operation in _CONTRACTED and self._random.random() < self._precise_share:
            self._decorations.append(f"OpDecorate {name} NoContraction")
        return name
