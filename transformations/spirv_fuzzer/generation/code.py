"""Writes the instructions and blocks of one function, and places its OpPhi instructions."""

from collections.abc import Sequence

import attrs

from spirv_fuzzer.generation.declarations import Declarations, Record
from spirv_fuzzer.generation.names import GLSL
from spirv_fuzzer.generation.values import Range, Type, Value, hull
from spirv_ir import Op
from spirv_ir.enums import StorageClass
from spirv_ir.grammar import EXTENDED_SETS

# A core opcode, or the name of an instruction of GLSL.std.450.
Operation = int | str


@attrs.define(eq=False)
class Variable:
    """Something that holds a value: memory, or else (an SSA variable) a succession of ids."""

    type: Type
    pointer: int = 0
    storage: int = StorageClass.Function
    path: tuple[int, ...] = ()  # index ids that lead from `pointer` to the variable
    is_writable: bool = True
    is_borrowed: bool = False  # its memory outlives it, so it need not be output as its scope ends
    is_access_chain: bool = False
    is_unread: bool = True  # since the latest write, in the order of the text
    is_uniform: bool = False  # where the workgroup is converged, all of it holds the same value
    known_range: Range | None = None


@attrs.define(eq=False)
class Label:
    """A block that is still to be written, with the edges that lead to it so far."""

    id: int
    variables: list[Variable]  # the SSA variables that are in scope there
    edges: dict[int, dict[Variable, Value]] = attrs.Factory(dict)


class Code:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        self.block = declarations.fresh_id()  # 0 after a terminator
        self.entry: list[Record] = [(Op.Label, 0, self.block, [])]
        self.body: list[Record] = []
        self.ssa: dict[Variable, Value] = {}
        self.repeats = 1  # how often the current block may run in one call
        self.cost = 0  # about how many instructions one call may run

    def add(self, opcode: int, *operands: int) -> None:
        self.body.append((opcode, 0, 0, list(operands)))
        self.cost += self.repeats

    def define(self, opcode: int, type_id: int, *operands: int) -> int:
        result = self._declarations.fresh_id()
        self.body.append((opcode, type_id, result, list(operands)))
        self.cost += self.repeats
        return result

    def emit(
        self, operation: Operation, type_: Type, *operands: Value | int, known: Range | None = None
    ) -> Value:
        """Adds an instruction. A `known` range that overflows the type says nothing."""
        words = [operand if isinstance(operand, int) else operand.id for operand in operands]
        if isinstance(operation, str):
            words[:0] = self._declarations.glsl, EXTENDED_SETS[GLSL].numbers[operation]
            operation = Op.ExtInst
        result = self.define(operation, self._declarations.type_id(type_), *words)
        low, high = type_.full_range
        if known and low <= known[0] and known[1] <= high:
            low, high = known
        return Value(result, type_, low, high)

    def allocate(self, type_: Type, *initializer: int) -> int:
        result = self._declarations.fresh_id()
        type_id = self._declarations.pointer_id(StorageClass.Function, type_)
        self.entry.append((Op.Variable, type_id, result, [StorageClass.Function, *initializer]))
        return result

    def label(self) -> Label:
        return Label(self._declarations.fresh_id(), list(self.ssa))

    def terminate(self, opcode: int, *operands: int, targets: Sequence[Label] = ()) -> None:
        self.add(opcode, *operands)
        for target in targets:
            target.edges[self.block] = dict(self.ssa)
        self.block = 0

    def branch(self, target: Label) -> None:
        """Branches, unless the block has already ended."""
        if self.block:
            self.terminate(Op.Branch, target.id, targets=[target])

    def branch_if(self, condition: Value, then: Label, otherwise: Label) -> None:
        operands = condition.id, then.id, otherwise.id
        self.terminate(Op.BranchConditional, *operands, targets=[then, otherwise])

    def begin(self, label: Label) -> None:
        """Starts a block that all its edges already lead to. One with no edge ends at once."""
        self.begin_unjoined(label)
        if not label.edges:
            self.terminate(Op.Unreachable)
            return
        self.ssa = {}
        for variable in label.variables:
            values = [edge[variable] for edge in label.edges.values()]
            if any(value.id != values[0].id for value in values):
                pairs = zip(values, label.edges, strict=True)
                operands = [word for value, block in pairs for word in (value.id, block)]
                self.ssa[variable] = self.emit(
                    Op.Phi, variable.type, *operands, known=hull(*values)
                )
            else:
                self.ssa[variable] = Value(values[0].id, variable.type, *hull(*values))

    def begin_unjoined(self, label: Label) -> None:
        self.body.append((Op.Label, 0, label.id, []))
        self.block = label.id

    def begin_loop(self, header: Label, carried: Sequence[Variable]) -> dict[Variable, list[int]]:
        """Branches to a loop header and starts it. Returns the operands of each OpPhi."""
        before = self.block
        self.branch(header)
        self.begin_unjoined(header)
        phis = {}
        for variable in carried:
            self.ssa[variable] = self.emit(Op.Phi, variable.type, self.ssa[variable], before)
            phis[variable] = self.body[-1][3]
        return phis
