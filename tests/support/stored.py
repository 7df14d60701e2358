"""Files that are kept compressed, for figures that must not change when the generator does."""

import io
import tarfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from spirv_reducer.results.files import write_atomically

SHADERS = Path(__file__).parents[1] / "data/generated/shaders.tar.xz"
STORED_SEEDS = 10


@cache
def files_in(archive: Path) -> dict[str, bytes]:
    with tarfile.open(archive) as opened:
        return {member.name: opened.extractfile(member).read() for member in opened}


def write_archive(archive: Path, files: Mapping[str, bytes]) -> None:
    """The same files always give the same bytes."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:xz") as opened:
        for name, contents in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            opened.addfile(member, io.BytesIO(contents))
    write_atomically(archive, packed.getvalue())
    files_in.cache_clear()


def stored_shader(seed: int, size: int) -> bytes:
    """A generated shader. The README beside the archive says which there are."""
    return files_in(SHADERS)[f"size-{size}/seed-{seed}.spv"]
