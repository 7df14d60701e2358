"""Giving a module the plainest of several forms that mean much the same, while it still fails."""

from collections.abc import Callable
from functools import reduce

from spirv_ir import Instruction, Module, Op, from_binary, to_binary
from spirv_ir.enums import ImageOperands
from spirv_reducer.groups.causes.dependence import code_of
from spirv_reducer.groups.causes.probing import Answer, Prober
from spirv_reducer.groups.causes.redirecting import redirected
from spirv_reducer.module.rewrite.building import Builder, constant
from spirv_reducer.module.rewrite.replacements import declare

_CHOOSING_A_LEVEL = ImageOperands.Bias | ImageOperands.Lod | ImageOperands.Grad
_OFFSETS = ImageOperands.ConstOffset | ImageOperands.Offset


def canonical(binary: bytes, probe: Prober) -> bytes:
    for opcodes, edit in _EDITS:
        module = from_binary(binary)
        for each in code_of(module):
            if each.opcode in opcodes:
                edit(module, each)
        if (edited := to_binary(module)) != binary and probe(edited) is Answer.FAILS:
            binary = edited
    plainer = redirected(binary) if probe.runs else ()
    return next((each for each in plainer if probe(each) is Answer.FAILS), binary)


def _as_branch(module: Module, switch: Instruction) -> None:
    """A switch with two targets becomes a conditional branch."""
    selector, default, *cases = switch.operands
    others = {
        bits: label for bits, label in zip(cases[::2], cases[1::2], strict=True) if label != default
    }
    if len(targets := set(others.values())) != 1:
        return
    builder, boolean = Builder(module, switch.home.tail), declare(module, Op.TypeBool, 0)
    literals = (builder.constant(module[selector].type_id, bits) for bits in others)
    tests = [builder.value(Op.IEqual, boolean, selector, each) for each in literals]
    is_taken = reduce(lambda left, right: builder.value(Op.LogicalOr, boolean, left, right), tests)
    module.update(switch, opcode=Op.BranchConditional, operands=(is_taken, *targets, default))


def _as_kill(module: Module, termination: Instruction) -> None:
    module.update(termination, opcode=Op.Kill)


def _at_first_level(module: Module, sample: Instruction) -> None:
    image, coordinate, mask, *others = *sample.operands, *[0] * (len(sample.operands) == 2)
    if mask & ~(_CHOOSING_A_LEVEL | _OFFSETS) == 0:
        level = constant(module, declare(module, Op.TypeFloat, 0, 32))
        offset = others[-1:] if mask & _OFFSETS else []
        operands = (image, coordinate, mask & _OFFSETS | ImageOperands.Lod, level, *offset)
        module.update(sample, opcode=Op.ImageSampleExplicitLod, operands=operands)


_EDITS: tuple[tuple[tuple[int, ...], Callable[[Module, Instruction], None]], ...] = (
    ((Op.Switch,), _as_branch),
    ((Op.TerminateInvocation,), _as_kill),
    ((Op.ImageSampleImplicitLod, Op.ImageSampleExplicitLod), _at_first_level),
)
