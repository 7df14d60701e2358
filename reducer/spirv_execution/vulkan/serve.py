"""The child's program: it does the parent's jobs, and turns what goes wrong into a status."""

import os
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.vulkan.protocol import CANNOT_TELL, ChildError


def serve(descriptor: int) -> None:
    parent, status = Connection(descriptor), 0
    try:
        from spirv_execution.vulkan.child import device, execution  # It needs the bindings.

        with suppress(EOFError):
            while True:
                job = parent.recv()
                answer = execution.execute(job, parent.send) if job else [*device.find_devices()]
                parent.send(answer)
    except UnsupportedError as error:
        parent.send(error)
    except ChildError as error:
        print(error, file=sys.stderr, flush=True)
        status = error.status
    except Exception:
        sys.excepthook(*sys.exc_info())  # Our own fault must not pass for the driver's.
        status = CANNOT_TELL
    os._exit(status)  # Nor must a driver's trouble in unloading pass for the module's.


if __name__ == "__main__":
    serve(int(sys.argv[1]))
