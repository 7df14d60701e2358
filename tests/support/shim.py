"""A driver with a planted fault that any program can load, since it is a library of its own."""

import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.support.tools import icd_file

_FOLDER = tempfile.TemporaryDirectory(prefix="shim-")


@cache
def _manifest():
    library, manifest = (Path(_FOLDER.name, name) for name in ("shim.so", "shim.json"))
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    driver = {"library_path": str(library), "api_version": "1.3.0"}
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    return manifest


def faulty_driver(setenv, needs, fault="crash", driver="debian-lavapipe"):
    """The manifest of a driver that fails once it has all the opcodes that the fault `needs`.

    `fault` is "crash", "late", "hang", or an opcode and the one that the driver takes it for.
    """
    real = icd_file(driver)
    library = json.loads(real.read_text())["ICD"]["library_path"]
    setenv("REAL_DRIVER", str(real.parent / library) if "/" in library else library)
    setenv("NEEDS", ",".join(map(str, needs)))
    setenv("FAULT", fault if isinstance(fault, str) else "{}:{}".format(*fault))
    return _manifest()
