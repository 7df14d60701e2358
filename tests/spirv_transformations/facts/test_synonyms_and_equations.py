import pytest

from spirv_ir import Op
from tests.support.steps import prepare
from tests.support.values import straight

A, B, C, X, Y, Z = range(40, 46)  # integers
F, G, H = range(46, 49)  # floats
U, V, W = range(50, 53)  # vectors of two integers
M, N = 53, 54  # matrices
P, Q = 55, 56  # arrays of 20
UNSIGNED = 57  # a vector
TYPE_OF = {
    **dict.fromkeys((A, B, C, X, Y, Z), 8),
    **dict.fromkeys((F, G, H), 9),
    **dict.fromkeys((U, V, W), 21),
    **{M: 24, N: 24, P: 61, Q: 61, UNSIGNED: 62},
}
SHADER = straight(
    "\n".join(f"%{value} = OpUndef %{type_id}" for value, type_id in TYPE_OF.items()),
    "%60 = OpConstant %8 20\n%61 = OpTypeArray %8 %60\n%62 = OpTypeVector %20 2",
)


@pytest.fixture
def state():
    module, context = prepare(SHADER)
    return module, context.facts


@pytest.fixture
def facts(state):
    return state[1]


def match_members(facts, first, second, *parent):
    for index in (0, 1):
        facts.add_synonym((first, *parent, index), (second, *parent, index))


def test_synonymy_is_an_equivalence_on_the_values_it_has_met(facts):
    assert not facts.are_synonyms(A, A)
    facts.add_synonym(A, B)
    facts.add_synonym(C, B)
    facts.add_synonym(X, Y)
    assert all(facts.are_synonyms(first, second) for first in (A, B, C) for second in (A, B, C))
    assert not facts.are_synonyms(A, X)


def test_members_are_equated_at_every_level(facts):
    facts.add_synonym(M, N)
    assert facts.are_synonyms((M, 1), (N, 1))
    assert facts.are_synonyms((M, 1, 0), (N, 1, 0))
    assert not facts.are_synonyms((M, 1, 0), (N, 0, 1))


def test_only_the_first_ten_members_and_the_last_are_equated(facts):
    facts.add_synonym(P, Q)
    assert [i for i in range(20) if facts.are_synonyms((P, i), (Q, i))] == [*range(10), 19]


def test_a_synonym_of_a_part_counts_for_the_whole(facts):
    facts.add_synonym((U, 0), A)
    assert facts.has_synonyms(U)
    assert not facts.has_synonyms(V)


def test_facts_outlive_their_ids(state):
    module, facts = state
    facts.add_synonym(A, B)
    module.remove(module[B])
    facts.add_synonym(B, C)
    assert facts.are_synonyms(A, C)


# X is the first operation on A and B, and Y the second.
CANCELLATIONS = {
    "(a-b)+b": (Op.ISub, (A, B), Op.IAdd, (X, B)),
    "b+(a-b)": (Op.ISub, (A, B), Op.IAdd, (B, X)),
    "(a+b)-b": (Op.IAdd, (A, B), Op.ISub, (X, B)),
    "(b+a)-b": (Op.IAdd, (B, A), Op.ISub, (X, B)),
    "b-(b-a)": (Op.ISub, (B, A), Op.ISub, (B, X)),
    "(a-b)+c, where c is b": (Op.ISub, (A, B), Op.IAdd, (X, C)),
    "--a": (Op.SNegate, (A,), Op.SNegate, (X,)),
    "!!a": (Op.LogicalNot, (A,), Op.LogicalNot, (X,)),
}
NEGATIONS = {
    "(b-a)-b": (Op.ISub, (B, A), Op.ISub, (X, B)),
    "b-(b+a)": (Op.IAdd, (B, A), Op.ISub, (B, X)),
    "b-(a+b)": (Op.IAdd, (A, B), Op.ISub, (B, X)),
}
OTHERS = {
    "(a+b)+b": (Op.IAdd, (A, B), Op.IAdd, (X, B)),
    "(a-b)-b": (Op.ISub, (A, B), Op.ISub, (X, B)),
    "b-(a-b)": (Op.ISub, (A, B), Op.ISub, (B, X)),
    "(b-a)+b": (Op.ISub, (B, A), Op.IAdd, (X, B)),
}
FORMS = CANCELLATIONS | NEGATIONS | OTHERS


@pytest.mark.parametrize("form", FORMS)
def test_what_follows_from_two_equations(facts, form):
    facts.add_synonym(B, C)
    facts.add_equation(X, *FORMS[form][:2])
    facts.add_equation(Y, *FORMS[form][2:])
    assert facts.are_synonyms(Y, A) == (form in CANCELLATIONS)
    facts.add_equation(Z, Op.SNegate, (Y,))
    assert facts.are_synonyms(Z, A) == (form in NEGATIONS)


def test_an_equation_holds_for_the_synonyms_of_its_result(facts):
    facts.add_equation(X, Op.SNegate, (A,))
    facts.add_synonym(X, Y)
    facts.add_equation(Z, Op.SNegate, (Y,))
    assert facts.are_synonyms(Z, A)


def test_sums_are_not_looked_at_again(facts):
    facts.add_equation(X, Op.ISub, (A, B))
    facts.add_equation(Y, Op.IAdd, (X, C))
    facts.add_synonym(B, C)
    assert not facts.are_synonyms(Y, A)


def test_a_bitcast_is_a_synonym(facts):
    facts.add_equation(UNSIGNED, Op.Bitcast, (U,))
    assert facts.are_synonyms((UNSIGNED, 1), (U, 1))


@pytest.mark.parametrize("synonym_first", [True, False])
def test_like_conversions_of_synonyms_are_synonyms(facts, synonym_first):
    if synonym_first:
        facts.add_synonym(A, B)
    facts.add_equation(F, Op.ConvertSToF, (A,))
    facts.add_equation(G, Op.ConvertSToF, (B,))
    facts.add_equation(H, Op.ConvertUToF, (B,))
    assert facts.are_synonyms(F, G) == synonym_first
    facts.add_synonym(A, B)
    assert facts.are_synonyms(F, G)
    assert not facts.are_synonyms(G, H)


def test_conversions_do_not_match_in_a_class_that_a_float_represents(facts):
    facts.add_equation(A, Op.Bitcast, (H,))
    facts.add_equation(F, Op.ConvertSToF, (A,))
    facts.add_equation(G, Op.ConvertSToF, (A,))
    assert not facts.are_synonyms(F, G)


def test_closure_unites_composites_level_by_level(facts):
    match_members(facts, M, N, 0)
    match_members(facts, M, N, 1)
    assert not facts.are_synonyms((M, 0), (N, 0))
    facts.compute_closure(10)
    assert facts.are_synonyms(M, N)


def test_closure_needs_every_position_and_the_very_type(facts):
    facts.add_synonym((U, 0), (V, 0))
    facts.add_synonym((U, 0), (W, 1))
    facts.add_synonym((U, 1), (W, 0))
    match_members(facts, U, UNSIGNED)
    facts.compute_closure(10)
    assert not any(facts.are_synonyms(U, other) for other in (V, W, UNSIGNED))


def test_closure_derives_nothing_from_equations(facts):
    facts.add_equation(F, Op.ConvertSToF, (U,))
    facts.add_equation(G, Op.ConvertSToF, (V,))
    match_members(facts, U, V)
    facts.compute_closure(10)
    assert facts.are_synonyms(U, V)
    assert not facts.are_synonyms(F, G)


@pytest.mark.parametrize(("limit", "united"), [(2, False), (3, True)])
def test_deleted_values_count_towards_the_limit(state, limit, united):
    module, facts = state
    match_members(facts, U, V)
    match_members(facts, U, W)
    module.remove(module[W])
    facts.compute_closure(limit)
    assert facts.are_synonyms(U, V) == united
    assert not facts.are_synonyms(U, W)


def test_a_higher_limit_does_nothing_until_the_next_union(facts):
    match_members(facts, U, V)
    facts.compute_closure(1)
    facts.compute_closure(10)
    assert not facts.are_synonyms(U, V)
    facts.add_synonym(A, B)
    facts.compute_closure(10)
    assert facts.are_synonyms(U, V)


def test_a_match_stands_when_its_class_outgrows_the_limit(facts):
    facts.add_synonym((M, 0), (N, 0))
    # Closure draws more values into the class of (M, 0), which it has visited by then.
    facts.add_synonym((M, 0, 0), (33, 0))
    facts.add_synonym((M, 0, 1), (33, 1))
    facts.add_synonym(33, (34, 1))
    match_members(facts, M, N, 1)
    facts.compute_closure(4)
    assert facts.are_synonyms(33, (M, 0))
    assert facts.are_synonyms(M, N)


def test_the_journal_undoes_unions_equations_and_closure(state):
    module, facts = state
    facts.add_synonym(A, B)
    match_members(facts, U, V)
    with module.journal.temporarily():
        facts.add_synonym(B, C)
        facts.add_equation(A, Op.SNegate, (X,))
        facts.add_equation(F, Op.ConvertSToF, (A,))
        facts.compute_closure(10)
    assert facts.are_synonyms(A, B)
    assert not facts.are_synonyms(A, C)
    assert not facts.are_synonyms(U, V)
    assert not facts.has_synonyms(C)

    facts.compute_closure(10)
    assert facts.are_synonyms(U, V)
    facts.add_equation(Y, Op.SNegate, (A,))
    facts.add_equation(G, Op.ConvertSToF, (A,))
    assert not facts.are_synonyms(Y, X)
    assert not facts.are_synonyms(F, G)
