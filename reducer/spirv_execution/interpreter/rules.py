"""The ways in which a module can have no one right answer."""

from enum import StrEnum
from typing import NamedTuple


class Rule(StrEnum):
    """A rule of the specifications that a run broke."""

    # Undefined behaviour, which ends the run.
    OUT_OF_BOUNDS = "out-of-bounds"
    DIVISION_BY_ZERO = "division-by-zero"
    DIVISION_OVERFLOW = "division-overflow"
    WRAP = "wrap"
    CONVERSION = "conversion"
    UNREACHABLE = "unreachable"
    DEPTH_REPLACING = "depth-replacing"
    WORKGROUP_SIZE = "workgroup-size"
    DATA_RACE = "data-race"
    DIVERGENT_BARRIER = "divergent-barrier"
    NON_WRITABLE = "non-writable"
    NON_READABLE = "non-readable"
    NON_UNIFORM = "non-uniform"
    GROUP_OPERAND = "group-operand"
    MISALIGNED = "misaligned"
    ENDLESS_LOOP = "loop-budget"
    # Undefined values, which matter only at an output, a branch, an address or a divisor.
    UNDEF = "undef"
    UNINITIALISED = "uninitialised"
    SHIFT = "shift"
    BIT_FIELD = "bit-field"
    NEGATIVE_REMAINDER = "negative-remainder"
    DOMAIN = "domain"
    DIVERGENT_DERIVATIVE = "divergent-derivative"
    HELPER = "helper"
    INACTIVE_INVOCATION = "inactive-invocation"
    ALIASING = "aliasing"

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Rule.OUT_OF_BOUNDS: "an index is out of bounds",
    Rule.DIVISION_BY_ZERO: "integer division by zero",
    Rule.DIVISION_OVERFLOW: "signed division overflows",
    Rule.WRAP: "the result overflows despite NoSignedWrap or NoUnsignedWrap",
    Rule.UNREACHABLE: "an unreachable block is executed",
    Rule.DEPTH_REPLACING: "FragDepth must be written if DepthReplacing is declared, and only then",
    Rule.WORKGROUP_SIZE: "two constants give different values to WorkgroupSize",
    Rule.DATA_RACE: "a data race",
    Rule.DIVERGENT_BARRIER: "a barrier is in divergent control flow",
    Rule.NON_WRITABLE: "it writes to memory that is decorated NonWritable",
    Rule.NON_READABLE: "it reads memory that is decorated NonReadable",
    Rule.NON_UNIFORM: "an operand that must be dynamically uniform is not",
    Rule.GROUP_OPERAND: "an operand of a subgroup operation is not a constant that it allows",
    Rule.MISALIGNED: "an address is less aligned than its access says",
    Rule.ENDLESS_LOOP: "a loop never ends",
    Rule.UNDEF: "the value is declared undefined",
    Rule.UNINITIALISED: "the variable is uninitialised",
    Rule.SHIFT: "a shift is by the operand's width or more",
    Rule.BIT_FIELD: "a bit field lies outside its integer",
    Rule.NEGATIVE_REMAINDER: "Vulkan defines no signed remainder of a negative operand",
    Rule.CONVERSION: "a conversion's result type cannot hold the value",
    Rule.DOMAIN: "an operand is outside the function's domain",
    Rule.DIVERGENT_DERIVATIVE: "a derivative is taken in divergent control flow",
    Rule.HELPER: "after a demote, HelperInvocation must be loaded as Volatile",
    Rule.INACTIVE_INVOCATION: "it reads from an invocation that is inactive or does not exist",
    Rule.ALIASING: "two pointers to it overlap, and they are not both decorated Aliased",
}


class Cause(NamedTuple):
    """A rule, and the position of the instruction that broke it."""

    rule: Rule
    position: int


class BrokenRuleError(Exception):
    """Ends a run that broke a rule."""

    def __init__(
        self,
        cause: Cause,
        invocation: int,
        detail: str = "",
        is_value: bool = False,
        use: int | None = None,
    ) -> None:
        """For an undefined value, `detail` names what it reached, at the position `use`."""
        super().__init__(cause.rule)
        self.cause = cause
        self.invocation = invocation
        self.detail = detail
        self.is_value = is_value
        self.use = use
