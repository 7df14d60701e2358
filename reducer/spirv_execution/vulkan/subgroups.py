"""Asking a device for the subgroups that the interpreter assumes, and confirming that it has them.

Vulkan can be asked for a size and for full subgroups, but not for which invocations each holds.
So a probe with the same workgroup size runs after the module, and reports that.
"""

import math
import struct
from functools import lru_cache

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import COMPUTE, Contents, UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for, reading_module
from spirv_execution.interface.reflection import capabilities_of
from spirv_execution.interface.subgroups import is_split_in_runs, uses_subgroups
from spirv_execution.vulkan.limits import workgroup_size
from spirv_execution.vulkan.protocol import SIZE_IS_REQUIRABLE, Device, Job, SubgroupControl
from spirv_ir import from_text, to_binary

_REPORTED = ("SubgroupSize", "NumSubgroups", "SubgroupId", "SubgroupLocalInvocationId")
_PROBE = """
OpCapability Shader
OpCapability GroupNonUniform
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index {variables}
OpExecutionMode %main LocalSize {size}
OpDecorate %index BuiltIn LocalInvocationIndex
{decorations}
OpDecorate %rows ArrayStride 16
OpMemberDecorate %block 0 Offset 0
OpDecorate %block Block
OpDecorate %report DescriptorSet 0
OpDecorate %report Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%row = OpTypeVector %uint 4
%zero = OpConstant %uint 0
%count = OpConstant %uint {count}
%rows = OpTypeArray %row %count
%block = OpTypeStruct %rows
%to_block = OpTypePointer StorageBuffer %block
%to_row = OpTypePointer StorageBuffer %row
%input = OpTypePointer Input %uint
%report = OpVariable %to_block StorageBuffer
%index = OpVariable %input Input
{declarations}
%main = OpFunction %void None %signature
%entry = OpLabel
{loads}
%values = OpCompositeConstruct %row {values}
%own = OpLoad %uint %index
%place = OpAccessChain %to_row %report %zero %own
OpStore %place %values
OpReturn
OpFunctionEnd
"""


def control_for(planned: Planned, device: Device) -> SubgroupControl:
    """All that the device can be asked to promise about a module's subgroups."""
    if not (size := _workgroup_size(planned)):
        return SubgroupControl()
    wanted = device.subgroup_size
    can_require = (
        {"subgroupSizeControl", SIZE_IS_REQUIRABLE} <= device.offers
        and device.limits["minSubgroupSize"] <= wanted <= device.limits["maxSubgroupSize"]
        and math.prod(size) <= wanted * device.limits["maxComputeWorkgroupSubgroups"]
    )
    may_vary = planned.module.version >= (1, 6) and _has_several_sizes(device)
    is_full = "computeFullSubgroups" in device.offers and size[0] % wanted == 0
    is_full &= can_require or not may_vary
    if not is_full and "CooperativeMatrixKHR" in capabilities_of(planned.module):
        raise UnsupportedError(
            f"its cooperative matrices need full subgroups of {wanted} invocations, which the "
            f"device cannot promise for a workgroup that is {size[0]} wide"
        )
    return SubgroupControl(wanted if can_require else 0, is_full)


def probe_for(planned: Planned, device: Device) -> Planned | None:
    """The probe, if the interpreter assumes which invocations the module's subgroups hold."""
    size = _workgroup_size(planned)
    is_assumed = size and is_split_in_runs(size, device.subgroup_size)
    return _probe(size) if is_assumed and planned.plan.runs else None


def confirm_subgroups(planned: Planned, jobs: list[Job], answers: list[Contents]) -> None:
    """Raises `UnsupportedError` if the module's outputs may come from other subgroups."""
    device = jobs[0].device
    if not planned.plan.runs or not (size := _workgroup_size(planned)):
        return
    is_probed, wanted = len(jobs) > 1, device.subgroup_size
    if needs_one_size(planned, jobs[0]) and _has_several_sizes(device):
        raise UnsupportedError("its outputs depend on a subgroup size that the device may vary")
    if is_probed:
        count = math.prod(size)
        reports = (data for contents in answers[1:] for data in contents.values())
        rows = [row for data in reports for row in struct.iter_unpack("<4I", data)]
        # Too few subgroups for these places is a fault, which a module's outputs may show.
        places = [(own, *place) for own, number, *place in rows if number <= -(-count // wanted)]
        if places != [(wanted, *divmod(n, wanted)) for n in range(count)]:
            raise UnsupportedError(
                f"its outputs cannot be judged, since the device's subgroups are not runs of "
                f"{wanted} consecutive local invocation indices"
            )


def needs_one_size(planned: Planned, job: Job) -> bool:
    """Whether a device with several sizes of subgroup would be free to choose among them."""
    if job.subgroups.size or not (size := _workgroup_size(planned)):
        return False
    # Before SPIR-V 1.6 the size is fixed, but a driver may leave a subgroup partly empty.
    is_probed = is_split_in_runs(size, job.device.subgroup_size)
    return planned.module.version >= (1, 6) or (is_probed and not job.subgroups.is_full)


def _has_several_sizes(device: Device) -> bool:
    if "subgroupSizeControl" not in device.offers:
        return False
    return device.limits["minSubgroupSize"] != device.limits["maxSubgroupSize"]


def _workgroup_size(planned: Planned) -> tuple[int, ...]:
    """Empty unless the module is a compute shader that may use subgroups."""
    if planned.plan.stage != COMPUTE or not uses_subgroups(planned):
        return ()
    with reading_module():
        size = tuple(workgroup_size(planned.module, planned.interface))
    return size if len(size) == 3 and all(size) else ()


@lru_cache(maxsize=4)
def _probe(size: tuple[int, ...]) -> Planned:
    def each(line: str, separator: str = "\n") -> str:
        return separator.join(map(line.format, _REPORTED))

    text = _PROBE.format(
        size=" ".join(map(str, size)),
        count=math.prod(size),
        variables=each("%{0}", " "),
        decorations=each("OpDecorate %{0} BuiltIn {0}"),
        declarations=each("%{0} = OpVariable %input Input"),
        loads=each("%own{0} = OpLoad %uint %{0}"),
        values=each("%own{0}", " "),
    )
    return plan_for(to_binary(from_text(text, (1, 3))), Feed({}, Inputs(fill=0)))
