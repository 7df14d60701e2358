"""What shaders read and write on a real driver."""

import json

import pytest
from google.protobuf import json_format

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.plan import COMPUTE, UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.interface.reflection import interface_of
from spirv_execution.vulkan.driver import choose_device
from spirv_execution.vulkan.protocol import Device
from spirv_ir import from_binary
from spirv_protos import pb
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.errors import UsageError
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.targets import driver
from spirv_reducer.targets.target import Produced
from tests.support.compute import run_compute
from tests.support.conformance import MODULES
from tests.support.glsl import NO_FACTS, compile_glsl, compute, shader_file, write_inputs
from tests.support.tools import icd_file

pytestmark = pytest.mark.needs("vulkan", "glslangValidator")

COMPUTE_SHADERS = [
    path
    for path in MODULES
    if path.stem.endswith("_ssa") and interface_of(from_binary(path.read_bytes())).stage == COMPUTE
]
SUBGROUPS = """#extension GL_KHR_shader_subgroup_basic : require
    layout(binding = 0) buffer Data { int data[4]; };"""
DEVICES = [Device(0, "Radeon RX 7900", "radv"), Device(1, "Radeon 610M", "radv")]


def run(device, module, facts=NO_FACTS, inputs=None):
    with lone_trial(module, 60) as trial:
        ran = driver.Driver(device).run(trial, plan_for(module, Feed(uniforms_in(facts), inputs)))
    assert isinstance(ran, Produced), trial.last.output
    return {output.name: output for output in ran.outputs}


def numbers(output):
    return [round(float(value), 3) for value in output.text().split()]


@pytest.mark.parametrize("path", COMPUTE_SHADERS, ids=lambda path: path.stem)
def test_agrees_with_the_script_in_bugs(lavapipe, path):
    facts = json_format.Parse(path.with_suffix(".facts").read_text(), pb.FactSequence())
    assert run(lavapipe, path.read_bytes(), facts)["set 0 binding 0"].text() == run_compute(path)


def test_places_values_where_the_shader_reads_them(lavapipe, tmp_path):
    buffers = [
        {"binding": 1, "values": list(range(100, 121))},
        {"set": 2, "binding": 5, "values": [-1]},
        {"set": 2, "binding": 5, "element": 1, "values": [-2]},
        {"set": 2, "binding": 6, "values": list(range(10))},
    ]
    inputs = write_inputs(tmp_path, buffers=buffers, push_constants=[77], workgroups=[1, 3, 1])
    results = run(lavapipe, shader_file("buffers.comp"), inputs=inputs)["set 0 binding 0"]
    assert numbers(results) == [102, 108, 104, 114, 118, 120, -1, -2, 3, 6, 77, 3]


def test_binds_images_samplers_and_texel_buffers(lavapipe):
    def first_texel(binding, element=0):
        return (11 + 53 * (binding + 7 * element)) % 101

    outputs = run(lavapipe, shader_file("images.comp"))
    texels = [first_texel(1), first_texel(2), first_texel(3, 1)]
    stored = [first_texel(6), first_texel(7), first_texel(8), first_texel(9, 1)]
    assert numbers(outputs["set 0 binding 0"]) == [*texels, 1, 0, *stored]
    assert numbers(outputs["set 0 binding 7"])[1] == 1234
    assert numbers(outputs["set 0 binding 8"])[4:8] == [5678] * 4


def test_binds_layered_and_multisampled_images(lavapipe):
    assert run(lavapipe, shader_file("layers.comp"))["set 0 binding 0"].text() == "16 2 2 4"


def test_runs_numbers_of_every_width(lavapipe, tmp_path):
    inputs = write_inputs(tmp_path, buffers=[{"binding": 0, "values": [-5, 60000, -1, 3, 0.1]}])
    results = run(lavapipe, shader_file("widths.comp"), inputs=inputs)["set 0 binding 0"]
    assert results.text() == f"5 60001 -1 {3 << 40} -0.1"


def test_feeds_a_fragment_shader_and_keeps_all_its_outputs(lavapipe, tmp_path):
    inputs = write_inputs(tmp_path, size=[4, 2])
    outputs = run(lavapipe, shader_file("varyings.frag"), inputs=inputs)
    colour = outputs["location 0"]
    assert colour.size == (4, 2)
    assert list(colour.data[:4]) == [0, 0, 0, 255]  # discarded
    assert list(colour.data[-4:]) == [round(255 * 7 / 8), round(255 * 3 / 4), 255, 255]
    assert numbers(outputs["location 2"])[-4:] == [1, 2, 1, 1]


def test_a_vertex_shader_gives_its_outputs_but_not_its_buffers(lavapipe):
    source = """#version 450
        layout(location = 5) in uint whole;
        layout(binding = 0) buffer Data { int seen; };
        void main() { seen = 1; gl_Position = vec4(whole); }"""
    outputs = run(lavapipe, compile_glsl("vert", source))
    assert list(outputs) == ["position"]
    assert numbers(outputs["position"])[::4] == [(37 * n + 11 + 53 * 55) % 101 for n in range(4)]


def test_one_run_can_use_the_drivers_of_two_icd_files():
    module = compute("data[0] = int(gl_SubgroupSize);", SUBGROUPS)
    devices = [
        driver.find_device(str(icd_file(name))) for name in ("swiftshader", "conda-lavapipe")
    ]
    assert [device.name.split()[0] for device in devices] == ["SwiftShader", "llvmpipe"]
    for device in devices:
        assert numbers(run(device, module)["set 0 binding 0"])[0] == device.subgroup_size
        assert device.target_env == "vulkan1.3"


def test_names_an_icd_file_that_gives_no_device(tmp_path):
    with pytest.raises(UsageError, match=r"my\.json: there is no such file"):
        driver.find_device(str(tmp_path / "my.json"))
    (tmp_path / "my.json").write_text("{}")
    with pytest.raises(UsageError, match=r"no device through .*my\.json"):
        driver.find_device(str(tmp_path / "my.json"))


def test_finds_a_driver_that_is_marked_as_a_portability_driver(tmp_path):
    manifest = json.loads(icd_file("debian-lavapipe").read_text())
    manifest["file_format_version"] = "1.0.1"
    manifest["ICD"]["is_portability_driver"] = True
    (tmp_path / "portable.json").write_text(json.dumps(manifest))
    assert "llvmpipe" in driver.find_device(str(tmp_path / "portable.json")).name


def test_says_what_to_install_without_a_driver(monkeypatch, tmp_path):
    for name in ("VK_ICD_FILENAMES", "VK_DRIVER_FILES"):
        monkeypatch.setenv(name, str(tmp_path / "none.json"))
    with pytest.raises(UsageError, match="mesa-vulkan-drivers"):
        driver.find_device(None)


@pytest.mark.parametrize(
    ("error", "advice"), [("ImportError", r"spirv-shrink\[vulkan\]"), ("OSError", "libvulkan1")]
)
def test_says_what_to_install_without_bindings_or_loader(monkeypatch, tmp_path, error, advice):
    (tmp_path / "vulkan.py").write_text(f"raise {error}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(UsageError, match=advice):
        driver.find_device(None)


@pytest.mark.parametrize(("wanted", "number"), [(None, 0), ("1", 1), ("rx", 0), ("610", 1)])
def test_chooses_a_device(wanted, number):
    assert choose_device(DEVICES, wanted) == DEVICES[number]


@pytest.mark.parametrize(("wanted", "problem"), [("7", "no"), ("intel", "no"), ("radv", "several")])
def test_lists_the_devices_when_the_choice_fails(wanted, problem):
    with pytest.raises(UnsupportedError, match=rf"(?s)^{problem} Vulkan.*1: Radeon 610M, radv"):
        choose_device(DEVICES, wanted)
