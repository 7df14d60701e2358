"""Subgroup operations."""

from benchmarks.back_ends.lanes import select_in_first_lane, with_last_part_of
from benchmarks.back_ends.shader import Emit, Shader
from benchmarks.back_ends.uniformity import GROUP_OPERATIONS, SUBGROUP_ARITHMETIC
from spirv_ir import Instruction, Op
from spirv_ir.opcodes import SCALAR_TYPES

_SHUFFLES = range(Op.GroupNonUniformShuffle, Op.GroupNonUniformShuffleDown + 1)
_WITH_IDENTITY_ZERO = {
    Op.GroupNonUniformIAdd,
    Op.GroupNonUniformFAdd,
    Op.GroupNonUniformUMax,
    Op.GroupNonUniformBitwiseOr,
    Op.GroupNonUniformBitwiseXor,
    Op.GroupNonUniformLogicalOr,
    Op.GroupNonUniformLogicalXor,
}


def scan_identity(shader: Shader) -> None:
    """An exclusive scan of scalars gives its first invocation 0, whatever its identity is."""

    def wrong(emit: Emit, scan: Instruction) -> int:
        return select_in_first_lane(shader, emit, shader.zero(scan.type_id), scan.result_id)

    for scan in shader.code(*set(SUBGROUP_ARITHMETIC) - _WITH_IDENTITY_ZERO):
        is_scalar = shader.module[scan.type_id].opcode in SCALAR_TYPES
        if is_scalar and scan.operands[1] == GROUP_OPERATIONS["ExclusiveScan"]:
            shader.change_result(scan, wrong)


def inclusive_ballot_count(shader: Shader) -> None:
    """The inclusive count of a ballot's bits lacks the invocation's own."""
    for count in shader.code(Op.GroupNonUniformBallotBitCount):
        if count.operands[1] == GROUP_OPERATIONS["InclusiveScan"]:
            shader.module.set_operand(count, 1, GROUP_OPERATIONS["ExclusiveScan"])


def wide_shuffle(shader: Shader) -> None:
    """A shuffle of more than 32 bits leaves the last part where it was."""
    for shuffle in shader.code(*_SHUFFLES):
        if shader.bits(shuffle.type_id) > 32:
            shader.change_result(
                shuffle, lambda emit, i: with_last_part_of(shader, emit, i.result_id, i.operands[1])
            )


FAULTS = (scan_identity, inclusive_ballot_count, wide_shuffle)
