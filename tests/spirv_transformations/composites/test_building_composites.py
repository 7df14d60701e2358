import pytest

from spirv_ir import Op
from spirv_transformations import InstructionDescriptor
from spirv_transformations.composites.composite_construct import CompositeConstruct
from spirv_transformations.composites.composite_extract import CompositeExtract
from spirv_transformations.composites.composite_insert import CompositeInsert
from spirv_transformations.composites.vector_shuffle import VectorShuffle
from tests.support.steps import check_applies, check_rejects
from tests.support.values import RETURN, diamond, knowing, straight

# The step, its instruction, and the parts of its result with their synonyms.
CASES = {
    "vector": (
        CompositeConstruct(23, (33, 12), RETURN, 50),
        "OpCompositeConstruct %23 %33 %12",
        {(0,): (33, 0), (1,): (33, 1), (2,): 12},
    ),
    "matrix": (
        CompositeConstruct(24, (33, 33), RETURN, 50),
        "OpCompositeConstruct %24 %33 %33",
        {(1,): 33, (0, 1): (33, 1)},
    ),
    "array": (
        CompositeConstruct(26, (13, 12), RETURN, 50),
        "OpCompositeConstruct %26 %13 %12",
        {(0,): 13, (1,): 12},
    ),
    "struct": (
        CompositeConstruct(27, (10, 33), RETURN, 50),
        "OpCompositeConstruct %27 %10 %33",
        {(0,): 10, (1,): 33},
    ),
    "extract": (
        CompositeExtract(RETURN, 50, 34, (1, 0)),
        "OpCompositeExtract %9 %34 1 0",
        {(): (34, 1, 0)},
    ),
    "insert": (
        CompositeInsert(RETURN, 50, 34, 13, (1, 0)),
        "OpCompositeInsert %27 %13 %34 1 0",
        {(0,): (34, 0), (1, 0): 13, (1, 1): (34, 1, 1)},
    ),
    "shuffle": (
        VectorShuffle(RETURN, 50, 33, 33, (3, 0xFFFFFFFF, 0)),
        "OpVectorShuffle %23 %33 %33 3 4294967295 0",
        {(0,): (33, 1), (2,): (33, 0)},
    ),
}


@pytest.mark.parametrize(("step", "code", "synonyms"), CASES.values(), ids=list(CASES))
def test_applies(step, code, synonyms):
    facts = check_applies(step, straight(), straight(f"%50 = {code}"))
    assert all(facts.are_synonyms((50, *path), other) for path, other in synonyms.items())
    assert not facts.are_synonyms((50, 1, 0), (34, 1, 0))


@pytest.mark.parametrize(("step", "code", "_"), CASES.values(), ids=list(CASES))
def test_decorated_values_get_no_synonyms(step, code, _):
    marks = "\n".join(f"OpDecorate %{i} RelaxedPrecision" for i in (10, 12, 13, 33, 34))
    before, after = (straight(text, annotations=marks) for text in ("", f"%50 = {code}"))
    assert not check_applies(step, before, after).has_synonyms(50)


def test_an_irrelevant_vector_still_takes_up_its_components():
    step, code, _ = CASES["vector"]
    facts = check_applies(step, straight(), straight(f"%50 = {code}"), knowing(irrelevant=[33]))
    assert facts.are_synonyms((50, 2), 12)
    assert not facts.has_synonyms(33)


def test_an_unreachable_block_can_shuffle_its_own_vectors():
    code = "OpReturn\n%40 = OpLabel\n%41 = OpCopyObject %22 %33\n"
    step = VectorShuffle(InstructionDescriptor(40, Op.Return), 50, 41, 33, (1, 2))
    check_applies(step, straight(code), straight(code + "%50 = OpVectorShuffle %22 %41 %33 1 2"))


SHADER = diamond(
    left="%40 = OpCopyObject %22 %33\n%41 = OpCopyObject %9 %13",
    header="""OpCapability Int64
              OpCapability StorageInputOutput16
              OpCapability VariablePointers""",
    types="""
        %60 = OpSpecConstant %8 2
        %61 = OpTypeArray %9 %60
        %62 = OpTypeInt 64 0
        %63 = OpConstant %62 2
        %64 = OpTypeArray %9 %63
        %65 = OpUndef %64
        %66 = OpTypeFloat 16
        %67 = OpTypeVector %66 2
        %68 = OpTypePointer Input %67
        %69 = OpVariable %68 Input
    """,
    top="%42 = OpLoad %67 %69",
    interface="%69",
)
END, BRANCH = InstructionDescriptor(92, Op.Return), InstructionDescriptor(4, Op.BranchConditional)
REJECTIONS = [
    ("not fresh", CompositeConstruct(22, (12, 13), END, 40)),
    ("not a composite", CompositeConstruct(9, (12,), END, 50)),
    ("not an ordinary value", CompositeConstruct(22, (12, 9), END, 50)),
    *[
        ("do not make up", CompositeConstruct(type_id, parts, END, 50))
        for type_id, parts in [
            (22, (12, 11)),
            (22, (33,)),
            (23, (33, 33)),
            (24, (33,)),
            (26, (33,)),
            (27, (33, 10)),
            (61, ()),
            (64, (12, 13)),
        ]
    ],
    ("nothing can be inserted", CompositeConstruct(22, (12, 13), BRANCH, 50)),
    ("not available", CompositeConstruct(22, (12, 41), END, 50)),
    ("not fresh", CompositeExtract(END, 40, 33, (0,))),
    ("no index", CompositeExtract(END, 50, 33, ())),
    ("no such member", CompositeExtract(END, 50, 34, (1, 2))),
    ("no such member", CompositeExtract(END, 50, 12, (0,))),
    ("no such member", CompositeExtract(END, 50, 65, (0,))),
    ("only be copied", CompositeExtract(END, 50, 42, (0,))),
    ("nothing can be inserted", CompositeExtract(BRANCH, 50, 33, (0,))),
    ("not available", CompositeExtract(END, 50, 40, (0,))),
    ("not fresh", CompositeInsert(END, 40, 33, 12, (0,))),
    ("no such member", CompositeInsert(END, 50, 33, 12, (2,))),
    ("another type", CompositeInsert(END, 50, 33, 11, (0,))),
    ("nothing can be inserted", CompositeInsert(BRANCH, 50, 33, 12, (0,))),
    ("%40 is not available", CompositeInsert(END, 50, 40, 12, (0,))),
    ("%41 is not available", CompositeInsert(END, 50, 33, 41, (0,))),
    ("not fresh", VectorShuffle(END, 40, 33, 33, (0, 1))),
    ("not a vector", VectorShuffle(END, 50, 33, 34, (0, 1))),
    ("types differ", VectorShuffle(END, 50, 33, 32, (0, 1))),
    ("out of range", VectorShuffle(END, 50, 33, 33, (0, 4))),
    ("no vector type", VectorShuffle(END, 50, 33, 33, (0, 1, 2, 3))),
    ("nothing can be inserted", VectorShuffle(BRANCH, 50, 33, 33, (0, 1))),
    ("not available", VectorShuffle(END, 50, 33, 40, (0, 1))),
    ("not available", VectorShuffle(InstructionDescriptor(40, Op.CopyObject), 50, 40, 33, (0, 1))),
]


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, SHADER, reason)


def test_a_pointer_is_not_inserted():
    types = """%40 = OpTypePointer Workgroup %8
               %41 = OpVariable %40 Workgroup
               %42 = OpTypeStruct %40
               %43 = OpUndef %42"""
    text = straight("", types, header="OpCapability VariablePointers")
    check_rejects(CompositeInsert(RETURN, 50, 43, 41, (0,)), text, "is a pointer")
