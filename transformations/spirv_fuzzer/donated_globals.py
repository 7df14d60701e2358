"""Declares, in the module being fuzzed, what a donor's function uses of its own module."""

from spirv_fuzzer import declare, sample
from spirv_fuzzer.builder import Builder
from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decorations
from spirv_ir.analysis.types import member_count, pointee_type
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import COMPOSITE_TYPES, SCALAR_TYPES, TYPES
from spirv_transformations import require
from spirv_transformations.declarations.add_global_variable import AddGlobalVariable

_LONGEST_ARRAY = 16
_PORTABLE_TYPES = SCALAR_TYPES | COMPOSITE_TYPES | {Op.TypeVoid, Op.TypePointer, Op.TypeFunction}


class DonatedGlobals:
    """Declares a donor's globals in the module. Its buffers and interface become private.

    Types lose their layout, long arrays get shorter, and specialisation constants get fixed.
    """

    def __init__(self, builder: Builder, donor: Module) -> None:
        self._builder = builder
        self._donor = donor
        self._ids: dict[int, int] = {}

    def translate(self, donor_id: int) -> int:
        """Returns the module's id for a donor's. Raises `Inapplicable` if it can have none."""
        if donor_id not in self._ids:
            self._ids[donor_id] = 0  # which stays if this fails, or a pointer type leads back here
            definition = self._donor[donor_id]
            is_type = definition.opcode in TYPES
            self._ids[donor_id] = self._type(definition) if is_type else self._value(definition)
        return require(self._ids[donor_id], "the module cannot have that")

    def _type(self, declaration: Instruction) -> int:
        builder, opcode, operands = self._builder, declaration.opcode, declaration.operands
        if opcode in (Op.TypeArray, Op.TypeRuntimeArray):
            count = member_count(self._donor, declaration.result_id) or _LONGEST_ARRAY
            length = declare.integer(builder, min(count, _LONGEST_ARRAY), signed=False)
            opcode, operands = Op.TypeArray, (self.translate(operands[0]), length)
        else:
            require(opcode in _PORTABLE_TYPES, "the type is opaque")
            operands = declaration.renamed_operands(
                {i: self.translate(i) for i in declaration.operand_ids}
            )
        if opcode == Op.TypePointer and operands[0] != StorageClass.Function:
            operands = (StorageClass.Private, operands[1])
        for found in builder.module.def_use.declared(opcode, 0, operands):
            if not decorations(builder.module, found.result_id):
                return found.result_id
        return declare.new_type(builder, opcode, *operands)

    def _value(self, value: Instruction) -> int:
        builder, module = self._builder, self._builder.module
        if value.opcode == Op.ExtInstImport:
            same = [i for i in module.section(Section.IMPORTS) if i.operands == value.operands]
            return require(same, "the module lacks that instruction set")[0].result_id
        type_id = self.translate(value.type_id)
        if value.opcode == Op.Variable:
            require(sample.has_room_for_global(builder), "there are enough global variables")
            initializer = declare.any_constant(builder, pointee_type(module, type_id))
            storage = StorageClass.Private
            step = AddGlobalVariable(builder.fresh_id(), type_id, storage, initializer, True)
            return builder.take(step).fresh_id
        if value.opcode in (Op.Constant, Op.SpecConstant):
            return declare.scalar(builder, type_id, int(value.operands[0]))
        if value.opcode in (Op.ConstantComposite, Op.SpecConstantComposite):
            parts = value.operands[: member_count(module, type_id)]
            return declare.composite(builder, type_id, list(map(self.translate, parts)))
        is_true = value.opcode in (Op.ConstantTrue, Op.SpecConstantTrue)
        return declare.filled(builder, type_id, lambda _: int(is_true))
