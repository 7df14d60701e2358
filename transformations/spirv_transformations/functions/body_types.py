"""Whether a new function fits the module that it is to join.

Deleting steps removes declarations and changes signatures; editing one swaps an id for another
of its type, or a type for its duplicate. Those are the faults sought here, along with
arithmetic on the wrong types.
"""

from collections.abc import Callable, Iterator

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability, is_entry_point
from spirv_ir.analysis.types import is_type, member_count, member_type, pointee_type, storage_class
from spirv_ir.enums import Capability, Scope, StorageClass
from spirv_ir.grammar import op_name
from spirv_ir.literals import word_count
from spirv_ir.opcodes import CONSTANTS
from spirv_transformations.common.operation_types import has_fitting_types
from spirv_transformations.common.values import returns_void
from spirv_transformations.functions.arguments import require_argument
from spirv_transformations.functions.body import Body
from spirv_transformations.preconditions import Inapplicable, require

_ORDERINGS = 0x1E  # the bits of memory semantics from Acquire to SequentiallyConsistent
_MEMORIES = 0xFC0  # those from UniformMemory to ImageMemory


class TypedBody:
    """Checks the types in a body against the module that it is to join."""

    def __init__(self, module: Module, body: Body) -> None:
        self.module = module
        self.body = body

    def check(self) -> None:
        self._check_references()
        for instruction in self.body.instructions:
            rule = _RULES.get(instruction.opcode)
            if (rule and not rule(self, instruction)) or not has_fitting_types(
                self, self.module.version, instruction
            ):
                result = f"%{instruction.result_id} = " if instruction.result_id else "an "
                raise Inapplicable(
                    f"{result}{op_name(instruction.opcode)} does not fit its operands"
                )

    def __getitem__(self, result_id: int) -> Instruction:
        return self.body.definitions.get(result_id) or self.module[result_id]

    def indexed_types(self, chain: Instruction) -> Iterator[int]:
        """The type that each index of an access chain goes into, and then the type reached."""
        type_id = self._pointee(chain.operands[0])
        for index in map(self.__getitem__, chain.operands[1:]):
            yield type_id
            self.module.expect(index.type_id, Op.TypeInt)
            composite = self.module.expect(type_id, *_INDEXED)
            if composite.opcode == Op.TypeStruct:
                if index.opcode != Op.Constant or index.operands[0] >= len(composite.operands):
                    raise Inapplicable(f"%{index.result_id} does not select a member of %{type_id}")
                type_id = composite.operands[index.operands[0]]
            else:
                type_id = composite.operands[0]
        yield type_id

    def _check_references(self) -> None:
        module = self.module
        for type_id in self.body.types:
            if not is_type(module, module[type_id].result_id):
                raise Inapplicable(f"%{type_id} is not a type")
        for value_id in self.body.values:
            value = self[value_id]
            is_visible = value.function in (None, self.body.function)
            if not (is_visible and value.type_id) or value.opcode == Op.Function:
                raise Inapplicable(f"%{value_id} is not a value that the function can use")

    def _types(self, value_ids: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(self[value_id].type_id for value_id in value_ids)

    def _pointee(self, pointer_id: int) -> int:
        pointer = self[pointer_id]
        require(pointer.opcode not in (Op.Undef, Op.ConstantNull), "a pointer points nowhere")
        return pointee_type(self.module, pointer.type_id)

    def _function(self, definition: Instruction) -> bool:
        signature = (definition.type_id, *(i.type_id for i in self.body.function.parameters))
        return self.module.expect(definition.operands[1], Op.TypeFunction).operands == signature

    def _call(self, call: Instruction) -> bool:
        module = self.module
        callee = module.function(call.operands[0])
        require(not is_entry_point(module, callee.id), "an entry point cannot be called")
        return_type, *parameter_types = module[callee.function_type].operands
        for argument, type_id in zip(call.operands[1:], parameter_types, strict=False):
            require_argument(module, self[argument], type_id)
        return call.type_id == return_type and len(call.operands) == 1 + len(parameter_types)

    def _return(self, instruction: Instruction) -> bool:
        function = self.body.function
        expected = () if returns_void(self.module, function) else (function.return_type,)
        return self._types(instruction.operands) == expected

    def _variable(self, variable: Instruction) -> bool:
        storage = storage_class(self.module, variable.type_id)
        return storage == variable.operands[0] == StorageClass.Function and all(
            initializer.type_id == pointee_type(self.module, variable.type_id)
            and initializer.opcode in CONSTANTS
            for initializer in map(self.__getitem__, variable.operands[1:])
        )

    def _load(self, load: Instruction) -> bool:
        return self._pointee(load.operands[0]) == load.type_id

    def _store(self, store: Instruction) -> bool:
        pointer, value = store.operands[:2]
        return (
            self._pointee(pointer) == self[value].type_id
            and storage_class(self.module, self[pointer].type_id) not in _READ_ONLY
        )

    def _copy_memory(self, copy: Instruction) -> bool:
        return self._pointee(copy.operands[0]) == self._pointee(copy.operands[1])

    def _access_chain(self, chain: Instruction) -> bool:
        *_, reached = self.indexed_types(chain)
        storage = storage_class(self.module, self[chain.operands[0]].type_id)
        return self.module.expect(chain.type_id, Op.TypePointer).operands == (storage, reached)

    def _choice(self, instruction: Instruction) -> bool:
        """Whether the types fit for an instruction whose result is one of its operands."""
        values = instruction.operands[_CHOICES[instruction.opcode]]
        return all(self[value].type_id == instruction.type_id for value in values)

    def _construct(self, construct: Instruction) -> bool:
        module, type_id = self.module, construct.type_id
        if module[type_id].opcode == Op.TypeVector:  # whose parts may be vectors too
            return True
        composite = module.expect(type_id, *_INDEXED)
        parts = self._types(construct.operands)
        if composite.opcode == Op.TypeStruct:
            return parts == composite.operands
        count = member_count(module, type_id) or len(parts)  # a specialised length is unknown
        return len(parts) == count and set(parts) == {composite.operands[0]}

    def _extract(self, extract: Instruction) -> bool:
        composite, *path = extract.operands
        return member_type(self.module, self[composite].type_id, path) == extract.type_id

    def _insert(self, insert: Instruction) -> bool:
        part = member_type(self.module, insert.type_id, insert.operands[2:])
        return self._types(insert.operands[:2]) == (part, insert.type_id)

    def _conditional(self, branch: Instruction) -> bool:
        self.module.expect(self[branch.operands[0]].type_id, Op.TypeBool)
        return self.module.version < (1, 6) or branch.operands[1] != branch.operands[2]

    def _switch(self, switch: Instruction) -> bool:
        width = self.module.expect(self[switch.operands[0]].type_id, Op.TypeInt).operands[0]
        return all(word_count(case) == (width + 31) // 32 for case in switch.operands[2::2])

    def _extended(self, instruction: Instruction) -> bool:
        return self.module[instruction.operands[0]].opcode == Op.ExtInstImport

    def _barrier(self, barrier: Instruction) -> bool:
        if any(self[operand].opcode != Op.Constant for operand in barrier.operands):
            return False
        *scopes, semantics = (self[operand].operands[0] for operand in barrier.operands)
        return (semantics & _ORDERINGS).bit_count() <= 1 and (
            (max(scopes) <= Scope.Invocation and not semantics & ~(_ORDERINGS | _MEMORIES))
            or has_capability(self.module, Capability.VulkanMemoryModel)
        )


_INDEXED = (Op.TypeStruct, Op.TypeArray, Op.TypeRuntimeArray, Op.TypeVector, Op.TypeMatrix)
_READ_ONLY = (StorageClass.UniformConstant, StorageClass.Input, StorageClass.PushConstant)
_CHOICES = {Op.CopyObject: slice(None), Op.Phi: slice(0, None, 2), Op.Select: slice(1, None)}
_RULES: dict[int, Callable[[TypedBody, Instruction], bool]] = {
    Op.Function: TypedBody._function,
    Op.FunctionCall: TypedBody._call,
    Op.Return: TypedBody._return,
    Op.ReturnValue: TypedBody._return,
    Op.Variable: TypedBody._variable,
    Op.Load: TypedBody._load,
    Op.Store: TypedBody._store,
    Op.CopyMemory: TypedBody._copy_memory,
    Op.AccessChain: TypedBody._access_chain,
    Op.InBoundsAccessChain: TypedBody._access_chain,
    **dict.fromkeys(_CHOICES, TypedBody._choice),
    Op.CompositeConstruct: TypedBody._construct,
    Op.CompositeExtract: TypedBody._extract,
    Op.CompositeInsert: TypedBody._insert,
    Op.BranchConditional: TypedBody._conditional,
    Op.Switch: TypedBody._switch,
    Op.ExtInst: TypedBody._extended,
    Op.ControlBarrier: TypedBody._barrier,
    Op.MemoryBarrier: TypedBody._barrier,
}
