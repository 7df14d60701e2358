"""A pipeline as a whole, and its bytes, which are an archive that holds nothing else."""

import io
from collections.abc import Sequence
from functools import cached_property, lru_cache

import attrs

from spirv_execution.interface.planning import reading_module
from spirv_execution.pipelines.archive import Archive, archive_of
from spirv_execution.pipelines.deriving import derived
from spirv_execution.pipelines.objects import (
    PIPELINE_TAGS,
    Object,
    State,
    Tag,
    edited,
    objects_in,
    stages_in,
)
from spirv_execution.pipelines.payloads import (
    Reader,
    application_entry,
    entries_of,
    module_object,
)
from spirv_execution.pipelines.stages import Stage


@attrs.frozen(eq=False, slots=False)
class Recorded:
    """A pipeline with the layout and the state that an application gave it."""

    root: Object
    hash: int
    """Its name in the archive that it came from. No edit changes it."""
    application: State | None = None

    @classmethod
    def read(cls, archive: Archive, tag: Tag, hash_: int) -> "Recorded":
        """Raises `FormatError`."""
        reader = Reader(archive)
        return cls(reader.object(tag, hash_), hash_, reader.application())

    @cached_property
    def stages(self) -> list[Stage]:
        """Those of its libraries come first. Raises `UnsupportedError`."""
        with reading_module():
            own = (each for each in objects_in(self.root) if each.kind.tag in PIPELINE_TAGS)
            return [Stage.of_state(state) for each in own for state in stages_in(each.state)]

    def with_modules(self, modules: Sequence[bytes]) -> "Recorded":
        """With this code for each of its stages."""
        pending = iter(modules)

        def replace(old: Object, state: State) -> None:
            for stage in stages_in(state) if old.kind.tag in PIPELINE_TAGS else ():
                stage["module"] = module_object(next(pending))

        return attrs.evolve(self, root=edited(self.root, replace))

    def to_bytes(self) -> bytes:
        about = [application_entry(self.application)] if self.application else []
        return archive_of([*about, *entries_of(self.root, self.hash)])


@attrs.frozen(eq=False, slots=False)
class Derived:
    """Stages that were given as modules. All else follows from them, and changes as they do."""

    stages: list[Stage]
    application = None

    @cached_property
    def root(self) -> Object:
        """Raises `UnsupportedError`."""
        return derived(self.stages)

    def with_modules(self, modules: Sequence[bytes]) -> "Derived":
        return Derived(list(map(Stage.of_module, modules)))

    def to_bytes(self) -> bytes:
        """An archive of modules alone."""
        trees = (entries_of(module_object(s.code), n) for n, s in enumerate(self.stages, 1))
        return archive_of(entry for entries in trees for entry in entries)


Pipeline = Recorded | Derived


def pipelines_in(archive: Archive) -> list[tuple[Tag, int]]:
    return [(tag, each) for tag in PIPELINE_TAGS for each in archive.hashes(tag)]


@lru_cache(maxsize=4)
def pipeline_of(data: bytes) -> Pipeline:
    """The reverse of `to_bytes`."""
    archive = Archive(io.BytesIO(data))
    if pipelines := pipelines_in(archive):
        return Recorded.read(archive, *pipelines[-1])  # Its libraries come before it.
    reader = Reader(archive)
    modules = (reader.object(Tag.MODULE, each) for each in archive.hashes(Tag.MODULE))
    return Derived([Stage.of_module(each.state["code"]) for each in modules])
