import pytest

from spirv_reducer.process.trial import Finished
from spirv_reducer.signatures.signature import signature_of

CHATTER = """\
tool 1.2.3 (built 2024-01-01)
WARNING: lavapipe is not a conformant vulkan implementation, testing use only.
error: XDG_RUNTIME_DIR is invalid or not set in the environment.
MESA-INTEL: warning: cannot open the cache: error: 13
"""

# Each output is filled with several values of N, and must always give the same signature.
OUTPUTS = {
    "assertion failed in ns::Pass::run: depth < 16": (
        -6,
        "cc: /b/{N}/pass.cc:{N}: std::vector<int> ns::Pass<T>::run(int) const [with T = int]: "
        "Assertion `depth < 16' failed.\nAborted (core dumped)",
    ),
    "assertion failed in run: depth < 32": (
        134,
        "Assertion failed: (depth < 32), function run, file pass.c, line {N}.",
    ),
    "uncaught std::out_of_range: at: __n (which is N) >= size": (
        134,
        "terminate called after throwing an instance of 'std::out_of_range'\n"
        "  what():  at: __n (which is {N}) >= size\nAborted",
    ),
    "uncaught Oops": (-6, "terminate called after throwing an instance of 'Oops'"),
    "panic in lower.rs:1:73: the len is N": (
        101,
        "\nthread 'main' ({N}) panicked at src/lower.rs:1:73:\nthe len is {N}\nnote: run with",
    ),
    "panic in old.rs:4:5: no block N": (
        101,
        "thread 'a' panicked at 'no block {N}', src/old.rs:4:5",
    ),
    "uncaught KeyError: N": (
        1,
        'Traceback (most recent call last):\n  File "a.py", line 1\n    error: x\nKeyError: {N}',
    ),
    "LLVM error: Cannot select fsin": (
        -6,
        "LLVM ERROR: Cannot select: 0x5{N}: f32 = fsin 0x6{N}\nIn function: main",
    ),
    "LLVM verifier: Instruction does not dominate all uses!": (
        1,
        "Instruction does not dominate all uses!\n  %{N} = add i32 %a, 1\n"
        "LLVM ERROR: Broken function found, compilation aborted!",
    ),
    "bad machine code: Using a killed register": (
        1,
        "*** Bad machine code: Using a killed register ***\n- basic block: %bb.{N}\n"
        "LLVM ERROR: Found {N} machine code errors.",
    ),
    "unreachable code in Isel.cpp: odd type": (
        -6,
        "odd type\nUNREACHABLE executed at /b/{N}/Isel.cpp:{N}!",
    ),
    "AddressSanitizer: heap-buffer-overflow in ns::A::copy": (
        1,
        "=={N}==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60{N} at pc 0x7f{N}\n"
        "WRITE of size {N} at 0x602000000014 thread T0\n"
        "    #0 0x7f{N} in __interceptor_memcpy ../../src/libsanitizer/common.inc:827\n"
        "    #1 0x55{N} in ns::A<int>::copy(char*, int) /src/c.cc:7\n"
        "    #2 0x55{N} in main /src/c.cc:10\n",
    ),
    "AddressSanitizer: SEGV in libdriver.so+0x1a2b": (
        1,
        "=={N}==ERROR: AddressSanitizer: SEGV on unknown address 0x{N} (pc 0x1 T0)\n"
        "    #0 0x7f{N} in strlen (/lib/libc.so.6+0x99)\n"
        "    #1 0x7f{N}  (/opt/{N}/libdriver.so+0x1a2b) (BuildId: 12ab)\n",
    ),
    "undefined behaviour at fold.cc:11: signed integer overflow: N + N": (
        0,
        "/b/{N}/fold.cc:11:49: runtime error: signed integer overflow: {N} + 2",
    ),
    "SIGABRT in opt::Fold": (
        0,
        "Program received signal SIGABRT, Aborted.\n"
        "#0  __pthread_kill_implementation (threadid=<optimized out>) at ./nptl/pthread_kill.c:44\n"
        '#1  0x7f{N} in malloc_printerr (str=str@entry=0x7f "free(): x") at ./malloc/malloc.c:5\n'
        "#2  0x55{N} in opt::Fold (this=0x{N}, id={N}) at fold.cc:11\n",
    ),
    "SIGSEGV in libvendor.so": (
        0,
        'Thread 2 "a" received signal SIGSEGV, Segmentation fault.\n'
        "#0  0x00007f{N} in ?? () from /usr/lib/libvendor.so\n",
    ),
    "SIGSEGV in Bar::baz": (
        0,
        "01-02 03:04:05.{N}  {N}  {N} F DEBUG   : signal 11 (SIGSEGV), code 1, fault addr 0x{N}\n"
        "01-02 F DEBUG   :   #00 pc 000000000004a{N}  /apex/lib64/bionic/libc.so (memcpy+{N})\n"
        "01-02 F DEBUG   :   #01 pc 00000000009d9c34  /vendor/lib64/gpu.so "
        "((anonymous namespace)::Bar::baz(void* (*)(int))+456) (BuildId: 12ab)\n",
    ),
    "SIGSEGV in libvulkan_intel.so+0x5aa709": (
        139,
        "*** Segmentation fault\n Trap: 0000000e   Error: 00000004\n\nBacktrace:\n"
        "/lib/libc.so.6(gsignal+0x141)[0x7f{N}]\n/m/{N}/libvulkan_intel.so(+0x5aa709)[0x7f{N}]\n",
    ),
    "NIR validation failed after nir_opt_if (src->ssa != NULL)": (
        -6,
        "NIR validation failed after nir_opt_if\n{N} errors:\nvec1 32 ssa_{N} = phi\n"
        "error: src->ssa != NULL (../src/compiler/nir/nir_validate.c:{N})\n",
    ),
    "SPIR-V parsing failed: SPIR-V id N is the wrong kind of value": (
        -11,
        "SPIR-V parsing FAILED:\n    In file ../src/vtn_private.h:{N}\n"
        "    SPIR-V id {N} is the wrong kind of value\n    {N} bytes into the SPIR-V binary\n",
    ),
    "wrong result": (1, "a.amber: Buffers have different values. {N} values differed"),
    "Vulkan::Calling vkCreateComputePipelines Fail": (
        1,
        "/data/{N}/t.amber: Vulkan::Calling vkCreateComputePipelines Fail\nSummary: 0 pass, 1 fail",
    ),
    "ID %ID has not been defined": (
        1,
        "error: line {N}: ID '{N}[%name_{N}]' has not been defined\n  %x = OpLoad %{N} %y\n",
    ),
    "Block %ID appears before its dominator %ID": (
        1,
        "\x1b[31merror:\x1b[0m {N}: Block {N}[%{N}] appears before its dominator 4[%main]\r\n",
    ),
    "%ID : undeclared identifier": (
        2,
        "ERROR: <scratch>/tmp/a.frag:{N}: '_{N}' : undeclared identifier\n"
        "ERROR: {N} compilation errors.  No code generated.",
    ),
    "SPIRV-Cross threw an exception: Cannot resolve expression type.": (
        1,
        "SPIRV-Cross threw an exception: Cannot resolve expression type.",
    ),
    "could not compile PATH: no registers left": (
        1,
        "error: could not compile '/my files/{N}.spv':\n  no registers left",
    ),
    "'=' : cannot convert": (2, "ERROR: 0:{N}: '=' : cannot convert\ncompilation failed"),
    "debug info: bad scope": (1, "error: debug info: bad scope\ngiving up"),
    "block N failed to compile": (1, "parsed: 0 errors\nblock 0 failed to compile\nbye"),
    "failed with code -4": (1, "[{N}] failed with code -4"),
    "something odd about block N": (3, "something odd about block {N}"),
    "SIGABRT: free(): double free detected in tcache N": (
        134,
        "free(): double free detected in tcache {N}\nAborted",
    ),
    "SIGSEGV": (0, "run.sh: line 3: {N} Segmentation fault      (core dumped) tool a.spv"),
}


@pytest.mark.parametrize("signature", OUTPUTS)
@pytest.mark.parametrize("chatter", ["", CHATTER], ids=["alone", "after chatter"])
def test_names_the_failure_whatever_its_numbers(signature, chatter):
    status, output = OUTPUTS[signature]
    for number in (7, 40961):
        stderr = chatter + output.format(N=number)
        assert signature_of(Finished(status, stderr=stderr)) == signature


def test_silent_failures_differ():
    endings = [Finished(-11), Finished(-6), Finished(1), Finished(2), Finished(-9, timed_out=True)]
    expected = ["SIGSEGV", "SIGABRT", "status 1", "status 2", "hang"]
    assert list(map(signature_of, endings)) == expected


def test_a_shell_or_timeout_in_between_changes_nothing():
    assert signature_of(Finished(139, stderr="Segmentation fault\n")) == "SIGSEGV"
    assert signature_of(Finished(124, stderr="compiling\n")) == "hang"


def test_success_is_no_failure_however_noisy():
    assert signature_of(Finished(0, stdout="int error: 1;", stderr=CHATTER)) is None


def test_an_error_on_stdout_is_not_masked_by_a_banner_on_stderr():
    finished = Finished(2, stdout="ERROR: too many varyings\n", stderr=CHATTER)
    assert signature_of(finished) == "too many varyings"


def test_a_crash_after_an_error_is_not_that_error_alone():
    message = "error: no such block"
    assert signature_of(Finished(-11, stderr=message)) != signature_of(Finished(1, stderr=message))


def test_a_stack_overflow_is_named_by_its_recursion():
    def overflow(*top):
        names = [*top, *["visit", "descend"] * 20]
        frames = [f"    #{n} 0x1 in {name} /a.c:1" for n, name in enumerate(names)]
        header = "==1==ERROR: AddressSanitizer: stack-overflow on address 0x1"
        return signature_of(Finished(1, stderr="\n".join([header, *frames])))

    assert overflow("leaf") == overflow("descend") == "AddressSanitizer: stack-overflow in descend"
