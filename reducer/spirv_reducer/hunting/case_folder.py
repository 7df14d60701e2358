"""Writing a new case folder, so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from spirv_reducer.errors import writing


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
