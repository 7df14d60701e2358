"""Functions and calls. A function is written when it is first called, so none is unused."""

import attrs

from spirv_fuzzer.generation import features, outputs, places, stages
from spirv_fuzzer.generation.code import Code, Variable
from spirv_fuzzer.generation.context import Callee, Context, Function
from spirv_fuzzer.generation.declarations import Record
from spirv_fuzzer.generation.values import INT, VOID, Type, Value
from spirv_ir import Op
from spirv_ir.enums import Decoration, FunctionControl, StorageClass

_MAX_CALL_DEPTH = 3
_MAX_CALL_COST = 1000  # instructions that one more call of an existing function may add to a run


def begin_function(context: Context) -> None:
    """Puts the inputs and outputs, the global variables and the checksum in scope."""
    context.function.variables += [attrs.evolve(v, is_borrowed=True) for v in context.globals]
    stages.bring_into_scope(context)
    # The checksum is never offered for assignment, which could lose what it holds.
    context.function.checksum = places.new_variable(
        context, context.constant(INT, context.choices.between(0, 9))
    )
    context.function.checksum.is_writable = False


def end_function(context: Context, parameters: list[Record], control: int = 0) -> int:
    """Returns from the function, adds it to the module, and gives its id."""
    declarations, code = context.declarations, context.code
    if code.block:
        outputs.output_unread(context, 0)
        outputs.return_from_function(context)
    result, function_id = declarations.type_id(context.function.result), declarations.fresh_id()
    signature = declarations.find_or_define(Op.TypeFunction, 0, result, *[p[1] for p in parameters])
    context.finished_code.append((Op.Function, result, function_id, [control, signature]))
    context.finished_code += [*parameters, *code.entry, *code.body, (Op.FunctionEnd, 0, 0, [])]
    return function_id


def call_statement(context: Context, size: int) -> None:
    if context.function.is_only_uniform or not context.choices.has(features.CALLS):
        return
    result = context.choices.one_of(
        (VOID, context.integer_type(), context.choices.one_of(context.types))
    )
    callee = _existing(context, None) if context.choices.chance(0.4) else None
    if callee := callee or _new_function(context, result, size):
        value = _call(context, callee)
        if callee.result != VOID:
            outputs.output(context, value)


def call_expression(context: Context, type_: Type, depth: int) -> Value | None:
    """A call amid an expression, where it may change what earlier operands loaded."""
    callee = None if context.function.is_only_uniform else _existing(context, type_)
    return _call(context, callee) if callee else None


def _existing(context: Context, result: Type | None) -> Callee | None:
    fitting = [
        callee
        for callee in context.callees[-8:]
        if result in (None, callee.result) and callee.cost * context.code.repeats <= _MAX_CALL_COST
        if context.function.is_converged or not callee.needs_convergence
    ]
    return context.choices.one_of(fitting) if fitting else None


def _new_function(context: Context, result: Type, size: int) -> Callee | None:
    caller = context.function
    if caller.call_depth == _MAX_CALL_DEPTH or size < 30:
        return None
    parameters = [_parameter(context) for _ in range(context.choices.between(0, 3))]
    max_repeats = caller.max_repeats // caller.code.repeats
    context.function = Function(
        Code(context.declarations), [], result, caller.call_depth + 1, max_repeats
    )
    context.function.is_converged = caller.is_converged
    begin_function(context)
    records = [_receive(context, parameter) for parameter in parameters]
    context.statements(size * 2 // 3)
    control = 0
    if context.choices.sometimes(features.OTHER_CONTROLS):
        control = context.choices.one_of((FunctionControl.Inline, FunctionControl.DontInline))
    function_id = end_function(context, records, control)
    callee = Callee(function_id, result, tuple(parameters), context.code.cost, caller.is_converged)
    context.function = caller
    context.callees.append(callee)
    return callee


def _parameter(context: Context) -> Variable:
    """A parameter that something in the caller's scope suits. A pointer one has its id."""
    if context.choices.sometimes(features.POINTER_PARAMETERS, 0.6):
        model = Variable(context.choices.one_of(context.types))
        if candidates := _passable(context):
            model = context.choices.recent(candidates)
        return Variable(
            model.type, context.declarations.fresh_id(), model.storage, is_borrowed=True
        )
    return Variable(context.choices.one_of(context.types))


def _receive(context: Context, parameter: Variable) -> Record:
    """Puts a parameter in scope, and gives its OpFunctionParameter."""
    declarations, type_ = context.declarations, parameter.type
    if parameter.pointer:
        context.function.variables.append(parameter)
        if context.choices.has(features.ALIASING):
            declarations.add(Op.Decorate, parameter.pointer, Decoration.Aliased)
        type_id = declarations.pointer_id(parameter.storage, type_)
        return Op.FunctionParameter, type_id, parameter.pointer, []
    value = Value(declarations.fresh_id(), type_, *type_.full_range)
    context.function.variables.append(places.new_variable(context, value))
    return Op.FunctionParameter, declarations.type_id(type_), value.id, []


def _passable(context: Context) -> list[Variable]:
    """The variables whose pointer may be an argument.

    A Private variable is one only where it is decorated Aliased, since the callee also sees it
    by its own name.
    """
    storages = [
        StorageClass.Function,
        *[StorageClass.Private] * context.choices.has(features.ALIASING),
    ]
    return [
        v
        for v in context.function.writable
        if v.pointer and v.storage in storages and not v.is_access_chain
    ]


def _call(context: Context, callee: Callee) -> Value:
    arguments: list[int] = []
    temporaries = []
    for parameter in callee.parameters:
        if not parameter.pointer:
            arguments.append(context.expression(parameter.type, 0).id)
            continue
        candidates = [
            v
            for v in _passable(context)
            if (v.type, v.storage) == (parameter.type, parameter.storage)
            if v.pointer not in arguments or context.choices.has(features.ALIASING)
        ]
        if candidates:
            variable = context.choices.recent(candidates)
        else:
            variable = places.new_variable(
                context, context.expression(parameter.type, 0), in_memory=True
            )
            temporaries.append(variable)
        variable.is_unread = True
        arguments.append(variable.pointer)
    value = context.code.emit(Op.FunctionCall, callee.result, callee.id, *arguments)
    context.code.cost += callee.cost * context.code.repeats
    for variable in temporaries:
        outputs.output(context, places.load(context, places.whole(variable)))
    return value
