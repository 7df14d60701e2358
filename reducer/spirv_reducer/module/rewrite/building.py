"""Adding constants and code to a module."""

from collections.abc import Iterable, Iterator

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.availability import first_insertion_point
from spirv_ir.analysis.types import member_count, member_type, vector_size
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_reducer.module.rewrite.replacements import FLOAT_ONES, declare, number_literal


def constant(module: Module, type_id: int, bits: Iterable[int] = ()) -> int:
    """The constant with these scalars, in the order of declaration. Those not given are zero."""
    return _constant(module, type_id, iter(bits))


def _constant(module: Module, type_id: int, bits: Iterator[int]) -> int:
    declaration = module[type_id]
    if declaration.opcode == Op.TypeBool:
        return declare(module, Op.ConstantTrue if next(bits, 0) else Op.ConstantFalse, type_id)
    if declaration.opcode in SCALAR_TYPES:
        return declare(module, Op.Constant, type_id, _literal(declaration, next(bits, 0)))
    own = [next(bits, 0) for _ in range(scalar_count(module, type_id))]
    if not any(own):
        return declare(module, Op.ConstantNull, type_id)
    rest = iter(own)
    members = [_constant(module, each, rest) for each in member_types(module, type_id)]
    return declare(module, Op.ConstantComposite, type_id, *members)


def _literal(scalar: Instruction, bits: int) -> int:
    """Returns the operand for these bits. A narrow signed integer is extended by its sign."""
    width = scalar.operands[0]
    bits &= (1 << width) - 1
    if scalar.opcode == Op.TypeInt and scalar.operands[1] and width < 32 and bits >> width - 1:
        bits |= (1 << 32) - (1 << width)
    return number_literal(scalar, bits)


def member_types(module: Module, type_id: int) -> list[int]:
    return [member_type(module, type_id, [n]) for n in range(member_count(module, type_id))]


def scalar_count(module: Module, type_id: int) -> int:
    declaration = module[type_id]
    if declaration.opcode in SCALAR_TYPES:
        return 1
    if declaration.opcode == Op.TypeStruct:
        return sum(scalar_count(module, each) for each in declaration.operands)
    count = member_count(module, type_id)
    return count and count * scalar_count(module, declaration.operands[0])


def index_of(module: Module, index_id: int) -> int | None:
    """The value of an integer constant that no specialisation can change. An OpUndef may be 0."""
    index = module[index_id]
    is_fixed = index.opcode in (Op.Constant, Op.ConstantNull, Op.Undef)
    return (*index.operands, 0)[0] if is_fixed else None


def point_after(value: Instruction) -> Instruction:
    """The first instruction before which code can use a value."""
    block = value.block or (value.function and value.function.entry)
    assert block
    if value.opcode in (Op.Phi, Op.FunctionParameter):
        return first_insertion_point(block.instructions)
    return block.instructions[value.position + 1]


class Builder:
    """Inserts code before one instruction."""

    def __init__(self, module: Module, point: Instruction) -> None:
        self.module = module
        self._point = point

    def value(self, opcode: int, type_id: int, *operands: int) -> int:
        instruction = Instruction(opcode, type_id, self.module.bound, operands)
        self.module.insert_before(self._point, instruction)
        return instruction.result_id

    def constant(self, type_id: int, bits: int) -> int:
        return constant(self.module, type_id, [bits])

    def store(self, pointer: int, value: int) -> Instruction:
        instruction = Instruction(Op.Store, operands=(pointer, value))
        self.module.insert_before(self._point, instruction)
        return instruction

    def pointer(self, variable: Instruction, path: Iterable[int], type_id: int) -> int:
        module = self.module
        integers = (i for i in module.def_use.declared_with(Op.TypeInt) if i.operands[0] == 32)
        types = sorted((i.result_id for i in integers), key=lambda each: each != type_id)
        index_type = types[0] if types else declare(module, Op.TypeInt, 0, 32, 1)
        indices = [constant(module, index_type, [index]) for index in path]
        pointer_type = declare(module, Op.TypePointer, 0, variable.operands[0], type_id)
        return self.value(Op.AccessChain, pointer_type, variable.result_id, *indices)

    def reinterpreted(self, value: int, type_id: int) -> int:
        """A scalar as one of another type: with the same bits, or for a boolean as 0 or 1."""
        module, own = self.module, self.module[value].type_id
        if own == type_id:
            return value
        if module[own].opcode == Op.TypeBool:
            return self.value(
                Op.Select, type_id, value, self._one(type_id), constant(module, type_id)
            )
        if module[type_id].opcode == Op.TypeBool:
            return self.value(Op.INotEqual, type_id, value, constant(module, own))
        return self.value(Op.Bitcast, type_id, value)

    def in_each_component(self, scalar: int, type_id: int) -> int:
        """A scalar as a value of this type, which may be a vector."""
        size = vector_size(self.module, type_id)
        return scalar if size == 1 else self.value(Op.CompositeConstruct, type_id, *[scalar] * size)

    def _one(self, type_id: int) -> int:
        scalar = self.module[type_id]
        bits = 1 if scalar.opcode == Op.TypeInt else FLOAT_ONES[scalar.operands[:1]]
        return constant(self.module, type_id, [bits])


def holds(module: Module, place_type: int, value_type: int) -> bool:
    """Whether `Builder.reinterpreted` goes both ways between two types, and loses nothing."""
    place, value = module[place_type], module[value_type]
    if place is value:
        return True
    is_alike = value.opcode == Op.TypeBool or (
        value.opcode == Op.TypeInt and value.operands[0] == place.operands[0]
    )
    return place.opcode == Op.TypeInt and place.operands[0] >= 32 and is_alike
