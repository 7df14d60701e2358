"""Finding a block's members by their names, and the names of its scalars."""

import re
from collections.abc import Iterator
from functools import cached_property

from spirv_execution.interface.inputs import PUSHED, Slot
from spirv_execution.interface.shapes import Leaf, Repeat, Shape, Struct, leaves
from spirv_execution.interface.slots import slot_of
from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import StorageClass
from spirv_ir.literals import string_value

Path = tuple[int, ...]
"""The index of a member, and then those within it."""

_BLOCKS = (StorageClass.Uniform, StorageClass.StorageBuffer)
_ARRAYS = (Op.TypeArray, Op.TypeRuntimeArray)


def numbered(path: Path) -> str:
    """A name that needs no debug information, so that it outlasts a reduction."""
    return ".".join(map(str, path))


def leaves_at(shape: Shape, name: str) -> Iterator[Leaf]:
    """The scalars of a `numbered` member. It has none if the shape has no such member."""
    if not re.fullmatch(r"\d{1,9}(\.\d{1,9})*", name, re.ASCII):
        return iter(())
    path, offset = tuple(map(int, name.split("."))), 0
    for index in path:
        if isinstance(shape, Struct) and index < len(shape.members):
            offset += shape.members[index].offset
            shape = shape.members[index].shape
        elif isinstance(shape, Repeat) and index < shape.length:
            offset += index * shape.stride
            shape = shape.element
        else:
            return iter(())
    return leaves(shape, path, offset)


class MemberNames:
    """The names that a module gives to the members of its buffers and push constants."""

    def __init__(self, module: Module, used: frozenset[int]) -> None:
        self._module, self._used = module, used

    def path(self, slot: Slot, name: str) -> Path | None:
        """The member that a name such as "lights[1].colour" stands for, under any declaration."""
        steps = re.split(r"[.\[]", name.replace("]", ""))
        return next(filter(None, (self._path(each, steps) for each in self._blocks(slot))), None)

    def name(self, slot: Slot, path: Path) -> str:
        """The inverse of `path`. A member without a name of its own goes by its index."""
        if not (blocks := self._blocks(slot)):
            return numbered(path)
        held, text = blocks[0], ""
        for index in path:
            if held.opcode == Op.TypeStruct and index < len(held.operands):
                names = self._names.get(held.result_id, {})
                is_own = list(names.values()).count(names.get(index, "")) == 1
                text += f".{names[index] if is_own else index}"
                held = self._module[held.operands[index]]
            elif held.opcode in (*_ARRAYS, Op.TypeVector, Op.TypeMatrix):
                text, held = f"{text}[{index}]", self._module[held.operands[0]]
            else:
                return numbered(path)
        return text[1:]

    def _path(self, held: Instruction, steps: list[str]) -> Path | None:
        path = []
        for step in steps:
            names = self._names.get(held.result_id, {})
            index = next((n for n, name in names.items() if name == step), None)
            if index is None and not re.fullmatch("[0-9]{1,9}", step):
                return None
            path.append(index := int(step) if index is None else index)
            if held.opcode == Op.TypeStruct and index < len(held.operands):
                held = self._module[held.operands[index]]
            elif held.opcode in (*_ARRAYS, Op.TypeVector, Op.TypeMatrix):
                held = self._module[held.operands[0]]
        return tuple(path)

    def _blocks(self, slot: Slot) -> list[Instruction]:
        """The types that a slot is declared with, those in use first."""
        module, found = self._module, []
        variables = [each for each in module.section(Section.GLOBALS) if each.opcode == Op.Variable]
        for variable in sorted(variables, key=lambda each: each.result_id not in self._used):
            storage, held = variable.operands[0], module[pointee_type(module, variable.type_id)]
            is_bound = storage in _BLOCKS and slot_of(module, variable.result_id) == slot[:2]
            if is_bound or (storage == StorageClass.PushConstant and slot == PUSHED):
                found.append(module[held.operands[0]] if held.opcode in _ARRAYS else held)
        return found

    @cached_property
    def _names(self) -> dict[int, dict[int, str]]:
        names: dict[int, dict[int, str]] = {}
        for each in self._module.walk():
            if each.opcode == Op.MemberName:
                name = string_value(each.operands[2])
                if re.fullmatch(r"[^\d.\[\]][^.\[\]]*", name):
                    names.setdefault(each.operands[0], {})[each.operands[1]] = name
        return names
