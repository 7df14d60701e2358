"""Puts a stream of instructions, from binary or from text, into the structure of a module."""

from itertools import takewhile
from operator import attrgetter

from spirv_ir.enums import Op
from spirv_ir.errors import FormatError, IdError
from spirv_ir.grammar import INSTRUCTIONS, op_name
from spirv_ir.limits import MAX_ID_BOUND, MAX_TYPE_NESTING
from spirv_ir.literals import string_value
from spirv_ir.module import Module
from spirv_ir.opaque import infer_result, withdraw_result
from spirv_ir.opcodes import TERMINATORS, TYPES
from spirv_ir.sections import Section, section_for
from spirv_ir.structure import Block, Function, Instruction, Line

_NESTING = TYPES | {Op.ConstantComposite, Op.SpecConstantComposite}
_LINES = frozenset({Op.Line, Op.NoLine})
_FRAMES = frozenset({Op.Label, Op.Function, Op.FunctionEnd})
_IN_HEADING = (Op.FunctionParameter, Op.ExtInst)  # between OpFunction and the first block


def number_type(module: Module, value_or_type: int) -> Instruction:
    """The scalar type that decides how a literal is written: this type, or this value's."""
    found = module.get(value_or_type)
    if found and found.type_id:
        found = module.get(found.type_id)
    if found is None or found.opcode not in (Op.TypeInt, Op.TypeFloat):
        raise FormatError(f"a literal depends on %{value_or_type}, which is not a number")
    if not 0 < found.operands[0] <= 1024:
        raise FormatError(f"%{found.result_id} is a number of {found.operands[0]} bits")
    return found


def is_opaque_type(module: Module, type_id: int) -> bool:
    found = module.get(type_id)
    return found is not None and found.is_opaque


def extended_set_name(module: Module, set_id: int) -> str:
    found = module.get(set_id)
    return string_value(found.operands[0]) if found and found.opcode == Op.ExtInstImport else ""


class ModuleBuilder:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._function: Function | None = None
        self._block: Block | None = None
        self._in_trailer = False
        self._new_lines: list[Line] = []
        self._line_in_force: tuple[Line, ...] = ()
        self._depths: dict[int, int] = {}

    def add(self, opcode: int, type_id: int, result_id: int, operands: tuple[int, ...]) -> None:
        if opcode in _LINES:
            self._new_lines.append(operands)
            return
        if not (type_id and result_id):
            entry = INSTRUCTIONS[opcode]
            if (entry.has_type and not type_id) or (entry.has_result and not result_id):
                raise FormatError(f"an {entry.name} has the id 0")
        if result_id >= MAX_ID_BOUND:
            raise FormatError(f"%{result_id} is past the limit of {MAX_ID_BOUND:,} ids")
        if self.module.def_use.opaque:
            self._settle_opaque(opcode)
        self._add(opcode, type_id, result_id, operands)

    def add_opaque(self, opcode: int, words: tuple[int, ...]) -> None:
        """Add an instruction that the grammar lacks, given the words that follow its first."""
        type_id, result_id = infer_result(self.module, words, self._function is not None)
        self._add(opcode, type_id, result_id, words[bool(type_id) + bool(result_id) :])

    def _add(self, opcode: int, type_id: int, result_id: int, operands: tuple[int, ...]) -> None:
        module = self.module
        if module.def_use.opaque and (earlier := module.get(result_id)) and earlier.is_opaque:
            withdraw_result(module, earlier)
        lines = self._take_lines() if self._new_lines else self._line_in_force
        instruction = Instruction(opcode, type_id, result_id, operands, lines)
        if opcode in _NESTING:
            self._limit_nesting(instruction)
        try:
            self._place(instruction)
        except IdError as error:
            raise FormatError(str(error)) from None

    def finish(self) -> Module:
        if self._function:
            raise FormatError(f"it ends inside function %{self._function.id}; is it truncated?")
        if not self.module.section(Section.MEMORY_MODEL):
            raise FormatError("it has no OpMemoryModel; is it truncated?")
        self.module.trailing_lines = tuple(self._new_lines)
        # Before the first type, what is opaque and defines nothing is taken for a decoration.
        declarations = self.module.section(Section.GLOBALS)
        leading = takewhile(lambda i: i.is_opaque and not i.result_id, declarations)
        self._move_declarations(list(leading), Section.ANNOTATIONS)
        self.module.journal.forget()
        return self.module

    def _settle_opaque(self, opcode: int) -> None:
        """Learn from a known instruction where the opaque ones just before it belong."""
        if self._block and opcode in (Op.Label, Op.FunctionEnd):
            if self._block.instructions and self._block.terminator.is_opaque:
                self._block, self._line_in_force = None, ()
        elif (section := section_for(opcode)) < Section.GLOBALS:
            declarations = self.module.section(Section.GLOBALS)
            misplaced = list(takewhile(attrgetter("is_opaque"), declarations))
            for instruction in misplaced:
                if instruction.type_id:
                    withdraw_result(self.module, instruction)
            self._move_declarations(misplaced, section)

    def _move_declarations(self, instructions: list[Instruction], section: Section) -> None:
        if instructions:
            self.module.remove_all(self.module.sections[Section.GLOBALS], set(instructions))
            self.module.append(self.module.sections[section], *instructions)

    def _take_lines(self) -> tuple[Line, ...]:
        """Returns the lines of the next instruction. An OpLine holds until another follows."""
        lines = tuple(self._new_lines)
        self._new_lines.clear()
        self._line_in_force = lines[-1:] if lines[-1] else ()
        return lines

    def _limit_nesting(self, instruction: Instruction) -> None:
        depth = 1 + max(
            (self._depths.get(part, -1) for part in instruction.operand_ids), default=-1
        )
        if depth > MAX_TYPE_NESTING:
            raise FormatError(f"types are nested past the limit of {MAX_TYPE_NESTING} levels")
        self._depths[instruction.result_id] = depth

    def _place(self, instruction: Instruction) -> None:
        module, opcode = self.module, instruction.opcode
        if self._block and opcode not in _FRAMES:
            module.append_as_read(self._block, instruction)
            if opcode in TERMINATORS:
                self._block, self._line_in_force = None, ()
        elif self._block:
            raise FormatError(f"block %{self._block.id} has no terminator")
        elif self._function:
            self._place_in_function(self._function, instruction)
        elif opcode == Op.Function:
            self._function = module.add_function(instruction)
        elif opcode in TERMINATORS or opcode in (Op.Label, Op.FunctionEnd, Op.FunctionParameter):
            raise FormatError(f"an {op_name(opcode)} is outside any function")
        elif self._in_trailer or module.functions or opcode == Op.GraphARM:
            self._in_trailer = True
            module.append(module.sections[Section.TRAILER], instruction)
        else:
            module.declare(instruction)

    def _place_in_function(self, function: Function, instruction: Instruction) -> None:
        if instruction.opcode == Op.Label:
            self._block = self.module.add_block(function, len(function.blocks), instruction)
        elif instruction.opcode == Op.FunctionEnd:
            self.module.update(function.end, lines=instruction.lines)
            self._function = None
        elif not function.blocks and (instruction.opcode in _IN_HEADING or instruction.is_opaque):
            self.module.append(function, instruction)
        else:
            name = op_name(instruction.opcode)
            raise FormatError(f"an {name} in function %{function.id} is outside any block")
