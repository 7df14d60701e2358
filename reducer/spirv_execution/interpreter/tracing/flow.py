"""Which values may reach each instruction, as far as the module's text tells."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator
from functools import cache, cached_property

from spirv_execution.interpreter.loops.places import functions_from
from spirv_execution.interpreter.operations import HANDING_ON, RAY_QUERIES
from spirv_ir import Block, Function, Instruction, Module, Op
from spirv_ir.analysis.declarations import calls_to, decoration
from spirv_ir.analysis.graphs import closure
from spirv_ir.enums import Decoration, StorageClass
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import ATOMICS

_WRITES = (ATOMICS - {Op.AtomicLoad}) | {
    Op.Store,
    Op.CopyMemory,
    Op.ImageWrite,
    Op.CooperativeMatrixStoreKHR,
}
_CHANGING_A_QUERY = {each for each in RAY_QUERIES if not op_name(each).startswith("OpRayQueryGet")}
CALLS_WITH_PAYLOAD = (Op.TraceRayKHR, Op.ExecuteCallableKHR)
READS = (
    (ATOMICS - {Op.AtomicStore})
    | RAY_QUERIES
    | {Op.Load, Op.ImageRead, Op.CooperativeMatrixLoadKHR}
)
_HANDLES = (Op.TypePointer, Op.TypeImage, Op.TypeSampledImage)
_UNSHOWN = (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup)
_ADDRESSED = "memory behind an address"

Node = Hashable
"""An instruction, or the contents of a variable or a binding."""


class Flow:
    """Covers an entry point and its callees. It ignores order, and takes a variable as a whole.

    Given the labels of the blocks that `ran`, it leaves out all other code.
    """

    def __init__(
        self, module: Module, entry_function: int, ran: Container[int] | None = None
    ) -> None:
        self.module = module
        self._entry_function, self._ran = entry_function, ran
        self.variables_behind = cache(self._variables_behind)
        self.sources = cache(self._sources)
        self.guards = cache(self._guards)

    @cached_property
    def blocks(self) -> list[Block]:
        functions = functions_from(self.module, self._entry_function)
        return [b for f in functions for b in f.blocks if self._has_run(b)]

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [each for block in self.blocks for each in block.instructions]

    @cached_property
    def output_stores(self) -> list[Instruction]:
        return [each for each in self.instructions if is_output_store(self.module, each)]

    @cached_property
    def _writers(self) -> defaultdict[Node, list[Instruction]]:
        writers = defaultdict(list)
        for each in self.instructions:
            for pointer in _written_by(self.module, each):
                for memory in self._memories(pointer):
                    writers[memory].append(each)
        return writers

    def slice(self, roots: list[Instruction]) -> list[Instruction]:
        """The instructions and declarations whose values may reach these, the nearest first."""
        found: list[Node] = list(dict.fromkeys(roots))
        seen = set(found)
        for node in found:
            new = [each for each in self.sources(node) if each not in seen]
            seen.update(new)
            found += new
        return [each for each in found if isinstance(each, Instruction)]

    def stores_to(self, pointer: Instruction) -> list[Instruction]:
        """The instructions that may write the variable which a pointer is in."""
        return [
            each for memory in self._memories(pointer.result_id) for each in self._writers[memory]
        ]

    def stores_read_by(self, reader: Instruction) -> list[Instruction]:
        return [each for memory in self._read_by(reader) for each in self._writers[memory]]

    def calls(self, function: Function) -> list[Instruction]:
        return [call for call in calls_to(self.module, function.id) if self._has_run(call.home)]

    def arguments(self, parameter: Instruction) -> list[Instruction]:
        assert parameter.function
        place = 1 + parameter.position
        return [self.module[call.operands[place]] for call in self.calls(parameter.function)]

    def returns(self, call: Instruction) -> list[Instruction]:
        """The instructions that give a call its result."""
        blocks = self.module.function(call.operands[0]).blocks
        endings = (block.terminator for block in blocks if self._has_run(block))
        return [each for each in endings if each.opcode == Op.ReturnValue]

    def _has_run(self, block: Block) -> bool:
        return self._ran is None or block.id in self._ran

    def _sources(self, node: Node) -> list[Node]:
        module = self.module
        if not isinstance(node, Instruction):
            return list(self._writers[node])
        if node.opcode == Op.FunctionParameter:
            return list(self.arguments(node))
        if node.opcode == Op.FunctionCall:
            return list(self.returns(node))
        found: list[Node] = [module[each] for each in node.operand_ids if module[each].type_id]
        return list(dict.fromkeys(found + self._read_by(node)))

    def _read_by(self, instruction: Instruction) -> list[Node]:
        if instruction.opcode == Op.CopyMemory:
            return self._memories(instruction.operands[1])
        return self._memories(instruction.operands[0]) if instruction.opcode in READS else []

    def _guards(self, block: Block) -> list[Instruction]:
        """The branches that may decide whether a block runs, the nearest first."""
        found, function, label = [], block.function, block.id
        while (above := function.flow.dominators.parents.get(label, label)) != label:
            if len((guard := self.module.block(label := above)).successors) > 1:
                found.append(guard.terminator)
        for call in self.calls(function):
            found += self.guards(call.home)
        return list(dict.fromkeys(found))

    def _memories(self, pointer: int) -> list[Node]:
        variables = self.variables_behind(pointer)
        bindings = (
            decoration(self.module, each.result_id, Decoration.Binding) for each in variables
        )
        pairs = zip(bindings, variables, strict=True)
        return [binding or variable.result_id for binding, variable in pairs] or [_ADDRESSED]

    def _variables_behind(self, pointer: int) -> list[Instruction]:
        """The variables that a pointer or an image may be in. An address has none."""

        def origins(each: Instruction) -> Iterator[Instruction]:
            if each.opcode == Op.Load and self.module[each.type_id].opcode == Op.TypePointer:
                return
            pending = (
                [self.module[each.operands[0]]] if each.opcode == Op.Load else self.sources(each)
            )
            for source in pending:
                if isinstance(source, Instruction) and self._is_handle(source):
                    yield source

        return [
            each for each in closure([self.module[pointer]], origins) if each.opcode == Op.Variable
        ]

    def _is_handle(self, value: Instruction) -> bool:
        return bool(value.type_id) and self.module[value.type_id].opcode in _HANDLES


def is_output_store(module: Module, instruction: Instruction) -> bool:
    """Whether an instruction writes something that outlasts the run."""
    targets = map(module.type_of, _written_by(module, instruction))
    return instruction.opcode in HANDING_ON or any(
        held.opcode != Op.TypePointer or held.operands[0] not in _UNSHOWN for held in targets
    )


def _written_by(module: Module, instruction: Instruction) -> Iterator[int]:
    if instruction.opcode in _WRITES or instruction.opcode in _CHANGING_A_QUERY:
        yield instruction.operands[0]
    elif instruction.opcode in CALLS_WITH_PAYLOAD:
        yield instruction.operands[-1]
    elif instruction.opcode == Op.ExtInst:  # Modf and Frexp
        last = module[instruction.operand_ids[-1]]
        if last.type_id and module[last.type_id].opcode == Op.TypePointer:
            yield last.result_id
