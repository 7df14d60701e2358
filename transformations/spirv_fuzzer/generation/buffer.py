"""The storage buffer, which holds a shader's inputs and outputs."""

from spirv_fuzzer.generation import features
from spirv_fuzzer.generation.code import Variable
from spirv_fuzzer.generation.context import Context
from spirv_fuzzer.generation.values import INT, UINT, array, structure, vector
from spirv_ir import Op
from spirv_ir.enums import BuiltIn, Decoration, StorageClass

_INPUTS = array(INT, 16, in_buffer=True)
_WORDS = array(UINT, 12, in_buffer=True)
_VECTORS = array(vector(INT, 4), 1, in_buffer=True)
_OUTPUTS = array(INT, 32, in_buffer=True)
_DATA = structure(_INPUTS, _WORDS, _VECTORS, _OUTPUTS, in_buffer=True)


def declare_buffer(context: Context, invocations: int) -> None:
    """Declares the buffer, with 64 integers for each invocation."""
    declarations, block = context.declarations, _DATA
    storage, decoration = StorageClass.Uniform, Decoration.BufferBlock
    if context.choices.has(features.SPIRV_1_3):
        storage, decoration = StorageClass.StorageBuffer, Decoration.Block
    if invocations > 1:
        block = structure(array(_DATA, invocations, in_buffer=True), in_buffer=True)
        index_type = declarations.pointer_id(StorageClass.Input, UINT)
        context.invocation_index = declarations.define(Op.Variable, index_type, StorageClass.Input)
        built_in = Decoration.BuiltIn, BuiltIn.LocalInvocationIndex
        declarations.add(Op.Decorate, context.invocation_index, *built_in)
    pointer = declarations.define(Op.Variable, declarations.pointer_id(storage, block), storage)
    declarations.add(Op.Decorate, declarations.type_id(block), decoration)
    declarations.add(Op.Decorate, pointer, Decoration.DescriptorSet, 0)
    declarations.add(Op.Decorate, pointer, Decoration.Binding, 0)
    context.buffer = Variable(block, pointer, storage)


def bring_into_scope(context: Context) -> None:
    """At the start of a function, makes variables of this invocation's part of the buffer."""
    path: tuple[int, ...] = ()
    if context.invocation_index:
        path = (
            context.constant(INT, 0).id,
            context.code.emit(Op.Load, UINT, context.invocation_index).id,
        )
    inputs, words, vectors, outputs = (
        Variable(
            member,
            context.buffer.pointer,
            context.buffer.storage,
            (*path, context.constant(INT, index).id),
            is_borrowed=True,
        )
        for index, member in enumerate(_DATA.members)
    )
    inputs.is_writable = False
    context.function.inputs, context.function.outputs = inputs, outputs
    context.function.variables += [vectors] * context.choices.has(features.VECTORS)
    context.function.variables += [words, inputs]
