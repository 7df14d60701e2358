import pytest

from spirv_ir import Op
from spirv_transformations import InstructionDescriptor
from spirv_transformations.composites.add_image_sample_unused_components import (
    AddImageSampleUnusedComponents,
)
from spirv_transformations.composites.expand_vector_reduction import ExpandVectorReduction
from spirv_transformations.composites.make_vector_operation_dynamic import (
    MakeVectorOperationDynamic,
)
from tests.support.steps import check_applies, check_rejects
from tests.support.values import knowing, sampling, straight

BOOLEANS = "%60 = OpTypeVector %5 3\n%61 = OpConstantComposite %60 %6 %7 %6"
SAMPLE = InstructionDescriptor(4, Op.ImageSampleImplicitLod)
LONGER = "%40 = OpCompositeConstruct %23 %33 %12\n"
CASES = {
    "dynamic extraction": (
        MakeVectorOperationDynamic(40, 31),
        straight("%40 = OpCompositeExtract %9 %33 1"),
        straight("%40 = OpVectorExtractDynamic %9 %33 %31"),
    ),
    "dynamic insertion": (
        MakeVectorOperationDynamic(40, 10),
        straight("%40 = OpCompositeInsert %22 %13 %33 0"),
        straight("%40 = OpVectorInsertDynamic %22 %33 %13 %10"),
    ),
    "longer coordinate": (
        AddImageSampleUnusedComponents(40, SAMPLE),
        sampling(LONGER + "%41 = OpImageSampleImplicitLod %85 %88 %33"),
        sampling(LONGER + "%41 = OpImageSampleImplicitLod %85 %88 %40"),
    ),
}


@pytest.mark.parametrize(("step", "before", "after"), CASES.values(), ids=list(CASES))
def test_applies(step, before, after):
    check_applies(step, before, after)


@pytest.mark.parametrize(("name", "joint"), [("OpAny", "OpLogicalOr"), ("OpAll", "OpLogicalAnd")])
def test_expands_a_reduction(name, joint):
    reduction = f"%40 = {name} %5 %61"
    after = f"""
        %50 = OpCompositeExtract %5 %61 0
        %51 = OpCompositeExtract %5 %61 1
        %52 = OpCompositeExtract %5 %61 2
        %53 = {joint} %5 %50 %51
        %54 = {joint} %5 %52 %53
        {reduction}
    """
    step = ExpandVectorReduction(40, (50, 51, 52, 53, 54))
    facts = check_applies(step, straight(reduction, BOOLEANS), straight(after, BOOLEANS))
    assert facts.are_synonyms(54, 40)


SHADER = sampling(
    """
    %40 = OpCompositeExtract %9 %33 1
    %41 = OpCompositeExtract %8 %34 0
    %42 = OpAny %5 %61
    %43 = OpCompositeConstruct %23 %12 %33
    %44 = OpCompositeConstruct %24 %33 %33
    %45 = OpImageSampleImplicitLod %85 %88 %33
    %46 = OpCompositeConstruct %85 %33 %33
    %47 = OpImageSampleImplicitLod %85 %88 %46
    """,
    BOOLEANS,
)
REJECTIONS = [
    ("not an OpCompositeExtract", MakeVectorOperationDynamic(42, 11)),
    ("not a vector", MakeVectorOperationDynamic(41, 10)),
    ("not an OpConstant", MakeVectorOperationDynamic(40, 35)),
    ("not an integer", MakeVectorOperationDynamic(40, 13)),
    ("another value", MakeVectorOperationDynamic(40, 10)),
    ("irrelevant", MakeVectorOperationDynamic(40, 31)),
    ("not an OpAny", ExpandVectorReduction(40, (50,))),
    ("takes 5 fresh ids", ExpandVectorReduction(42, (50, 51, 52))),
    ("not fresh", ExpandVectorReduction(42, (50, 51, 52, 53, 40))),
    ("given twice", ExpandVectorReduction(42, (50, 51, 52, 53, 50))),
    ("does not sample", AddImageSampleUnusedComponents(46, InstructionDescriptor(4, Op.Any))),
    (
        "four components",
        AddImageSampleUnusedComponents(46, InstructionDescriptor(47, Op.ImageSampleImplicitLod)),
    ),
    ("not an OpCompositeConstruct", AddImageSampleUnusedComponents(33, SAMPLE)),
    ("not a vector", AddImageSampleUnusedComponents(44, SAMPLE)),
    ("does not start with", AddImageSampleUnusedComponents(43, SAMPLE)),
    ("not available", AddImageSampleUnusedComponents(46, SAMPLE)),
]


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, SHADER, reason, knowing(irrelevant=[31]))
