from collections.abc import Iterator

import attrs

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.editing import kill, phi_pairs
from spirv_transformations import Context, FreshId, Id, Inapplicable, Transformation, require
from spirv_transformations.common.layout import require_defined_by_end
from spirv_transformations.common.phis import require_phi_type
from spirv_transformations.hazards.irrelevance import reliance_hazards
from spirv_transformations.hazards.operands import carrying_hazards
from spirv_transformations.hazards.operations import speculation_hazards
from spirv_transformations.motion.propagation import (
    PROPAGATED,
    has_variable_pointers,
    require_spare,
)


@attrs.frozen
class PropagateInstructionUp(Transformation):
    """Compute a value at the end of each predecessor of its block, and join the copies in a phi."""

    block_id: Id
    predecessor_id_to_fresh_id: tuple[tuple[Id, FreshId], ...]

    def check(self, module: Module, context: Context) -> None:
        block, fresh_ids = module.block(self.block_id), dict(self.predecessor_id_to_fresh_id)
        sources = dict.fromkeys(predecessors(module, block.id))
        require(sources, "the block has no predecessor")
        require(all(source.id in fresh_ids for source in sources), "a predecessor has no fresh id")
        require_spare(module, fresh_ids.values(), [fresh_ids[source.id] for source in sources])
        original = _first_movable(module, block)
        require_phi_type(module, original.type_id)
        for source in sources:
            values = _incoming_values(block, source)
            require_defined_by_end(module, source, (values.get(i, i) for i in original.operand_ids))

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        facts, block = context.facts, module.block(self.block_id)
        original = _first_movable(module, block)
        yield from carrying_hazards(module, [original])
        yield from speculation_hazards(module, facts, [original])
        for source in predecessors(module, block.id):
            values = _incoming_values(block, source)
            replaced = (values[i] for i in original.operand_ids if i in values)
            yield from reliance_hazards(facts, source.label, *replaced)

    def apply(self, module: Module, context: Context) -> None:
        block, fresh_ids = module.block(self.block_id), dict(self.predecessor_id_to_fresh_id)
        original = _first_movable(module, block)
        operands: list[int] = []
        for source in dict.fromkeys(predecessors(module, block.id)):
            new_ids = _incoming_values(block, source) | {original.result_id: fresh_ids[source.id]}
            module.insert_before(source.tail, original.clone(new_ids))
            operands += (fresh_ids[source.id], source.id)
        kill(module, original)
        module.insert(block, 0, Instruction(Op.Phi, original.type_id, original.result_id, operands))


def _first_movable(module: Module, block: Block) -> Instruction:
    """The first instruction that depends on nothing in its block but phis."""
    for instruction in block.instructions:
        if (
            instruction.opcode in PROPAGATED
            and not any(
                operand.parent is block and operand.opcode != Op.Phi
                for operand in map(module.__getitem__, instruction.operand_ids)
            )
            and module[instruction.type_id].opcode != Op.TypeSampledImage
            and (not _holds_pointer(module, instruction.type_id) or has_variable_pointers(module))
        ):
            return instruction
    raise Inapplicable("no instruction of the block can move up")


def _holds_pointer(module: Module, type_id: int) -> bool:
    declaration = module[type_id]
    if declaration.opcode == Op.TypeStruct:
        return any(_holds_pointer(module, member) for member in set(declaration.operands))
    return declaration.opcode == Op.TypePointer


def _incoming_values(block: Block, source: Block) -> dict[int, int]:
    """What each phi of the block stands for on the edge from `source`."""
    return {
        phi.result_id: value
        for phi in block.phis
        for value, edge in phi_pairs(phi)
        if edge == source.id
    }
