"""Opening a Fossilize archive, which may be far larger than memory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.pipelines.archive import Archive
from spirv_execution.pipelines.libraries import pipelines_of
from spirv_execution.pipelines.objects import Tag
from spirv_execution.pipelines.payloads import Reader
from spirv_execution.pipelines.pipeline import Pipeline, pipelines_in
from spirv_ir import FormatError
from spirv_reducer.errors import UsageError

Key = tuple[Tag, int]
"""The kind and the hash of a pipeline."""


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise UsageError(f"{path}: cannot read it: {error.strerror}") from error
    with file:
        try:
            archive = Archive(file)
        except (FormatError, OSError) as error:
            raise UsageError(f"{path}: {error}") from error
        yield archive


def keys_in(archive: Archive, path: Path, wanted: int | None = None) -> list[Key]:
    """Those of all pipelines, or of the one with the `wanted` hash. There is at least one."""
    if not (keys := pipelines_in(archive)):
        if archive.damaged_at is not None:
            raise UsageError(f"{path}: {damage_of(archive)}")
        raise UsageError(
            f"{path}: it holds no pipeline. Mesa's shader cache has the same container as a "
            "recording, but holds only a driver's binaries."
        )
    if not (keys := [each for each in keys if wanted in (None, each[1])]):
        raise UsageError(f"{path}: it has no pipeline {wanted:016x}; shrink show lists them")
    return keys


def only_key(archive: Archive, keys: list[Key]) -> Key | None:
    """That of the one pipeline, if all the others are its libraries."""
    with suppress(FormatError):
        if len(keys) == 1 or len(pipelines_of(Reader(archive, False).object(*keys[-1]))) == len(
            keys
        ):
            return keys[-1]
    return None


def damage_of(archive: Archive) -> str:
    """Empty unless a part of the archive cannot be read."""
    at = archive.damaged_at
    return "" if at is None else f"it is damaged at byte {at:,}, and nothing after that is read"


def read_pipeline(archive: Archive, key: Key) -> Pipeline:
    """Raises `UnsupportedError` unless the pipeline and all its modules can be read."""
    try:
        pipeline = Pipeline.read(archive, *key)
    except FormatError as error:
        raise UnsupportedError(str(error)) from error
    for stage in pipeline.stages:
        if not stage.code.startswith(b"\x03\x02\x23\x07") or len(stage.code) % 4:
            raise UnsupportedError(f"its {stage.words} is not SPIR-V")
    return pipeline


def name_of(key: Key) -> str:
    return f"{key[0].words} {key[1]:016x}"
