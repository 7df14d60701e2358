"""Storage images and sampling."""

from benchmarks.back_ends.shader import Shader
from spirv_ir import Instruction, Op
from spirv_ir.enums import ImageOperands

_SAMPLES = (Op.ImageSampleImplicitLod, Op.ImageSampleExplicitLod, Op.ImageFetch)
_OPERANDS_BEFORE_OFFSET = {ImageOperands.Bias: 1, ImageOperands.Lod: 1, ImageOperands.Grad: 2}


def image_write_order(shader: Shader) -> None:
    """The scheduler moves an image's write below a read of that image in the same block."""
    write = None
    for i in shader.code(Op.ImageWrite, Op.ImageRead, Op.ControlBarrier, Op.MemoryBarrier):
        is_after = write and i.opcode == Op.ImageRead and i.home is write.home
        if is_after and _variable(shader, i) == _variable(shader, write):
            shader.module.remove(write)
            shader.module.insert_after(i, write)
        write = i if i.opcode == Op.ImageWrite else None


def negative_texel_offset(shader: Shader) -> None:
    """A constant offset of a sample or a fetch loses its sign."""
    module = shader.module

    def absolute(value: int) -> int:
        constant = module[value]
        if constant.opcode == Op.ConstantComposite:
            parts = [absolute(each) for each in constant.operands]
            is_same = tuple(parts) == constant.operands
            return value if is_same else shader.declared(constant.opcode, constant.type_id, *parts)
        bits = shader.number(value) or 0
        return shader.constant(constant.type_id, 2**32 - bits) if bits >> 31 == 1 else value

    for sample in shader.code(*_SAMPLES):
        mask = sample.operands[2] if len(sample.operands) > 2 else 0
        if mask & ImageOperands.ConstOffset:
            place = 3 + sum(count for bit, count in _OPERANDS_BEFORE_OFFSET.items() if mask & bit)
            module.set_operand(sample, place, absolute(sample.operands[place]))


def _variable(shader: Shader, access: Instruction) -> int:
    image = shader.module[access.operands[0]]
    return image.operands[0] if image.opcode == Op.Load else image.result_id


FAULTS = (image_write_order, negative_texel_offset)
