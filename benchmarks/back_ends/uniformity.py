"""Which values and branches may differ between the invocations of a subgroup."""

from benchmarks.back_ends.shader import Shader
from spirv_ir import Block, Instruction, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import is_pointer
from spirv_ir.enums import BuiltIn, Decoration, StorageClass
from spirv_ir.grammar import ENUMS, INSTRUCTIONS
from spirv_ir.opcodes import ATOMICS, RETURNS

_UNIFORM_INPUTS = {
    (BuiltIn.WorkgroupId,),
    (BuiltIn.NumWorkgroups,),
    (BuiltIn.SubgroupId,),
    (BuiltIn.SubgroupSize,),
    (BuiltIn.NumSubgroups,),
}
_OWN_MEMORY = (StorageClass.Function, StorageClass.Private, StorageClass.Output)
_UNIFORM_RESULTS = {
    Op.GroupNonUniformAll,
    Op.GroupNonUniformAny,
    Op.GroupNonUniformAllEqual,
    Op.GroupNonUniformBallot,
    Op.GroupNonUniformBroadcast,
    Op.GroupNonUniformBroadcastFirst,
}
_SUBGROUP_OPERATIONS = INSTRUCTIONS.in_group("Non-Uniform")
GROUP_OPERATIONS = ENUMS["GroupOperation"].numbers
SUBGROUP_ARITHMETIC = range(Op.GroupNonUniformIAdd, Op.GroupNonUniformLogicalXor + 1)


class Uniformity:
    def __init__(self, shader: Shader) -> None:
        self._shader, self._module = shader, shader.module
        self.divergent: set[int] = set()
        """Values, variables that may hold such values, and functions that may return them."""
        self.divergent_constructs: set[Block] = set()
        """The headers of those that invocations may leave by different ways, or trips."""
        self._joins: set[int] = set()
        """The blocks at which such invocations meet again."""
        for variable in self._module.def_use.declared_with(Op.Variable):
            built_in = decoration(self._module, variable.result_id, Decoration.BuiltIn)
            if variable.operands[0] == StorageClass.Input and built_in not in _UNIFORM_INPUTS:
                self.divergent.add(variable.result_id)
        sizes, facts = None, (self.divergent, self.divergent_constructs, self._joins)
        while sizes != (sizes := list(map(len, facts))):
            for block in shader.blocks():
                self._visit(block)

    def is_in_uniform_flow(self, block: Block) -> bool:
        return self.divergent_constructs.isdisjoint(self._shader.headers(block))

    def leaves_divergent_loop(self, value: int, user: Instruction) -> bool:
        """Whether invocations may have computed the value in different trips of a loop."""
        home = self._module[value].block
        if home is None or home is user.home:
            return False
        around = self._shader.headers(user.home)
        loops = self._shader.loops(home)
        return any(each in self.divergent_constructs and each not in around for each in loops)

    def _visit(self, block: Block) -> None:
        divergent, is_partial = self.divergent, not self.is_in_uniform_flow(block)
        for i in block.instructions:
            if i.opcode == Op.FunctionCall:
                self._pass_arguments(i)
            if i.result_id:
                if i.result_id not in divergent and self._is_divergent(i):
                    divergent.add(i.result_id)
            elif i.opcode == Op.Store and (is_partial or self._has_divergent_operand(i)):
                if (address := self._shader.address(i.operands[0])).storage in _OWN_MEMORY:
                    divergent.add(address.base)
            elif i.opcode in RETURNS and (is_partial or self._has_divergent_operand(i)):
                divergent.add(block.function.id)
        self._follow_branch(block)

    def _has_divergent_operand(self, i: Instruction) -> bool:
        return any(
            each in self.divergent or (i.opcode != Op.Phi and self.leaves_divergent_loop(each, i))
            for each in i.operand_ids
            if self._module[each].type_id
        )

    def _is_divergent(self, i: Instruction) -> bool:
        if i.opcode in SUBGROUP_ARITHMETIC or i.opcode == Op.GroupNonUniformBallotBitCount:
            return i.operands[1] != GROUP_OPERATIONS["Reduce"]
        if i.opcode in _SUBGROUP_OPERATIONS:
            return i.opcode not in _UNIFORM_RESULTS
        is_join = i.opcode == Op.Phi and i.home.id in self._joins
        return is_join or i.opcode in ATOMICS or self._has_divergent_operand(i)

    def _pass_arguments(self, call: Instruction) -> None:
        parameters = self._module.function(call.operands[0]).parameters
        for parameter, argument in zip(parameters, call.operands[1:], strict=True):
            if argument in self.divergent:
                self.divergent.add(parameter.result_id)
            elif parameter.result_id in self.divergent and is_pointer(self._module, argument):
                self.divergent.add(self._shader.address(argument).base)

    def _follow_branch(self, block: Block) -> None:
        splits = self._has_divergent_operand(block.terminator)
        if splits and block.is_selection_header:
            self.divergent_constructs.add(block)
            self._joins.add(block.merge_target)
        headers = self._shader.headers(block)
        for depth, header in enumerate(headers):
            for target in set(block.successors).intersection(header.merge_labels):
                if splits or not self.divergent_constructs.isdisjoint(headers[:depth]):
                    self._joins.add(target)
                    is_break = target == header.merge_target
                    self.divergent_constructs.update(headers[: depth + is_break])
