"""A crash in a library gives a stack that names it. System libraries stand in for drivers."""

import signal
import subprocess
import sys

import pytest

from spirv_execution.vulkan.protocol import CRASHED
from spirv_reducer.signatures.site import Site, differ, site_in

PROGRAM = """
import ctypes, os, sys, time
from spirv_execution.vulkan.crash_site import report_crashes

libc, zlib, cpp = (ctypes.CDLL(n) for n in (None, "libz.so.1", "libstdc++.so.6"))
bad = ctypes.c_void_p(8)

def on_threads(function, argument, count=1):
    for _ in range(count):
        libc.pthread_create(ctypes.byref(ctypes.c_void_p()), None, function, argument)
    time.sleep(20)

def call_back(function):
    stream, window = (ctypes.c_void_p * 14)(), ctypes.create_string_buffer(256)
    zlib.inflateBackInit_(stream, 8, window, b"1", ctypes.sizeof(stream))
    zlib.inflateBack(stream, function, None, None, None)

def corrupt_the_heap():
    libc.malloc.restype = ctypes.c_void_p
    block, _ = libc.malloc(5000), libc.malloc(5000)
    ctypes.memset(block, 1, 5016)
    cpp._ZdlPv(ctypes.c_void_p(block))

report_crashes()
exec(sys.argv[1])
"""
CRASHES = {
    "segmentation fault": ("zlib.inflateEnd(bad)", signal.SIGSEGV, "libz"),
    "on another thread": ("on_threads(zlib.inflateEnd, bad)", signal.SIGSEGV, "libz"),
    "on many threads": ("on_threads(zlib.inflateEnd, bad, 8)", signal.SIGSEGV, "libz"),
    "inside the C library": ("zlib.gzopen(bad, b'r')", signal.SIGSEGV, "libz"),
    "abort": ("call_back(libc.abort)", signal.SIGABRT, "libz"),
    "abort in the runtime alone": ("on_threads(cpp._ZSt9terminatev, None)", signal.SIGABRT, ""),
}


def crash(code):
    command = [sys.executable, "-c", PROGRAM, code]
    return subprocess.run(command, capture_output=True, text=True, timeout=15)


def site_of(run):
    _, stack = run.stderr.split(CRASHED)
    return site_in(stack)


@pytest.mark.parametrize(("code", "number", "library"), CRASHES.values(), ids=list(CRASHES))
def test_the_site_is_the_librarys_and_the_signal_is_kept(code, number, library):
    run = crash(code)
    assert (run.returncode, site_of(run).library.partition(".")[0]) == (-number, library)


def test_a_site_is_the_same_in_each_run_and_differs_from_another():
    calls = ("inflateEnd", "inflateEnd", "deflateEnd")
    first, again, other = (site_of(crash(f"zlib.{call}(bad)")) for call in calls)
    assert first == again
    assert differ(first, other)


def test_a_stack_that_cannot_be_unwound_keeps_the_signal():
    run = crash("call_back(None)")
    assert (run.returncode, site_of(run)) == (-signal.SIGSEGV, Site())


@pytest.mark.needs("cc")
def test_a_stack_overflow_has_one_site(tmp_path):
    source = "int f(int n); int g(int n) { return f(n) + 1; } int f(int n) { return g(n) + 1; }"
    library = tmp_path / "libdeep.so"
    command = ["cc", "-O0", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    (site,) = {site_of(crash(f"ctypes.CDLL('{library}').{name}(0)")) for name in "fg"}
    assert (site.library, site.is_overflow) == ("libdeep.so", True)


def test_a_crash_inside_malloc_is_not_turned_into_a_hang():
    assert crash("corrupt_the_heap()").returncode == -signal.SIGABRT


def test_a_handler_that_is_stuck_does_not_turn_the_crash_into_a_hang():
    stuck = "os.write = lambda *_: time.sleep(20)"
    assert crash(f"{stuck}; cpp._ZSt9terminatev()").returncode == -signal.SIGABRT
