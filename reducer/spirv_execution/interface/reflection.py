"""Reading what a module's entry point takes in and gives out."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import attrs

from spirv_execution.interface.constants import constant_value
from spirv_execution.interface.formats import image_for
from spirv_execution.interface.image_uses import ImageUse, use_of
from spirv_execution.interface.plan import COMPUTE, FRAGMENT, VERTEX, Image, UnsupportedError
from spirv_execution.interface.shapes import Shape, members_of, shape_of
from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decoration, implied_capabilities
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import BuiltIn, Decoration, ExecutionModel, ImageOperands, StorageClass
from spirv_ir.grammar import ENUMS, op_name
from spirv_ir.literals import string_value

MAX_DESCRIPTORS = 1024

_UNSIZED_DESCRIPTORS = 4
_STAGES: dict[int, str] = {
    ExecutionModel.GLCompute: COMPUTE,
    ExecutionModel.Vertex: VERTEX,
    ExecutionModel.Fragment: FRAGMENT,
}
_BOUND = (StorageClass.UniformConstant, StorageClass.Uniform, StorageClass.StorageBuffer)
_SAMPLING = {"SAMPLED_IMAGE", "SAMPLER", "COMBINED_IMAGE_SAMPLER"}


@attrs.frozen
class Binding:
    set: int
    binding: int
    kind: str
    length: int | None
    """None unless it is an array of descriptors."""
    block: Shape | None = None
    image: Image | None = None
    use: ImageUse = attrs.field(factory=ImageUse)


@attrs.frozen
class Varying:
    """An input or output variable that is not built in."""

    shape: Shape
    location: int | None
    """None for a block whose members have the locations."""
    component: int
    variable: int


@attrs.frozen
class Interface:
    stage: str
    entry_point: Instruction
    bindings: tuple[Binding, ...]
    push_constants: Shape | None
    inputs: tuple[Varying, ...]
    outputs: tuple[Varying, ...]
    position: tuple[int, ...] | None
    """The output variable that holds Position, followed by the member's index if it is a block."""
    used: frozenset[int]
    """The ids that the entry point and its callees use, and those functions themselves."""
    modes: Mapping[int, Instruction]
    """The entry point's execution modes, with an instruction that declares each."""
    obstacle: str = ""
    """Why no resources suit the module, if so. Its pipeline can still be built."""


def interface_of(module: Module) -> Interface:
    entry_point = entry_point_of(module)
    if any(i.opcode == Op.UntypedVariableKHR for i in module.section(Section.GLOBALS)):
        raise UnsupportedError("it has untyped variables")
    used = _reachable_ids(module, entry_point.operands[1])
    # Unused variables count too, so that a variant which starts to use one has the original's
    # bindings. They come last, since those of other entry points may clash with ours.
    variables = sorted(
        (i for i in module.section(Section.GLOBALS) if i.opcode == Op.Variable),
        key=lambda variable: variable.result_id not in used,
    )
    bindings: dict[tuple[int, int], Binding] = {}
    needed: list[Binding] = []
    for variable in variables:
        if variable.operands[0] in _BOUND:
            with suppress(*([] if variable.result_id in used else [UnsupportedError])):
                _add(bindings, binding := _binding(module, variable))
                needed += [binding] if variable.result_id in used else []
    pushed = [v for v in variables if v.operands[0] == StorageClass.PushConstant]
    listed = [module[variable] for variable in dict.fromkeys(entry_point.operands[3:])]
    return Interface(
        _STAGES[entry_point.operands[0]],
        entry_point,
        tuple(bindings[slot] for slot in sorted(bindings)),
        shape_of(module, pointee_type(module, pushed[0].type_id)) if pushed else None,
        tuple(_varyings(module, listed, StorageClass.Input)),
        tuple(_varyings(module, listed, StorageClass.Output)),
        _position(module, listed),
        frozenset(used),
        {mode.operands[1]: mode for mode in modes_of(module, entry_point)},
        next(_obstacles(module, needed, bindings), ""),
    )


def entry_point_of(module: Module) -> Instruction:
    """The first compute, vertex or fragment entry point, preferring one called "main"."""
    entry_points = [
        i
        for i in module.section(Section.ENTRY_POINTS)
        if i.opcode == Op.EntryPoint and i.operands[0] in _STAGES
    ]
    if not entry_points:
        raise UnsupportedError("it has no compute, vertex or fragment entry point")
    return min(entry_points, key=lambda i: string_value(i.operands[2]) != "main")


def modes_of(module: Module, entry_point: Instruction) -> list[Instruction]:
    """The instructions that declare an entry point's execution modes."""
    modes = module.section(Section.EXECUTION_MODES)
    return [mode for mode in modes if mode.operands[0] == entry_point.operands[1]]


def slot_of(module: Module, variable: int) -> tuple[int, int]:
    """A variable's descriptor set and binding."""
    (set_number,) = decoration(module, variable, Decoration.DescriptorSet) or (0,)
    (binding,) = decoration(module, variable, Decoration.Binding) or (0,)
    return set_number, binding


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


def _reachable_ids(module: Module, function_id: int) -> set[int]:
    used, pending = {function_id}, [function_id]
    while pending:
        for instruction in module.function(pending.pop()).walk():
            if instruction.opcode == Op.FunctionCall and instruction.operands[0] not in used:
                pending.append(instruction.operands[0])
            used.update(instruction.operand_ids)
    return used


def _add(bindings: dict[tuple[int, int], Binding], new: Binding) -> None:
    """The first variable decides, except that an image and a sampler may share a binding."""
    old = bindings.setdefault((new.set, new.binding), new)
    if old.kind != new.kind and {old.kind, new.kind} <= _SAMPLING:
        # The sampler's own use tells whether it must compare.
        image, use = old.image or new.image, new.use if old.kind == "SAMPLED_IMAGE" else old.use
        bindings[new.set, new.binding] = attrs.evolve(
            old, kind="COMBINED_IMAGE_SAMPLER", image=image, use=use
        )


def _obstacles(
    module: Module, needed: list[Binding], bindings: dict[tuple[int, int], Binding]
) -> Iterator[str]:
    """Why the `bindings` do not do for the variables in use, which each have what is `needed`."""
    for own in needed:
        bound, name = bindings[own.set, own.binding], f"set {own.set} binding {own.binding}"
        if own.kind != bound.kind and not {own.kind, bound.kind} <= _SAMPLING:
            raise UnsupportedError(f"{name} is declared as different kinds of resource")
        if own.image and own.image != bound.image:
            yield f"{name} is declared as different kinds of image"
        if own.image and own.use.compares and not own.image.is_depth:
            yield f"it compares depths in {name}, whose format holds none"
        mismatches = own.use.samples_plainly if bound.use.compares else own.use.compares
        if own.kind.endswith("SAMPLER") and mismatches:
            yield f"it uses the sampler of {name} both with and without comparing depths"
        if own.image and own.use.extends not in (0, _extension_for(own.image)):
            yield f"it accesses {name} with a sign that its format does not have"
    if "PhysicalStorageBufferAddresses" in capabilities_of(module):
        yield "it uses the addresses of buffers"  # Nothing tells what they should point to.


def _extension_for(image: Image) -> int:
    return ImageOperands.SignExtend if "SINT" in image.format else ImageOperands.ZeroExtend


def _binding(module: Module, variable: Instruction) -> Binding:
    set_number, number = slot_of(module, variable.result_id)
    declaration = module[pointee_type(module, variable.type_id)]
    length = None
    if declaration.opcode in (Op.TypeArray, Op.TypeRuntimeArray):
        element, *sized = declaration.operands
        length = constant_value(module, sized[0]) if sized else _UNSIZED_DESCRIPTORS
        declaration = module[element]
        if length > MAX_DESCRIPTORS:
            raise UnsupportedError(f"binding {number} has over {MAX_DESCRIPTORS} descriptors")
    slot, type_id = (set_number, number), declaration.result_id
    if declaration.opcode == Op.TypeStruct:
        stores = variable.operands[0] == StorageClass.StorageBuffer
        stores |= decoration(module, type_id, Decoration.BufferBlock) is not None
        kind = "STORAGE_BUFFER" if stores else "UNIFORM_BUFFER"
        return Binding(*slot, kind, length, block=shape_of(module, type_id))
    use = use_of(module, variable.result_id)
    if declaration.opcode == Op.TypeSampler:
        return Binding(*slot, "SAMPLER", length, use=use)
    if declaration.opcode not in (Op.TypeImage, Op.TypeSampledImage):
        raise UnsupportedError(f"binding {number} is an {op_name(declaration.opcode)}")
    combined = declaration.opcode == Op.TypeSampledImage
    image_type = module[declaration.operands[0]] if combined else declaration
    image = image_for(module, image_type.result_id, use)
    stores = image_type.operands[5] == 2
    if image.view == "BUFFER":
        kind = "STORAGE_TEXEL_BUFFER" if stores else "UNIFORM_TEXEL_BUFFER"
    elif combined:
        kind = "COMBINED_IMAGE_SAMPLER"
    else:
        kind = "STORAGE_IMAGE" if stores else "SAMPLED_IMAGE"
    return Binding(*slot, kind, length, image=image, use=use)


def _varyings(module: Module, variables: list[Instruction], storage: int) -> Iterator[Varying]:
    for variable in variables:
        if variable.operands[0] != storage:
            continue
        type_id = pointee_type(module, variable.type_id)
        (location,) = decoration(module, variable.result_id, Decoration.Location) or (None,)
        (component,) = decoration(module, variable.result_id, Decoration.Component) or (0,)
        members = members_of(module, type_id) if module[type_id].opcode == Op.TypeStruct else []
        placed = location is not None or any(Decoration.Location in each for each in members)
        # An output with index 1 is only a factor for blending.
        if placed and decoration(module, variable.result_id, Decoration.Index) != (1,):
            yield Varying(shape_of(module, type_id), location, component, variable.result_id)


def _position(module: Module, variables: list[Instruction]) -> tuple[int, ...] | None:
    for variable in variables:
        if variable.operands[0] != StorageClass.Output:
            continue
        if decoration(module, variable.result_id, Decoration.BuiltIn) == (BuiltIn.Position,):
            return (variable.result_id,)
        if module[type_id := pointee_type(module, variable.type_id)].opcode == Op.TypeStruct:
            for index, member in enumerate(members_of(module, type_id)):
                if member.get(Decoration.BuiltIn) == (BuiltIn.Position,):
                    return variable.result_id, index
    return None
