"""The version of assembly text that does not state one."""

import re
import subprocess

import pytest

from spirv_ir import from_binary, from_text, to_binary
from spirv_ir.versions import environment_version, lowest_version
from tests.support.conformance import MODULES
from tests.support.shaders import complaint, shader
from tests.support.tools import use_current_spirv_tools

PRIVATE = "%20 = OpTypePointer Private %8 \n %21 = OpVariable %20 Private"
SUBGROUP = "%20 = OpTypeInt 32 0 \n %21 = OpConstant %20 3"
BROADCAST = "%30 = OpNot %20 %21 \n %31 = OpGroupNonUniformBroadcast %8 %21 %10 {} \n OpReturn"
BALLOT = "OpCapability GroupNonUniformBallot"
PRINTF = '%20 = OpExtInstImport "NonSemantic.DebugPrintf"'
NEEDS = {
    "nothing": (0, shader()),
    "an instruction": (1, shader(annotations='OpModuleProcessed "x"')),
    "a decoration": (
        4,
        shader(
            annotations="OpDecorate %30 NoSignedWrap", body="%30 = OpIAdd %8 %10 %11 \n OpReturn"
        ),
    ),
    "an enumerant": (3, shader(types="%20 = OpTypePointer StorageBuffer %8")),
    "an enumerant with its extension": (
        0,
        shader(
            types="%20 = OpTypePointer StorageBuffer %8",
            header='OpExtension "SPV_KHR_storage_buffer_storage_class"',
        ),
    ),
    "a terminator": (6, shader("OpTerminateInvocation")),
    "an instruction of a capability's extension": (
        0,
        shader(
            "OpDemoteToHelperInvocation \n OpReturn",
            header="OpCapability DemoteToHelperInvocation \n"
            'OpExtension "SPV_EXT_demote_to_helper_invocation"',
        ),
    ),
    "an extension": (4, shader(header='OpExtension "SPV_EXT_mesh_shader"')),
    "a private variable in the interface": (4, shader(types=PRIVATE, interface="%21")),
    "a constant variable": (4, shader(types=PRIVATE, annotations="OpDecorate %21 NonWritable")),
    "a choice of structures": (
        4,
        shader(
            "%30 = OpSelect %20 %6 %21 %21 \n OpReturn",
            types="%20 = OpTypeStruct %8 \n %21 = OpConstantNull %20",
        ),
    ),
    "a choice of vectors by one boolean": (
        4,
        shader(
            "%30 = OpSelect %20 %6 %21 %21 \n OpReturn",
            types="%20 = OpTypeVector %8 2 \n %21 = OpConstantNull %20",
        ),
    ),
    "two memory masks": (
        4,
        shader(
            "%30 = OpVariable %20 Function \n OpCopyMemory %30 %30 None Volatile \n OpReturn",
            types="%20 = OpTypePointer Function %8",
        ),
    ),
    "a fragment's barrier": (3, shader("OpControlBarrier %11 %11 %10 \n OpReturn")),
    "a constant lane": (3, shader(BROADCAST.format("%21"), types=SUBGROUP, header=BALLOT)),
    "a computed lane": (5, shader(BROADCAST.format("%30"), types=SUBGROUP, header=BALLOT)),
    "a non-semantic set": (6, shader(header=PRINTF)),
}


@pytest.mark.needs("spirv-val")
@pytest.mark.parametrize(("minor", "text"), NEEDS.values(), ids=list(NEEDS))
def test_the_lowest_version_is_the_first_that_the_validator_accepts(minor, text, monkeypatch):
    use_current_spirv_tools(monkeypatch)
    module = from_text(re.sub("; Version.*", "", text), None)
    assert module.version == (1, minor)
    assert complaint(to_binary(module)) == ""
    if minor:
        module.version = (1, minor - 1)
        assert complaint(to_binary(module))


@pytest.mark.needs("spirv-val")
def test_real_modules_are_valid_at_their_lowest_version():
    for path in MODULES:
        module = from_binary(path.read_bytes())
        stated, module.version = module.version, lowest_version(module)
        assert module.version <= stated
        assert module.version == stated or complaint(to_binary(module)) == ""


@pytest.mark.needs("spirv-as")
@pytest.mark.parametrize(
    "environment",
    [
        "vulkan1.0",
        "vulkan1.1",
        "vulkan1.1spv1.4",
        "vulkan1.2",
        "vulkan1.3",
        "spv1.2",
        "opengl4.5",
        "opencl2.1",
        "opencl2.2embedded",
    ],
)
def test_an_environment_has_the_version_that_the_assembler_gives_it(environment):
    assemble = ["spirv-as", "--target-env", environment, "-o", "-", "-"]
    binary = subprocess.check_output(assemble, input=shader().encode())
    assert environment_version(environment) == from_binary(binary).version
