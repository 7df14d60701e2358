"""What only fragment shaders have: derivatives, interpolation, and fragments that end early."""

from spirv_fuzzer.generation import branches, features, guards, outputs, places, stages
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import BOOL, FLOAT, INT, Value, vector
from spirv_ir import Op
from spirv_ir.enums import Capability, ExecutionModel
from spirv_ir.grammar import INSTRUCTIONS

_FINE = (Op.DPdxFine, Op.DPdyFine, Op.FwidthFine)
# These may be taken in either row or column of the quad.
_COARSE = (Op.DPdx, Op.DPdy, Op.Fwidth, Op.DPdxCoarse, Op.DPdyCoarse, Op.FwidthCoarse)
_ENDINGS = (Op.Kill, Op.Kill, Op.TerminateInvocation, Op.DemoteToHelperInvocation)
_INTERPOLATIONS = ("InterpolateAtCentroid", "InterpolateAtSample", "InterpolateAtOffset")


def exact_derivative(context: Context, depth: int) -> Value:
    """That of whole numbers. A coarse one is exact too, of what is linear across the image."""
    choices, emit = context.choices, context.code.emit
    if choices.chance(0.3):
        opcode = choices.from_subset(_COARSE)
        place = stages.pixel(context)
        with context.inside(is_only_uniform=True):
            slopes = context.expression(vector(FLOAT, 2), 0)
        value = emit(Op.Dot, FLOAT, place, slopes)
    else:
        opcode = choices.from_subset(_FINE)
        value = context.expression(choices.one_of((FLOAT, vector(FLOAT, 2))), depth)
    context.declarations.require(Capability.DerivativeControl)
    return emit(Op.ConvertFToS, value.type.with_scalar(INT), emit(opcode, value.type, value))


def derivative(context: Context, value: Value) -> Value | None:
    """A fine one of any single, where that is defined. A coarse one would have wide bounds."""
    is_fragment = context.stage == ExecutionModel.Fragment
    if not (is_fragment and context.function.is_converged and value.type.width == 32):
        return None
    context.declarations.require(Capability.DerivativeControl)
    return context.code.emit(context.choices.from_subset(_FINE), value.type, value)


def interpolated(context: Context) -> Value:
    """The floats that come from the stage before."""
    variable, choices = stages.float_inputs(context), context.choices
    if context.stage != ExecutionModel.Fragment or not choices.sometimes(features.INTERPOLATION):
        return places.load(context, places.whole(variable))
    context.declarations.require(Capability.InterpolationFunction)
    operation, operands = choices.from_subset(_INTERPOLATIONS), []
    if operation == "InterpolateAtSample":
        operands.append(context.constant(INT, 0))
    elif operation == "InterpolateAtOffset":
        operands.append(context.constant(vector(FLOAT, 2), choices.between(-1, 1) / 4))
    return context.code.emit(operation, variable.type, variable.pointer, *operands)


def discard(context: Context, size: int) -> None:
    """Ends a few fragments. Only one that is demoted still serves the derivatives of its quad."""
    code, choices, declarations = context.code, context.choices, context.declarations
    has_derivatives = any(family.needs_convergence for family in context.families)
    opcode = Op.DemoteToHelperInvocation if has_derivatives else choices.one_of(_ENDINGS)
    may_demote = choices.allows("DemoteToHelperInvocation")
    if not choices.allows(opcode) or (opcode == Op.DemoteToHelperInvocation and not may_demote):
        return
    # The pixel takes part, so that no condition holds for the whole image.
    value = code.emit(Op.IAdd, INT, context.expression(INT, 1), context.function.index)
    mask = 16 * max(1, context.size // 500) - 1
    low_bits = guards.within(context, value, 0, mask)
    condition = code.emit(Op.IEqual, BOOL, low_bits, context.constant(INT, choices.between(0, 15)))
    with branches.only_if(context, condition):
        if opcode == Op.DemoteToHelperInvocation:
            declarations.require(Capability.DemoteToHelperInvocation)
            code.add(opcode)
        else:
            declarations.make_available(INSTRUCTIONS[opcode])
            code.terminate(opcode)
    if opcode == Op.DemoteToHelperInvocation and choices.allows(Op.IsHelperInvocationEXT):
        outputs.write(context, outputs.checksum(context, code.emit(Op.IsHelperInvocationEXT, BOOL)))
