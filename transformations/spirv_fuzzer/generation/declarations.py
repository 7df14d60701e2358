"""The part of a module outside its functions: ids, types, constants and decorations."""

import itertools
import struct
from collections.abc import Sequence

from spirv_fuzzer.generation.values import UINT, Type, Value, hull
from spirv_ir import Module, Op, to_binary
from spirv_ir.building import ModuleBuilder
from spirv_ir.enums import AddressingModel, Capability, Decoration, MemoryModel
from spirv_ir.literals import Literal, string_literal

# Opcode, result type, result id and operands. An OpPhi in a loop header gains operands later.
Record = tuple[int, int, int, list[int]]

_CAPABILITIES = {8: Capability.Int8, 16: Capability.Int16, 64: Capability.Int64}


class Declarations:
    """Declares each type and constant once, when it is first needed."""

    def __init__(self) -> None:
        self.fresh_id = itertools.count(1).__next__
        self.records: list[Record] = []
        self._types: dict[Type, int] = {}
        self._shared: dict[tuple[int, ...], int] = {}
        self.add(Op.Capability, Capability.Shader)
        self.glsl = self.define(Op.ExtInstImport, 0, string_literal("GLSL.std.450"))
        self.add(Op.MemoryModel, AddressingModel.Logical, MemoryModel.GLSL450)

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
        if found is None:
            found = self._types[type_] = self.define(type_.opcode, 0, *self._operands(type_))
            if type_.width in _CAPABILITIES and type_.opcode == Op.TypeInt:
                if type_.with_sign(not type_.signed) not in self._types:
                    self.add(Op.Capability, _CAPABILITIES[type_.width])
            elif type_.in_buffer:
                self._lay_out(found, type_)
        return found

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
            bits = int.from_bytes(struct.pack("<f", number), "little")
            return Value(self.find_or_define(Op.Constant, type_id, bits), type_, 0, 0, True)
        wrapped = type_.wrap(int(number))
        result = self.find_or_define(Op.Constant, type_id, literal(type_, wrapped))
        return Value(result, type_, wrapped, wrapped, True)

    def composite(self, type_: Type, parts: Sequence[Value]) -> Value:
        ids = [part.id for part in parts]
        result = self.find_or_define(Op.ConstantComposite, self.type_id(type_), *ids)
        return Value(result, type_, *hull(*parts), True)

    def to_binary(self, version: tuple[int, int], code: Sequence[Record]) -> bytes:
        builder = ModuleBuilder(Module(version, 0, 0))
        for opcode, type_id, result, operands in (*self.records, *code):
            builder.add(opcode, type_id, result, tuple(operands))
        return to_binary(builder.finish())

    def _operands(self, type_: Type) -> list[int]:
        members = [self.type_id(member) for member in type_.members]
        match type_.opcode:
            case Op.TypeInt:
                return [type_.width, int(type_.signed)]
            case Op.TypeFloat:
                return [type_.width]
            case Op.TypeVector | Op.TypeMatrix:
                return [members[0], len(members)]
            case Op.TypeArray:
                return [members[0], self.constant(UINT, len(members)).id]
        return members

    def _lay_out(self, type_id: int, type_: Type) -> None:
        """Packs 32-bit scalars tightly; the buffer's members are ordered to stay aligned."""
        sizes = [4 * member.scalar_count for member in type_.members]
        if type_.opcode == Op.TypeArray:
            self.add(Op.Decorate, type_id, Decoration.ArrayStride, sizes[0])
            return
        for index in range(len(sizes)):
            self.add(Op.MemberDecorate, type_id, index, Decoration.Offset, sum(sizes[:index]))


def literal(type_: Type, number: int) -> int:
    """An integer as an operand. Narrow ones are sign-extended only if their type is signed."""
    if type_.width == 64:
        return Literal(number % 2**64, 2)
    return type_.wrap(number) % 2**32 if type_.signed else number % (1 << type_.width)
