"""Declares buffers, and the one that holds a shader's integer inputs and outputs."""

from spirv_fuzzer.generation import features
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.context import Context, once
from spirv_fuzzer.generation.values import INT, PACKED, UINT, Type, array, structure, vector
from spirv_ir import Op
from spirv_ir.enums import Decoration, ExecutionModel, StorageClass

READ_ONLY_PARTS = 16
"""A fragment or vertex shader may run twice, so it only reads the buffer. Its parts are shared."""

_INPUTS = array(INT, 16, PACKED)
_WORDS = array(UINT, 12, PACKED)
_VECTORS = array(vector(INT, 4), 1, PACKED)
_OUTPUTS = array(INT, 32, PACKED)


def storage_buffer(context: Context, contents: Type, *decorations: int) -> Variable:
    """A new buffer with one member. The decorations are that member's."""
    declarations, block = context.declarations, structure(contents, layout=PACKED)
    storage, kind = StorageClass.Uniform, Decoration.BufferBlock
    if context.choices.has(features.SPIRV_1_3):
        storage, kind = StorageClass.StorageBuffer, Decoration.Block
    type_id = declarations.distinct_type_id(block)
    declarations.add(Op.Decorate, type_id, kind)
    for decoration in decorations:
        declarations.add(Op.MemberDecorate, type_id, 0, decoration)
    pointer = declarations.variable(storage, type_id, *declarations.next_binding())
    return Variable(contents, pointer, storage, (context.constant(INT, 0).id,), is_borrowed=True)


def part_of(whole: Variable, index_id: int, member: int = 0) -> Variable:
    """An element of an array, or with `member` a member of a structure, as a variable."""
    type_, path = whole.type.members[member], (*whole.path, index_id)
    return Variable(type_, whole.pointer, whole.storage, path, whole.is_writable, is_borrowed=True)


@once
def _data(context: Context) -> Variable:
    patterns = context.choices.one_of(("small", "small", "signed", "bits"))
    context.inputs["buffers"] = [{"binding": 0, "integers": patterns}]
    if context.stage != ExecutionModel.GLCompute:
        parts = array(structure(_INPUTS, layout=PACKED), READ_ONLY_PARTS, PACKED)
        return storage_buffer(context, parts, Decoration.NonWritable)
    part = structure(_INPUTS, _WORDS, _VECTORS, _OUTPUTS, layout=PACKED)
    return storage_buffer(context, array(part, context.invocations, PACKED))


def members_of_part(context: Context, index_id: int) -> list[Variable]:
    """The inputs of one invocation and, in a compute shader, its words, vectors and checksums."""
    part = part_of(_data(context), index_id)
    members = [part_of(part, context.constant(INT, n).id, n) for n in range(len(part.type.members))]
    members[0].is_writable = False
    return members
