"""Running fewer invocations."""

from collections.abc import Iterator

import attrs

from spirv_execution.interface.plan import COMPUTE, FRAGMENT
from spirv_ir import Instruction, Op
from spirv_reducer.module.defined.draft import Analysis, DefinedDraft, trace_pass
from spirv_reducer.module.defined.local_size import set_size_modes, size_constants
from spirv_reducer.module.edit import Edit, View
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.passes.finishing import whole
from spirv_reducer.module.rewrite.building import constant
from spirv_reducer.module.rewrite.replacements import declare_before
from spirv_reducer.search.guesses import ALONE

_Extent = tuple[int, ...]


def _edits(view: View, analysis: Analysis) -> Iterator[Edit]:
    module, plan = view.module, analysis.run.planned.plan
    extents = {}
    if analysis.may_change_inputs and plan.stage == FRAGMENT:
        extents[_set_image_size] = plan.size
    if analysis.may_change_inputs and plan.stage == COMPUTE:
        extents[_set_workgroups] = plan.workgroups
    if plan.stage == COMPUTE:
        extents[_set_local_size] = analysis.run.trace.local_size
    for action, extent in extents.items():
        yield from (Edit(action, whole(module), ALONE, each) for each in _smaller(extent))


def _smaller(extent: _Extent) -> list[_Extent]:
    """Lists smaller extents: all sides cut to 1, 2, 4 and so on, then one side cut or halved."""
    limited = [tuple(min(side, limit) for side in extent) for limit in (1, 2, 4, 16, 64)]
    for cut in (lambda _: 1, lambda side: (side + 1) // 2):
        limited += [(*extent[:n], cut(side), *extent[n + 1 :]) for n, side in enumerate(extent)]
    return [each for each in dict.fromkeys(limited) if each != extent]


def _set_image_size(draft: DefinedDraft, _: Instruction, *size: int) -> None:
    draft.inputs = attrs.evolve(draft.current_inputs, size=size)
    draft.escapes.add(Escape.INVOCATIONS)


def _set_workgroups(draft: DefinedDraft, _: Instruction, *counts: int) -> None:
    draft.inputs = attrs.evolve(draft.current_inputs, workgroups=counts)
    draft.escapes.add(Escape.INVOCATIONS)


def _set_local_size(draft: DefinedDraft, _: Instruction, *size: int) -> None:
    """Sets the workgroup's size, in its mode and in any constant that overrides the mode."""
    module = draft.module
    draft.local_size = size
    draft.escapes.add(Escape.INVOCATIONS)
    set_size_modes(module, size)
    for built_in in size_constants(module):
        scalar = module[built_in.type_id].operands[0]
        sides = [module[constant(module, scalar, [side])] for side in size]
        for side in sides:
            declare_before(module, side, built_in)
        module.update(built_in, opcode=Op.ConstantComposite, operands=[i.result_id for i in sides])


INVOCATIONS = trace_pass(
    "invocations", "shrink the workgroups, their number, and the image that is drawn", _edits
)
