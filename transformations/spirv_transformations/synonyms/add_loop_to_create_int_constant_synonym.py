import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.blocks import is_merge_or_continue, predecessors
from spirv_ir.analysis.types import equal_up_to_sign, find_type, scalar_type
from spirv_ir.editing import rename_predecessor
from spirv_ir.enums import LoopControl
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.common.constants import scalar_constant

_MOST_ITERATIONS = 32


@attrs.frozen
class AddLoopToCreateIntConstantSynonym(Transformation):
    """Add a counted loop that arrives at an integer constant by repeated subtraction."""

    constant_id: Id
    initial_val_id: Id
    step_val_id: Id
    num_iterations_id: Id
    block_after_loop_id: Id
    syn_id: FreshId
    loop_id: FreshId
    ctr_id: FreshId
    temp_id: FreshId
    eventual_syn_id: FreshId
    incremented_ctr_id: FreshId
    cond_id: FreshId
    additional_block_id: FreshId = 0

    def simpler_forms(self, module: Module) -> list[Transformation]:
        return [attrs.evolve(self, additional_block_id=0)]

    def check(self, module: Module, context: Context) -> None:
        self._check_arithmetic(module, context)
        _counter_constants(module, context)
        require(find_type(module, Op.TypeBool), "there is no boolean type")
        after = module.block(self.block_after_loop_id)
        require(len(predecessors(module, after.id)) == 1, "the block must have one predecessor")
        require(not context.facts.is_dead(after.id), "the block is dead")
        require(
            not (after.is_loop_header or is_merge_or_continue(module, after.id)),
            "the block is a loop header, a merge block or a continue target",
        )
        values = (self.syn_id, self.ctr_id, self.temp_id, self.eventual_syn_id, self.cond_id)
        require_fresh(module, *values, self.incremented_ctr_id, *self._labels)

    def _check_arithmetic(self, module: Module, context: Context) -> None:
        ids = (self.constant_id, self.initial_val_id, self.step_val_id)
        goals, starts, strides, counts = (
            _integers(module, context, i) for i in (*ids, self.num_iterations_id)
        )
        type_id = module[self.constant_id].type_id
        require(
            all(equal_up_to_sign(module, type_id, module[i].type_id) for i in ids),
            "the constants' types differ",
        )
        require(
            len(counts) == 1
            and module.type_of(self.num_iterations_id).operands[0] == 32
            and 1 <= counts[0] <= _MOST_ITERATIONS,
            f"the count is not a 32-bit integer from 1 to {_MOST_ITERATIONS}",
        )
        modulus = 2 ** module[scalar_type(module, type_id)].operands[0]
        ends = [(a - b * counts[0]) % modulus for a, b in zip(starts, strides, strict=True)]
        require(ends == goals, "the loop would arrive at another value")

    def apply(self, module: Module, context: Context) -> None:
        after, labels = module.block(self.block_after_loop_id), self._labels
        (source,) = predecessors(module, after.id)
        entry = source.terminator
        module.update(entry, operands=entry.renamed_operands({after.id: self.loop_id}))
        blocks = [module.add_block(after.function, after.position, label) for label in labels]
        header, latch = blocks[0], blocks[-1]

        zero, one = _counter_constants(module, context)
        count_type, value_type = module[zero].type_id, module[self.initial_val_id].type_id
        next_count, next_value = self.incremented_ctr_id, self.eventual_syn_id
        counts = (zero, source.id, next_count, latch.id)
        values = (self.initial_val_id, source.id, next_value, latch.id)
        module.append(
            header,
            Instruction(Op.Phi, count_type, self.ctr_id, counts),
            Instruction(Op.Phi, value_type, self.temp_id, values),
        )
        boolean = find_type(module, Op.TypeBool)
        module.append(
            latch,
            Instruction(Op.ISub, value_type, next_value, (self.temp_id, self.step_val_id)),
            Instruction(Op.IAdd, count_type, next_count, (self.ctr_id, one)),
            Instruction(Op.SLessThan, boolean, self.cond_id, (next_count, self.num_iterations_id)),
        )
        module.append(
            header, Instruction(Op.LoopMerge, 0, 0, (after.id, latch.id, LoopControl.NONE))
        )
        module.append(
            latch, Instruction(Op.BranchConditional, 0, 0, (self.cond_id, header.id, after.id))
        )
        if latch is not header:
            module.append(header, Instruction(Op.Branch, 0, 0, (latch.id,)))

        rename_predecessor(module, after, source.id, latch.id)
        synonym = Instruction(Op.Phi, value_type, self.syn_id, (next_value, latch.id))
        module.insert(after, 0, synonym)
        context.facts.add_synonym(self.syn_id, self.constant_id)

    @property
    def _labels(self) -> tuple[int, ...]:
        extra = self.additional_block_id
        return (self.loop_id, extra) if extra else (self.loop_id,)


def _integers(module: Module, context: Context, constant_id: int) -> list[int]:
    """The bits of each component of an integer constant or vector."""
    constant = module[constant_id]
    require(not context.facts.is_irrelevant(constant_id), "a constant is irrelevant")
    parts = [constant]
    if constant.opcode in (Op.ConstantComposite, Op.SpecConstantComposite):
        parts = [module[part] for part in constant.operands]
    require(
        all(part.opcode == Op.Constant for part in parts)
        and module[scalar_type(module, constant.type_id)].opcode == Op.TypeInt,
        "a value is not an integer constant",
    )
    return [part.operands[0] for part in parts]


def _counter_constants(module: Module, context: Context) -> list[int]:
    reason = "there are no suitable signed constants 0 and 1"
    signed = require(find_type(module, Op.TypeInt, 32, 1), reason)
    return [require(scalar_constant(module, context, signed, bits), reason) for bits in (0, 1)]
