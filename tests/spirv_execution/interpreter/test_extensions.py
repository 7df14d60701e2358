"""The instructions of small extensions."""

import pytest

from spirv_execution.interpreter import Rule, interpret, mismatches
from tests.support.interpreting import assembly, compute, on_driver, values_of, with_replaced

HINTS = 'OpCapability ExpectAssumeKHR\nOpExtension "SPV_KHR_expect_assume"'
REPLICATED = 'OpCapability ReplicatedCompositesEXT\nOpExtension "SPV_EXT_replicated_composites"'
ROTATE = 'OpCapability GroupNonUniformRotateKHR\nOpExtension "SPV_KHR_subgroup_rotate"'
LEGACY = """#extension GL_ARB_shader_ballot : require
#extension GL_ARB_shader_group_vote : require
"""
OWN = "int n = int(gl_LocalInvocationIndex);"


def rotation(cluster=""):
    shader = compute(f"{OWN} i[n] = subgroupShuffle(10 * n, 3u); f[n] = n + 4u;", local_size=8)
    four = next(i for i in shader.module.walk() if i.operands == (4,) and i.type_id).result_id
    shader = with_replaced(shader, "OpCapability GroupNonUniformShuffle", ROTATE)
    replacement = rf"OpGroupNonUniformRotateKHR\1 {cluster.format(four)}"
    return with_replaced(shader, "OpGroupNonUniformShuffle( .*)", replacement)


def legacy(expression):
    return compute(f"{OWN} i[n] = int({expression});", f"\n{LEGACY}", local_size=8)


def cases():
    hinted = "OpAssumeTrueKHR %true\n%result = OpExpectKHR %int %two %one"
    replicated = """%rows = OpCompositeConstructReplicateEXT %grid %row
    %result = OpCompositeExtract %int %rows 1 1"""
    grid = "%grid = OpTypeArray %ivec2 %two\n%row = OpConstantCompositeReplicateEXT %ivec2 %two"
    return [
        (assembly(hinted, capabilities=HINTS), [2]),
        (assembly(replicated, grid, capabilities=REPLICATED), [2]),
        (rotation(), [30, 40, 50, 60, 70, 0, 10, 20]),
        (rotation("%{}"), [30, 0, 10, 20, 70, 40, 50, 60]),
        (legacy("ballotARB(n > 5)"), [192] * 8),
        (legacy("readInvocationARB(10 * n, 2u) + readFirstInvocationARB(n + 1)"), [21] * 8),
        (legacy("int(anyInvocationARB(n > 5)) + 2 * int(allInvocationsARB(n > 5))"), [1] * 8),
        (
            legacy("int(allInvocationsEqualARB(n > 5)) + 2 * int(allInvocationsEqualARB(n > 9))"),
            [2] * 8,
        ),
    ]


@pytest.mark.needs("glslangValidator")
def test_values():
    for shader, right in cases():
        assert values_of(shader)[: len(right)] == right


@pytest.mark.needs("glslangValidator", "vulkan")
def test_a_driver_agrees():
    shaders = [shader for shader, _ in cases()]
    for shader, outputs in zip(shaders, on_driver("conda-lavapipe", shaders), strict=True):
        assert not isinstance(outputs, str), outputs
        assert list(map(str, mismatches(interpret(shader), outputs))) == []


def test_a_false_assumption_is_undefined():
    body = "OpAssumeTrueKHR %false\n%result = OpCopyObject %int %two"
    assert interpret(assembly(body, capabilities=HINTS)).rule == Rule.UNREACHABLE


@pytest.mark.parametrize(
    ("operation", "right"),
    [("OpFmaKHR %float %f3 %f3 %f5", 14), ("OpFDot2MixAcc32VALVE %float %v %v %f5", 18)],
)
def test_fused_products(operation, right):
    declarations = """%float = OpTypeFloat 32
    %half = OpTypeFloat 16
    %pair = OpTypeVector %half 2
    %f3 = OpConstant %float 3
    %f5 = OpConstant %float 5.5
    %h2 = OpConstant %half 2
    %h3 = OpConstant %half 3
    %v = OpConstantComposite %pair %h2 %h3"""
    body = f"%sum = {operation}\n%result = OpConvertFToS %int %sum"
    assert values_of(assembly(body, declarations))[0] == right
