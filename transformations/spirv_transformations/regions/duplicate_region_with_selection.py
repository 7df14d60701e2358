from collections.abc import Iterator

import attrs

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.analysis.declarations import has_capability
from spirv_ir.analysis.types import is_pointer
from spirv_ir.editing import rename_predecessor, split_block
from spirv_ir.enums import Capability
from spirv_ir.opcodes import CONSTANTS
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.phis import can_be_phi
from spirv_transformations.common.values import require_available
from spirv_transformations.facts import Facts
from spirv_transformations.hazards.definedness import value_hazards
from spirv_transformations.hazards.operands import carrying_hazards
from spirv_transformations.hazards.operations import is_self_contained
from spirv_transformations.regions.new_ids import new_id
from spirv_transformations.regions.region import Region
from spirv_transformations.regions.results import require_movable_decorations


@attrs.frozen
class DuplicateRegionWithSelection(Transformation):
    """Copy a region of blocks, and let a condition choose between the original and the copy.

    Where the two join, a phi stands in for each value that later code could use.
    """

    new_entry_fresh_id: FreshId
    condition_id: Id
    merge_label_fresh_id: FreshId
    entry_block_id: Id
    exit_block_id: Id
    original_label_to_duplicate_label: tuple[tuple[Id, FreshId], ...] = ()
    original_id_to_duplicate_id: tuple[tuple[Id, FreshId], ...] = ()
    original_id_to_phi_id: tuple[tuple[Id, FreshId], ...] = ()

    def simpler_forms(self, module: Module) -> list[Transformation]:
        return [attrs.evolve(self, exit_block_id=self.entry_block_id)]

    def check(self, module: Module, context: Context) -> None:
        is_bool = module.type_of(self.condition_id).opcode == Op.TypeBool
        is_value = module[self.condition_id].opcode != Op.Function
        require(is_bool and is_value, "the condition is not a boolean")
        entry, exit_block = module.block(self.entry_block_id), module.block(self.exit_block_id)
        require(entry is not entry.function.entry, "the entry is the function's first block")
        sources = set(predecessors(module, entry.id))
        require(len(sources) == 1, "the entry does not have exactly one predecessor")
        require(exit_block.merge is None, "the exit is a header")
        region = Region(module, entry.id, exit_block.id)
        region.require_self_contained()
        require_available(module, sources.pop().terminator, self.condition_id)
        for block in region.blocks:
            if block is not entry and block.phis:
                enclosed = all(source in region for source in predecessors(module, block.id))
                require(enclosed, f"the phis of %{block.id} have an unreachable predecessor")

        results = region.results()
        joined = [value.result_id for value in results if _gets_phi(module, region, value)]
        for value_id in joined:
            require_movable_decorations(module, value_id)
        for value in results:
            if region.reaches_exit(value) and not _gets_phi(module, region, value):
                reason = f"%{value.result_id} is used after the region, but cannot go through a phi"
                require(not region.is_used_outside(value), reason)
        require_fresh(
            module,
            self.new_entry_fresh_id,
            self.merge_label_fresh_id,
            *_given(self.original_label_to_duplicate_label, [b.id for b in region.blocks]),
            *_given(self.original_id_to_duplicate_id, [value.result_id for value in results]),
            *_given(self.original_id_to_phi_id, joined),
        )

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        facts, region = context.facts, Region(module, self.entry_block_id, self.exit_block_id)
        yield from carrying_hazards(module, region.results())
        yield from value_hazards(module, facts, region.entry.label, self.condition_id)
        is_uniform = module[self.condition_id].opcode in CONSTANTS and not facts.is_irrelevant(
            self.condition_id
        )
        if not is_uniform and not facts.is_dead(region.entry.id):
            code = (i for block in region.blocks for i in block.instructions[:-1])
            if not all(_runs_alone(module, facts, instruction) for instruction in code):
                yield "invocations that must stay together could take different copies"

    def apply(self, module: Module, context: Context) -> None:
        region = Region(module, self.entry_block_id, self.exit_block_id)
        copy_ids, phi_ids = self._choose_ids(module, context, region)
        self._add_header(module, region.entry, copy_ids[region.entry.id])
        merge = split_block(module, region.exit.terminator, self.merge_label_fresh_id)
        module.append(region.exit, Instruction(Op.Branch, 0, 0, (merge.id,)))

        index = region.exit.position + 1
        for block in region.blocks:
            copy = module.add_block(region.function, index, copy_ids[block.id])
            module.append(copy, *(i.clone(copy_ids) for i in block.instructions))
            index += 2 if block is region.exit else 1  # the merge block follows the exit's copy

        for value_id, phi_id in phi_ids.items():
            for user in module.users(value_id):  # names and decorations move to the phi too
                if user.block not in region:
                    module.update(user, operands=user.renamed_operands({value_id: phi_id}))
            pairs = (value_id, region.exit.id, copy_ids[value_id], copy_ids[region.exit.id])
            phi = Instruction(Op.Phi, module[value_id].type_id, phi_id, pairs)
            module.insert_before(merge.terminator, phi)

    def _choose_ids(
        self, module: Module, context: Context, region: Region
    ) -> tuple[dict[int, int], dict[int, int]]:
        """The ids of the copies of labels and results, and those of the phis."""
        labels = dict(self.original_label_to_duplicate_label)
        copies, phis = dict(self.original_id_to_duplicate_id), dict(self.original_id_to_phi_id)
        copy_ids, phi_ids = {}, {}
        for block in region.blocks:
            copy_ids[block.id] = new_id(context, labels, block.id)
            for value in block.instructions:
                if value.result_id:
                    copy_ids[value.result_id] = new_id(context, copies, value.result_id)
                    if _gets_phi(module, region, value):
                        phi_ids[value.result_id] = new_id(context, phis, value.result_id)
        return copy_ids, phi_ids

    def _add_header(self, module: Module, entry: Block, entry_copy: int) -> None:
        source = predecessors(module, entry.id)[0]
        header = module.add_block(entry.function, entry.position, self.new_entry_fresh_id)
        branch = source.terminator
        module.update(branch, operands=branch.renamed_operands({entry.id: header.id}))
        rename_predecessor(module, entry, source.id, header.id)
        module.append(
            header,
            Instruction(Op.SelectionMerge, 0, 0, (self.merge_label_fresh_id, 0)),
            Instruction(Op.BranchConditional, 0, 0, (self.condition_id, entry.id, entry_copy)),
        )


def _runs_alone(module: Module, facts: Facts, instruction: Instruction) -> bool:
    """Whether it needs no other invocation, as a barrier or a derivative does."""
    if instruction.opcode == Op.FunctionCall:
        return facts.is_livesafe(instruction.operands[0])
    return is_self_contained(module, instruction)


def _gets_phi(module: Module, region: Region, value: Instruction) -> bool:
    if not region.reaches_exit(value) or not can_be_phi(module, value.type_id):
        return False
    # No lesser capability makes spirv-fuzz join pointers.
    return not is_pointer(module, value.result_id) or has_capability(
        module, Capability.VariablePointers
    )


def _given(pairs: tuple[tuple[int, int], ...], old_ids: list[int]) -> list[int]:
    given = dict(pairs)
    return [given[old_id] for old_id in old_ids if old_id in given]
