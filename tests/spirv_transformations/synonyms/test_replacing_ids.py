import pytest

from spirv_ir import Op
from spirv_transformations.synonyms.replace_id_with_synonym import ReplaceIdWithSynonym
from spirv_transformations.synonyms.replace_irrelevant_id import ReplaceIrrelevantId
from tests.support.steps import check_applies, check_rejects
from tests.support.values import diamond, knowing, sampling, straight, use

TYPES = """
    %60 = OpTypePointer Function %27
    %61 = OpTypePointer Function %9
    %62 = OpTypePointer Workgroup %8
    %63 = OpVariable %62 Workgroup
    %64 = OpConstant %8 1
    %65 = OpTypeFunction %8 %28
"""
CALLEE = """
    %70 = OpFunction %8 None %65
    %71 = OpFunctionParameter %28
    %72 = OpLabel
          OpReturnValue %10
          OpFunctionEnd
"""
TOP = """
    %40 = OpVariable %28 Function %64
    %41 = OpVariable %60 Function
    %42 = OpCopyObject %8 %11
    %43 = OpCopyObject %28 %40
"""
FACTS = knowing((11, 42), (11, 31), (11, 44), (11, 99), (40, 43), irrelevant=[64])


def ending_in(code):
    left = "%44 = OpCopyObject %8 %11"
    return diamond(
        TOP, left, bottom=f"%50 = {code}", types=TYPES, functions=CALLEE, stage="GLCompute"
    )


# The code has the operand as {}. Then come its index, and its old and new ids.
CASES = {
    "same type": (ReplaceIdWithSynonym, "OpCopyObject %8 {}", 0, 11, 42),
    "other sign": (ReplaceIdWithSynonym, "OpSLessThan %5 %10 {}", 1, 11, 31),
    "pointer": (ReplaceIdWithSynonym, "OpLoad %8 {}", 0, 40, 43),
    "vector index": (ReplaceIdWithSynonym, "OpAccessChain %61 %41 %11 {}", 2, 11, 42),
    "atomic value": (ReplaceIdWithSynonym, "OpAtomicIAdd %8 %63 %11 %10 {}", 3, 11, 42),
    "phi": (ReplaceIdWithSynonym, "OpPhi %8 {} %90 %11 %91", 0, 11, 44),
    "irrelevant": (ReplaceIrrelevantId, "OpIAdd %8 %10 {}", 1, 64, 42),
}
REJECTIONS = [
    ("not known to be equal", ReplaceIdWithSynonym, "OpCopyObject %8 {}", 0, 11, 10),
    ("%99 is not defined", ReplaceIdWithSynonym, "OpCopyObject %8 {}", 0, 11, 99),
    ("stale descriptor", ReplaceIdWithSynonym, "OpIAdd %8 %10 {}", 0, 11, 42),
    ("does not suit", ReplaceIdWithSynonym, "OpCopyObject %8 {}", 0, 11, 31),
    ("does not suit", ReplaceIdWithSynonym, "OpAtomicIAdd %8 %63 %11 %10 {}", 3, 11, 31),
    ("member of a struct", ReplaceIdWithSynonym, "OpAccessChain %61 %41 {} %10", 1, 11, 31),
    ("pointer argument", ReplaceIdWithSynonym, "OpFunctionCall %8 %70 {}", 1, 40, 43),
    ("atomic operation", ReplaceIdWithSynonym, "OpAtomicLoad %8 %63 {} %10", 1, 11, 31),
    ("not available", ReplaceIdWithSynonym, "OpCopyObject %8 {}", 0, 11, 44),
    ("not available", ReplaceIdWithSynonym, "OpPhi %8 %11 %90 {} %91", 2, 11, 44),
    ("may matter", ReplaceIrrelevantId, "OpCopyObject %8 {}", 0, 11, 10),
    ("another type", ReplaceIrrelevantId, "OpIAdd %8 %10 {}", 1, 64, 31),
    ("stale descriptor", ReplaceIrrelevantId, "OpIAdd %8 %10 {}", 2, 64, 10),
    ("is a function", ReplaceIrrelevantId, "OpCopyObject %8 {}", 0, 64, 70),
    ("stay in bounds", ReplaceIrrelevantId, "OpAccessChain %61 %41 %11 {}", 2, 64, 10),
    ("not available", ReplaceIrrelevantId, "OpCopyObject %8 {}", 0, 64, 50),
]


def replacement(kind, code, index, old, new):
    """The step, and the shader before and after it."""
    step = kind(use(old, 50, getattr(Op, code.split()[0].removeprefix("Op")), index), new)
    return step, ending_in(code.format(f"%{old}")), ending_in(code.format(f"%{new}"))


@pytest.mark.parametrize("case", CASES.values(), ids=list(CASES))
def test_replaces(case):
    check_applies(*replacement(*case), FACTS)


@pytest.mark.parametrize("row", REJECTIONS)
def test_rejects(row):
    reason, *case = row
    step, before, _ = replacement(*case)
    check_rejects(step, before, reason, FACTS)


def test_an_initializer_stays_a_constant():
    initializer, text = use(64, 40, Op.Variable, 1), ending_in("OpUndef %8")
    after = text.replace("Function %64", "Function %10")
    check_applies(ReplaceIrrelevantId(initializer, 10), text, after, FACTS)
    check_rejects(ReplaceIrrelevantId(initializer, 35), text, "must be a constant", FACTS)


def test_the_scope_of_a_barrier_stays_a_constant():
    text = straight("%40 = OpCopyObject %8 %25\nOpControlBarrier %25 %25 %10", stage="GLCompute")
    step = ReplaceIdWithSynonym(use(25, 40, Op.ControlBarrier, 1), 40)
    check_rejects(step, text, "must be a constant", knowing((25, 40)))


def test_only_the_constant_operands_of_a_sample_stay_constants():
    code = """
        %40 = OpCopyObject %21 %32
        %41 = OpCopyObject %22 %33
        %50 = OpImageSampleExplicitLod %85 %88 %33 Grad|ConstOffset %33 {} %32
    """
    before, after = sampling(code.format("%33")), sampling(code.format("%41"))
    facts, opcode = knowing((32, 40), (33, 41)), Op.ImageSampleExplicitLod
    check_applies(ReplaceIdWithSynonym(use(33, 50, opcode, 4), 41), before, after, facts)
    offset = ReplaceIdWithSynonym(use(32, 50, opcode, 5), 40)
    check_rejects(offset, before, "must be a constant", facts)


def test_a_sampled_image_stays_in_its_block():
    text = sampling("OpBranch %41\n%41 = OpLabel\n%50 = OpImage %80 %40", "%40 = OpUndef %82")
    step = ReplaceIrrelevantId(use(40, 50, Op.Image, 0), 88)
    check_rejects(step, text, "its own block", knowing(irrelevant=[40]))


def test_the_sample_of_a_texel_pointer_stays():
    types = """
        %40 = OpTypeImage %8 2D 0 0 0 2 R32i
        %41 = OpTypePointer UniformConstant %40
        %42 = OpVariable %41 UniformConstant
        %43 = OpTypePointer Image %8
    """
    text = straight("%50 = OpImageTexelPointer %43 %42 %32 %10", types)
    step = ReplaceIrrelevantId(use(10, 50, Op.ImageTexelPointer, 2), 11)
    check_rejects(step, text, "texel pointer", knowing(irrelevant=[10]))
