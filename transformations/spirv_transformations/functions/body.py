"""A function that is in no module yet, and the rules that it must meet on its own."""

from collections.abc import Iterable, Sequence

from spirv_ir import Block, Function, Instruction, Op, Section
from spirv_ir.analysis.graphs import DominatorTree, digraph, reverse_postorder
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import CONSTANTS, MERGES, TERMINATORS, TYPES
from spirv_ir.sections import section_for
from spirv_transformations.preconditions import Inapplicable, require

_NOT_IN_BLOCKS = TYPES | CONSTANTS | {Op.Function, Op.FunctionParameter, Op.FunctionEnd, Op.Label}
_BRANCHES_AFTER = {
    Op.SelectionMerge: (Op.BranchConditional, Op.Switch),
    Op.LoopMerge: (Op.Branch, Op.BranchConditional),
}


class Body:
    """Holds a well-formed function, or raises `Inapplicable`. Modules only get copies of it."""

    def __init__(self, instructions: Sequence[Instruction]) -> None:
        self.instructions = instructions
        self.function = _assemble(instructions)
        self.definitions = {i.result_id: i for i in instructions if i.result_id}
        self.types = sorted({i.type_id for i in instructions} - {0})
        self.values = sorted({value for i in instructions for value in _values(i)})
        """The operands that must be values, whether the function or the module defines them."""
        self._check_labels()
        for block in self.function.blocks:
            _check_layout(block)
        self._check_phis()
        self.check_dominance(self.function.flow.dominators)
        self.back_edges = self._find_back_edges()
        """For each loop that can repeat, by its header, the block that branches back."""

    def check_dominance(self, dominators: DominatorTree) -> None:
        """Checks that each definition precedes its uses, on every path and in the layout."""
        seen: set[int] = set()
        for user in self.instructions:
            here = user.block.id if user.block else 0
            if user.opcode == Op.Label and here in dominators.parents:
                require(dominators.parents[here] in seen, "a block precedes its dominator")
            for position in user.id_positions:
                value = self.definitions.get(user.operands[position])
                if value is None or value.block is None or value.opcode == Op.Label:
                    continue
                where = user.operands[position + 1] if user.opcode == Op.Phi else here
                if (user.opcode != Op.Phi and value.result_id not in seen) or (
                    where in dominators and not dominators.dominates(value.block.id, where)
                ):
                    raise Inapplicable(f"%{value.result_id} does not dominate its uses")
            seen.add(user.result_id)

    def _check_labels(self) -> None:
        blocks = self.function.flow.blocks
        for instruction in self.instructions:
            for label in instruction.labels:
                if label not in blocks or label == self.function.entry.id:
                    raise Inapplicable(f"%{label} is not a block that the function can branch to")
        merges = [block.merge_target for block in blocks.values() if block.merge]
        require(len(set(merges)) == len(merges), "two headers share a merge block")

    def _check_phis(self) -> None:
        graph = digraph(self.function.flow.edges)
        for block in self.function.blocks:
            for phi in block.phis:
                if sorted(phi.operands[1::2]) != sorted(graph.predecessors(block.id)):
                    raise Inapplicable(f"%{phi.result_id} does not have one value per predecessor")

    def _find_back_edges(self) -> dict[Block, Block]:
        flow, back_edges = self.function.flow, {}
        places = {label: place for place, label in enumerate(reverse_postorder(flow.edges))}
        for source, target in digraph(flow.edges).edges:
            if flow.dominates(target, source):
                header = flow.blocks[target]
                require(header.is_loop_header, f"%{target} begins a loop but is no loop header")
                require(header not in back_edges, f"the loop %{target} has two back edges")
                back_edges[header] = flow.blocks[source]
            elif source in places:
                require(places[source] < places[target], "a cycle of blocks has no header")
        return back_edges


def _values(instruction: Instruction) -> Iterable[int]:
    """The ids among the operands, apart from labels, types, callees and instruction sets."""
    if instruction.opcode == Op.Phi:
        return instruction.operands[::2]
    if instruction.opcode in (Op.Function, Op.FunctionCall, Op.ExtInst):
        return instruction.operand_ids[1:]
    if instruction.opcode in (Op.BranchConditional, Op.Switch):
        return instruction.operands[:1]
    return () if instruction.labels else instruction.operand_ids


def _assemble(instructions: Sequence[Instruction]) -> Function:
    require(
        instructions
        and instructions[0].opcode == Op.Function
        and instructions[-1].opcode == Op.FunctionEnd,
        "the instructions do not run from OpFunction to OpFunctionEnd",
    )
    function = Function(instructions[0])
    for instruction in instructions[1:-1]:
        if instruction.opcode == Op.Label:
            function.blocks.append(Block(instruction))
            function.blocks[-1].enclosing_function = function
            continue
        container = function.blocks[-1] if function.blocks else function
        container.instructions.append(instruction)
        instruction.parent = container
    require(function.blocks, "the function has no block")
    for parameter in function.parameters:
        require(parameter.opcode == Op.FunctionParameter, "an instruction is in no block")
    for block in function.blocks:
        if not block.instructions or block.terminator.opcode not in TERMINATORS:
            raise Inapplicable(f"block %{block.id} has no terminator")
    return function


def _check_layout(block: Block) -> None:
    leading = Op.Variable if block is block.function.entry else Op.Phi
    previous = leading
    for instruction in block.instructions[:-1]:
        opcode = instruction.opcode
        if opcode in (Op.Variable, Op.Phi):
            in_place = opcode == previous == leading
        elif opcode in MERGES:
            in_place = (
                instruction is block.merge and block.terminator.opcode in _BRANCHES_AFTER[opcode]
            )
        else:
            in_place = _is_ordinary(opcode)
        if not in_place:
            raise Inapplicable(f"an {op_name(opcode)} is out of place in block %{block.id}")
        previous = opcode


def _is_ordinary(opcode: int) -> bool:
    return not (
        opcode in _NOT_IN_BLOCKS
        or opcode in TERMINATORS
        or opcode in (Op.Line, Op.NoLine)  # which spirv-fuzz leaves out of its steps
        or section_for(opcode) != Section.GLOBALS
    )
