"""Which integers in buffers and push constants a module turns into pointers.

This only decides where memory is put. The interpreter checks each access by itself, so a wrong
guess only makes a module undefined on its inputs.
"""

from collections import defaultdict
from collections.abc import Iterable

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import calls_to
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import ACCESS_CHAINS

Path = tuple[int | None, ...]
"""Indices into a composite. None is one that is not a constant."""
Sources = dict[tuple[int, int], list[int]]
"""By a struct type and the index of a member: the pointer types that it is turned into."""

_LOCAL = (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup)
_FROM_FIRST = (Op.Bitcast, Op.CopyObject, Op.CopyLogical, Op.ISub, Op.ISubBorrow)
_FROM_EITHER = (Op.IAdd, Op.IAddCarry, Op.BitwiseAnd)
_DEEPEST = 16


def is_address_type(module: Module, type_id: int) -> bool:
    declared = module[type_id]
    return (
        declared.opcode == Op.TypePointer
        and declared.operands[0] == StorageClass.PhysicalStorageBuffer
    )


def makes_pointer(module: Module, instruction: Instruction) -> bool:
    """Whether an instruction turns a number, or a pointer of another type, into a pointer."""
    is_cast = instruction.opcode in (Op.ConvertUToPtr, Op.Bitcast)
    return is_cast and is_address_type(module, instruction.type_id)


def address_sources(module: Module, code: list[Instruction]) -> Sources:
    sources: Sources = defaultdict(list)
    stores = defaultdict(list)
    for each in (i for i in code if i.opcode == Op.Store):
        root, path = _root_of(module, each.operands[0])
        stores[root.result_id].append((path, each.operands[1]))
    for cast in (i for i in code if makes_pointer(module, i)):
        walk = _Walk(module, stores)
        walk.value(cast.operands[0], ())
        for member in walk.members:
            sources[member].append(cast.type_id)
    return dict(sources)


class _Walk:
    """Goes back from a value to the members that it is loaded from. Methods tell if any is."""

    def __init__(self, module: Module, stores: dict[int, list[tuple[Path, int]]]) -> None:
        self.members: list[tuple[int, int]] = []
        self._module = module
        self._stores = stores
        self._seen: dict[tuple[int, Path], bool] = {}

    def value(self, value_id: int, path: Path) -> bool:
        if (value_id, path) not in self._seen and len(path) < _DEEPEST:
            self._seen[value_id, path] = True  # In `a += step`, the address is `a`.
            self._seen[value_id, path] = self._follow(self._module[value_id], path)
        return self._seen.get((value_id, path), False)

    def _values(self, ids: Iterable[int], path: Path) -> bool:
        return sum(self.value(each, path) for each in ids) > 0

    def _follow(self, made: Instruction, path: Path) -> bool:
        operands = made.operands
        if made.opcode in _FROM_FIRST:
            return self.value(operands[0], path if made.opcode == Op.CopyLogical else ())
        if made.opcode in _FROM_EITHER:
            return self.value(operands[0], ()) or self.value(operands[1], ())
        match made.opcode:
            case Op.Load:
                return self._held(operands[0], path)
            case Op.CompositeExtract:
                return self.value(operands[0], (*operands[1:], *path))
            case Op.CompositeInsert:
                return self.value(operands[0], path[len(operands) - 2 :]) | self.value(
                    operands[1], path
                )
            case Op.CompositeConstruct:
                index = (path[0] or 0) if path else 0
                return self.value(operands[min(index, len(operands) - 1)], path[1:])
            case Op.Phi:
                return self._values(operands[::2], path)
            case Op.Select:
                return self._values(operands[1:], path)
            case Op.FunctionParameter:
                return self._values(self._arguments(made), path)
            case Op.FunctionCall:
                code = self._module.function(operands[0]).walk()
                return self._values(
                    (i.operands[0] for i in code if i.opcode == Op.ReturnValue), path
                )
        return False

    def _held(self, pointer: int, path: Path) -> bool:
        root, steps = _root_of(self._module, pointer)
        path = (*steps, *path)
        if self._module[root.type_id].operands[0] not in _LOCAL:
            return self._member(pointee_type(self._module, root.type_id), path)
        found = [
            self.value(value, path[len(at) :])
            for at, value in self._stores.get(root.result_id, ())
            if all(a == b or None in (a, b) for a, b in zip(at, path, strict=False))
        ]
        if root.opcode == Op.FunctionParameter:
            found += (self._held(each, path) for each in self._arguments(root))
        return any(found)

    def _member(self, type_id: int, path: Path) -> bool:
        member = None
        for index in path:
            declared = self._module[type_id]
            if declared.opcode == Op.TypeStruct:
                member, type_id = (type_id, index or 0), declared.operands[index or 0]
            elif declared.opcode in (Op.TypeArray, Op.TypeRuntimeArray):
                type_id = declared.operands[0]
        if member is None or not can_hold_address(self._module, type_id):
            return False
        self.members.append(member)
        return True

    def _arguments(self, parameter: Instruction) -> list[int]:
        assert parameter.function
        number = list(parameter.function.parameters).index(parameter)
        return [call.operands[1 + number] for call in calls_to(self._module, parameter.function.id)]


def can_hold_address(module: Module, type_id: int) -> bool:
    """Whether a type is a pointer, a 64-bit integer or a vector of two 32-bit ones."""
    declared, width = module[type_id], 64
    if declared.opcode == Op.TypeVector and declared.operands[1] == 2:
        declared, width = module[declared.operands[0]], 32
    is_number = declared.opcode == Op.TypeInt and declared.operands[0] == width
    return is_number or is_address_type(module, type_id)


def _root_of(module: Module, pointer_id: int) -> tuple[Instruction, Path]:
    pointer = module[pointer_id]
    if pointer.opcode not in ACCESS_CHAINS:
        return pointer, ()
    root, path = _root_of(module, pointer.operands[0])
    has_element = pointer.opcode in (Op.PtrAccessChain, Op.InBoundsPtrAccessChain)
    indices = (module[each] for each in pointer.operands[1 + has_element :])
    return root, (*path, *(i.operands[0] if i.opcode == Op.Constant else None for i in indices))
