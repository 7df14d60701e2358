"""Reading what a module's entry point takes in and gives out."""

from collections.abc import Iterator, Mapping
from operator import itemgetter

import attrs

from spirv_execution.interface import plan
from spirv_execution.interface.bindings import Binding, bindings_of
from spirv_execution.interface.constants import constant_value
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import DEVICE_STAGES, UnsupportedError
from spirv_execution.interface.shapes import Scalar, Shape, members_of, shape_of
from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decoration, implied_capabilities
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import BuiltIn, Decoration, ExecutionModel, StorageClass
from spirv_ir.grammar import ENUMS
from spirv_ir.literals import string_value
from spirv_ir.opcodes import ACCESS_CHAINS

_STAGES: dict[int, str] = {
    ExecutionModel.GLCompute: plan.COMPUTE,
    ExecutionModel.Vertex: plan.VERTEX,
    ExecutionModel.Fragment: plan.FRAGMENT,
    ExecutionModel.TessellationControl: plan.CONTROL,
    ExecutionModel.TessellationEvaluation: plan.EVALUATION,
    ExecutionModel.Geometry: plan.GEOMETRY,
    ExecutionModel.TaskEXT: plan.TASK,
    ExecutionModel.MeshEXT: plan.MESH,
    ExecutionModel.RayGenerationKHR: plan.RAYGEN,
    ExecutionModel.ClosestHitKHR: plan.CLOSEST_HIT,
    ExecutionModel.AnyHitKHR: plan.ANY_HIT,
    ExecutionModel.MissKHR: plan.MISS,
    ExecutionModel.IntersectionKHR: plan.INTERSECTION,
    ExecutionModel.CallableKHR: plan.CALLABLE,
}
_ARRAYED: dict[int, tuple[str, ...]] = {
    StorageClass.Input: (plan.CONTROL, plan.EVALUATION, plan.GEOMETRY),
    StorageClass.Output: (plan.CONTROL, plan.MESH),
}
PER_VERTEX = (BuiltIn.Position, BuiltIn.PointSize, BuiltIn.ClipDistance, BuiltIn.CullDistance)


@attrs.frozen
class Varying:
    """An input or output variable that is not built in."""

    shape: Shape
    location: int | None
    """None for a block whose members have the locations."""
    component: int
    variable: int
    is_per_vertex: bool = False
    """Whether the variable is an array that holds `shape` for each vertex, or mesh primitive."""


@attrs.frozen
class BuiltInOutput:
    variable: int
    path: tuple[int, ...]
    """The member's index, if the variable is a block or an array of blocks."""
    shape: Shape


@attrs.frozen
class Interface:
    stage: str
    entry_point: Instruction
    bindings: tuple[Binding, ...]
    push_constants: Shape | None
    inputs: tuple[Varying, ...]
    outputs: tuple[Varying, ...]
    built_in_outputs: Mapping[int, BuiltInOutput]
    """By their `BuiltIn`."""
    used: frozenset[int]
    """The ids that the entry point and its callees use, and those functions themselves."""
    modes: Mapping[int, Instruction]
    """The entry point's execution modes, with an instruction that declares each."""
    obstacle: str = ""
    """Why no resources suit the module, if so. Its pipeline can still be built."""


def interface_of(module: Module, inputs: Inputs | None = None) -> Interface:
    inputs = inputs or Inputs()
    entry_point = entry_point_of(module, inputs.entry_point)
    if any(i.opcode == Op.UntypedVariableKHR for i in module.section(Section.GLOBALS)):
        raise UnsupportedError("it has untyped variables")
    bare = interface_without_resources(module, entry_point)
    used = set(bare.used)
    # Unused variables count too, so that a variant which starts to use one has the original's
    # bindings. They come last, since those of other entry points may clash with ours.
    variables = sorted(
        (i for i in module.section(Section.GLOBALS) if i.opcode == Op.Variable),
        key=lambda variable: variable.result_id not in used,
    )
    # An unused subpass input may be another entry point's, whose attachment would not fit ours.
    variables = [
        each
        for each in variables
        if each.result_id in used
        or not decoration(module, each.result_id, Decoration.InputAttachmentIndex)
    ]
    bindings, obstacle = bindings_of(module, variables, used, inputs)
    pushed = [v for v in variables if v.operands[0] == StorageClass.PushConstant]
    push_constants = shape_of(module, pointee_type(module, pushed[0].type_id)) if pushed else None
    return attrs.evolve(bare, bindings=bindings, push_constants=push_constants, obstacle=obstacle)


def interface_without_resources(module: Module, entry_point: Instruction) -> Interface:
    listed = [module[variable] for variable in dict.fromkeys(entry_point.operands[3:])]
    stage = stage_of(entry_point)
    return Interface(
        stage,
        entry_point,
        (),
        None,
        tuple(_varyings(module, stage, listed, StorageClass.Input)),
        tuple(_varyings(module, stage, listed, StorageClass.Output)),
        dict(sorted(_built_in_outputs(module, stage, listed), key=itemgetter(0))),
        frozenset(reachable_ids(module, entry_point.operands[1])),
        {mode.operands[1]: mode for mode in modes_of(module, entry_point)},
    )


def stage_of(entry_point: Instruction) -> str:
    return _STAGES[entry_point.operands[0]]


def entry_points_of(module: Module) -> list[Instruction]:
    """Those that can be run: first those that a device can run too, and then any "main"."""
    entry_points = module.section(Section.ENTRY_POINTS)
    runnable = (i for i in entry_points if i.opcode == Op.EntryPoint and i.operands[0] in _STAGES)
    return sorted(
        runnable, key=lambda i: (not is_for_device(i), string_value(i.operands[2]) != "main")
    )


def is_for_device(entry_point: Instruction) -> bool:
    return stage_of(entry_point) in DEVICE_STAGES


def entry_point_of(module: Module, name: str | None = None) -> Instruction:
    """The one of this name, or the first. Where stages share a name, "main:vertex" picks one."""
    for each in entry_points_of(module):
        if name is None or name in names_of(each):
            return each
    called = "" if name is None else f" called {name[:80]!r}"
    raise UnsupportedError(f"it has no entry point{called} of a stage that shrink knows")


def names_of(entry_point: Instruction) -> tuple[str, str]:
    """An entry point's name, and the same with its stage."""
    name = string_value(entry_point.operands[2])
    return name, f"{name}:{stage_of(entry_point).lower()}"


def modes_of(module: Module, entry_point: Instruction) -> list[Instruction]:
    """The instructions that declare an entry point's execution modes."""
    modes = module.section(Section.EXECUTION_MODES)
    return [mode for mode in modes if mode.operands[0] == entry_point.operands[1]]


def built_ins(module: Module, kind: int) -> list[Instruction]:
    """The variables and constants that are decorated as a built-in."""
    return [
        i
        for i in module.section(Section.GLOBALS)
        if i.opcode in (Op.Variable, Op.ConstantComposite, Op.SpecConstantComposite)
        and decoration(module, i.result_id, Decoration.BuiltIn) == (kind,)
    ]


def workgroup_size_constants(module: Module) -> list[Instruction]:
    """The constants that override the workgroup size of every entry point."""
    return [i for i in built_ins(module, BuiltIn.WorkgroupSize) if i.opcode != Op.Variable]


def capabilities_of(module: Module) -> list[str]:
    """The names of the capabilities that a module declares or implies."""
    declared = (implied_capabilities(i.operands[-1]) for i in module.section(Section.CAPABILITIES))
    entries = map(ENUMS["Capability"].get, sorted(set[int]().union(*declared)))
    return [entry.name for entry in entries if entry]


def reachable_ids(module: Module, function_id: int) -> set[int]:
    used, pending = {function_id}, [function_id]
    while pending:
        for instruction in module.function(pending.pop()).walk():
            if instruction.opcode == Op.FunctionCall and instruction.operands[0] not in used:
                pending.append(instruction.operands[0])
            used.update(instruction.operand_ids)
    return used


def is_arrayed(module: Module, stage: str, variable: Instruction) -> bool:
    """Whether an input or output has an element for each vertex, or for each mesh primitive."""
    if stage not in _ARRAYED[variable.operands[0]]:
        return decoration(module, variable.result_id, Decoration.PerVertexKHR) is not None
    if kind := decoration(module, variable.result_id, Decoration.BuiltIn):
        return stage == plan.MESH or kind[0] in PER_VERTEX
    return not has_decoration(module, variable, Decoration.Patch)


def has_decoration(module: Module, variable: Instruction, kind: int) -> bool:
    """Whether a variable has it, or a member of its block does."""
    held = module[pointee_type(module, variable.type_id)]
    while held.opcode == Op.TypeArray:
        held = module[held.operands[0]]
    members = members_of(module, held.result_id) if held.opcode == Op.TypeStruct else []
    is_own = decoration(module, variable.result_id, kind) is not None
    return is_own or any(kind in each for each in members)


def _varyings(
    module: Module, stage: str, variables: list[Instruction], storage: int
) -> Iterator[Varying]:
    for variable in variables:
        if variable.operands[0] != storage:
            continue
        type_id = pointee_type(module, variable.type_id)
        is_per_vertex = is_arrayed(module, stage, variable)
        type_id = module[type_id].operands[0] if is_per_vertex else type_id
        (location,) = decoration(module, variable.result_id, Decoration.Location) or (None,)
        (component,) = decoration(module, variable.result_id, Decoration.Component) or (0,)
        members = members_of(module, type_id) if module[type_id].opcode == Op.TypeStruct else []
        placed = location is not None or any(Decoration.Location in each for each in members)
        # An output with index 1 is only a factor for blending.
        if placed and decoration(module, variable.result_id, Decoration.Index) != (1,):
            shape = shape_of(module, type_id)
            yield Varying(shape, location, component, variable.result_id, is_per_vertex)


def _built_in_outputs(
    module: Module, stage: str, variables: list[Instruction]
) -> Iterator[tuple[int, BuiltInOutput]]:
    for each in (each for each in variables if each.operands[0] == StorageClass.Output):
        variable, held = each.result_id, module[pointee_type(module, each.type_id)]
        held = module[held.operands[0]] if is_arrayed(module, stage, each) else held
        for kind in decoration(module, variable, Decoration.BuiltIn) or ():
            yield kind, BuiltInOutput(variable, (), _built_in_shape(module, held.result_id))
        members = members_of(module, held.result_id) if held.opcode == Op.TypeStruct else []
        for index, member in enumerate(members):
            for kind in member.get(Decoration.BuiltIn, ()):
                is_kept = kind == BuiltIn.Position or stage not in DEVICE_STAGES
                if is_kept or _uses_member(module, variable, index, kind):
                    shape = _built_in_shape(module, held.operands[index])
                    yield kind, BuiltInOutput(variable, (index,), shape)


def _built_in_shape(module: Module, type_id: int) -> Shape:
    """CullPrimitiveEXT is a boolean."""
    return Scalar("I") if module[type_id].opcode == Op.TypeBool else shape_of(module, type_id)


def _uses_member(module: Module, variable: int, index: int, kind: int) -> bool:
    """glslang declares all of `gl_PerVertex`, even the members that need a missing capability."""
    name = ENUMS["BuiltIn"][kind].name
    if kind in (BuiltIn.ClipDistance, BuiltIn.CullDistance) and name not in capabilities_of(module):
        return False
    return bool(module[variable].operands[1:]) or any(
        user.opcode not in ACCESS_CHAINS
        or len(user.operands) < 2
        or constant_value(module, user.operands[1]) == index
        for user in module.users(variable)
        if user.block
    )
