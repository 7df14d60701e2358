"""The precision of each float instruction, and what the float controls promise about it."""

from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from spirv_execution.interface.contraction import FastMath, fast_math_decorations
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter.lanes import Array
from spirv_execution.interpreter.operations import operation_name
from spirv_ir import Instruction, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration, ExecutionMode

ROUNDING = 1.5
"""In ULP: a driver may round either way, and the nominal value is itself rounded to nearest."""
LENIENCE = 8
"""How many times that a lenient run allows."""
RELAXED_LIMIT = 2.0**14

_TESTS = ("Equal", "NotEqual", "LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual")
# The lists of Vulkan's "Precision and Operation of SPIR-V Instructions", as far as they run here.
_RESPECT_BOTH = {
    *("Store", "CopyMemory", "AtomicStore", "AtomicExchange"),
    *("FConvert", "FNegate", "FAdd", "FSub", "FMul", "VectorTimesScalar", "MatrixTimesScalar"),
    *("VectorTimesMatrix", "MatrixTimesVector", "MatrixTimesMatrix", "OuterProduct", "Dot"),
    *(f"F{kind}{test}" for kind in ("Ord", "Unord") for test in _TESTS),
}
_RESPECT_SPECIAL_VALUES = {*_RESPECT_BOTH, "FDiv", "IsNan", "IsInf"}
_RESPECT_DENORMALS = {
    *_RESPECT_BOTH,
    *("FAbs", "FSign", "Radians", "Degrees", "FMin", "FMax", "FClamp", "FMix", "Fma"),
    *("NMin", "NMax", "NClamp"),
}
# What masks and running maxima are made of.
_PASS_INFINITIES = {
    *("FNegate", "FAdd", "FSub", "FMul", "VectorTimesScalar", "Exp", "Exp2"),
    *(f"F{kind}{test}" for kind in ("Ord", "Unord") for test in _TESTS),
}
_ONLY_MOVE = (Op.Load, Op.Phi, Op.Select, Op.FunctionCall, Op.CopyObject, Op.CompositeExtract)


class Denormals(Enum):
    MAY_FLUSH = auto()
    FLUSHED = auto()
    PRESERVED = auto()
    PRESERVED_ELSEWHERE = auto()
    """Operands may be exact denormals, which this instruction may flush."""


class Rounding(Enum):
    """The values are those of the decoration FPRoundingMode."""

    NEAREST_EVEN = 0
    TOWARD_ZERO = 1


class Controls(NamedTuple):
    regroups: bool = True
    """Whether the instruction may be rearranged with those that give its operands."""
    is_isolated: bool = False
    """Whether it may not be rearranged with its users either, as under NoContraction."""
    is_lenient: bool = False
    """Whether to allow for rearrangements that are legal, but that no known compiler makes."""
    keeps_nan: bool = False
    keeps_infinity: bool = False
    keeps_zero_sign: bool = False
    denormals: Denormals = Denormals.MAY_FLUSH
    rounding: Rounding | None = None
    assumes_infinity: bool = False
    """Whether `keeps_infinity` is only assumed of a tool, and not promised."""

    def keeps(self, data: Array) -> Array:
        """Where a float is a NaN or an infinity that may not be ignored."""
        kept: Array = np.isnan(data) & self.keeps_nan | np.isinf(data) & self.keeps_infinity
        return kept


DEFAULT_CONTROLS = Controls()


class Precision(NamedTuple):
    """Its numbers have the type of errors."""

    grid: np.dtype[Any]
    """The narrowest format that a driver may compute in."""
    epsilon: Any
    """A bound on one ULP, relative to the value."""
    rounding: Any
    """The relative error of one rounding."""
    tiny: Any
    """Values below this may be flushed to zero."""
    table_epsilon: Any
    """The ULP of the specification's table, which promises doubles only single precision."""
    overflow_scale: Any
    """Values that may overflow do so in the type of errors too, once multiplied by this."""
    is_relaxed: bool
    controls: Controls
    is_for_tool: bool = False
    """Whether the run is held against another run of the interpreter, and not a driver's."""

    @property
    def is_half(self) -> bool:
        return self.grid.itemsize == 2


@cache
def precision_of(
    dtype: np.dtype[Any], is_relaxed: bool = False, controls: Controls = DEFAULT_CONTROLS
) -> Precision:
    is_relaxed &= dtype.itemsize == 4
    grid = np.dtype(np.float16) if is_relaxed else dtype
    limits, wide = np.finfo(grid), np.promote_types(grid, np.float32).type
    tiny = limits.smallest_subnormal if controls.denormals is Denormals.PRESERVED else limits.tiny
    table_epsilon = max(limits.eps, np.finfo(np.float32).eps)
    scale = np.finfo(wide).max / wide(RELAXED_LIMIT if is_relaxed else limits.max)
    controls = DEFAULT_CONTROLS if controls == DEFAULT_CONTROLS else controls  # for `is`
    rounding = ROUNDING * float(limits.eps) * (LENIENCE if controls.is_lenient else 1)
    epsilon, rounding, tiny, table_epsilon = map(wide, (limits.eps, rounding, tiny, table_epsilon))
    return Precision(grid, epsilon, rounding, tiny, table_epsilon, scale, is_relaxed, controls)


class FloatModes:
    """The execution modes of the entry point that concern arithmetic."""

    def __init__(self, planned: Planned, is_lenient: bool, is_for_tool: bool = False) -> None:
        self.is_for_tool = is_for_tool
        self._is_lenient = is_lenient
        self._module = module = planned.module
        self._declared: set[tuple[int, ...]] = set()
        self._defaults: dict[int, int] = {}  # the fast-math flags of each width
        for mode in module.section(Section.EXECUTION_MODES):
            function, kind, *parameters = mode.operands
            if function != planned.interface.entry_point.operands[1]:
                continue
            self._declared.add((kind, *parameters))
            if kind == ExecutionMode.FPFastMathDefault:
                target, flags = (module[each].operands for each in parameters)
                self._defaults[target[0]] = (*flags, 0)[0]
        self.has_arithmetic_poison = (ExecutionMode.ArithmeticPoisonKHR,) in self._declared
        self._of_moves = 0
        for each in fast_math_decorations(module):
            if module[each.operands[0]].opcode in _ONLY_MOVE:
                self._of_moves |= each.operands[2]

    def controls(self, instruction: Instruction, width: int, is_relaxed: bool) -> Controls:
        name, result_id = operation_name(instruction), instruction.result_id
        is_isolated = decoration(self._module, result_id, Decoration.NoContraction) is not None
        if self._defaults:
            flags = of_moves = self._defaults.get(width, 0)
        else:
            is_preserved = (ExecutionMode.SignedZeroInfNanPreserve, width) in self._declared
            of_moves = 0 if is_preserved else FastMath.IGNORING
            flags = 0 if name in _RESPECT_SPECIAL_VALUES else FastMath.IGNORING
            flags |= 0 if is_isolated else FastMath.REARRANGING & ~FastMath.FAST
        (flags,) = decoration(self._module, result_id, Decoration.FPFastMathMode) or (flags,)
        regroups = bool(flags & FastMath.REARRANGING)
        grouping = regroups, is_isolated, regroups and self._is_lenient
        if is_relaxed and width == 32:
            return Controls(*grouping)
        # A special value has to survive the loads and stores around the instruction too.
        flags |= of_moves | self._of_moves
        kept = (FastMath.NOT_NAN, FastMath.NOT_INF, FastMath.NSZ)
        nan, infinity, zero_sign = (not flags & (each | FastMath.FAST) for each in kept)
        denormals, rounding = self._denormals(name, width), self._rounding(result_id, width)
        return Controls(*grouping, nan, infinity, zero_sign, denormals, rounding)

    def _denormals(self, name: str, width: int) -> Denormals:
        if (ExecutionMode.DenormPreserve, width) in self._declared:
            is_listed = name in _RESPECT_DENORMALS
            return Denormals.PRESERVED if is_listed else Denormals.PRESERVED_ELSEWHERE
        if (ExecutionMode.DenormFlushToZero, width) in self._declared:
            return Denormals.FLUSHED
        return Denormals.MAY_FLUSH

    def _rounding(self, result_id: int, width: int) -> Rounding | None:
        if own := decoration(self._module, result_id, Decoration.FPRoundingMode):
            return Rounding(own[0])
        if (ExecutionMode.RoundingModeRTE, width) in self._declared:
            return Rounding.NEAREST_EVEN
        if (ExecutionMode.RoundingModeRTZ, width) in self._declared:
            return Rounding.TOWARD_ZERO
        return None


class Precisions(dict[np.dtype[Any], Precision]):
    """The precision of one instruction for each type of float, worked out on first use."""

    def __init__(self, modes: FloatModes, instruction: Instruction, is_relaxed: bool) -> None:
        self._modes = modes
        self._instruction = instruction
        self._is_relaxed = is_relaxed
        self.is_for_tool = modes.is_for_tool

    def with_infinities(self, dtype: np.dtype[Any]) -> Precision:
        """The precision with which a tool's operands that are special values are followed."""
        own = self[dtype]
        if (
            own.is_relaxed
            or own.controls.keeps_infinity
            or operation_name(self._instruction) not in _PASS_INFINITIES
        ):
            return own
        return own._replace(
            controls=own.controls._replace(keeps_infinity=True, assumes_infinity=True)
        )

    def __missing__(self, dtype: np.dtype[Any]) -> Precision:
        controls = self._modes.controls(self._instruction, 8 * dtype.itemsize, self._is_relaxed)
        precision = precision_of(dtype, self._is_relaxed, controls)
        precision = self[dtype] = precision._replace(is_for_tool=self.is_for_tool)
        return precision
