"""The memory that an instruction may read or write, as far as the module's text tells."""

from collections.abc import Iterator
from typing import NamedTuple

from spirv_ir import Function, Instruction, Module, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import is_block, is_pointer, pointee_type
from spirv_ir.enums import Decoration, StorageClass

CHAINS = (Op.AccessChain, Op.InBoundsAccessChain)


class Place(NamedTuple):
    root: Instruction
    """A variable, a parameter, or whatever else made the pointer."""
    path: tuple[int | None, ...]
    """The indices from the root. None is one that is not a constant."""
    enclosing: int
    """The id of a pointer to memory that holds this place, whatever the indices are."""

    @property
    def is_traced(self) -> bool:
        return self.root.opcode in (Op.Variable, Op.FunctionParameter)

    @property
    def is_local(self) -> bool:
        return self.root.opcode == Op.Variable and self.root.function is not None


def place_of(module: Module, pointer_id: int) -> Place:
    pointer = module[pointer_id]
    if pointer.opcode not in CHAINS:
        return Place(pointer, (), pointer_id)
    root, path, enclosing = place_of(module, pointer.operands[0])
    indices = (module[each] for each in pointer.operands[1:])
    path += tuple(each.operands[0] if each.opcode == Op.Constant else None for each in indices)
    return Place(root, path, enclosing if None in path else pointer_id)


def may_overlap(module: Module, a: Place, b: Place) -> bool:
    if a.root is b.root and a.is_traced:
        return all(x == y or None in (x, y) for x, y in zip(a.path, b.path, strict=False))
    if not (a.is_traced and b.is_traced):
        return True
    if a.is_local or b.is_local:
        return False
    if Op.FunctionParameter in (a.root.opcode, b.root.opcode):
        return True
    if all(is_block(module, pointee_type(module, p.root.type_id)) for p in (a, b)) and (
        a.root.operands[0] == b.root.operands[0] == StorageClass.Workgroup
    ):
        return True
    first, second = (decoration(module, p.root.result_id, Decoration.Binding) for p in (a, b))
    return first is not None and first == second


def accesses(module: Module, instruction: Instruction) -> Iterator[tuple[Place, bool]]:
    """Each place with whether it is written. A call also has those of its callees."""
    yield from _own_accesses(module, instruction)
    for inner in called_by(module, instruction):
        for place, writes in _own_accesses(module, inner):
            if not (place.is_traced and place.root.function):
                yield place, writes


def called_by(module: Module, instruction: Instruction) -> list[Instruction]:
    """The instructions of the functions that this one calls, directly or not."""
    if instruction.opcode != Op.FunctionCall:
        return []
    functions = functions_from(module, instruction.operands[0])
    return [i for function in functions for block in function.blocks for i in block.instructions]


def functions_from(module: Module, function_id: int) -> list[Function]:
    """A function, and those that it calls, directly or not."""
    found = [module.function(function_id)]
    for function in found:
        for each in (i for block in function.blocks for i in block.instructions):
            if each.opcode == Op.FunctionCall and module.function(each.operands[0]) not in found:
                found.append(module.function(each.operands[0]))
    return found


def _own_accesses(module: Module, instruction: Instruction) -> Iterator[tuple[Place, bool]]:
    opcode = instruction.opcode
    if opcode in (Op.Load, Op.Store):
        yield place_of(module, instruction.operands[0]), opcode == Op.Store
    elif opcode not in (*CHAINS, Op.ArrayLength):
        operands = instruction.operand_ids[opcode == Op.FunctionCall :]
        for place in (place_of(module, each) for each in operands if is_pointer(module, each)):
            yield from ((place, False), (place, True))
