"""Doing a job, and turning what goes wrong into a status."""

import os
import pickle
import sys

from spirv_execution.interface.plan import Contents, UnsupportedError
from spirv_execution.vulkan.protocol import CANNOT_TELL, UNSUPPORTED, ChildError, Device, Job

# A cached shader would skip the compiler under test, and candidates would fill the user's cache.
_NO_CACHES = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}


def serve(job_path: str, answer_path: str) -> None:
    status = 0
    try:
        with open(job_path, "rb") as file:  # noqa: PTH123 (pathlib is slow to import)
            job = pickle.load(file)
        answer = devices() if job is None else perform(job)
        with open(answer_path, "wb") as file:  # noqa: PTH123
            pickle.dump(answer, file)
    except ChildError as error:
        print(error, file=sys.stderr)
        status = error.status
    except Exception:
        sys.excepthook(*sys.exc_info())  # Our own fault must not pass for the driver's.
        status = CANNOT_TELL
    sys.stderr.flush()
    os._exit(status)  # Nor must a driver's trouble in unloading pass for the module's.


def devices() -> list[Device]:
    _load()
    from spirv_execution.vulkan.child.device import find_devices

    return list(find_devices())


def perform(job: Job) -> Contents:
    _load()
    from spirv_execution.vulkan.child.execution import execute

    try:
        return execute(job)
    except UnsupportedError as error:
        raise ChildError(UNSUPPORTED, str(error)) from error


def _load() -> None:
    for name, value in _NO_CACHES.items():
        os.environ.setdefault(name, value)
    try:
        import vulkan  # noqa: F401
    except ImportError as error:
        message = "the Vulkan bindings are missing: install the extra spirv-shrink[vulkan]"
        raise ChildError(UNSUPPORTED, message) from error
    except OSError as error:
        message = "the Vulkan loader is missing: install libvulkan1, or your system's equivalent"
        raise ChildError(UNSUPPORTED, message) from error
