import attrs

from spirv_ir import Module, Op
from spirv_transformations import Context, Id, Transformation, require
from spirv_transformations.common.operands import vector_shape


@attrs.frozen
class MakeVectorOperationDynamic(Transformation):
    """Turn an extraction from a vector, or an insertion, into its form with a run-time index."""

    instruction_result_id: Id
    constant_index_id: Id

    def check(self, module: Module, context: Context) -> None:
        access = module.expect(self.instruction_result_id, Op.CompositeExtract, Op.CompositeInsert)
        vector_shape(module, access.operand_ids[-1])
        index = module.expect(self.constant_index_id, Op.Constant, Op.ConstantNull)
        require(module[index.type_id].opcode == Op.TypeInt, "the index is not an integer")
        require((index.operands or (0,)) == access.operands[-1:], "the index has another value")
        require(not context.facts.is_irrelevant(index.result_id), "the index is irrelevant")

    def apply(self, module: Module, context: Context) -> None:
        access = module[self.instruction_result_id]
        extracts = access.opcode == Op.CompositeExtract
        module.update(
            access,
            opcode=Op.VectorExtractDynamic if extracts else Op.VectorInsertDynamic,
            # The dynamic insertion names the vector before the component.
            operands=(*reversed(access.operand_ids), self.constant_index_id),
        )
