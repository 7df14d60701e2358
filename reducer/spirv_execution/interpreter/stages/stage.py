"""What the stages have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from spirv_execution.interface.locations import Channel, variable_outputs, width_of
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.shapes import members_of, size_of
from spirv_execution.interpreter.instructions.table import Meaning
from spirv_execution.interpreter.lanes import (
    CLEAN,
    EVERYWHERE,
    UNKNOWN,
    Array,
    Lanes,
    Value,
    pick,
    undefined_where,
)
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.pointer import Pointer
from spirv_execution.interpreter.memory.private import PrivateMemory, Scope, private_variable
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.relaxed import relax_members
from spirv_execution.interpreter.rules import Cause, Rule
from spirv_execution.interpreter.stages.handed import Handed
from spirv_execution.interpreter.types import Type
from spirv_ir import Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import BuiltIn, Decoration
from spirv_ir.grammar import ENUMS

Numbers = Array | int | float


class Stage(ABC):
    invocations: int
    group_size = 1
    """The invocations of a workgroup."""
    batch_unit = 1
    """A batch's size is a multiple of this."""
    shared_classes: tuple[int, ...] = ()
    """The storage classes, besides Workgroup, that the invocations of a workgroup share."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.outputs: dict[str, SharedMemory] = {}
        """The attachments and the outputs that are read from variables, by name."""
        self.unshown: dict[str, SharedMemory] = {}
        """What is written to built-ins, where a driver may show something else."""
        self.channels = variable_outputs(machine.planned.interface)
        """The scalars of output variables that go to each of them."""
        for name, channels in self.channels.items():
            data = bytes(size_of(machine.planned.shapes[name]))
            self.outputs[name] = SharedMemory(machine, name, data, channels[0].scalar.size, None)

    @cached_property
    def handed(self) -> Handed:
        return Handed(self.machine, self.invocations)

    @abstractmethod
    def name(self, invocation: int) -> str:
        """An invocation, in words."""

    @abstractmethod
    def built_in(self, site: Site, kind: int, held: Type) -> Value | None:
        """The value of a built-in input, or None if the stage has no such input."""

    def varying(self, site: Site, held: Type) -> Value:
        """The value of an input variable that has a location."""
        raise UnsupportedError(f"%{site.instruction.result_id} is not an input of its stage")

    def meanings(self) -> dict[int, Meaning]:
        """Those of the instructions that only this stage has. A terminator ends its lanes."""
        return {}

    def own_variable(self, site: Site, scope: Scope, *initializer: Value) -> Pointer | None:
        """A global variable, if its storage class has a meaning of its own in this stage."""
        return None

    def check_declarations(self) -> None:  # noqa: B027 (most stages have no such rule)
        """End the run if the module breaks a rule before any instruction runs."""

    def helpers(self, invocations: Array) -> Array:
        """Which invocations are helpers from the start."""
        return ~EVERYWHERE

    def collect(self) -> None:  # noqa: B027 (a compute shader has nothing to collect)
        """Copy the output variables of the batch that has just run to `outputs`."""

    def input_variable(self, site: Site, scope: Scope, held: Type) -> Pointer:
        return private_variable(site, scope, self._input(site, held))

    def _input(self, site: Site, held: Type) -> Value:
        module, variable = self.machine.module, site.instruction.result_id
        if found := decoration(module, variable, Decoration.BuiltIn):
            return self._required(site, found[0], held)
        members = members_of(module, held.id) if held.opcode == Op.TypeStruct else []
        if not members or Decoration.BuiltIn not in members[0]:
            return self.varying(site, held)
        pairs = zip(members, held.parts, strict=True)
        values = (self._required(site, own[Decoration.BuiltIn][0], part) for own, part in pairs)
        return [scalar for value in values for scalar in value]

    def channel_at(self, name: str, number: int) -> Channel:
        """The channel that a scalar of one of `outputs` comes from."""
        width = self._width_of(name)
        return next(each for each in self.channels[name] if each.number == number % width)

    def _width_of(self, name: str) -> int:
        """How many scalars of an output belong to one invocation."""
        return width_of(self.channels[name])

    def _final(self, channel: Channel) -> Lanes:
        pointer: Pointer = self.machine.values[channel.variable][0]
        at = pointer.layout.type.locate(channel.path).start
        assert isinstance(pointer.memory, PrivateMemory)
        scalar: Lanes = relax_members(pointer.memory.cells, pointer.layout)[at]
        return scalar

    def _is_unwritten(self, variable: int, scalar: Lanes) -> Array:
        """The lanes in which a scalar of an output variable is still uninitialised."""
        cause = Cause(Rule.UNINITIALISED, self.machine.positions[self.machine.module[variable]])
        return np.asarray(scalar.taint == undefined_where(EVERYWHERE, cause))

    def _emit(
        self,
        memory: SharedMemory,
        places: Array,
        is_kept: Array,
        is_unknown: Array,
        encode: Callable[[Lanes], Lanes] = lambda scalar: scalar,
    ) -> None:
        """Store an output of each lane that `is_kept`, at the lane's vertex or pixel in `places`.

        A scalar that is never written is just unknown, since later stages need not read it.
        """
        batch = self.machine.batch
        lanes = np.flatnonzero(np.broadcast_to(is_kept, batch.size))
        starts = places * self._width_of(memory.name)
        kept, unknown = starts[lanes], starts[np.broadcast_to(is_unknown, batch.size)]
        writers = batch.invocations[lanes]
        for channel in self.channels[memory.name]:
            scalar, words = self._final(channel), kept + channel.number
            is_unwritten = pick(self._is_unwritten(channel.variable, scalar), lanes)
            scalar = encode(scalar)
            memory.view(scalar.data.dtype)[words] = pick(scalar.data, lanes)
            memory.taints[words] = np.where(is_unwritten, UNKNOWN, pick(scalar.taint, lanes))
            memory.errors[words] = pick(scalar.error, lanes)
            memory.writers[words] = np.where(is_unwritten, -1, writers)
            words = unknown + channel.number
            memory.taints[words] = np.maximum(memory.taints[words], UNKNOWN)

    def _required(self, site: Site, kind: int, held: Type) -> Value:
        value = constants(held, 0) if kind in _ZEROS else self.built_in(site, kind, held)
        if value is None:
            raise UnsupportedError(f"it reads the built-in {ENUMS['BuiltIn'][kind].name}")
        return value


_ZEROS = (BuiltIn.DeviceIndex, BuiltIn.ViewIndex)


def constants(held: Type, *components: Numbers, taint: Array = CLEAN) -> Value:
    """A value with these exact components."""
    return [Lanes(np.atleast_1d(each).astype(held.dtype), taint) for each in components]
