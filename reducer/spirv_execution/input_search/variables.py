"""The parts of the inputs that the search may change, and the instructions that read them."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import PUSHED, Inputs, Slot, attribute_slot
from spirv_execution.interface.locations import channels_of
from spirv_execution.interface.members import leaves_at, numbered
from spirv_execution.interface.payloads import PAYLOADS
from spirv_execution.interface.plan import (
    FRAGMENT,
    REGIONS,
    VERTEX,
    WITH_ATTRIBUTES,
    WITH_WORKGROUPS,
)
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import Leaf, Scalar, leaves, runtime_array, scalar_count
from spirv_execution.interface.slots import BOUND, slot_of
from spirv_execution.interface.specialisation import constants_of, default_of, scalar_of
from spirv_execution.interpreter.loops.places import place_of
from spirv_execution.interpreter.operations import RAY_QUERIES
from spirv_execution.interpreter.tracing.flow import READS, Flow
from spirv_ir import Instruction, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import BuiltIn, Decoration, StorageClass
from spirv_ir.grammar import op_name

_MOST_SCALARS_OF_A_LOAD = 64
_OF_LEVELS = ("Lod", "QueryLevels", "ImageFetch")
_BY_BUILT_IN: dict[int, str] = {
    BuiltIn.GlobalInvocationId: "workgroups",
    BuiltIn.WorkgroupId: "workgroups",
    BuiltIn.NumWorkgroups: "workgroups",
    BuiltIn.FragCoord: "size",
    BuiltIn.FrontFacing: "front_facing",
    BuiltIn.SubgroupSize: "subgroup_size",
    BuiltIn.NumSubgroups: "subgroup_size",
    BuiltIn.SubgroupId: "subgroup_size",
    BuiltIn.SubgroupLocalInvocationId: "subgroup_size",
}


class Member(NamedTuple):
    """One scalar of a buffer or of the push constants."""

    slot: Slot
    leaf: Leaf

    @property
    def scalar(self) -> Scalar:
        return self.leaf.scalar


class Constant(NamedTuple):
    """A specialisation constant."""

    number: int
    scalar: Scalar
    is_boolean: bool


class Pattern(NamedTuple):
    """The pattern of the integers, or of the floats, in a buffer, an image or an attribute."""

    slot: Slot
    key: str


class Setting(NamedTuple):
    """A key of the input file, such as "workgroups"."""

    key: str


Variable = Member | Constant | Pattern | Setting
Number = Member | Constant


def with_value(inputs: Inputs, variable: Variable, value: object) -> Inputs:
    change: dict[str, Any]
    if isinstance(variable, Setting):
        change = {variable.key: value}
    elif isinstance(variable, Constant):
        change = {"specialization": {**inputs.specialization, variable.number: value}}
    else:
        source = inputs.source(variable.slot)
        if isinstance(variable, Pattern):
            change = {variable.key: None if value in ("small", "unit") else value}
        else:
            change = {"members": {**source.members, numbered(variable.leaf.path): (value,)}}
        return inputs.with_source(variable.slot, attrs.evolve(source, **change))
    return attrs.evolve(inputs, **change)


class Variables:
    """What the user gave is no variable."""

    def __init__(self, flow: Flow, feed: Feed, planned: Planned, has_device: bool) -> None:
        self._flow, self._module, self._stage = flow, flow.module, planned.plan.stage
        self._given, self._shapes = feed.inputs, dict(feed.slots(planned.interface))
        self._locations: defaultdict[int, dict[int, None]] = defaultdict(dict)
        attributes = planned.interface.inputs if self._stage in WITH_ATTRIBUTES else ()
        for location, channels in channels_of(attributes).items():
            for channel in channels:
                self._locations[channel.variable][location] = None
        self._arrays = {(b.set, b.binding) for b in planned.interface.bindings if b.length}
        self._images = {(b.set, b.binding) for b in planned.interface.bindings if b.image}
        blocks = {(b.set, b.binding): b.block for b in planned.interface.bindings}
        self._sized = [
            slot
            for slot in self._shapes
            if (block := blocks.get(slot[:2])) and runtime_array(block)
            if len(self._given.values(slot)) <= scalar_count(block)
            if not (self._given.source(slot).data or self._given.source(slot).length)
        ]
        defaults = attrs.asdict(Inputs(), recurse=False)
        changed = {key for key, value in defaults.items() if getattr(feed.inputs, key) != value}
        self._stated = feed.inputs.stated | changed | ({"subgroup_size"} if has_device else set())
        self._constants = {
            each: Constant(number, scalar_of(self._module, each), each.opcode != Op.SpecConstant)
            for number, constants in constants_of(self._module).items()
            for each in constants
            if number not in feed.inputs.specialization
        }
        self._has_levels = any(
            op_name(each.opcode).endswith(_OF_LEVELS) for each in flow.instructions
        )
        self._listed = cache(self._listed_paths)
        self._read = {each: found for each in flow.instructions if (found := self._read_by(each))}
        self._read |= {each: [constant] for each, constant in self._constants.items()}
        self.all = list(dict.fromkeys(each for found in self._read.values() for each in found))
        self._reaching = cache(self._find_reaching)

    def may_set(self, key: str) -> bool:
        return key not in self._stated

    def reaching(self, *instructions: Instruction) -> list[Variable]:
        """Those whose values may reach these instructions, the nearest first."""
        return self._reaching(instructions)

    def sized_behind(self, pointer: int) -> list[Slot]:
        """The buffers that a pointer may be into, if the search may choose their length."""
        places = [
            slot_of(self._module, v.result_id)
            for v in self._flow.variables_behind(pointer)
            if v.operands[0] in BOUND
        ]
        is_address = not self._flow.variables_behind(pointer)
        return [
            slot
            for slot in self._sized
            if (slot[:2] in places or (is_address and slot[0] == REGIONS))
            and self.may_set("length")
        ]

    def values_in(self, planned: Planned) -> dict[Variable, int | float]:
        """The value of each number in a plan."""
        data = {PUSHED: planned.plan.push_constants}
        for resource in planned.plan.resources:
            data |= {(*resource[:2], n): own for n, own in enumerate(resource.contents)}
        values: dict[Variable, int | float] = {}
        for instruction, constant in self._constants.items():
            bits = default_of(planned.module, planned.module[instruction.result_id])
            (values[constant],) = struct.unpack(f"<{constant.scalar.code}", bits)
        for each in self.all:
            if isinstance(each, Member):
                bits = data.get(each.slot, b"")[each.leaf.span].ljust(each.scalar.size, b"\0")
                (values[each],) = struct.unpack(f"<{each.scalar.code}", bits)
        return values

    def _find_reaching(self, instructions: tuple[Instruction, ...]) -> list[Variable]:
        found = (self._read.get(each, ()) for each in self._flow.slice(list(instructions)))
        return list(dict.fromkeys(variable for each in found for variable in each))

    def _read_by(self, instruction: Instruction) -> list[Variable]:
        return [each for each in dict.fromkeys(self._inputs_of(instruction)) if self._is_free(each)]

    def _inputs_of(self, instruction: Instruction) -> Iterator[Variable]:
        module = self._module
        if instruction.opcode == Op.ArrayLength:
            yield Setting("length")
        if op_name(instruction.opcode).startswith(("OpGroup", "OpCooperative")):
            yield Setting("subgroup_size")
        if instruction.opcode in RAY_QUERIES or instruction.opcode == Op.ReportIntersectionKHR:
            yield Setting("seed")
        if instruction.opcode not in READS:
            return
        variables = self._flow.variables_behind(instruction.operands[0])
        if not variables:
            for slot in (each for each in self._shapes if each[0] == REGIONS):
                yield from self._patterns(slot, instruction)
        for variable in variables:
            storage = variable.operands[0]
            if storage == StorageClass.Input:
                yield from self._of_input(variable, instruction)
            elif storage in PAYLOADS:
                yield Setting("seed")
            elif storage == StorageClass.PushConstant:
                yield from self._of_block(PUSHED, variable, instruction)
            elif storage in BOUND:
                place = slot_of(module, variable.result_id)
                if place in self._images:
                    yield from map(Setting, ("filter", "seed", *["mipmaps"] * self._has_levels))
                for slot in (each for each in self._shapes if each[:2] == place):
                    yield from self._of_block(slot, variable, instruction)

    def _of_input(self, variable: Instruction, read: Instruction) -> Iterator[Variable]:
        built_in = decoration(self._module, variable.result_id, Decoration.BuiltIn)
        if built_in and built_in[0] in _BY_BUILT_IN:
            yield Setting(_BY_BUILT_IN[built_in[0]])
        elif self._stage == FRAGMENT:
            yield from map(Setting, () if built_in else ("seed", "varyings"))
        elif locations := self._locations.get(variable.result_id):
            for location in locations:
                yield from self._patterns(attribute_slot(location), read)
        elif self._stage not in (VERTEX, *WITH_WORKGROUPS):
            yield Setting("seed")

    def _of_block(self, slot: Slot, variable: Instruction, read: Instruction) -> Iterator[Variable]:
        root, path, _ = place_of(self._module, read.operands[0])
        if slot[:2] in self._arrays:
            if path[:1] not in ((), (None,), (slot[2],)):
                return
            path = path[1:]
        found = []
        if root is variable and None not in path and slot[:2] not in self._images:
            shape = self._shapes[slot]
            scalars = leaves_at(shape, ".".join(map(str, path))) if path else leaves(shape)
            found = [Member(slot, leaf) for leaf in islice(scalars, _MOST_SCALARS_OF_A_LOAD)]
        yield from found
        if len(found) != 1 or found[0].scalar.is_float:
            yield from self._patterns(slot, read)

    def _patterns(self, slot: Slot, read: Instruction) -> Iterator[Pattern]:
        """A block may be filled as another type than it is read as."""
        if slot in self._shapes:
            has_floats = {leaf.scalar.is_float for leaf in islice(leaves(self._shapes[slot]), 1024)}
            held = self._module[read.type_id]
            while held.opcode in (Op.TypeVector, Op.TypeMatrix, Op.TypeArray):
                held = self._module[held.operands[0]]
            if held.opcode in (Op.TypeInt, Op.TypeFloat):
                has_floats = has_floats & {held.opcode == Op.TypeFloat} or has_floats
            yield from (
                Pattern(slot, "floats" if each else "integers") for each in sorted(has_floats)
            )

    def _is_free(self, variable: Variable) -> bool:
        if isinstance(variable, Setting):
            return self.may_set(variable.key) and (variable.key != "seed" or self.may_set("fill"))
        if isinstance(variable, Constant):
            return True
        source = self._given.source(variable.slot)
        if source.data or not (self.may_set("seed") and self.may_set("fill")):
            return False
        key = "floats" if isinstance(variable, Member) and variable.scalar.is_float else "integers"
        key = variable.key if isinstance(variable, Pattern) else key
        if getattr(source, key):
            return False
        return isinstance(variable, Pattern) or variable.leaf.path not in self._listed(
            variable.slot
        )

    def _listed_paths(self, slot: Slot) -> set[tuple[int, ...]]:
        shape, members = self._shapes[slot], self._given.source(slot).members
        listed = list(islice(leaves(shape), len(self._given.values(slot))))
        for name, values in members.items():
            listed += islice(leaves_at(shape, name), len(values))
        return {leaf.path for leaf in listed}
