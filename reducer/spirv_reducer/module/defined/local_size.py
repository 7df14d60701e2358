"""The size of a workgroup, which an execution mode gives and a constant may override."""

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import BuiltIn, Decoration, ExecutionMode

_SIZE_MODES = (ExecutionMode.LocalSize, ExecutionMode.LocalSizeId)


def set_size_modes(module: Module, size: tuple[int, ...]) -> None:
    for mode in module.section(Section.EXECUTION_MODES):
        if mode.operands[1] in _SIZE_MODES:
            operands = (mode.operands[0], ExecutionMode.LocalSize, *size)
            module.update(mode, opcode=Op.ExecutionMode, operands=operands)


def size_constants(module: Module) -> list[Instruction]:
    return [
        i
        for i in module.section(Section.GLOBALS)
        if i.opcode in (Op.ConstantComposite, Op.SpecConstantComposite)
        and decoration(module, i.result_id, Decoration.BuiltIn) == (BuiltIn.WorkgroupSize,)
    ]
