"""Values that are taken for uniform, and so are kept in a scalar register.

These faults strike only in uniform control flow. Elsewhere the interpreter does not compare what
the first invocation broadcasts, so that one place would hide the others.
"""

from benchmarks.back_ends.lanes import first_lane
from benchmarks.back_ends.shader import Address, Shader
from benchmarks.back_ends.uniformity import Uniformity
from spirv_ir import Block, Instruction, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration, StorageClass


def divergent_phi(shader: Shader) -> None:
    """A phi of uniform numbers, not all of them constants, after a divergent selection."""
    uniformity = Uniformity(shader)
    for header in shader.blocks():
        if header.is_selection_header and header in uniformity.divergent_constructs:
            _make_phis_uniform(shader, uniformity, header)


def loop_exit_value(shader: Shader) -> None:
    """A counter that is uniform in its loop is used after it, though the exit is divergent."""
    uniformity = Uniformity(shader)
    for header in shader.blocks():
        if not (header.is_loop_header and header in uniformity.divergent_constructs):
            continue
        _make_phis_uniform(shader, uniformity, header)
        for value in {each for phi in header.phis for each in (phi.result_id, *phi.operands[::2])}:
            definition = shader.module[value]
            if value in uniformity.divergent or not shader.bits(definition.type_id):
                continue
            for user, position in shader.uses(value):
                can_strike = user.opcode != Op.Phi and uniformity.is_in_uniform_flow(user.home)
                if can_strike and uniformity.leaves_divergent_loop(value, user):
                    wrong = first_lane(shader, shader.before(user), value)
                    shader.module.set_operand(user, position, wrong)


def divergent_index(shader: Shader) -> None:
    """Uniform buffers and push constants are read by scalar loads, even at a divergent index."""
    uniformity = Uniformity(shader)
    for load in shader.code(Op.Load):
        address = shader.address(load.operands[0])
        if _is_read_only(shader, address) and uniformity.is_in_uniform_flow(load.home):
            for place, index in enumerate(address.indices):
                if index in uniformity.divergent:
                    shader.change_index(load, place, lambda emit, _, i: first_lane(shader, emit, i))


def divergent_branch(shader: Shader) -> None:
    """A selection on a divergent phi of Booleans gets a scalar branch."""
    uniformity = Uniformity(shader)
    for branch in shader.code(Op.BranchConditional):
        condition, header = branch.operands[0], branch.home
        is_phi = shader.module[condition].opcode == Op.Phi and condition in uniformity.divergent
        if is_phi and header.is_selection_header and uniformity.is_in_uniform_flow(header):
            wrong = first_lane(shader, shader.before(branch), condition)
            shader.module.set_operand(branch, 0, wrong)


def _make_phis_uniform(shader: Shader, uniformity: Uniformity, header: Block) -> None:
    def joins_uniform_numbers(phi: Instruction) -> bool:
        values = set(phi.operands[::2])
        is_uniform = shader.bits(phi.type_id) and uniformity.divergent.isdisjoint(values)
        return bool(is_uniform) and len(values) > 1 and not all(map(shader.is_constant, values))

    merge = shader.flow(header).reachable.get(header.merge_target)
    if merge and uniformity.is_in_uniform_flow(merge):
        for phi in filter(joins_uniform_numbers, merge.phis):
            shader.change_result(phi, lambda emit, i: first_lane(shader, emit, i.result_id))


def _is_read_only(shader: Shader, address: Address) -> bool:
    if address.storage != StorageClass.Uniform:
        return address.storage == StorageClass.PushConstant
    containers = (step.container.result_id for step in address.steps)
    return all(decoration(shader.module, c, Decoration.BufferBlock) is None for c in containers)


FAULTS = (divergent_phi, loop_exit_value, divergent_index, divergent_branch)
