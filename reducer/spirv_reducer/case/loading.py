"""Finding and reading the files of a case, which is the input of one reduction."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import attrs

from spirv_ir import FormatError, from_binary, from_text, to_binary
from spirv_ir.binary import is_binary
from spirv_protos import pb
from spirv_reducer.errors import UsageError
from spirv_transformations import Transformation
from spirv_transformations.recording import parse_facts, parse_recording
from spirv_transformations.replay import Replayer

T = TypeVar("T")

MAX_FILE_BYTES = 256 * 2**20
_ASSEMBLY = re.compile(rb"^(\xef\xbb\xbf)?[ \t]*Op(Capability|MemoryModel)\s", re.MULTILINE)


@attrs.frozen
class Case:
    """A recording with its original and facts, or a bare module."""

    module: bytes
    """The original, or the bare module, in binary."""
    steps: tuple[Transformation, ...] | None = None
    """The steps of the recording, or None for a bare module."""
    facts: pb.FactSequence = attrs.Factory(pb.FactSequence)
    files: tuple[Path, ...] = ()
    """What it was read from: the recording if any, the module, the facts if any."""
    digest: str = ""
    """A hash of the contents of those files."""

    def replayer(self) -> Replayer:
        return Replayer(from_binary(self.module), self.facts)


def load_case(path: Path, original: Path | None = None, facts: Path | None = None) -> Case:
    """Read a recording, a module, or a folder that holds a case."""
    path = main_file(path)
    data = read_file(path)
    if is_module(data):
        if original:
            raise UsageError(f"{path}: it is a module, but --original goes with a recording")
        return _case(None, {path: data}, path, facts or facts_beside(path))
    steps = tuple(_parse(path, parse_recording, data))
    original = original or _original_of(path, "; name one with --original")
    contents = {path: data, original: read_file(original)}
    return _case(steps, contents, original, facts or facts_beside(path) or facts_beside(original))


def load_exactly(module: Path, recording: Path | None = None, facts: Path | None = None) -> Case:
    """Read these files, and look for no others. The recording may have no steps."""
    if recording is None:
        return _case(None, {module: read_file(module)}, module, facts)
    data = read_file(recording)
    steps = tuple(_parse(recording, partial(parse_recording, allow_empty=True), data))
    return _case(steps, {recording: data, module: read_file(module)}, module, facts)


def case_files(path: Path) -> tuple[Path, ...]:
    """The files that `load_case` would read, without parsing any."""
    path = main_file(path)
    original = path if is_module(read_file(path)) else _original_of(path)
    facts = facts_beside(path) or facts_beside(original)
    return tuple(dict.fromkeys(filter(None, [path, original, facts])))


def facts_beside(path: Path) -> Path | None:
    return _first_file(sibling(path, ".facts"))


def load_steps_or_module(path: Path) -> tuple[Transformation, ...] | bytes:
    """Read one file alone, without looking for the rest of its case."""
    path = main_file(path)
    data = read_file(path)
    if is_module(data):
        return _parse(path, _module_binary, data)
    return tuple(_parse(path, parse_recording, data))


def main_file(path: Path) -> Path:
    if not os.path.isdir(path):  # noqa: PTH112 (never raises)
        return path
    if found := _first_file(path / "seq.pb", path / "seq.json", path / "variant.spv"):
        return found
    raise UsageError(f"{path}: it is a folder, and has no seq.pb, seq.json or variant.spv")


def is_module(data: bytes) -> bool:
    return is_binary(data) or _ASSEMBLY.search(data) is not None


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe has no size, so the read is limited as well.
            oversized = path.stat().st_size > MAX_FILE_BYTES
            data = b"" if oversized else file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: cannot read it: {error.strerror}") from error
    if oversized or len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{path}: it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data


def _case(
    steps: tuple[Transformation, ...] | None,
    contents: dict[Path, bytes],
    module: Path,
    facts: Path | None,
) -> Case:
    binary = _parse(module, _module_binary, contents[module])
    known = pb.FactSequence()
    if facts:
        contents = contents | {facts: read_file(facts)}
        known = _parse(facts, parse_facts, contents[facts])
    digests = b"".join(hashlib.sha256(data).digest() for data in contents.values())
    return Case(binary, steps, known, tuple(contents), hashlib.sha256(digests).hexdigest())


def _parse(path: Path, parse: Callable[[bytes], T], data: bytes) -> T:
    try:
        return parse(data)
    except FormatError as error:
        raise UsageError(f"{path}: {error}") from error


def _module_binary(data: bytes) -> bytes:
    if not data:
        raise FormatError("it is empty")
    if is_binary(data) or not is_module(data):
        from_binary(data)
        return data
    return to_binary(from_text(data.decode("utf-8-sig", errors="surrogateescape")))


def _original_of(recording: Path, advice: str = "") -> Path:
    # Never <stem>.spv: by convention that is the variant.
    places = sibling(recording, ".spv_orig"), recording.with_name("original.spv")
    if found := _first_file(*places):
        return found
    names = " or ".join(place.name for place in places)
    raise UsageError(f"{recording}: there is no {names} beside it{advice}")


def sibling(path: Path, suffix: str) -> Path:
    return path.parent / (path.stem + suffix)


def _first_file(*paths: Path) -> Path | None:
    return next(filter(os.path.isfile, paths), None)
