"""A module in the stand-in compiler: what its faults ask about it, and the code that they add."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from benchmarks.back_ends.flow import Flow
from spirv_ir import Block, Instruction, Module, Op, Section
from spirv_ir.analysis import types
from spirv_ir.analysis.declarations import decorations
from spirv_ir.opcodes import CONSTANTS, SCALAR_TYPES

Emit = Callable[..., int]
"""Adds an instruction, given its opcode, its type and its operands. Returns its result."""


class Step(NamedTuple):
    """One index of an access chain."""

    container: Instruction
    """The type that it goes into."""
    index: int


class Address(NamedTuple):
    base: int
    storage: int
    steps: tuple[Step, ...]

    @property
    def indices(self) -> list[int]:
        return [step.index for step in self.steps]


class Shader:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.flows = {each: Flow(each.blocks) for each in module.functions if each.blocks}

    @cached_property
    def stage(self) -> int | None:
        entries = self.module.section(Section.ENTRY_POINTS)
        return entries[0].operands[0] if entries else None

    def blocks(self) -> Iterator[Block]:
        """Those that can run, in structured order."""
        return (block for flow in self.flows.values() for block in flow.reachable.values())

    def code(self, *opcodes: int) -> list[Instruction]:
        """The instructions that can run and have one of these opcodes, in structured order."""
        wanted = frozenset(opcodes)
        return [i for block in self.blocks() for i in block.instructions if i.opcode in wanted]

    def flow(self, block: Block) -> Flow:
        return self.flows[block.function]

    def headers(self, block: Block) -> tuple[Block, ...]:
        return self.flow(block).headers.get(block.id, ())

    def loops(self, block: Block) -> list[Block]:
        return [header for header in self.headers(block) if header.is_loop_header]

    def uses(self, value: int) -> list[tuple[Instruction, int]]:
        """Those in code that can run."""
        uses = ((user, n) for user, n in self.module.uses(value) if user.block)
        return [(user, n) for user, n in uses if user.home.id in self.flow(user.home).reachable]

    # Types and constants

    def scalar(self, type_id: int) -> Instruction:
        return self.module[types.scalar_type(self.module, type_id)]

    def is_plain(self, type_id: int) -> bool:
        """Whether a type is a scalar or a vector."""
        return bool(type_id) and self.scalar(type_id).opcode in SCALAR_TYPES

    def bits(self, type_id: int) -> int:
        """The size of a number or of a vector of numbers. It is 0 for any other type."""
        if not type_id or (scalar := self.scalar(type_id)).opcode not in (Op.TypeInt, Op.TypeFloat):
            return 0
        return scalar.operands[0] * types.vector_size(self.module, type_id)

    def is_constant(self, value: int) -> bool:
        return self.module[value].opcode in CONSTANTS

    def number(self, value: int) -> int | None:
        """The bits of a scalar constant."""
        definition = self.module[value]
        known = {Op.Constant: definition.operands[:1], Op.ConstantNull: (0,)}
        return known.get(definition.opcode, (None,))[0]

    def member_decoration(self, step: Step, kind: int) -> tuple[int, ...] | None:
        """Its parameters, if the step goes to a member of a struct that has it."""
        wanted = (self.number(step.index), kind)
        for found in decorations(self.module, step.container.result_id):
            if found.opcode == Op.MemberDecorate and found.operands[1:3] == wanted:
                return found.operands[3:]
        return None

    def address(self, pointer: int) -> Address:
        module, indices = self.module, []
        storage = module.type_of(pointer).operands[0]
        while module[pointer].opcode in (Op.AccessChain, Op.InBoundsAccessChain, Op.CopyObject):
            pointer, *own = module[pointer].operands
            indices[:0] = own
        steps, container = [], module[module.type_of(pointer).operands[-1]]
        for index in indices:
            steps.append(Step(container, index))
            member = self.number(index) if container.opcode == Op.TypeStruct else 0
            container = module[container.operands[member]]
        return Address(pointer, storage, tuple(steps))

    # Edits

    def fresh_id(self) -> int:
        self.module.raise_bound(self.module.bound)
        return self.module.bound - 1

    def declared(self, opcode: int, type_id: int, *operands: int) -> int:
        """A type or a constant, which is added if the module lacks it."""
        if found := types.find_constants(self.module, opcode, type_id, *operands):
            return found[0]
        new = Instruction(opcode, type_id, self.fresh_id(), operands)
        return self.module.declare(new).result_id

    def zero(self, type_id: int) -> int:
        return self.declared(Op.ConstantNull, type_id)

    def constant(self, type_id: int, bits: int) -> int:
        return self.declared(Op.Constant, type_id, bits)

    def unsigned(self, width: int = 32) -> int:
        return self.declared(Op.TypeInt, 0, width, 0)

    def boolean(self) -> int:
        return self.declared(Op.TypeBool, 0)

    def before(self, point: Instruction) -> Emit:
        point = point.home.tail if point.is_terminator else point

        def emit(opcode: int, type_id: int, *operands: int) -> int:
            new = Instruction(opcode, type_id, self.fresh_id(), operands)
            self.module.insert_before(point, new)
            return new.result_id

        return emit

    def change_result(self, instruction: Instruction, make: Callable[[Emit, Instruction], int]):
        """Gives its users what `make` computes from it."""
        uses, block = self.uses(instruction.result_id), instruction.home
        last = block.phis[-1] if instruction.opcode == Op.Phi else instruction
        value = make(self.before(block.instructions[last.position + 1]), instruction)
        for user, position in uses:
            self.module.set_operand(user, position, value)

    def change_index(self, access: Instruction, place: int, make: Callable[[Emit, int, int], int]):
        """Changes one index of a load or a store. `make` gets that index's type and its id."""
        address, emit, module = self.address(access.operands[0]), self.before(access), self.module
        indices = address.indices
        indices[place] = make(emit, module[indices[place]].type_id, indices[place])
        pointer = emit(Op.AccessChain, module[access.operands[0]].type_id, address.base, *indices)
        module.set_operand(access, 0, pointer)
