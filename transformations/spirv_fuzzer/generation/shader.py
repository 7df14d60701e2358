"""Generates a whole shader: its types, its global variables and its entry point."""

import base64
import json
from collections.abc import Collection
from contextlib import nullcontext
from typing import NamedTuple

from spirv_fuzzer.generation import (
    assignments,
    families,
    features,
    functions,
    outputs,
    places,
    pressure,
    stages,
)
from spirv_fuzzer.generation.choices import Choices
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.constants import constant
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.grammar import FAMILIES, GRAMMAR
from spirv_fuzzer.generation.names import names_in, usual_name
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
from spirv_ir.enums import Decoration, ExecutionModel, StorageClass

DEFAULT_SIZE = 600
MIN_SIZE = 100
MAX_SIZE = 20_000

_OPTIONAL_WIDTHS = {8: features.INT8, 16: features.INT16, 64: features.INT64}
# A fragment shader may be run on 65,536 pixels, and the interpreter has a budget.
_MAX_GRAPHICS_SIZE = 2500
_VERTEX_SHADER_SIZE = 150
_MAX_DRAWS = 100
_ROOM_FOR_NESTING = 60
_FAMILY_SHARES = (0.2, 0.5, 0.7, 0.85)  # of the outermost statements


class Generated(NamedTuple):
    binary: bytes
    inputs: bytes
    """The input file that suits it, with its dispatch and any vertex shader."""


def generate(seed: int, size: int = DEFAULT_SIZE, without: Collection[str] = ()) -> bytes:
    """A shader of roughly `size` instructions. The same arguments give the same bytes.

    It has none of the capabilities, stages, storage classes and instructions in `without`. Raises
    ValueError if it cannot do without them, or if `size` is not from `MIN_SIZE` to `MAX_SIZE`.
    """
    return generate_with_inputs(seed, size, without).binary


def generate_with_inputs(
    seed: int, size: int = DEFAULT_SIZE, without: Collection[str] = ()
) -> Generated:
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise ValueError(f"the size must be from {MIN_SIZE} to {MAX_SIZE:,}, not {size:,}")
    # Seeding with the number itself would ignore its sign.
    binary, context = _draw(f"{seed:x}", size, frozenset(map(usual_name, without)))
    return Generated(binary, f"{json.dumps(context.inputs)}\n".encode())


def _draw(
    seed: str, size: int, without: frozenset[str], fed: Context | None = None
) -> tuple[bytes, Context]:
    """Forms heed `without` where that is likely to matter. For the rest, it is drawn again.

    With `fed`, it is a vertex shader for that fragment shader.
    """
    unavoidable = without
    for number in range(_MAX_DRAWS):
        context = Context(Choices(f"{seed} {number}", without), GRAMMAR)
        context.stage = ExecutionModel.Vertex if fed else _choose_stage(context.choices, size)
        context.packing = fed.packing if fed else stages.choose_packing(context.choices)
        binary = _write(context, size)
        if not without or not (present := without & names_in(binary)):
            break
        unavoidable &= present
    else:
        raise ValueError(f"no shader was found without {', '.join(sorted(unavoidable or without))}")
    if context.stage == ExecutionModel.Fragment and context.choices.has(features.LINKED):
        module, own = _draw(f"{seed} before", _VERTEX_SHADER_SIZE, without, context)
        context.inputs["vertex_shader"] = {
            "base64": base64.b64encode(module).decode(),
            "inputs": own.inputs,
        }
    return binary, context


def _choose_stage(choices: Choices, size: int) -> int:
    if not choices.allows("GLCompute"):
        return ExecutionModel.Fragment if choices.allows("Fragment") else ExecutionModel.Vertex
    if size <= _MAX_GRAPHICS_SIZE and choices.has(features.FRAGMENT):
        return ExecutionModel.Fragment
    if size <= _MAX_GRAPHICS_SIZE and choices.has(features.VERTEX):
        return ExecutionModel.Vertex
    return ExecutionModel.GLCompute


def _write(context: Context, size: int) -> bytes:
    families.choose(context, FAMILIES)
    stages.choose_dispatch(context)
    _choose_types(context)
    stages.declare_entry_point(context, _entry_point(context, size))
    return context.declarations.to_binary(context.finished_code)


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


def _entry_point(context: Context, size: int) -> int:
    max_scalars = max(1, size // 80)
    storages: list[int] = []
    if context.choices.has(features.PRIVATE):
        storages += [StorageClass.Private] * context.choices.between(1, min(3, size // MIN_SIZE))
    is_compute = context.stage == ExecutionModel.GLCompute
    if is_compute and context.invocations == 1 and context.choices.has(features.WORKGROUP):
        storages.append(StorageClass.Workgroup)
    context.globals = [
        _global_variable(context, _small_type(context, max_scalars), s) for s in storages
    ]
    if not is_compute:  # It takes the place of the buffer's words.
        context.globals.append(_global_variable(context, array(UINT, 3), StorageClass.Private))
    context.function.is_converged = any(family.needs_convergence for family in context.families)
    functions.begin_function(context)
    stages.start_outputs(context)
    for _ in range(min(context.choices.between(2, 5), size // MIN_SIZE)):
        assignments.declare(context, 4 * max_scalars)
    held = size // 2 if context.choices.sometimes(features.PRESSURE) else 0
    end = size - pressure.size_of_uses(held)
    with pressure.live_values(context, held) if held else nullcontext():
        _body(context, end)
    for variable in context.globals:
        outputs.output(context, places.load(context, places.whole(variable)))
    return functions.end_function(context, [])


def _body(context: Context, end: int) -> None:
    """The families take turns, in or near the outermost block, which all invocations run."""
    share = context.choices.one_of(_FAMILY_SHARES)
    while (room := end - context.size - _size_of_ending(context)) > 0:
        if context.families and context.choices.chance(share):
            context.families.append(family := context.families.pop(0))
            nests = room > _ROOM_FOR_NESTING and context.choices.chance(0.4)
            write = families.nested_statement_of if nests else families.statement_of
            write(context, family, context.choices.between(20, 20 + min(room, 100)))
        else:
            context.statements(min(room, context.choices.one_of((20, 60, 200, 200))))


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
