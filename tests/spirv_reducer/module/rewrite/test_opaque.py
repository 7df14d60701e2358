"""Known opcodes pose as unknown ones, so that spirv-val can judge each candidate."""

import pytest

from spirv_ir import Op, count_instructions
from tests.support.modules import having, haystack, reduced, stage_module
from tests.support.opaque import UNKNOWN, with_unknown, without_unknown
from tests.support.shaders import complaint

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val")

UNKNOWNS = {
    "a value": ("glaze.frag", [Op.DPdx]),
    "many values": ("glaze.frag", [Op.Load, Op.FMul, Op.CompositeExtract]),
    "an effect": ("fins.geom", [Op.EmitVertex, Op.Store]),
    "an effect with many operands": ("rays.rgen", [Op.TraceRayKHR]),
    "a type": ("rays.rgen", [Op.TypeRayQueryKHR, Op.RayQueryProceedKHR]),
    "a terminator": ("cutout.rahit", [Op.IgnoreIntersectionKHR]),
    "a call": ("haystack", [Op.FunctionCall]),
}


@pytest.mark.parametrize(("name", "opcodes"), UNKNOWNS.values(), ids=list(UNKNOWNS))
@pytest.mark.parametrize("is_needed", [True, False], ids=["needed", "not needed"])
def test_an_unknown_instruction_stays_whole_or_goes_whole(name, opcodes, is_needed):
    start = with_unknown(haystack(150, 3) if name == "haystack" else stage_module(name), *opcodes)
    problem, answers = reduced(start, having(UNKNOWN + opcodes[0] if is_needed else Op.Label))
    assert problem.errors == 0
    assert {complaint(without_unknown(candidate)) for candidate in answers} == {""}
    assert problem.best.instructions < count_instructions(start) * 0.6
    assert having(UNKNOWN + opcodes[0])(problem.best.binary) == is_needed


def test_an_unknown_decoration_goes_with_what_it_kept_in_use():
    start = with_unknown(stage_module("glaze.frag"), Op.Decorate, Op.MemberDecorate)
    problem, _ = reduced(start, having(Op.DPdx))
    assert problem.errors == 0
    assert problem.best.instructions <= 14
