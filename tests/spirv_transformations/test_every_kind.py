"""What each kind owes: a message that survives, a sentence for reports, and tests of its own."""

import subprocess
import sys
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
def recorded_messages():
    """The longest message of each kind."""
    messages = (m for recording in recordings("probes", "all") for m in recording.messages())
    return {m.WhichOneof("transformation"): m for m in sorted(messages, key=lambda m: m.ByteSize())}


def test_each_kind_passes_an_example_and_a_rejection():
    here = Path(__file__).parent
    families = {here / kind_class(kind).__module__.split(".")[1] for kind in KINDS}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "tests.support.kind_coverage"]
    command += ["-p", "no:cacheprovider", "--assert=plain", *sorted(families)]
    printed = subprocess.run(command, cwd=here.parents[1], capture_output=True, text=True).stdout
    owed = {f"check_applies {kind}" for kind in KINDS}
    owed |= {f"check_rejects {kind}" for kind in KINDS if kind not in ALWAYS_APPLICABLE}
    assert owed - set(printed.splitlines()) == set()


@pytest.mark.parametrize("kind", KINDS)
def test_a_condition_value_or_a_temporary_s_storage_has_an_alternative(kind):
    step = from_message(recorded_messages()[kind])
    fields = attrs.asdict(step, recurse=False)
    settings = {n for n, value in fields.items() if "condition" in n and isinstance(value, bool)}
    if not kind_class(kind).__module__.startswith("spirv_transformations.declarations"):
        settings |= {name for name in fields if name.endswith("storage_class")}
    for name in settings:
        assert any(getattr(other, name) != fields[name] for other in step.alternatives())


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
