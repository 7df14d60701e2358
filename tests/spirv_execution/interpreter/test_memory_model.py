"""Which accesses barriers and scopes order, which race, and which the specifications leave open."""

import pytest

from spirv_execution.interpreter import Rule, interpret
from tests.support.interpreting import assembly
from tests.support.kernels import compared, kernel, verdict

pytestmark = pytest.mark.needs("glslangValidator")

DEFINED, RACE, OPEN = "defined", Rule.DATA_RACE, "unsupported"
FENCED = "memoryBarrierBuffer(); barrier();"
IMAGE = "layout(binding = 2, r32ui) {} uniform uimage2D image;"


def control(classes, order="BOTH", memory="WORKGROUP", execution="WORKGROUP"):
    return f"controlBarrier({execution}, {memory}, {classes}, {order});"


def fence(order, memory="WORKGROUP"):
    return f"memoryBarrier({memory}, BUFFER, {order});"


def passing(between, array="a"):
    return f"{array}[n] = n + 5; {between} o[n] = {array}[3 - n];"


def one_writer(in_writer="", before="", after=""):
    return f"if (n == 0) {{ c = 1; {in_writer} }} {before} barrier(); {after} o[n] = c;"


GLSL = {
    "fenced": ("coherent", passing(FENCED), DEFINED),
    "all memory": ("coherent", passing("memoryBarrier(); barrier();"), DEFINED),
    "group fence": ("coherent", passing("groupMemoryBarrier(); barrier();"), DEFINED),
    "one barrier": ("coherent", passing(control("BUFFER")), DEFINED),
    "volatile": ("volatile", passing(FENCED), DEFINED),
    "not coherent": ("", passing(FENCED), RACE),
    "no fence": ("coherent", passing("barrier();"), RACE),
    "no control barrier": ("coherent", passing("memoryBarrierBuffer();"), RACE),
    "another class": ("coherent", passing("memoryBarrierImage(); barrier();"), RACE),
    "fence too early": ("coherent", "memoryBarrierBuffer();" + passing("barrier();"), RACE),
    "fence too late": ("coherent", passing("barrier(); memoryBarrierBuffer();"), RACE),
    "a second barrier": ("coherent", passing("barrier();" + FENCED), DEFINED),
    "second write": ("coherent", passing("memoryBarrierBuffer(); a[n] = 1; barrier();"), RACE),
    "fence in the writer": ("coherent", one_writer("memoryBarrierBuffer();"), DEFINED),
    "fence in the others": ("coherent", one_writer("", "if (n > 0) memoryBarrierBuffer();"), RACE),
    "only an acquire": ("coherent", passing(fence("ACQUIRE") + "barrier();"), RACE),
    "only a release": ("coherent", passing(fence("RELEASE") + "barrier();"), RACE),
    "both": ("coherent", passing(f"{fence('RELEASE')} barrier(); {fence('ACQUIRE')}"), DEFINED),
    "two writes": ("coherent", f"a[n] = 1; {FENCED} a[3 - n] = 2;", DEFINED),
    "two private writes": ("", f"a[n] = 1; {FENCED} a[3 - n] = 2;", RACE),
    "write after read": ("coherent", f"o[n] = a[n]; {FENCED} a[3 - n] = 2;", DEFINED),
    "write after private read": ("", "o[n] = a[n]; barrier(); a[3 - n] = 2;", OPEN),
    "write after unordered read": ("", "barrier(); o[n] = a[n]; a[3 - n] = 2;", RACE),
    "own words": ("", "a[n] = 1; barrier(); o[n] = a[n];", DEFINED),
    "shared": ("", passing("barrier();", "s"), DEFINED),
    "shared, no semantics": ("", passing(control(0, 0), "s"), RACE),
    "shared, buffer semantics": ("", passing(control("BUFFER"), "s"), RACE),
    "shared, fence": ("", passing("memoryBarrierShared();" + control(0, 0), "s"), DEFINED),
    "atomic, then coherent": ("coherent", f"atomicAdd(c, 1); {FENCED} o[n] = c;", DEFINED),
    "atomic, then private": ("", f"atomicAdd(c, 1); {FENCED} o[n] = c;", RACE),
    "some atomics": (
        "coherent",
        "if (n < 3) { atomicAdd(c, 1); memoryBarrierBuffer(); } barrier(); o[n] = c;",
        DEFINED,
    ),
    "one atomic unfenced": (
        "coherent",
        "atomicAdd(c, 1); if (n != 1) memoryBarrierBuffer(); barrier(); if (n == 0) o[0] = c;",
        OPEN,
    ),
    "rounds": (
        "coherent",
        f"for (int k = 0; k < 3; k++) {{ uint x = a[3 - n]; {FENCED} a[n] = x + 1; {FENCED} }}",
        DEFINED,
    ),
    "a race after an open one": ("", "o[n] = a[n]; barrier(); a[3 - n] = 2; c = n;", RACE),
    "a race beside an atomic": ("", "barrier(); atomicAdd(c, 1); s[0] = n;", RACE),
}


@pytest.mark.parametrize(("qualifier", "body", "expected"), GLSL.values(), ids=list(GLSL))
def test_the_glsl_model(qualifier, body, expected):
    assert verdict(kernel(body, qualifier=qualifier)) == expected


ALL_WAYS = "BOTH | AVAILABLE | VISIBLE"
VULKAN = {
    "coherent": ("coherent", passing(control("BUFFER")), DEFINED),
    "for the workgroup": ("workgroupcoherent", passing(control("BUFFER")), DEFINED),
    "for the subgroup": ("subgroupcoherent", passing(control("BUFFER")), RACE),
    "private": ("", passing(control("BUFFER", ALL_WAYS)), RACE),
    "by the barrier": ("nonprivate", passing(control("BUFFER", ALL_WAYS)), DEFINED),
    "not available": ("nonprivate", passing(control("BUFFER", "BOTH | VISIBLE")), RACE),
    "not visible": ("nonprivate", passing(control("BUFFER", "BOTH | AVAILABLE")), RACE),
    "no acquire": ("coherent", passing(control("BUFFER", "RELEASE")), RACE),
    "no release": ("coherent", passing(control("BUFFER", "ACQUIRE")), RACE),
    "another class": ("coherent", passing("barrier();"), RACE),
    "GLSL's idiom": ("coherent", passing(FENCED), OPEN),
    "fences": ("coherent", one_writer(fence("RELEASE"), "", fence("ACQUIRE")), DEFINED),
    "one reader does not acquire": (
        "coherent",
        one_writer(fence("RELEASE"), "", f"if (n != 2) {fence('ACQUIRE')}"),
        RACE,
    ),
    "an older release": ("coherent", passing(control("BUFFER") + FENCED), DEFINED),
    "write after read": ("nonprivate", f"o[n] = a[n]; {control('BUFFER')} a[3 - n] = 2;", DEFINED),
    "write after private read": ("", f"o[n] = a[n]; {control('BUFFER')} a[3 - n] = 2;", RACE),
    "shared": ("", passing("barrier();", "s"), DEFINED),
}


@pytest.mark.parametrize(("qualifier", "body", "expected"), VULKAN.values(), ids=list(VULKAN))
def test_the_vulkan_model(qualifier, body, expected):
    shader = kernel(body, qualifier=qualifier, vulkan_model=True)
    assert verdict(shader, subgroup_size=2) == expected


@pytest.mark.parametrize("bit", ["MakePointerAvailable", "MakePointerVisible"])
def test_workgroup_memory_needs_its_operands_in_the_vulkan_model(bit):
    edit = rf"{bit}\|NonPrivatePointer \S+", ""
    assert verdict(kernel(passing("barrier();", "s"), vulkan_model=True, edit=edit)) == RACE


@pytest.mark.parametrize("vulkan_model", [False, True])
@pytest.mark.parametrize(
    ("qualifier", "classes", "expected"),
    [("coherent", "IMAGE", DEFINED), ("", "IMAGE", RACE), ("coherent", "BUFFER", RACE)],
)
def test_images(vulkan_model, qualifier, classes, expected):
    body = f"imageStore(image, ivec2(n, 0), uvec4(n)); {control(classes)}"
    body += "o[n] = imageLoad(image, ivec2(3 - n, 0)).x;"
    assert verdict(kernel(body, IMAGE.format(qualifier), vulkan_model=vulkan_model)) == expected


@pytest.mark.parametrize(("array", "expected"), [("x", DEFINED), ("y", RACE)])
def test_coherent_holds_for_one_member(array, expected):
    block = "layout(binding = 2) buffer B { coherent uint x[4]; uint y[4]; };"
    assert verdict(kernel(passing(FENCED, array), block)) == expected


def test_coherent_on_the_variable_holds_for_all_members():
    edit = r"(OpDecorate (\S+) Binding 1)", r"\1\nOpDecorate \2 Coherent"
    assert compared(kernel(passing(FENCED), edit=edit))[:4] == [8, 7, 6, 5]


def test_volatile_alone_blames_nobody():
    shader = kernel(passing(FENCED), qualifier="volatile", edit=(r".* Coherent\n", ""))
    assert verdict(shader) == OPEN
    assert "whether Volatile implies Coherent" in interpret(shader).reason


def test_a_race_says_that_coherent_is_missing():
    assert "only accesses that are Coherent" in interpret(kernel(passing(FENCED))).reason


def test_no_barrier_orders_two_workgroups():
    body = f"a[gl_GlobalInvocationID.x] = 1; {FENCED} o[gl_GlobalInvocationID.x] = a[n];"
    verdicts = [verdict(kernel(body, qualifier="coherent", workgroups=n)) for n in (1, 2)]
    assert verdicts == [DEFINED, RACE]


@pytest.mark.parametrize(
    "between",
    [
        "subgroupBarrier();",
        control("SHARED", memory="SUBGROUP"),
        control("SHARED", execution="SUBGROUP"),
        "subgroupMemoryBarrierShared();" + control(0, 0),
    ],
)
def test_a_subgroups_scope_orders_only_its_own_invocations(between):
    shader = kernel(passing(between, "s"))
    assert [verdict(shader, subgroup_size=size) for size in (4, 2)] == [DEFINED, RACE]
    assert interpret(shader).uses_subgroups


def test_a_subgroup_barrier_in_a_diverged_subgroup_blames_nobody():
    body = "s[n] = 1; if (n < 2) { subgroupBarrier(); o[n] = s[n ^ 1]; }"
    assert verdict(kernel(body)) == OPEN


@pytest.mark.parametrize(
    ("scope", "workgroups", "subgroup_size", "expected"),
    [
        ("DEVICE", 2, 2, DEFINED),
        ("WORKGROUP", 1, 2, DEFINED),
        ("WORKGROUP", 2, 2, RACE),
        ("SUBGROUP", 1, 4, DEFINED),
        ("SUBGROUP", 1, 2, RACE),
        ("INVOCATION", 1, 4, RACE),
    ],
)
def test_atomics_must_be_in_each_others_scope(scope, workgroups, subgroup_size, expected):
    shader = kernel(f"atomicAdd(c, 1, {scope}, 0, 0);", workgroups=workgroups)
    assert verdict(shader, subgroup_size=subgroup_size) == expected


def test_the_narrower_of_two_scopes_counts():
    body = "if (gl_WorkGroupID.x == 0) atomicAdd(c, 1, WORKGROUP, 0, 0); else "
    load = "o[n] = atomicLoad(c, DEVICE, 0, 0);"
    for other in ("atomicAdd(c, 1);", load):
        assert verdict(kernel(body + other, workgroups=2)) == RACE
    assert verdict(kernel(body + "atomicAdd(d, 1, WORKGROUP, 0, 0);", workgroups=2)) == DEFINED


@pytest.mark.parametrize(
    ("qualifier", "release", "expected"),
    [
        ("coherent", "memoryBarrierBuffer();", OPEN),
        ("", "memoryBarrierBuffer();", RACE),
        ("coherent", "", RACE),
    ],
)
def test_a_message_through_an_atomic_is_a_race_only_if_it_cannot_work(qualifier, release, expected):
    body = f"a[n] = 1; {release} if (atomicAdd(c, 1) == 3) o[0] = a[0] + a[1];"
    assert verdict(kernel(body, qualifier=qualifier)) == expected


def test_two_variables_on_one_buffer_need_aliased():
    other = "layout(binding = 1) buffer Again { uint again[34]; };"
    aliased = r"(OpDecorate (\S+) Binding 1)", r"\1\nOpDecorate \2 Aliased"
    body = "a[n] = 7; o[n] = again[n + 2];"
    assert verdict(kernel(body, other)) == OPEN
    assert compared(kernel(body, other, edit=aliased))[:4] == [7] * 4
    assert verdict(kernel("a[n] = 7; o[n] = again[0] + c;", other)) == DEFINED


@pytest.mark.parametrize(
    ("binding", "body", "reads", "writes"),
    [
        (1, "a[n] = 1;", False, True),
        (1, "o[n] = a[n];", True, False),
        (1, "atomicAdd(c, 1);", True, True),
        (1, "atomicStore(c, 1u, DEVICE, 0, 0);", False, True),
        (1, "o[n] = atomicLoad(c, DEVICE, 0, 0);", True, False),
        (1, "if (o[0] == 1) c++;", False, False),
        (2, "imageStore(image, ivec2(n), uvec4(1));", False, True),
        (2, "o[n] = imageLoad(image, ivec2(n)).x;", True, False),
        (2, "imageAtomicAdd(image, ivec2(n), 1);", True, True),
        (2, "o[n] = imageSize(image).x;", False, False),
    ],
)
def test_non_writable_and_non_readable_variables(binding, body, reads, writes):
    for decoration, rule, is_broken in [
        ("NonWritable", Rule.NON_WRITABLE, writes),
        ("NonReadable", Rule.NON_READABLE, reads),
    ]:
        edit = rf"(OpDecorate (\S+) Binding {binding})", rf"\1\nOpDecorate \2 {decoration}"
        shader = kernel(body, IMAGE.format(""), edit=edit)
        assert verdict(shader) == (rule if is_broken else DEFINED)


def test_non_writable_holds_for_one_member():
    block = "layout(binding = 2) buffer B { readonly uint x; uint y; };"
    assert verdict(kernel("y = x;", block, size=(1, 1))) == DEFINED


@pytest.mark.parametrize("write", ["OpStore %p %one", "OpCopyMemory %p %y"])
@pytest.mark.parametrize(("target", "rule"), [("%x", Rule.NON_WRITABLE), ("%y", DEFINED)])
def test_non_writable_private_variables(write, target, rule):
    declarations = """%to_private = OpTypePointer Private %int
        %x = OpVariable %to_private Private %zero
        %y = OpVariable %to_private Private %zero"""
    body = f"%p = OpCopyObject %to_private %x\n{write}\n%result = OpLoad %int %x"
    assert verdict(assembly(body, declarations, f"OpDecorate {target} NonWritable")) == rule


def test_a_non_writable_parameter():
    callee = "void set(inout uint x) { x = 1; }"
    edit = (
        r"(?s)(OpDecorate .*?\n)(.*?(\S+) = OpFunctionParameter)",
        r"\1OpDecorate \3 NonWritable\n\2",
    )
    assert verdict(kernel("uint y; set(y); o[n] = y;", callee, edit=edit)) == Rule.NON_WRITABLE
