"""Checks that the example tests of every kind share.

`facts` is a function that adds to the `Facts`, such as `lambda facts: facts.mark_dead(21)`.
"""

from spirv_ir import from_text, to_binary, to_text
from spirv_protos import pb
from spirv_transformations import Context
from spirv_transformations.registry import from_message
from tests.support.shaders import assert_valid

FIRST_OVERFLOW_ID = 1000


def prepare(text, facts=None):
    module = from_text(text)
    context = Context(module)
    context.first_overflow_id = FIRST_OVERFLOW_ID
    if facts:
        facts(context.facts)
    return module, context


def check_applies(step, before, after, facts=None):
    """Returns the facts as they stand after the step."""
    module, context = prepare(before, facts)
    original, old_ids = to_binary(module), set(module.def_use.definitions)
    assert_valid(original)
    assert step.skip_reason(module, context) is None
    assert to_binary(module) == original

    with module.journal.temporarily():
        step.apply(module, context)
    assert to_binary(module) == original

    step.apply(module, context)
    assert _rows(module) == _rows(from_text(after))
    assert_valid(to_binary(module))
    new_ids = set(module.def_use.definitions) - old_ids
    assert {i for i in new_ids if i < FIRST_OVERFLOW_ID} <= step.fresh_ids()
    assert from_message(pb.Transformation.FromString(step.to_message().SerializeToString())) == step
    return context.facts


def check_rejects(step, text, reason, facts=None):
    """`reason` is a part of the rejection, so that the intended precondition is the one at work."""
    module, context = prepare(text, facts)
    original = to_binary(module)
    assert_valid(original)
    assert reason in (step.skip_reason(module, context) or "(it applies)")
    assert not step.is_applicable(module, context)
    assert to_binary(module) == original


def _rows(module):
    return [row.strip() for row in to_text(module).splitlines() if not row.startswith(";")]
