"""SPIR-V modules in memory: reading, writing, editing and undoing."""

from spirv_ir.assembly import from_text
from spirv_ir.binary import count_instructions, from_binary, to_binary
from spirv_ir.disassembly import to_text
from spirv_ir.enums import Op
from spirv_ir.errors import FormatError, IdError
from spirv_ir.module import Module
from spirv_ir.sections import Section
from spirv_ir.structure import Block, Function, Instruction

__all__ = [
    "Block",
    "FormatError",
    "Function",
    "IdError",
    "Instruction",
    "Module",
    "Op",
    "Section",
    "count_instructions",
    "from_binary",
    "from_text",
    "to_binary",
    "to_text",
]
