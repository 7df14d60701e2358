"""Code that several faults add: subgroup operations, and values that lose a register."""

from benchmarks.back_ends.shader import Emit, Shader
from benchmarks.back_ends.uniformity import GROUP_OPERATIONS
from spirv_ir import Instruction, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.analysis.types import vector_size
from spirv_ir.enums import Capability, Scope


def first_lane(shader: Shader, emit: Emit, value: int) -> int:
    """What a value becomes in a scalar register: that of the first active invocation."""
    type_id = shader.module[value].type_id
    return emit(Op.GroupNonUniformBroadcastFirst, type_id, _subgroup(shader), value)


def select_in_first_lane(shader: Shader, emit: Emit, first: int, others: int) -> int:
    """One scalar for the first active invocation, and another for the rest."""
    is_first = emit(Op.GroupNonUniformElect, shader.boolean(), _subgroup(shader))
    return emit(Op.Select, shader.module[first].type_id, is_first, first, others)


def reduced(shader: Shader, emit: Emit, opcode: int, value: int) -> int:
    """An unsigned reduction over the subgroup."""
    scope = _subgroup(shader, Capability.GroupNonUniformArithmetic)
    unsigned = shader.unsigned(shader.bits(type_id := shader.module[value].type_id))
    bits = emit(Op.Bitcast, unsigned, value)
    return emit(
        Op.Bitcast, type_id, emit(opcode, unsigned, scope, GROUP_OPERATIONS["Reduce"], bits)
    )


def with_last_part_of(shader: Shader, emit: Emit, value: int, other: int) -> int:
    """A vector with the last component of `other`, or a scalar of 64 bits with its high half."""
    type_id = shader.module[value].type_id
    if (size := vector_size(shader.module, type_id)) > 1:
        return emit(Op.VectorShuffle, type_id, value, other, *range(size - 1), 2 * size - 1)
    pair = shader.declared(Op.TypeVector, 0, shader.unsigned(), 2)
    halves = [emit(Op.Bitcast, pair, each) for each in (value, other)]
    return emit(Op.Bitcast, type_id, with_last_part_of(shader, emit, *halves))


def _subgroup(shader: Shader, capability: int = Capability.GroupNonUniformBallot) -> int:
    """Lets the module use subgroup operations, and returns their scope."""
    module = shader.module
    module.version = max(module.version, (1, 3))
    if not has_capability(module, capability):
        module.declare(Instruction(Op.Capability, operands=[capability]))
    return shader.constant(shader.unsigned(), Scope.Subgroup)
