import pytest

from spirv_ir import to_binary
from spirv_transformations.replay import Replayer
from tests.support.conformance import recordings
from tests.support.shaders import complaint
from tests.support.subsequences import fault_of, faults
from tests.support.versions import raise_version

pytestmark = pytest.mark.needs("spirv-val")

LATER_VERSIONS = [(1, 4), (1, 5), (1, 6)]


@pytest.mark.parametrize("seed", range(4))
def test_random_subsequences_give_valid_modules(seed):
    assert list(faults(60, seed)) == []


@pytest.mark.parametrize("version", LATER_VERSIONS, ids=str)
def test_random_subsequences_give_valid_modules_of_later_versions(version):
    assert list(faults(40, sum(version), version)) == []


@pytest.mark.parametrize("version", LATER_VERSIONS, ids=str)
def test_recordings_apply_to_modules_of_later_versions(version):
    applied = []
    for recording in recordings("all")[LATER_VERSIONS.index(version) :: len(LATER_VERSIONS)]:
        module = recording.module()
        raise_version(module, version)
        assert complaint(to_binary(module)) == ""
        replayer = Replayer(module, recording.facts())
        assert fault_of(replayer, recording.steps()) == "", recording
        assert to_binary(module)[4:8] == bytes([0, version[1], version[0], 0])
        applied += [rejection is None for rejection in replayer.skip_reasons]
    # The others rely on a Uniform buffer or, in 1.6, on a branch with equal targets.
    assert sum(applied) > 0.9 * len(applied)
