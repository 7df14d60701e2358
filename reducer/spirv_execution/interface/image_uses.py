"""What a module does with an image or a sampler, which decides what may be bound to it."""

from collections.abc import Iterator
from typing import NamedTuple

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import Decoration, ImageOperands
from spirv_ir.grammar import INSTRUCTIONS, op_name
from spirv_ir.opcodes import ACCESS_CHAINS

_PASSING_ON = {Op.Load, Op.CopyObject, Op.SampledImage, Op.Image, Op.Phi, Op.Select, *ACCESS_CHAINS}
_SAMPLING = {
    opcode
    for opcode in INSTRUCTIONS.in_group("Image")
    if op_name(opcode).endswith(("plicitLod", "Gather"))
}
_EXTENDS = ImageOperands.SignExtend | ImageOperands.ZeroExtend


class ImageUse(NamedTuple):
    compares: bool = False
    """Whether an instruction compares depths."""
    samples_plainly: bool = False
    """Whether an instruction samples without comparing."""
    extends: int = 0
    """The image operands SignExtend and ZeroExtend, which override the sign of its type."""
    channels: int = 4
    """The most that its format may have. A write must give them all, and an atomic takes one."""
    input_index: int | None = None
    """The `InputAttachmentIndex` of a subpass input."""


def use_of(module: Module, variable: int) -> ImageUse:
    compares, samples_plainly, extends, channels = False, False, 0, 4
    for user in _users(module, variable):
        name = op_name(user.opcode)
        compares |= "Dref" in name
        samples_plainly |= "Dref" not in name and user.opcode in _SAMPLING
        extends |= (*image_operands_of(user), 0)[0] & _EXTENDS
        if user.opcode == Op.ImageTexelPointer:
            channels = 1
        elif user.opcode == Op.ImageWrite:
            texel = module.type_of(user.operands[2])
            channels = min(channels, texel.operands[1] if texel.opcode == Op.TypeVector else 1)
    (input_index,) = decoration(module, variable, Decoration.InputAttachmentIndex) or (None,)
    return ImageUse(compares, samples_plainly, extends, channels, input_index)


def samples_integers(module: Module) -> bool:
    """Whether the module samples an image of integers, which no sampler may blend."""
    declared = (i for i in module.section(Section.GLOBALS) if i.opcode == Op.TypeSampledImage)
    integer = {
        each.result_id
        for each in declared
        if module[module[each.operands[0]].operands[0]].opcode == Op.TypeInt
    }
    return any(
        each.opcode in _SAMPLING and module[each.operands[0]].type_id in integer
        for function in (module.functions if integer else ())
        for each in function.walk()
    )


def image_operands_of(instruction: Instruction) -> tuple[int, ...]:
    """The mask of an instruction's image operands and then their ids, if it has any."""
    kinds = [kind.rstrip("?") for kind in INSTRUCTIONS[instruction.opcode].operands]
    return instruction.operands[kinds.index("ImageOperands") :] if "ImageOperands" in kinds else ()


def _users(module: Module, variable: int) -> Iterator[Instruction]:
    """The instructions that a variable's image or sampler may reach, through copies and calls."""
    seen, pending = {variable}, [variable]
    while pending:
        for user, index in module.uses(pending.pop()):
            yield user
            copy = variable
            if user.opcode in _PASSING_ON:
                copy = user.result_id
            elif user.opcode == Op.Store:
                copy = user.operands[0]
            elif user.opcode == Op.FunctionCall:
                copy = module.function(user.operands[0]).parameters[index - 1].result_id
            if copy not in seen:
                seen.add(copy)
                pending.append(copy)
