from collections.abc import Iterator

import attrs

from spirv_ir import Block, Function, Instruction, Module, Op
from spirv_ir.analysis.blocks import is_merge_or_continue, predecessors
from spirv_ir.analysis.types import find_type, is_plain_data, is_pointer
from spirv_ir.editing import rename_predecessor
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.declarations.add_type_function import MAX_PARAMETERS
from spirv_transformations.functions.signatures import function_type
from spirv_transformations.hazards.operands import carrying_hazards
from spirv_transformations.records import Role
from spirv_transformations.regions.new_ids import new_ids
from spirv_transformations.regions.region import Region
from spirv_transformations.regions.results import require_movable_decorations


@attrs.frozen
class OutlineFunction(Transformation):
    """Move a region of blocks into a new function, and call that in its place.

    What the region uses becomes parameters. What it computes for later code is returned in a
    struct, whose members the caller extracts under their old ids.
    """

    entry_block: Id
    exit_block: Id
    new_function_struct_return_type_id: FreshId
    new_function_type_id: FreshId
    new_function_id: FreshId
    new_function_region_entry_block: FreshId
    new_caller_result_id: FreshId
    new_callee_result_id: FreshId
    input_id_to_fresh_id: tuple[tuple[Id, FreshId], ...] = ()
    output_id_to_fresh_id: tuple[tuple[Id, FreshId], ...] = ()

    def simpler_forms(self, module: Module) -> list[Transformation]:
        return [attrs.evolve(self, exit_block=self.entry_block)]

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, *self.ids(Role.FRESH))
        _check_ends(module, module.block(self.entry_block), module.block(self.exit_block))
        region = Region(module, self.entry_block, self.exit_block)
        region.require_self_contained()
        for block in region.blocks:
            reachable = all(source.is_reachable for source in predecessors(module, block.id))
            require(reachable, f"%{block.id} has an unreachable predecessor")
        for value in region.inputs():
            _check_input(module, value)
        outputs = _outputs(region)
        for value in outputs:
            _check_output(module, region, value)
        require(outputs or find_type(module, Op.TypeVoid), "there is no void type")

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        region = Region(module, self.entry_block, self.exit_block)
        if context.facts.is_livesafe(region.function.id):
            yield "the new function would count as livesafe without the guards around it"
        inputs = region.inputs()
        values = [v for v in inputs if not is_pointer(module, v.result_id)] + _outputs(region)
        yield from carrying_hazards(module, values)
        if not all(is_plain_data(module, value.type_id) for value in values):
            yield "Vulkan may forbid passing or returning a value of that type"
        if len(inputs) > MAX_PARAMETERS:
            yield "the function would have too many parameters"

    def apply(self, module: Module, context: Context) -> None:
        region = Region(module, self.entry_block, self.exit_block)
        inputs, outputs = region.inputs(), _outputs(region)
        parameter_ids = new_ids(context, self.input_id_to_fresh_id, _ids(inputs))
        inner_ids = new_ids(context, self.output_id_to_fresh_id, _ids(outputs))
        self._reserve_ids(module)

        callee = self._declare_callee(module, inputs, outputs)
        for value in inputs:
            parameter = parameter_ids[value.result_id]
            module.append(callee, Instruction(Op.FunctionParameter, value.type_id, parameter))
            if context.facts.has_irrelevant_pointee(value.result_id):
                context.facts.mark_irrelevant_pointee(parameter)
        last = self._move_region(module, region, callee)
        _rename_within(module, callee, parameter_ids | inner_ids)
        self._add_return(module, last, outputs)
        self._add_call(module, callee, list(parameter_ids), list(inner_ids))

        if context.facts.is_livesafe(region.function.id):
            context.facts.mark_livesafe(callee.id)
        if context.facts.is_dead(self.entry_block):
            context.facts.mark_dead(callee.entry.id)

    def _reserve_ids(self, module: Module) -> None:
        """Raises the bound past the step's ids, even unused ones, as spirv-fuzz does."""
        distinct = attrs.evolve(
            self,
            input_id_to_fresh_id=tuple(dict(self.input_id_to_fresh_id).items()),
            output_id_to_fresh_id=tuple(dict(self.output_id_to_fresh_id).items()),
        )
        module.raise_bound(distinct.highest_fresh_id)

    def _declare_callee(
        self, module: Module, inputs: list[Instruction], outputs: list[Instruction]
    ) -> Function:
        if outputs:
            return_type = self.new_function_struct_return_type_id
            module.declare(Instruction(Op.TypeStruct, 0, return_type, (v.type_id for v in outputs)))
        else:
            return_type = find_type(module, Op.TypeVoid)
        signature = (return_type, *(value.type_id for value in inputs))
        operands = (0, function_type(module, self.new_function_type_id, *signature))
        return module.add_function(
            Instruction(Op.Function, return_type, self.new_function_id, operands)
        )

    def _move_region(self, module: Module, region: Region, callee: Function) -> Block:
        """Leave only the entry's label and the exit's branch. Returns the callee's open block."""
        first = module.add_block(callee, 0, self.new_function_region_entry_block)
        module.move_tail(region.entry, 0, first)
        for block in region.blocks:
            if block is not region.entry:
                module.move_block(block, callee, len(callee.blocks))
                rename_predecessor(module, block, self.entry_block, first.id)
        last = first if region.exit is region.entry else region.exit
        module.move_tail(last, last.tail.position, region.entry)
        if last is not first:
            for successor in map(module.block, region.entry.successors):
                rename_predecessor(module, successor, self.exit_block, self.entry_block)
        return last

    def _add_return(self, module: Module, last: Block, outputs: list[Instruction]) -> None:
        if not outputs:
            module.append(last, Instruction(Op.Return))
            return
        struct = self.new_callee_result_id
        module.append(
            last,
            Instruction(Op.CompositeConstruct, last.function.return_type, struct, _ids(outputs)),
            Instruction(Op.ReturnValue, 0, 0, (struct,)),
        )

    def _add_call(
        self, module: Module, callee: Function, input_ids: list[int], output_ids: list[int]
    ) -> None:
        struct = self.new_caller_result_id
        call = Instruction(Op.FunctionCall, callee.return_type, struct, (callee.id, *input_ids))
        member_types = module[callee.return_type].operands
        extracts = (
            Instruction(Op.CompositeExtract, member_types[member], output_id, (struct, member))
            for member, output_id in enumerate(output_ids)
        )
        module.insert(module.block(self.entry_block), 0, call, *extracts)


def _ids(values: list[Instruction]) -> list[int]:
    return [value.result_id for value in values]


def _outputs(region: Region) -> list[Instruction]:
    return [value for value in region.results() if region.is_used_outside(value)]


def _check_ends(module: Module, entry: Block, exit_block: Block) -> None:
    require(all(i.opcode != Op.Variable for i in entry.instructions), "the entry has variables")
    require(not entry.phis, "the entry has phis")
    require(not entry.is_loop_header, "the entry is a loop header")
    require(not exit_block.is_loop_header, "the exit is a loop header")
    ends_construct = is_merge_or_continue(module, exit_block.id)
    require(not ends_construct, "the exit is a merge block or a continue target")


def _check_input(module: Module, value: Instruction) -> None:
    type_opcode = module[value.type_id].opcode
    require(type_opcode != Op.TypeVoid, f"the input %{value.result_id} is void")
    if type_opcode == Op.TypePointer:
        declares_memory = value.opcode in (Op.Variable, Op.FunctionParameter)
        require(declares_memory, f"the input %{value.result_id} is a computed pointer")


def _check_output(module: Module, region: Region, value: Instruction) -> None:
    returnable = module[value.type_id].opcode not in (Op.TypePointer, Op.TypeVoid)
    require(returnable, f"the output %{value.result_id} is a pointer or void")
    require(region.reaches_exit(value), f"the output %{value.result_id} is not always computed")
    require_movable_decorations(module, value.result_id)


def _rename_within(module: Module, function: Function, renamed: dict[int, int]) -> None:
    """Rename definitions and uses in one function. Names and decorations keep the old ids."""
    for old, new in renamed.items():
        for user in module.users(old):
            if user.function is function:
                module.update(user, operands=user.renamed_operands({old: new}))
        if module[old].function is function:
            module.update(module[old], result_id=new)
