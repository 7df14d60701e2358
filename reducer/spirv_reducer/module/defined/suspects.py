"""Which edits may have made a candidate undefined."""

from collections.abc import Sequence

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.graphs import closure
from spirv_reducer.module.defined.dependences import Dependences
from spirv_reducer.module.defined.slices import ModuleSlice
from spirv_reducer.module.edit import Edit
from spirv_reducer.module.rewrite.draft import is_present


def suspects(
    module: Module, sliced: ModuleSlice, broken: Instruction, edits: Sequence[Edit]
) -> list[Edit]:
    """The edits of what `broken` depends on, which broke a rule after all of them were made.

    `module` and `sliced` are from before the edits. Values come first: only if no edit changes one
    are those of the branches, stores and barriers around it suspected.
    """
    if not is_present(module, broken):
        return []
    graph, run = sliced.graph, sliced.run
    accesses: list[Instruction] = []
    deciding = [broken]
    if broken.opcode in (Op.Variable, Op.Load, Op.Store):
        # A race or an unset read comes from where the accesses go, whatever they store.
        pointer = broken if broken.opcode == Op.Variable else module[broken.operands[0]]
        accesses = [broken, *run.flow.stores_to(pointer)]
        deciding = [module[each.operands[0]] for each in accesses if each.opcode != Op.Variable]
    changing = [edit for edit in edits if _may_change_values(sliced, edit.subject)]
    if broken.opcode == Op.LoopMerge:
        # The run ended at the first endless loop, and such edits do the same to the others.
        loops = (each for each in graph.links if each.opcode == Op.LoopMerge)
        counting = {i for loop in loops if run.has_run(loop) for i in _counting(graph, loop)}
        if found := [edit for edit in changing if edit.subject in counting]:
            return found
    values = closure(deciding, graph.inputs)
    if found := [edit for edit in changing if edit.subject in values]:
        return found
    around = graph.closure([*deciding, *filter(None, map(graph.owners.get, accesses))])
    return [edit for edit in changing if edit.subject in around or edit.subject in accesses]


def _may_change_values(sliced: ModuleSlice, subject: Instruction) -> bool:
    """A value that never varied is replaced by just that, and a variable by what it held."""
    return subject.opcode != Op.Variable and not sliced.run.is_constant(subject)


def _counting(graph: Dependences, loop: Instruction) -> list[Instruction]:
    """The code directly in a loop that decides when it ends."""
    found = closure([loop], lambda i: (n for n in graph.inputs(i) if graph.owners.get(n) is loop))
    return [each for each in found if each is not loop]
