"""Printing the stack of a driver that has crashed, with nothing but ctypes and glibc.

The handler is Python code that runs on the crashed thread. It makes only small objects, since
malloc may be what crashed, and would then wait for ever. Python itself calls malloc to enter a
thread that is new to it. So `faulthandler`, which is safe anywhere, gets the signal first, and
wakes a thread that ends the process if the handler does not.
"""

import ctypes
import faulthandler
import os
import platform
import signal
import threading
import time
from ctypes import Structure, byref, c_char_p, c_int, c_size_t, c_ulong, c_void_p

from spirv_execution.vulkan.protocol import CRASHED, MOST_FRAMES

_SIGNALS = {
    signal.SIGSEGV: b"Segmentation fault",
    signal.SIGBUS: b"Bus error",
    signal.SIGILL: b"Illegal instruction",
    signal.SIGFPE: b"Floating",
    signal.SIGABRT: b"Aborted",
    signal.SIGTRAP: b"",
}
"""Each with the words in which `faulthandler` names it."""
_SA_ONSTACK, _SA_NODEFER = 0x08000000, 0x40000000
_STACK_BYTES = 1 << 20
_PATIENCE_SECONDS = 1
_OUR_LIBRARIES = (b"/libffi", b"/libpython", b".cpython-")
_STDERR = 2

_Handler = ctypes.CFUNCTYPE(None, c_int)


class _Action(Structure):
    _fields_ = (
        ("handler", _Handler),
        ("mask", c_ulong * 16),
        ("flags", c_int),
        ("restorer", c_void_p),
    )


class _Stack(Structure):
    _fields_ = (("start", c_void_p), ("flags", c_int), ("size", c_size_t))


class _Place(Structure):
    _fields_ = (("file", c_char_p), ("base", c_void_p), ("name", c_char_p), ("start", c_void_p))


def report_crashes() -> None:
    """From now on, print the stack to stderr before a crash ends the process."""
    faulthandler.disable()
    # A sanitizer that has a handler prints a better backtrace.
    if platform.libc_ver()[0] == "glibc" and None not in map(signal.getsignal, _SIGNALS):
        threading.Thread(target=_Reporter().end_if_stuck, daemon=True).start()


class _Reporter:
    def __init__(self) -> None:
        self._libc = libc = ctypes.CDLL(None)
        self._frames = (c_void_p * MOST_FRAMES)()
        self._lock = threading.RLock()
        self._has_begun = False
        # The first call loads the unwinder, and the first use of any function allocates.
        libc.backtrace(self._frames, 1)
        self._dladdr, self._signal = libc.dladdr, libc.signal
        self._action = _Action(_Handler(self._handle), flags=_SA_ONSTACK | _SA_NODEFER)
        for each in _SIGNALS:
            libc.sigaction(each, byref(self._action), None)
        self._signal_pipe, notify = os.pipe()
        faulthandler.enable(notify, all_threads=False)
        # After a stack overflow, the handler needs a stack of its own.
        self._stack = ctypes.create_string_buffer(_STACK_BYTES)
        libc.sigaltstack(byref(_Stack(ctypes.addressof(self._stack), 0, _STACK_BYTES)), None)

    def end_if_stuck(self) -> None:
        os.read(self._signal_pipe, 1)
        time.sleep(_PATIENCE_SECONDS)
        said = os.read(self._signal_pipe, 1 << 12)
        self._die(next(number for number, words in _SIGNALS.items() if words in said))

    def _handle(self, number: int) -> None:
        with self._lock:  # Threads often crash together, and only the first is to print.
            if not self._has_begun:  # Else unwinding has crashed, as it does on a damaged stack.
                self._has_begun, self._number = True, number
                os.write(_STDERR, CRASHED.encode())
                for index in range(self._libc.backtrace(self._frames, MOST_FRAMES)):
                    self._print(self._frames[index])
            self._die(self._number)

    def _print(self, address: int | None) -> None:
        """Code that a driver has generated is in no library, and moves from run to run."""
        place = _Place()
        file = place.file if self._dladdr(c_void_p(address), byref(place)) else b""
        if b".so" in file and not any(name in file for name in _OUR_LIBRARIES):
            os.write(_STDERR, b"%b+%#x\n" % (file, address - place.base))

    def _die(self, number: int) -> None:
        self._signal(number, None)
        signal.raise_signal(number)
