from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.contradictions import Refusal, contradicted, worth_repeating
from tests.support.commands import ORIGINAL, STEPS
from tests.support.conformance import DATA, Recording
from tests.support.modules import assembled
from tests.support.shaders import shader


def module(*ids, factor=11):
    body = "".join(f"%{i} = OpIMul %8 %11 %{factor}\n" for i in ids)
    return Variant(assembled(shader(f"{body}OpReturn")))


def test_a_refused_recording_with_all_the_steps_of_the_result():
    start, more, other, result = (
        Variant(ORIGINAL, tuple(steps)) for steps in (STEPS, STEPS[:5], STEPS[2:], STEPS[1:3])
    )
    refusals = [Refusal(more, start), Refusal(other, start)]
    assert list(contradicted(refusals, result)) == [more]


def test_a_refused_module_that_lacked_only_what_went_later():
    start, result = module(30, 31, 32), module(30)
    missed = module(30, 31)
    true_refusals = [module(31, 32), module(30, 31, factor=10)]
    refusals = [Refusal(each, start) for each in (missed, *true_refusals)]
    assert list(contradicted([*refusals, Refusal(module(), result)], result)) == [missed]


def test_a_refusal_that_lacked_a_step_of_the_result_is_not_doubted():
    """Neither for having another step of that kind, nor because the kind mostly supports."""
    steps = Recording(DATA / "all" / "bezout_pairs-1751.pb").steps()
    telling = next(step for step in steps if not step.supporting)
    alike = [step for step in steps if step.supporting and not step.fresh_ids()]
    needed, other = [step for step in alike if step.kind == alike[0].kind][:2]
    start, refused, result = (
        Variant(ORIGINAL, (telling, *rest)) for rest in ((other, needed), (other,), (needed,))
    )
    assert worth_repeating([Refusal(refused, start)], result) == []
