"""Writing assembly text, with ids as numbers, in the syntax that `spirv-as` reads."""

from spirv_ir import grammar
from spirv_ir.building import extended_set_name, is_opaque_type, number_type
from spirv_ir.enums import Op
from spirv_ir.literals import string_value, to_words
from spirv_ir.module import Module
from spirv_ir.numbers import format_float, format_number
from spirv_ir.opcodes import MERGES
from spirv_ir.structure import Instruction, Line

_INDENT = 10


def to_text(module: Module) -> str:
    major, minor = module.version
    rows = ["; SPIR-V", f"; Version: {major}.{minor}", f"; Bound: {module.bound}"]
    in_force: Line = ()
    after_merge = False
    for instruction in module.walk():
        if not after_merge:
            for line in instruction.lines or ((),):
                if line != in_force:
                    rows.append(
                        _row(module, Instruction(Op.Line if line else Op.NoLine, 0, 0, line))
                    )
                in_force = line
        rows.append(_row(module, instruction))
        after_merge = instruction.opcode in MERGES
        if after_merge or instruction.is_terminator:
            in_force = ()
    return "\n".join(rows) + "\n"


def format_instruction(module: Module, instruction: Instruction) -> str:
    """One instruction, such as `%7 = OpIAdd %4 %5 %6`."""
    if instruction.is_opaque:
        return _format_opaque(instruction)
    parts = [f"%{instruction.result_id} ="] if instruction.result_id else []
    parts.append(grammar.op_name(instruction.opcode))
    if instruction.type_id:
        parts.append(f"%{instruction.type_id}")
    parts += (
        _format_operand(module, instruction, kind, operand)
        for kind, operand in zip(
            operand_kinds(module, instruction), instruction.operands, strict=True
        )
    )
    return " ".join(parts)


def operand_kinds(module: Module, instruction: Instruction) -> list[str]:
    """The grammar's name for the kind of each operand."""
    cursor = grammar.OperandCursor(instruction.opcode)
    kinds = []
    for operand in instruction.operands:
        kind = cursor.next_kind() or "LiteralInteger"
        is_extended = kind == grammar.EXTENDED_NUMBER
        extended_set = extended_set_name(module, instruction.operands[0]) if is_extended else ""
        cursor.saw(kind, operand, extended_set)
        kinds.append(kind)
    return kinds


def _row(module: Module, instruction: Instruction) -> str:
    text = format_instruction(module, instruction)
    return " " * (_INDENT - text.index("Op")) + text


def _format_opaque(instruction: Instruction) -> str:
    """Writes an instruction in the `OpUnknown` syntax, which a recent `spirv-as` reads."""
    ids = [f"%{each}" for each in (instruction.type_id, instruction.result_id) if each]
    words = [*ids, *map(str, instruction.operands)]
    return " ".join([f"OpUnknown({instruction.opcode}, {len(words) + 1})", *words])


def _format_operand(module: Module, instruction: Instruction, kind: str, operand: int) -> str:
    if kind in grammar.ID_KINDS:
        return f"%{operand}"
    if kind == grammar.STRING:
        return '"' + string_value(operand).replace("\\", "\\\\").replace('"', '\\"') + '"'
    if kind == grammar.TYPED_NUMBER and is_opaque_type(module, instruction.type_id):
        return " ".join(f"!{word}" for word in to_words(operand))
    if kind in (grammar.TYPED_NUMBER, grammar.CASE_NUMBER):
        decider = instruction.type_id or instruction.operands[0]
        return format_number(operand, number_type(module, decider))
    if kind == "LiteralFloat":
        return format_float(operand, 32)
    if kind == grammar.OPCODE_NUMBER:
        entry = grammar.INSTRUCTIONS.get(operand)
        return entry.name.removeprefix("Op") if entry else f"!{operand}"
    if kind == grammar.EXTENDED_NUMBER:
        known = grammar.extended_vocabulary(extended_set_name(module, instruction.operands[0]))
        entry = known.get(operand) if known else None
        return entry.name if entry else str(operand)
    if kind in grammar.ENUMS:
        parts = list(grammar.ENUMS[kind].parts(operand))
        return "|".join(part.name for part in parts if part) if all(parts) else f"!{operand}"
    return str(operand)
