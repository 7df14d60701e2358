"""The memory behind a module's global variables."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from spirv_execution.interface.address_sources import is_address_type
from spirv_execution.interface.addresses import ADDRESS_SIZE, PUSH_CONSTANTS
from spirv_execution.interface.plan import Resource, UnsupportedError
from spirv_execution.interface.shapes import Shape, Struct, shape_of, size_of, with_length
from spirv_execution.interface.slots import BOUND, descriptor_type, slot_of, variables_in
from spirv_execution.interface.views import scalars_in
from spirv_execution.interpreter.batch import Batch
from spirv_execution.interpreter.lanes import Lanes, Value
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.overlaps import Overlaps
from spirv_execution.interpreter.memory.pointer import Descriptors, Pointer
from spirv_execution.interpreter.memory.punned import PunnedMemory
from spirv_execution.interpreter.memory.qualifiers import as_declared, is_read_only
from spirv_execution.interpreter.memory.robust import OutOfBounds
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.memory.texels import format_of
from spirv_execution.interpreter.rules import Rule
from spirv_execution.interpreter.types import PACKED_SIZE, Layout, Type
from spirv_ir import Instruction, Op, Section
from spirv_ir.analysis.types import is_block, pointee_type
from spirv_ir.enums import Decoration, MemorySemantics, StorageClass

_RESTRICT = (Decoration.Restrict, Decoration.RestrictPointer)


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


class _AccelerationStructure:
    """It holds no geometry. Its value is a number that tells where it is bound."""

    def __init__(self, resource: Resource, element: int) -> None:
        number = resource.set << 48 | resource.binding << 16 | element
        self._value = [Lanes(np.array([number], np.uint64))]

    def load(self, site: Site, pointer: Pointer) -> Value:
        return self._value

    def store(self, site: Site, pointer: Pointer, value: Value) -> None:
        raise UnsupportedError("it stores to the variable of an acceleration structure")


class Resources:
    """Makes each memory when the shader first uses it."""

    def __init__(self, machine: Machine, can_race: bool) -> None:
        self.memories: dict[str, SharedMemory] = {}
        """Buffers and images, by their names."""
        self._machine = machine
        self._can_race = can_race
        self._blocks: tuple[Batch, SharedMemory] | None = None
        """The batch's workgroup memory with an explicit layout."""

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
        for each in elements:
            if isinstance(each.memory, SharedMemory):
                each.memory.variables[variable] = each.layout, 0
        if resource.is_output and len(self._variables_at[slot]) > 1 and self._is_writable(resource):
            for number in range(count):
                self._watch_overlaps(self.memories[resource.name(number)])
        return Pointer(Descriptors(elements), Layout(held)) if is_array else elements[0]

    def push_constants(self, site: Site, held: Type) -> Pointer:
        machine = self._machine
        if PUSH_CONSTANTS not in self.memories:
            views = [shape_of(machine.module, held.id)]
            self._add_buffer(PUSH_CONSTANTS, machine.planned.plan.push_constants, views, False)
        layout = machine.types.explicit(held, site.is_relaxed, {})
        return Pointer(self.memories[PUSH_CONSTANTS], layout)

    def region(self, resource: Resource) -> SharedMemory:
        """Any type that an address points to may be a view of it."""
        module, name = self._machine.module, resource.name(0)
        if name not in self.memories:
            types = (i.result_id for i in module.section(Section.GLOBALS) if i.result_id)
            pointees = (pointee_type(module, n) for n in types if is_address_type(module, n))
            views = [shape_of(module, each) for each in pointees]
            self._add_buffer(name, resource.contents[0], views, self._can_race)
            decorations = (
                i for i in module.section(Section.ANNOTATIONS) if i.opcode == Op.Decorate
            )
            if any(each.operands[1] in _RESTRICT for each in decorations):
                self._watch_overlaps(self.memories[name])
        return self.memories[name]

    def workgroup(self, site: Site, held: Type) -> Pointer:
        """A variable with a copy for each workgroup of the batch."""
        machine, batch = self._machine, self._machine.batch
        variable, groups = site.instruction.result_id, batch.size // batch.group_size
        if (
            is_block(machine.module, held.id)
            and site.instruction.operands[0] == StorageClass.Workgroup
        ):
            memory, layout = (
                self._workgroup_blocks(),
                machine.types.explicit(held, site.is_relaxed, {}),
            )
        else:
            name, size = f"the workgroup variable %{variable}", PACKED_SIZE * held.count
            memory = self._for_workgroups(SharedMemory, name, size, PACKED_SIZE, [site.instruction])
            layout = machine.types.packed(held, PACKED_SIZE, site.is_relaxed)
        size = memory.size // groups
        offset = np.arange(batch.size) // batch.group_size * size if groups > 1 else 0
        memory.variables[variable] = layout, offset
        return Pointer(memory, layout, offset)

    def _workgroup_blocks(self) -> SharedMemory:
        """All blocks in workgroup memory start at the same address."""
        machine, module = self._machine, self._machine.module
        if self._blocks is None or self._blocks[0] is not machine.batch:
            types = {
                each: pointee_type(module, each.type_id)
                for each in variables_in(module, StorageClass.Workgroup)
                if each.result_id in machine.planned.interface.used
            }
            views = [shape_of(module, each) for each in types.values()]
            size, word = max(map(size_of, views)), self._word_size(views)
            size += -size % PACKED_SIZE
            memory = self._for_workgroups(PunnedMemory, "workgroup memory", size, word, list(types))
            self._blocks = machine.batch, memory
        return self._blocks[1]

    def _for_workgroups(
        self,
        kind: type[SharedMemory],
        name: str,
        size: int,
        word: int,
        variables: list[Instruction],
    ) -> SharedMemory:
        machine, batch = self._machine, self._machine.batch
        memory_class = MemorySemantics.WorkgroupMemory if batch.group_size > 1 else None
        memory = kind(
            machine, name, bytes(size * (batch.size // batch.group_size)), word, memory_class
        )
        # The only initialiser allowed is null.
        if bare := [each for each in variables if len(each.operands) == 1]:
            if len(bare) < len(variables):
                raise UnsupportedError("only some of its workgroup blocks have an initialiser")
            site = Site(machine, bare[0], machine.positions[bare[0]])
            memory.taints[:], memory.is_tainted = site.undefined(Rule.UNINITIALISED), True
        return memory

    @cached_property
    def _variables_at(self) -> dict[tuple[int, int], list[Instruction]]:
        """The variables that the entry point uses at each set and binding."""
        module, found = self._machine.module, defaultdict(list)
        for each in variables_in(module, *BOUND):
            if each.result_id in self._machine.planned.interface.used:
                found[slot_of(module, each.result_id)].append(each)
        return found

    def _is_writable(self, resource: Resource) -> bool:
        variables = self._variables_at[resource.set, resource.binding]
        return not all(is_read_only(self._machine.module, each) for each in variables)

    def _watch_overlaps(self, memory: SharedMemory) -> None:
        memory.overlaps = memory.overlaps or Overlaps(
            self._machine, memory.name, len(memory.taints)
        )

    def _element(self, site: Site, resource: Resource, element: int, held: Type) -> Pointer:
        machine, name, data = self._machine, resource.name(element), resource.contents[element]
        races = self._can_race and resource.is_output
        if held.opcode == Op.TypeStruct and resource.image is None:
            if name not in self.memories:
                variables = self._variables_at[resource.set, resource.binding]
                types = (descriptor_type(machine.module, each).result_id for each in variables)
                views = [shape_of(machine.module, each) for each in types]
                self._add_buffer(name, data, views, races and self._is_writable(resource))
                if machine.planned.inputs.robust:
                    self.memories[name].beyond = OutOfBounds(
                        name, len(data), not resource.is_output
                    )
            return Pointer(self.memories[name], machine.types.explicit(held, site.is_relaxed, {}))
        if held.opcode == Op.TypeAccelerationStructureKHR:
            return Pointer(_AccelerationStructure(resource, element), Layout(held))
        if held.opcode == Op.TypeSampler:
            return Pointer(Handle(resource, None), Layout(held))
        if resource.image is None or held.opcode == Op.TypeStruct:
            raise UnsupportedError(f"{name} is declared as different kinds of resource")
        if name not in self.memories:
            memory_class = MemorySemantics.ImageMemory if races else None
            word_size = format_of(resource.image).dtype.itemsize
            self.memories[name] = SharedMemory(machine, name, data, word_size, memory_class)
        return Pointer(Handle(resource, self.memories[name]), Layout(held))

    def _add_buffer(self, name: str, data: bytes, views: list[Shape], races: bool) -> None:
        """The shape that the buffer is compared in counts as a view, since it may be another."""
        machine, memory_class = self._machine, MemorySemantics.UniformMemory if races else None
        shape = machine.planned.shapes.get(name)
        if shape and not any(_is_sized(view, shape) for view in views):
            views = [*views, shape]
        types = {(each.size, each.is_float) for view in views for each in scalars_in(view)}
        if not machine.addresses and (len(set(views)) == 1 or len(types) == 1):
            self.memories[name] = SharedMemory(
                machine, name, data, self._word_size(views), memory_class
            )
            return
        memory = PunnedMemory(machine, name, data, self._word_size(views), memory_class)
        for holder, offset, region in machine.planned.plan.addresses:
            if holder == name:
                memory.put_address(offset, region)
        self.memories[name] = memory

    def _word_size(self, views: list[Shape]) -> int:
        widest = ADDRESS_SIZE // 2 if self._machine.addresses else PACKED_SIZE
        return min([widest, *(each.size for view in views for each in scalars_in(view))])


def _is_sized(block: Shape, shape: Shape) -> bool:
    """Whether a shape is a block, with some length for its runtime array."""
    last = shape.members[-1].shape if isinstance(shape, Struct) and shape.members else None
    return with_length(block, getattr(last, "length", 0)) == shape
