"""What a new call must respect: no recursion, and the limits of the entry points it serves."""

from collections.abc import Iterator

from spirv_ir import Function, Instruction, Module, Op, Section
from spirv_ir.analysis import graphs
from spirv_ir.analysis.declarations import calls_to, is_entry_point
from spirv_ir.enums import ExecutionModel
from spirv_ir.grammar import INSTRUCTIONS, op_name
from spirv_transformations.common.callers import functions_reaching
from spirv_transformations.common.interfaces import STAGE_STORAGE
from spirv_transformations.preconditions import Inapplicable, require

_FRAGMENT = {ExecutionModel.Fragment}
_IN_GROUPS = {
    ExecutionModel.GLCompute,
    ExecutionModel.MeshEXT,
    ExecutionModel.MeshNV,
    ExecutionModel.TaskEXT,
    ExecutionModel.TaskNV,
}
_NEED_DERIVATIVES = INSTRUCTIONS.in_group("Derivative") | {
    number for name, number in INSTRUCTIONS.numbers.items() if name.endswith("ImplicitLod")
}
_STAGES = {
    Op.Kill: _FRAGMENT,
    Op.TerminateInvocation: _FRAGMENT,
    Op.DemoteToHelperInvocation: _FRAGMENT,
    Op.IsHelperInvocationEXT: _FRAGMENT,
    **dict.fromkeys((*_NEED_DERIVATIVES, Op.ImageQueryLod), _FRAGMENT | _IN_GROUPS),
    **{opcode: {ExecutionModel.Geometry} for opcode in INSTRUCTIONS.in_group("Primitive")},
}
_STAGES_BEFORE_1_3 = _STAGES | {
    Op.ControlBarrier: _IN_GROUPS | {ExecutionModel.TessellationControl, ExecutionModel.Kernel}
}


def require_callable(module: Module, caller: Function, callee: Function) -> None:
    require(not is_entry_point(module, callee.id), "an entry point cannot be called")
    require(callee.id not in functions_reaching(module, caller), "the call would be recursive")
    stages = _STAGES if module.version >= (1, 3) else _STAGES_BEFORE_1_3
    for entry_point, instruction in _newly_reached(module, caller, callee):
        if (allowed := stages.get(instruction.opcode)) and entry_point.operands[0] not in allowed:
            raise Inapplicable(
                f"the call leads to {op_name(instruction.opcode)}, in the wrong stage"
            )


def insert_call(
    module: Module, point: Instruction, result_id: int, callee: Function, *arguments: int
) -> None:
    """Call before `point`, and list in the entry points' interfaces what the callee uses."""
    for entry_point, instruction in _newly_reached(module, point.home.function, callee):
        for used_id in instruction.operand_ids:
            if _is_interface(module, module[used_id]) and used_id not in entry_point.operands[3:]:
                module.update(entry_point, operands=(*entry_point.operands, used_id))
    call = Instruction(Op.FunctionCall, callee.return_type, result_id, (callee.id, *arguments))
    module.insert_before(point, call)


def _is_interface(module: Module, value: Instruction) -> bool:
    if value.opcode != Op.Variable or value.block:
        return False
    return module.version >= (1, 4) or value.operands[0] in STAGE_STORAGE


def _newly_reached(
    module: Module, caller: Function, callee: Function
) -> Iterator[tuple[Instruction, Instruction]]:
    """Yields each entry point with the instructions that only this call would let it reach."""
    import networkx as nx

    calls = [call for function in module.functions for call in calls_to(module, function.id)]
    # This order decides that of an interface, and so the bytes of a replay.
    calls.sort(key=lambda call: (call.home.position, call.position), reverse=True)
    edges = tuple((call.home.function.id, call.operands[:1]) for call in calls)
    called = list(nx.dfs_preorder_nodes(graphs.digraph(((callee.id, ()), *edges)), callee.id))
    for entry_point in module.section(Section.ENTRY_POINTS):
        if caller.id in (reached := graphs.reachable(edges, entry_point.operands[1:2])):
            new = (module.function(each) for each in called if each not in reached)
            yield from ((entry_point, i) for function in new for i in function.walk())
