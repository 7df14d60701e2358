"""Opaque instructions: those whose opcode is newer than the grammar.

Nothing says which of their words are ids. So they are kept word for word, and whatever they may
mention must keep its number. Their result and its type are inferred while the module is read.
"""

from operator import attrgetter

from spirv_ir.module import Module
from spirv_ir.opcodes import TYPES
from spirv_ir.sections import Section
from spirv_ir.structure import Instruction


def opaque_instructions(module: Module) -> list[Instruction]:
    """The module's opaque instructions, oldest first."""
    return sorted(module.def_use.opaque, key=attrgetter("serial"))


def possible_ids(module: Module, instruction: Instruction) -> set[int]:
    """The ids that an opaque instruction may mention: each of its words that is a defined id."""
    words = (instruction.type_id, instruction.result_id, *instruction.operands)
    return {word for word in words if word in module}


def pinned_ids(module: Module) -> set[int]:
    """The ids that must stay defined, under the same numbers, while the opaque instructions do."""
    return {each for i in module.def_use.opaque for each in possible_ids(module, i)}


def infer_result(module: Module, words: tuple[int, ...], in_function: bool) -> tuple[int, int]:
    """The result type and the result of the next instruction of a module that is being read.

    A type followed by an id without a definition is a value. Outside functions, such an id alone
    is a type. A later definition of that id proves the inference wrong; see `withdraw_result`.
    """
    if len(words) > 1 and _is_type(module, words[0]):
        if _is_unclaimed(module, words[1]) or _may_be_decoration(module, words[1], words[0]):
            return words[0], words[1]
    elif words and not in_function and _is_unclaimed(module, words[0]):
        return 0, words[0]
    return 0, 0


def withdraw_result(module: Module, instruction: Instruction) -> None:
    """Make plain operands of an inferred result and type, and of what was inferred from them."""
    for each in (*module.users(instruction.result_id), instruction):
        if each.is_opaque:
            words = (*filter(None, (each.type_id, each.result_id)), *each.operands)
            module.update(each, type_id=0, result_id=0, operands=words)


def _is_unclaimed(module: Module, word: int) -> bool:
    """Whether a word is an id that nothing defines so far, or only what may be a decoration."""
    earlier = module.get(word)
    if earlier is None:
        return 0 < word < module.bound
    return _is_type_by_inference(earlier) and not _is_global(module, earlier)


def _may_be_decoration(module: Module, word: int, type_id: int) -> bool:
    """Whether what was taken to declare `word` as a type has not been used as one."""
    earlier = module.get(word)
    if earlier is None or word == type_id or not _is_type_by_inference(earlier):
        return False
    users = module.users(word)
    return not any(i.result_id and not i.is_opaque for i in users)


def _is_type(module: Module, word: int) -> bool:
    found = module.get(word)
    if found is None:
        return False
    return found.opcode in TYPES or (_is_type_by_inference(found) and _is_global(module, found))


def _is_type_by_inference(instruction: Instruction) -> bool:
    return instruction.is_opaque and not instruction.type_id


def _is_global(module: Module, instruction: Instruction) -> bool:
    return instruction.parent is module.sections[Section.GLOBALS]
