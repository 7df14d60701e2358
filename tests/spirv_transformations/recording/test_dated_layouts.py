"""The old layouts are spelled out here in protobuf's wire format, apart from any schema."""

import json

import pytest

from spirv_ir import FormatError, Op
from spirv_protos import pb
from spirv_transformations import InstructionDescriptor
from spirv_transformations.declarations.add_type_boolean import AddTypeBoolean
from spirv_transformations.memory.load import Load
from spirv_transformations.memory.store import Store
from spirv_transformations.recording import parse_recording, to_binary_recording
from spirv_transformations.regions.flatten_conditional_branch import FlattenConditionalBranch
from spirv_transformations.regions.merge_function_returns import MergeFunctionReturns
from spirv_transformations.regions.side_effects import SideEffectWrapperInfo
from tests.support.conformance import recordings

TAGS = {field.name: field.number for field in pb.Transformation.DESCRIPTOR.fields}
POINT = InstructionDescriptor(4, Op.Store, 1)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


def step(kind, *values):
    return field(1, field(TAGS.get(kind, kind), message(*values)))


WIRED_POINT = message(4, Op.Store, 1)
OLD_FORMS = {
    "load before 2021-08-03": (step("load", 50, 20, WIRED_POINT), Load(50, 20, POINT)),
    "store before 2021-08-05": (step("store", 20, 10, WIRED_POINT), Store(20, 10, POINT)),
    "flattening before 2020-10-20": (
        step("flatten_conditional_branch", 4, 1, message(WIRED_POINT, 50, 51)),
        FlattenConditionalBranch(
            4, True, side_effect_wrapper_info=(SideEffectWrapperInfo(POINT, 50, 51),)
        ),
    ),
}
BOOLEAN = step("add_type_boolean", 5)


@pytest.mark.parametrize(("data", "expected"), OLD_FORMS.values(), ids=list(OLD_FORMS))
def test_an_old_layout_is_read_and_written_back_in_the_current_one(data, expected):
    steps = parse_recording(BOOLEAN + data)
    assert steps == [AddTypeBoolean(5), expected]
    assert pb.TransformationSequence.FromString(to_binary_recording(steps)).transformation[1] == (
        expected.to_message()
    )


def test_a_recording_from_between_the_changes_has_new_loads_and_old_stores():
    load = Load(50, 20, POINT, True, 11, 12)
    data, store = OLD_FORMS["store before 2021-08-05"]
    assert parse_recording(to_binary_recording([load]) + data) == [load, store]


def in_old_layout(each):
    if not isinstance(each, Load | Store) or each.is_atomic:
        return to_binary_recording([each])
    ids = (
        (each.fresh_id, each.pointer_id)
        if each.kind == "load"
        else (each.pointer_id, each.value_id)
    )
    point = getattr(each.to_message(), each.kind).instruction_to_insert_before
    return step(each.kind, *ids, point.SerializeToString())


def test_real_recordings_give_the_same_steps_in_the_old_layout():
    changed = 0
    for recording in recordings("all")[::10]:
        steps = recording.steps()
        data = b"".join(map(in_old_layout, steps))
        changed += data != recording.path.read_bytes()
        assert parse_recording(data) == steps
    assert changed


def test_merging_returns_before_may_2021_gets_an_unused_id_for_its_continue_block():
    old = MergeFunctionReturns(40, 70, 0, 71)
    steps = parse_recording(to_binary_recording([old, AddTypeBoolean(90), old]))
    assert [each.unreachable_continue_id for each in steps[::2]] == [91, 92]


def test_a_recording_with_the_tags_from_before_july_2020_is_rejected():
    messages = [(m.WhichOneof("transformation"), m) for m in recordings("core")[0].messages()]
    data = b"".join(
        field(1, field(TAGS[kind] + (TAGS[kind] >= 13), getattr(m, kind).SerializeToString()))
        for kind, m in messages
        if TAGS[kind] < 58
    )
    with pytest.raises(FormatError, match="numbered as they were before 2020-07-15"):
        parse_recording(data)


def as_json(entry):
    return json.dumps({"transformation": [entry]}).encode()


REJECTIONS = {
    "step 2 is an early form of add_parameter": BOOLEAN + step("add_parameter", 3, 50, 10, 51),
    "step 2 is of an unknown kind .field 200": BOOLEAN + step(200, 1),
    "step 2 .add_type_boolean. has an unknown field .2": BOOLEAN + step("add_type_boolean", 5, 1),
    "step 2 is damaged": BOOLEAN + field(1, BOOLEAN[2:] + step("add_type_float", 9, 32)[2:]),
    "step 2 .add_type_boolean. is damaged": BOOLEAN + step("add_type_boolean", b"5"),
    "removed kind copy_object": as_json({"copyObject": {}}),
    "early form of split_block": as_json({"splitBlock": {"resultId": 4, "offset": 1}}),
    "early form of add_global_variable": as_json({"addGlobalVariable": {"freshId": 4}}),
}


@pytest.mark.parametrize("cause", REJECTIONS)
def test_what_is_older_or_unknown_is_rejected_by_name(cause):
    with pytest.raises(FormatError, match=cause):
        parse_recording(REJECTIONS[cause])
