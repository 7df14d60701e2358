"""Which values may reach each instruction, as far as the module's text tells."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache

from spirv_execution.interpreter.loops.places import functions_from
from spirv_execution.interpreter.operations import HANDING_ON, RAY_QUERIES
from spirv_ir import Block, Instruction, Module, Op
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
    """Covers an entry point and its callees. It ignores order, and takes a variable as a whole."""

    def __init__(self, module: Module, entry_function: int) -> None:
        self.module = module
        self.blocks = [b for f in functions_from(module, entry_function) for b in f.blocks]
        self.instructions = [each for block in self.blocks for each in block.instructions]
        self.output_stores: list[Instruction] = []
        self._writers: defaultdict[Node, list[Instruction]] = defaultdict(list)
        self.variables_behind = cache(self._variables_behind)
        self.sources = cache(self._sources)
        self.guards = cache(self._guards)
        for each in self.instructions:
            if each.opcode in HANDING_ON:
                self.output_stores.append(each)
            for pointer in self._written_by(each):
                for memory in self._memories(pointer):
                    self._writers[memory].append(each)
                held = module.type_of(pointer)
                is_shown = held.opcode != Op.TypePointer or held.operands[0] not in _UNSHOWN
                if is_shown and each.opcode not in HANDING_ON:
                    self.output_stores.append(each)

    def slice(self, roots: list[Instruction]) -> list[Instruction]:
        """The instructions and declarations whose values may reach these, the nearest first."""
        found: list[Node] = list(dict.fromkeys(roots))
        seen = set(found)
        for node in found:
            new = [each for each in self.sources(node) if each not in seen]
            seen.update(new)
            found += new
        return [each for each in found if isinstance(each, Instruction)]

    def stores_to(self, variable: Instruction) -> list[Instruction]:
        return [
            each for memory in self._memories(variable.result_id) for each in self._writers[memory]
        ]

    def _sources(self, node: Node) -> list[Node]:
        module = self.module
        if not isinstance(node, Instruction):
            return list(self._writers[node])
        function = node.function
        if node.opcode == Op.FunctionParameter and function:
            place = 1 + function.parameters.index(node)
            return [module[call.operands[place]] for call in calls_to(module, function.id)]
        if node.opcode == Op.FunctionCall:
            endings = (block.terminator for block in module.function(node.operands[0]).blocks)
            return [each for each in endings if each.opcode == Op.ReturnValue]
        found: list[Node] = [module[each] for each in node.operand_ids if module[each].type_id]
        if node.opcode in READS or node.opcode == Op.CopyMemory:
            found += self._memories(node.operands[node.opcode == Op.CopyMemory])
        return list(dict.fromkeys(found))

    def _guards(self, block: Block) -> list[Instruction]:
        """The branches that may decide whether a block runs, the nearest first."""
        found, function, label = [], block.function, block.id
        while (above := function.flow.dominators.parents.get(label, label)) != label:
            if len((guard := self.module.block(label := above)).successors) > 1:
                found.append(guard.terminator)
        for call in calls_to(self.module, function.id):
            found += self.guards(call.home)
        return list(dict.fromkeys(found))

    def _written_by(self, instruction: Instruction) -> Iterator[int]:
        if instruction.opcode in _WRITES or instruction.opcode in _CHANGING_A_QUERY:
            yield instruction.operands[0]
        elif instruction.opcode in CALLS_WITH_PAYLOAD:
            yield instruction.operands[-1]
        elif instruction.opcode == Op.ExtInst:  # Modf and Frexp
            last = self.module[instruction.operand_ids[-1]]
            if last.type_id and self.module[last.type_id].opcode == Op.TypePointer:
                yield last.result_id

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
