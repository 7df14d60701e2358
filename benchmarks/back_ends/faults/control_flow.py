"""Control flow that front ends seldom write."""

from itertools import count

from benchmarks.back_ends.shader import Shader
from spirv_ir import Block, Op
from spirv_ir.editing import forget_predecessor, phi_pairs, set_phi_pairs


def fall_into_default(shader: Shader) -> None:
    """A case that falls through into the default leaves the switch instead."""
    module = shader.module
    for switch in shader.code(Op.Switch):
        header, flow = switch.home, shader.flow(switch.home)
        default, merge = module.block(switch.operands[1]), module.block(header.merge_target)
        if default is merge or not _can_gain_exit(shader, header):
            continue
        for block in filter(None, map(flow.reachable.get, flow.predecessors[default.id])):
            if block.terminator.opcode == Op.Branch and shader.headers(block)[:1] == (header,):
                module.set_operand(block.terminator, 0, merge.id)
                forget_predecessor(module, default, block.id)
                for phi in merge.phis:
                    new = shader.zero(phi.type_id), block.id
                    set_phi_pairs(module, phi, [*phi_pairs(phi), new])


def empty_case(shader: Shader) -> None:
    """A case whose target is the merge block is left out, so that the default runs for it."""
    for switch in shader.code(Op.Switch):
        selector, default, *cases = switch.operands
        targets, merge = dict(zip(cases[::2], cases[1::2], strict=True)), switch.home.merge_target
        type_id, emit = shader.module[selector].type_id, shader.before(switch)
        unlisted = next(n for n in count() if n not in targets)
        for literal, target in targets.items():
            if target == merge != default:
                old, new = (shader.constant(type_id, each) for each in (literal, unlisted))
                is_case = emit(Op.IEqual, shader.boolean(), selector, old)
                selector = emit(Op.Select, type_id, is_case, new, selector)
        shader.module.set_operand(switch, 0, selector)


def lost_copy(shader: Shader) -> None:
    """If a loop is left only from its back edge, its phis are overwritten before that exit."""
    for header in shader.blocks():
        flow = shader.flow(header)
        if not header.is_loop_header or len(exits := flow.predecessors[header.merge_target]) != 1:
            continue
        copies = [
            (user, position, value)
            for phi in header.phis
            for value, source in phi_pairs(phi)
            if source == exits[0] and source in flow.reachable
            for user, position in shader.uses(phi.result_id)
            if header not in shader.loops(user.home)
        ]
        for copy in copies:
            shader.module.set_operand(*copy)


def _can_gain_exit(shader: Shader, header: Block) -> bool:
    """Whether the construct's values leave it only through the phis of its merge block."""
    flow = shader.flow(header)
    if not (merge := flow.reachable.get(header.merge_target)):
        return False
    inside = {block for block in flow.reachable.values() if header in shader.headers(block)}
    values = (i.result_id for block in inside for i in block.instructions if i.result_id)
    users = (user for value in values for user, _ in shader.uses(value))
    return all(i.home in inside or (i.home is merge and i.opcode == Op.Phi) for i in users)


FAULTS = (fall_into_default, empty_case, lost_copy)
