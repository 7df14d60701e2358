"""A module, and the few edits through which it changes."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from operator import attrgetter

from spirv_ir.analysis.def_use import DefUse
from spirv_ir.enums import Op
from spirv_ir.errors import IdError
from spirv_ir.grammar import op_name
from spirv_ir.journal import Journal
from spirv_ir.opcodes import MERGES, TERMINATORS
from spirv_ir.ranking import assign_ranks, rank_after
from spirv_ir.sections import Section, section_for
from spirv_ir.structure import Block, Container, Function, Instruction, Line

ORIGINAL = -1  # the author of the instructions that a module was read with

_STEERING = TERMINATORS | MERGES | {Op.Label}
_FRAMES = (Op.Label, Op.Function, Op.FunctionEnd)  # their parent does not list them
_Fields = tuple[int, int, int, tuple[int, ...], tuple[Line, ...]]


class Module:
    """A SPIR-V module whose edits keep its analyses current and can be undone.

    An id has one definition at a time, so remove the old one before adding the new.
    Uses of an undefined id are allowed, since edits pass through such states.
    """

    def __init__(self, version: tuple[int, int], generator: int = 0, schema: int = 0) -> None:
        self.version = version
        self.generator = generator
        self.schema = schema
        self.bound = 1
        self.sections = [Container() for _ in Section]
        self.functions: list[Function] = []
        self.trailing_lines: tuple[Line, ...] = ()
        self.journal = Journal()
        self.author = ORIGINAL  # stamped on instructions, to tell later who made which
        self.edited: list[Instruction] | None = None  # if set, gets all that is added or changed
        self.def_use = DefUse(self.sections[Section.GLOBALS])
        self._definitions = self.def_use.definitions

    # Queries

    def __getitem__(self, result_id: int) -> Instruction:
        """The definition of an id. Like the other lookups, raises IdError if there is none."""
        return self._definitions[result_id]

    def __contains__(self, result_id: int) -> bool:
        return result_id in self._definitions

    def get(self, result_id: int) -> Instruction | None:
        return self._definitions.get(result_id)

    def expect(self, result_id: int, *opcodes: int) -> Instruction:
        """The definition of an id, which must have one of these opcodes."""
        definition = self._definitions[result_id]
        if definition.opcode not in opcodes:
            raise IdError(f"%{result_id} is not an {' or '.join(map(op_name, opcodes))}")
        return definition

    def block(self, label: int) -> Block:
        return self.expect(label, Op.Label).home

    def function(self, function_id: int) -> Function:
        function = self.expect(function_id, Op.Function).function
        assert function is not None
        return function

    def type_of(self, value_id: int) -> Instruction:
        """The declaration of a value's type."""
        type_id = self[value_id].type_id
        if not type_id:
            raise IdError(f"%{value_id} has no type")
        return self[type_id]

    def users(self, used_id: int) -> list[Instruction]:
        """The instructions that use an id, names and decorations included, oldest first."""
        return self.def_use.users(used_id)

    def uses(self, used_id: int) -> list[tuple[Instruction, int]]:
        """Each operand that is this id, as its instruction and its index."""
        return [
            (user, position)
            for user in self.def_use.users(used_id)
            for position in user.id_positions
            if user.operands[position] == used_id
        ]

    def section(self, section: Section) -> list[Instruction]:
        """A section's instructions. Opaque ones are left out of those before GLOBALS."""
        instructions = self.sections[section].instructions
        if self.def_use.opaque and section < Section.GLOBALS:
            return [i for i in instructions if not i.is_opaque]
        return instructions

    def walk(self) -> Iterator[Instruction]:
        """Every instruction, in layout order."""
        *leading, trailer = (section.instructions for section in self.sections)
        return chain(*leading, *(function.walk() for function in self.functions), trailer)

    # Edits of instructions

    def declare(self, instruction: Instruction) -> Instruction:
        """Add an instruction that belongs outside functions, at the end of its section."""
        self.append(self.sections[section_for(instruction.opcode)], instruction)
        return instruction

    def append(self, container: Container, *instructions: Instruction) -> None:
        self.insert(container, len(container.instructions), *instructions)

    def append_as_read(self, block: Block, instruction: Instruction) -> None:
        """A faster `append` for a reader: there is no edit to undo yet, and no analysis to drop."""
        if instruction.result_id >= self.bound or instruction.result_id in self._definitions:
            self._claim(instruction.result_id)
        instruction.created_by = instruction.changed_by = self.author
        instruction.parent, instruction.rank = block, rank_after(block.instructions)
        block.instructions.append(instruction)
        self.def_use.add(instruction)

    def insert_before(self, anchor: Instruction, *instructions: Instruction) -> None:
        assert anchor.parent is not None
        self.insert(anchor.parent, anchor.position, *instructions)

    def insert_after(self, anchor: Instruction, *instructions: Instruction) -> None:
        assert anchor.parent is not None
        self.insert(anchor.parent, anchor.position + 1, *instructions)

    def insert(self, container: Container, index: int, *instructions: Instruction) -> None:
        """Insert new or removed instructions into a block, a section or a parameter list."""
        for position, instruction in enumerate(instructions, index):
            assert instruction.parent is None
            self._admit(instruction)
            self._link(instruction, container, position)
            self.journal.record(self._unlink, container, position)

    def remove(self, instruction: Instruction) -> None:
        """Take an instruction out. What uses its result stays; see also `editing.kill`."""
        container, position = instruction.parent, instruction.position
        assert container is not None
        self._unlink(container, position)
        self.journal.record(self._link, instruction, container, position)

    def remove_all(self, container: Container, instructions: Collection[Instruction]) -> None:
        """Remove those of the instructions that are in the container, from its end backwards."""
        inside = {i for i in instructions if i.parent is container and i.opcode not in _FRAMES}
        for instruction in sorted(inside, key=attrgetter("position"), reverse=True):
            self.remove(instruction)

    def move_tail(self, source: Block, start: int, target: Block) -> None:
        """Move the instructions of `source`, from index `start` on, to the end of `target`."""
        self.journal.record(_move_tail, target, len(target.instructions), source)
        _move_tail(source, start, target)

    def update(
        self,
        instruction: Instruction,
        *,
        opcode: int | None = None,
        type_id: int | None = None,
        result_id: int | None = None,
        operands: Iterable[int] | None = None,
        lines: tuple[Line, ...] | None = None,
    ) -> None:
        """Change an instruction in place. What is not given stays as it is."""
        i = instruction
        old = (i.opcode, i.type_id, i.result_id, i.operands, i.lines)
        new = (
            i.opcode if opcode is None else opcode,
            i.type_id if type_id is None else type_id,
            i.result_id if result_id is None else result_id,
            i.operands if operands is None else tuple(operands),
            i.lines if lines is None else lines,
        )
        if new[2] != i.result_id:
            self._claim(new[2])
        self.journal.record(self._rewrite, i, old, i.changed_by)
        self._rewrite(i, new, self.author)
        if self.edited is not None:
            self.edited.append(i)

    def set_operand(self, instruction: Instruction, index: int, value: int) -> None:
        operands = list(instruction.operands)
        operands[index] = value
        self.update(instruction, operands=operands)

    # Edits of blocks and functions

    def add_block(self, function: Function, index: int, label: Instruction | int) -> Block:
        """Insert an empty block, given its label instruction or the id for one."""
        block = Block(Instruction(Op.Label, 0, label) if isinstance(label, int) else label)
        self._admit(block.label)
        self._define(block.label)
        self.journal.record(_place, block, None, 0)
        _place(block, function, index)
        return block

    def move_block(self, block: Block, function: Function, index: int) -> None:
        """Move a block, so that it ends up at this index of this function."""
        self.journal.record(_place, block, block.function, block.position)
        _place(block, function, index)

    def remove_block(self, block: Block) -> None:
        """Remove a block with all that is in it."""
        self._clear(block)
        self._undefine(block.label)
        self.journal.record(_place, block, block.function, block.position)
        _place(block, None, 0)

    def add_function(self, definition: Instruction) -> Function:
        """Add a function without parameters or blocks, after all the others."""
        function = Function(definition)
        self._admit(definition)
        self._admit(function.end)
        self._define(definition)
        self._define(function.end)
        self.journal.extend(self.functions, [function])
        return function

    def reorder_functions(self, functions: list[Function]) -> None:
        self.journal.assign(self, "functions", functions)

    def remove_function(self, function: Function) -> None:
        """Remove a function with all that is in it."""
        for block in function.blocks[::-1]:
            self.remove_block(block)
        self._clear(function)
        self._undefine(function.definition)
        position = self.functions.index(function)
        self.journal.record(self.functions.insert, position, self.functions.pop(position))

    def raise_bound(self, result_id: int) -> None:
        """Make the bound exceed an id. Adding a definition does this by itself."""
        if result_id >= self.bound:
            self.journal.assign(self, "bound", result_id + 1)

    def _claim(self, result_id: int) -> None:
        if result_id in self._definitions:
            raise IdError(f"%{result_id} is defined twice")
        if result_id >= self.bound:
            self.raise_bound(result_id)

    def _admit(self, instruction: Instruction) -> None:
        if instruction.result_id:
            self._claim(instruction.result_id)
        if self.edited is not None:
            self.edited.append(instruction)
        if instruction.created_by is None:
            instruction.created_by = instruction.changed_by = self.author
        else:
            self.journal.assign(instruction, "changed_by", self.author)

    def _define(self, instruction: Instruction) -> None:
        self.def_use.add(instruction)
        self.journal.record(self.def_use.remove, instruction)

    def _undefine(self, instruction: Instruction) -> None:
        self.def_use.remove(instruction)
        self.journal.record(self.def_use.add, instruction)

    def _clear(self, container: Container) -> None:
        for position in reversed(range(len(container.instructions))):
            self.journal.record(self._link, container.instructions[position], container, position)
            self._unlink(container, position)

    # The rest changes state without recording it, so the journal can use it to undo.

    def _link(self, instruction: Instruction, container: Container, position: int) -> None:
        container.instructions.insert(position, instruction)
        assign_ranks(container.instructions, position, position + 1)
        instruction.parent = container
        self.def_use.add(instruction)
        if instruction.opcode in _STEERING:
            _forget_flow(container)

    def _unlink(self, container: Container, position: int) -> None:
        instruction = container.instructions.pop(position)
        self.def_use.remove(instruction)
        instruction.parent = None
        if instruction.opcode in _STEERING:
            _forget_flow(container)

    def _rewrite(self, instruction: Instruction, fields: _Fields, author: int | None) -> None:
        steers = instruction.opcode in _STEERING or fields[0] in _STEERING
        before = steers and _course(instruction)
        self.def_use.remove(instruction)
        instruction._assign(*fields)
        instruction.changed_by = author
        self.def_use.add(instruction)
        if steers and instruction.parent and before != _course(instruction):
            _forget_flow(instruction.parent)


def _course(instruction: Instruction) -> tuple[int, ...]:
    """All that the control-flow analyses read of an instruction."""
    return (instruction.opcode, instruction.result_id, *instruction.labels)


def _forget_flow(container: Container) -> None:
    if container.enclosing_function:
        container.enclosing_function.forget_flow()


def _move_tail(source: Block, start: int, target: Block) -> None:
    moved = source.instructions[start:]
    del source.instructions[start:]
    target.instructions += moved
    end = len(target.instructions)
    assign_ranks(target.instructions, end - len(moved), end)
    for instruction in moved:
        instruction.parent = target
    _forget_flow(source)
    _forget_flow(target)


def _place(block: Block, function: Function | None, index: int) -> None:
    old = block.enclosing_function
    # The order of blocks matters to the graph only in which of them comes first.
    keeps_graph = old is function and index != 0 and block is not block.function.entry
    if old:
        del old.blocks[block.position]
    if function:
        index = min(index, len(function.blocks))
        function.blocks.insert(index, block)
        assign_ranks(function.blocks, index, index + 1)
    block.enclosing_function = function
    for changed in (old, function):
        if changed and not keeps_graph:
            changed.forget_flow()
