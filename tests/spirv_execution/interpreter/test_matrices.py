"""Cooperative matrices, beside NumPy's products and a driver's."""

import numpy as np
import pytest

from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interpreter import Rule, interpret, mismatches
from spirv_execution.vulkan.jobs import jobs_for
from spirv_ir import from_text, to_binary
from tests.support.drivers import device_of
from tests.support.interpreting import on_driver, planned

TEMPLATE = """
OpCapability Shader
OpCapability Float16
OpCapability Int8
OpCapability VulkanMemoryModel
OpCapability CooperativeMatrixKHR
OpCapability StorageBuffer16BitAccess
OpCapability StorageBuffer8BitAccess
OpExtension "SPV_KHR_cooperative_matrix"
OpMemoryModel Logical Vulkan
OpEntryPoint GLCompute %main "main" %in %out %index %shared
OpExecutionMode %main LocalSize {width} 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %ins ArrayStride {stride}
OpDecorate %outs ArrayStride 4
OpMemberDecorate %In 0 Offset 0
OpMemberDecorate %Out 0 Offset 0
OpDecorate %In Block
OpDecorate %Out Block
OpDecorate %in NonWritable
OpDecorate %in DescriptorSet 0
OpDecorate %in Binding 0
OpDecorate %out DescriptorSet 0
OpDecorate %out Binding 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%half = OpTypeFloat 16
%float = OpTypeFloat 32
%sbyte = OpTypeInt 8 1
%int = OpTypeInt 32 1
%uint = OpTypeInt 32 0
{constants}
%two = OpConstant %{total} 2
%ins = OpTypeRuntimeArray %{held}
%outs = OpTypeRuntimeArray %{total}
%tile = OpTypeArray %{total} %u64
%In = OpTypeStruct %ins
%Out = OpTypeStruct %outs
%A = OpTypeCooperativeMatrixKHR %{factor} %u3 %u{m} %u{k} %u0
%B = OpTypeCooperativeMatrixKHR %{factor} %u3 %u{k} %u{n} %u1
%C = OpTypeCooperativeMatrixKHR %{total} %u3 %u{m} %u{n} %u2
%to_In = OpTypePointer StorageBuffer %In
%to_Out = OpTypePointer StorageBuffer %Out
%to_held = OpTypePointer StorageBuffer %{held}
%to_total = OpTypePointer StorageBuffer %{total}
%to_index = OpTypePointer Input %uint
%to_tile = OpTypePointer Workgroup %tile
%to_shared = OpTypePointer Workgroup %{total}
%to_C = OpTypePointer Function %C
%to_element = OpTypePointer Function %{total}
%to_uint = OpTypePointer Function %uint
%in = OpVariable %to_In StorageBuffer
%out = OpVariable %to_Out StorageBuffer
%index = OpVariable %to_index Input
%shared = OpVariable %to_tile Workgroup
%main = OpFunction %void None %signature
%entry = OpLabel
%m = OpVariable %to_C Function
%i = OpVariable %to_uint Function
%own = OpLoad %uint %index
%first = OpAccessChain %to_held %in %u0 %u{start}
%a = OpCooperativeMatrixLoadKHR %A %first %u0 {step}
%b = OpCooperativeMatrixLoadKHR %B %first %u1 {step}
%c = OpCompositeConstruct %C %two
%d = OpCooperativeMatrixMulAddKHR %C %a %b %c {flags}
{body}
%target = OpAccessChain %to_total %out %u0 %u0
OpCooperativeMatrixStoreKHR %target %result %u1 %u{m}
OpReturn
OpFunctionEnd
"""
DEFAULTS = {
    **{"width": 8, "m": 8, "n": 8, "k": 8, "start": 0, "step": "%u16", "flags": ""},
    **{"held": "half", "stride": 2, "factor": "half", "total": "float"},
    "body": "%result = OpCopyObject %C %d",
    "constants": "\n".join(f"%u{n} = OpConstant %uint {n}" for n in (*range(17), 64, 200, 264)),
}
SIGNED = "|".join(f"Matrix{name}SignedComponentsKHR" for name in ("A", "B", "C", "Result"))
BYTES = {"held": "sbyte", "stride": 1, "factor": "sbyte", "total": "int", "flags": SIGNED}
GRID = np.arange(256).reshape(16, 16) ** 2 % 23 - 11
LOOP = """OpStore %m %d
OpStore %i {start}
OpBranch %header
%header = OpLabel
OpLoopMerge %merge %next None
OpBranch %test
%test = OpLabel
%count = OpLoad %uint %i
%length = OpCooperativeMatrixLengthKHR %uint %C
%goes_on = OpULessThan %bool %count %length
OpBranchConditional %goes_on %body %merge
%body = OpLabel
%element = OpAccessChain %to_element %m %count
%old = OpLoad %float %element
%scale = OpConvertUToF %float {scale}
%new = OpFMul %float %old %scale
OpStore %element %new
OpBranch %next
%next = OpLabel
%stepped = OpIAdd %uint %count {step}
OpStore %i %stepped
OpBranch %header
%merge = OpLabel
%result = OpLoad %C %m"""
THROUGH_SHARED = """%corner = OpAccessChain %to_shared %shared %u0
OpCooperativeMatrixStoreKHR %corner %d %u0 %u8 MakePointerAvailable|NonPrivatePointer %u2
{}
%result = OpCooperativeMatrixLoadKHR %C %corner %u1 %u8 MakePointerVisible|NonPrivatePointer %u2"""


def shader(values=None, **fields):
    code = to_binary(from_text(TEMPLATE.format(**DEFAULTS | fields), (1, 5)))
    return planned(code, buffers={(0, 0, 0): tuple(values or GRID.ravel().tolist())})


def loop(start="%u0", step="%u1", scale="%u3"):
    return shader(body=LOOP.format(start=start, step=step, scale=scale))


def product(m=8, n=8, k=8, grid=GRID):
    return grid[:m, :k] @ grid[:n, :k].T + 2


def cases():
    words = GRID.astype("f2").view("u4").ravel().tolist()
    arithmetic = "%e = OpMatrixTimesScalar %C %d %two\n%result = OpFSub %C %e %c"
    return {
        "halves": (shader(), product()),
        "bytes": (shader(**BYTES), product()),
        "halves in words": (shader(words, held="uint", stride=4, step="%u8"), product()),
        "arithmetic": (shader(body=arithmetic), 2 * product() - 2),
        "each element": (loop(), 3 * product()),
        "shared": (
            shader(body=THROUGH_SHARED.format("OpControlBarrier %u3 %u2 %u264")),
            product().T,
        ),
    }


def assert_gives(module, right, subgroup_size=8):
    execution = interpret(module, subgroup_size=subgroup_size)
    assert execution.status == "defined", execution.reason
    output = execution.outputs[-1]
    assert output.values()[: right.size] == right.T.ravel().tolist()
    assert output.compared.all()
    assert output.errors.max() < 10


@pytest.mark.parametrize("name", cases())
def test_values(name):
    assert_gives(*cases()[name])


@pytest.mark.parametrize("size", [4, 32, 128])
def test_the_subgroup_size_and_the_shape_do_not_matter(size):
    assert_gives(shader(width=size, m=4, n=6, k=16), product(4, 6, 16), size)


def test_operands_and_not_types_say_what_is_signed():
    assert_gives(shader(**BYTES | {"flags": ""}), product(grid=GRID % 256))


def test_an_accumulation_saturates():
    flags = f"{SIGNED}|SaturatingAccumulationKHR"
    near = f"%most = OpConstant %int {2**31 - 9}\n" + DEFAULTS["constants"]
    body = f"""%e = OpCompositeConstruct %C %most
    %result = OpCooperativeMatrixMulAddKHR %C %a %b %e {flags}"""
    right = np.minimum(product() - 2 + 2**31 - 9, 2**31 - 1)
    assert_gives(shader(**BYTES, body=body, constants=near), right)


@pytest.mark.needs("vulkan")
def test_a_driver_agrees():
    shaders = {name: module for name, (module, _) in cases().items()}
    results = on_driver("conda-lavapipe", list(shaders.values()))
    for (name, module), outputs in zip(shaders.items(), results, strict=True):
        assert not isinstance(outputs, str), (name, outputs)
        assert list(map(str, mismatches(interpret(module), outputs))) == [], name


PARTLY = """%is_low = OpULessThan %bool %own %u3
OpSelectionMerge %merge None
OpBranchConditional %is_low %then %merge
%then = OpLabel
%sum = OpFAdd %C %d %d
OpBranch %merge
%merge = OpLabel
%result = OpCopyObject %C %d"""
VARYING = "%x = OpConvertUToF %float %own\n%result = OpCompositeConstruct %C %x"


@pytest.mark.parametrize(
    ("fields", "rule"),
    [
        ({"start": 200}, Rule.OUT_OF_BOUNDS),
        ({"start": 4}, Rule.MISALIGNED),
        ({"step": "%u12"}, Rule.MISALIGNED),
        ({"step": "%own"}, Rule.NON_UNIFORM),
        ({"body": VARYING}, Rule.NON_UNIFORM),
        ({"body": PARTLY}, Rule.NON_UNIFORM),
        ({"body": THROUGH_SHARED.format("")}, Rule.DATA_RACE),
        ({"width": 16}, Rule.DATA_RACE),
    ],
)
def test_what_is_undefined(fields, rule):
    assert interpret(shader(**fields)).rule == rule


@pytest.mark.parametrize("fields", [{"start": "%u1"}, {"step": "%u2"}, {"scale": "%count"}])
def test_a_loop_that_tells_elements_apart_is_refused(fields):
    assert "whose places a driver chooses" in interpret(loop(**fields)).reason


def test_a_picked_element_is_refused():
    body = "%x = OpCompositeExtract %float %d 0\n%result = OpCompositeInsert %C %x %d 1"
    assert "whose places a driver chooses" in interpret(shader(body=body)).reason


def test_what_depends_on_the_holder_or_on_the_length_is_not_compared():
    length = "%n = OpCooperativeMatrixLengthKHR %uint %C\n" + VARYING.replace("%own", "%n")
    for module in (loop(scale="%own"), shader(body=length)):
        assert not interpret(module).outputs[-1].compared[:64].any()


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"k": 4}, "needs 8x4 A matrices of float16 in a subgroup"),
        (BYTES | {"flags": "MatrixASignedComponentsKHR"}, "8x8x8 products sint8 . uint8"),
        (BYTES | {"flags": f"{SIGNED}|SaturatingAccumulationKHR"}, "needs saturating 8x8x8"),
        ({"width": 12}, "need full subgroups"),
    ],
)
def test_a_device_gets_only_what_it_lists(fields, cause):
    with pytest.raises(UnsupportedError, match=cause):
        jobs_for(shader(**fields), device_of("conda-lavapipe"))
