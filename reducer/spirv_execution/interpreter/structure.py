"""The order in which a function's blocks run, and what its loops mean for its values."""

from functools import cached_property

from spirv_ir import Block, Function, Op


class Structure:
    """A function's blocks in an order in which each construct is a run, before its merge block.

    Always running the earliest block that lanes wait at makes them meet again at each merge.
    """

    def __init__(self, function: Function) -> None:
        self.function = function
        self.blocks = _structured_order(function)
        self.index = {block.id: index for index, block in enumerate(self.blocks)}
        self.loops = [
            range(index, self.index[block.merge_target])
            for index, block in enumerate(self.blocks)
            if block.is_loop_header
        ]
        """The blocks of each loop, outer loops first."""

    @cached_property
    def outliving(self) -> set[int]:
        """The ids that are used after the loop that defines them.

        A lane that has left the loop keeps its value of these while other lanes go round again.
        """
        ends = {index: loop.stop for loop in self.loops for index in loop}
        end_of = {
            instruction.result_id: end
            for index, end in ends.items()
            for instruction in self.blocks[index].instructions
            if instruction.result_id
        }
        found = set()
        for index, block in enumerate(self.blocks):
            for instruction in block.instructions:
                operands = instruction.operands
                for position in instruction.id_positions:
                    if (end := end_of.get(operands[position])) is None:
                        continue
                    is_phi = instruction.opcode == Op.Phi
                    if (self.index.get(operands[position + 1], 0) if is_phi else index) >= end:
                        found.add(operands[position])
        return found


def _structured_order(function: Function) -> list[Block]:
    """As `ControlFlow.structured_order`, whose library takes longer to load than most runs."""
    blocks = {block.id: block for block in function.blocks}
    finished, seen = [], {function.entry.id}
    path = [(function.entry, iter((*function.entry.merge_labels, *function.entry.successors)))]
    while path:
        label = next((label for label in path[-1][1] if label not in seen), None)
        if label is None:
            finished.append(path.pop()[0])
        else:
            seen.add(label)
            block = blocks[label]
            path.append((block, iter((*block.merge_labels, *block.successors))))
    return finished[::-1]
