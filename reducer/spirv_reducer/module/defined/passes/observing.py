"""Finding the first wrong value, by writing earlier values to an output."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import pointee_type, scalar_type, vector_size
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import PURE, SCALAR_TYPES
from spirv_reducer.module.defined.buffers import Place
from spirv_reducer.module.defined.draft import Analysis, DefinedDraft, trace_pass
from spirv_reducer.module.edit import Edit, View
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.rewrite.building import Builder, holds, point_after
from spirv_reducer.module.rewrite.replacements import declare
from spirv_reducer.search.guesses import ALONE

_MOVING = {Op.Load, Op.Bitcast, Op.CopyObject, Op.FunctionParameter, Op.FunctionCall}
_DEEPEST_ADDRESS = 12
_FEWEST_SAVED = 5  # instructions; below that, other passes do as well
_LEAST_SHARE = 1 / 8  # of the suspects, which either answer must rule out
_ALTERNATIVES = 3  # in case the best gives no candidate


def _observations(view: View, analysis: Analysis) -> Iterator[Edit]:
    """Lists edits that observe a value which depends on about half of the suspect ones."""
    module, sliced = view.module, analysis.slice
    if len(sliced.roots) != 1 or not analysis.run.memory.is_complete:
        return
    refused = (edit.subject for edit in view.refused if edit.action is observe)
    right = sliced.graph.closure([*refused, *analysis.seen_right])
    last = analysis.shown or sliced.roots[0]
    leading = sliced.graph.closure([last])
    suspects = [i for i in leading if i not in right and analysis.run.bits(i)]
    operations, code = (
        sliced.reach(i for i in suspects if i.opcode not in _MOVING),
        sliced.reach(leading),
    )
    total = operations[last].bit_count()
    least_saved = max(_FEWEST_SAVED, _LEAST_SHARE * code[last].bit_count())

    def is_worth_a_check(value: Instruction) -> bool:
        count, saved = operations[value].bit_count(), (code[last] & ~code[value]).bit_count()
        return (
            count >= max(1, _LEAST_SHARE * total)
            and saved >= least_saved
            and can_observe(module, analysis, value)
        )

    useful = list(filter(is_worth_a_check, suspects))
    useful.sort(key=lambda i: (abs(2 * operations[i].bit_count() - total), code[i].bit_count()))
    yield from (Edit(observe, value, ALONE) for value in useful[:_ALTERNATIVES])


def can_observe(module: Module, analysis: Analysis, value: Instruction) -> bool:
    if next(free_outputs(module, analysis, value), None):
        return True
    root = analysis.slice.roots[0]
    return (
        root.opcode == Op.Store
        and _can_convert(module, value.type_id, module[root.operands[1]].type_id)
        and _address(module, analysis, root.operands[0]) is not None
    )


def free_outputs(module: Module, analysis: Analysis, value: Instruction) -> Iterator[Place]:
    """Yields the unused output places for a value. Several invocations would race for one."""
    places = analysis.free_places if analysis.run.trace.invocations == 1 else ()
    return (p for p in places if p.is_writable and holds(module, p.type_id, value.type_id))


def observe(draft: DefinedDraft, value: Instruction) -> None:
    module, analysis = draft.module, draft.analysis
    if draft.roots != analysis.slice.roots or analysis.has_other_layout():
        return
    builder, root = Builder(module, point_after(value)), analysis.slice.roots[0]
    if place := draft.take_place(free_outputs(module, analysis, value)):
        pointer = builder.pointer(place.variable, place.path, place.type_id)
    elif draft.has(root) and (code := _address(module, analysis, root.operands[0])) is not None:
        pointer = _rebuilt(draft, builder, code, root.operands[0])
        draft.delete(root)
    else:
        return
    shown = _converted(builder, value.result_id, pointee_type(module, module[pointer].type_id))
    draft.roots, draft.shown = [builder.store(pointer, shown)], value
    draft.replaced.update(analysis.slice.inside)
    draft.escapes.add(Escape.OBSERVATION)


def _address(module: Module, analysis: Analysis, pointer: int) -> list[Instruction] | None:
    """The code that gives a pointer from inputs alone, in order. It can be repeated anywhere."""
    code: list[Instruction] = []
    pending = [module[pointer]]
    while pending and len(code) < _DEEPEST_ADDRESS:
        part = pending.pop()
        if part.function is None:
            continue
        code.append(part)
        if _is_known(analysis, part):
            continue
        if stored := _stored_value(module, analysis, part):
            pending.append(stored)
        elif (part.opcode in PURE and part.opcode != Op.Phi) or _loads_input(module, part):
            pending += map(module.__getitem__, part.operand_ids)
        else:
            return None
    return None if pending else code[::-1]


def _is_known(analysis: Analysis, value: Instruction) -> bool:
    is_alone = analysis.run.trace.invocations == 1
    return analysis.run.is_constant(value) or (is_alone and analysis.run.bits(value) is not None)


def _stored_value(module: Module, analysis: Analysis, load: Instruction) -> Instruction | None:
    sources = list(analysis.run.memory.sources.get(load, ()))
    if len(sources) != 1 or sources[0].opcode != Op.Store:
        return None
    stored = module[sources[0].operands[1]]
    return stored if stored.type_id == load.type_id else None


def _loads_input(module: Module, part: Instruction) -> bool:
    is_load = part.opcode == Op.Load
    return is_load and module.type_of(part.operands[0]).operands[0] == StorageClass.Input


def _rebuilt(draft: DefinedDraft, builder: Builder, code: list[Instruction], pointer: int) -> int:
    copies: dict[int, int] = {}
    for part in code:
        if _is_known(draft.analysis, part):
            copy = draft.replacement(part.type_id, part)
        elif stored := _stored_value(draft.module, draft.analysis, part):
            copy = copies.get(stored.result_id, stored.result_id)
        else:
            copy = builder.value(part.opcode, part.type_id, *part.renamed_operands(copies))
        copies[part.result_id] = copy
    return copies.get(pointer, pointer)


def _can_convert(module: Module, source: int, target: int) -> bool:
    if source == target:
        return True
    scalars = [module[scalar_type(module, each)] for each in (source, target)]
    if any(each.opcode not in SCALAR_TYPES for each in scalars):
        return False
    if vector_size(module, source) > 1:
        return scalars[0] is scalars[1] and vector_size(module, source) < vector_size(
            module, target
        )
    is_shade = scalars[0].opcode != Op.TypeFloat and scalars[1].operands == (32,)
    return is_shade or holds(module, scalars[1].result_id, source)


def _converted(builder: Builder, value: int, target: int) -> int:
    """A value as one of the output's type. A vector is filled up with its first component."""
    module = builder.module
    source, size = module[value].type_id, vector_size(module, target)
    if source == target:
        return value
    if (own := vector_size(module, source)) > 1:
        components = [*range(own), *[0] * (size - own)]
        return builder.value(Op.VectorShuffle, target, value, value, *components)
    scalar = module[scalar_type(module, target)]
    if scalar.opcode == Op.TypeFloat and module[source].opcode == Op.TypeInt:
        value = _shade(builder, value, scalar.result_id)
    else:
        value = builder.reinterpreted(value, scalar.result_id)
    return builder.in_each_component(value, target)


def _shade(builder: Builder, integer: int, real: int) -> int:
    """A float from 0 to 1, since an attachment clamps others. It keeps the low bits apart."""
    module, type_id = builder.module, builder.module[integer].type_id
    low = builder.value(Op.BitwiseAnd, type_id, integer, builder.constant(type_id, 63))
    one_64th = declare(module, Op.Constant, real, 0x3C800000)
    return builder.value(Op.FMul, real, builder.value(Op.ConvertSToF, real, low), one_64th)


OBSERVE = trace_pass(
    "observe", "write an earlier value to an output, and delete what came after it", _observations
)
