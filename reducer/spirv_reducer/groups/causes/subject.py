"""A reduced module, or a part of one, with its instructions sorted by the part that they play."""

from spirv_ir import Instruction, Op, from_binary
from spirv_ir.enums import StorageClass
from spirv_ir.grammar import INSTRUCTIONS
from spirv_ir.opcodes import BRANCHES, MERGES, RETURNS
from spirv_reducer.groups.causes import siblings, traits
from spirv_reducer.groups.causes.dependence import Dependence
from spirv_reducer.groups.operations import is_supporting, name_of

_GROUPS = ("Arithmetic", "Bit", "Conversion", "Relational_and_Logical")
_ARITHMETIC = frozenset[int]().union(*map(INSTRUCTIONS.in_group, _GROUPS), [Op.ExtInst]) - {
    Op.Select
}
_WITH_SIBLINGS = _ARITHMETIC.union(
    *map(INSTRUCTIONS.in_group, ("Derivative", "Non-Uniform")),
    siblings.ATOMIC_ARITHMETIC,
    [Op.VectorExtractDynamic, Op.VectorInsertDynamic],
)
# These move values or control about, and `traits` tells what is notable in how they do.
_MOVING = {
    *(Op.Variable, Op.Load, Op.Store, Op.AccessChain, Op.InBoundsAccessChain, Op.Undef),
    *(Op.FunctionCall, Op.Unreachable, Op.SampledImage, Op.Image, Op.ConvertUToPtr),
    Op.ImageTexelPointer,
    *(BRANCHES | MERGES | RETURNS),
}
_CARRYING = (Op.ISub, Op.VectorShuffle, Op.CopyMemory)


class Subject:
    def __init__(self, binary: bytes, runs: bool, bound: int, last: int = 0) -> None:
        """Ids from `bound` on are from our own edits. A part ends at its `last` value."""
        self.binary, self.module, self.last = binary, from_binary(binary), last
        self.bound = bound
        self.dependence = Dependence(self.module, not runs, last)
        self.operations: list[Instruction] = [
            each
            for each in self.dependence.code
            if each in self.dependence.live
            and each.opcode not in _MOVING
            and each.result_id < bound
        ]

    def name(self, instruction: Instruction) -> str:
        return name_of(self.module, instruction)

    def only_carries(self, instruction: Instruction) -> bool:
        """Whether most reduced modules have its like, so that it counts only with a cure."""
        return instruction.opcode in _CARRYING or is_supporting(self.name(instruction))

    def deciding(self) -> set[str]:
        """The arithmetic that steers all invocations alike. A reduction folds it unless needed."""
        steering = (i for i in self.operations if i in self.dependence.control and is_arithmetic(i))
        return {
            self.name(each)
            for each in steering
            if not any(map(_is_input, self.dependence.slice_of(each)))
        }

    def remainder(self) -> set[str]:
        """What carries the value and where that comes from, for want of anything more telling."""
        data = self.dependence.data
        names = {self.name(each) for each in self.operations if each in data}
        sources = {name for each in data for name in traits.of_source(self.module, each)}
        return names | sources | set(traits.stage_of(self.module))


def _is_input(instruction: Instruction) -> bool:
    return instruction.opcode == Op.Variable and instruction.operands[0] == StorageClass.Input


def is_arithmetic(instruction: Instruction) -> bool:
    return instruction.opcode in _ARITHMETIC


def has_sibling(instruction: Instruction) -> bool:
    """Whether its value comes from its operands alone, if perhaps those of other invocations."""
    return instruction.opcode in _WITH_SIBLINGS
