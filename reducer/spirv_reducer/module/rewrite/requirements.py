"""Which capabilities and extensions a module's contents call for, by the grammar."""

import re
from collections.abc import Callable, Iterable, Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import implied_capabilities
from spirv_ir.building import extended_set_name
from spirv_ir.enums import Capability, MemoryModel, StorageClass
from spirv_ir.grammar import ENUMS, EXTENDED_SETS, INSTRUCTIONS, Entry, OperandCursor, op_name
from spirv_ir.literals import string_value

_CAPABILITIES = ENUMS["Capability"]


def _has_width(width: int, *types: int) -> Callable[[Instruction], bool]:
    return lambda i: i.opcode in types and i.operands[0] == width


def _is_named(pattern: str) -> Callable[[Instruction], bool]:
    return lambda i: re.search(pattern, op_name(i.opcode)) is not None


# The specification asks for many capabilities in prose alone. One whose name has the pattern
# is kept for as long as the module has such an instruction.
_NEEDS_NOT_IN_GRAMMAR: dict[str, Callable[[Instruction], bool]] = {
    **{f"Int{n}": _has_width(n, Op.TypeInt) for n in (4, 8, 16, 64)},
    **{f"Float{n}": _has_width(n, Op.TypeFloat) for n in (8, 16, 64)},
    **{
        f"{n}Bit|(Output|Constant|Block|Uniform){n}": _has_width(n, Op.TypeInt, Op.TypeFloat)
        for n in (8, 16)
    },
    "Vector16|LongVector": lambda i: i.opcode == Op.TypeVector and i.operands[1] > 4,
    "Image(?!Query)|Sampl|Texel|Texture|Attachment|Lod": _is_named("TypeImage"),
    "Indexing|DescriptorArray": _is_named("Type(Runtime)?Array"),
    "Atomic": _is_named("Atomic"),
    "VariablePointers": _is_named("TypePointer"),
    "GroupNonUniform": _is_named("GroupNonUniform"),
    "DotProduct": _is_named("Dot"),
    "Cooperative": _is_named("Cooperative"),
    "MemoryModel": lambda i: i.opcode == Op.MemoryModel and i.operands[1] == MemoryModel.Vulkan,
    "Layer|Viewport|Geometry|Tessellation|PointSize|Distance|SampleRate": _is_named("Decorate"),
    "Workgroup": lambda i: i.opcode == Op.TypePointer and i.operands[0] == StorageClass.Workgroup,
}


class Requirements:
    def __init__(self, module: Module, instructions: Iterable[Instruction]) -> None:
        """Collects the requirements of some of a module's instructions."""
        self._module = module
        shapes = {(i.opcode, _literals(i)): i for i in instructions if i.opcode != Op.Capability}
        self._samples = list(shapes.values())
        self._entries = {entry for i in self._samples for entry in _entries(module, i)}

    def can_do_without(self, declaration: Instruction, others: list[Instruction]) -> bool:
        """Whether a capability or an extension can go, if the `others` are left."""
        declared = [i.operands[0] for i in others if i.opcode == Op.Capability]
        if declaration.opcode == Op.Extension:
            rest = {string_value(i.operands[0]) for i in others if i.opcode == Op.Extension}
            return not self._needs_extension(string_value(declaration.operands[0]), rest, declared)
        if declaration.operands[0] in (Capability.Shader, Capability.Kernel):
            # Others imply them, but would then have to stay in their place.
            return declaration.operands[0] in declared
        left = set().union(*map(implied_capabilities, declared))
        lost = [_CAPABILITIES.get(n) for n in implied_capabilities(declaration.operands[0]) - left]
        return not any(entry is None or self._needs_capability(entry, left) for entry in lost)

    def _needs_capability(self, capability: Entry, left: set[int]) -> bool:
        if capability.name == "Linkage" and not self._module.section(Section.ENTRY_POINTS):
            return True
        number = _CAPABILITIES.numbers[capability.name]
        for entry in self._entries:
            enabling = {_CAPABILITIES.numbers.get(name) for name in entry.capabilities}
            if number in enabling and enabling.isdisjoint(left):
                return True
        return any(
            re.search(pattern, capability.name) and any(map(shows_need, self._samples))
            for pattern, shows_need in _NEEDS_NOT_IN_GRAMMAR.items()
        )

    def _needs_extension(self, name: str, rest: set[str], capabilities: list[int]) -> bool:
        imports = [string_value(i.operands[0]) for i in self._module.section(Section.IMPORTS)]
        if name == "SPV_KHR_non_semantic_info":
            return any(each.startswith("NonSemantic.") for each in imports)
        entries = (*self._entries, *map(_CAPABILITIES.get, capabilities))
        return name in imports or any(
            e is None or (name in e.extensions and rest.isdisjoint(e.extensions)) for e in entries
        )


def _literals(instruction: Instruction) -> tuple[int, ...]:
    ids = instruction.id_positions
    return tuple(word for position, word in enumerate(instruction.operands) if position not in ids)


def _entries(module: Module, instruction: Instruction) -> Iterator[Entry]:
    """What the grammar says of an instruction and of each enumerant in it."""
    yield INSTRUCTIONS[instruction.opcode]
    cursor, operands, extended_set = OperandCursor(instruction.opcode), instruction.operands, ""
    if instruction.opcode == Op.ExtInst:
        extended_set = extended_set_name(module, operands[0])
        if extended_set in EXTENDED_SETS:
            yield from filter(None, [EXTENDED_SETS[extended_set].get(operands[1])])
    for operand in operands:
        kind = cursor.next_kind() or ""
        if kind in ENUMS:
            yield from filter(None, ENUMS[kind].parts(operand))
        cursor.saw(kind, operand, extended_set)
