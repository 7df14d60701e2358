"""A function's constructs, found without networkx, which takes longer to import than a run does."""

from functools import cached_property

from spirv_ir import Block
from spirv_ir.analysis.control_flow import ControlFlow
from spirv_ir.analysis.graphs import closure


class Flow(ControlFlow[Block]):
    @cached_property
    def structured_order(self) -> list[int]:
        edges, seen, finished = dict(self.structural_edges), {self.entry}, []
        path = [(self.entry, iter(edges[self.entry]))]
        while path:
            if target := next((each for each in path[-1][1] if each not in seen), 0):
                seen.add(target)
                path.append((target, iter(edges[target])))
            else:
                finished.append(path.pop()[0])
        return finished[::-1]

    @cached_property
    def reachable(self) -> dict[int, Block]:
        """The blocks that can run, in structured order."""
        found = closure([self.entry], lambda label: self.blocks[label].successors)
        return {label: self.blocks[label] for label in self.structured_order if label in found}

    @cached_property
    def predecessors(self) -> dict[int, list[int]]:
        found = {label: [] for label in self.blocks}
        for label, targets in self.edges:
            for target in set(targets):
                found[target].append(label)
        return found

    @cached_property
    def headers(self) -> dict[int, tuple[Block, ...]]:
        """Those around each block, the innermost first. A loop's header is in its loop."""
        found = {0: ()}
        for label in self.structured_order:
            outer, block = self.blocks.get(self.nesting(label).construct), self.blocks[label]
            around = found[outer.id] if outer else ()
            around = (outer, *around) if outer and not outer.is_loop_header else around
            found[label] = (block, *around) if block.is_loop_header else around
        return found
