"""What a module declares about itself: capabilities, entry points, calls and decorations."""

from functools import cache

from spirv_ir.enums import Capability, Op
from spirv_ir.grammar import ENUMS
from spirv_ir.literals import string_value
from spirv_ir.module import Module
from spirv_ir.opcodes import GROUP_DECORATIONS
from spirv_ir.sections import Section
from spirv_ir.structure import Instruction


@cache
def implied_capabilities(capability: int) -> frozenset[int]:
    """A capability and all that declaring it declares too."""
    known = ENUMS[Capability.__name__]
    entry = known.get(capability)
    parents = [known.numbers[name] for name in entry.capabilities] if entry else []
    return frozenset({capability}).union(*map(implied_capabilities, parents))


def has_capability(module: Module, capability: int) -> bool:
    declared = module.section(Section.CAPABILITIES)
    return any(capability in implied_capabilities(i.operands[-1]) for i in declared)


def has_extension(module: Module, name: str) -> bool:
    return any(string_value(i.operands[-1]) == name for i in module.section(Section.EXTENSIONS))


def is_entry_point(module: Module, function_id: int) -> bool:
    return any(entry.operands[1] == function_id for entry in module.section(Section.ENTRY_POINTS))


def calls_to(module: Module, function_id: int) -> list[Instruction]:
    """The OpFunctionCall instructions that call a function, oldest first."""
    users = module.users(function_id)
    return [i for i in users if i.opcode == Op.FunctionCall and i.operands[0] == function_id]


def decorations(module: Module, target: int) -> list[Instruction]:
    """The instructions that decorate an id or its members, directly or through a group."""
    found = []
    for user in module.def_use.annotators(target):
        if user.opcode in GROUP_DECORATIONS:
            if user.operands[0] != target:
                found += _direct_decorations(module, user.operands[0])
        elif _decorates(user, target):
            found.append(user)
    return found


def decoration(module: Module, target: int, kind: int) -> tuple[int, ...] | None:
    """The parameters of a decoration on the id itself, or None if it lacks that decoration."""
    for found in decorations(module, target):
        if found.opcode == Op.Decorate and found.operands[1] == kind:
            return found.operands[2:]
    return None


def _direct_decorations(module: Module, target: int) -> list[Instruction]:
    return [user for user in module.def_use.annotators(target) if _decorates(user, target)]


def _decorates(user: Instruction, target: int) -> bool:
    return user.opcode not in GROUP_DECORATIONS and user.operands[0] == target
