"""Finding and reading the files of a case, which is the input of one reduction."""

import hashlib
import io
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import attrs

from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.inputs import Inputs
from spirv_ir import FormatError, from_binary, from_text, to_binary
from spirv_ir.binary import is_binary, little_endian
from spirv_ir.statements import is_assembly
from spirv_ir.versions import environment_version
from spirv_protos import pb
from spirv_reducer.case.formats import HEAD_BYTES, is_amber, is_archive
from spirv_reducer.case.wrong_formats import explain_container, explain_wrong_format
from spirv_reducer.errors import UsageError
from spirv_transformations import Transformation
from spirv_transformations.recording import parse_facts, parse_recording
from spirv_transformations.replay import Replayer

T = TypeVar("T")

MAX_FILE_BYTES = 256 * 2**20
RECORDING_SUFFIXES = (".pb", ".transformations", ".transformations_json", ".json")
MODULE_SUFFIXES = (".spv", ".spvasm")
CASE_SUFFIXES = (*RECORDING_SUFFIXES, *MODULE_SUFFIXES, ".spv_orig", ".facts")


@attrs.frozen
class Case:
    """A recording with its original and facts, a bare module, or a pipeline."""

    module: bytes
    """The original or the bare module in little-endian binary, or the pipeline as an archive."""
    steps: tuple[Transformation, ...] | None = None
    """The steps of the recording, or None for a bare module."""
    facts: pb.FactSequence = attrs.Factory(pb.FactSequence)
    files: tuple[Path, ...] = ()
    """What it was read from: the recording if any, the module, the facts if any."""
    digest: str = ""
    """A hash of the contents of those files."""
    part: str = ""
    """Which part of the files it is, if they hold more."""
    inputs: Inputs | None = None
    """What its files give the module to run on."""
    is_from_amber: bool = False
    is_stage: bool = False
    """Whether it is one of several stages that were given."""

    @classmethod
    def of_part(
        cls,
        part: str,
        module: bytes,
        files: Sequence[Path],
        inputs: Inputs | None = None,
        is_from_amber: bool = False,
        is_stage: bool = False,
    ) -> "Case":
        digest = hashlib.sha256(module + (inputs_json(inputs) if inputs else b"")).hexdigest()
        facts = pb.FactSequence()
        return cls(module, None, facts, tuple(files), digest, part, inputs, is_from_amber, is_stage)

    def replayer(self) -> Replayer:
        return Replayer(from_binary(self.module), self.facts)


class _Input(NamedTuple):
    name: str  # for messages
    data: bytes
    path: Path | None = None


def load_case(
    path: Path,
    original: Path | None = None,
    facts: Path | None = None,
    target_env: str | None = None,
) -> Case:
    """Read a recording, a module, or a folder that holds a case.

    In all the loaders, `target_env` gives the version of assembly text that does not state one.
    """
    path = main_file(path)
    main = _read(path)
    if is_module(main.data):
        if original:
            raise UsageError(f"{path}: it is a module, but --original goes with a recording")
        return _case(main, _read_if_any(facts or facts_beside(path)), target_env)
    steps = _parse(main, parse_recording)
    original = original or _original_of(path, "; name one with --original")
    module = _read(original)
    facts = facts or facts_beside(path) or facts_beside(original)
    return _case(module, _read_if_any(facts), target_env, main, steps)


def load_exactly(
    module: Path,
    recording: Path | None = None,
    facts: Path | None = None,
    target_env: str | None = None,
) -> Case:
    """Read these files, and look for no others. The recording may have no steps."""
    main = _read_if_any(recording)
    steps = _parse(main, partial(parse_recording, allow_empty=True)) if main else None
    return _case(_read(module), _read_if_any(facts), target_env, main, steps)


def load_bytes(
    data: bytes,
    original: bytes | None = None,
    facts: bytes | None = None,
    target_env: str | None = None,
) -> Case:
    """Read a module, or a recording with its original, from what their files would hold."""
    known = None if facts is None else _Input("the facts", facts)
    if is_module(data):
        if original is not None:
            raise UsageError("the input is a module, but an original goes with a recording")
        return _case(_Input("the module", data), known, target_env)
    main = _Input("the input", data)
    steps = _parse(main, parse_recording)
    if original is None:
        raise UsageError("the input is a recording, so it needs its original")
    return _case(_Input("the original", original), known, target_env, main, steps)


def case_files(path: Path) -> tuple[Path, ...]:
    """The files that `load_case` would read, without parsing any."""
    path = main_file(path)
    if is_archive(head := head_of(path)) or is_amber(head):
        return (path,)
    original = path if is_module(read_file(path)) else _original_of(path)
    facts = facts_beside(path) or facts_beside(original)
    return tuple(dict.fromkeys(filter(None, [path, original, facts])))


def load_steps_or_module(
    path: Path, target_env: str | None = None
) -> tuple[Transformation, ...] | bytes:
    """Read one file alone, without looking for the rest of its case."""
    main = _read(main_file(path))
    if is_module(main.data):
        return _parse(main, partial(_module_binary, target_env=target_env))
    return tuple(_parse(main, parse_recording))


def is_module(data: bytes) -> bool:
    may_be_assembly = b"OpCapability" in data or b"OpMemoryModel" in data
    return is_binary(data) or (may_be_assembly and is_assembly(_text(data)))


def main_file(path: Path) -> Path:
    if not os.path.isdir(path):  # noqa: PTH112 (never raises)
        return path
    names = ("seq.pb", "seq.json", "variant.spv", "variant.foz")
    if found := _first_file(*(path / name for name in names)):
        return found
    raise UsageError(
        f"{path}: it is a folder, and has no seq.pb, seq.json, variant.spv or variant.foz"
    )


def facts_beside(path: Path) -> Path | None:
    return _first_file(sibling(path, ".facts"))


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


def is_module_file(path: Path) -> bool:
    """Dumps have any suffix, or none. A file that is named as a module counts even if broken."""
    is_dump = path.suffix != ".spv_orig" and is_binary(head_of(path))
    return path.suffix in MODULE_SUFFIXES or is_dump


def holds_modules(path: Path) -> bool:
    """Whether a file is a module, an archive or an Amber test."""
    return is_module_file(path) or path.suffix in (".foz", ".amber") or is_archive(head_of(path))


def head_of(path: Path) -> bytes:
    """The first bytes of a regular file. Nothing is taken from a pipe."""
    try:
        with path.open("rb") if path.is_file() else io.BytesIO() as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""


def sibling(path: Path, suffix: str) -> Path:
    return path.parent / (path.stem + suffix)


def _read(path: Path) -> _Input:
    if explanation := explain_container(head_of(path)):  # It may be past the limit on size.
        raise UsageError(f"{path}: {explanation}")
    return _Input(str(path), read_file(path), path)


def _read_if_any(path: Path | None) -> _Input | None:
    return _read(path) if path else None


def _case(
    module: _Input,
    facts: _Input | None,
    target_env: str | None,
    recording: _Input | None = None,
    steps: list[Transformation] | None = None,
) -> Case:
    inputs = [each for each in (recording, module, facts) if each]
    # Result folders hold this digest, so it must stay as it is.
    digests = b"".join(hashlib.sha256(each.data).digest() for each in inputs)
    return Case(
        module=_parse(module, partial(_module_binary, target_env=target_env)),
        steps=None if steps is None else tuple(steps),
        facts=_parse(facts, parse_facts) if facts else pb.FactSequence(),
        files=tuple(each.path for each in inputs if each.path),
        digest=hashlib.sha256(digests).hexdigest(),
    )


def _parse(source: _Input, parse: Callable[[bytes], T]) -> T:
    try:
        return parse(source.data)
    except FormatError as error:
        explanation = None if is_module(source.data) else explain_wrong_format(source.data)
        raise UsageError(f"{source.name}: {explanation or error}") from error


def _module_binary(data: bytes, target_env: str | None) -> bytes:
    if not data:
        raise FormatError("it is empty")
    if is_binary(data) or not is_module(data):
        from_binary(data)
        return little_endian(data)
    return to_binary(from_text(_text(data), environment_version(target_env or "")))


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="surrogateescape")


def _original_of(recording: Path, advice: str = "") -> Path:
    # Never <stem>.spv: by convention that is the variant.
    places = sibling(recording, ".spv_orig"), recording.with_name("original.spv")
    if found := _first_file(*places):
        return found
    names = " or ".join(place.name for place in places)
    raise UsageError(f"{recording}: there is no {names} beside it{advice}")


def _first_file(*paths: Path) -> Path | None:
    return next(filter(os.path.isfile, paths), None)
