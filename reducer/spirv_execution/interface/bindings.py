"""The buffers, images and samplers that an entry point needs."""

from collections.abc import Iterator
from contextlib import suppress

import attrs

from spirv_execution.interface.constants import constant_value
from spirv_execution.interface.formats import image_for, kind_of
from spirv_execution.interface.image_uses import ImageUse, use_of
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import Image, UnsupportedError
from spirv_execution.interface.shapes import Shape, shape_of
from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import AddressingModel, Decoration, ImageOperands, StorageClass
from spirv_ir.grammar import op_name

MAX_DESCRIPTORS = 1024

_UNSIZED_DESCRIPTORS = 4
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


def bindings_of(
    module: Module, variables: list[Instruction], used: set[int], inputs: Inputs
) -> tuple[tuple[Binding, ...], str]:
    """The bindings of global variables, and why they do not suit those that are `used`, if so."""
    bindings: dict[tuple[int, int], Binding] = {}
    needed: list[Binding] = []
    for variable in variables:
        if variable.operands[0] in _BOUND:
            with suppress(*([] if variable.result_id in used else [UnsupportedError])):
                _add(bindings, binding := _binding(module, variable, inputs))
                needed += [binding] if variable.result_id in used else []
    obstacle = next(_obstacles(module, needed, bindings), "")
    return tuple(bindings[slot] for slot in sorted(bindings)), obstacle


def slot_of(module: Module, variable: int) -> tuple[int, int]:
    """A variable's descriptor set and binding."""
    (set_number,) = decoration(module, variable, Decoration.DescriptorSet) or (0,)
    (binding,) = decoration(module, variable, Decoration.Binding) or (0,)
    return set_number, binding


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
    if module.section(Section.MEMORY_MODEL)[0].operands[0] != AddressingModel.Logical:
        yield "it uses the addresses of buffers"  # Nothing tells what they should point to.


def _extension_for(image: Image) -> int:
    return ImageOperands.SignExtend if "SINT" in image.format else ImageOperands.ZeroExtend


def _binding(module: Module, variable: Instruction, inputs: Inputs) -> Binding:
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
    image = image_for(module, image_type.result_id, use, inputs)
    return Binding(*slot, kind_of(image_type, combined), length, image=image, use=use)
