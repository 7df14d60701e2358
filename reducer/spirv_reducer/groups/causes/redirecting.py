"""Sending a value straight to a buffer, and not by an image, an atomic or shared memory."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section, from_binary, to_binary
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import pointee_type, storage_class
from spirv_ir.enums import BuiltIn, Decoration, ExecutionModel, StorageClass
from spirv_ir.opcodes import ATOMICS
from spirv_reducer.groups.causes.converting import as_word, can_be_word, new_variable
from spirv_reducer.groups.causes.dependence import code_of, is_output
from spirv_reducer.groups.causes.layouts import bind_to_free_place
from spirv_reducer.module.defined.dependences import BARRIERS
from spirv_reducer.module.rewrite.building import Builder, constant
from spirv_reducer.module.rewrite.replacements import declare

_MOST_WRITES = 3
_STRIDES, _PLACES = (1, 64, 512), 2048
"""For each axis of the dispatch. Invocations beyond those would race, and give no answer."""


def redirected(binary: bytes) -> Iterator[bytes]:
    """For each such write in a compute shader, the module that ends with a store in its place."""
    module = from_binary(binary)
    if module.section(Section.ENTRY_POINTS)[0].operands[0] != ExecutionModel.GLCompute:
        return
    writes = [n for n, each in enumerate(code_of(module)) if _written(module, each)]
    for position in writes[:_MOST_WRITES]:
        yield _ending_at(binary, position, reads_back=False)
    for position in writes[:_MOST_WRITES]:
        if code_of(module)[position].opcode == Op.Store:
            yield _ending_at(binary, position, reads_back=True)


def _ending_at(binary: bytes, position: int, reads_back: bool) -> bytes:
    """A store that is read back at once keeps shared memory, but needs no other invocation."""
    code = code_of(module := from_binary(binary))
    write, later = code[position], code[position + 1 :]
    builder, value = Builder(module, later[0]), _written(module, write)
    if reads_back:
        value = builder.value(Op.Load, module[value].type_id, write.operands[0])
    builder.store(_own_place(builder), as_word(builder, value))
    gone = [i for i in later if _is_shared_access(module, i) or is_output(module, i)]
    gone += [*(i for i in code if i.opcode in BARRIERS), *[write] * (not reads_back)]
    for each in gone:
        if each.result_id:
            module.update(each, opcode=Op.CopyObject, operands=[constant(module, each.type_id)])
        else:
            module.remove(each)
    return to_binary(module)


def _written(module: Module, write: Instruction) -> int:
    """The value that it puts into an image or shared memory, or gives to an atomic. Else 0."""
    value = 0
    if write.opcode == Op.ImageWrite:
        value = write.operands[2]
    elif write.opcode in ATOMICS and len(write.operands) == 4:
        value = write.operands[3]
    elif write.opcode == Op.Store and _is_shared_access(module, write):
        value = write.operands[1]
    return value if value and can_be_word(module, module[value].type_id) else 0


def _is_shared_access(module: Module, each: Instruction) -> bool:
    if each.opcode not in (Op.Load, Op.Store, *ATOMICS):
        return False
    return storage_class(module, module[each.operands[0]].type_id) == StorageClass.Workgroup


def _own_place(builder: Builder) -> int:
    """A pointer to this invocation's word of a new buffer."""
    module = builder.module
    word = declare(module, Op.TypeInt, 0, 32, 0)
    invocation = _global_id(module, word)
    axes = builder.value(Op.Load, pointee_type(module, module[invocation].type_id), invocation)
    index = zero = builder.constant(word, 0)
    for axis, stride in enumerate(_STRIDES):
        part = builder.value(Op.CompositeExtract, module.type_of(axes).operands[0], axes, axis)
        step = builder.value(Op.IMul, word, part, builder.constant(word, stride))
        index = builder.value(Op.IAdd, word, index, step)
    buffer, storage = _new_buffer(module, word)
    pointer = declare(module, Op.TypePointer, 0, storage, word)
    return builder.value(Op.AccessChain, pointer, buffer, zero, index)


def _global_id(module: Module, word: int) -> int:
    wanted = Decoration.BuiltIn, BuiltIn.GlobalInvocationId
    for each in module.def_use.declared_with(Op.Variable):
        if decoration(module, each.result_id, wanted[0]) == wanted[1:]:
            return each.result_id
    variable = new_variable(module, StorageClass.Input, declare(module, Op.TypeVector, 0, word, 3))
    module.declare(Instruction(Op.Decorate, operands=(variable, *wanted)))
    return variable


def _new_buffer(module: Module, word: int) -> tuple[int, int]:
    """Its variable and its storage class."""
    storage, kind = StorageClass.StorageBuffer, Decoration.Block
    if module.version < (1, 3):
        storage, kind = StorageClass.Uniform, Decoration.BufferBlock
    length = constant(module, word, [_PLACES])
    array = module.declare(Instruction(Op.TypeArray, 0, module.bound, (word, length))).result_id
    block = module.declare(Instruction(Op.TypeStruct, 0, module.bound, (array,))).result_id
    module.declare(Instruction(Op.Decorate, operands=(array, Decoration.ArrayStride, 4)))
    module.declare(Instruction(Op.MemberDecorate, operands=(block, 0, Decoration.Offset, 0)))
    module.declare(Instruction(Op.Decorate, operands=(block, kind)))
    bind_to_free_place(module, variable := new_variable(module, storage, block))
    return variable, storage
