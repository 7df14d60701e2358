"""Loops that treat all the elements of a cooperative matrix alike.

A driver chooses how many elements each invocation holds, and which. That cannot show in a loop such
as `for (i = 0; i < m.length(); ++i) m[i] = f(m[i], n[i], c)`, if `c` is the same in the subgroup.
"""

from typing import NamedTuple

from spirv_execution.interpreter.structure import Structure
from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.enums import StorageClass
from spirv_ir.grammar import INSTRUCTIONS
from spirv_ir.opcodes import ACCESS_CHAINS

_GROUPS = ("Arithmetic", "Bit", "Conversion", "Relational_and_Logical", "Composite")
_WITHOUT_EFFECT = frozenset().union(
    *map(INSTRUCTIONS.in_group, _GROUPS),
    ACCESS_CHAINS,
    (Op.Load, Op.ExtInst, Op.CooperativeMatrixLengthKHR, Op.Branch, Op.LoopMerge),
)


class ElementLoop(NamedTuple):
    body: list[Instruction]
    length: Instruction
    chains: set[Instruction]
    """The access chains that lead to the current element of a matrix."""
    per_element: set[int]
    """The ids whose values come from such an element. All others must be uniform."""


def indexed_matrix(module: Module, instruction: Instruction) -> int | None:
    """The type of the matrix of which an instruction picks an element, if it does."""
    opcode, operands = instruction.opcode, instruction.operands
    if opcode in ACCESS_CHAINS:
        held = module[module.type_of(operands[0]).operands[1]]
        indices = [(*module[each].operands, 0)[0] for each in operands[1:]]
    elif opcode in (Op.CompositeExtract, Op.CompositeInsert):
        composite, *indices = operands[opcode == Op.CompositeInsert :]
        held = module.type_of(composite)
    else:
        return None
    for index in indices:
        if held.opcode == Op.TypeCooperativeMatrixKHR:
            return held.result_id
        held = module[held.operands[index if held.opcode == Op.TypeStruct else 0]]
    return None


def element_loops(module: Module) -> list[ElementLoop]:
    found = []
    for structure in map(Structure, module.functions):
        for index, header in enumerate(structure.blocks):
            if header.is_loop_header:
                blocks = structure.blocks[index : structure.index[header.merge_target]]
                found.append(_element_loop(module, blocks))
    return [loop for loop in found if loop]


def _element_loop(module: Module, blocks: list[Block]) -> ElementLoop | None:
    body = [each for block in blocks for each in block.instructions]
    branches = [each for each in body if each.opcode == Op.BranchConditional]
    if len(branches) != 1 or branches[0].operands[2] != blocks[0].merge_target:
        return None
    test = module[branches[0].operands[0]]
    if test.opcode not in (Op.ULessThan, Op.SLessThan):
        return None
    count, length = (_uncast(module, each) for each in test.operands)
    if length.opcode != Op.CooperativeMatrixLengthKHR:
        return None
    if not (counting := _counting(module, count, blocks, body)):
        return None
    after_test = body[body.index(branches[0]) :]
    chains = {
        each
        for each in after_test
        if each.opcode in ACCESS_CHAINS and indexed_matrix(module, each) == length.operands[0]
        if _uncast(module, each.operands[-1]) in counting
        if not any(_uncast(module, index) in counting for index in each.operands[1:-1])
    }
    stores = {i for i in after_test if i.opcode == Op.Store and module[i.operands[0]] in chains}
    per_element = {chain.result_id for chain in chains}
    for each in (i for i in body if i not in counting and i not in stores and i is not branches[0]):
        if each.opcode not in _WITHOUT_EFFECT or _takes_pointer_or_matrix(module, each):
            return None
        if each.result_id and not per_element.isdisjoint(each.operand_ids):
            per_element.add(each.result_id)
    picks = (i for i in body if i.opcode in ACCESS_CHAINS)
    if any(not per_element.isdisjoint(each.operand_ids) for each in picks):
        return None
    is_contained = (
        _users(module, [module[each] for each in per_element]) <= set(body)
        and _users(module, list(counting)) <= {*counting, *chains, test}
        and _users(module, [length]) == {test}
        and _users(module, [test]) == set(branches)
    )
    return ElementLoop(body, length, chains, per_element) if is_contained else None


def _counting(
    module: Module, count: Instruction, blocks: list[Block], body: list[Instruction]
) -> set[Instruction]:
    """The instructions that hold or step a counter, if it counts the trips from 0. Else none."""
    if count.opcode == Op.Phi and count.home is blocks[0] and len(count.operands) == 4:
        start, step = sorted(map(module.__getitem__, count.operands[::2]), key=body.__contains__)
        found = {count}
    elif count.opcode == Op.Load and (variable := module[count.operands[0]]).opcode == Op.Variable:
        users = _users(module, [variable])
        found = {each for each in users if each.opcode == Op.Load and each in body}
        stores = sorted(users - found, key=body.__contains__)
        if (
            variable.operands != (StorageClass.Function,)
            or [i.opcode for i in stores] != [Op.Store] * 2
        ):
            return set()
        # The counter is set just before the loop, and stepped at the very end of each trip.
        if [*stores[0].home.successors] != [blocks[0].id] or stores[1] is not body[-2]:
            return set()
        start, step = (module[each.operands[1]] for each in stores)
        found.add(stores[1])
    else:
        return set()
    is_counter = (
        _is_constant(start, 0)
        and step.opcode == Op.IAdd
        and module[step.operands[0]] in found
        and _is_constant(module[step.operands[1]], 1)
        and _users(module, [step]) <= found
    )
    return {*found, step} if is_counter else set()


def _takes_pointer_or_matrix(module: Module, instruction: Instruction) -> bool:
    """Whether it may write through a pointer, or use a whole matrix while that is half changed."""
    if instruction.opcode in (Op.Load, *ACCESS_CHAINS):
        return False
    typed = (each for each in instruction.operand_ids if module[each].type_id)
    kinds = (Op.TypePointer, Op.TypeCooperativeMatrixKHR)
    return any(module.type_of(each).opcode in kinds for each in typed)


def _is_constant(instruction: Instruction, number: int) -> bool:
    return instruction.opcode == Op.Constant and instruction.operands == (number,)


def _uncast(module: Module, value_id: int) -> Instruction:
    value = module[value_id]
    return _uncast(module, value.operands[0]) if value.opcode == Op.Bitcast else value


def _users(module: Module, values: list[Instruction]) -> set[Instruction]:
    """The instructions in functions that use these values, looking through casts of bits."""
    direct = [u for each in values if each.result_id for u in module.users(each.result_id)]
    found = {user for user in direct if user.block}
    casts = [user for user in found if user.opcode == Op.Bitcast]
    return found.difference(casts) | (_users(module, casts) if casts else set())
