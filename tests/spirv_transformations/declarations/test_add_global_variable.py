import pytest

from spirv_ir.enums import StorageClass
from spirv_transformations.declarations.add_global_variable import AddGlobalVariable
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

PRIVATE, WORKGROUP = StorageClass.Private, StorageClass.Workgroup


def pointers(variable="", **options):
    types = f"""
        %20 = OpTypePointer Private %8
        %21 = OpTypePointer Workgroup %8
        %22 = OpSpecConstant %8 3
        {variable}
    """
    return shader(types=types, stage="GLCompute", **options)


CASES = {
    "%50 = OpVariable %20 Private": AddGlobalVariable(50, 20, PRIVATE),
    "%50 = OpVariable %20 Private %11": AddGlobalVariable(50, 20, PRIVATE, 11),
    "%50 = OpVariable %21 Workgroup": AddGlobalVariable(50, 21, WORKGROUP),
}
REJECTIONS = {
    "%20 is not fresh": AddGlobalVariable(20, 20, PRIVATE),
    "neither Private nor Workgroup": AddGlobalVariable(50, 20, StorageClass.Function),
    "%99 is not defined": AddGlobalVariable(50, 99, PRIVATE),
    "%8 is not an OpTypePointer": AddGlobalVariable(50, 8, PRIVATE),
    "another storage class": AddGlobalVariable(50, 21, PRIVATE),
    "takes no initializer": AddGlobalVariable(50, 21, WORKGROUP, 11),
    "%98 is not defined": AddGlobalVariable(50, 20, PRIVATE, 98),
    "another type": AddGlobalVariable(50, 20, PRIVATE, 12),
    "no constant": AddGlobalVariable(50, 20, PRIVATE, 22),
}


@pytest.mark.parametrize("variable", CASES)
def test_declares(variable):
    facts = check_applies(CASES[variable], pointers(), pointers(variable))
    assert not facts.has_irrelevant_pointee(50)


@pytest.mark.parametrize("version", ["1.4", "1.5", "1.6"])
def test_joins_the_interface_from_version_1_4(version):
    step = AddGlobalVariable(50, 20, PRIVATE, value_is_irrelevant=True)
    after = pointers("%50 = OpVariable %20 Private", version=version, interface="%50")
    assert check_applies(step, pointers(version=version), after).has_irrelevant_pointee(50)


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(REJECTIONS[reason], pointers(), reason)


@pytest.mark.parametrize(
    ("header", "annotations"),
    [
        ("", "OpDecorate %40 Block"),
        (
            "OpCapability WorkgroupMemoryExplicitLayoutKHR \n"
            'OpExtension "SPV_KHR_workgroup_memory_explicit_layout"',
            "",
        ),
    ],
)
def test_from_1_4_rejects_to_mix_workgroup_blocks_with_other_variables(header, annotations):
    types = "%40 = OpTypeStruct %8 \n %41 = OpTypePointer Workgroup %40"
    text = shader(types=types, header=header, annotations=annotations, version="1.4")
    check_rejects(AddGlobalVariable(50, 41, StorageClass.Workgroup), text, "cannot mix blocks")
