"""The buffers, images and samplers that an entry point needs."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import attrs

from spirv_execution.interface.constants import constant_value
from spirv_execution.interface.formats import image_for, resized
from spirv_execution.interface.image_uses import ImageUse, use_of
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import (
    ACCELERATION_STRUCTURE,
    REGION,
    REGIONS,
    Image,
    UnsupportedError,
)
from spirv_execution.interface.regions import links_of
from spirv_execution.interface.shapes import Shape, shape_of
from spirv_execution.interface.slots import (
    BOUND,
    SAMPLING,
    descriptor_kind,
    descriptor_type,
    slot_of,
)
from spirv_execution.interface.views import common_block
from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import ImageOperands, StorageClass

MAX_DESCRIPTORS = 1024

_UNSIZED_DESCRIPTORS = 4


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
    views: tuple[Shape, ...] = ()
    """The blocks of the variables in use, if they differ. `block` serves them all."""


def bindings_of(
    module: Module, variables: list[Instruction], used: set[int], inputs: Inputs
) -> tuple[tuple[Binding, ...], str]:
    """The bindings of global variables, and why they do not suit those that are `used`, if so.

    The regions that their addresses lead to come last.
    """
    bindings: dict[tuple[int, int], Binding] = {}
    needed: dict[int, Binding] = {}
    for variable in variables:
        if variable.operands[0] in BOUND:
            with suppress(*([] if variable.result_id in used else [UnsupportedError])):
                binding = _binding(module, variable, inputs)
                # A device can run a module that declares one of these and does not use it.
                if variable.result_id in used or not _is_only_interpreted(variable, binding):
                    _add(bindings, binding)
                needed |= {variable.result_id: binding} if variable.result_id in used else {}
    obstacle = next(_obstacles(list(needed.values()), bindings), "")
    _widen(module, bindings, needed)
    links = links_of(module, used)
    regions = [Binding(REGIONS, n, REGION, None, block) for *_, n, block in links if n is not None]
    return (*(bindings[slot] for slot in sorted(bindings)), *regions), obstacle


def _is_only_interpreted(variable: Instruction, binding: Binding) -> bool:
    is_record = variable.operands[0] == StorageClass.ShaderRecordBufferKHR
    return is_record or binding.kind == ACCELERATION_STRUCTURE


def _widen(
    module: Module, bindings: dict[tuple[int, int], Binding], needed: dict[int, Binding]
) -> None:
    """Make each binding large enough for all the variables in use, given what each has `needed`."""
    views: defaultdict[tuple[int, int], dict[int, Shape]] = defaultdict(dict)
    for variable, own in needed.items():
        slot = own.set, own.binding
        if (own.length or 1) > (bindings[slot].length or 1):
            bindings[slot] = attrs.evolve(bindings[slot], length=own.length)
        if own.block:
            views[slot][variable] = own.block
    for slot, blocks in views.items():
        if len(distinct := tuple(dict.fromkeys(blocks.values()))) > 1:
            block = common_block(module, blocks)
            bindings[slot] = attrs.evolve(bindings[slot], block=block, views=distinct)


def _add(bindings: dict[tuple[int, int], Binding], new: Binding) -> None:
    """The first variable decides, except that an image and a sampler may share a binding."""
    old = bindings.setdefault((new.set, new.binding), new)
    if old.kind != new.kind and {old.kind, new.kind} <= SAMPLING:
        # The sampler's own use tells whether it must compare.
        image, use = old.image or new.image, new.use if old.kind == "SAMPLED_IMAGE" else old.use
        bindings[new.set, new.binding] = attrs.evolve(
            old, kind="COMBINED_IMAGE_SAMPLER", image=image, use=use
        )


def _obstacles(needed: list[Binding], bindings: dict[tuple[int, int], Binding]) -> Iterator[str]:
    """Why the `bindings` do not do for the variables in use, which each have what is `needed`."""
    for own in needed:
        bound, name = bindings[own.set, own.binding], f"set {own.set} binding {own.binding}"
        if own.kind != bound.kind and not {own.kind, bound.kind} <= SAMPLING:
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


def _extension_for(image: Image) -> int:
    return ImageOperands.SignExtend if "SINT" in image.format else ImageOperands.ZeroExtend


def _binding(module: Module, variable: Instruction, inputs: Inputs) -> Binding:
    slot, kind = slot_of(module, variable.result_id), descriptor_kind(module, variable)
    array, length = module[pointee_type(module, variable.type_id)], None
    if array.opcode in (Op.TypeArray, Op.TypeRuntimeArray):
        _, *sized = array.operands
        length = constant_value(module, sized[0]) if sized else _UNSIZED_DESCRIPTORS
        if length > MAX_DESCRIPTORS:
            raise UnsupportedError(f"binding {slot[1]} has over {MAX_DESCRIPTORS} descriptors")
    declaration = descriptor_type(module, variable)
    if declaration.opcode == Op.TypeStruct:
        return Binding(*slot, kind, length, block=shape_of(module, declaration.result_id))
    if kind == ACCELERATION_STRUCTURE:
        return Binding(*slot, kind, length)
    use = use_of(module, variable.result_id)
    if declaration.opcode == Op.TypeSampler:
        return Binding(*slot, kind, length, use=use)
    combined = declaration.opcode == Op.TypeSampledImage
    image_type = module[declaration.operands[0]] if combined else declaration
    image = image_for(module, image_type.result_id, use, inputs)
    image = resized(image, inputs.source((*slot, 0)).size)
    return Binding(*slot, kind, length, image=image, use=use)
