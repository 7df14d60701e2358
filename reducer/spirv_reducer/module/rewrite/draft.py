"""A module being edited. Deleting an instruction also updates or deletes its users."""

from collections import defaultdict
from collections.abc import Callable

from spirv_ir import Block, Function, Instruction, Module, Op, Section
from spirv_ir.analysis.availability import first_insertion_point
from spirv_ir.analysis.control_flow import ControlFlow
from spirv_ir.editing import strip_annotations
from spirv_ir.opcodes import GROUP_DECORATIONS, MERGES, TERMINATORS
from spirv_ir.structure import Container
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.rewrite import replacements

_FARTHEST_SOURCE = 50
_FRAMES = frozenset({Op.Label, Op.Function, Op.FunctionEnd})


def is_present(module: Module, instruction: Instruction) -> bool:
    if instruction.result_id:
        return module.get(instruction.result_id) is instruction
    return instruction.parent is not None


def is_code(instruction: Instruction) -> bool:
    """Whether an instruction is in a block, as names and decorations are not."""
    return instruction.block is not None


def code_users(module: Module, instruction: Instruction) -> list[Instruction]:
    return list(filter(is_code, module.users(instruction.result_id)))


class Draft:
    """Edits a module. Deletions wait for `flush`, so that thousands of them cost one repair.

    With `only`, nothing is declared: a replacement is a value that the module has, or an OpUndef
    in that function under the id of what it replaces.
    """

    keeps_meaning = False
    """Whether a deleted value leaves behind what it held."""

    def __init__(self, module: Module, only: Function | None = None) -> None:
        self.module = module
        self.only = only
        self.replaced: set[Instruction] = set()
        """What an edit removed on purpose, having put something in its place."""
        self.escapes: set[Escape] = set()
        """The reasons for which the edits may leave the module no smaller."""
        self.last_edit: Callable[[Module], None] | None = None
        """An edit to make after all others, and after their repair."""
        self.earlier_flows: dict[Function, ControlFlow[Block]] = {}
        """The control flow of functions at the last repair, for the edits that pile up."""
        self.reshaped: dict[Function, set[int]] = {}
        """The functions whose branches have changed, with their blocks that were unreachable."""
        self.blocks_to_join: list[Block] = []
        """Blocks to join to their successors once that is repaired."""
        self._deleted: dict[Instruction, None] = {}
        self._unvisited: list[Instruction] = []
        self._deleted_blocks: list[Block] = []
        self._deleted_functions: list[Function] = []
        self._replaceable: dict[int, bool] = {}
        self._replacements: dict[int, int] = {}

    def has(self, instruction: Instruction) -> bool:
        return instruction not in self._deleted and is_present(self.module, instruction)

    def delete(self, instruction: Instruction) -> None:
        if instruction not in self._deleted:
            self._deleted[instruction] = None
            if instruction.result_id:
                self._unvisited.append(instruction)

    def delete_block(self, block: Block) -> None:
        """Deletes a block. The caller sees to it that nothing branches there."""
        if block.label not in self._deleted:
            self._deleted_blocks.append(block)
            for instruction in (block.label, *block.instructions):
                self.delete(instruction)

    def delete_function(self, function: Function) -> None:
        self._deleted_functions.append(function)
        for instruction in function.walk():
            self.delete(instruction)

    def replace(self, instruction: Instruction, value: int) -> None:
        """Delete an instruction, and let the code that used its result use `value`."""
        self.redirect(instruction.result_id, value)
        self.replaced.add(instruction)
        self.delete(instruction)

    def redirect(self, old: int, new: int, but: Instruction | None = None) -> None:
        for user in self.module.users(old):
            if is_code(user) and user not in self._deleted and user is not but:
                self.module.update(user, operands=user.renamed_operands({old: new}))

    def can_replace(self, type_id: int) -> bool:
        if type_id not in self._replaceable:
            self._replaceable[type_id] = replacements.has_replacement(self.module, type_id)
        return self._replaceable[type_id]

    def replacement(self, type_id: int, of: Instruction | None = None) -> int:
        """A value of this type that is available everywhere, or 0 if there can be none.

        `of` is the value that it replaces, if there is one.
        """
        if not self.can_replace(type_id):
            return 0
        known = self.module.get(self._replacements.get(type_id, 0))
        if known is None or known in self._deleted:
            find = replacements.declared_value if self.only else replacements.undefined
            known = self.module.get(find(self.module, type_id))
            if known in self._deleted:
                known = self.module.declare(Instruction(Op.Undef, type_id, self.module.bound))
            self._replacements[type_id] = known.result_id if known else 0
        return self._replacements[type_id]

    def flush(self) -> None:
        """Carry out the deletions."""
        still_used = self._propagate()
        local = [value for value in still_used if not self._replace_uses(value)]
        self._remove_deleted()
        for value in local:
            assert self.only
            undefined = Instruction(Op.Undef, value.type_id, value.result_id)
            self.module.insert_before(
                first_insertion_point(self.only.entry.instructions), undefined
            )

    def _propagate(self) -> list[Instruction]:
        """Delete what depends on the deleted. Returns the values that need a replacement."""
        module, deleted, still_used = self.module, self._deleted, []
        while self._unvisited:
            gone = self._unvisited.pop()
            users = [user for user in module.users(gone.result_id) if user not in deleted]
            if not users:
                continue
            replaceable = gone.opcode != Op.Function and self.can_replace(gone.type_id)
            if replaceable and any(map(is_code, users)):
                still_used.append(gone)
            for user in users:
                if not (replaceable and is_code(user)):
                    self._update_user(user, gone)
        return still_used

    def _update_user(self, user: Instruction, gone: Instruction) -> None:
        module = self.module
        if user.opcode == Op.EntryPoint and gone.opcode != Op.Function:
            interface = (each for each in user.operands[3:] if each != gone.result_id)
            module.update(user, operands=(*user.operands[:3], *interface))
        elif user.opcode in GROUP_DECORATIONS and user.operands[0] != gone.result_id:
            strip_annotations(module, gone.result_id)
        elif user.is_terminator and not user.labels:
            module.update(user, opcode=Op.Unreachable, operands=())
        elif user.opcode not in TERMINATORS and user.opcode not in MERGES:
            self.delete(user)

    def _replace_uses(self, value: Instruction) -> bool:
        """Gives a deleted value's users another value. Returns False if they need one in vain."""
        if not self.keeps_meaning and (source := self._source(value)):
            self.redirect(value.result_id, source.result_id, but=source)
        users = self.module.users(value.result_id)
        if any(user not in self._deleted for user in users):
            if not (replacement := self.replacement(value.type_id, value)):
                return False
            self.redirect(value.result_id, replacement)
        return True

    def _source(self, value: Instruction) -> Instruction | None:
        """The nearest computed value of its type that a value is made from, and that stays.

        With that in its place, data still flows between the instructions that the bug needs.
        """
        for current in (pending := [value]):
            if current not in self._deleted and current.type_id == value.type_id:
                return current
            # The operands of a phi are not available where it is.
            if current.block and current.opcode != Op.Phi and len(pending) < _FARTHEST_SOURCE:
                inputs = filter(None, map(self.module.get, current.operand_ids))
                pending += [
                    i
                    for i in inputs
                    if i.function and i.type_id and i.opcode != Op.Function and i not in pending
                ]
        return None

    def _remove_deleted(self) -> None:
        module, deleted = self.module, self._deleted
        for function in reversed(self._deleted_functions):
            module.remove_function(function)
        for block in reversed(self._deleted_blocks):
            if block.enclosing_function:
                module.remove_block(block)
        by_container: defaultdict[Container, set[Instruction]] = defaultdict(set)
        for instruction in deleted:
            if instruction.parent and instruction.opcode not in _FRAMES:
                by_container[instruction.parent].add(instruction)
        for container, instructions in by_container.items():
            module.remove_all(container, instructions)
        if module.sections[Section.SOURCES] in by_container:
            self._forget_lines()
        deleted.clear()
        self._deleted_blocks.clear()
        self._deleted_functions.clear()

    def _forget_lines(self) -> None:
        """Drops the lines whose file name is gone. They are not among that string's users."""
        module = self.module
        for instruction in module.walk():
            if any(line and line[0] not in module for line in instruction.lines):
                module.update(instruction, lines=())
        if module.trailing_lines:
            module.journal.assign(module, "trailing_lines", ())
