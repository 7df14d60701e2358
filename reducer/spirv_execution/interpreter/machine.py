"""The state of a run, and one instruction's view of it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from spirv_execution.interface.plan import COMPUTE, Resource, UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.regions import has_addresses
from spirv_execution.interface.subgroups import is_split_in_runs
from spirv_execution.interpreter.address_marks import AddressSpace
from spirv_execution.interpreter.batch import Batch
from spirv_execution.interpreter.float_controls import FloatModes, Precisions
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    Array,
    Lanes,
    Value,
    signed,
    undefined_where,
    worse,
)
from spirv_execution.interpreter.masks import any_of
from spirv_execution.interpreter.precision import Real
from spirv_execution.interpreter.rules import Cause, Rule
from spirv_execution.interpreter.tickets import Tickets
from spirv_execution.interpreter.types import Layout, Types
from spirv_ir import Instruction, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.disassembly import format_instruction
from spirv_ir.enums import Decoration, MemoryModel

MAX_MEMORY = 1 << 30
"""The bytes that a run may hold: half for the lanes of a batch, and half for all else."""

LANES_PER_OPERATION = 1024
"""An instruction counts as one more operation for each this many lanes that it runs on."""

# How many leading id operands are not read as values.
_NOT_VALUES: dict[int, int] = {
    Op.ExtInst: 1,
    Op.FunctionCall: 1,
    Op.CooperativeMatrixLengthKHR: 1,
    Op.Phi: 1 << 16,
}


class Touch(NamedTuple):
    """An access to `length` consecutive addresses from each lane's `base`."""

    memory: int | str
    """The id of a variable that each invocation has to itself, or the name of a shared memory."""
    base: int | Array
    length: int
    writes: bool


class Values(dict[int, Value]):
    """The value of each id. Those declared outside functions are made on first use."""

    def __init__(self, declare: Callable[[int], Value]) -> None:
        self._declare = declare

    def __missing__(self, result_id: int) -> Value:
        value = self[result_id] = self._declare(result_id)
        return value


class Machine:
    def __init__(
        self,
        planned: Planned,
        subgroup_size: int,
        declare: Callable[[int], Value],
        region_memory: Callable[[Resource], Any],
    ) -> None:
        self.planned = planned
        self.module = planned.module
        self.positions = {instruction: n for n, instruction in enumerate(self.module.walk())}
        self.values = Values(declare)
        self.types = Types(
            self.module,
            lambda n: int(self.values[n][0].data[0]),
            subgroup_size,
            planned.plan.is_only_interpreted,
        )
        self.stage_meanings: dict[int, Callable[..., Value]] = {}
        """By opcode, the meanings that need the state of the stage."""
        self.batch = Batch(range(1), 1, ~EVERYWHERE)
        self.operations = 0
        self.subgroup_size = subgroup_size
        self.workgroup_size: tuple[int, ...] = (1, 1, 1)
        self.uses_subgroups = False
        self.is_lenient = self.is_for_tool = False
        model = self.module.section(Section.MEMORY_MODEL)[0].operands[1]
        self.has_vulkan_memory_model = model == MemoryModel.Vulkan
        self.doubt = ""
        """Why the run is unsupported, unless it goes on to break a rule for certain."""
        self.signalled: dict[int, int] = {}
        """For a storage class, the time before which an atomic may have released accesses."""
        self.tickets: dict[int, Tickets | None] = {}
        """By the position of a contended atomic: why its order does not matter, if that is so."""
        self.order_dependent: set[int] = set()
        """The positions of instructions whose results an earlier attempt took as settled."""
        self.changing_words: dict[str, Array] = {}
        """By the name of a buffer or an image, the words that an earlier attempt wrote."""
        self.takes_both_ways = False
        """Whether a branch on an unknown value sends a lane to all of its targets."""
        self.on_unknown_index: Callable[[Site, Lanes, int], None] | None = None
        """It is given an index that an active lane does not know, and the length."""
        self.touches: list[Touch] | None = None
        """While a run is traced, the accesses of the current instruction."""
        self.addresses = (
            AddressSpace(planned.plan.resources) if has_addresses(self.module) else None
        )
        self.region_memory = region_memory
        self.address_layouts: dict[int, Layout] = {}
        """By the id of a pointer that holds an address, the layout of what it points to."""
        self.served: Array | None = None
        """While an instruction runs once for each memory, the lanes that point into this one."""
        self._reserved: WeakKeyDictionary[object, int] = WeakKeyDictionary()

    @cached_property
    def float_modes(self) -> FloatModes:
        return FloatModes(self.planned, self.is_lenient, self.is_for_tool)

    @property
    def has_known_subgroups(self) -> bool:
        """Whether it is known which invocations each subgroup holds."""
        is_compute = self.planned.plan.stage == COMPUTE
        return is_compute and is_split_in_runs(self.workgroup_size, self.subgroup_size)

    def learn_from(self, earlier: "Machine") -> None:
        """Take over what an earlier attempt found out about the order of accesses."""
        self.order_dependent = earlier.order_dependent
        self.changing_words = earlier.changing_words
        self.tickets = earlier.tickets

    def spend(self, operations: int) -> None:
        """Count work that takes this many operations on few lanes."""
        self.operations += operations * (1 + self.batch.size // LANES_PER_OPERATION)

    def reserve(self, owner: object, size: int) -> None:
        """Account for bytes that are held for as long as `owner` lives."""
        self._reserved[owner] = size
        if sum(self._reserved.values()) > MAX_MEMORY // 2:
            raise too_large()

    def touch(self, memory: int | str, base: int | Array, count: int, writes: bool) -> None:
        if self.touches is not None:
            self.touches.append(Touch(memory, base, count, writes))

    def text(self, instruction: Instruction) -> str:
        return f"`{format_instruction(self.module, instruction)}`"

    def is_decorated(self, result_id: int, kind: int) -> bool:
        return decoration(self.module, result_id, kind) is not None


class HazardError(UnsupportedError):
    """The run met something that may hang a device, or leave its bounds."""


class OverBudgetError(HazardError):
    def __init__(self, budget: int, long_loop: str = "", least_trips: int = 0) -> None:
        detail = f", since {long_loop} makes over {least_trips:,} trips" if long_loop else ""
        super().__init__(f"it takes over {budget:,} operations{detail}")
        self.long_loop, self.least_trips = long_loop, least_trips


def too_large() -> UnsupportedError:
    return UnsupportedError(f"interpreting it may take over {MAX_MEMORY >> 20} MiB of memory")


class Site:
    """An instruction that is about to run, with what its table entry may ask about it."""

    def __init__(self, machine: Machine, instruction: Instruction, position: int) -> None:
        self.machine = machine
        self.instruction = instruction
        self.position = position
        skipped = _NOT_VALUES.get(instruction.opcode, 0)
        self.operand_ids = instruction.operand_ids[skipped:]
        """The operands whose values the table entry gets."""
        if instruction.type_id:
            self.type = machine.types[instruction.type_id]
        self.is_relaxed = self.is_decorated(Decoration.RelaxedPrecision)
        self.memo: Any = None
        """For what the table entry works out once."""

    def is_decorated(self, kind: int) -> bool:
        return self.machine.is_decorated(self.instruction.result_id, kind)

    @cached_property
    def precisions(self) -> Precisions:
        return Precisions(self.machine.float_modes, self.instruction, self.is_relaxed)

    def reals(self, value: Value) -> list[Real]:
        return [Real.of(scalar, self.precisions[scalar.data.dtype]) for scalar in value]

    def undefined(self, rule: Rule, where: Array = EVERYWHERE, taint: Array = CLEAN) -> Array:
        """The taint of a result that `rule` leaves undefined in some lanes.

        Lanes whose operands have a `taint` keep it, since their nominal values prove nothing.
        """
        where = where if taint is CLEAN else where & (taint == 0)
        return worse(taint, undefined_where(where, Cause(rule, self.position)))

    def forbid(self, rule: Rule, where: Array, taint: Array = CLEAN, detail: str = "") -> None:
        """End the run if an active lane has undefined behaviour, going by known operands."""
        if any_of(where):
            where = where if taint is CLEAN else where & (taint == 0)
            self.machine.batch.forbid(where, Cause(rule, self.position), detail)

    def checked_index(self, index: Lanes, length: int) -> Array:
        """An index that must be defined and in bounds. Inactive lanes get one that is."""
        batch = self.machine.batch
        batch.require_defined(index.taint, "an address", self.position)
        if self.machine.on_unknown_index and batch.first_active(index.taint != 0) is not None:
            self.machine.on_unknown_index(self, index, length)
        outside = index.data >= min(length, 1 << (8 * index.data.itemsize - 1))
        if not any_of(outside):
            return index.data.astype(np.intp)
        if (lane := batch.first_active(outside & (index.taint == 0))) is not None:
            number = signed(index.data)[lane % len(index.data)]
            detail = f"index {number}, length {length}"
            self.forbid(Rule.OUT_OF_BOUNDS, outside, index.taint, detail)
        return np.where(outside, 0, index.data).astype(np.intp)

    def constant(self, value: Value) -> int:
        """An operand that Vulkan requires to be a constant, such as a scope."""
        return int(value[0].data.item())
