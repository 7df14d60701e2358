from pathlib import Path

import pytest

from spirv_ir import from_binary, to_text
from tests.support.commands import shrink
from tests.support.conformance import DATA
from tests.support.glsl import write_inputs

MODULES = DATA / "modules"


def export(*words):
    ran = shrink("export", "--amber", *words, "-o", "my test.amber")
    assert ran == (0, "", "")
    return Path("my test.amber").read_text()


@pytest.mark.parametrize(
    ("name", "comparison"),
    [("bit_mixer-1059", "EQ_BUFFER"), ("julia_bands-1076", "EQ_RGBA")],
)
def test_a_recording_compares_its_variant_with_its_original(name, comparison):
    original = MODULES / f"{name.partition('-')[0]}.spv"
    case = (DATA / "all" / f"{name}.pb", "--original", original)
    shrink("replay", *case, "-o", "variant.spv")
    script = export(*case)
    for module in (original, Path("variant.spv")):
        assert to_text(from_binary(module.read_bytes())) in script
    assert comparison in script.splitlines()[-1]


def test_a_bare_module_is_run_with_the_inputs_given():
    inputs = write_inputs(Path(), workgroups=[3, 2, 1])
    script = export(MODULES / "bit_mixer.spv", "--inputs", inputs)
    assert script.endswith("RUN variant_pipeline 3 2 1\n")


def test_a_vertex_shader_is_refused():
    ran = shrink("export", "--amber", MODULES / "rippled_surface.spv", "-o", "test.amber")
    assert (ran.status, "it is a vertex shader" in ran.err) == (2, True)
    assert not Path("test.amber").exists()
