"""Making a job's calls through the bindings."""

from collections.abc import Iterable
from typing import Any

import vulkan as vk

from spirv_execution.pipelines.structs import Call, Created, Struct
from spirv_execution.vulkan.child.device import Gpu, Handle


class Objects:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._created: list[tuple[str, Handle]] = []
        self._kept: list[Handle] = []

    def create(self, calls: Iterable[Call]) -> Handle:
        """Returns the last one's handle. `Created` counts on from the calls of earlier times."""
        for function, info in calls:
            create, device = getattr(vk, function), self._gpu.device
            kind = function.removeprefix("vkCreate")
            if kind.endswith("Pipelines"):
                kind = "Pipeline"
                handle = create(device, vk.VK_NULL_HANDLE, 1, [self._bound(info)], None)[0]
            else:
                handle = create(device, self._bound(info), None)
            self._created.append((kind, self._gpu.own(handle, getattr(vk, f"vkDestroy{kind}"))))
        return self._created[-1][1]

    def of_kind(self, kind: str) -> list[Handle]:
        return [handle for own, handle in self._created if own == kind]

    def _bound(self, value: Any, name: str = "") -> Any:
        if isinstance(value, Created):
            return self._created[value.number][1]
        if isinstance(value, Struct):
            members = {key: self._bound(each, key) for key, each in value.members.items()}
            self._kept.append(getattr(vk, value.type)(**members))
            return self._kept[-1]
        if isinstance(value, list):
            items = list(map(self._bound, value))
            return items[0] if items and name == "pNext" else items or None
        return vk.ffi.from_buffer(value) if name == "pData" else value
