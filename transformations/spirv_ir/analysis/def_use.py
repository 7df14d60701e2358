"""Definitions, uses and declarations by shape, kept current by the module's edits."""

from bisect import bisect_left, insort
from collections import defaultdict
from operator import attrgetter

from spirv_ir.errors import IdError
from spirv_ir.opcodes import ANNOTATIONS, KNOWN
from spirv_ir.structure import Container, Instruction

Shape = tuple[int, tuple[int, ...]]  # result type and operands

_by_age = attrgetter("serial")


class Definitions(dict[int, Instruction]):
    def __missing__(self, result_id: int) -> Instruction:
        raise IdError(f"%{result_id} is not defined")


class DefUse:
    """Indexes ids and their users. Answers come in order of age, whatever was undone before."""

    def __init__(self, declarations: Container) -> None:
        self.definitions = Definitions()
        self.opaque: set[Instruction] = set()
        self._declarations = declarations
        self._users: defaultdict[int, set[Instruction]] = defaultdict(set)
        # Kept apart as well, since a type can have thousands of other users.
        self._annotators: defaultdict[int, set[Instruction]] = defaultdict(set)
        self._shapes: defaultdict[int, dict[Shape, list[Instruction]]] = defaultdict(dict)

    def add(self, instruction: Instruction) -> None:
        if instruction.result_id:
            self.definitions[instruction.result_id] = instruction
        users, operands = self._users, instruction.operands
        if instruction.type_id:
            users[instruction.type_id].add(instruction)
        for position in instruction.id_positions:
            users[operands[position]].add(instruction)
        if instruction.opcode not in KNOWN:
            self.opaque.add(instruction)
        if instruction.parent is self._declarations:
            alike = self._shapes[instruction.opcode].setdefault((instruction.type_id, operands), [])
            insort(alike, instruction, key=_by_age)
        elif instruction.opcode in ANNOTATIONS:
            for used_id in instruction.operand_ids:
                self._annotators[used_id].add(instruction)

    def remove(self, instruction: Instruction) -> None:
        if instruction.result_id:
            del self.definitions[instruction.result_id]
        users, operands = self._users, instruction.operands
        if instruction.type_id:
            users[instruction.type_id].discard(instruction)
        for position in instruction.id_positions:
            users[operands[position]].discard(instruction)
        self.opaque.discard(instruction)
        if instruction.parent is self._declarations:
            shapes, shape = self._shapes[instruction.opcode], (instruction.type_id, operands)
            alike = shapes[shape]
            del alike[bisect_left(alike, instruction.serial, key=_by_age)]
            if not alike:
                del shapes[shape]
        elif instruction.opcode in ANNOTATIONS:
            for used_id in instruction.operand_ids:
                self._annotators[used_id].discard(instruction)

    def users(self, used_id: int) -> list[Instruction]:
        found = self._users.get(used_id, ())
        return sorted(found, key=_by_age) if len(found) > 1 else list(found)

    def annotators(self, used_id: int) -> list[Instruction]:
        """The users that are annotations."""
        found = self._annotators.get(used_id)
        return sorted(found, key=_by_age) if found else []

    def user_count(self, used_id: int) -> int:
        return len(self._users.get(used_id, ()))

    def declared(self, opcode: int, type_id: int, operands: tuple[int, ...]) -> list[Instruction]:
        return self._shapes[opcode].get((type_id, operands), [])

    def declared_with(self, opcode: int) -> list[Instruction]:
        return sorted((i for alike in self._shapes[opcode].values() for i in alike), key=_by_age)
