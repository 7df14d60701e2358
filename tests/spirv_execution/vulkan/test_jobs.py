"""What is enabled or refused for a module. The devices here are made up, so no driver runs."""

import re
import struct
from collections import defaultdict
from pathlib import Path

import pytest

import spirv_execution.vulkan
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.vulkan import registry
from spirv_execution.vulkan.jobs import jobs_for
from spirv_execution.vulkan.limits import limits_used
from spirv_execution.vulkan.needs import needs_of
from spirv_execution.vulkan.protocol import Device, Feature
from spirv_ir import from_text, to_binary
from tests.support.glsl import compile_glsl

pytestmark = pytest.mark.needs("glslangValidator")

FEATURES = {name for struct in registry.FEATURE_STRUCTS.values() for name in struct["features"]}
DATA = "layout(binding = 0) buffer Data { int data[4]; float real; };"
PICTURE = "layout(binding = 0) uniform sampler2D picture; layout(location = 0) out vec4 colour;"


def glsl(stage, extension, declarations, body=""):
    extension = extension and f"#extension GL_{extension} : require\n"
    source = f"#version 450\n{extension}{declarations}\nvoid main() {{ {body} }}"
    return plan_for(compile_glsl(stage, source), Feed({}))


def assembled(header="", modes="", declarations="", version=(1, 3)):
    text = f"""OpCapability Shader
        {header}
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        {modes}
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        {declarations}
        %main = OpFunction %void None %action
        %entry = OpLabel
        OpReturn
        OpFunctionEnd"""
    return plan_for(to_binary(from_text(text, version)), Feed({}))


def device(*names, features=(), **limits):
    """A Vulkan 1.1 device. Each feature is a name and where it comes from."""
    places = {name: Feature(n, 1, 0, source) for n, (name, source) in enumerate(features)}
    offers = frozenset({"VK_VERSION_1_0", "VK_VERSION_1_1", *names, *places})
    generous = defaultdict(lambda: 1 << 20, limits)
    return Device(0, "test", "", None, 1, 8, offers, places, generous)


def first_choices(planned):
    return {need.any_of[0] for need in needs_of(planned)}


NEEDS = {
    "fragmentShaderBarycentric": (
        "frag",
        "EXT_fragment_shader_barycentric",
        PICTURE,
        "colour.rgb = gl_BaryCoordEXT;",
    ),
    "primitiveFragmentShadingRate": (
        "vert",
        "EXT_fragment_shading_rate",
        "",
        "gl_PrimitiveShadingRateEXT = 1;",
    ),
    "shaderBufferFloat32Atomics": (
        "comp",
        "EXT_shader_atomic_float",
        DATA,
        "atomicExchange(real, 1.0);",
    ),
    "shaderSharedFloat64AtomicAdd": (
        "comp",
        "EXT_shader_atomic_float",
        "shared double d;",
        "atomicAdd(d, 1.0LF);",
    ),
    "shaderImageFloat32AtomicMinMax": (
        "comp",
        "EXT_shader_atomic_float2",
        "layout(binding = 0, r32f) uniform image1D i;",
        "imageAtomicMin(i, 0, 1.0);",
    ),
    "shaderDeviceClock": ("comp", "EXT_shader_realtime_clock", "", "clockRealtime2x32EXT();"),
    "shaderSubgroupClock": ("comp", "ARB_shader_clock", "", "clock2x32ARB();"),
    "subgroupSupportedStages VERTEX": ("vert", "KHR_shader_subgroup_basic", "", "subgroupElect();"),
    "subgroupQuadOperationsInAllStages": (
        "vert",
        "KHR_shader_subgroup_quad",
        "",
        "subgroupQuadSwapVertical(1);",
    ),
    "shaderZeroInitializeWorkgroupMemory": (
        "comp",
        "EXT_null_initializer",
        "shared int s = {};",
        "s++;",
    ),
    "scalarBlockLayout": (
        "comp",
        "EXT_scalar_block_layout",
        "layout(binding = 0, scalar) buffer B { vec3 v[2]; };",
    ),
    "uniformBufferStandardLayout": (
        "comp",
        "EXT_scalar_block_layout",
        "layout(binding = 0, std430) uniform B { float v[2]; };",
    ),
    "fragmentStoresAndAtomics": ("frag", "", DATA),
}


@pytest.mark.parametrize("name", NEEDS)
def test_finds_what_a_module_needs_and_no_other_module_does(name):
    assert [key for key, shader in NEEDS.items() if name in first_choices(glsl(*shader))] in (
        [name],
        [name, "subgroupQuadOperationsInAllStages"],
    )


def test_standard_layouts_need_no_feature():
    members = "float a; vec3 b; mat3 c; layout(row_major) mat2x3 d; vec2 e[3]; S f[2]; float g;"
    blocks = f"""struct S {{ vec3 v; float w[2]; }};
        layout(binding = 0) uniform U {{ {members} }} u;
        layout(binding = 1) buffer B {{ {members} }};"""
    assert first_choices(glsl("comp", "", blocks)) == {"VK_VERSION_1_0", "VK_VERSION_1_1"}


def test_float_controls_go_by_width_and_independence():
    modes = "OpExecutionMode %main DenormPreserve 16\nOpExecutionMode %main DenormFlushToZero 64"
    wanted = {"shaderDenormFlushToZeroFloat64", "denormBehaviorIndependence ALL"}
    assert wanted <= first_choices(assembled(modes=modes))


def test_every_feature_that_the_rules_name_is_in_the_registry():
    source = "".join(p.read_text() for p in Path(spirv_execution.vulkan.__path__[0]).glob("*.py"))
    named = set(re.findall(r'"((?:shader|robust|maintenance)[A-Z\d]\w*)"', source))
    assert "shaderDeviceClock" in named
    assert named <= FEATURES


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"header": "OpCapability Linkage"}, "Vulkan does not allow the capability Linkage"),
        ({"header": 'OpExtension "SPV_new"'}, "'SPV_new' is not in shrink's Vulkan registry"),
        ({"header": "OpCapability FPGARegALTERA"}, "FPGARegALTERA is not in shrink's Vulkan"),
        ({"header": "OpCapability Int64"}, "the capability Int64 needs shaderInt64, which the"),
        ({"header": "OpCapability ShaderLayer"}, "needs shaderOutputLayer"),
        ({"header": 'OpExtension "SPV_KHR_8bit_storage"'}, "Vulkan 1.2 or VK_KHR_8bit_storage"),
        ({"version": (1, 6)}, "SPIR-V 1.6 needs Vulkan 1.3"),
    ],
)
def test_refuses_by_name(fields, cause):
    with pytest.raises(UnsupportedError, match=cause):
        jobs_for(assembled(**fields), device())


def test_refuses_an_instruction_whose_needs_are_unknown():
    code = assembled().plan.code
    newer = code[:-8] + struct.pack("<I", 1 << 16 | 60000) + code[-8:]
    with pytest.raises(UnsupportedError, match="opcode 60000"):
        jobs_for(plan_for(newer, Feed({})), device())


def test_enables_a_feature_with_its_extension_and_what_that_depends_on():
    rate = "VK_KHR_fragment_shading_rate"
    features = [("attachmentFragmentShadingRate", rate), ("shaderInt64", "VK_VERSION_1_0")]
    gpu = device(rate, "VK_KHR_shader_clock", features=features)
    (job,) = jobs_for(assembled("OpCapability FragmentShadingRateKHR"), gpu)
    assert job.extensions == (rate, "VK_KHR_create_renderpass2")
    assert job.features == (gpu.features["attachmentFragmentShadingRate"],)


def test_robust_access_is_on_unless_it_is_turned_off():
    gpu = device(features=[("robustBufferAccess", "VK_VERSION_1_0")])
    assert jobs_for(assembled(), gpu)[0].features == (gpu.features["robustBufferAccess"],)
    assert jobs_for(assembled(), gpu, robust=False)[0].features == ()


def test_a_driver_is_not_given_two_workgroup_sizes():
    def sized(second):
        decorations = "\n".join(f"OpDecorate %{n} BuiltIn WorkgroupSize" for n in "ab")
        constants = f"""%u32 = OpTypeInt 32 0
            %three = OpTypeVector %u32 3
            %one = OpConstant %u32 1
            %x = OpConstant %u32 {second}
            %a = OpConstantComposite %three %one %one %one
            %b = OpConstantComposite %three %x %one %one"""
        return assembled(declarations=f"{decorations}\n{constants}")

    jobs_for(sized(1), device())
    with pytest.raises(UnsupportedError, match="different values to WorkgroupSize"):
        jobs_for(sized(2), device())


def test_a_portability_driver_gets_its_extension_and_only_what_it_has():
    gpu = device("VK_KHR_portability_subset")
    assert jobs_for(assembled(), gpu)[0].extensions == ("VK_KHR_portability_subset",)
    depths = "layout(binding = 0) uniform sampler2DShadow depths;"
    shadow = glsl("frag", "", depths, "texture(depths, vec3(0));")
    jobs_for(shadow, device())
    with pytest.raises(UnsupportedError, match="needs mutableComparisonSamplers"):
        jobs_for(shadow, gpu)


@pytest.mark.parametrize(
    ("shader", "limit", "amount"),
    [
        (
            ("comp", "", "layout(local_size_x = 64, local_size_y = 32) in;"),
            "maxComputeWorkGroupInvocations",
            2048,
        ),
        (
            ("comp", "", "layout(local_size_z = 33, local_size_z_id = 0) in;"),
            "maxComputeWorkGroupSize[2]",
            33,
        ),
        (
            (
                "comp",
                "",
                "shared bool b; shared vec3 v[10]; shared int unused[99];",
                "b = true; v[0].x = 1;",
            ),
            "maxComputeSharedMemorySize",
            176,
        ),
        (
            (
                "comp",
                "",
                "layout(local_size_x = 8, local_size_x_id = 0) in;"
                "shared int s[gl_WorkGroupSize.x << 1];",
                "s[0] = 1;",
            ),
            "maxComputeSharedMemorySize",
            64,
        ),
        (
            ("vert", "", "layout(location = 9) out dvec4 wide;", "wide.x = 1;"),
            "maxVertexOutputComponents",
            44,
        ),
        (
            ("vert", "", "out float gl_ClipDistance[5];", "gl_ClipDistance[4] = 1;"),
            "maxClipDistances",
            5,
        ),
        (("frag", "", "layout(location = 40) in float late;"), "maxFragmentInputComponents", 164),
        (
            (
                "frag",
                "",
                PICTURE,
                "colour = textureGradOffset(picture, vec2(0), vec2(0), vec2(0), ivec2(-7, 3));",
            ),
            "minTexelOffset",
            -7,
        ),
        (
            ("frag", "", PICTURE, "colour = textureGatherOffset(picture, vec2(0), ivec2(0, 30));"),
            "maxTexelGatherOffset",
            30,
        ),
    ],
)
def test_refuses_a_module_just_past_a_limit(shader, limit, amount):
    planned = glsl(*shader)
    enough = {name: -99 for name, _ in limits_used(planned) if name.startswith("min")}
    features = [(name, "VK_VERSION_1_0") for name in sorted(FEATURES)]
    jobs_for(planned, device(features=features, **enough | {limit: amount}))
    short = amount - 1 if amount > 0 else amount + 1
    with pytest.raises(UnsupportedError, match=re.escape(f"{limit} of {amount}, and the")):
        jobs_for(planned, device(features=features, **enough | {limit: short}))
