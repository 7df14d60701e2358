"""The script that starts the child process.

It imports the child's modules without running the `__init__` of the packages above them,
which would load much of the reducer for every check.
"""

import importlib.util
import sys

_PACKAGES = ("spirv_reducer", "spirv_reducer.oracle", "spirv_reducer.oracle.vulkan")

if __name__ == "__main__":
    for package in _PACKAGES:
        spec = importlib.util.find_spec(package)
        assert spec
        sys.modules[package] = importlib.util.module_from_spec(spec)

    from spirv_reducer.oracle.vulkan.child.main import serve

    serve(*sys.argv[1:])
