from itertools import chain

import attrs

from spirv_ir import Block, Function, Instruction, Module, Op, Section
from spirv_ir.editing import rename_predecessor
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    Record,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.constants import bool_constant, require_bool_constant
from spirv_transformations.common.phis import can_be_phi
from spirv_transformations.common.values import require_available, require_value, returns_void
from spirv_transformations.regions.return_routes import LoopExit, ReturnRoutes


@attrs.frozen
class ReturnMergingInfo(Record):
    """The ids for carrying a return through one loop's merge block."""

    merge_block_id: Id
    is_returning_id: FreshId
    maybe_return_val_id: FreshId = 0
    opphi_to_suitable_id: tuple[tuple[Id, Id], ...] = ()


@attrs.frozen
class MergeFunctionReturns(Transformation):
    """Give a function a single return, by turning the others into breaks from a new outer loop.

    A return inside loops breaks from each in turn; phis carry a flag and the value along.
    """

    function_id: Id
    outer_header_id: FreshId
    unreachable_continue_id: FreshId
    outer_return_id: FreshId
    return_val_id: FreshId = 0
    any_returnable_val_id: Id = 0
    return_merging_info: tuple[ReturnMergingInfo, ...] = ()

    def check(self, module: Module, context: Context) -> None:
        function = module.function(self.function_id)
        require(function.blocks, "the function is defined in another module")
        is_plain = function.entry.terminator.opcode == Op.Branch
        require(is_plain, "the first block does not end in OpBranch")
        require_bool_constant(module, context, True)
        require_bool_constant(module, context, False)
        has_value = not returns_void(module, function)
        if has_value:
            require(can_be_phi(module, function.return_type), "the result cannot go through a phi")
        routes = ReturnRoutes(module, function)
        if routes.loop_exits:
            self._check_loop_exits(module, function, routes)

        fresh_ids = [self.outer_header_id, self.unreachable_continue_id, self.outer_return_id]
        fresh_ids += [self.return_val_id] if has_value else []
        for loop_exit in routes.loop_exits:
            if info := self._info(loop_exit.block):
                fresh_ids.append(info.is_returning_id)
                fresh_ids += [info.maybe_return_val_id] if has_value else []
        require_fresh(module, *fresh_ids)

    def apply(self, module: Module, context: Context) -> None:
        function = module.function(self.function_id)
        routes = ReturnRoutes(module, function)
        for loop_exit in routes.loop_exits:
            self._extend_phis(module, loop_exit)
        flags, values = self._carry_through_loop_exits(module, context, function, routes)
        for label, next_stop in routes.next_stop.items():
            _follow_route(
                module, module.block(label), flags[label], next_stop or self.outer_return_id
            )

        self._add_outer_header(module, function)
        ending = [Instruction(Op.Return)]
        if not returns_void(module, function):
            pairs = [word for label in routes.last_stops for word in (values[label], label)]
            ending = [
                Instruction(Op.Phi, function.return_type, self.return_val_id, pairs),
                Instruction(Op.ReturnValue, 0, 0, (self.return_val_id,)),
            ]
        _append_block(module, function, self.outer_return_id, *ending)
        back_edge = Instruction(Op.Branch, 0, 0, (self.outer_header_id,))
        _append_block(module, function, self.unreachable_continue_id, back_edge)

    def _check_loop_exits(self, module: Module, function: Function, routes: ReturnRoutes) -> None:
        for block, *_ in routes.loop_exits:
            require(block.is_reachable, f"the merge block %{block.id} is unreachable")
            is_bare = all(i.opcode in (Op.Phi, Op.Branch) for i in block.instructions)
            require(is_bare, f"the merge block %{block.id} holds more than phis and an OpBranch")
        if not returns_void(module, function):
            unused = self._unused_result(module, function)
            require_available(module, function.entry.terminator, unused.result_id)
        dominators = routes.checked_dominators()
        for loop_exit in routes.loop_exits:
            for phi in loop_exit.block.phis:
                filler = self._filler(module, phi)
                require_available(module, phi, filler.result_id)
                if home := filler.block:
                    reaches = all(dominators.dominates(home.id, label) for label in loop_exit.new)
                    require(reaches, f"%{filler.result_id} is not available at every return")

    def _info(self, merge: Block) -> ReturnMergingInfo | None:
        return next((i for i in self.return_merging_info if i.merge_block_id == merge.id), None)

    def _unused_result(self, module: Module, function: Function) -> Instruction:
        """What is carried in place of a result when a loop ends without a return."""
        return _any_value(module, function, function.return_type, self.any_returnable_val_id)

    def _filler(self, module: Module, phi: Instruction) -> Instruction:
        """What an existing phi gets when its loop ends with a return."""
        info = self._info(phi.home)
        preferred = dict(info.opphi_to_suitable_id).get(phi.result_id, 0) if info else 0
        return _any_value(module, phi.home.function, phi.type_id, preferred)

    def _extend_phis(self, module: Module, loop_exit: LoopExit) -> None:
        for phi in loop_exit.block.phis:
            filler = self._filler(module, phi).result_id
            pairs = [word for label in loop_exit.new for word in (filler, label)]
            module.update(phi, operands=(*phi.operands, *pairs))

    def _carry_through_loop_exits(
        self, module: Module, context: Context, function: Function, routes: ReturnRoutes
    ) -> tuple[dict[int, int], dict[int, int]]:
        """What each block on a route hands on: whether it is returning, and with which value."""
        true, false = (bool_constant(module, context, value) for value in (True, False))
        has_value = not returns_void(module, function)
        flags = {block.id: true for block in routes.returns}
        values = {block.id: block.terminator.operands[0] for block in routes.returns if has_value}
        unused = self._unused_result(module, function) if has_value and routes.loop_exits else None
        for loop_exit in routes.loop_exits:
            label, info = loop_exit.block.id, self._info(loop_exit.block)
            flags[label] = info.is_returning_id if info else context.overflow_id()
            if unused:
                values[label] = info.maybe_return_val_id if info else context.overflow_id()
                _carry(module, loop_exit, values, unused)
            _carry(module, loop_exit, flags, module[false])
        return flags, values

    def _add_outer_header(self, module: Module, function: Function) -> None:
        entry, body = function.entry, module.block(function.entry.successors[0])
        header = module.add_block(function, 1, self.outer_header_id)
        module.append(
            header,
            Instruction(
                Op.LoopMerge, 0, 0, (self.outer_return_id, self.unreachable_continue_id, 0)
            ),
            Instruction(Op.Branch, 0, 0, (body.id,)),
        )
        module.set_operand(entry.terminator, 0, header.id)
        rename_predecessor(module, body, entry.id, header.id)


def _any_value(module: Module, function: Function, type_id: int, preferred: int) -> Instruction:
    """The preferred value if it exists, else the first of the type that the whole body can use."""
    if value := module.get(preferred):
        require_value(value, type_id)
        return value
    early = chain(module.section(Section.GLOBALS), function.parameters, function.entry.instructions)
    found = next((value for value in early if value.type_id == type_id), None)
    return require(found, f"there is no value of the type %{type_id}")


def _carry(
    module: Module, loop_exit: LoopExit, carried: dict[int, int], otherwise: Instruction
) -> None:
    """Define what a loop exit hands on: what came along a route, or else `otherwise`."""
    pairs = [(carried[label], label) for label in loop_exit.returning]
    pairs += [(otherwise.result_id, label) for label in loop_exit.ordinary]
    phi = Instruction(Op.Phi, otherwise.type_id, carried[loop_exit.block.id], chain(*pairs))
    module.insert(loop_exit.block, 0, phi)


def _follow_route(module: Module, block: Block, is_returning: int, target: int) -> None:
    ending = block.terminator
    if ending.opcode != Op.Branch:
        module.update(ending, opcode=Op.Branch, operands=(target,))
    elif ending.operands != (target,):
        operands = (is_returning, target, *ending.operands)
        module.update(ending, opcode=Op.BranchConditional, operands=operands)


def _append_block(module: Module, function: Function, label: int, *body: Instruction) -> None:
    module.append(module.add_block(function, len(function.blocks), label), *body)
