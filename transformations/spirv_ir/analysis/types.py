"""Finding types and constants, and taking them apart. A search that finds nothing gives 0."""

from collections.abc import Iterable

from spirv_ir.analysis.declarations import decoration, decorations
from spirv_ir.enums import Capability, Decoration, Op
from spirv_ir.module import Module
from spirv_ir.opcodes import SCALAR_TYPES, TYPES

# Types that a module may declare more than once.
_REPEATABLE = frozenset({Op.TypeStruct, Op.TypeArray, Op.TypeRuntimeArray, Op.TypePointer})
_FIXED_CONSTANTS = frozenset({Op.Constant, Op.ConstantTrue, Op.ConstantFalse, Op.ConstantNull})

# By opcode and width, what allows a number outside buffers and interfaces.
ARITHMETIC_CAPABILITIES: dict[tuple[int, int], int] = {
    (Op.TypeInt, 8): Capability.Int8,
    (Op.TypeInt, 16): Capability.Int16,
    (Op.TypeInt, 64): Capability.Int64,
    (Op.TypeFloat, 16): Capability.Float16,
    (Op.TypeFloat, 64): Capability.Float64,
}


def find_type(module: Module, opcode: int, *operands: int) -> int:
    """The first type declared with exactly these operands, whatever its decorations."""
    found = module.def_use.declared(opcode, 0, operands)
    return found[0].result_id if found else 0


def find_constants(module: Module, opcode: int, type_id: int, *operands: int) -> list[int]:
    """Every constant (or global OpUndef) declared like this, in order."""
    return [found.result_id for found in module.def_use.declared(opcode, type_id, operands)]


def is_type(module: Module, type_id: int) -> bool:
    definition = module.get(type_id)
    return definition is not None and definition.opcode in TYPES


def is_pointer(module: Module, value_id: int) -> bool:
    """Whether an id is a value of pointer type."""
    type_id = module[value_id].type_id
    return type_id != 0 and module[type_id].opcode == Op.TypePointer


def storage_class(module: Module, pointer_type: int) -> int:
    return module.expect(pointer_type, Op.TypePointer).operands[0]


def pointee_type(module: Module, pointer_type: int) -> int:
    return module.expect(pointer_type, Op.TypePointer).operands[1]


def scalar_type(module: Module, type_id: int) -> int:
    """The component type of a vector; any other type itself."""
    declaration = module[type_id]
    return declaration.operands[0] if declaration.opcode == Op.TypeVector else type_id


def vector_size(module: Module, type_id: int) -> int:
    """The number of components of a vector; 1 for any other type."""
    declaration = module[type_id]
    return declaration.operands[1] if declaration.opcode == Op.TypeVector else 1


def member_count(module: Module, type_id: int) -> int:
    """The number of members of a composite type; 0 if it is unknown or the type is another."""
    declaration = module[type_id]
    if declaration.opcode in (Op.TypeVector, Op.TypeMatrix):
        return declaration.operands[1]
    if declaration.opcode == Op.TypeStruct:
        return len(declaration.operands)
    if declaration.opcode == Op.TypeArray:
        length = module[declaration.operands[1]]
        return int(length.operands[0]) if length.opcode == Op.Constant else 0
    return 0


def member_type(module: Module, type_id: int, path: Iterable[int]) -> int:
    """The type that an index path leads to, or 0 if an index is out of range."""
    for index in path:
        if index >= member_count(module, type_id):
            return 0
        declaration = module[type_id]
        type_id = declaration.operands[index if declaration.opcode == Op.TypeStruct else 0]
    return type_id


def is_block(module: Module, type_id: int) -> bool:
    """Whether a type is a struct decorated as Block or BufferBlock."""
    return module[type_id].opcode == Op.TypeStruct and any(
        decoration(module, type_id, kind) is not None
        for kind in (Decoration.Block, Decoration.BufferBlock)
    )


def is_plain_data(module: Module, type_id: int) -> bool:
    """Whether a type is made of scalars alone, with no block in it, so that it has constants."""
    pending, seen = [type_id], set()
    while pending:
        declaration = module[pending.pop()]
        if declaration.result_id in seen or declaration.opcode in SCALAR_TYPES:
            continue
        seen.add(declaration.result_id)
        if declaration.opcode == Op.TypeArray:
            pending.append(declaration.operands[0])
        elif declaration.opcode == Op.TypeStruct and not is_block(module, declaration.result_id):
            pending += declaration.operands
        elif declaration.opcode not in (Op.TypeVector, Op.TypeMatrix):
            return False
    return True


def is_fixed_constant(module: Module, value_id: int) -> bool:
    """Whether an id is a constant whose value no specialisation can change."""
    definition = module.get(value_id)
    if definition and definition.opcode in (Op.ConstantComposite, Op.SpecConstantComposite):
        return all(is_fixed_constant(module, part) for part in set(definition.operands))
    return definition is not None and definition.opcode in _FIXED_CONSTANTS


def same_type(module: Module, first: int, second: int) -> bool:
    """Whether two types have the same structure and the same decorations."""
    pending, assumed = [(first, second)], set()
    while pending:
        pair = pending.pop()
        if pair[0] == pair[1] or pair in assumed:
            continue
        assumed.add(pair)
        a, b = module[pair[0]], module[pair[1]]
        if a.opcode != b.opcode or len(a.operands) != len(b.operands):
            return False
        if a.opcode not in TYPES:  # the lengths of two arrays
            if a.opcode != Op.Constant or a.operands != b.operands:
                return False
            continue
        for position, operands in enumerate(zip(a.operands, b.operands, strict=True)):
            if position in a.id_positions:
                pending.append(operands)
            elif operands[0] != operands[1]:
                return False
    return all(_decorated(module, a) == _decorated(module, b) for a, b in assumed)


def _decorated(module: Module, type_id: int) -> set[tuple[int, ...]]:
    if module[type_id].opcode not in TYPES:
        return set()
    return {(found.opcode, *found.operands[1:]) for found in decorations(module, type_id)}


def last_equal_type(module: Module, type_id: int) -> int:
    """The last type declared that is the `same_type`: spirv-fuzz's name for any of them."""
    opcode = module[type_id].opcode
    if opcode not in _REPEATABLE:
        return type_id
    alike = reversed(module.def_use.declared_with(opcode))
    return next(i.result_id for i in alike if same_type(module, i.result_id, type_id))


def equal_up_to_sign(module: Module, first: int, second: int) -> bool:
    """Whether two types are the same, or integers or integer vectors of the same shape."""
    if first == second:
        return True
    a, b = module[scalar_type(module, first)], module[scalar_type(module, second)]
    return (
        a.opcode == b.opcode == Op.TypeInt
        and a.operands[0] == b.operands[0]
        and vector_size(module, first) == vector_size(module, second)
    )
