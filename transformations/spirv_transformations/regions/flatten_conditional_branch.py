from collections.abc import Iterator
from contextlib import suppress

import attrs

from spirv_ir import Block, IdError, Instruction, Module, Op
from spirv_ir.analysis.types import find_type, vector_size
from spirv_ir.editing import phi_pairs, rename_predecessor
from spirv_ir.opcodes import PURE, SCALAR_TYPES
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    Inapplicable,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.hazards.operands import carrying_hazards
from spirv_transformations.hazards.operations import speculation_hazards
from spirv_transformations.regions.conditional import Conditional
from spirv_transformations.regions.side_effects import (
    SideEffectWrapperInfo,
    require_wrappable,
    side_effects,
)

_Wrappers = dict[Instruction, SideEffectWrapperInfo]


@attrs.frozen
class FlattenConditionalBranch(Transformation):
    """Run both arms of an if-else in turn, and pick their results with OpSelect.

    Each instruction with side effects gets a small if-else of its own.
    """

    header_block_id: Id
    true_branch_first: bool
    fresh_id_for_bvec2_selector: FreshId = 0
    fresh_id_for_bvec3_selector: FreshId = 0
    fresh_id_for_bvec4_selector: FreshId = 0
    side_effect_wrapper_info: tuple[SideEffectWrapperInfo, ...] = ()

    def check(self, module: Module, context: Context) -> None:
        conditional = Conditional(module, self.header_block_id)
        require(not context.facts.is_irrelevant(conditional.condition), "the condition may change")
        require(not conditional.has_conditional_break(), "a later branch breaks from the construct")
        for block in conditional.blocks:
            self._check_arm_block(module, context, block)
        for phi in conditional.joining_phis:
            _check_other_edges(context, conditional, phi)
        if module.version < (1, 4):
            for phi in conditional.convergence.phis:
                self._check_selectable(module, phi.type_id)
        fresh_ids = list(self._selector_ids().values())
        for instruction, wrapper in self._wrappers(module).items():
            wrapper.check_placeholder(module, instruction)
            fresh_ids += wrapper.ids_to_define(module, instruction)
        require_fresh(module, *fresh_ids)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        arms = Conditional(module, self.header_block_id).blocks
        pure = (i for block in arms for i in block.instructions if i.opcode in PURE)
        yield from speculation_hazards(module, context.facts, pure)
        yield from carrying_hazards(module, (i for b in arms for i in side_effects(b) if i.type_id))

    def apply(self, module: Module, context: Context) -> None:
        conditional = Conditional(module, self.header_block_id)
        header, convergence = conditional.header, conditional.convergence
        wrappers = self._wrappers(module)
        self._replace_phis(module, conditional)
        # Each arm goes right after the header, so the one to run first is laid out last.
        outcomes = (not self.true_branch_first, self.true_branch_first)
        second, first = (
            _lay_out_arm(module, context, conditional, outcome, wrappers) for outcome in outcomes
        )
        start = [*first, *second, convergence][0]
        for merge_or_branch in header.instructions[-2:]:
            module.remove(merge_or_branch)
        module.append(header, Instruction(Op.Branch, 0, 0, (start.id,)))
        if first and second:
            module.set_operand(first[-1].terminator, 0, second[0].id)
            rename_predecessor(module, second[0], header.id, first[-1].id)

    def _check_arm_block(self, module: Module, context: Context, block: Block) -> None:
        facts = context.facts
        would_wake = facts.is_dead(block.id) and not facts.is_dead(self.header_block_id)
        require(not would_wake, f"the dead block %{block.id} would run")
        for value in block.instructions:
            # A synonym may only hold on the paths that compute the value now.
            if value.result_id and facts.has_synonyms(value.result_id):
                raise Inapplicable(f"%{value.result_id} has synonyms")
        for instruction in side_effects(block):
            require_wrappable(module, instruction)

    def _check_selectable(self, module: Module, type_id: int) -> None:
        """Checks that OpSelect takes a type. Before SPIR-V 1.4, it takes no aggregates."""
        opcode = module[type_id].opcode
        if opcode == Op.TypeVector:
            size = vector_size(module, type_id)
            require(_bool_vector(module, size), f"there is no type for a vector of {size} booleans")
            require(size in self._selector_ids(), f"there is no id for a vector of {size} booleans")
        else:
            selectable = opcode in SCALAR_TYPES or opcode == Op.TypePointer
            require(selectable, f"OpSelect cannot have the type %{type_id}")

    def _selector_ids(self) -> dict[int, int]:
        by_size = {
            2: self.fresh_id_for_bvec2_selector,
            3: self.fresh_id_for_bvec3_selector,
            4: self.fresh_id_for_bvec4_selector,
        }
        return {size: fresh_id for size, fresh_id in by_size.items() if fresh_id}

    def _wrappers(self, module: Module) -> _Wrappers:
        """The first wrapper that describes each instruction. Stale ones are passed over."""
        wrappers: _Wrappers = {}
        for wrapper in self.side_effect_wrapper_info:
            with suppress(Inapplicable, IdError):
                wrappers.setdefault(wrapper.instruction.resolve(module), wrapper)
        return wrappers

    def _replace_phis(self, module: Module, conditional: Conditional) -> None:
        phis, condition = conditional.joining_phis, conditional.condition
        sizes = {vector_size(module, phi.type_id) for phi in phis}
        selectors = {}
        for size, fresh_id in self._selector_ids().items():
            if size in sizes and (type_id := _bool_vector(module, size)):
                selector = Instruction(Op.CompositeConstruct, type_id, fresh_id, [condition] * size)
                module.insert(conditional.convergence, 0, selector)
                selectors[size] = fresh_id
        for phi in phis:
            values = {label: value for value, label in phi_pairs(phi)}
            choices = (values[conditional.last_label(outcome)] for outcome in (True, False))
            chooser = selectors.get(vector_size(module, phi.type_id), condition)
            module.update(phi, opcode=Op.Select, operands=(chooser, *choices))


def _bool_vector(module: Module, size: int) -> int:
    return find_type(module, Op.TypeVector, find_type(module, Op.TypeBool), size)


def _check_other_edges(context: Context, conditional: Conditional, phi: Instruction) -> None:
    """Rejects arms that join at a loop header, where OpSelect would lose the back edge."""
    arm_ends = (conditional.last_label(True), conditional.last_label(False))
    for value, label in phi_pairs(phi):
        if label not in arm_ends and conditional.header.flow.is_reachable(label):
            unchanged = context.facts.are_synonyms(value, phi.result_id)
            require(unchanged, f"%{phi.result_id} also takes a value from %{label}")


def _lay_out_arm(
    module: Module, context: Context, conditional: Conditional, outcome: bool, wrappers: _Wrappers
) -> list[Block]:
    """Put an arm right after the header, with its side effects wrapped. Returns its blocks."""
    laid_out: list[Block] = []
    for block in conditional.arms[outcome]:
        previous = laid_out[-1] if laid_out else conditional.header
        module.move_block(block, block.function, previous.position + 1)
        laid_out.append(block)
        is_dead = context.facts.is_dead(block.id)
        for instruction in side_effects(block):
            wrapper = wrappers.get(instruction) or SideEffectWrapperInfo.from_overflow_ids(
                module, context, instruction
            )
            added = wrapper.wrap(module, instruction, conditional.condition, outcome)
            laid_out += added
            if instruction.result_id == wrapper.actual_result_id != 0:
                context.facts.mark_irrelevant(wrapper.placeholder_result_id)
            if is_dead:
                for new in added:
                    context.facts.mark_dead(new.id)
            is_dead = False  # spirv-fuzz passes the fact on to a block's first wrapper only
    return laid_out
