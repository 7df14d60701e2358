"""The part of a module outside its functions: ids, types, constants and decorations."""

import itertools
import struct
from collections.abc import Sequence

from spirv_fuzzer.generation import layouts
from spirv_fuzzer.generation.names import GLSL
from spirv_fuzzer.generation.values import UINT, Type, Value, hull
from spirv_ir import Module, Op, to_binary
from spirv_ir.analysis.types import ARITHMETIC_CAPABILITIES
from spirv_ir.building import ModuleBuilder
from spirv_ir.enums import AddressingModel, Capability, Decoration, MemoryModel, StorageClass
from spirv_ir.grammar import ENUMS, Entry
from spirv_ir.literals import Literal, string_literal

# Opcode, result type, result id and operands. An OpPhi in a loop header gains operands later.
Record = tuple[int, int, int, list[int]]

_FLOAT_CODES = {16: "<e", 32: "<f", 64: "<d"}
_LATEST_MINOR_VERSION = 3  # that Vulkan 1.1 takes


class Declarations:
    """Declares each type and constant once, when it is first needed."""

    def __init__(self) -> None:
        self.fresh_id = itertools.count(1).__next__
        self.records: list[Record] = []
        self._types: dict[Type, int] = {}
        self._shared: dict[tuple[int, ...], int] = {}
        self.minor_version = 0
        self.interface: list[int] = []  # the entry point's inputs and outputs
        self._bindings = itertools.count().__next__
        self._enabled: set[tuple[int, int]] = set()
        self.require(Capability.Shader)
        self.glsl = self.define(Op.ExtInstImport, 0, string_literal(GLSL))

    def require(self, capability: int) -> None:
        self._enable(Op.Capability, capability)
        self.make_available(ENUMS["Capability"][capability])

    def make_available(self, entry: Entry) -> None:
        """Raises the version, or declares an extension, as the grammar asks for."""
        if entry.extensions and not 0 < entry.minor_version <= _LATEST_MINOR_VERSION:
            self._enable(Op.Extension, string_literal(entry.extensions[-1]))
        else:
            self.minor_version = max(self.minor_version, entry.minor_version)

    def _enable(self, opcode: int, operand: int) -> None:
        if (opcode, operand) not in self._enabled:
            self._enabled.add((opcode, operand))
            self.add(opcode, operand)

    def variable(self, storage: int, type_id: int, *decorations: tuple[int, ...]) -> int:
        """A variable outside the functions."""
        self.make_available(ENUMS["StorageClass"][storage])
        pointer_type = self.find_or_define(Op.TypePointer, 0, storage, type_id)
        result = self.define(Op.Variable, pointer_type, storage)
        for decoration in decorations:
            self.add(Op.Decorate, result, *decoration)
        if storage in (StorageClass.Input, StorageClass.Output):
            self.interface.append(result)
        return result

    def next_binding(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """The decorations that put a variable at a binding of its own."""
        return (Decoration.DescriptorSet, 0), (Decoration.Binding, self._bindings())

    def add(self, opcode: int, *operands: int) -> None:
        self.records.append((opcode, 0, 0, list(operands)))

    def define(self, opcode: int, type_id: int, *operands: int) -> int:
        result = self.fresh_id()
        self.records.append((opcode, type_id, result, list(operands)))
        return result

    def find_or_define(self, opcode: int, type_id: int, *operands: int) -> int:
        key = (opcode, type_id, *operands)
        if key not in self._shared:
            self._shared[key] = self.define(*key)
        return self._shared[key]

    def type_id(self, type_: Type) -> int:
        found = self._types.get(type_)
        if found is None and type_.opcode == Op.TypePointer:
            return self.pointer_id(StorageClass.PhysicalStorageBuffer, type_.members[0])
        if found is None:
            found = self._types[type_] = self.distinct_type_id(type_)
        return found

    def distinct_type_id(self, type_: Type) -> int:
        """Declares a type anew, as a block must be if it is to have decorations of its own."""
        result = self.define(type_.opcode, 0, *self._operands(type_))
        if capability := ARITHMETIC_CAPABILITIES.get((type_.opcode, type_.width)):
            self.require(capability)
        for decoration in layouts.decorations(result, type_) if type_.in_buffer else ():
            self.add(*decoration)
        return result

    def pointer_id(self, storage: int, type_: Type) -> int:
        return self.find_or_define(Op.TypePointer, 0, storage, self.type_id(type_))

    def constant(self, type_: Type, number: float) -> Value:
        """A constant with this number in every component. Integers wrap."""
        if type_.members:
            return self.composite(type_, [self.constant(m, number) for m in type_.members])
        type_id = self.type_id(type_)
        if type_.opcode == Op.TypeBool:
            opcode = Op.ConstantTrue if number else Op.ConstantFalse
            return Value(self.find_or_define(opcode, type_id), type_, 0, 0, True)
        if type_.opcode == Op.TypeFloat:
            data = struct.pack(_FLOAT_CODES[type_.width], number)
            bits = literal(type_, int.from_bytes(data, "little"))
            return Value(self.find_or_define(Op.Constant, type_id, bits), type_, 0, 0, True)
        wrapped = type_.wrap(int(number))
        result = self.find_or_define(Op.Constant, type_id, literal(type_, wrapped))
        return Value(result, type_, wrapped, wrapped, True)

    def composite(self, type_: Type, parts: Sequence[Value]) -> Value:
        ids = [part.id for part in parts]
        result = self.find_or_define(Op.ConstantComposite, self.type_id(type_), *ids)
        return Value(result, type_, *hull(*parts), True)

    def to_binary(self, code: Sequence[Record]) -> bytes:
        builder = ModuleBuilder(Module((1, self.minor_version), 0, 0))
        addressing: int = AddressingModel.Logical
        if (Op.Capability, Capability.PhysicalStorageBufferAddresses) in self._enabled:
            addressing = AddressingModel.PhysicalStorageBuffer64
        builder.add(Op.MemoryModel, 0, 0, (addressing, MemoryModel.GLSL450))
        for opcode, type_id, result, operands in (*self.records, *code):
            builder.add(opcode, type_id, result, tuple(operands))
        return to_binary(builder.finish())

    def _operands(self, type_: Type) -> list[int]:
        distinct = type_.members if type_.opcode == Op.TypeStruct else type_.members[:1]
        members = [self.type_id(member) for member in distinct]
        match type_.opcode:
            case Op.TypeInt:
                return [type_.width, int(type_.signed)]
            case Op.TypeFloat:
                return [type_.width]
            case Op.TypeVector | Op.TypeMatrix:
                return [members[0], len(type_.members)]
            case Op.TypeArray:
                return [members[0], self.constant(UINT, len(type_.members)).id]
        return members


def literal(type_: Type, number: int) -> int:
    """An integer as an operand. Narrow ones are sign-extended only if their type is signed."""
    if type_.width == 64:
        return Literal(number % 2**64, 2)
    return type_.wrap(number) % 2**32 if type_.signed else number % (1 << type_.width)
