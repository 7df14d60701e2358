from collections.abc import Iterator
from functools import cached_property
from typing import Self

import attrs

from spirv_ir import Function, Instruction, Module, Op
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import ABORTS
from spirv_transformations import Context, FreshId, Id, Transformation, require_fresh
from spirv_transformations.common.instruction_records import InstructionRecord
from spirv_transformations.functions.body import Body
from spirv_transformations.functions.body_types import TypedBody
from spirv_transformations.functions.livesafe import (
    AccessChainClampingInfo,
    LoopLimiterInfo,
    Safeguards,
    check_limited_loops,
)
from spirv_transformations.hazards.definedness import is_defined
from spirv_transformations.hazards.irrelevance import reliance_hazards
from spirv_transformations.hazards.operations import is_self_contained, may_be_undefined
from spirv_transformations.records import Role


@attrs.frozen
class AddFunction(Transformation):
    """Add a function from another shader, which is either never run or made harmless."""

    supporting = True
    carries_instructions = True

    instruction: tuple[InstructionRecord, ...]
    is_livesafe: bool = False
    loop_limiter_variable_id: FreshId = 0
    loop_limit_constant_id: Id = 0
    loop_limiter_info: tuple[LoopLimiterInfo, ...] = ()
    kill_unreachable_return_value_id: Id = 0
    access_chain_clamping_info: tuple[AccessChainClampingInfo, ...] = ()

    def ids(self, role: Role) -> list[int]:
        if self.is_livesafe:
            return super().ids(role)
        return [found for record in self.instruction for found in record.ids(role)]

    def with_body(self, function: Function) -> Self:
        """The step that adds an edited form of this function.

        Edit the function as it is without safeguards, which is how a copy of the step with
        `is_livesafe=False` adds it. They are worked out anew for the edited body.
        """
        records = tuple(map(InstructionRecord.of, function.walk()))
        kept = {record.result_id for record in records}
        loops = (info for info in self.loop_limiter_info if info.loop_header_id in kept)
        chains = (info for info in self.access_chain_clamping_info if info.access_chain_id in kept)
        return attrs.evolve(
            self,
            instruction=records,
            loop_limiter_info=tuple(loops),
            access_chain_clamping_info=tuple(chains),
        )

    def simpler_forms(self, module: Module) -> list[Transformation]:
        return [attrs.evolve(self, is_livesafe=False)]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, *self._new_ids)
        TypedBody(module, self._body).check()
        if self.is_livesafe:
            self._safeguards(module, context)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        if not self.is_livesafe:
            return
        facts, typed = context.facts, TypedBody(module, self._body)
        safeguards = self._safeguards(module, context)
        guards = [added for _, insertion in safeguards.insertions for added in insertion]
        guards += [
            Instruction(opcode, 0, 0, operands) for _, opcode, operands in safeguards.rewrites
        ]
        mentioned = {*self._body.values, *(i for guard in guards for i in guard.operand_ids)}
        outside = [module[i] for i in sorted(mentioned) if i in module]
        yield from reliance_hazards(facts, None, *(value.result_id for value in outside))
        for value in outside:
            if value.opcode == Op.Variable:
                if value.operands[0] != StorageClass.Private:
                    yield "another invocation may use the memory at the same time"
            elif not is_defined(module, facts, value.result_id):
                yield "a value may be undefined"
        for instruction in self._body.instructions:
            if instruction.opcode not in ABORTS and not is_self_contained(typed, instruction):
                yield "an instruction may affect more than the function's own memory"
            elif may_be_undefined(typed, instruction):
                yield "an operation may be undefined"
            elif instruction.opcode == Op.Variable and len(instruction.operands) < 2:
                yield "irrelevant memory would be undefined"

    def apply(self, module: Module, context: Context) -> None:
        copies = self._copy_into(module)
        facts, function = context.facts, module.function(self._body.function.id)
        for original in copies:
            if original.opcode in (Op.Variable, Op.FunctionParameter):
                facts.mark_irrelevant_pointee(original.result_id)  # which only takes pointers
        if not self.is_livesafe:
            for block in function.blocks:
                facts.mark_dead(block.id)
            return
        safeguards = self._safeguards(module, context)
        for anchor, added in safeguards.insertions:
            module.insert_before(copies[anchor], *added)
        for target, opcode, operands in safeguards.rewrites:
            module.update(copies[target], opcode=opcode, operands=operands)
        module.raise_bound(safeguards.highest_id)
        facts.mark_livesafe(function.id)

    # What does not depend on the module is worked out once, however often the step is replayed.

    @cached_property
    def _new_ids(self) -> list[int]:
        return self.ids(Role.FRESH)

    @cached_property
    def _body(self) -> Body:
        body = Body([record.build() for record in self.instruction])
        if self.is_livesafe:
            check_limited_loops(body)
        return body

    def _safeguards(self, module: Module, context: Context) -> Safeguards:
        safeguards = Safeguards(TypedBody(module, self._body))
        safeguards.forbid_effects(context.facts)
        safeguards.limit_loops(
            self.loop_limiter_variable_id, self.loop_limit_constant_id, self.loop_limiter_info
        )
        safeguards.clamp_indices(self.access_chain_clamping_info)
        safeguards.return_instead_of_aborting(self.kill_unreachable_return_value_id)
        return safeguards

    def _copy_into(self, module: Module) -> dict[Instruction, Instruction]:
        source = self._body.function
        copies = {original: original.clone() for original in self._body.instructions[:-1]}
        function = module.add_function(copies[source.definition])
        module.append(function, *map(copies.__getitem__, source.parameters))
        for position, block in enumerate(source.blocks):
            copy = module.add_block(function, position, copies[block.label])
            module.append(copy, *map(copies.__getitem__, block.instructions))
        return copies
