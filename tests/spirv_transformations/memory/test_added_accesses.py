import pytest

from spirv_ir import Op
from spirv_ir.enums import StorageClass
from spirv_transformations import InstructionDescriptor
from spirv_transformations.memory.access_chain import AccessChain
from spirv_transformations.memory.add_copy_memory import AddCopyMemory
from spirv_transformations.memory.load import Load
from spirv_transformations.memory.mutate_pointer import MutatePointer
from spirv_transformations.memory.push_id_through_variable import PushIdThroughVariable
from spirv_transformations.memory.store import Store
from tests.support.memory import AMONG_VARIABLES, END, memory_shader
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects

FUNCTION, PRIVATE = StorageClass.Function, StorageClass.Private


def irrelevant(facts):
    facts.mark_irrelevant(48)
    for pointer in (50, 52, 55, 57, 59, 70, 82):
        facts.mark_irrelevant_pointee(pointer)


def mutation(pointer):
    return f"%100 = OpLoad %8 %{pointer}\nOpStore %{pointer} %48\nOpStore %{pointer} %100"


CASES = {
    "%100 = OpLoad %21 %71": Load(100, 71, END),
    "%100 = OpAtomicLoad %8 %52 %14 %15": Load(100, 52, END, True, 14, 15),
    "OpStore %70 %11": Store(70, 11, END),
    "OpAtomicStore %52 %14 %15 %11": Store(52, 11, END, True, 14, 15),
    mutation(70): MutatePointer(70, 100, END),
}
REJECTIONS = [
    ("%70 is not fresh", Load(70, 70, END)),
    ("stale descriptor", Load(100, 70, InstructionDescriptor(4, Op.Store))),
    ("nothing can be inserted", Load(100, 50, AMONG_VARIABLES)),
    ("%30 is not a pointer", Load(100, 30, END)),
    ("points to nothing", Load(100, 45, END)),
    ("%82 is not available", Load(100, 82, END)),
    ("not in the entry point's interface", Load(100, 56, END)),
    ("runtime array", Load(100, 54, END)),
    ("storage-only numbers", Load(100, 58, END)),
    ("allows no atomics", Load(100, 70, END, True, 14, 10)),
    ("allows no atomics", Load(100, 50, END, True, 14, 10)),
    ("only numbers", Load(100, 53, END, True, 14, 15)),
    ("needs a capability", Load(100, 60, END, True, 14, 15)),
    ("%0 is not defined", Load(100, 52, END, True, 0, 15)),
    ("not a 32-bit integer", Load(100, 52, END, True, 17, 15)),
    ("not an OpConstant", Load(100, 52, END, True, 14, 46)),
    ("not Invocation", Load(100, 52, END, True, 11, 15)),
    ("semantics do not fit", Load(100, 52, END, True, 14, 10)),
    ("nothing can be inserted", Store(50, 11, AMONG_VARIABLES)),
    ("points to nothing", Store(45, 11, END)),
    ("%82 is not available", Store(82, 11, END)),
    ("read-only", Store(55, 11, END)),
    ("read-only", Store(57, 11, END)),
    ("read-only", Store(59, 11, END)),
    ("could change the result", Store(71, 47, END)),
    ("%12 is not a value of type %8", Store(70, 12, END)),
    ("%80 is not a value", Store(70, 80, END)),
    ("%83 is not available", Store(70, 83, END)),
    ("not Invocation", Store(52, 11, END, True, 11, 15)),
    ("%70 is not fresh", MutatePointer(70, 70, END)),
    ("nothing can be inserted", MutatePointer(50, 100, AMONG_VARIABLES)),
    ("points to nothing", MutatePointer(45, 100, END)),
    ("%82 is not available", MutatePointer(82, 100, END)),
    ("visible outside", MutatePointer(57, 100, END)),
    ("no irrelevant zero", MutatePointer(60, 100, END)),
    ("%70 is not fresh", AddCopyMemory(END, 70, 70, FUNCTION, 10)),
    ("nothing can be inserted", AddCopyMemory(AMONG_VARIABLES, 100, 50, FUNCTION, 10)),
    ("points to nothing", AddCopyMemory(END, 100, 45, FUNCTION, 10)),
    ("%82 is not available", AddCopyMemory(END, 100, 82, FUNCTION, 10)),
    ("block cannot be copied", AddCopyMemory(END, 100, 55, FUNCTION, 10)),
    ("more than data", AddCopyMemory(END, 100, 59, FUNCTION, 10)),
    ("neither Function nor Private", AddCopyMemory(END, 100, 70, StorageClass.Workgroup, 10)),
    ("no such pointer type", AddCopyMemory(END, 100, 71, PRIVATE, 47)),
    ("another type", AddCopyMemory(END, 100, 70, FUNCTION, 12)),
    ("no constant", AddCopyMemory(END, 100, 70, FUNCTION, 46)),
    ("%70 is not fresh", PushIdThroughVariable(11, 100, 70, 10, FUNCTION, END)),
    ("given twice", PushIdThroughVariable(11, 100, 100, 10, FUNCTION, END)),
    ("nothing can be inserted", PushIdThroughVariable(11, 100, 101, 10, FUNCTION, AMONG_VARIABLES)),
    ("%8 has no type", PushIdThroughVariable(8, 100, 101, 10, FUNCTION, END)),
    ("function is no value", PushIdThroughVariable(80, 100, 101, 10, FUNCTION, END)),
    ("no such pointer type", PushIdThroughVariable(6, 100, 101, 6, FUNCTION, END)),
    ("no constant", PushIdThroughVariable(11, 100, 101, 46, FUNCTION, END)),
    ("%83 is not available", PushIdThroughVariable(83, 100, 101, 10, FUNCTION, END)),
]


@pytest.mark.parametrize("added", CASES)
def test_adds(added):
    check_applies(CASES[added], memory_shader(), memory_shader(added), irrelevant)


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, memory_shader(), reason, irrelevant)


def test_a_dead_block_may_store_anywhere():
    step, after = Store(50, 83, InstructionDescriptor(81, Op.ReturnValue)), "OpStore %50 %83"
    check_applies(step, memory_shader(), memory_shader(callee=after), lambda f: f.mark_dead(81))


def test_stores_to_a_buffer_block():
    options = {
        "annotations": "OpDecorate %90 BufferBlock\nOpMemberDecorate %90 0 Offset 0",
        "types": """%90 = OpTypeStruct %8
                    %91 = OpTypePointer Uniform %90
                    %92 = OpVariable %91 Uniform
                    %93 = OpUndef %90""",
    }
    before, after = memory_shader(**options), memory_shader("OpStore %92 %93", **options)
    check_applies(Store(92, 93, END), before, after, lambda f: f.mark_irrelevant_pointee(92))


def test_copies_into_a_local_variable():
    after = memory_shader("OpCopyMemory %100 %71", variables="%100 = OpVariable %32 Function %47")
    facts = check_applies(AddCopyMemory(END, 100, 71, FUNCTION, 47), memory_shader(), after)
    assert facts.has_irrelevant_pointee(100)


@pytest.mark.parametrize(("value", "is_synonym"), [(11, True), (48, False)])
def test_pushes_a_value_through_a_variable(value, is_synonym):
    step = PushIdThroughVariable(value, 100, 101, 10, PRIVATE, END)
    body = f"OpStore %101 %{value}\n%100 = OpLoad %8 %101"
    after = memory_shader(body, types="%101 = OpVariable %33 Private %10")
    facts = check_applies(step, memory_shader(), after, irrelevant)
    assert facts.are_synonyms(100, value) == is_synonym


def test_pushes_nothing_in_an_unreachable_block():
    step = PushIdThroughVariable(11, 100, 101, 10, PRIVATE, InstructionDescriptor(90, Op.Return))
    check_rejects(step, memory_shader("OpReturn\n%90 = OpLabel"), "unreachable")


def test_an_input_must_be_listed_only_by_entry_points_that_get_there():
    step = Load(100, 56, InstructionDescriptor(81, Op.ReturnValue))
    call, load = "%90 = OpFunctionCall %8 %80", "%100 = OpLoad %8 %56"
    check_applies(step, memory_shader(), memory_shader(callee=load))
    check_rejects(step, memory_shader(call), "interface")
    after = memory_shader(call, callee=load, interface="%56")
    check_applies(step, memory_shader(call, interface="%56"), after)


@pytest.mark.parametrize("listed", ["", "%50"])
@pytest.mark.parametrize(
    ("step", "body", "variables"),
    [
        (Load(100, 50, END), "%100 = OpLoad %8 %50", ""),
        (Store(50, 11, END), "OpStore %50 %11", ""),
        (MutatePointer(50, 100, END), mutation(50), ""),
        (AccessChain(100, 50, (), END), "%100 = OpAccessChain %33 %50", ""),
        (
            AddCopyMemory(END, 100, 50, FUNCTION, 10),
            "OpCopyMemory %100 %50",
            "%100 = OpVariable %30 Function %10",
        ),
    ],
)
def test_a_global_joins_the_interface_from_version_1_4(step, body, variables, listed):
    after = memory_shader(body, variables=variables, version="1.4", interface="%50")
    check_applies(step, memory_shader(version="1.4", interface=listed), after, irrelevant)


def test_does_not_mutate_a_constant_table():
    text = memory_shader(
        "%90 = OpAccessChain %30 %71 %10", annotations="OpDecorate %71 NonWritable", version="1.4"
    )
    check_rejects(MutatePointer(90, 100, END), text, "read-only", irrelevant)


def test_does_not_mutate_a_pointer_to_a_pointer():
    text = memory_shader(types="%90 = OpTypePointer Private %35\n%91 = OpVariable %90 Private")
    check_rejects(MutatePointer(91, 100, END), text, "not plain data")


@pytest.mark.parametrize(
    "step", [Load(100, 91, END), Store(91, 11, END), AddCopyMemory(END, 100, 91, PRIVATE, 10)]
)
def test_rejects_unaligned_access_to_a_physical_buffer(step):
    text = shader(
        "%91 = OpConvertUToPtr %90 %17\nOpReturn",
        header="OpCapability Int64\nOpCapability PhysicalStorageBufferAddresses",
        types="""%16 = OpTypeInt 64 0
                 %17 = OpConstant %16 64
                 %90 = OpTypePointer PhysicalStorageBuffer %8""",
        version="1.5",
    ).replace("Logical", "PhysicalStorageBuffer64")
    check_rejects(step, text, "needs an alignment", lambda f: f.mark_irrelevant_pointee(91))
