"""Turning the entries of an archive into objects, and back."""

import base64
import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from spirv_execution.pipelines.archive import VERSIONS, Archive
from spirv_execution.pipelines.objects import (
    KINDS,
    MODULE,
    PIPELINE_TAGS,
    Object,
    State,
    Tag,
    objects_in,
    with_references,
)
from spirv_execution.pipelines.states import FLAGS_2
from spirv_ir import FormatError
from spirv_ir.limits import MAX_MODULE_BYTES

MAX_STATE_BYTES = 16 << 20
MAX_PIPELINE_BYTES = 256 << 20
"""The most that the entries of one pipeline may hold together, once they are decompressed."""
MAX_LIBRARY_NESTING = 16

_MAX_NESTING = 16
_NULL = "0" * 16
_OF_PIPELINES = {
    "layout": Tag.PIPELINE_LAYOUT,
    "renderPass": Tag.RENDER_PASS,
    "module": Tag.MODULE,
}
_HANDLES: dict[Tag, dict[str, Tag]] = {
    Tag.SET_LAYOUT: {"immutableSamplers": Tag.SAMPLER},
    Tag.PIPELINE_LAYOUT: {"setLayouts": Tag.SET_LAYOUT},
    **{tag: _OF_PIPELINES | {"libraries": tag} for tag in PIPELINE_TAGS},
}
# These flags name a base pipeline, ask for statistics, or allow a driver not to compile at all.
_NOT_REPLAYED = 0x4 | 0x40 | 0x80 | 0x100 | 0x200
_SHIFTS = np.arange(0, 35, 7, dtype=np.uint32)


class Reader:
    """Reads the objects of one pipeline, each once. Raises `FormatError`."""

    def __init__(self, archive: Archive, with_code: bool = True) -> None:
        self._archive, self._with_code = archive, with_code
        self._objects: dict[tuple[Tag, int], Object] = {}
        self._bytes = self._depth = 0

    def object(self, tag: Tag, hash_: int) -> Object:
        if (tag, hash_) not in self._objects:
            self._depth += tag in PIPELINE_TAGS
            if self._depth > MAX_LIBRARY_NESTING:
                raise FormatError(f"its libraries are nested over {MAX_LIBRARY_NESTING} deep")
            with _decoding(tag, hash_):
                self._objects[tag, hash_] = self._object(tag, hash_)
            self._depth -= tag in PIPELINE_TAGS
        return self._objects[tag, hash_]

    def application(self) -> State | None:
        """What the first application that wrote to the archive said of itself."""
        for hash_ in self._archive.hashes(Tag.APPLICATION)[:1]:
            with _decoding(Tag.APPLICATION, hash_):
                document, _ = self._document(Tag.APPLICATION, hash_)
                keys = ("applicationInfo", "physicalDeviceFeatures")
                return {key: self._resolved(dict(document[key]), {}) for key in keys}
        return None

    def _object(self, tag: Tag, hash_: int) -> Object:
        if tag is Tag.MODULE and not self._with_code:
            return Object(MODULE, {"code": b""})
        document, rest = self._document(tag, hash_)
        (kind,) = (each for each in KINDS if each.tag is tag and each.section in document)
        (state,) = document[kind.section].values()
        if kind is MODULE:
            return module_object(_code(state, rest))
        state = self._resolved(dict(state), _HANDLES.get(tag, {}))
        if tag in PIPELINE_TAGS:
            state |= {"basePipelineHandle": None, "basePipelineIndex": -1}
            for each in (state, *(s for s in state.get("pNext", ()) if s["sType"] == FLAGS_2)):
                each["flags"] &= ~_NOT_REPLAYED
        return Object(kind, state)

    def _document(self, tag: Tag, hash_: int) -> tuple[State, bytes]:
        payload = self._archive.payload(tag, hash_)
        self._bytes += len(payload)
        if self._bytes > MAX_PIPELINE_BYTES:
            raise FormatError(f"its entries are past the limit of {MAX_PIPELINE_BYTES >> 20} MiB")
        text, _, rest = payload.partition(b"\0")
        if len(text) > MAX_STATE_BYTES and tag is not Tag.MODULE:
            limit = f"the limit of {MAX_STATE_BYTES >> 20} MiB"
            raise FormatError(f"the {tag.words} {hash_:016x} is past {limit}")
        document = json.loads(text.decode(errors="surrogateescape"))
        if document["version"] not in VERSIONS:
            raise ValueError("its version is unknown")
        return document, rest

    def _resolved(
        self, value: Any, handles: dict[str, Tag], tag: Tag | None = None, depth: int = 0
    ) -> Any:
        if depth > _MAX_NESTING:
            raise ValueError("it is nested too deeply")
        if isinstance(value, dict):
            parts = value.items()
            return {k: self._resolved(v, handles, handles.get(k), depth + 1) for k, v in parts}
        if isinstance(value, list):
            return [self._resolved(part, handles, tag, depth + 1) for part in value]
        if tag is None:
            return value
        return self.object(tag, hash_) if (hash_ := int(value, 16)) else None


@contextmanager
def _decoding(tag: Tag, hash_: int) -> Iterator[None]:
    try:
        yield
    except FormatError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        problem = f"the {tag.words} {hash_:016x} is not as Fossilize writes it"
        raise FormatError(f"{problem} ({type(error).__name__}: {str(error)[:100]})") from error


def module_object(code: bytes) -> Object:
    return Object(MODULE, {"code": code})


def entries_of(root: Object, hash_: int | None = None) -> list[tuple[int, int, bytes]]:
    """The entries of a tree. Each is named for its contents, unless it is the root with a hash."""
    names: dict[Object, int] = {}
    entries = {}
    for each in objects_in(root):
        if each.kind is MODULE:
            rest = _encoded(code := each.state["code"])
            state = {"varintOffset": 0, "varintSize": len(rest), "codeSize": len(code), "flags": 0}
            rest = b"\0" + rest
        else:
            state = _with_nulls(with_references(each.state, lambda o: f"{names[o]:016x}"))
            rest = b""
        name = names[each] = (each is root and hash_) or _hash(_json(state) + rest)
        document = {"version": VERSIONS[-1], each.kind.section: {f"{name:016x}": state}}
        entries[each.kind.tag, name] = _json(document) + rest
    return [(tag, name, payload) for (tag, name), payload in entries.items()]


def application_entry(application: State) -> tuple[int, int, bytes]:
    payload = _json({"version": VERSIONS[-1], **application})
    return Tag.APPLICATION, _hash(payload), payload


def _with_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nulls(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_with_nulls, value))
    return _NULL if value is None else value


def _json(value: State) -> bytes:
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return text.encode(errors="surrogateescape")


def _hash(data: bytes) -> int:
    """Fossilize takes a hash for a name, and does not compute it again."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


def _code(state: State, rest: bytes) -> bytes:
    if state["codeSize"] > MAX_MODULE_BYTES:
        raise FormatError(f"one of its modules is past the limit of {MAX_MODULE_BYTES >> 20} MiB")
    if "varintOffset" in state:
        code = _decoded(rest[state["varintOffset"] :][: state["varintSize"]], state["codeSize"])
    else:
        code = base64.b64decode(state["code"])
    if len(code) != state["codeSize"]:
        raise ValueError("its code does not have the size that it states")
    return code


def _decoded(data: bytes, size: int) -> bytes:
    """Each word is an unsigned LEB128."""
    septets = np.frombuffer(data, np.uint8)
    if 4 * np.count_nonzero(septets < 0x80) != size or not size:
        return b""
    ends = np.flatnonzero(septets < 0x80)
    starts = np.concatenate(([0], ends[:-1] + 1))
    words = np.zeros(len(ends), "<u4")
    for number, shift in enumerate(_SHIFTS):
        has = np.flatnonzero(ends - starts >= number)
        words[has] |= (septets[starts[has] + number] & 0x7F).astype(np.uint32) << shift
    return words.tobytes()


def _encoded(code: bytes) -> bytes:
    shifted = np.frombuffer(code, "<u4")[:, None] >> _SHIFTS
    septets = (shifted & 0x7F | (shifted > 0x7F) * np.uint32(0x80)).astype(np.uint8)
    return bytes(septets[(shifted > 0) | (_SHIFTS == 0)])
