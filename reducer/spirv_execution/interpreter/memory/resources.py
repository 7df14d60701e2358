"""The memory behind a module's global variables."""

from collections import Counter
from functools import cached_property, partial

import numpy as np

from spirv_execution.interface.bindings import slot_of
from spirv_execution.interface.plan import Resource, UnsupportedError
from spirv_execution.interpreter.lanes import Value
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.overlaps import Overlaps
from spirv_execution.interpreter.memory.pointer import Descriptors, Pointer
from spirv_execution.interpreter.memory.qualifiers import as_declared
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.memory.texels import format_of
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.types import PACKED_SIZE, Layout, Type
from spirv_ir import Op, Section
from spirv_ir.enums import Decoration, MemorySemantics

PUSH_CONSTANTS = "push constants"


class Handle:
    """The variable of an image or a sampler. The pointer to it serves as its value too."""

    def __init__(self, resource: Resource, texels: SharedMemory | None) -> None:
        self.resource = resource
        self.texels = texels
        self._sampled: dict[bool, Handle] = {resource.compares: self}

    def with_sampler(self, sampler: "Handle") -> "Handle":
        """The same image, with a sampler that is like another's."""
        compares = sampler.resource.compares
        handle = Handle(self.resource._replace(compares=compares), self.texels)
        return self._sampled.setdefault(compares, handle)

    def load(self, site: Site, pointer: Pointer) -> Value:
        return [pointer]

    def store(self, site: Site, pointer: Pointer, value: Value) -> None:
        raise UnsupportedError("it stores to the variable of an image or a sampler")


class Resources:
    """Makes each memory when the shader first uses it."""

    def __init__(self, machine: Machine, can_race: bool) -> None:
        self.memories: dict[str, SharedMemory] = {}
        """Buffers and images, by their names."""
        self._machine = machine
        self._can_race = can_race
        self._first_types: dict[str, Type] = {}

    def bound(self, site: Site, held: Type) -> Pointer:
        """A variable with a descriptor set and a binding."""
        module, variable = self._machine.module, site.instruction.result_id
        slot = slot_of(module, variable)
        (resource,) = (
            r for r in self._machine.planned.plan.resources if (r.set, r.binding) == slot
        )
        is_array = held.opcode in (Op.TypeArray, Op.TypeRuntimeArray)
        count = (held.length or len(resource.contents)) if is_array else 1
        element = held.parts[0] if is_array else held
        pointers = (self._element(site, resource, n, element) for n in range(count))
        elements = [p._replace(layout=as_declared(module, p.layout, variable)) for p in pointers]
        if resource.is_output and self._variables_at[slot] > 1:
            for memory in (self.memories[resource.name(n)] for n in range(count)):
                words = len(memory.taints)
                memory.overlaps = memory.overlaps or Overlaps(self._machine, memory.name, words)
        return Pointer(Descriptors(elements), Layout(held)) if is_array else elements[0]

    @cached_property
    def _variables_at(self) -> Counter[tuple[int, ...]]:
        """How many variables the entry point uses at each set and binding."""
        module, used = self._machine.module, self._machine.planned.interface.used
        variables = (
            i.result_id for i in module.section(Section.GLOBALS) if i.opcode == Op.Variable
        )
        is_bound = partial(self._machine.is_decorated, kind=Decoration.Binding)
        return Counter(
            slot_of(module, each) for each in variables if each in used and is_bound(each)
        )

    def push_constants(self, site: Site, held: Type) -> Pointer:
        data = self._machine.planned.plan.push_constants
        memory = self._memory(PUSH_CONSTANTS, data, held, _word_size(held), None)
        return Pointer(memory, self._machine.types.explicit(held, site.is_relaxed, {}))

    def workgroup(self, site: Site, held: Type) -> Pointer:
        """A variable with a copy for each workgroup of the batch."""
        machine, batch = self._machine, self._machine.batch
        variable = site.instruction.result_id
        if machine.is_decorated(held.id, Decoration.Block):
            raise UnsupportedError("it uses workgroup memory with an explicit layout")
        size, groups = PACKED_SIZE * held.count, batch.size // batch.group_size
        name, data = f"the workgroup variable %{variable}", bytes(size * groups)
        memory_class = MemorySemantics.WorkgroupMemory if batch.group_size > 1 else None
        memory = SharedMemory(machine, name, data, PACKED_SIZE, memory_class)
        if len(site.instruction.operands) == 1:  # The only initialiser allowed is null.
            memory.taints[:] = site.undefined(Rule.UNINITIALISED)
            memory.is_tainted = True
        offset = np.arange(batch.size) // batch.group_size * size if groups > 1 else 0
        return Pointer(memory, machine.types.packed(held, PACKED_SIZE, site.is_relaxed), offset)

    def _element(self, site: Site, resource: Resource, element: int, held: Type) -> Pointer:
        name, data = resource.name(element), resource.contents[element]
        races = self._can_race and resource.is_output
        if held.opcode == Op.TypeStruct and resource.image is None:
            memory_class = MemorySemantics.UniformMemory if races else None
            memory = self._memory(name, data, held, _word_size(held), memory_class)
            return Pointer(memory, self._machine.types.explicit(held, site.is_relaxed, {}))
        texels = None
        if held.opcode != Op.TypeSampler:
            if resource.image is None or held.opcode == Op.TypeStruct:
                raise UnsupportedError(f"{name} is declared as different kinds of resource")
            memory_class = MemorySemantics.ImageMemory if races else None
            word_size = format_of(resource.image).dtype.itemsize
            texels = self._memory(name, data, held, word_size, memory_class)
        return Pointer(Handle(resource, texels), Layout(held))

    def _memory(
        self, name: str, data: bytes, held: Type, word_size: int, memory_class: int | None
    ) -> SharedMemory:
        first = self._first_types.setdefault(name, held)
        if first is not held and held.parts and len(_sizes(first) | _sizes(held)) > 1:
            raise UnsupportedError(f"variables with scalars of different widths share {name}")
        if name not in self.memories:
            self.memories[name] = SharedMemory(self._machine, name, data, word_size, memory_class)
        return self.memories[name]


def _sizes(held: Type) -> set[int]:
    """The sizes of the scalars in a type."""
    return set[int]().union(*map(_sizes, held.parts)) if held.parts else {held.dtype.itemsize}


def _word_size(held: Type) -> int:
    return min(_sizes(held))
