"""The child's program: it does the parent's jobs, and turns what goes wrong into a status."""

import os
import sys
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.vulkan.crash_site import report_crashes
from spirv_execution.vulkan.memory_limit import limit_memory
from spirv_execution.vulkan.protocol import CANNOT_TELL, Build, ChildError, ListDevices


def serve(descriptor: int) -> None:
    parent, status = Connection(descriptor), 0
    limit_memory()
    report_crashes()
    try:
        with suppress(EOFError):
            _answer_requests(parent)
    except UnsupportedError as error:
        parent.send(error)
    except ChildError as error:
        print(error, file=sys.stderr, flush=True)
        status = error.status
    except Exception:
        sys.excepthook(*sys.exc_info())  # Our own fault must not pass for the driver's.
        status = CANNOT_TELL
    os._exit(status)  # Nor must a driver's trouble in unloading pass for the module's.


def _answer_requests(parent: Connection) -> None:
    from spirv_execution.vulkan.child.execution import execute  # It needs the bindings.

    cleanup, builder = ExitStack(), None
    while True:
        request = parent.recv()
        cleanup.close()  # Only now, because the last job needs no cleaning up.
        if isinstance(request, ListDevices):
            from spirv_execution.vulkan.child.listing import list_devices  # It reads the registry.

            parent.send(list_devices(request.icd_file))
        elif isinstance(request, Build):
            from spirv_execution.vulkan.child.building import Builder  # It reads the structs.

            builder = builder or Builder()
            parent.send(builder.build(request, parent.send, cleanup))
        else:
            parent.send(execute(request, parent.send, cleanup))


if __name__ == "__main__":
    serve(int(sys.argv[1]))
