"""Which instructions of a small module give the values of its outputs, and which only steer."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import calls_to
from spirv_ir.analysis.graphs import closure
from spirv_ir.analysis.types import is_pointer, storage_class
from spirv_ir.enums import StorageClass
from spirv_ir.grammar import op_name
from spirv_ir.opcodes import ACCESS_CHAINS, ATOMICS, BRANCHES, MERGES, RETURNS

_INTERNAL = (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup)
_WRITES = {Op.Store, Op.CopyMemory, *ATOMICS} - {Op.AtomicLoad}
_STEERING = BRANCHES | MERGES | RETURNS | {Op.Unreachable}
# For these, the other operands only say where a value comes from or goes to.
_DATA_OPERANDS: dict[int, slice] = {
    **dict.fromkeys((*ACCESS_CHAINS, Op.VectorExtractDynamic, Op.ImageTexelPointer), slice(1)),
    **dict.fromkeys((Op.ConvertUToPtr, Op.BranchConditional, Op.Switch), slice(0)),
    Op.VectorInsertDynamic: slice(2),
    Op.Select: slice(1, 3),
    Op.ImageWrite: slice(0, 3, 2),
}
_FROM_ANOTHER_LANE = ("Shuffle", "Broadcast", "Rotate")


class Dependence:
    """It takes no account of order: a load depends on each store to its variable."""

    def __init__(self, module: Module, is_all_live: bool = False, shown: int = 0) -> None:
        """With `is_all_live`, unused values count as outputs, since a compiler reads them too.

        The value that is `shown` counts as one however it gets there, as by a selection.
        """
        self.module = module
        self.code = code_of(module)
        self._writes = [each for each in self.code if each.opcode in _WRITES]
        outputs = [each for each in self.code if is_output(module, each)]
        outputs += [module[shown]] if shown else []
        if is_all_live:
            outputs += (i for i in self.code if i.opcode in _WRITES or self._is_unused(i))
        self.data = closure(outputs, lambda each: self._sources(each, is_data_only=True))
        """The instructions whose values flow into an output."""
        blocks = [block for function in module.functions for block in function.blocks]
        homes = {each.block for each in self.data}
        homes.update(each.block for each in self.code if _is_effect(each))
        before = closure(filter(None, homes), lambda b: (p for p in blocks if b.id in p.successors))
        self.branching = [
            block
            for block in blocks
            if is_all_live or any(module.block(each) in before for each in block.successors)
        ]
        """The blocks whose branches can still matter to an output."""
        effects = [each for each in self.code if _is_effect(each)]
        effects += (block.terminator for block in self.branching)
        self.live = closure([*outputs, *effects], self._sources)
        steering = (
            source
            for each in self.live
            for source in set(self._sources(each)) - set(self._sources(each, is_data_only=True))
        )
        self.control = closure(steering, self._sources)
        """Those whose values decide a branch, an address or a lane."""

    def slice_of(self, value: Instruction) -> dict[Instruction, None]:
        return closure([value], self._sources)

    def leading_to(self, values: list[Instruction]) -> dict[Instruction, None]:
        return closure((source for each in values for source in self._sources(each)), self._sources)

    def _is_unused(self, value: Instruction) -> bool:
        return bool(value.type_id) and not any(u.block for u in self.module.users(value.result_id))

    def _sources(self, each: Instruction, is_data_only: bool = False) -> Iterator[Instruction]:
        module, operands = self.module, each.operand_ids
        if each.opcode == Op.Function:
            blocks = module.function(each.result_id).blocks
            yield from (b.terminator for b in blocks if b.terminator.opcode == Op.ReturnValue)
        elif each.opcode == Op.FunctionParameter:
            yield from map(module.__getitem__, arguments_for(module, each))
        elif each.opcode in (Op.Load, Op.CopyMemory) or each.opcode in ATOMICS:
            read = variable_of(module, operands[each.opcode == Op.CopyMemory])
            for write in self._writes:
                written = variable_of(module, write.operands[0])
                if read is written or Op.FunctionParameter in (read.opcode, written.opcode):
                    yield write
        used = operands[_data_operands(each)] if is_data_only else operands
        yield from (source for source in map(module.get, used) if source and source.type_id)


def code_of(module: Module) -> list[Instruction]:
    return [i for f in module.functions for block in f.blocks for i in block.instructions]


def is_output(module: Module, instruction: Instruction) -> bool:
    """Whether it writes to memory that lasts beyond the run."""
    if instruction.opcode not in _WRITES:
        return instruction.opcode == Op.ImageWrite
    return storage_class(module, module[instruction.operands[0]].type_id) not in _INTERNAL


def arguments_for(module: Module, parameter: Instruction) -> list[int]:
    """What each call passes for a parameter."""
    assert parameter.function
    number = 1 + parameter.function.parameters.index(parameter)
    return [call.operands[number] for call in calls_to(module, parameter.function.id)]


def is_in_loop(instruction: Instruction) -> bool:
    block = instruction.home
    return bool(block.is_loop_header or block.flow.nesting(block.id).loop)


def variable_of(module: Module, pointer: int) -> Instruction:
    """The variable that a pointer leads into, or else the parameter or value that it is from."""
    found = module[pointer]
    while found.opcode in (*ACCESS_CHAINS, Op.CopyObject) and is_pointer(module, found.operands[0]):
        found = module[found.operands[0]]
    return found


def _is_effect(instruction: Instruction) -> bool:
    """Whether it acts in another way than by a value, a write or a branch, as a barrier does."""
    opcode = instruction.opcode
    return opcode == Op.FunctionCall or not (instruction.result_id or opcode in _WRITES | _STEERING)


def _data_operands(instruction: Instruction) -> slice:
    name = op_name(instruction.opcode)
    if instruction.opcode in _DATA_OPERANDS:
        return _DATA_OPERANDS[instruction.opcode]
    if name.startswith("OpGroupNonUniform") and any(map(name.__contains__, _FROM_ANOTHER_LANE)):
        return slice(1, 2)
    return slice(1) if name.startswith("OpImage") else slice(None)
