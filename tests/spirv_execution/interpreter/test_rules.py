"""Each rule has a shader that breaks it, and a near twin that does not."""

from functools import partial

import pytest

from spirv_execution.interpreter import Rule, interpret
from spirv_ir import Op
from tests.support.interpreting import assembly, compute, fragment, vertex, with_replaced
from tests.support.memory_kernels import kernel

pytestmark = pytest.mark.needs("glslangValidator")

LEAST = -(2**31)
SHARED = "shared int s[4];"
IMAGE = "layout(binding = 1, r32i) uniform iimage2D image;"
TEXTURE = "layout(binding = 0) uniform sampler2D image;"
SAMPLED = "layout(binding = 1) uniform sampler2D flat2d;"
MULTISAMPLED = "layout(binding = 1) uniform sampler2DMS many;"
PUSHED = "layout(push_constant) uniform P { int p[2]; };"
ADDRESS = """layout(buffer_reference, buffer_reference_align = 8) buffer Cell { uint v; };
layout(push_constant) uniform P { uint64_t a; };"""
ID = "uint n = gl_LocalInvocationIndex;"


def by_input(body, bad, good, declarations="", **options):
    """Twins that differ only in their first integers or floats."""
    key = "f" if isinstance(bad[0], float) else "i"
    return [partial(compute, body, declarations, **{key: v}, **options) for v in (bad, good)]


def by_text(make, body, bad, good, *arguments, **options):
    """Twins that differ in what stands for the `?` in their body."""
    return [partial(make, body.replace("?", each), *arguments, **options) for each in (bad, good)]


def group(body, bad, good, **options):
    return by_text(compute, ID + body, bad, good, SHARED, local_size=4, **options)


def wrapping(operation, bad, good, decoration):
    body = f"%result = {operation} %int ?"
    return by_text(assembly, body, bad, good, decorations=f"OpDecorate %result {decoration}")


def decorated(bad, good):
    body = "%in = OpAccessChain %to_int %data %zero %one\n%result = OpLoad %int %in"
    return [partial(assembly, body, "", f"OpMemberDecorate %block 0 {d}") for d in (bad, good)]


def overlapping(body, *, bad, good):
    """A callee with the parameters %a and %b. Each twin has its arguments, and what is Aliased."""
    declarations = f"""%to_private = OpTypePointer Private %int
        %x = OpVariable %to_private Private %zero
        %y = OpVariable %to_private Private %zero
        %takes_two = OpTypeFunction %int %to_private %to_private
        %callee = OpFunction %int None %takes_two
        %a = OpFunctionParameter %to_private
        %b = OpFunctionParameter %to_private
        %start = OpLabel
        {body}
        OpReturnValue %value
        OpFunctionEnd"""

    def shader(arguments, *aliased):
        call = f"""%returned = OpFunctionCall %int %callee {arguments}
            %left = OpLoad %int %x
            %result = OpIAdd %int %returned %left"""
        return assembly(call, declarations, "\n".join(f"OpDecorate {n} Aliased" for n in aliased))

    return [partial(shader, *each) for each in (bad, good)]


def edited(make, pattern, replacement):
    return with_replaced(make(), pattern, replacement)


def two_sizes(second):
    constants = f"""%ivec3 = OpTypeVector %int 3
        %first = OpConstantComposite %ivec3 %one %one %one
        %second = OpSpecConstantComposite %ivec3 {second} %one %one"""
    decorations = "\n".join(f"OpDecorate %{n} BuiltIn WorkgroupSize" for n in ("first", "second"))
    return assembly("%result = OpCopyObject %int %one", constants, decorations)


GATHER = partial(compute, "f[0] = textureGather(flat2d, vec2(0.25), 3).x;", SAMPLED)
COMPONENT = r"(OpConstant \S+) 3\b"
DEPTH = partial(fragment, "colour = vec4(1); gl_FragDepth = 0.5;")
STORE_LOAD = "OpStore %a %one\n%value = OpLoad %int %b"
UNREACHABLE = """OpSelectionMerge %end None
OpBranchConditional ? %never %end
%never = OpLabel
OpUnreachable
%end = OpLabel
%result = OpCopyObject %int %one"""
PARTLY_UNDEFINED = """%vector = OpCompositeConstruct %ivec2 %undef %one
%result = OpCompositeExtract %int %vector ?"""
SHUFFLED = """%vector = OpCompositeConstruct %ivec2 %one %one
%mixed = OpVectorShuffle %ivec2 %vector %vector 4294967295 2
%result = OpCompositeExtract %int %mixed ?"""
DYNAMIC = """%vector = OpCompositeConstruct %ivec2 %one %one
%result = OpVectorExtractDynamic %int %vector ?"""
AND = """%open = OpIEqual %bool %undef %one
%both = OpLogicalAnd %bool %open ?
%result = OpSelect %int %both %one %two"""

TWINS = {
    Rule.OUT_OF_BOUNDS: {
        "buffer": by_input("i[1] = i[i[0]];", [8], [7]),
        "negative": by_input("i[1] = i[i[0]];", [-1], [0]),
        "local": by_input("int a[2] = int[](1, 2); i[1] = a[i[0]];", [2], [1]),
        "runtime array": by_input(
            "i[1] = r[i[0]];", [256], [255], "layout(binding = 1) buffer R { int r[]; };"
        ),
        "vector": by_text(assembly, DYNAMIC, "%two", "%one"),
        "image": by_input("i[1] = imageLoad(image, ivec2(i[0], 0)).x;", [16], [15], IMAGE),
        "sample": by_input("f[0] = texelFetch(many, ivec2(0), i[0]).x;", [4], [3], MULTISAMPLED),
        "level": by_input("f[0] = texelFetch(flat2d, ivec2(0), i[0]).x;", [1], [0], SAMPLED),
        "gathered component": [partial(edited, GATHER, COMPONENT, rf"\1 {n}") for n in (4, 2)],
        "one lane": group("if (n < ?) s[n + 1] = 0;", "4", "3"),
    },
    Rule.DIVISION_BY_ZERO: {
        "signed": by_input("i[1] = 7 / i[0];", [0], [1]),
        "modulo": by_input("i[1] = int(7u % uint(i[0]));", [0], [1]),
        "unused": by_input("int unused = 7 / i[0];", [0], [1]),
    },
    Rule.DIVISION_OVERFLOW: {"least": by_input("i[2] = i[0] / i[1];", [LEAST, -1], [LEAST, 1])},
    Rule.WRAP: {
        "signed": wrapping("OpIAdd", "%most %one", "%most %zero", "NoSignedWrap"),
        "unsigned": wrapping("OpISub", "%one %two", "%two %one", "NoUnsignedWrap"),
        "shift": wrapping("OpShiftLeftLogical", "%most %one", "%two %one", "NoSignedWrap"),
    },
    Rule.UNREACHABLE: {"block": by_text(assembly, UNREACHABLE, "%true", "%false")},
    Rule.DEPTH_REPLACING: {
        "some pixels": by_text(
            fragment, "colour = vec4(1); if (gl_FragCoord.x < ?) gl_FragDepth = 0.5;", "3", "4"
        ),
        "early return": by_text(
            fragment,
            "colour = vec4(1); if (uv.x < 0.5) ?; gl_FragDepth = 1;",
            "return",
            "discard",
        ),
        "not declared": [partial(edited, DEPTH, r"OpExecutionMode \S+ DepthReplacing", ""), DEPTH],
        "no variable": [partial(edited, DEPTH, r"OpDecorate \S+ BuiltIn FragDepth", ""), DEPTH],
    },
    Rule.WORKGROUP_SIZE: {"two constants": [partial(two_sizes, n) for n in ("%two", "%one")]},
    Rule.DATA_RACE: {
        "two writes": group("i[?] = 1;", "0", "n"),
        "read after write": group("s[n] = 1; ? i[n] = s[3 - n];", "", "barrier();"),
        "write after read": group("int x = s[3 - n]; ? s[n] = x;", "", "barrier();"),
        "plain and atomic": group("atomicAdd(i[0], 1); i[n + 1] = i[?];", "0", "7"),
        "workgroups": by_text(
            compute,
            "memoryBarrier(); barrier(); i[?] = 1;",
            "0",
            "gl_WorkGroupID.x",
            workgroups=(2, 1, 1),
        ),
        "pixels": by_text(
            fragment,
            "colour = vec4(0); imageStore(image, ivec2(gl_FragCoord.?), ivec4(1));",
            "xx",
            "xy",
            IMAGE,
        ),
    },
    Rule.DIVERGENT_BARRIER: {
        "branch": group("if (n < ?) barrier();", "3", "4"),
        "loop": group("for (uint k = 0; k < ?; k++) barrier();", "n", "2"),
        "after a return": group("if (n > ?) return; barrier();", "2", "3"),
    },
    Rule.NON_WRITABLE: {"member": decorated("NonWritable", "Coherent")},
    Rule.NON_READABLE: {"member": decorated("NonReadable", "Coherent")},
    Rule.NON_UNIFORM: {
        "push constants": by_text(compute, ID + "i[n] = p[?];", "n", "i[7]", PUSHED, local_size=2)
    },
    Rule.GROUP_OPERAND: {
        "cluster": by_text(
            assembly,
            "%result = OpGroupNonUniformIAdd %int %three ClusteredReduce %one ?",
            "%three",
            "%two",
            "%three = OpConstant %int 3",
            capabilities="OpCapability GroupNonUniformClustered",
        )
    },
    Rule.MISALIGNED: {"address": by_text(kernel, "o[0] = Cell(a + ?).v;", "4", "8", ADDRESS)},
    Rule.ENDLESS_LOOP: {
        "endless": by_input("for (int k = 0; k != 9; k += i[0]) i[1]++;", [2], [3])
    },
    Rule.UNDEF: {
        "component": by_text(assembly, PARTLY_UNDEFINED, "0", "1"),
        "shuffle": by_text(assembly, SHUFFLED, "0", "1"),
        "select": by_text(assembly, "%result = OpSelect %int ? %undef %one", "%true", "%false"),
        "and": by_text(assembly, AND, "%true", "%false"),
    },
    Rule.UNINITIALISED: {
        "output": by_input("int x; if (i[0] > 0) x = 1; i[1] = x;", [0], [1]),
        "branch": by_input("int x; if (i[0] > 0) x = 1; if (x > 0) i[1] = 1;", [0], [1]),
        "address": by_input("int x; if (i[0] > 0) x = 1; int y = i[x];", [0], [1]),
        "divisor": by_input("int x; if (i[0] > 0) x = 1; int y = 4 / x;", [0], [1]),
        "overwritten": by_input("int x; i[1] = x; if (i[0] > 0) i[1] = 2;", [0], [1]),
        "each call": by_input(
            "g(true); i[1] = g(i[0] > 0);",
            [0],
            [1],
            "int g(bool b) { int x; if (b) x = 1; return x; }",
        ),
        "shared": group("if (n < ?) s[n] = 1; barrier(); i[n] = s[n];", "3", "4"),
        "level of detail": by_input(
            "float x; if (i[0] > 0) x = 1.0; f[0] = textureLod(flat2d, vec2(0.22), x).x;",
            [0],
            [1],
            SAMPLED,
        ),
        "colour": by_text(fragment, "vec4 c; c.? = vec4(1).?; colour = c;", "rgb", "rgba"),
        "vertex": by_text(vertex, "float x; ? gl_Position = vec4(x);", "", "x = 1.0;"),
    },
    Rule.SHIFT: {
        "left": by_input("i[1] = 1 << i[0];", [32], [31]),
        "negative": by_input("i[1] = 8 >> i[0];", [-1], [0]),
        "64 bits": by_input("i[1] = int(int64_t(8) >> i[0]);", [64], [63]),
    },
    Rule.BIT_FIELD: {
        "extract": by_input("i[1] = bitfieldExtract(i[1], i[0], 8);", [25], [24]),
        "insert": by_input("i[1] = bitfieldInsert(i[1], 1, 0, i[0]);", [33], [32]),
    },
    Rule.NEGATIVE_REMAINDER: {"dividend": by_input("i[1] = i[0] % 3;", [-1], [1])},
    Rule.CONVERSION: {
        "too large": by_input("i[0] = int(f[0]);", [2.0**31], [-(2.0**31)]),
        "negative": by_input("i[0] = int(uint(f[0]));", [-1.0], [-0.5]),
    },
    Rule.DOMAIN: {
        "sqrt": by_input("f[1] = sqrt(f[0]);", [-1.0], [0.0]),
        "log": by_input("f[1] = log(f[0]);", [0.0], [0.5]),
        "pow": by_input("f[2] = pow(f[0], f[1]);", [0.0, 0.0], [0.0, 1.0]),
        "asin": by_input("f[1] = asin(f[0]);", [1.5], [0.5]),
        "atan": by_input("f[1] = atan(f[0], f[0]);", [0.0], [0.5]),
        "mod": by_input("f[1] = mod(1.0, f[0]);", [0.0], [0.3]),
        "clamp": by_input("i[1] = clamp(i[1], i[0], 3);", [4], [3]),
        "float clamp": by_input("f[1] = clamp(f[1], f[0], 3.0);", [4.0], [3.0]),
        "smoothstep": by_input("f[1] = smoothstep(f[0], 3.0, f[1]);", [3.0], [2.0]),
        "size of a level": by_input("i[1] = textureSize(flat2d, i[0]).x;", [1], [0], SAMPLED),
        "interpolated sample": by_text(
            fragment, "colour = interpolateAtSample(uv, ?).xyxy;", "1", "0"
        ),
        "inverse": by_input("f[1] = inverse(mat2(f[0]))[0][0];", [0.0], [2.0]),
    },
    Rule.DIVERGENT_DERIVATIVE: {
        "branch": by_text(
            fragment,
            "colour = vec4(0); if (gl_FragCoord.x < ?) colour.r = dFdx(uv.x);",
            "1.0",
            "2.0",
        ),
        "sample": by_text(
            fragment,
            "colour = vec4(0); if (gl_FragCoord.x < 1.0) colour = ?;",
            "texture(image, uv)",
            "textureLod(image, uv, 0.0)",
            TEXTURE,
        ),
        "after a discard": by_text(
            fragment, "if (gl_FragCoord.x < 1.0) ?; colour = vec4(dFdx(uv.x));", "discard", "demote"
        ),
    },
    Rule.HELPER: {
        "after a demote": by_text(
            fragment,
            "if (gl_FragCoord.x < 1.0) demote; colour = vec4(dFdxFine(float(?)));",
            "gl_HelperInvocation",
            "helperInvocationEXT()",
        ),
    },
    Rule.INACTIVE_INVOCATION: {"shuffle": group("i[n] = subgroupShuffle(i[n], ?);", "4", "3")},
    Rule.ALIASING: {
        "load after store": overlapping(STORE_LOAD, bad=["%x %x"], good=["%x %y"]),
        "one decorated": overlapping(STORE_LOAD, bad=["%x %x", "%a"], good=["%x %x", "%a", "%b"]),
        "store after load": overlapping(
            "%value = OpLoad %int %b\nOpStore %a %one", bad=["%x %x"], good=["%x %y"]
        ),
        "two stores": overlapping(
            "OpStore %a %one\nOpStore %b %two\n%value = OpCopyObject %int %one",
            bad=["%x %x"],
            good=["%y %y"],
        ),
        "a global": overlapping(
            "OpStore %x %one\n%value = OpLoad %int %b",
            bad=["%y %x", "%b"],
            good=["%y %x", "%b", "%x"],
        ),
    },
}
CASES = {f"{rule}: {name}": (rule, *pair) for rule in TWINS for name, pair in TWINS[rule].items()}


def test_every_rule_has_twins():
    assert set(TWINS) == set(Rule)


@pytest.mark.parametrize(("rule", "bad", "good"), CASES.values(), ids=list(CASES))
def test_rule_fires_and_its_twin_does_not(rule, bad, good):
    broken, twin = (interpret(shader(), budget=5000) for shader in (bad, good))
    assert (broken.status, broken.rule) == ("undefined", rule), broken.reason
    assert rule.explanation in broken.reason
    assert twin.status == "defined", twin.reason


def test_reason_names_the_instruction_the_invocation_and_the_rule():
    shader = compute(f"{ID} i[n] = 6 / (int(n) - 2);", local_size=4)
    execution = interpret(shader)
    culprit = list(shader.module.walk())[execution.position]
    assert culprit.opcode == Op.SDiv
    assert execution.reason.startswith(f"`%{culprit.result_id} = OpSDiv")
    assert execution.reason.endswith("` in invocation (2, 0, 0): integer division by zero")


def test_an_undefined_value_is_traced_from_its_source_to_its_use():
    shader = compute("int x; if (x + 1 > 0) i[0] = 1;")
    execution, instructions = interpret(shader), list(shader.module.walk())
    assert instructions[execution.position].opcode == Op.Variable
    assert "reaches a branch, `OpBranchConditional" in execution.reason


def test_a_race_names_both_invocations():
    reason = interpret(compute(f"{ID} if (n % 2 == 1) i[0] = 1;", local_size=4)).reason
    assert "invocation (1, 0, 0)" in reason
    assert "invocation (3, 0, 0)" in reason


def test_a_race_is_found_between_batches():
    body = "if (gl_WorkGroupID.x % 300 == 0 && gl_LocalInvocationIndex == 0) i[0]++;"
    rules = [interpret(compute(body, local_size=64, workgroups=(n, 1, 1))).rule for n in (301, 300)]
    assert rules == [Rule.DATA_RACE, None]


def test_the_other_outputs_are_still_given_when_one_is_undefined():
    (expected,) = interpret(compute("int x; i[0] = x; i[1] = 5;")).outputs
    assert (expected.bounds(0), expected.bounds(1)) == (None, (5, 5))


@pytest.mark.parametrize(("stored", "rule"), [("%one", None), ("%two", Rule.NON_WRITABLE)])
def test_a_non_writable_variable_may_be_given_its_initialiser_again(stored, rule):
    body = f"%x = OpVariable %to_local Function %one\nOpStore %x {stored}\n%result = OpLoad %int %x"
    shader = assembly(body, "%to_local = OpTypePointer Function %int", "OpDecorate %x NonWritable")
    assert interpret(shader).rule == rule
