"""Dead blocks, livesafe functions, and irrelevant values and pointees."""

import pytest

from spirv_ir import Op
from spirv_transformations.facts import Facts
from tests.support.steps import prepare
from tests.support.values import diamond

SHADER = diamond(
    top="%40 = OpVariable %28 Function",
    left="%41 = OpLoad %8 %40\n%42 = OpCopyObject %28 %40",
    functions="%70 = OpFunction %1 None %2\n%71 = OpLabel\nOpReturn\nOpFunctionEnd",
)
# How to add and to ask, an id that suits, and ids that do not.
MARKS = {
    "dead": (Facts.mark_dead, Facts.is_dead, 90, (41, 99)),
    "livesafe": (Facts.mark_livesafe, Facts.is_livesafe, 70, (3, 71, 99)),
    "irrelevant": (Facts.mark_irrelevant, Facts.is_irrelevant, 41, (8, 40, 99)),
    "pointee": (Facts.mark_irrelevant_pointee, Facts.has_irrelevant_pointee, 40, (28, 41, 99)),
}


@pytest.mark.parametrize(("mark", "holds", "fit", "unfit"), MARKS.values(), ids=list(MARKS))
def test_a_mark_takes_on_the_right_ids_until_it_is_undone(mark, holds, fit, unfit):
    module, context = prepare(SHADER)
    facts = context.facts
    assert not any(mark(facts, i) or holds(facts, i) for i in unfit)
    with module.journal.temporarily():
        assert mark(facts, fit)
        with module.journal.temporarily():
            mark(facts, fit)
        assert holds(facts, fit)
    assert not holds(facts, fit)


def test_values_are_irrelevant_while_they_are_in_a_dead_block():
    module, context = prepare(SHADER, lambda facts: facts.mark_dead(90))
    assert [i for i in (40, 41, 42, 90) if context.facts.is_irrelevant(i)] == [41]
    load = module[41]
    module.remove(load)
    module.insert(module.block(91), 0, load)
    assert not context.facts.is_irrelevant(41)


def test_marks_outlive_their_ids():
    module, context = prepare(SHADER, lambda facts: facts.mark_irrelevant(41))
    module.remove(module[41])
    assert context.facts.is_irrelevant(41)


def test_an_irrelevant_value_enters_no_synonym_or_equation():
    facts = prepare(SHADER, lambda facts: facts.mark_irrelevant(32))[1].facts
    assert not facts.add_synonym((32, 0), 11)
    assert not facts.add_synonym(11, (32, 0))
    assert not facts.add_equation(32, Op.SNegate, (11,))
    assert not facts.add_equation(11, Op.SNegate, (32,))
    assert not facts.has_synonyms(11)


def test_a_value_in_a_synonym_or_equation_cannot_become_irrelevant():
    facts = prepare(SHADER)[1].facts
    facts.add_synonym(40, 42)
    facts.add_equation(41, Op.SNegate, (11,))
    assert not facts.mark_irrelevant_pointee(42)
    assert not facts.mark_irrelevant(11)
