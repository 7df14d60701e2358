from collections.abc import Iterator

import attrs

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.analysis.availability import (
    first_insertion_point,
    is_available_at_use,
    is_available_before,
)
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.editing import kill
from spirv_ir.opcodes import ANNOTATIONS
from spirv_transformations import Context, FreshId, Id, Inapplicable, Transformation, require
from spirv_transformations.common.phis import require_phi_type
from spirv_transformations.hazards.irrelevance import reliance_hazards
from spirv_transformations.hazards.operands import carrying_hazards
from spirv_transformations.hazards.operations import speculation_hazards
from spirv_transformations.motion.hash_order import in_hash_order
from spirv_transformations.motion.propagation import (
    PROPAGATED,
    has_variable_pointers,
    require_spare,
)


@attrs.frozen
class PropagateInstructionDown(Transformation):
    """Compute a value at the start of each successor of its block, and join the copies in a phi."""

    block_id: Id
    phi_fresh_id: FreshId
    successor_id_to_fresh_id: tuple[tuple[Id, FreshId], ...] = ()

    def check(self, module: Module, context: Context) -> None:
        block, fresh_ids = module.block(self.block_id), dict(self.successor_id_to_fresh_id)
        original = _last_movable(module, block)
        require(block.is_reachable, "the block is unreachable")
        labels = require(_receivers(module, original), "no successor has the operands")
        require(
            all(module[operand].opcode != Op.SampledImage for operand in original.operand_ids),
            "a sampled image would be parted from its use",
        )
        used = [fresh_ids[label] for label in labels if label in fresh_ids]
        join = _join_block(module, original, labels)
        if join:
            require_phi_type(module, original.type_id)
            used.append(self.phi_fresh_id)
        require_spare(module, [self.phi_fresh_id, *fresh_ids.values()], used)
        _check_uses(module, original, labels, join)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        original = _last_movable(module, module.block(self.block_id))
        yield from carrying_hazards(module, [original])
        yield from speculation_hazards(module, context.facts, [original])
        # The copies become synonyms.
        yield from reliance_hazards(context.facts, original, *original.operand_ids)

    def apply(self, module: Module, context: Context) -> None:
        block, fresh_ids = module.block(self.block_id), dict(self.successor_id_to_fresh_id)
        original = _last_movable(module, block)
        labels = _receivers(module, original)
        copies = {label: fresh_ids.get(label) or context.overflow_id() for label in labels}
        for label, copy_id in copies.items():
            point = first_insertion_point(module.block(label).instructions)
            module.insert_before(point, original.clone({original.result_id: copy_id}))
        new_ids = list(copies.values())
        if join := _join_block(module, original, labels):
            operands: list[int] = []
            for source in dict.fromkeys(predecessors(module, join.id)):
                operands += (copies[_first_dominator(source, labels)], source.id)
            module.insert(
                join, 0, Instruction(Op.Phi, original.type_id, self.phi_fresh_id, operands)
            )
            new_ids.append(self.phi_fresh_id)
        _copy_decorations(module, original.result_id, new_ids)
        for user, index in module.uses(original.result_id):
            if user.block:
                available = (i for i in new_ids if is_available_at_use(module, i, user, index))
                module.set_operand(user, index, next(available))
        _pass_on_facts(context, original.result_id, new_ids)
        kill(module, original)


def _last_movable(module: Module, block: Block) -> Instruction:
    """The last instruction that nothing in its block uses."""
    for instruction in reversed(block.instructions):
        if instruction.opcode in PROPAGATED and not any(
            user.parent is block for user in module.users(instruction.result_id)
        ):
            return instruction
    raise Inapplicable("no instruction of the block can move down")


def _receivers(module: Module, original: Instruction) -> list[int]:
    """The successors that get a copy: those in which all the operands are available."""

    def has_operands(label: int) -> bool:
        start = module.block(label).instructions[0]
        return all(is_available_before(module, i, start) for i in original.operand_ids)

    return in_hash_order(list(filter(has_operands, dict.fromkeys(original.home.successors))))


def _join_block(module: Module, original: Instruction, labels: list[int]) -> Block | None:
    """The end of the construct, if it gets a phi: each way there must pass a copy."""
    block = original.home
    header = block.id if block.merge else block.flow.nesting(block.id).construct
    if not header:
        return None
    join = module.block(module.block(header).merge_target)
    if join.id in labels or not block.flow.dominates(block.id, join.id):
        return None
    if module[original.type_id].opcode == Op.TypePointer and not has_variable_pointers(module):
        return None
    covered = all(_first_dominator(source, labels) for source in predecessors(module, join.id))
    return join if covered else None


def _first_dominator(block: Block, labels: list[int]) -> int:
    return next((label for label in labels if block.flow.dominates(label, block.id)), 0)


def _check_uses(
    module: Module, original: Instruction, labels: list[int], join: Block | None
) -> None:
    homes = [*labels, join.id] if join else labels
    for user, index in module.uses(original.result_id):
        if where := user.block:
            if user.opcode == Op.Phi:
                require(where.id not in labels, "a phi of a successor uses the value")
                where = module.block(user.operands[index + 1])
            require(_first_dominator(where, homes), "no copy would dominate a use of the value")


def _copy_decorations(module: Module, old_id: int, new_ids: list[int]) -> None:
    annotations = [user for user in module.users(old_id) if user.opcode in ANNOTATIONS]
    for new_id in new_ids:
        for annotation in annotations:
            if annotation.opcode == Op.GroupDecorate:
                module.update(annotation, operands=(*annotation.operands, new_id))
            else:
                module.declare(annotation.clone({old_id: new_id}))


def _pass_on_facts(context: Context, old_id: int, new_ids: list[int]) -> None:
    facts = context.facts
    if facts.is_irrelevant(old_id):
        for new_id in new_ids:
            facts.mark_irrelevant(new_id)
        return
    relevant = [new_id for new_id in new_ids if not facts.is_irrelevant(new_id)]
    if facts.has_irrelevant_pointee(old_id):
        for new_id in relevant:
            facts.mark_irrelevant_pointee(new_id)
    for new_id in relevant:
        facts.add_synonym(new_id, relevant[0])
