"""Keeping instructions that are newer than the grammar whole, with all that they may use."""

from spirv_ir import Instruction, Module, Section
from spirv_ir.opaque import opaque_instructions, possible_ids
from spirv_ir.opcodes import CONSTANTS, TYPES


def used_ids(module: Module, instruction: Instruction) -> list[int]:
    """The ids that an instruction uses or, if it is opaque, may use."""
    if instruction.is_opaque:
        return sorted(possible_ids(module, instruction) - {instruction.result_id})
    return instruction.used_ids


def is_opaque_declaration(module: Module, instruction: Instruction) -> bool:
    """Whether an opaque instruction seems to be a type or a constant, as others are not."""
    return bool(instruction.result_id) and instruction.parent is module.sections[Section.GLOBALS]


class OpaqueUses:
    """What the opaque instructions of a module may rely on, noted before an edit."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._ids = {i: used_ids(module, i) for i in opaque_instructions(module)}
        self._before = {i: self._described(i) for i in self._ids}

    def are_intact(self) -> bool:
        """Whether each one that is left has its words, and its ids still mean the same."""
        return all(self._described(i) == self._before[i] for i in opaque_instructions(self._module))

    def _described(self, instruction: Instruction) -> list[object]:
        described: list[object] = [instruction.encode()]
        for used in map(self._module.get, self._ids[instruction]):
            described.append(used and (used, self._module.get(used.type_id)))
            if used and (used.opcode in TYPES or used.opcode in CONSTANTS):
                described.append((used.opcode, _literals(used)))
        return described


def _literals(declaration: Instruction) -> list[int]:
    """Its operands with ids blanked, since renumbering may change those."""
    return [0 if n in declaration.id_positions else w for n, w in enumerate(declaration.operands)]
