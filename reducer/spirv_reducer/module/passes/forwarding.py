"""Using a value in place of one that is bound to equal it."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import first_insertion_point
from spirv_ir.analysis.types import member_count
from spirv_reducer.module.edit import Edit, Pass, View, discounted
from spirv_reducer.module.passes.values import can_serve
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.search.guesses import HARMLESS

_BUILDERS = (Op.CompositeConstruct, Op.ConstantComposite)


def _edits(view: View) -> Iterator[Edit]:
    return (Edit(_forward, v, HARMLESS) for v in view.values if _equal_value(view.module, v))


def _forward(draft: Draft, value: Instruction) -> None:
    module = draft.module
    equal = module.get(_equal_value(module, value))
    if equal and draft.has(equal) and can_serve(module, equal, value):
        draft.replace(value, equal.result_id)


def _equal_value(module: Module, value: Instruction) -> int:
    opcode, operands = value.opcode, value.operands
    if opcode == Op.CopyObject:
        return operands[0]
    if opcode == Op.Phi:
        others = set(operands[::2]) - {value.result_id}
        return others.pop() if len(others) == 1 else 0
    if opcode == Op.CompositeExtract:
        return member_of(module, operands[0], operands[1:])
    if opcode == Op.CompositeConstruct:
        return whole_of(module, value.type_id, operands)
    if opcode == Op.Bitcast:
        inner = module[operands[0]]
        found = [inner, *([module[inner.operands[0]]] if inner.opcode == Op.Bitcast else [])]
        return next((each.result_id for each in found if each.type_id == value.type_id), 0)
    return 0


def _repeated_pointers(view: View) -> Iterator[Edit]:
    for function in view.functions:
        first: dict[tuple[int, ...], Instruction] = {}
        for chain in (i for block in function.blocks for i in block.instructions):
            if _is_fixed_chain(view.module, chain):
                earlier = first.setdefault(chain.operands, chain)
                if earlier is not chain and earlier.type_id == chain.type_id:
                    yield Edit(_share_pointer, chain, HARMLESS, (earlier.result_id,))


def _is_fixed_chain(module: Module, chain: Instruction) -> bool:
    if chain.opcode != Op.AccessChain or module[chain.operands[0]].opcode != Op.Variable:
        return False
    return all(module[index].function is None for index in chain.operands[1:])


def _share_pointer(draft: Draft, chain: Instruction, other: int) -> None:
    module, earlier = draft.module, draft.module.get(other)
    if earlier and draft.has(earlier) and earlier.operands == chain.operands:
        if not can_serve(module, earlier, chain):
            module.remove(earlier)
            entry = chain.home.function.entry
            module.insert_before(first_insertion_point(entry.instructions), earlier)
        draft.replace(chain, other)


def member_of(module: Module, composite: int, path: tuple[int, ...]) -> int:
    """The id of a part of a composite, if the code that built the composite has one; else 0."""
    while path:
        source = module[composite]
        opcode, operands = source.opcode, source.operands
        if opcode in _BUILDERS and len(operands) == member_count(module, source.type_id):
            composite, path = operands[path[0]], path[1:]
        elif opcode == Op.CompositeInsert and path[: len(operands) - 2] == operands[2:]:
            composite, path = operands[0], path[len(operands) - 2 :]
        elif opcode == Op.CompositeInsert and path != operands[2 : 2 + len(path)]:
            composite = operands[1]
        elif opcode == Op.VectorShuffle and operands[2 + path[0]] != 0xFFFFFFFF:
            first, index = member_count(module, module[operands[0]].type_id), operands[2 + path[0]]
            composite, path = operands[index >= first], (index - first * (index >= first),)
        else:
            return 0
    return composite


def whole_of(module: Module, type_id: int, members: tuple[int, ...]) -> int:
    """The composite that these are all the members of, in order; else 0."""
    parts = [module[each] for each in members]
    if any(part.opcode != Op.CompositeExtract for part in parts):
        return 0
    whole = parts[0].operands[0]
    is_whole = [part.operands for part in parts] == [(whole, n) for n in range(len(parts))]
    return whole if is_whole and module[whole].type_id == type_id else 0


FORWARD = Pass(
    "forward",
    "replace a copy, a phi, a pointer or a member by the value that it must equal",
    lambda view: discounted(_edits(view)) + discounted(_repeated_pointers(view)),
)
