"""Ending a driver's process before it takes all of the machine's memory.

A resource limit would not do, since GPU drivers and sanitizers reserve far more than they use.
"""

import os
import resource
import sys
import threading
import time

from spirv_execution.vulkan.protocol import FAILED

OUT_OF_MEMORY = "the driver took more than half of the machine's memory"
_SECONDS_BETWEEN_LOOKS = 0.1
_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


def limit_memory() -> None:
    # A child inherits its parent's peak, for which the driver is not to blame.
    limit = _peak_bytes() + os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    threading.Thread(target=_watch, args=[limit], daemon=True).start()


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _PEAK_UNIT


def _watch(limit: int) -> None:
    while _peak_bytes() <= limit:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    print(f"error: {OUT_OF_MEMORY}", file=sys.stderr, flush=True)
    os._exit(FAILED)
