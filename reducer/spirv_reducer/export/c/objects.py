"""The C that creates a pipeline and the objects that it is made from."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from spirv_execution.pipelines.objects import STAGE_BITS
from spirv_execution.pipelines.structs import Call, Created
from spirv_execution.vulkan.protocol import Device
from spirv_execution.vulkan.state_needs import structs_in
from spirv_reducer.export.c import syntax
from spirv_reducer.export.c.source import Source
from spirv_reducer.export.c.structs import StructWriter

_STAGES = {bit: name.lower() for name, bit in STAGE_BITS.items()}


class Objects:
    def __init__(self, source: Source, calls: Sequence[Call], device: Device) -> None:
        self._calls, self._device = calls, device
        stages = _stages_of_modules(calls)
        nouns = [stages.get(n, "") + _noun(_kind(call)) for n, call in enumerate(calls)]
        seen, self.names = Counter[str](), list[str]()
        """The variable for each call's handle."""
        for noun in nouns:
            self.names.append(noun + str(seen[noun]) * (nouns.count(noun) > 1))
            seen[noun] += 1
        codes = {
            code: source.module(f"{stages.get(number, '')}code", code)
            for number, call in enumerate(calls)
            if (code := call.info.members.get("pCode"))
        }
        self._writer = StructWriter(source, self.names, codes)

    def of_kind(self, kind: str) -> list[str]:
        return [n for n, call in zip(self.names, self._calls, strict=True) if _kind(call) == kind]

    def creating(self, first: int = 0, end: int | None = None) -> Iterator[str]:
        """The statements for a stretch of the calls."""
        for name, call in [*zip(self.names, self._calls, strict=True)][first:end]:
            kind, info = _kind(call), f"{name}_info"
            yield f"{call.info.type} {info} = {self._writer.initialiser(call.info, room=0)};"
            if kind == "DescriptorSetLayout":
                yield f"NEED(supports_set_layout(&{info}));"
            # Before the info come a cache and a count, and for ray tracing a deferred operation.
            before = ["VK_NULL_HANDLE"] * ("RayTracing" in call.function)
            before += ["VK_NULL_HANDLE", "1"] * (kind == "Pipeline")
            arguments = ("device", *before, f"&{info}", "NULL", f"&{name}")
            yield f"Vk{kind} {name};"
            yield syntax.call(f"CHECK({self._function(call)}", *arguments) + ");\n"

    def _function(self, call: Call) -> str:
        name = call.function
        name += "KHR" * (name.endswith("2") and self._device.minor_version < 2)
        return f"EXTENSION({name})" if name.endswith("KHR") else name


def _kind(call: Call) -> str:
    """The type of its handle, without Vk."""
    kind = call.function.removeprefix("vkCreate").removesuffix("2")
    return "Pipeline" if "Pipelines" in kind else kind


def _noun(kind: str) -> str:
    short = kind.removeprefix("Descriptor").removeprefix("Shader")
    return re.sub(r"(?<=.)(?=[A-Z])", "_", short).lower()


def _stages_of_modules(calls: Sequence[Call]) -> dict[int, str]:
    """How the names for each module begin, by the number of its call."""
    return {
        values["module"].number: f"{_STAGES[values['stage']]}_"
        for call in calls
        for _, values in structs_in(call.info)
        if isinstance(values.get("module"), Created)
    }
