"""The logical layout of a module: its sections, and which instructions go in each."""

from enum import IntEnum

from spirv_ir.enums import Op
from spirv_ir.opcodes import ANNOTATIONS, NAMES


class Section(IntEnum):
    """The parts of a module outside its functions, in order. Only TRAILER follows the functions."""

    CAPABILITIES = 0
    EXTENSIONS = 1
    IMPORTS = 2
    MEMORY_MODEL = 3
    ENTRY_POINTS = 4
    EXECUTION_MODES = 5
    SOURCES = 6
    NAMES = 7
    PROCESSES = 8
    ANNOTATIONS = 9
    GLOBALS = 10  # types, constants, undefined values and variables
    TRAILER = 11


_SECTIONS = {
    Op.Capability: Section.CAPABILITIES,
    Op.ConditionalCapabilityINTEL: Section.CAPABILITIES,
    Op.Extension: Section.EXTENSIONS,
    Op.ConditionalExtensionINTEL: Section.EXTENSIONS,
    Op.ExtInstImport: Section.IMPORTS,
    Op.MemoryModel: Section.MEMORY_MODEL,
    Op.SamplerImageAddressingModeNV: Section.MEMORY_MODEL,
    Op.EntryPoint: Section.ENTRY_POINTS,
    Op.ConditionalEntryPointINTEL: Section.ENTRY_POINTS,
    Op.ExecutionMode: Section.EXECUTION_MODES,
    Op.ExecutionModeId: Section.EXECUTION_MODES,
    Op.String: Section.SOURCES,
    Op.Source: Section.SOURCES,
    Op.SourceContinued: Section.SOURCES,
    Op.SourceExtension: Section.SOURCES,
    Op.ModuleProcessed: Section.PROCESSES,
    **dict.fromkeys(NAMES, Section.NAMES),
    **dict.fromkeys(ANNOTATIONS, Section.ANNOTATIONS),
}


def section_for(opcode: int) -> Section:
    return _SECTIONS.get(opcode, Section.GLOBALS)
