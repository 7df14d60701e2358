from collections.abc import Iterator
from typing import NamedTuple

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import is_available_before
from spirv_ir.analysis.types import find_constants, find_type
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.interfaces import join_interfaces
from spirv_transformations.common.type_parts import narrow_member_count
from spirv_transformations.common.values import insertion_point
from spirv_transformations.hazards.accesses import mention_hazards
from spirv_transformations.hazards.bounds import is_in_bounds
from spirv_transformations.hazards.definedness import value_hazards
from spirv_transformations.hazards.irrelevance import reliance_hazards
from spirv_transformations.memory.pointers import usable_pointer
from spirv_transformations.memory.words import constant_word, require_word


class _Clamp(NamedTuple):
    """Replaces an index by the last valid one, if it is beyond that."""

    comparison_id: int
    result_id: int
    index_id: int
    last_id: int


@attrs.frozen
class AccessChain(Transformation):
    """Add an access chain, clamping its indices to stay in bounds."""

    fresh_id: FreshId
    pointer_id: Id
    index_id: tuple[Id, ...]
    instruction_to_insert_before: InstructionDescriptor
    fresh_ids_for_clamping: tuple[tuple[FreshId, FreshId], ...] = ()

    def simpler_forms(self, module: Module) -> list[Transformation]:
        return [attrs.evolve(self, index_id=self.index_id[:-1])]

    def check(self, module: Module, context: Context) -> None:
        point = insertion_point(module, self.instruction_to_insert_before)
        usable_pointer(module, self.pointer_id, point)
        _, _, clamps = self._plan(module)
        clamping_ids = [i for clamp in clamps for i in (clamp.comparison_id, clamp.result_id)]
        require_fresh(module, self.fresh_id, *clamping_ids)
        for clamp in clamps:
            require(find_type(module, Op.TypeBool), "there is no boolean type")
            require(_can_use(module, clamp.index_id, point), "an index is not available")

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        facts, point = context.facts, self.instruction_to_insert_before.resolve(module)
        yield from mention_hazards(module, self.pointer_id, point)
        if not facts.is_dead(point.home.id) and not is_in_bounds(module, facts, self.pointer_id):
            yield "the pointer may be out of bounds"
        for clamp in self._plan(module)[2]:
            yield from reliance_hazards(facts, point, clamp.index_id, clamp.last_id)
            yield from value_hazards(module, facts, point, clamp.index_id)

    def apply(self, module: Module, context: Context) -> None:
        result_type, indices, clamps = self._plan(module)
        added = []
        for comparison_id, result_id, index_id, last_id in clamps:
            boolean, integer = find_type(module, Op.TypeBool), module[index_id].type_id
            added += [
                Instruction(Op.ULessThanEqual, boolean, comparison_id, (index_id, last_id)),
                Instruction(Op.Select, integer, result_id, (comparison_id, index_id, last_id)),
            ]
        chain = Instruction(Op.AccessChain, result_type, self.fresh_id, (self.pointer_id, *indices))
        module.insert_before(self.instruction_to_insert_before.resolve(module), *added, chain)
        join_interfaces(module, self.pointer_id)
        if context.facts.has_irrelevant_pointee(self.pointer_id):
            context.facts.mark_irrelevant_pointee(self.fresh_id)

    def _plan(self, module: Module) -> tuple[int, list[int], list[_Clamp]]:
        """The chain's type, its indices, and the clamps that compute some of them."""
        storage, type_id = module.type_of(self.pointer_id).operands
        spare_ids = iter(self.fresh_ids_for_clamping)
        indices, clamps = [], []
        for index_id in self.index_id:
            count = require(narrow_member_count(module, type_id), "the type has no fixed members")
            if module[type_id].opcode == Op.TypeStruct:
                member = constant_word(module, index_id)
                require(member < count, "the struct has no such member")
                indices.append(index_id)
            else:
                member = 0
                require_word(module, index_id)
                fresh_ids = require(next(spare_ids, None), "there are too few ids for clamping")
                lasts = find_constants(module, Op.Constant, module[index_id].type_id, count - 1)
                require(lasts, "there is no constant for the last index")
                clamps.append(_Clamp(*fresh_ids, index_id, lasts[0]))
                indices.append(clamps[-1].result_id)
            type_id = module[type_id].operands[member]
        result_type = find_type(module, Op.TypePointer, storage, type_id)
        return require(result_type, "there is no such pointer type"), indices, clamps


def _can_use(module: Module, index_id: int, point: Instruction) -> bool:
    """Whether an index keeps the module valid. spirv-fuzz does not check indices at all."""
    index, block = module[index_id], point.home
    if index.block is None or block.is_reachable:
        return index.opcode != Op.Function and is_available_before(module, index_id, point)
    # In an unreachable block, it is enough to come later in the same function.
    defined_at = (index.home.position, index.position)
    return index.function is block.function and defined_at < (block.position, point.position)
