import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.enums import Capability, StorageClass
from spirv_ir.opcodes import COMPOSITE_TYPES, SCALAR_TYPES
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.operands import operand_type
from spirv_transformations.common.values import require_available


@attrs.frozen
class AddOpPhiSynonym(Transformation):
    """Add a phi that gets an equal value from each predecessor of its block."""

    block_id: Id
    pred_to_id: tuple[tuple[Id, Id], ...]
    fresh_id: FreshId

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        require(not context.facts.is_dead(module.block(self.block_id).id), "the block is dead")
        sources = require(predecessors(module, self.block_id), "the block has no predecessor")
        values = dict(self.pred_to_id)
        require(len(values) == len(self.pred_to_id), "a predecessor is given twice")
        require(all(source.id in values for source in sources), "a predecessor has no value")
        first = values[sources[0].id]
        type_id = operand_type(module, first)
        require(_can_be_phi(module, module[type_id]), "a phi cannot have that type")
        for source in sources:
            value = values[source.id]
            require(operand_type(module, value) == type_id, "the values' types differ")
            require(
                value == first or context.facts.are_synonyms(value, first),
                "the values are not known to be equal",
            )
            require_available(module, source.terminator, value)

    def apply(self, module: Module, context: Context) -> None:
        # The step that made an edge may be gone. spirv-fuzz would keep the pair for it.
        sources = {source.id for source in predecessors(module, self.block_id)}
        operands = [
            i for label, value in self.pred_to_id if label in sources for i in (value, label)
        ]
        phi = Instruction(Op.Phi, module[operands[0]].type_id, self.fresh_id, operands)
        module.insert(module.block(self.block_id), 0, phi)
        context.facts.add_synonym(self.fresh_id, operands[0])


def _can_be_phi(module: Module, declaration: Instruction) -> bool:
    if declaration.opcode != Op.TypePointer:
        return declaration.opcode in SCALAR_TYPES or declaration.opcode in COMPOSITE_TYPES
    is_shared = declaration.operands[0] in (StorageClass.Workgroup, StorageClass.StorageBuffer)
    return is_shared and has_capability(module, Capability.VariablePointers)
