"""Lists of a module's instructions by what proposals look for, so that none scans the module."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from spirv_fuzzer.chance import Chance
from spirv_ir import Function, Instruction, Module, Op
from spirv_ir.analysis.declarations import decorations
from spirv_ir.analysis.types import member_count
from spirv_ir.opcodes import COMPOSITE_TYPES, CONSTANTS, SCALAR_TYPES
from spirv_transformations import Inapplicable
from spirv_transformations.common.type_parts import holds_storage_only_numbers, part_types
from spirv_transformations.facts import Facts

MOST_SCALARS = 64  # in a type that the fuzzer makes variables and constants of


class Pool(list[Instruction]):
    """Instructions that had some property when they were added."""

    def draw(
        self, chance: Chance, still_fits: Callable[[Instruction], object] | None = None
    ) -> Instruction:
        """A random one. Those found to be deleted, or to fit no longer, are dropped."""
        while self:
            # Favouring the oldest keeps the original's code in play as added code piles up.
            place = chance.below(len(self))
            if chance.one_in(3):
                place = chance.below(place + 1)
            found = self[place]
            if is_present(found) and (still_fits is None or still_fits(found)):
                return found
            self[place] = self[-1]
            self.pop()
        raise Inapplicable("there is nothing to choose from")


def is_present(instruction: Instruction) -> bool:
    if instruction.opcode == Op.Label:  # which stays with its block when that is removed
        return instruction.function is not None
    return instruction.parent is not None


class Index:
    def __init__(self, module: Module, facts: Facts) -> None:
        self.by_opcode: defaultdict[int, Pool] = defaultdict(Pool)
        self.code = Pool()
        """All that is in a block, except variables."""
        self.users: defaultdict[int, Pool] = defaultdict(Pool)
        self.irrelevant_users = Pool()
        """Instructions with an irrelevant operand."""
        self.with_synonyms = Pool()
        self.dead_blocks = Pool()
        self.constants = Pool()
        self.global_variables = Pool()
        self.data_types = Pool()
        self.scalar_counts: dict[int, int] = {}
        """The size of each of the `data_types`: small, undecorated, and made of scalars."""
        self.first_block_counts: dict[Function, int] = {}
        self._module = module
        self._facts = facts
        self._opcodes: dict[Instruction, int] = {}
        self.add(module.walk())

    def add(self, instructions: Iterable[Instruction]) -> None:
        """Take note of new or changed instructions."""
        for instruction in filter(is_present, instructions):
            old_opcode = self._opcodes.get(instruction)
            if old_opcode != instruction.opcode:
                self._opcodes[instruction] = instruction.opcode
                self.by_opcode[instruction.opcode].append(instruction)
            if old_opcode is None:
                self._add_new(instruction)
            if instruction.block:
                self._add_uses(instruction)

    def add_type(self, declaration: Instruction) -> None:
        """Note the size of a type, if it is one of the `data_types`."""
        module, type_id = self._module, declaration.result_id
        sizes = [self.scalar_counts.get(part, 0) for part in part_types(declaration)]
        if declaration.opcode in SCALAR_TYPES:
            size = 0 if holds_storage_only_numbers(module, type_id) else 1
        elif declaration.opcode == Op.TypeStruct:
            size = sum(sizes)
        else:
            size = sizes[0] * member_count(module, type_id)
        if all(sizes) and 0 < size <= MOST_SCALARS and not decorations(module, type_id):
            self.scalar_counts[type_id] = size
            self.data_types.append(declaration)

    def _add_new(self, instruction: Instruction) -> None:
        opcode, result_id = instruction.opcode, instruction.result_id
        if opcode == Op.Label:
            if self._facts.is_dead(result_id):
                self.dead_blocks.append(instruction)
        elif instruction.block:
            if opcode != Op.Variable:
                self.code.append(instruction)
            if self._facts.has_synonyms(result_id):
                self.with_synonyms.append(instruction)
        elif opcode == Op.Function:
            function = self._module.function(result_id)
            self.first_block_counts[function] = len(function.blocks)
        elif opcode == Op.Variable:
            self.global_variables.append(instruction)
        elif opcode in CONSTANTS:
            self.constants.append(instruction)
        elif opcode in SCALAR_TYPES or opcode in COMPOSITE_TYPES:
            self.add_type(instruction)

    def _add_uses(self, user: Instruction) -> None:
        used_ids = user.operand_ids
        for used_id in used_ids:
            self.users[used_id].append(user)
        if any(map(self._facts.is_irrelevant, used_ids)):
            self.irrelevant_users.append(user)
