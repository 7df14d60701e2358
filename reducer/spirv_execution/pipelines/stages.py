"""One stage of a pipeline, and what its module asks of the rest."""

import base64
from functools import lru_cache
from typing import NamedTuple

from spirv_execution.interface.constants import constant_value
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import reading_module
from spirv_execution.interface.reflection import (
    Interface,
    entry_point_of,
    has_decoration,
    interface_without_resources,
    names_of,
    stage_of,
)
from spirv_execution.interface.slots import (
    BOUND,
    descriptor_kind,
    descriptor_type,
    slot_of,
    variables_in,
)
from spirv_execution.interface.specialisation import Settings, constants_of, specialise
from spirv_execution.pipelines.objects import STAGE_BITS, State
from spirv_execution.pipelines.payloads import module_object
from spirv_ir import Instruction, Module, Op, from_binary
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import Decoration, StorageClass

_NAMES = {bit: name for name, bit in STAGE_BITS.items()}


class Stage(NamedTuple):
    name: str
    code: bytes
    entry_point: str
    specialization: Settings = ()

    @classmethod
    def of_module(cls, code: bytes) -> "Stage":
        """Its first entry point. Raises `UnsupportedError`."""
        with reading_module():
            entry_point = entry_point_of(from_binary(code))
            return cls(stage_of(entry_point), code, names_of(entry_point)[0])

    @classmethod
    def of_state(cls, state: State) -> "Stage":
        if state["stage"] not in _NAMES:
            raise UnsupportedError(f"it has the unknown stage {state['stage']}")
        if state["module"] is None:
            raise UnsupportedError("the recording lacks the module of a stage")
        given = state.get("specializationInfo", {})
        data = base64.b64decode(given.get("data", ""))
        settings = tuple(
            (each["constantID"], data[each["offset"] :][: each["size"]])
            for each in given.get("mapEntries", ())
        )
        return cls(_NAMES[state["stage"]], state["module"].state["code"], state["name"], settings)

    def state(self) -> State:
        state = {"flags": 0, "name": self.entry_point, "stage": STAGE_BITS[self.name]}
        entries, data = [], b""
        for number, value in self.specialization:
            entries.append({"constantID": number, "offset": len(data), "size": len(value)})
            data += value.ljust(8, b"\0")
        if entries:
            given = {"dataSize": len(data), "data": base64.b64encode(data).decode()}
            state["specializationInfo"] = given | {"mapEntries": entries}
        return state | {"module": module_object(self.code)}

    @property
    def words(self) -> str:
        return f"{self.name.lower().replace('_', ' ')} shader"


class Descriptor(NamedTuple):
    """What a variable that is in use needs of the pipeline's layout."""

    slot: tuple[int, int]
    kind: str
    length: int
    """0 for an array without a size."""
    may_be_written: bool
    variable: int


class Reflected(NamedTuple):
    module: Module
    """It is specialised. Others share it, so do not edit it."""
    interface: Interface
    descriptors: tuple[Descriptor, ...]
    push_constants: Instruction | None

    def variables(self, storage: int) -> list[Instruction]:
        """Those that the entry point uses or lists."""
        own = self.interface.used.union(self.interface.entry_point.operands[3:])
        return [each for each in variables_in(self.module, storage) if each.result_id in own]

    def input_attachments(self) -> dict[int, Instruction]:
        """The type of the image at each index."""
        found: dict[int, Instruction] = {}
        for each in self.descriptors:
            for first in (
                decoration(self.module, each.variable, Decoration.InputAttachmentIndex) or ()
            ):
                image = descriptor_type(self.module, self.module[each.variable])
                found |= dict.fromkeys(range(first, first + min(max(each.length, 1), 256)), image)
        return found


@lru_cache(maxsize=16)
def reflected(stage: Stage) -> Reflected:
    """Raises `UnsupportedError`."""
    with reading_module():
        module = from_binary(stage.code)
        known = constants_of(module)
        specialise(module, tuple(each for each in stage.specialization if each[0] in known))
        entry_point = entry_point_of(module, f"{stage.entry_point}:{stage.name.lower()}")
        interface = interface_without_resources(module, entry_point)
        bound, pushed = (
            [each for each in variables_in(module, *storage) if each.result_id in interface.used]
            for storage in (BOUND, [StorageClass.PushConstant])
        )
        descriptors = tuple(
            _descriptor(module, each)
            for each in bound
            if each.operands[0] != StorageClass.ShaderRecordBufferKHR
        )
        return Reflected(module, interface, descriptors, next(iter(pushed), None))


def _descriptor(module: Module, variable: Instruction) -> Descriptor:
    held, kind = module[pointee_type(module, variable.type_id)], descriptor_kind(module, variable)
    length = int(held.opcode != Op.TypeRuntimeArray)
    if held.opcode == Op.TypeArray:
        length = constant_value(module, held.operands[1])
    is_written = "STORAGE" in kind and not has_decoration(module, variable, Decoration.NonWritable)
    slot = slot_of(module, variable.result_id)
    return Descriptor(slot, kind, length, is_written, variable.result_id)
