"""Generates a whole shader: its types, its global variables and its entry point."""

from spirv_fuzzer.generation import assignments, buffer, features, functions, outputs, places
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.constants import constant
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.grammar import GRAMMAR
from spirv_fuzzer.generation.values import (
    BOOL,
    FLOAT,
    INT,
    UINT,
    Type,
    array,
    integer,
    matrix,
    structure,
    vector,
)
from spirv_ir import Op
from spirv_ir.enums import Decoration, ExecutionMode, ExecutionModel, StorageClass
from spirv_ir.literals import string_literal

DEFAULT_SIZE = 600
MIN_SIZE = 100
MAX_SIZE = 20_000

_OPTIONAL_WIDTHS = {8: features.INT8, 16: features.INT16, 64: features.INT64}


def generate(seed: int, size: int = DEFAULT_SIZE) -> bytes:
    """A compute shader of roughly `size` instructions. The same arguments give the same bytes.

    Run as one work group, it is defined whatever its storage buffer holds. Raises ValueError if
    `size` is not from `MIN_SIZE` to `MAX_SIZE`.
    """
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise ValueError(f"the size must be from {MIN_SIZE} to {MAX_SIZE:,}, not {size:,}")
    context = Context(seed, GRAMMAR)
    invocations = (
        context.choices.one_of((2, 4, 7, 12)) if context.choices.has(features.INVOCATIONS) else 1
    )
    _choose_types(context)
    buffer.declare_buffer(context, invocations)
    main = _entry_point(context, size, invocations)
    interface = [context.invocation_index] if context.invocation_index else []
    name = string_literal("main")
    context.declarations.add(Op.EntryPoint, ExecutionModel.GLCompute, main, name, *interface)
    context.declarations.add(Op.ExecutionMode, main, ExecutionMode.LocalSize, invocations, 1, 1)
    version = (1, 3) if context.choices.has(features.SPIRV_1_3) else (1, 0)
    return context.declarations.to_binary(version, context.finished_code)


def _choose_types(context: Context) -> None:
    """Picks few types, so that variables often share one and can be copied or swapped."""
    choices, types = context.choices, context.types
    types += [INT, UINT, *[choices.one_of((INT, UINT))] * 2, BOOL]
    for width, feature in _OPTIONAL_WIDTHS.items():
        if choices.has(feature):
            types += [integer(width, True), integer(width, False)] * 2
    if choices.has(features.FLOATS):
        types += [FLOAT] * 2
    if choices.has(features.VECTORS):
        scalars = list(types)
        types += [vector(choices.one_of(scalars), choices.between(2, 4)) for _ in range(3)]
        if choices.has(features.FLOATS) and choices.has(features.MATRICES):
            types.append(matrix(choices.between(2, 3), 2))
    for _ in range(2):
        if choices.has(features.ARRAYS):
            element = _small_type(context, 4)
            types.append(array(element, choices.between(2, max(2, 6 // element.scalar_count))))
        if choices.has(features.STRUCTS):
            types.append(
                structure(*[_small_type(context, 3) for _ in range(choices.between(1, 3))])
            )


def _small_type(context: Context, max_scalars: int) -> Type:
    return context.choices.one_of(
        [type_ for type_ in context.types if type_.scalar_count <= max_scalars]
    )


def _entry_point(context: Context, size: int, invocations: int) -> int:
    max_scalars = max(1, size // 80)
    storages: list[int] = []
    if context.choices.has(features.PRIVATE):
        storages += [StorageClass.Private] * context.choices.between(1, min(3, size // MIN_SIZE))
    if invocations == 1 and context.choices.has(features.WORKGROUP):
        storages.append(StorageClass.Workgroup)
    context.globals = [
        _global_variable(context, _small_type(context, max_scalars), s) for s in storages
    ]
    functions.begin_function(context)
    for _ in range(min(context.choices.between(2, 5), size // MIN_SIZE)):
        assignments.declare(context, 4 * max_scalars)
    while (room := size - context.size - _size_of_ending(context)) > 0:
        context.statements(min(room, 200))
    for variable in context.globals:
        outputs.output(context, places.load(context, places.whole(variable)))
    return functions.end_function(context, [])


def _size_of_ending(context: Context) -> int:
    """About how many instructions it takes to output the variables and return."""
    variables = [*context.globals, *[v for v in context.function.variables if not v.is_borrowed]]
    return 15 + sum(3 + 3 * variable.type.scalar_count for variable in variables)


def _global_variable(context: Context, type_: Type, storage: int) -> Variable:
    declarations, start = context.declarations, constant(context, type_)
    is_private = storage == StorageClass.Private
    initializer = (
        [start.id] if is_private and context.choices.sometimes(features.INITIALIZERS) else []
    )
    type_id = declarations.pointer_id(storage, type_)
    pointer = declarations.define(Op.Variable, type_id, storage, *initializer)
    if not initializer:
        context.code.add(Op.Store, pointer, start.id)
    if is_private and context.choices.has(features.ALIASING):
        declarations.add(Op.Decorate, pointer, Decoration.Aliased)
    return Variable(type_, pointer, storage)
