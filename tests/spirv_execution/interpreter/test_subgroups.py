"""The rules for the operands of subgroup operations, and where subgroups are sure to be whole."""

import pytest

from spirv_execution.interpreter import Rule
from tests.support.kernels import compared, kernel, verdict

pytestmark = pytest.mark.needs("glslangValidator")

DEFINED = "defined"
INACTIVE = Rule.INACTIVE_INVOCATION
OPERANDS = [
    ("subgroupBroadcast(n, 7 - n % 8)", Rule.NON_UNIFORM),
    ("subgroupBroadcast(n, n / 4)", Rule.NON_UNIFORM),
    ("subgroupBroadcast(n, n / 8)", DEFINED),
    ("n % 2 == 0 ? subgroupBroadcast(n, n % 2) : 0", DEFINED),
    ("subgroupQuadBroadcast(n, n % 2)", Rule.NON_UNIFORM),
    ("subgroupQuadBroadcast(n, n / 4)", DEFINED),
    ("uint(subgroupInverseBallot(uvec4(n)))", Rule.NON_UNIFORM),
    ("uint(subgroupInverseBallot(uvec4(n / 8)))", DEFINED),
    ("subgroupShuffle(n, 7 - n % 8)", DEFINED),
    ("subgroupBroadcast(n, c + 8)", INACTIVE),
    ("subgroupQuadBroadcast(n, c + 4)", INACTIVE),
    ("subgroupShuffleXor(n, 8)", INACTIVE),
    ("subgroupShuffleUp(n, 1)", INACTIVE),
    ("subgroupShuffleDown(n, 1)", INACTIVE),
    ("uint(subgroupBallotBitExtract(uvec4(1), 8))", Rule.DOMAIN),
    ("subgroupBallotFindLSB(uvec4(256))", Rule.DOMAIN),
    ("subgroupBallotFindMSB(uvec4(256))", Rule.DOMAIN),
    ("subgroupClusteredAdd(n, 16)", "unsupported"),
]


@pytest.mark.parametrize(("expression", "expected"), OPERANDS)
def test_operands(expression, expected):
    shader = kernel(f"o[n] = {expression};", size=(16, 1), environment="vulkan1.2")
    assert verdict(shader) == expected


@pytest.mark.parametrize(
    ("expression", "last"),
    [
        ("subgroupBroadcast(n, 1)", r"\2"),
        ("subgroupQuadBroadcast(n, 1)", r"\2"),
        ("subgroupQuadSwapHorizontal(n)", r"\2"),
        ("subgroupQuadSwapHorizontal(n)", r"\1"),
        ("subgroupClusteredAdd(n, 2)", r"\2"),
    ],
)
def test_operands_that_must_be_constants(expression, last):
    """The last operand becomes the value, or the scope, whose 3 is no direction."""
    pattern = r"(?<= = OpGroupNonUniform)(?P<head>\w+ \S+ (\S+) (?:ClusteredReduce )?(\S+)) \S+"
    edit = pattern, rf"\g<head> \{int(last[1]) + 1}"
    assert verdict(kernel(f"o[n] = {expression};")) == DEFINED
    assert verdict(kernel(f"o[n] = {expression};", edit=edit)) == Rule.GROUP_OPERAND


def test_uniformity_is_open_where_subgroups_are():
    body = "o[n] = subgroupBroadcast(n, gl_LocalInvocationID.y);"
    assert verdict(kernel(body, size=(4, 4), environment="vulkan1.2")) == "unsupported"


SUM = "o[n] = subgroupAdd(1);"
SPLIT = "if (subgroupElect()) a[n] = 1;"
FIRST = "if (gl_SubgroupID == 0)"
CALLEE = "void f() { if (subgroupElect()) return; a[n] = 1; }"
CONVERGENCE = {
    "uniform": (SUM, 8, 8),
    "after a selection": (SPLIT + SUM, 8, 8),
    "after a loop": ("for (uint k = 0; k < n; k++) a[n]++;" + SUM, 8, 8),
    "after a call": ("f();" + SUM, 8, 8),
    "in a uniform loop": (f"for (int k = 0; k < 2; k++) {{ {SPLIT} {SUM} }}", 8, 8),
    "one whole subgroup": (FIRST + SUM, 8, 8),
    "after the outer selection": (f"{FIRST} {{ {SPLIT} }} {SUM}", 8, 8),
    "after an inner selection": (f"{FIRST} {{ {SPLIT} {SUM} }}", None, 8),
    "after an inner call": (f"{FIRST} {{ f(); {SUM} }}", None, 8),
    "after others returned": (f"if (n >= 8) return; {SPLIT} {SUM}", None, 8),
    "after a continue": (
        f"for (int k = 0; k < 2; k++) {{ {SUM} if (n == 1) continue; a[n]++; }}",
        None,
        None,
    ),
    "diverged": ("if (n != 1)" + SUM, None, None),
}


@pytest.mark.parametrize(("body", "plain", "asked"), CONVERGENCE.values(), ids=list(CONVERGENCE))
def test_a_subgroup_reconverges_only_where_that_is_promised(body, plain, asked):
    for attributes, expected in (("", plain), ("[[subgroup_uniform_control_flow]]", asked)):
        assert compared(kernel(body, CALLEE, size=(16, 1), attributes=attributes))[0] == expected
