"""Writing a new case folder, so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from spirv_reducer.errors import UsageError, writing


def write_case_folder(path: Path, files: Mapping[str, bytes]) -> None:
    """`path` must not exist, or be an empty folder."""
    with writing(path):
        target = path.resolve()
        draft = target.with_name(f".shrink-{os.urandom(6).hex()}")
        try:
            draft.mkdir(parents=True)
            for name, data in files.items():
                (draft / name).write_bytes(data)
            draft.replace(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def write_new_case_folder(path: Path, files: Mapping[str, bytes]) -> None:
    """Refuses a folder that holds anything else, since that may be the only copy of a case."""
    with writing(path):
        if os.path.lexists(path) and (not path.is_dir() or any(path.iterdir())):
            if all((path / n).is_file() and (path / n).read_bytes() == d for n, d in files.items()):
                return
            raise UsageError(f"{path} exists and is not this case; remove it or choose another -o")
    write_case_folder(path, files)
