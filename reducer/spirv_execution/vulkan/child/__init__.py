"""The code that talks to the driver. It imports little, since each check starts it afresh.

The bindings copy structs by value, so a struct with pointers in it is kept in a variable for as
long as a copy is in use.
"""

import os

from spirv_execution.interface.plan import UnsupportedError

# A cached shader would skip the compiler under test, and candidates would fill the user's cache.
os.environ.setdefault("MESA_SHADER_CACHE_DISABLE", "true")
os.environ.setdefault("__GL_SHADER_DISK_CACHE", "0")
try:
    import vulkan  # noqa: F401
except ImportError as error:
    raise UnsupportedError("Vulkan bindings are missing: install spirv-shrink[vulkan]") from error
except OSError as error:
    raise UnsupportedError("the Vulkan loader is missing: install libvulkan1") from error
