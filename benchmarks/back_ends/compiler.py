"""A stand-in for a GPU's back end: `python -m benchmarks.back_ends.compiler FAULT[,...] IN OUT`.

It writes valid SPIR-V that computes what a back end with those faults would. A module that meets no
trigger is copied as it is.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from benchmarks.back_ends.faults import FAULTS
from benchmarks.back_ends.promotion import promote_variables
from benchmarks.back_ends.shader import Shader
from spirv_ir import from_binary, to_binary


def miscompile(binary: bytes, faults: Iterable[str]) -> bytes:
    promote_variables(Shader(module := from_binary(binary)))
    right = to_binary(module)
    for name in faults:
        FAULTS[name](Shader(module))
    return binary if (wrong := to_binary(module)) == right else wrong


if __name__ == "__main__":
    if len(sys.argv) != 4 or not FAULTS.keys() >= set(names := sys.argv[1].split(",")):
        sys.exit(f"{__doc__}\nThe faults are: {', '.join(FAULTS)}")
    Path(sys.argv[3]).write_bytes(miscompile(Path(sys.argv[2]).read_bytes(), names))
