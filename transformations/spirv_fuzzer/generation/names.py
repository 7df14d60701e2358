"""The names by which a shader can be asked to do without something."""

from functools import cache

from spirv_ir import Op
from spirv_ir.binary import shared_module
from spirv_ir.building import extended_set_name
from spirv_ir.grammar import ENUMS, EXTENDED_SETS, INSTRUCTIONS, op_name

GLSL = "GLSL.std.450"
# The kind of the first operand.
_NAMED_OPERANDS: dict[int, str] = {
    Op.Capability: "Capability",
    Op.EntryPoint: "ExecutionModel",
    Op.TypePointer: "StorageClass",
}


def names_in(binary: bytes) -> set[str]:
    """A module's capabilities, stages, storage classes, opcodes and GLSL.std.450 instructions."""
    module, names = shared_module(binary), set()
    for instruction in module.walk():
        opcode, operands, entry = instruction.opcode, instruction.operands, None
        names.add(op_name(opcode))
        if opcode in _NAMED_OPERANDS:
            entry = ENUMS[_NAMED_OPERANDS[opcode]].get(operands[0])
        elif opcode == Op.ExtInst and extended_set_name(module, operands[0]) == GLSL:
            entry = EXTENDED_SETS[GLSL].get(operands[1])
        if entry:
            names.add(entry.name)
    return names


def usual_name(name: str) -> str:
    """What `names_in` has for a name or its alias. Raises ValueError if there is no such name."""
    if name not in _usual_names():
        raise ValueError(f"{name!r} is no capability, stage, storage class or instruction")
    return _usual_names()[name]


@cache
def _usual_names() -> dict[str, str]:
    kinds = (ENUMS[kind] for kind in _NAMED_OPERANDS.values())
    return {
        name: vocabulary[number].name
        for vocabulary in (*kinds, INSTRUCTIONS, EXTENDED_SETS[GLSL])
        for name, number in vocabulary.numbers.items()
    }
