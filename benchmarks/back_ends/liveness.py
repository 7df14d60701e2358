"""Live ranges and register pressure in one function, as a linear-scan allocator sees them."""

from itertools import accumulate

from benchmarks.back_ends.shader import Shader
from spirv_ir import Function, Instruction, Op


class Liveness:
    """A position counts the function's instructions, in structured order."""

    def __init__(self, shader: Shader, function: Function) -> None:
        self._shader, blocks = shader, shader.flows[function].reachable.values()
        code = [i for block in blocks for i in block.instructions]
        self.position = {i: n for n, i in enumerate(code)}
        self._loop_ends = {
            loop: self.position[block.terminator]
            for block in blocks
            for loop in shader.loops(block)
        }
        self.ends = {i: self._end(i) for i in code if shader.bits(i.type_id)}
        changes = [0] * (len(code) + 1)
        for value, end in self.ends.items():
            registers = -(-shader.bits(value.type_id) // 32)
            changes[self.position[value]] += registers
            changes[end] -= registers
        self.pressure = list(accumulate(changes))
        """The registers of 32 bits that are live after each position."""

    def live_after(self, position: int) -> list[Instruction]:
        return [value for value, end in self.ends.items() if self.position[value] <= position < end]

    def reads(self, value: Instruction) -> list[tuple[int, Instruction, int]]:
        """Each use as its position, its instruction and the operand's index."""
        return [
            (self.position[point], user, index)
            for user, index in self._shader.uses(value.result_id)
            if (point := self._point_of(user, index)) in self.position
        ]

    def _point_of(self, user: Instruction, index: int) -> Instruction:
        """A phi reads its operand at the end of the predecessor."""
        module = self._shader.module
        return module.block(user.operands[index + 1]).terminator if user.opcode == Op.Phi else user

    def _end(self, value: Instruction) -> int:
        end, own_loops = self.position[value], self._shader.loops(value.home)
        for position, user, index in self.reads(value):
            loops = self._shader.loops(self._point_of(user, index).home)
            end = max(end, position, *(self._loop_ends[h] for h in loops if h not in own_loops))
        return end
