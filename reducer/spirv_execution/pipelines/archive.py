"""The container of a Fossilize archive: a header, and then entries up to the end of the file."""

import io
import re
import struct
import zlib
from collections.abc import Iterable
from typing import BinaryIO

from spirv_execution.pipelines import MAGIC
from spirv_execution.pipelines.objects import Tag
from spirv_ir import FormatError

VERSIONS = (5, 6)
MAX_ENTRY_BYTES = 128 << 20
"""Both as stored and as decompressed. The largest module takes 80 MiB in this encoding."""
MAX_ENTRIES = 20_000_000

_HEADER = struct.Struct("<12s3xB")
_ENTRY = struct.Struct("<24s16sIIII")
_NAME = re.compile(rb"[0-9a-fA-F]{40}")
_STORED, _DEFLATED = 1, 2


class Archive:
    """An index of an open file. Entries are read only when they are asked for."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[int, dict[int, int]] = {tag: {} for tag in Tag}
        self.damaged_at: int | None = None
        """The offset of an entry that has no header, if there is one. Nothing after it is read."""
        size, header = file.seek(0, io.SEEK_END), self._read(0, _HEADER.size)
        if len(header) < _HEADER.size or not header.startswith(MAGIC):
            raise FormatError("it is not a Fossilize archive, or ends within its header")
        if (version := _HEADER.unpack(header)[1]) not in VERSIONS:
            raise FormatError(f"it is a Fossilize archive of the unknown version {version}")
        self._index(size)

    def hashes(self, tag: Tag) -> list[int]:
        """In the order of their recording."""
        return list(self._offsets[tag])

    def payload(self, tag: Tag, hash_: int) -> bytes:
        name = f"the {tag.words} {hash_:016x}"
        if (offset := self._offsets[tag].get(hash_)) is None:
            raise FormatError(f"the archive lacks {name}")
        *_, stored_size, flags, checksum, size = _ENTRY.unpack(self._read(offset, _ENTRY.size))
        if max(stored_size, size) > MAX_ENTRY_BYTES:
            raise FormatError(f"{name} is past the limit of {MAX_ENTRY_BYTES >> 20} MiB")
        data = self._file.read(stored_size)
        if checksum not in (0, zlib.crc32(data)):
            raise FormatError(f"{name} is damaged: its checksum is wrong")
        if flags == _DEFLATED:
            try:
                data = zlib.decompressobj().decompress(data, size + 1)
            except zlib.error as error:
                raise FormatError(f"{name} is damaged: it cannot be decompressed") from error
        if flags not in (_STORED, _DEFLATED) or len(data) != size:
            raise FormatError(f"{name} is damaged: it does not have the size that it states")
        return data

    def _index(self, size: int) -> None:
        offset = _HEADER.size
        for _ in range(MAX_ENTRIES + 1):
            if len(header := self._read(offset, _ENTRY.size)) < _ENTRY.size:
                return
            if not _NAME.match(header):
                self.damaged_at = offset
                return
            tag, hash_, stored_size, *_ = _ENTRY.unpack(header)
            end = offset + _ENTRY.size + stored_size
            if end > size:  # The application crashed while this one was being written.
                return
            if (offsets := self._offsets.get(int(tag, 16))) is not None:
                offsets.setdefault(int(hash_, 16), offset)
            offset = end
        raise FormatError(f"it has more than {MAX_ENTRIES:,} entries")

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)


def archive_of(entries: Iterable[tuple[int, int, bytes]]) -> bytes:
    """An archive with these tags, hashes and payloads."""
    parts = [_HEADER.pack(MAGIC, VERSIONS[-1])]
    for tag, hash_, payload in entries:
        names, size = (b"%024x" % tag, b"%016x" % hash_), len(payload)
        parts += [_ENTRY.pack(*names, size, _STORED, zlib.crc32(payload), size), payload]
    return b"".join(parts)
