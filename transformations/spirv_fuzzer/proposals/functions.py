"""Proposals that add functions, call them, and change their signatures."""

from spirv_fuzzer import declare, sample
from spirv_fuzzer.builder import Builder
from spirv_fuzzer.donation import Donation
from spirv_ir import Function, Instruction, Op
from spirv_ir.analysis.declarations import calls_to
from spirv_ir.enums import FunctionControl, StorageClass
from spirv_transformations import InstructionDescriptor, Transformation, require
from spirv_transformations.common.values import returns_void
from spirv_transformations.functions.add_early_terminator_wrapper import AddEarlyTerminatorWrapper
from spirv_transformations.functions.add_parameter import AddParameter
from spirv_transformations.functions.early_terminators import EARLY_TERMINATORS
from spirv_transformations.functions.function_call import FunctionCall
from spirv_transformations.functions.permute_function_parameters import PermuteFunctionParameters
from spirv_transformations.functions.replace_parameter_with_global import ReplaceParameterWithGlobal
from spirv_transformations.functions.replace_params_with_struct import ReplaceParamsWithStruct
from spirv_transformations.functions.set_function_control import SetFunctionControl
from spirv_transformations.functions.signatures import owner_of_parameter
from spirv_transformations.functions.swap_two_functions import SwapTwoFunctions
from spirv_transformations.functions.wrap_early_terminator_in_function import (
    WrapEarlyTerminatorInFunction,
    find_wrapper,
)

_MOST_PARAMETERS = 16
_MOST_CALLS = 16  # a change of signature edits each call
_CONTROLS = (FunctionControl.NONE, FunctionControl.Inline, FunctionControl.DontInline)


def add_early_terminator_wrapper(builder: Builder) -> Transformation:
    return _wrapper_step(builder, builder.chance.pick(EARLY_TERMINATORS))


def add_function(builder: Builder) -> Transformation:
    donor = builder.donors.draw(builder.chance)
    donation = Donation(builder, donor, is_livesafe=builder.chance.flip())
    return donation.step(builder.chance.pick(donor.functions))


def add_parameter(builder: Builder) -> Transformation:
    function = sample.function(builder)
    require(len(function.parameters) < _MOST_PARAMETERS, "the function has enough parameters")
    calls, type_id = _calls(builder, function), sample.data_type(builder)
    if builder.chance.one_in(4):
        type_id = declare.pointer_type(builder, StorageClass.Function, type_id)
    arguments = tuple((call.result_id, _argument(builder, call, type_id)) for call in calls)
    return AddParameter(function.id, builder.fresh_id(), type_id, arguments, builder.fresh_id())


def function_call(builder: Builder) -> Transformation:
    facts, callee = builder.facts, _callee(builder)
    point = sample.point(builder)
    # Calls that run within calls that run would multiply the running time.
    may_run = facts.is_livesafe(callee.id) and not facts.is_livesafe(point.home.function.id)
    if point.home.function is callee or not (may_run or facts.is_dead(point.home.id)):
        builder.focus = []
        point = sample.point(builder) if may_run else sample.dead_block(builder).tail
        require(not facts.is_livesafe(point.home.function.id), "the caller may itself be called")
    require(len(builder.index.users[callee.id]) < _MOST_CALLS, "the function has enough calls")
    arguments = tuple(_argument(builder, point, p.type_id) for p in callee.parameters)
    return FunctionCall(builder.fresh_id(), callee.id, arguments, InstructionDescriptor.of(point))


def permute_function_parameters(builder: Builder) -> Transformation:
    function = _function_with_parameters(builder)
    order = builder.chance.shuffled(range(len(function.parameters)))
    return PermuteFunctionParameters(function.id, builder.fresh_id(), order)


def replace_parameter_with_global(builder: Builder) -> Transformation:
    require(sample.has_room_for_global(builder), "there are enough global variables")
    parameter = builder.chance.pick(_data_parameters(builder))
    declare.zero(builder, parameter.type_id)
    declare.pointer_type(builder, StorageClass.Private, parameter.type_id)
    return ReplaceParameterWithGlobal(builder.fresh_id(), parameter.result_id, builder.fresh_id())


def replace_params_with_struct(builder: Builder) -> Transformation:
    chosen = builder.chance.shuffled(_data_parameters(builder))[: 1 + builder.chance.below(4)]
    function = owner_of_parameter(builder.module, builder.chance.pick(chosen).result_id)
    declare.type_(builder, Op.TypeStruct, *(parameter.type_id for parameter in chosen))
    return ReplaceParamsWithStruct(
        tuple(parameter.result_id for parameter in chosen),
        builder.fresh_id(),
        builder.fresh_id(),
        builder.fresh_ids_for(call.result_id for call in _calls(builder, function)),
    )


def set_function_control(builder: Builder) -> Transformation:
    return SetFunctionControl(sample.function(builder).id, builder.chance.pick(_CONTROLS))


def swap_two_functions(builder: Builder) -> Transformation:
    first, second = sample.function(builder), builder.chance.pick(builder.module.functions)
    require(first is not second, "the functions are one and the same")
    return SwapTwoFunctions(first.id, second.id)


def wrap_early_terminator_in_function(builder: Builder) -> Transformation:
    module, terminator = builder.module, sample.instruction(builder, *EARLY_TERMINATORS)
    function = terminator.home.function
    require(len(function.blocks) > 1, "the function may be a wrapper itself")
    if not find_wrapper(module, terminator.opcode):
        builder.take(_wrapper_step(builder, terminator.opcode))
    value = 0
    if not returns_void(module, function):
        value = sample.value_of_type(builder, terminator, function.return_type)
    where = InstructionDescriptor.of(terminator)
    return WrapEarlyTerminatorInFunction(builder.fresh_id(), where, value)


def _wrapper_step(builder: Builder, opcode: int) -> Transformation:
    declare.type_(builder, Op.TypeFunction, declare.type_(builder, Op.TypeVoid))
    return AddEarlyTerminatorWrapper(builder.fresh_id(), builder.fresh_id(), opcode)


def _callee(builder: Builder) -> Function:
    """The function that has just been added, or else any."""
    newest = builder.module.functions[-1]
    if builder.focus and not builder.index.users[newest.id]:
        return newest
    return builder.chance.pick(builder.module.functions)


def _calls(builder: Builder, function: Function) -> list[Instruction]:
    calls = calls_to(builder.module, function.id)
    require(len(calls) <= _MOST_CALLS, "the function has many calls")
    return calls


def _function_with_parameters(builder: Builder) -> Function:
    parameter = sample.instruction(builder, Op.FunctionParameter)
    return owner_of_parameter(builder.module, parameter.result_id)


def _data_parameters(builder: Builder) -> list[Instruction]:
    return [p for p in _function_with_parameters(builder).parameters if sample.is_data(builder, p)]


def _argument(builder: Builder, point: Instruction, type_id: int) -> int:
    declaration = builder.module[type_id]
    if declaration.opcode != Op.TypePointer:
        return sample.value_of_type(builder, point, type_id)
    return declare.local_variable(builder, point.home.function, declaration.operands[1])
