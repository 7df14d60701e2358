import pytest

from spirv_transformations.registry import KINDS
from tests.support.conformance import FOLDERS, digest, recordings
from tests.support.shaders import assert_valid


@pytest.mark.parametrize("recording", recordings(*FOLDERS), ids=str)
def test_every_subset_gives_the_steps_and_bytes_of_spirv_fuzz(recording):
    for number, (subset, applied, binary) in enumerate(recording.subsets()):
        if subset["reference"] == "ok":
            assert applied == subset["applied"], recording.where_it_differs(number)
            assert digest(binary) == subset["sha256"], recording.where_it_differs(number)
        else:
            assert_valid(binary)


def test_the_recordings_apply_every_kind():
    applied = {
        message.WhichOneof("transformation")
        for recording in recordings(*FOLDERS)
        for message, flag in zip(
            recording.messages(), recording.expected["subsets"][0]["applied"], strict=True
        )
        if flag == "1"
    }
    assert applied == set(KINDS)
