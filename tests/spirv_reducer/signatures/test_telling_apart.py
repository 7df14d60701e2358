"""Logs in the formats of real tools: each failure keeps one signature, and no two share one."""

import subprocess
from pathlib import Path

import pytest

from spirv_reducer.process.trial import Finished
from spirv_reducer.signatures.signature import signature_of
from tests.support.commands import ROOT, shrink

FAULTS = ROOT / "tests/data/faults"

# What a log may hold in place of @NAME@, @N@ and @DIR@ without being another failure.
CIRCUMSTANCES = [
    {"@NAME@": "acme_tally", "@N@": "17", "@DIR@": "/home/ann/src/work"},
    {"@NAME@": "_204", "@N@": "40961", "@DIR@": "/b"},
    {"@NAME@": "Position", "@N@": "3", "@DIR@": "/opt/build-9"},
]
DUMP = "PLEASE submit a bug report\nStack dump:\n0.\tProgram arguments: cc @DIR@/a.spv\n"
TOMBSTONE = "01-02 03:04:05.@N@ @N@ @N@ F DEBUG   : ".join(
    [
        "",
        "signal 6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------\n",
        "backtrace:\n",
        "  #00 pc 000000000004e8c4  /apex/lib64/bionic/libc.so (abort+164) (BuildId: 1f)\n",
    ]
)
HARMLESS = "err:   readMonitorInfo: Failed to query the display\nerror: no sound card\n"
WINE = HARMLESS + "@N@.042:00@N@:0@N@:err:msvcrt:_wassert "
METAL = "[mvk-error] VK_ERROR_INITIALIZATION_FAILED: Library compile failed (Error code 3):\n"
NAGA_SOURCE = "   ┌─ @DIR@/a.wgsl:@N@:1\n   │\n@N@ │ fn @NAME@() {\n   │ ^^ naga::Function [@N@]\n"

# Each log is given with two things for @X@ that make it two failures.
LOGS = {
    "LLVM, crash recovery": (
        DUMP + " #0 0x@N@ llvm::sys::CleanupOnSignal(unsigned long) (@DIR@/cc+0x21)\n"
        " #1 0x@N@ CrashRecoverySignalHandler(int) CrashRecoveryContext.cpp:0:0\n"
        " #2 0x@N@ __restore_rt (/lib/libpthread.so.0+0x12890)\n"
        " #3 0x@N@ (anonymous namespace)::Sink::@X@(llvm::Function&) (.part.0) Sink.cpp:0:0\n"
        "cc: error: frontend command failed with exit code 139",
        "hoist",
        "lower",
    ),
    "LLVM, stripped": (
        DUMP + "#0 0x@N@ (cc+0x1bf8154)\n#1 0x@N@ (cc+0x1bf617e)\n"
        "#2 0x@N@ (/lib/libc.so.6+0x3c050)\n#3 0x@N@ (cc+0x@X@)\nSegmentation fault",
        "1a2cd07",
        "1a2d7ee",
    ),
    "LLVM, no symbolizer": (
        DUMP + "0  libLLVM.so 0x00007@N@f01b llvm::sys::PrintStackTrace(llvm::raw_ostream&) + 43\n"
        "1  libLLVM.so 0x0000007@N@cae5\n2  libc.so.6  0x0000007@N@2990\n"
        "3  libgpu.so  0x0000007@N@@X@\nSegmentation fault (core dumped)",
        "da0",
        "f29",
    ),
    "LLVM, nearest symbols": (
        DUMP + "0  cc 0x000000010cf81a8e llvm::Registry<int>::begin() + 480974\n"
        "1  libsystem_platform.dylib 0x00007ff81b542dfd _sigtramp + 29\n"
        "2  cc 0x000000010bcf4904 ir::@X@() + @N@\nSegmentation fault: 11",
        "hoist",
        "lower",
    ),
    "LLVM, glibc's format": (
        DUMP + "@DIR@/cc(+0x7d3a30)[0x55@N@]\n/lib/libpthread.so.0(+0x14140)[0x14@N@]\n"
        "/lib/libc.so.6(abort+0x123)[0x14@N@]\n"
        "@DIR@/cc(_ZN4llvm18report_fatal_errorERKNS_5TwineEb+0x89)[0x55@N@]\n"
        "@DIR@/cc(_ZN2ir5@X@Ev+0x1dd)[0x55@N@]\nAborted",
        "hoist",
        "lower",
    ),
    "LLVM, no backtrace": (
        DUMP + "1.\tRunning pass 'Function Pass Manager' on module 'a'.\n"
        "2.\tRunning pass '@X@' on function '@@NAME@'\nSegmentation fault",
        "Code sinking",
        "Early CSE",
    ),
    "LLVM, a bad cast": (
        "cc: @DIR@/Casting.h:578: decltype(auto) llvm::cast(From*) [with To = A]: "
        "Assertion `isa<To>(Val)' failed.\n" + DUMP + " #0 0x@N@ abort (/lib/libc.so.6+0x1)\n"
        " #1 0x@N@ decltype(auto) llvm::cast<A, B>(B*) Casting.h:578:3\n"
        " #2 0x@N@ ir::@X@(B*) ir.cpp:1:1",
        "hoist",
        "lower",
    ),
    "assert(false)": ("cc: @DIR@/a.c:@X@: emit: Assertion `false' failed.", "10", "95"),
    "Wine": (WINE + '(L"@X@",L"@DIR@/lower.cpp",311)', "n < 16", "n < 32"),
    "Wine, one condition twice": (WINE + '(L"p",L"Z:\\\\@N@\\\\a.cpp",@X@)', "31", "64"),
    "Wine, a long condition": (WINE + r'(L"@X@ && \"a, b"...,L"a.cpp",3)', "p", "q"),
    "Microsoft": (HARMLESS + "Assertion failed: f(a, @X@), file C:\\@N@\\a.c, line 7", "1", "2"),
    "Microsoft, UTF-16": (
        HARMLESS + "\0".join("Assertion failed: ") + "\0@X@" + "\0".join(", file a.c, line 7"),
        "wide",
        "wider",
    ),
    "Microsoft, a dialog": (
        HARMLESS + "Assertion failed!\r\n\r\nProgram: C:\\@N@\\cc.exe\r\nFile: C:\\@N@\\@X@.cpp\r\n"
        "Line: 12\r\n\r\nExpression: false\r\n\r\nFor information on how your program can",
        "hoist",
        "lower",
    ),
    "Microsoft, a debug report": (HARMLESS + "C:\\@N@\\b.c(9) : Assertion failed: @X@", "p", "q"),
    "gdb, in a handler": (
        "Program terminated with signal SIGABRT, Aborted.\n#0  0x@N@ in on_crash (n=11) at a.c:1\n"
        "#1  <signal handler called>\n#2  0x@N@ in @X@ (n=@N@) at a.c:9",
        "hoist",
        "lower",
    ),
    "lldb": (
        "* thread #1, stop reason = signal SIGSEGV: invalid address\n"
        "  * frame #0: 0x@N@ libc.so.6`memcpy + 12\n"
        "    frame #1: 0x@N@ cc`opt::@X@(this=0x@N@) at a.cc:3:1",
        "hoist",
        "lower",
    ),
    "Rust, old format": (
        "thread 'main' panicked at 'called `Option::unwrap()` on a `None` value', "
        "@DIR@/src/emit.rs:@X@:9",
        "88",
        "412",
    ),
    "Rust, files of one name": (
        "thread '<unnamed>' panicked at @DIR@/naga/src/@X@/mod.rs:7:9:\nno entry found for key",
        "front/spv",
        "back/msl",
    ),
    "Rust, on Windows": ("thread 'a' panicked at C:\\@N@\\src\\@X@.rs:7:9:\nboom", "a", "b"),
    "Rust, one site": (
        "thread 'main' panicked at src/main.rs:1:9:\ncalled `Result::unwrap()` on an `Err` value: "
        'Function { handle: [@N@], name: "@NAME@", error: @X@ }',
        "InvalidStore",
        "InvalidReturn",
    ),
    "Rust, a chain of causes": (
        "Error: Failed to read @DIR@/a.spv\n\nCaused by:\n    0: in block @N@\n    1: @X@",
        "a phi is empty",
        "a loop has no exit",
    ),
    "wgpu": (
        "thread 'main' panicked at src/core.rs:5:5:\nwgpu error: Validation Error\n\nCaused by:\n"
        "    In Device::create_shader_module\n      note: label = `@NAME@`\n    @X@\n\n"
        "note: run with `RUST_BACKTRACE=1`",
        "The type doesn't match the constant",
        "Workgroup size is out of range",
    ),
    "wgpu, old format": (
        "thread 'main' panicked at 'wgpu error: Validation Error\n\nCaused by:\n"
        "    In Device::create_shader_module\n\nShader validation error: \n" + NAGA_SOURCE + "\n"
        "    Entry point @NAME@ at Vertex is invalid\n    @X@\n\n', src/direct.rs:22:5",
        "Store of [@N@] has another type",
        "Workgroup size is out of range",
    ),
    "naga": (
        "error: Function [@N@] '@NAME@' is invalid\n" + NAGA_SOURCE + "   │\n"
        "   = Expression [@N@] is invalid\n   = @X@",
        "Operation Add can't work with [@N@]",
        "Used by a statement before it was introduced",
    ),
    "naga, without source": (
        "Function [@N@] '@NAME@' is invalid:\n\tExpression [@N@] is invalid\n\t@X@",
        "The index is not an integer",
        "It can't be introduced - it's already in scope",
    ),
    "Android, a message alone": (
        TOMBSTONE.replace("backtrace:", "Abort message: 'a.cc:@N@] Check failed: @X@'"),
        "n < size (n=@N@)",
        "header != nullptr",
    ),
    "Android, no message": (
        TOMBSTONE + "#01 pc 0000000000001 /apex/lib64/libart.so (art::Runtime::Abort(char*)+6)\n"
        "#02 pc 0000000000002  /system/lib64/libbase.so (android::base::SetAborter(F&&)::$_3+8)\n"
        "#03 pc 0000000000003  /system/lib64/liblog.so (__android_log_assert+296)\n"
        "#04 pc 00000000@X@  /data/app/~~@N@==/lib/libgpu.so (BuildId: 1f)",
        "5621c8",
        "77e100",
    ),
    "Mesa, ACO": (
        "ACO ERROR:\n    In file ../src/amd/aco_isel.cpp:@N@\n    @X@: %@N@\nAborted",
        "Unsupported opcode",
        "Unimplemented NIR instr bit size",
    ),
    "Mesa, a quoted kind": (
        "SPIR-V offset @N@: SPIR-V parsing FAILED:\n    SPIR-V id @N@ is the wrong kind of value: "
        "expected '@X@' but got 'invalid'\n    @N@ bytes into the SPIR-V binary",
        "pointer",
        "ssa",
    ),
    "Mesa, GLSL": ("0:@N@(5): error: `@NAME@' @X@", "undeclared", "redeclared"),
    "spirv-val, a rule": (
        "error: line @N@: [VUID-StandaloneSpirv-None-@X@] Entry point '@NAME@' breaks a rule\n"
        "  %@NAME@ = OpFunction %void None %@N@",
        "04633",
        "04634",
    ),
    "spirv-val, a capability": ("error: line @N@: it needs the capability @X@", "Int16", "Int64"),
    "spirv-val, an opcode": ("error: line @N@: Invalid opcode: @X@", "4421", "5380"),
    "glslang, a function": (
        "@DIR@/a.frag\nERROR: @DIR@/a.frag:@N@: '@X@' : no matching overloaded function found\n"
        "ERROR: @DIR@/a.frag:@N@: '' : compilation terminated",
        "textureGather",
        "bitCount",
    ),
    "glslang, a name without quotes": (
        "ERROR: 0:@N@: '' : @X@",
        "function does not return a value: @NAME@",
        "non-void function must return a value",
    ),
    "glslang, types": (
        "ERROR: 0:@N@: 'assign' :  cannot convert from ' temp @X@' to "
        "' temp structure{ global int @NAME@}'",
        "float",
        "uint",
    ),
    "DXC, headings": (
        "error: validation errors\n\n@DIR@/a.hlsl:@N@:3: error: @X@\nValidation failed.",
        "Loop must have break.",
        "Instructions should not read uninitialized value.",
    ),
    "DXC, an assertion": (
        "Error: assert(@X@)\nFile:\n@DIR@/Emitter.cpp(96)\nFunc:\temit\nIllegal instruction",
        "n == 2",
        "n == 3",
    ),
    "FXC": ("@DIR@/a.hlsl(@N@,28-39): error @X@: cannot use '@NAME@'", "X3004", "X3020"),
    "Tint, an internal error": (
        "@DIR@/src/tint/lang/printer.cc:@X@ internal compiler error: TINT_UNREACHABLE \n"
        "****************\n*  The compiler has encountered an unexpected error.  *",
        "606",
        "1423",
    ),
    "Tint, an error": (
        "@DIR@/a.wgsl:@N@:5 error: @X@ '@NAME@'\n  let a = @NAME@;\n          ^^^^",
        "unresolved value",
        "cannot assign to",
    ),
    "Metal, after a warning": (
        METAL + "program_source:@N@:7: warning: unused variable '@NAME@'\n  float @NAME@;\n"
        "        ^\nprogram_source:@N@:9: error: @X@\n  @NAME@ = 1;\n  ^",
        "use of undeclared identifier '@NAME@'",
        "cannot initialize a variable of type 'device @NAME@ *'",
    ),
    "Metal, types": (METAL + "program_source:@N@:1: error: no conversion to '@X@'", "half", "int"),
    "a heading without a colon": (
        "error: shader compilation failed\n@DIR@/a.metal:@N@:1: error: @X@",
        "expected expression",
        "excess elements in initializer",
    ),
    "many headings": (
        "Error in stage @N@:\n========\n  In function '@NAME@':\n   While lowering:\n    @X@",
        "no registers left",
        "a phi is empty",
    ),
    "a heading in an exception": (
        "terminate called after throwing an instance of 'Error'\n  what():  Build log:\n@X@",
        "no registers left",
        "a phi is empty",
    ),
    "a quoted opcode": ("error: cannot lower '@X@' in \"@NAME@\"", "OpBitCount", "OpIAdd"),
}


def signature(log, status=1):
    return signature_of(Finished(status, stderr=log))


def signatures(log, cause):
    found = set()
    for words in CIRCUMSTANCES:
        text = log.replace("@X@", cause)
        for mark, word in words.items():
            text = text.replace(mark, word)
        found.add(signature(text))
    return found


@pytest.mark.parametrize(("log", "one", "other"), LOGS.values(), ids=list(LOGS))
def test_two_failures_differ_and_neither_depends_on_names_numbers_or_folders(log, one, other):
    first, second = signatures(log, one), signatures(log, other)
    assert len(first) == len(second) == 1, first | second
    assert first != second


KNOWN_FAULTS = {
    "llvm-handler-frame/a": "SIGSEGV in kiln::PhiSplitter::visit",
    "llvm-handler-frame/b": "SIGSEGV in kiln::ImageLowering::sampleOf",
    "llvm-handler-frame/c": "SIGSEGV in kiln::PhiSplitter::visit",
    "llvm-handler-frame/d": "SIGSEGV in kiln::ImageLowering::sampleOf",
    "rust-panic-site/a": "panic in blocks.rs:88:41: called `Option::unwrap()` on a `None` value",
    "rust-panic-site/b": "panic in blocks.rs:412:17: called `Option::unwrap()` on a `None` value",
    "nested-heading/a": "a reference cannot bind to one lane of a vector",
    "nested-heading/b": "an array of textures needs a constant length",
    "android-abort/a": "SIGABRT in heron::Allocator::finish: "
    "Check failed: live_ranges.empty() a register is still in use at the exit",
    "android-abort/b": "SIGABRT in heron::Loops::build: "
    "Check failed: header != nullptr a back edge has no loop",
}


@pytest.mark.parametrize("name", KNOWN_FAULTS)
def test_the_signature_names_the_cause(name):
    assert signature((FAULTS / f"{name}.log").read_text()) == KNOWN_FAULTS[name]


NAMES = """'tally' "tally" `tally` `tally' \u2018tally\u2019 'a.b[2].c' 'ns::f' 'f(vf4;i1;' '@main'
    'größe' '' '12' '_12' '_12._m0' '%12' 'x_12' '<unnamed>' %12 _12 <anonymous> (null)"""


@pytest.mark.parametrize("name", [*NAMES.split(), "'_9'; did you mean 'tall'?"])
def test_a_name_and_what_stands_for_a_missing_one_are_alike(name):
    assert signature(f"error: it can't find storage for {name}") == "it can't find storage for %ID"


def test_a_name_goes_even_if_a_language_has_the_word_when_the_message_says_it_is_a_name():
    assert signature("error: unused variable 'Matrix'") == "unused variable %ID"


@pytest.mark.needs("glslangValidator", "spirv-dis", "spirv-val")
@pytest.mark.usefixtures("scratch")
def test_a_name_that_the_tool_quotes_leaves_the_result():
    fault = FAULTS / "name-in-message"
    subprocess.run(["glslangValidator", "-V", fault / "shader.comp", "-o", "in.spv"], check=True)
    assert b"acme_secret" in Path("in.spv").read_bytes()
    assert shrink("-j1", "--run", f"sh '{fault}/tool.sh' {{}}", "in.spv").status == 0
    assert b"acme_secret" not in Path("in-reduced/variant.spv").read_bytes()


@pytest.mark.parametrize(
    "message",
    [
        "'=' : cannot convert from ' temp highp 2-component vector of uint' to ' temp int64_t'",
        "'assign' : cannot convert from 'layout( row_major std430) temp 3X2 matrix of float'",
        "no operation '%' exists that takes an operand of type ' global unsized array of float'",
        "'subgroupAdd' : argument must be a 32-bit scalar/vector",
        "no format R32ui for Dim 3D before SPIR-V 1.4",
        "cannot select f2f16, v_add_f32, Log2 or PackHalf2x16 for a mat2x3",
    ],
)
def test_the_words_and_numbers_of_a_language_stay(message):
    assert signature(f"error: {message}") == message


def test_names_and_sizes_within_a_type_go():
    given = "error: bad 'layout( binding=3) buffer block{ temp 12-element array of int tally}'"
    expected = "bad 'layout( binding=N) buffer block{ temp N-element array of int %ID}'"
    assert signature(given) == expected


def test_a_missing_extension_is_told_by_its_name_and_not_by_the_type_that_needs_it():
    def signature(type_name, bits):
        error = f"ERROR: 0:9: ' temp {type_name}' : required extension not requested: GL_int{bits}"
        return signature_of(Finished(1, stderr=error))

    assert signature("int8_t", 8) == signature("3-component vector of uint8_t", 8)
    assert signature("int8_t", 8) != signature("int8_t", 64)
