"""Each fault of the stand-in back end spoils a small shader, and leaves a near twin alone."""

import re
from pathlib import Path

import pytest

from benchmarks.back_ends.compiler import miscompile
from benchmarks.back_ends.faults import FAULTS
from benchmarks.back_ends.hunts import Case, faults_behind, mixes_faults
from benchmarks.back_ends.promotion import promote_variables
from benchmarks.back_ends.shader import Shader
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import first_wrong, interpret
from spirv_ir import Op, from_binary, to_binary
from tests.support.glsl import compile_glsl
from tests.support.modules import opcodes
from tests.support.shaders import assert_valid
from tests.support.stored import stored_shader

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val")

EXTENSIONS = (
    "KHR_shader_subgroup_arithmetic",
    "KHR_shader_subgroup_ballot",
    "KHR_shader_subgroup_shuffle",
    "EXT_shader_explicit_arithmetic_types",
    "EXT_buffer_reference",
    "EXT_demote_to_helper_invocation",
)
BEFORE_MAIN = {
    "comp": """layout(local_size_x = 8) in; layout(binding = 0) buffer Data { int d[128]; };
        #define n int(gl_LocalInvocationIndex)
        #define out_ d[120 + n]""",
    "frag": "layout(location = 0) out vec4 colour;\n#define xy gl_FragCoord.xy",
    "vert": "layout(location = 0) in vec4 place;",
}


def live(count, between=""):
    """Code that keeps so many values live."""
    loads = "".join(f"int v{k} = d[{k}];" for k in range(count))
    return f"{loads} {between} out_ = {' + '.join(f'v{k} * {k + 1}' for k in range(count))};"


SUM = "int s = 1; for (int i = 0; i < 3; i++) s += i; d[110 + n] = s;"
# Of each {a|b}, a shader has the first, and its twin the second. A stage, and then declarations,
# may come before the body.
CASES = [
    ("divergent-phi", "int x = d[0]; if ({n|d[2]} > 3) x = d[1]; out_ = x;"),
    ("loop-exit-value", "int i = 0; while (i < {n|d[0]}) i++; out_ = i;"),
    (
        "divergent-index",
        "layout(binding = 1) uniform U { ivec4 u[8]; };",
        "out_ = u[{n|d[0]} & 7].x;",
    ),
    ("divergent-branch", "if (d[0] > 0 {&& d[n] > 40|? d[1] > 40 : false}) out_ = -1;"),
    (
        "barrier-in-loop",
        "shared int t[8];",
        """int s = 0;
        for (int i = 0; i < 2; i++) { {|barrier();} t[n] = d[n + i]; barrier(); s += t[7 - n];
            {barrier();|} }
        out_ = s;""",
    ),
    (
        "wide-shared-store",
        "shared {int64_t|int} t[8];",
        "t[n] = -d[n]; barrier(); out_ = int(t[7 - n] < 0);",
    ),
    ("signed-atomic", "atomicMin(d[120{| + n}], n - 3);"),
    ("scan-identity", "out_ = subgroupExclusive{Min|Add}(d[n]);"),
    (
        "inclusive-ballot-count",
        "out_ = int(subgroupBallot{In|Ex}clusiveBitCount(subgroupBallot(d[n] > 40)));",
    ),
    ("wide-shuffle", "out_ = subgroupShuffleXor({ivec2|int}(d[n]), 1){.y|};"),
    ("spill-slot", f"{{{live(70)}|{live(55)}}}"),
    ("spill-in-loop", f"{{{live(50, SUM)}|{live(40, SUM)}}}"),
    (
        "scratch-offset",
        """const int last = {64|63}; int a[last + 1];
        for (int i = 0; i <= last; i++) a[i] = d[i];
        out_ = a[0];""",
    ),
    (
        "narrow-load",
        "layout(binding = 1) buffer B { {int16_t|uint16_t} b[8]; };",
        "b[n] = -b[n]; out_ = int(b[n]);",
    ),
    (
        "row-major-column",
        "layout(binding = 1, {row|column}_major) buffer B { mat2x3 m; };",
        "vec3 column = m[n & 1]; out_ = floatBitsToInt(column.y);",
    ),
    (
        "padded-stride",
        "layout(binding = 1, {std140|std430}) buffer B { int b[8]; };",
        "out_ = b[n];",
    ),
    (
        "late-push-constant",
        "layout(push_constant) uniform P { ivec4 a, b; int c; };",
        "out_ = {c|b.w};",
    ),
    (
        "address-index",
        """layout(buffer_reference) buffer R { int r[8]; };
        layout(push_constant) uniform P { R p; };""",
        "out_ = p.r[{n|d[0]} & 7];",
    ),
    (
        "image-write-order",
        """layout(binding = 1, r32i) uniform iimage2D a;
        layout(binding = 2, r32i) uniform iimage2D b;""",
        "imageStore(a, ivec2(n), ivec4(-5)); out_ = imageLoad({a|b}, ivec2(n)).x;",
    ),
    (
        "negative-texel-offset",
        "layout(binding = 1) uniform isampler2D s;",
        "out_ = texelFetchOffset(s, ivec2(n + 2), 0, ivec2({-1|1}, 1)).x;",
    ),
    ("atan2-quadrant", "frag", "", "colour = vec4(atan(xy.y{,|/} -xy.x) / 4);"),
    (
        "packed-half",
        "{f16vec2|vec2} v = {f16vec2|vec2}(n) * {f16vec2|vec2}(2, 8); out_ = int(v.y > v.x);",
    ),
    ("snorm-sign", "out_ = int(pack{S|U}norm4x8(vec4(-n, 0, 0, 1)));"),
    ("derivative-flip", "frag", "", "colour = vec4(dFdy{Fine|}(xy.y) / 2);"),
    (
        "derivative-after-demote",
        "frag",
        "",
        "{if (xy.x < 1) demote;|} colour = vec4(dFdx(xy.x)); {|if (xy.x < 1) demote;}",
    ),
    (
        "nested-discard",
        "frag",
        "",
        "colour = vec4(0.5); {for (int i = 0; i < 2; i++)|} if (xy.x < 1) discard;",
    ),
    (
        "packed-varying",
        "frag",
        "layout(location = 0) in {float|vec4} a; layout(location = 1) in vec2 b;",
        "colour = vec4(b, b.x, a.x);",
    ),
    (
        "packed-varying",
        "vert",
        "layout(location = 0) out {float|vec4} a; layout(location = 1) out vec2 b;",
        "a.x = 1; b = place.xy; gl_Position = place;",
    ),
    (
        "fall-into-default",
        """int x = 1;
        switch (n) { case 1: x = 9; break; case 2: x = 5; {|break;} default: x *= 3; }
        out_ = x;""",
    ),
    ("empty-case", "switch (n) { default: out_ = -1; break; case 2: {|out_ = 7;} break; }"),
    (
        "lost-copy",
        "int i = 0, old = 0; {do|while (i < d[0])} { old = i++; } {while (i < d[0])|}; out_ = old;",
    ),
]


def compiled(parts, choice):
    stage, declarations, body = (*("comp", "")[: 3 - len(parts)], *parts)
    extensions = "".join(f"#extension GL_{name} : require\n" for name in EXTENSIONS)
    source = f"#version 460\n{extensions}{BEFORE_MAIN[stage]}\n{declarations}\n"
    source += f"void main() {{ {body} }}"
    module = from_binary(
        compile_glsl(stage, re.sub(r"\{([^{}|]*)\|([^{}|]*)\}", rf"\{choice}", source))
    )
    # A front end gives an empty case a block, which an optimiser then takes away.
    for switch in [i for i in module.walk() if i.opcode == Op.Switch]:
        merge = switch.home.merge_target
        empty = (b.id for b in map(module.block, switch.labels) if len(b.instructions) == 1)
        module.update(switch, operands=switch.renamed_operands(dict.fromkeys(empty, merge)))
    return to_binary(module)


def run(binary):
    return interpret(plan_for(binary, Feed({}, Inputs(size=(4, 4)))))


def test_each_of_the_thirty_faults_has_a_case():
    assert len(FAULTS) == 30
    assert {case[0] for case in CASES} == FAULTS.keys()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_a_fault_spoils_its_shader_and_leaves_the_twin_alone(case):
    fault, *parts = case
    start, twin = compiled(parts, 1), compiled(parts, 2)
    assert_valid(output := miscompile(start, [fault]))
    expected, actual = run(start), run(output)
    assert expected.status == "defined"
    if fault == "barrier-in-loop":
        assert "race" in actual.reason
    else:
        assert actual.status == "defined"
        assert first_wrong(expected, actual)
    assert miscompile(twin, [fault]) == twin


@pytest.mark.parametrize("seed", range(4))
def test_promotion_keeps_the_result(seed):
    promote_variables(Shader(module := from_binary(start := stored_shader(seed, 2000))))
    assert_valid(promoted := to_binary(module))
    assert opcodes(promoted).count(Op.Variable) < opcodes(start).count(Op.Variable)
    assert (actual := run(promoted)).status == "defined"
    assert not first_wrong(run(start), actual)


def test_a_case_is_put_down_to_the_faults_that_change_its_result(tmp_path):
    body = "int unused = subgroupExclusiveMin(n); atomicMin(d[120], n - 3);"
    Path(tmp_path, "variant.spv").write_bytes(compiled([body], 1))
    faults = ["scan-identity", "signed-atomic", "lost-copy"]
    assert faults_behind(tmp_path, faults) == {"signed-atomic"}


def test_a_group_mixes_faults_if_no_one_fault_is_behind_all_its_cases():
    def mixes(*faults):
        return mixes_faults([Case("", frozenset(each)) for each in faults])

    assert (mixes("a", "ab"), mixes("a", ""), mixes("a", "b")) == (False, False, True)
