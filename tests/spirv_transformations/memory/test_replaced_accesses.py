import pytest

from spirv_ir import Op
from spirv_ir.enums import StorageClass
from spirv_transformations import InstructionDescriptor
from spirv_transformations.memory.replace_copy_memory_with_load_store import (
    ReplaceCopyMemoryWithLoadStore,
)
from spirv_transformations.memory.replace_copy_object_with_store_load import (
    ReplaceCopyObjectWithStoreLoad,
)
from spirv_transformations.memory.replace_load_store_with_copy_memory import (
    ReplaceLoadStoreWithCopyMemory,
)
from tests.support.memory import END, memory_shader
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

FUNCTION = StorageClass.Function
LOAD, STORE, COPY = (InstructionDescriptor(4, op) for op in (Op.Load, Op.Store, Op.CopyMemory))
TO_COPY = ReplaceLoadStoreWithCopyMemory(LOAD, STORE)
CALL = "%91 = OpFunctionCall %8 %80"
MEMORY_BARRIER = "OpMemoryBarrier %11 %10"
CONTROL_BARRIER = "OpControlBarrier %11 %11 %10"


def around(between, source=50, write="OpStore %70 %90", **options):
    return memory_shader(f"%90 = OpLoad %8 %{source}\n{between}\n{write}", **options)


@pytest.mark.parametrize(
    ("between", "source", "callee"),
    [
        ("", 50, ""),
        (MEMORY_BARRIER, 50, ""),
        ("%91 = OpAtomicLoad %8 %52 %14 %15", 52, ""),
        (CONTROL_BARRIER, 52, ""),
        (CONTROL_BARRIER, 50, "OpStore %50 %11"),
        (CALL, 50, "OpCopyMemory %52 %50"),
    ],
)
def test_replaces_a_store_by_a_copy(between, source, callee):
    after = around(between, source, f"OpCopyMemory %70 %{source}", callee=callee)
    check_applies(TO_COPY, around(between, source, callee=callee), after)


@pytest.mark.parametrize(
    "facts",
    [
        lambda facts: facts.mark_dead(4),
        lambda facts: facts.mark_dead(81),
        lambda facts: facts.mark_livesafe(80),
        lambda facts: facts.mark_irrelevant_pointee(50),
    ],
)
def test_ignores_writes_that_cannot_matter(facts):
    after = around(CALL, write="OpCopyMemory %70 %50", callee="OpStore %50 %11")
    check_applies(TO_COPY, around(CALL, callee="OpStore %50 %11"), after, facts)


WRITES_ITS_PARAMETER = """
    %95 = OpFunction %1 None %94
    %96 = OpFunctionParameter %33
    %97 = OpLabel
    OpStore %96 %11
    OpReturn
    OpFunctionEnd
"""
MODF = """
    %92 = OpAccessChain %31 %71 %11 %10
    %90 = OpLoad %9 %92
    %91 = OpExtInst %9 %19 Modf %13 %92
    OpStore %92 %90
"""
NOT_TO_COPY = [
    ("another value", around("", write="OpStore %70 %11")),
    ("written in between", around("OpCopyMemory %50 %52")),
    ("written in between", around("%91 = OpAtomicIIncrement %8 %52 %14 %15")),
    ("barrier is in between", around(MEMORY_BARRIER, 52)),
    ("may change", around(CONTROL_BARRIER, 52, callee="OpStore %52 %11")),
    ("may change", around(CALL, callee="%92 = OpCopyObject %33 %50\nOpStore %92 %11")),
    (
        "may change",
        around("%91 = OpFunctionCall %1 %95 %50", types="%94 = OpTypeFunction %1 %33")
        + WRITES_ITS_PARAMETER,
    ),
    ("may change", memory_shader(MODF)),
]


@pytest.mark.parametrize(("reason", "text"), NOT_TO_COPY, ids=[row[0] for row in NOT_TO_COPY])
def test_keeps_the_store(reason, text):
    check_rejects(TO_COPY, text, reason)


def test_keeps_a_store_in_another_block():
    step = ReplaceLoadStoreWithCopyMemory(LOAD, InstructionDescriptor(91, Op.Store))
    check_rejects(step, around("OpBranch %91\n%91 = OpLabel"), "different blocks")


def test_keeps_a_store_of_storage_only_numbers():
    body = "%92 = OpAccessChain %91 %58 %10\n%90 = OpLoad %27 %92\nOpStore %92 %90"
    text = memory_shader(body, types="%91 = OpTypePointer StorageBuffer %27")
    check_rejects(TO_COPY, text, "storage-only")


def test_keeps_accesses_that_other_invocations_rely_on():
    text = shader(
        """%90 = OpLoad %8 %21 NonPrivatePointer
           OpStore %21 %90
           OpCopyMemory %21 %21 NonPrivatePointer
           OpReturn""",
        header="OpCapability VulkanMemoryModel",
        types="%20 = OpTypePointer Workgroup %8\n%21 = OpVariable %20 Workgroup",
        interface="%21",
        stage="GLCompute",
        version="1.5",
    ).replace("GLSL450", "Vulkan")
    check_rejects(TO_COPY, text, "cannot be dropped")
    check_rejects(ReplaceCopyMemoryWithLoadStore(100, COPY), text, "cannot be dropped")


def test_replaces_a_copy_by_a_load_and_a_store():
    before = memory_shader("OpCopyMemory %70 %50 Volatile")
    after = memory_shader("%100 = OpLoad %8 %50\nOpStore %70 %100")
    check_applies(ReplaceCopyMemoryWithLoadStore(100, COPY), before, after)


@pytest.mark.parametrize(("value", "is_synonym"), [(11, True), (48, False)])
def test_replaces_a_copied_object(value, is_synonym):
    step = ReplaceCopyObjectWithStoreLoad(90, 100, FUNCTION, 10)
    body = f"%90 = OpCopyObject %8 %{value}"
    before = memory_shader(body, annotations="OpDecorate %90 RelaxedPrecision")
    body = f"OpStore %100 %{value}\n%90 = OpLoad %8 %100"
    after = memory_shader(body, variables="%100 = OpVariable %30 Function %10")
    facts = check_applies(step, before, after, lambda facts: facts.mark_irrelevant(48))
    assert facts.are_synonyms(90, value) == is_synonym


def test_keeps_a_copy_that_marks_an_index_as_not_uniform():
    text = shader(
        "%90 = OpCopyObject %8 %11\nOpReturn",
        header="OpCapability ShaderNonUniform",
        annotations="OpDecorate %90 NonUniform",
        types="%30 = OpTypePointer Function %8",
        version="1.5",
    )
    check_rejects(ReplaceCopyObjectWithStoreLoad(90, 100, FUNCTION, 10), text, "NonUniform")


COPIES = """
    %90 = OpCopyObject %8 %11
    %91 = OpCopyObject %30 %70
    %92 = OpCopyObject %5 %6
    %93 = OpLoad %8 %70
    OpStore %70 %93
    OpCopyMemory %54 %54
"""
REJECTIONS = [
    ("not an OpLoad", ReplaceLoadStoreWithCopyMemory(END, STORE)),
    ("not an OpStore", ReplaceLoadStoreWithCopyMemory(LOAD, END)),
    ("%70 is not fresh", ReplaceCopyMemoryWithLoadStore(70, COPY)),
    ("not an OpCopyMemory", ReplaceCopyMemoryWithLoadStore(100, STORE)),
    ("runtime array", ReplaceCopyMemoryWithLoadStore(100, COPY)),
    ("%70 is not fresh", ReplaceCopyObjectWithStoreLoad(90, 70, FUNCTION, 10)),
    ("not an OpCopyObject", ReplaceCopyObjectWithStoreLoad(93, 100, FUNCTION, 10)),
    ("of a pointer", ReplaceCopyObjectWithStoreLoad(91, 100, FUNCTION, 10)),
    ("neither", ReplaceCopyObjectWithStoreLoad(90, 100, StorageClass.Workgroup, 10)),
    ("no such pointer type", ReplaceCopyObjectWithStoreLoad(92, 100, FUNCTION, 6)),
    ("another type", ReplaceCopyObjectWithStoreLoad(90, 100, FUNCTION, 12)),
    ("no constant", ReplaceCopyObjectWithStoreLoad(90, 100, FUNCTION, 46)),
]


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, memory_shader(COPIES), reason)
