"""Giving values to specialisation constants, alike for the interpreter and for a driver."""

import struct
from collections import defaultdict
from collections.abc import Mapping

from spirv_execution.interface.inputs import Value
from spirv_execution.interface.shapes import Scalar, shape_of
from spirv_execution.interface.values import packed
from spirv_ir import Instruction, Module, Op, Section, from_binary
from spirv_ir.enums import Decoration

Settings = tuple[tuple[int, bytes], ...]
"""Each `SpecId` that is set, with the bytes of its value."""

_BOOLEAN = Scalar("I")  # a VkBool32


def constants_of(module: Module) -> dict[int, list[Instruction]]:
    """The constants that each `SpecId` sets."""
    found = defaultdict(list)
    for each in module.section(Section.ANNOTATIONS):
        if each.opcode == Op.Decorate and each.operands[1] == Decoration.SpecId:
            found[each.operands[2]].append(module[each.operands[0]])
    return dict(sorted(found.items()))


def scalar_of(module: Module, constant: Instruction) -> Scalar:
    if constant.opcode != Op.SpecConstant:
        return _BOOLEAN
    scalar = shape_of(module, constant.type_id)
    assert isinstance(scalar, Scalar)
    return scalar


def default_of(module: Module, constant: Instruction) -> bytes:
    size = scalar_of(module, constant).size
    if constant.opcode != Op.SpecConstant:
        return (constant.opcode == Op.SpecConstantTrue).to_bytes(size, "little")
    return (constant.operands[0] % (1 << 8 * size)).to_bytes(size, "little")


def settings_for(module: Module, values: Mapping[int, Value]) -> Settings:
    """The values that fit the module, and one for each `SpecId` whose defaults disagree.

    An application always sets such an id. The smaller default is the 1 that compilers give to a
    workgroup's size, so the larger is what the author meant.
    """
    settings = {}
    for number, constants in constants_of(module).items():
        defaults = {default_of(module, each) for each in constants}
        if number in values and (bits := bits_for(module, constants, values[number])):
            settings[number] = bits
        elif len(defaults) > 1 and len(set(map(len, defaults))) == 1:
            settings[number] = max(defaults, key=lambda bits: bits[::-1])
    return tuple(settings.items())


def bits_for(module: Module, constants: list[Instruction], value: Value) -> bytes | None:
    """What a driver is given for the constants of one id, if the value suits them all."""
    try:
        bits, *others = {packed(scalar_of(module, each), value) for each in constants}
    except (struct.error, OverflowError):
        return None
    has_boolean = any(each.opcode != Op.SpecConstant for each in constants)
    return None if others or (has_boolean and int.from_bytes(bits, "little") > 1) else bits


def specialised(data: bytes, settings: Settings) -> Module:
    """The module with these values as its defaults. Its ids and positions stay as they are."""
    specialise(module := from_binary(data), settings)
    return module


def specialise(module: Module, settings: Settings) -> None:
    constants = constants_of(module)
    for number, bits in settings:
        for constant in constants[number]:
            if constant.opcode != Op.SpecConstant:
                opcode = Op.SpecConstantTrue if any(bits) else Op.SpecConstantFalse
                module.update(constant, opcode=opcode)
                continue
            scalar = scalar_of(module, constant)
            value = int.from_bytes(bits, "little", signed=scalar.is_signed and not scalar.is_float)
            module.set_operand(constant, 0, value % 256 ** max(4, scalar.size))
