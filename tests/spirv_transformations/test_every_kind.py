"""What each kind owes: a message that survives, a sentence for reports, and tests of its own."""

import ast
from functools import cache
from pathlib import Path

import attrs
import pytest

from spirv_protos import pb
from spirv_transformations.describing import step_arguments, step_purpose
from spirv_transformations.records import Role
from spirv_transformations.registry import KINDS, from_message, kind_class
from tests.support.conformance import recordings

ALWAYS_APPLICABLE = {"compute_data_synonym_fact_closure"}


@cache
def names_by_test_file():
    trees = (ast.parse(path.read_bytes()) for path in Path(__file__).parent.glob("*/test_*.py"))
    return [{node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} for tree in trees]


@cache
def recorded_messages():
    """The longest message of each kind."""
    messages = (m for recording in recordings("probes", "all") for m in recording.messages())
    return {m.WhichOneof("transformation"): m for m in sorted(messages, key=lambda m: m.ByteSize())}


@pytest.mark.parametrize("kind", KINDS)
def test_has_an_example_and_refusals(kind):
    beside_it = [names for names in names_by_test_file() if kind_class(kind).__name__ in names]
    assert any("check_applies" in names for names in beside_it)
    assert kind in ALWAYS_APPLICABLE or any("check_refuses" in names for names in beside_it)


@pytest.mark.parametrize("kind", KINDS)
def test_has_the_fields_of_its_message(kind):
    in_message = pb.Transformation.DESCRIPTOR.fields_by_name[kind].message_type.fields_by_name
    assert {f.name.removesuffix("_") for f in attrs.fields(kind_class(kind))} == set(in_message)


@pytest.mark.parametrize("kind", KINDS)
def test_a_recorded_step_is_written_back_and_described(kind):
    step = from_message(recorded_messages()[kind])
    assert step.kind == kind
    assert step.to_message() == recorded_messages()[kind]
    assert step_purpose(step).endswith(".")
    assert "=" in step_arguments(step)


@pytest.mark.parametrize("kind", KINDS)
def test_substituting_renames_the_used_ids_and_no_others(kind):
    step = from_message(recorded_messages()[kind])
    renamed = step.substitute({i: i + 1 for role in Role for i in step.ids(role) if i})
    assert renamed.ids(Role.FRESH) == step.ids(Role.FRESH)
    for role in (Role.USED, Role.KEY):
        assert renamed.ids(role) == [i and i + 1 for i in step.ids(role)]
