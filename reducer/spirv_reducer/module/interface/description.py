"""A module's interface as a value: a set of items, none of which holds an id or a debug name."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from spirv_ir import Instruction, Module, Op, Section, from_binary
from spirv_ir.enums import BuiltIn, Decoration, ExecutionMode, StorageClass
from spirv_ir.literals import string_value
from spirv_reducer.module.interface.forms import QUALIFIERS, Decorations, Form, Forms

_VARIABLES = (Op.Variable, Op.UntypedVariableKHR)
_OWN_STORAGE = (StorageClass.Private, StorageClass.Function, StorageClass.Workgroup)
# The decorations that place a struct's member whatever comes before it, by storage class.
_PLACING: dict[int, set[int]] = {
    StorageClass.Input: {Decoration.Location, Decoration.BuiltIn},
    StorageClass.Output: {Decoration.Location, Decoration.BuiltIn},
    StorageClass.Uniform: {Decoration.Offset},
    StorageClass.StorageBuffer: {Decoration.Offset},
    StorageClass.PushConstant: {Decoration.Offset},
    StorageClass.ShaderRecordBufferKHR: {Decoration.Offset},
}
# The other built-in inputs come from the device, whatever the pipeline's other stages do.
_BETWEEN_STAGES = {
    *(BuiltIn.Position, BuiltIn.PointSize, BuiltIn.ClipDistance, BuiltIn.CullDistance),
    *(BuiltIn.PrimitiveId, BuiltIn.Layer, BuiltIn.ViewportIndex),
    *(BuiltIn.TessLevelOuter, BuiltIn.TessLevelInner),
}
_MODES_OF_CODE = {
    *(ExecutionMode.LocalSizeHint, ExecutionMode.LocalSizeHintId, ExecutionMode.VecTypeHint),
    *(ExecutionMode.ContractionOff, ExecutionMode.FPFastMathDefault),
    *(ExecutionMode.DenormPreserve, ExecutionMode.DenormFlushToZero),
    *(ExecutionMode.RoundingModeRTE, ExecutionMode.RoundingModeRTZ),
    *(ExecutionMode.SignedZeroInfNanPreserve, ExecutionMode.MaximallyReconvergesKHR),
    ExecutionMode.SubgroupUniformControlFlowKHR,
}
# These change what a pipeline does, but it can be built without them.
_OPTIONAL_MODES = {
    *(ExecutionMode.EarlyFragmentTests, ExecutionMode.PostDepthCoverage),
    *(ExecutionMode.DepthReplacing, ExecutionMode.DepthUnchanged),
    *(ExecutionMode.DepthGreater, ExecutionMode.DepthLess, ExecutionMode.PixelCenterInteger),
}

Item = tuple[Hashable, ...]
"""One statement about an interface: a path to a part of it, and then what is there."""


class EntryPoint(NamedTuple):
    stage: int
    """An `ExecutionModel`."""
    name: str

    @classmethod
    def of(cls, instruction: Instruction) -> "EntryPoint":
        return cls(instruction.operands[0], string_value(instruction.operands[2]))


def entry_points(module: Module, only: EntryPoint | None) -> list[Instruction]:
    return [i for i in module.section(Section.ENTRY_POINTS) if only in (None, EntryPoint.of(i))]


def data_type(module: Module, variable: Instruction) -> int:
    """The type of what a variable holds, or 0 if it has none."""
    if variable.opcode == Op.UntypedVariableKHR:
        return variable.operands[1] if len(variable.operands) > 1 else 0
    pointer = module.get(variable.type_id)
    return pointer.operands[1] if pointer and pointer.opcode == Op.TypePointer else 0


class ModuleInterface:
    """Describes the interface of a module as it is now. Equal interfaces have equal `items`.

    Whatever can go without moving the rest is an item of its own. So a module that has only lost
    such parts has a subset of the items. With `entry_point`, the other entry points are left out.
    """

    def __init__(self, module: Module, entry_point: EntryPoint | None = None) -> None:
        self.items: Counter[Item] = Counter()
        self.essential: Counter[Item] = Counter()
        """The items without which the module is no longer the same stage of its pipeline."""
        self.declared_by: dict[Instruction, list[Item]] = {}
        """The items of each variable, constant, entry point and execution mode."""
        self._forms = Forms(module)
        entries = entry_points(module, entry_point)
        for entry in entries:
            self._add_entry_point(entry)
        for declaration in module.section(Section.GLOBALS):
            if declaration.opcode in _VARIABLES:
                self._add_variable(declaration, entries)
            elif declaration.type_id and module.def_use.annotators(declaration.result_id):
                self._add_constant(declaration, entries)

    @property
    def instructions(self) -> set[Instruction]:
        """All that the items were read from."""
        return self._forms.read | self.declared_by.keys()

    def _add(self, source: Instruction, *items: Item, is_essential: bool = False) -> None:
        self.declared_by.setdefault(source, []).extend(items)
        self.items.update(items)
        if is_essential:
            self.essential.update(items)

    def _add_entry_point(self, entry: Instruction) -> None:
        forms, key = self._forms, EntryPoint.of(entry)
        function = forms.declaration(entry.operands[1])
        parameters = function and forms.operands(function, 1)  # A kernel has some.
        self._add(entry, ("entry point", key, parameters), is_essential=True)
        for mode in self._modes(entry):
            if (kind := mode.operands[1]) not in _MODES_OF_CODE:
                item = ("mode", key, *forms.operands(mode, 1))
                self._add(mode, item, is_essential=kind not in _OPTIONAL_MODES)

    def _modes(self, entry: Instruction) -> list[Instruction]:
        modes = self._forms.module.section(Section.EXECUTION_MODES)
        return [mode for mode in modes if mode.operands[0] == entry.operands[1]]

    def _add_constant(self, constant: Instruction, entries: list[Instruction]) -> None:
        forms = self._forms
        own = forms.decorations(constant.result_id)
        if Decoration.SpecId in own:
            self._add(constant, ("specialisation", forms.of(constant.result_id)))
        elif own.get(Decoration.BuiltIn) == (BuiltIn.WorkgroupSize,):
            size = forms.operands(constant)
            # It overrides the mode, so it can go only where it says the same.
            if not all(size in map(self._size, self._modes(entry)) for entry in entries):
                self._add(constant, ("workgroup size", size), is_essential=True)
                forms.of(constant.result_id)

    def _size(self, mode: Instruction) -> tuple[Hashable, ...] | None:
        if mode.operands[1] == ExecutionMode.LocalSize:
            return tuple(Form(Op.Constant, (side,)) for side in mode.operands[2:])
        is_size = mode.operands[1] == ExecutionMode.LocalSizeId
        return self._forms.operands(mode, 2) if is_size else None

    def _add_variable(self, variable: Instruction, entries: list[Instruction]) -> None:
        forms, storage = self._forms, variable.operands[0]
        if storage in _OWN_STORAGE:
            return
        own = forms.decorations(variable.result_id)
        built_in = own.get(Decoration.BuiltIn)
        if storage == StorageClass.Input and built_in and built_in[0] not in _BETWEEN_STAGES:
            return
        forms.declaration(variable.type_id)
        users = frozenset(EntryPoint.of(e) for e in entries if variable.result_id in e.operands[3:])
        path = ("variable", storage, users, _placement(own))
        held = self._parts(path, data_type(forms.module, variable), _PLACING.get(storage), set())
        self._add(variable, *_qualifiers(path, own), *held)

    def _parts(
        self, path: Item, type_id: int, placing: set[int] | None, outer: set[int]
    ) -> Iterator[Item]:
        """The items of a type. `outer` holds the types around it, and those behind addresses."""
        forms = self._forms
        declaration = forms.declaration(type_id)
        if declaration is None or type_id in outer:
            yield (*path, None)
            return
        opcode, operands = declaration.opcode, declaration.operands
        head = (*path, opcode, _placement(forms.decorations(type_id)))
        outer.add(type_id)
        if opcode == Op.TypeStruct:
            members = [forms.decorations(type_id, n) for n in range(len(operands))]
            are_placed = placing and not any(map(placing.isdisjoint, members))
            yield head if are_placed else (*path, forms.of(type_id))
            for number, (member, own) in enumerate(zip(operands, members, strict=True)):
                inner = (*path, _placement(own) if are_placed else number)
                yield from _qualifiers(inner, own)
                yield from self._parts(inner, member, placing, outer)
        elif opcode in (Op.TypeArray, Op.TypeRuntimeArray):
            yield (*head, *forms.operands(declaration, 1))
            yield from self._parts((*path, "element"), operands[0], placing, outer)
        elif opcode == Op.TypePointer:
            yield (*head, operands[0])
            yield from self._parts((*path, "pointee"), operands[1], {Decoration.Offset}, outer)
            outer.add(operands[1])  # Once is enough, and buffers may all point to each other.
        else:
            yield (*path, forms.of(type_id))
        outer.discard(type_id)


def have_same_interface(first: bytes, second: bytes) -> bool:
    return ModuleInterface(from_binary(first)).items == ModuleInterface(from_binary(second)).items


def _placement(own: Decorations) -> frozenset[Hashable]:
    return frozenset(each for each in own.items() if each[0] not in QUALIFIERS)


def _qualifiers(path: Item, own: Decorations) -> list[Item]:
    return [(*path, "qualifier", kind) for kind in own if kind in QUALIFIERS]
