"""Turns a shader of SPIR-V 1.3 or before into one of a later version, and keeps its ids."""

from spirv_ir import Op, Section
from spirv_ir.analysis.types import find_type, is_pointer, pointee_type, storage_class
from spirv_ir.enums import Decoration, StorageClass
from spirv_ir.structure import Instruction


def raise_version(module, version):
    module.version = version
    for annotation in module.section(Section.ANNOTATIONS):
        if annotation.opcode == Op.Decorate and annotation.operands[1] == Decoration.BufferBlock:
            module.set_operand(annotation, 1, Decoration.Block)
            block_pointer = find_type(
                module, Op.TypePointer, StorageClass.Uniform, annotation.operands[0]
            )
            module.set_operand(module[block_pointer], 0, StorageClass.StorageBuffer)
            for user in module.users(block_pointer):
                if user.opcode == Op.Variable:
                    module.set_operand(user, 0, StorageClass.StorageBuffer)
                    _retype_pointers_from(module, user)
    variables = [i.result_id for i in module.section(Section.GLOBALS) if i.opcode == Op.Variable]
    for entry_point in module.section(Section.ENTRY_POINTS):
        module.update(entry_point, operands=(*entry_point.operands[:3], *variables))
    module.journal.forget()


def _retype_pointers_from(module, base):
    for user in module.users(base.result_id):
        if user.block and user.result_id and is_pointer(module, user.result_id):
            operands = (storage_class(module, base.type_id), pointee_type(module, user.type_id))
            module.update(user, type_id=_pointer_type(module, operands))
            _retype_pointers_from(module, user)


def _pointer_type(module, operands):
    if not find_type(module, Op.TypePointer, *operands):
        # Far above the bound, since recordings take the ids next to it for their own.
        fresh_id = max(module.bound, 100_000)
        module.declare(Instruction(Op.TypePointer, 0, fresh_id, operands))
    return find_type(module, Op.TypePointer, *operands)
