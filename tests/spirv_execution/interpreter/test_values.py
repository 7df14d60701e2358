"""Results that are known without a driver."""

import pytest

from spirv_execution.interpreter import interpret
from tests.support.interpreting import assembly, compute, fragment, values_of, vertex

pytestmark = pytest.mark.needs("glslangValidator")

ID = "int n = int(gl_LocalInvocationIndex);"
SEARCH = "int find(int n) { for (int k = 0; ; k++) { if (k * k >= n) return k; } }"

# What each of eight invocations stores.
LANES = {
    "early returns": ("i[n] = find(n);", [0, 1, 2, 2, 2, 3, 3, 3]),
    "break and continue": (
        "for (int k = 0; k < 6; k++) { if (k == n) break; if (k % 2 == 1) continue; i[n] += k; }",
        [0, 0, 0, 2, 2, 6, 6, 6],
    ),
    "fallthrough": (
        "switch (n) { case 1: i[n] += 1; default: i[n] += 2; case 5: i[n] += 4; break; case 7: ; }",
        [6, 7, 6, 6, 6, 4, 6, 0],
    ),
    "private arrays": (
        "int a[3] = int[](1, 2, 3); a[n % 3] = 9; i[n] = a[n / 3];",
        [9, 1, 1, 2, 9, 2, 3, 3],
    ),
    "division rounds to zero": ("i[n] = (n - 4) / -3;", [1, 1, 0, 0, 0, 0, 0, -1]),
    "shuffle": ("i[n] = subgroupShuffleXor(n, 5);", [5, 4, 7, 6, 1, 0, 3, 2]),
    "clusters": ("i[n] = subgroupClusteredAdd(n, 2);", [1, 1, 5, 5, 9, 9, 13, 13]),
    "quads": ("i[n] = subgroupQuadSwapVertical(n);", [2, 3, 0, 1, 6, 7, 4, 5]),
    "a diverged subgroup": ("if (n < 2) i[n] = subgroupAdd(n);", [None, None, 0, 0, 0, 0, 0, 0]),
}


@pytest.mark.parametrize(("body", "expected"), LANES.values(), ids=list(LANES))
def test_invocations_go_their_own_ways(body, expected):
    assert values_of(compute(ID + body, SEARCH, local_size=8))[:8] == expected


def test_subgroups_take_the_size_given():
    shader = compute(f"{ID} i[n] = subgroupAdd(n);", local_size=8)
    execution = interpret(shader, subgroup_size=4)
    assert execution.outputs[0].values()[:8] == [6] * 4 + [22] * 4
    assert execution.uses_subgroups
    assert not interpret(compute("i[0] = 1;")).uses_subgroups


def test_phis_take_their_values_at_once():
    body = """OpBranch %loop
    %loop = OpLabel
    %a = OpPhi %int %one %entry %b %loop
    %b = OpPhi %int %two %entry %a %loop
    %again = OpPhi %bool %true %entry %false %loop
    OpLoopMerge %end %loop None
    OpBranchConditional %again %loop %end
    %end = OpLabel
    %result = OpISub %int %b %a"""
    assert values_of(assembly(body))[0] == -1


def test_specialisation_constants_are_computed():
    declarations = """%given = OpSpecConstant %int 5
    %pair = OpSpecConstantComposite %ivec2 %given %two
    %doubled = OpSpecConstantOp %ivec2 IAdd %pair %pair
    %result = OpSpecConstantOp %int CompositeExtract %doubled 0"""
    assert values_of(assembly("", declarations))[0] == 10


def test_logical_copies_change_the_layout():
    declarations = "%plain = OpTypeArray %int %two\n%to_array = OpTypePointer StorageBuffer %array"
    body = """%whole = OpAccessChain %to_array %data %zero
    %loaded = OpLoad %array %whole
    %copy = OpCopyLogical %plain %loaded
    %result = OpCompositeExtract %int %copy 1"""
    assert values_of(assembly(body, declarations)) == [48, 48]


def test_an_odd_image_has_helpers_that_draw_nothing():
    shader = fragment(
        "colour = vec4(dFdx(gl_FragCoord.x), gl_FragCoord.x > 2.0, 0, 1);", size=(3, 1)
    )
    assert values_of(shader) == [255, 0, 0, 255] * 2 + [255, 255, 0, 255]


@pytest.mark.parametrize("word", ["discard", "demote"])
def test_a_discarded_pixel_keeps_the_background(word):
    shader = fragment(f"colour = vec4(1); if (gl_FragCoord.x > 1.0) {word};", size=(2, 1))
    assert values_of(shader) == [255] * 4 + [0, 0, 0, 255]


def test_a_discard_in_a_call_ends_only_its_own_invocation():
    function = "float g() { if (gl_FragCoord.x > 1.0) discard; return 1.0; }"
    shader = fragment("colour = vec4(g());", function, size=(2, 1))
    assert values_of(shader) == [255] * 4 + [0, 0, 0, 255]


def test_a_vertex_output_that_is_never_written_is_not_compared():
    shader = vertex("gl_Position.xy = vec2(gl_VertexIndex, 1);")
    assert values_of(shader)[4:8] == [1, 1, None, None]


def test_a_variable_offset_that_a_device_may_lack_is_not_compared():
    body = "f[0] = textureGatherOffset(image, vec2(0.25), ivec2(i[0], 0)).x;"
    shaders = (compute(body, "layout(binding = 1) uniform sampler2D image;", i=[n]) for n in (7, 8))
    assert [values_of(each)[8] is None for each in shaders] == [False, True]


def test_an_integer_that_a_texel_cannot_hold_is_not_compared():
    body = "imageStore(image, ivec2(0), ivec4(127, 128, 0, 0));"
    execution = interpret(compute(body, "layout(binding = 1, rgba8i) uniform iimage2D image;"))
    assert list(execution.outputs[1].compared[:2]) == [True, False]
