"""What a type is made of."""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.analysis.graphs import closure
from spirv_ir.analysis.types import ARITHMETIC_CAPABILITIES, member_count
from spirv_ir.enums import Capability
from spirv_ir.literals import word_count

_HOLDERS = frozenset({Op.TypeVector, Op.TypeMatrix, Op.TypeArray, Op.TypeRuntimeArray})


def part_types(declaration: Instruction) -> tuple[int, ...]:
    """The member types of a struct, or the one element type of another composite."""
    if declaration.opcode == Op.TypeStruct:
        return declaration.operands
    return declaration.operands[:1] if declaration.opcode in _HOLDERS else ()


def contained_types(module: Module, type_id: int) -> list[Instruction]:
    """A type and all that its values hold, each once. Pointers are not followed."""
    return [module[each] for each in closure([type_id], lambda each: part_types(module[each]))]


def holds_storage_only_numbers(module: Module, type_id: int) -> bool:
    """Whether a type holds 8- or 16-bit numbers that a shader may only load, store and convert."""
    for part in contained_types(module, type_id):
        if part.opcode in (Op.TypeInt, Op.TypeFloat) and part.operands[0] < 32:
            needed = ARITHMETIC_CAPABILITIES.get((part.opcode, part.operands[0]))
            if needed and not has_capability(module, needed):
                return has_capability(module, Capability.Shader)
    return False


def narrow_member_count(module: Module, type_id: int) -> int:
    """As `member_count`, but 0 for an array with a 64-bit length, which spirv-fuzz cannot read."""
    declaration, count = module[type_id], member_count(module, type_id)
    if count and declaration.opcode == Op.TypeArray:
        return count if word_count(module[declaration.operands[1]].operands[0]) == 1 else 0
    return count
