"""What differs between stages: the dispatch, built-ins, and where inputs and outputs are."""

import math

from spirv_fuzzer.generation import buffer, features, guards, outputs, places
from spirv_fuzzer.generation.choices import Choices
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.context import Context, once
from spirv_fuzzer.generation.values import FLOAT, INT, PACKED, UINT, Type, Value, array, vector
from spirv_ir import Op
from spirv_ir.enums import BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass
from spirv_ir.literals import string_literal

MAX_INVOCATIONS = 256
"""In a whole dispatch. By default, an image has as many texels, and a region as many elements."""
# Every device takes 128. Some sizes leave the last subgroup partly empty.
_ROWS = (64, 64, 64, 32, 128, 128, 96, 48, 33, 12, 7, 4)
_OTHER_SHAPES = ((8, 8, 1), (8, 8, 1), (16, 4, 1), (4, 4, 4), (32, 2, 2), (1, 16, 2), (5, 3, 2))
_DISPATCHES = ((2, 1, 1), (2, 1, 1), (3, 1, 1), (2, 2, 1), (1, 2, 1), (1, 1, 2), (2, 1, 2))
_PACKINGS = ((1, 2, 1), (2, 2), (1, 3), (3, 1), (1, 1, 2), (2, 1))
_IMAGE_SIDE = 16
_FLOAT_OUTPUTS = 8  # for each invocation of a compute shader
_INTEGERS, _FLOATS = vector(INT, 4), vector(FLOAT, 4)
_IDS = vector(UINT, 3)


def choose_packing(choices: Choices) -> tuple[int, ...]:
    return choices.one_of(_PACKINGS) if choices.has(features.PACKED_VARYINGS) else ()


def choose_dispatch(context: Context) -> None:
    choices = context.choices
    if context.stage == ExecutionModel.Fragment:
        context.inputs |= {"size": [_IMAGE_SIDE] * 2, "attachments": "float32", "varyings": "mixed"}
    if context.stage != ExecutionModel.GLCompute or not choices.has(features.INVOCATIONS):
        return
    is_one_row = any(family.needs_one_row for family in context.families) or choices.chance(0.6)
    size = (choices.one_of(_ROWS), 1, 1) if is_one_row else choices.one_of(_OTHER_SHAPES)
    context.workgroup_size = size
    if choices.has(features.WORKGROUPS):
        fitting = [d for d in _DISPATCHES if math.prod(d) * math.prod(size) <= MAX_INVOCATIONS]
        context.workgroups = choices.one_of(fitting)
        context.inputs["workgroups"] = list(context.workgroups)


@once
def built_in(context: Context, kind: int, type_: Type) -> Variable:
    decoration, type_id = (Decoration.BuiltIn, kind), context.declarations.type_id(type_)
    pointer = context.declarations.variable(StorageClass.Input, type_id, decoration)
    return Variable(type_, pointer, StorageClass.Input, is_writable=False, is_borrowed=True)


def load_built_in(context: Context, kind: int, type_: Type = UINT) -> Value:
    return places.load(context, places.whole(built_in(context, kind, type_)))


@once
def _located(context: Context, storage: int, type_: Type) -> Variable:
    """A vertex shader's outputs lie where a fragment shader's inputs do."""
    is_input = storage == StorageClass.Input
    decorations: list[tuple[int, ...]] = [(Decoration.Location, int(type_ == _FLOATS))]
    if is_input and context.stage == ExecutionModel.Fragment:
        if type_ == _INTEGERS:
            decorations.append((Decoration.Flat,))
        elif context.choices.chance(0.3):
            decorations.append((Decoration.NoPerspective,))
    declarations = context.declarations
    pointer = declarations.variable(storage, declarations.type_id(type_), *decorations)
    return Variable(type_, pointer, storage, is_writable=not is_input, is_borrowed=True)


@once
def _packed(context: Context, scalar: Type) -> list[Variable]:
    """Further varyings, which share a location for each type."""
    is_input, declarations, variables = (
        context.stage == ExecutionModel.Fragment,
        context.declarations,
        [],
    )
    storage = StorageClass.Input if is_input else StorageClass.Output
    for number, length in enumerate(context.packing):
        type_ = vector(scalar, length) if length > 1 else scalar
        decorations = (
            (Decoration.Location, 2 + (scalar == FLOAT)),
            (Decoration.Component, sum(context.packing[:number])),
            *[(Decoration.Flat,)] * (is_input and scalar == INT),
        )
        pointer = declarations.variable(storage, declarations.type_id(type_), *decorations)
        variables.append(Variable(type_, pointer, storage, is_writable=False, is_borrowed=True))
    return variables


def float_inputs(context: Context) -> Variable:
    """An attribute or an interpolated input of a graphics stage."""
    packed = _packed(context, FLOAT) if context.stage == ExecutionModel.Fragment else []
    return context.choices.one_of([_located(context, StorageClass.Input, _FLOATS), *packed])


def float_outputs(context: Context) -> Variable:
    """Where this invocation puts floats that are compared within bounds."""
    if context.stage != ExecutionModel.GLCompute:
        return _located(context, StorageClass.Output, _FLOATS)
    return buffer.part_of(_float_buffer(context), context.function.index.id)


@once
def _float_buffer(context: Context) -> Variable:
    own = array(FLOAT, _FLOAT_OUTPUTS, PACKED)
    return buffer.storage_buffer(context, array(own, context.invocations, PACKED))


def bring_into_scope(context: Context) -> None:
    """At the start of a function, makes variables of this invocation's inputs and outputs."""
    function = context.function
    if context.stage == ExecutionModel.GLCompute:
        _find_compute_indices(context)
        function.inputs, words, vectors, function.outputs = buffer.members_of_part(
            context, function.index.id
        )
        function.variables += [vectors] * context.choices.has(features.VECTORS) + [words]
    else:
        function.index = _graphics_index(context)
        (function.inputs,) = buffer.members_of_part(context, function.index.id)
        function.outputs = _located(context, StorageClass.Output, _INTEGERS)
        function.variables.append(_located(context, StorageClass.Input, _INTEGERS))
        function.variables += (
            _packed(context, INT) if context.stage == ExecutionModel.Fragment else []
        )
    # No invocation writes its inputs, so all may read those of the first.
    function.uniform_inputs = buffer.members_of_part(context, context.constant(INT, 0).id)[0]
    function.uniform_inputs.is_uniform = True
    function.variables += [function.uniform_inputs, function.inputs]


def _find_compute_indices(context: Context) -> None:
    function, emit, size = context.function, context.code.emit, context.invocations_per_workgroup
    function.index = function.local_index = context.constant(UINT, 0)
    if size == 1:
        return
    index = function.local_index = load_built_in(context, BuiltIn.LocalInvocationIndex)._replace(
        low=0, high=size - 1
    )
    for axis, count in enumerate(context.workgroups):
        if count > 1:
            place = places.Place(built_in(context, BuiltIn.WorkgroupId, _IDS), UINT, (axis,))
            first = emit(Op.IMul, UINT, places.load(context, place), context.constant(UINT, size))
            size *= count
            index = emit(Op.IAdd, UINT, first, index, known=(0, size - 1))
    function.index = index
    kinds = (BuiltIn.LocalInvocationId, BuiltIn.GlobalInvocationId, BuiltIn.WorkgroupId)
    kind = context.choices.one_of(kinds)
    ids = built_in(context, kind, _IDS)
    ids.known_range, ids.is_uniform = (0, MAX_INVOCATIONS - 1), kind == BuiltIn.WorkgroupId
    function.variables.append(ids)


def pixel(context: Context) -> Value:
    """The x and y of a fragment's centre."""
    place = load_built_in(context, BuiltIn.FragCoord, _FLOATS)
    return context.code.emit(Op.VectorShuffle, vector(FLOAT, 2), place, place, 0, 1)


def _graphics_index(context: Context) -> Value:
    emit = context.code.emit
    if context.stage == ExecutionModel.Vertex:
        index = load_built_in(context, BuiltIn.VertexIndex, INT)
    else:
        place = emit(Op.ConvertFToS, vector(INT, 2), pixel(context))
        x, y = (emit(Op.CompositeExtract, INT, place, axis) for axis in range(2))
        index = emit(Op.IAdd, INT, x, emit(Op.IMul, INT, y, context.constant(INT, 5)))
    return guards.within(context, index, 0, buffer.READ_ONLY_PARTS - 1)


def start_outputs(context: Context) -> None:
    """Gives the outputs of a graphics stage their first values."""
    if context.stage == ExecutionModel.GLCompute:
        return
    for output in (context.function.outputs, float_outputs(context)):
        places.store(context, places.whole(output), context.constant(output.type, 0))
    if context.stage == ExecutionModel.Vertex:
        declarations, decoration = context.declarations, (Decoration.BuiltIn, BuiltIn.Position)
        position = declarations.variable(
            StorageClass.Output, declarations.type_id(_FLOATS), decoration
        )
        value = places.load(context, places.whole(float_inputs(context)))
        context.code.add(Op.Store, position, value.id)
        for output in (*_packed(context, INT), *_packed(context, FLOAT)):
            value = context.expression(output.type, 1)
            if not output.type.is_integer:
                value = context.code.emit(
                    Op.FMul, value.type, value, context.constant(value.type, 1 / 64)
                )
            places.store(context, places.whole(output), value)
    else:
        for each in _packed(context, INT):
            outputs.output(context, places.load(context, places.whole(each)))


def declare_entry_point(context: Context, main: int) -> None:
    declarations = context.declarations
    name = string_literal("main")
    declarations.add(Op.EntryPoint, context.stage, main, name, *declarations.interface)
    if context.stage == ExecutionModel.GLCompute:
        declarations.add(Op.ExecutionMode, main, ExecutionMode.LocalSize, *context.workgroup_size)
    elif context.stage == ExecutionModel.Fragment:
        declarations.add(Op.ExecutionMode, main, ExecutionMode.OriginUpperLeft)
