from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability, has_extension
from spirv_ir.analysis.types import is_type, member_type
from spirv_ir.enums import Capability
from spirv_ir.grammar import INSTRUCTIONS, op_name
from spirv_ir.opcodes import ACCESS_CHAINS, CONSTANTS
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.instruction_records import InstructionRecord, OperandRecord
from spirv_transformations.common.operation_types import has_fitting_types
from spirv_transformations.hazards.operations import may_misbehave


def _opcodes(names: str) -> frozenset[int]:
    return frozenset(INSTRUCTIONS.numbers[f"Op{name}"] for name in names.split())


# The operations that the specification lists under OpSpecConstantOp.
_ALWAYS = _opcodes("""
    SConvert FConvert SNegate Not IAdd ISub IMul UDiv SDiv UMod SRem SMod
    ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd
    VectorShuffle CompositeExtract CompositeInsert Select
    LogicalOr LogicalAnd LogicalNot LogicalEqual LogicalNotEqual IEqual INotEqual
    ULessThan SLessThan UGreaterThan SGreaterThan
    ULessThanEqual SLessThanEqual UGreaterThanEqual SGreaterThanEqual
""")
_IN_KERNELS = ACCESS_CHAINS | _opcodes("""
    ConvertFToS ConvertSToF ConvertFToU ConvertUToF UConvert ConvertPtrToU ConvertUToPtr
    GenericCastToPtr PtrCastToGeneric Bitcast FNegate FAdd FSub FMul FDiv FRem FMod
""")
_OPERATION_NUMBER = 8  # in spv_operand_type_t


@attrs.frozen
class AddSpecConstantOp(Transformation):
    """Declare a specialisation constant that is computed from other constants."""

    carries_instructions = True

    fresh_id: FreshId
    type_id: Id
    opcode: int
    operand: tuple[OperandRecord, ...] = ()

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require(self._is_permitted(module), f"{op_name(self.opcode)} cannot make a constant here")
        require(
            module[self.type_id].opcode not in (Op.TypeVoid, Op.TypeFunction)
            and is_type(module, self.type_id),
            f"%{self.type_id} is not the type of a value",
        )
        for operand in map(module.__getitem__, self._build().operand_ids):
            require(
                operand.opcode in CONSTANTS
                or (operand.opcode in (Op.Undef, Op.Variable) and operand.block is None),
                f"%{operand.result_id} is not a constant",
            )
        require(_fits_operands(module, self._operation()), "the types do not suit the operation")

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        if may_misbehave(module, self._operation()):
            yield "the operation may be undefined"

    def apply(self, module: Module, context: Context) -> None:
        module.declare(self._build())

    def _build(self) -> Instruction:
        operands = (OperandRecord(_OPERATION_NUMBER, (self.opcode,)), *self.operand)
        return InstructionRecord(Op.SpecConstantOp, self.type_id, self.fresh_id, operands).build()

    def _operation(self) -> Instruction:
        return Instruction(self.opcode, self.type_id, self.fresh_id, self._build().operands[1:])

    def _is_permitted(self, module: Module) -> bool:
        if self.opcode == Op.QuantizeToF16:
            return has_capability(module, Capability.Shader)
        if self.opcode == Op.UConvert and (
            module.version >= (1, 4) or has_extension(module, "SPV_AMD_gpu_shader_int16")
        ):
            return True
        return self.opcode in _ALWAYS or (
            self.opcode in _IN_KERNELS and has_capability(module, Capability.Kernel)
        )


def _fits_operands(module: Module, operation: Instruction) -> bool:
    types = [module[operand].type_id for operand in operation.operand_ids]
    if operation.opcode == Op.CompositeExtract:
        return member_type(module, types[0], operation.operands[1:]) == operation.type_id
    if operation.opcode == Op.CompositeInsert:
        member = member_type(module, operation.type_id, operation.operands[2:])
        return types == [member, operation.type_id]
    return has_fitting_types(module, module.version, operation)
