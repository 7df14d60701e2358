"""A stage's inputs and outputs by location, to match them with those of its neighbours."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, cast

from spirv_ir import Instruction, Module, Op
from spirv_ir.enums import Decoration, ExecutionModel, StorageClass
from spirv_reducer.module.interface.description import EntryPoint, data_type, entry_points
from spirv_reducer.module.interface.forms import Decorations, Form, Forms

_MOST_LOCATIONS = 4096  # of one variable; no device comes near
# These have an outer array, with an element for each vertex or primitive, unless they are patches.
_ARRAYED = {
    (ExecutionModel.TessellationControl, StorageClass.Input),
    (ExecutionModel.TessellationControl, StorageClass.Output),
    (ExecutionModel.TessellationEvaluation, StorageClass.Input),
    (ExecutionModel.Geometry, StorageClass.Input),
    (ExecutionModel.MeshEXT, StorageClass.Output),
    (ExecutionModel.MeshNV, StorageClass.Output),
}


class Location(NamedTuple):
    location: int
    component: int = 0
    is_patch: bool = False


class Varying(NamedTuple):
    """What begins at one location and component, or what one built-in is."""

    variable: int
    type: Form
    """The scalar or vector that is there, or the built-in's type."""
    variable_type: Form
    """That of the whole variable, without any outer array of vertices or primitives."""


class Varyings(NamedTuple):
    """An entry point's inputs and outputs. The keys of built-ins are `BuiltIn`s."""

    inputs: dict[Location, Varying]
    outputs: dict[Location, Varying]
    built_in_inputs: dict[int, Varying]
    built_in_outputs: dict[int, Varying]


def varyings_of(module: Module, entry_point: EntryPoint | None = None) -> Varyings:
    """What an entry point declares, whether or not its code uses it. The default is the first."""
    found, forms = Varyings({}, {}, {}, {}), Forms(module)
    tables = {
        int(StorageClass.Input): (found.inputs, found.built_in_inputs),
        int(StorageClass.Output): (found.outputs, found.built_in_outputs),
    }
    for entry in entry_points(module, entry_point)[:1]:
        for variable in filter(None, map(module.get, entry.operands[3:])):
            if variable.opcode == Op.Variable and variable.operands[0] in tables:
                _add(forms, entry.operands[0], variable, *tables[variable.operands[0]])
    return found


def _add(
    forms: Forms,
    stage: int,
    variable: Instruction,
    located: dict[Location, Varying],
    built_ins: dict[int, Varying],
) -> None:
    module, own = forms.module, forms.decorations(variable.result_id)
    held = module[data_type(module, variable)]
    is_arrayed = (stage, variable.operands[0]) in _ARRAYED or Decoration.PerVertexKHR in own
    if held.opcode == Op.TypeArray and is_arrayed and not _is_patch(forms, own, held):
        held = module[held.operands[0]]
    whole = forms.of(held.result_id)
    members = enumerate(held.operands if held.opcode == Op.TypeStruct else ())
    parts = [
        (held.result_id, own),
        *((t, forms.decorations(held.result_id, n)) for n, t in members),
    ]
    named = {
        _number(decorated, Decoration.BuiltIn): Varying(variable.result_id, forms.of(part), whole)
        for part, decorated in parts
        if Decoration.BuiltIn in decorated
    }
    built_ins |= named
    if not named:
        for at, vector in islice(_vectors(forms, held, _placed(Location(0), own)), _MOST_LOCATIONS):
            located.setdefault(at, Varying(variable.result_id, forms.of(vector.result_id), whole))


def _is_patch(forms: Forms, own: Decorations, array: Instruction) -> bool:
    """Whether an array is per patch. That of a block can be said on the members."""
    return Decoration.Patch in own or Decoration.Patch in forms.decorations(array.operands[0], 0)


def _number(own: Decorations, kind: int, default: int = 0) -> int:
    return cast(int, own.get(kind, (default,))[0])


def _placed(at: Location, own: Decorations) -> Location:
    return Location(
        _number(own, Decoration.Location, at.location),
        _number(own, Decoration.Component, at.component),
        at.is_patch or Decoration.Patch in own,
    )


def _vectors(
    forms: Forms, held: Instruction, at: Location
) -> Iterator[tuple[Location, Instruction]]:
    """The scalars and vectors of a type that begins at a location."""
    module, operands = forms.module, held.operands
    if held.opcode == Op.TypeStruct:
        parts = [(each, forms.decorations(held.result_id, n)) for n, each in enumerate(operands)]
    elif held.opcode == Op.TypeMatrix:
        parts = [(operands[0], {})] * operands[1]
    elif held.opcode == Op.TypeArray:
        length = module[operands[1]]
        count = length.operands[0] if length.opcode in (Op.Constant, Op.SpecConstant) else 1
        parts = [(operands[0], {})] * min(count, _MOST_LOCATIONS)
    else:
        yield at, held
        return
    for part, own in parts:
        for place, vector in _vectors(forms, module[part], _placed(at, own)):
            yield place, vector
            at = at._replace(location=place.location + _locations_taken(module, vector))


def _locations_taken(module: Module, vector: Instruction) -> int:
    is_long = vector.opcode == Op.TypeVector and vector.operands[1] > 2
    return 2 if is_long and module[vector.operands[0]].operands[:1] == (64,) else 1
