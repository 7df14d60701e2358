"""A pipeline as a whole, and its bytes, which are an archive that holds nothing else."""

import io
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

import attrs

from spirv_execution.interface.planning import reading_module
from spirv_execution.pipelines.archive import Archive, archive_of
from spirv_execution.pipelines.deriving import derived
from spirv_execution.pipelines.libraries import pipelines_of
from spirv_execution.pipelines.objects import (
    PIPELINE_TAGS,
    SUFFIXES,
    Object,
    State,
    Tag,
    edited,
    stages_in,
)
from spirv_execution.pipelines.payloads import (
    Reader,
    application_entry,
    entries_of,
    module_object,
)
from spirv_execution.pipelines.stages import Stage

_VULKAN_1_3 = 1 << 22 | 3 << 12
_ROBUSTNESS_2 = 1000286000


@attrs.frozen(eq=False, slots=False)
class Pipeline:
    root: Object
    hash: int = 1
    """Its name in the archive that it came from. No edit changes it."""
    application: State | None = None
    """Its name, and the features that it had on of those that change a driver's code."""

    @classmethod
    def read(cls, archive: Archive, tag: Tag, hash_: int) -> "Pipeline":
        """Raises `FormatError`."""
        reader = Reader(archive)
        return cls(reader.object(tag, hash_), hash_, reader.application())

    @classmethod
    def derived(cls, stages: Sequence[Stage], robust: bool = True) -> "Pipeline":
        """Raises `UnsupportedError` if the stages cannot be those of one pipeline."""
        about = {"applicationVersion": 0, "engineVersion": 0, "apiVersion": _VULKAN_1_3}
        second = {"robustBufferAccess2": 1, "robustImageAccess2": 1, "nullDescriptor": 0}
        features = {"robustBufferAccess": 1, "pNext": [{"sType": _ROBUSTNESS_2, **second}]}
        application = {"applicationInfo": about, "physicalDeviceFeatures": features}
        return cls(derived(stages), application=application if robust else None)

    @cached_property
    def stages(self) -> list[Stage]:
        """Those of its libraries come first. Raises `UnsupportedError`."""
        with reading_module():
            states = (state for each in pipelines_of(self.root) for state in stages_in(each.state))
            return list(map(Stage.of_state, states))

    @cached_property
    def modules(self) -> dict[str, bytes]:
        """By the suffix of each stage. A suffix that repeats has a number after the first."""
        found, seen = {}, Counter[str]()
        for stage in self.stages:
            seen[suffix := SUFFIXES[stage.name]] += 1
            found[suffix + str(seen[suffix]) * (seen[suffix] > 1)] = stage.code
        return found

    def with_modules(self, modules: Sequence[bytes]) -> "Pipeline":
        """With this code for each of its stages."""
        pending = iter(modules)

        def replace(old: Object, state: State) -> None:
            for stage in stages_in(state) if old.kind.tag in PIPELINE_TAGS else ():
                stage["module"] = module_object(next(pending))

        return attrs.evolve(self, root=edited(self.root, replace))

    def to_bytes(self) -> bytes:
        about = [application_entry(self.application)] if self.application else []
        return archive_of([*about, *entries_of(self.root, self.hash)])


def pipelines_in(archive: Archive) -> list[tuple[Tag, int]]:
    return [(tag, each) for tag in PIPELINE_TAGS for each in archive.hashes(tag)]


@lru_cache(maxsize=4)
def pipeline_of(data: bytes) -> Pipeline:
    """The reverse of `Pipeline.to_bytes`."""
    archive = Archive(io.BytesIO(data))
    return Pipeline.read(archive, *pipelines_in(archive)[-1])  # Its libraries come before it.
