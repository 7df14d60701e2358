"""Functions and calls. A function is written when it is first called, so none is unused."""

import attrs

from spirv_fuzzer.generation import buffer, features, outputs, places
from spirv_fuzzer.generation.code import Code, Variable
from spirv_fuzzer.generation.context import Callee, Context, Function
from spirv_fuzzer.generation.declarations import Record
from spirv_fuzzer.generation.values import INT, VOID, Type, Value
from spirv_ir import Op
from spirv_ir.enums import Decoration, FunctionControl, StorageClass

_MAX_CALL_DEPTH = 3
_MAX_CALL_COST = 1000  # instructions that one more call of an existing function may add to a run


def begin_function(g: Context) -> None:
    """Puts the buffer, the global variables and the checksum in scope."""
    g.function.variables += [attrs.evolve(v, is_borrowed=True) for v in g.globals]
    buffer.bring_into_scope(g)
    # The checksum is never offered for assignment, which could lose what it holds.
    g.function.checksum = places.new_variable(g, g.constant(INT, g.choices.between(0, 9)))
    g.function.checksum.is_writable = False


def end_function(g: Context, parameters: list[Record], control: int = 0) -> int:
    """Returns from the function, adds it to the module, and gives its id."""
    declarations, code = g.declarations, g.code
    if code.block:
        outputs.output_unread(g, 0)
        outputs.return_from_function(g)
    result, function_id = declarations.type_id(g.function.result), declarations.fresh_id()
    signature = declarations.find_or_define(Op.TypeFunction, 0, result, *[p[1] for p in parameters])
    g.finished_code.append((Op.Function, result, function_id, [control, signature]))
    g.finished_code += [*parameters, *code.entry, *code.body, (Op.FunctionEnd, 0, 0, [])]
    return function_id


def call_statement(g: Context, size: int) -> None:
    if not g.choices.has(features.CALLS):
        return
    result = g.choices.one_of((VOID, g.integer_type(), g.choices.one_of(g.types)))
    callee = _existing(g, None) if g.choices.chance(0.4) else None
    if callee := callee or _new_function(g, result, size):
        value = _call(g, callee)
        if callee.result != VOID:
            outputs.output(g, value)


def call_expression(g: Context, type_: Type, depth: int) -> Value | None:
    """A call amid an expression, where it may change what earlier operands loaded."""
    callee = _existing(g, type_)
    return _call(g, callee) if callee else None


def _existing(g: Context, result: Type | None) -> Callee | None:
    fitting = [
        callee
        for callee in g.callees[-8:]
        if result in (None, callee.result) and callee.cost * g.code.repeats <= _MAX_CALL_COST
    ]
    return g.choices.one_of(fitting) if fitting else None


def _new_function(g: Context, result: Type, size: int) -> Callee | None:
    caller = g.function
    if caller.call_depth == _MAX_CALL_DEPTH or size < 30:
        return None
    parameters = [_parameter(g) for _ in range(g.choices.between(0, 3))]
    max_repeats = caller.max_repeats // caller.code.repeats
    g.function = Function(Code(g.declarations), [], result, caller.call_depth + 1, max_repeats)
    begin_function(g)
    records = [_receive(g, parameter) for parameter in parameters]
    g.statements(size * 2 // 3)
    control = 0
    if g.choices.sometimes(features.OTHER_CONTROLS):
        control = g.choices.one_of((FunctionControl.Inline, FunctionControl.DontInline))
    callee = Callee(end_function(g, records, control), result, tuple(parameters), g.code.cost)
    g.function = caller
    g.callees.append(callee)
    return callee


def _parameter(g: Context) -> Variable:
    """A parameter that something in the caller's scope suits. A pointer one has its id."""
    if g.choices.sometimes(features.POINTER_PARAMETERS, 0.6):
        model = Variable(g.choices.one_of(g.types))
        if candidates := _passable(g):
            model = g.choices.recent(candidates)
        return Variable(model.type, g.declarations.fresh_id(), model.storage, is_borrowed=True)
    return Variable(g.choices.one_of(g.types))


def _receive(g: Context, parameter: Variable) -> Record:
    """Puts a parameter in scope, and gives its OpFunctionParameter."""
    declarations, type_ = g.declarations, parameter.type
    if parameter.pointer:
        g.function.variables.append(parameter)
        if g.choices.has(features.ALIASING):
            declarations.add(Op.Decorate, parameter.pointer, Decoration.Aliased)
        type_id = declarations.pointer_id(parameter.storage, type_)
        return Op.FunctionParameter, type_id, parameter.pointer, []
    value = Value(declarations.fresh_id(), type_, *type_.full_range)
    g.function.variables.append(places.new_variable(g, value))
    return Op.FunctionParameter, declarations.type_id(type_), value.id, []


def _passable(g: Context) -> list[Variable]:
    """The variables whose pointer may be an argument.

    A Private variable is one only where it is decorated Aliased, since the callee also sees it
    by its own name.
    """
    storages = [StorageClass.Function, *[StorageClass.Private] * g.choices.has(features.ALIASING)]
    return [
        v
        for v in g.function.variables
        if v.pointer and v.is_writable and v.storage in storages and not v.is_access_chain
    ]


def _call(g: Context, callee: Callee) -> Value:
    arguments: list[int] = []
    temporaries = []
    for parameter in callee.parameters:
        if not parameter.pointer:
            arguments.append(g.expression(parameter.type, 0).id)
            continue
        candidates = [
            v
            for v in _passable(g)
            if (v.type, v.storage) == (parameter.type, parameter.storage)
            if v.pointer not in arguments or g.choices.has(features.ALIASING)
        ]
        if candidates:
            variable = g.choices.recent(candidates)
        else:
            variable = places.new_variable(g, g.expression(parameter.type, 0), in_memory=True)
            temporaries.append(variable)
        variable.is_unread = True
        arguments.append(variable.pointer)
    value = g.code.emit(Op.FunctionCall, callee.result, callee.id, *arguments)
    g.code.cost += callee.cost * g.code.repeats
    for variable in temporaries:
        outputs.output(g, places.load(g, places.whole(variable)))
    return value
