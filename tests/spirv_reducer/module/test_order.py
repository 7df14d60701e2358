"""What counts as smaller, and that escapes from that order cannot keep a search going."""

import pytest

from spirv_ir import Op, from_binary, to_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.edit import Edit, Pass
from spirv_reducer.module.editor import ModuleEditor
from spirv_reducer.module.escapes import Escape
from spirv_reducer.module.phases import Phase, run_phases
from tests.support.modules import FunctionOracle, assembled
from tests.support.shaders import shader

LOOP = """OpBranch %21
    %21 = OpLabel
    OpLoopMerge %22 %21 {}
    OpBranchConditional %20 {}
    %22 = OpLabel
    OpReturn"""


def variant(body="OpReturn", **parts):
    return Variant(assembled(shader(body, basics="", **parts)))


def loop(hint="None", targets="%22 %21"):
    return variant(LOOP.format(hint, targets), types="%23 = OpTypeBool\n%20 = OpConstantTrue %23")


def number(declaration):
    return variant(types=f"%20 = OpTypeInt 32 0\n%21 = {declaration}")


SMALLER_AND_LARGER = {
    "instructions": lambda: (variant(), number("OpUndef %20")),
    "text": lambda: (variant(annotations=f'OpName %3 "{n}"') for n in ("xxxxxxx", "key")),
    "undefs": lambda: (number("OpConstant %20 1"), number("OpUndef %20")),
    "endless loops": lambda: (loop(), loop(targets="%21 %22")),
    "hints": lambda: (loop(), loop("Unroll")),
}


@pytest.mark.parametrize("term", SMALLER_AND_LARGER)
def test_each_term_orders_two_modules(term):
    smaller, larger = SMALLER_AND_LARGER[term]()
    assert smaller.improves_on(larger)
    assert not larger.improves_on(smaller)
    assert not smaller.improves_on(smaller)


@pytest.mark.parametrize("escape", [None, Escape.ZERO_INPUTS, Escape.OBSERVATION])
def test_an_edit_that_is_no_gain_is_kept_only_as_often_as_its_escape_allows(escape):
    def count_up(draft, constant):
        draft.module.update(constant, operands=(constant.operands[0] + 1,))
        draft.escapes.update([escape] if escape else [])

    counting = Pass("count", "", lambda view: [Edit(count_up, view.module[21], 0.1)])
    problem = ReductionProblem(FunctionOracle(lambda _: True), number("OpConstant %20 0"))
    module = from_binary(problem.best.binary)
    editor = ModuleEditor(problem, module, lambda edited: Variant(to_binary(edited)))
    run_phases([Phase((counting,), until_stable=True)], problem, editor)
    (constant,) = (i for i in from_binary(problem.best.binary).walk() if i.opcode == Op.Constant)
    assert constant.operands == (escape.budget if escape else 0,)
