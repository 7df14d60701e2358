"""The messages between the driver's process and its parent.

The parent sends a `Job`, a `Build` or a `ListDevices`. The child sends the name of each phase as it
begins, and then its answer or an `UnsupportedError`. It takes requests until the connection closes.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from spirv_execution.interface.plan import COMPUTE, Plan

if TYPE_CHECKING:  # It reads a table that few checks need.
    from spirv_execution.pipelines.structs import Call

COMPILING, RUNNING = "compiling", "running"
MODULE_GIVEN = "[shrink: compiling]\n"
"""Printed to stderr. What the driver says before it is not about the module."""
CRASHED = "[shrink: crashed]\n"
"""Printed to stderr. A line `PATH+0xOFFSET` follows for each of the top `MOST_FRAMES` frames."""
MOST_FRAMES = 300
DEVICE_LOST = "device lost"

FAILED = 1
"""The child's status when the driver answers the module with an error."""
LOST = 3
"""The child's status when the device is lost after it has been given the module."""
CANNOT_TELL = 125

PORTABILITY_SUBSET = "VK_KHR_portability_subset"
SIZE_IS_REQUIRABLE = "requiredSubgroupSizeStages COMPUTE"


class ChildError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Feature(NamedTuple):
    """Where a feature is turned on: one of the `size` booleans in a struct."""

    structure_type: int
    size: int
    position: int
    source: str
    """The version or extension that brings the struct to this device."""


class Device(NamedTuple):
    number: int
    name: str
    driver: str
    icd_file: str | None = None
    """The driver's manifest, if the device was chosen by that."""
    minor_version: int = 1
    """The version of Vulkan that is used: the device's, but at most 1.3."""
    subgroup_size: int = 1
    offers: frozenset[str] = frozenset()
    """The names of its versions, extensions and features, and of its properties that hold."""
    features: Mapping[str, Feature] = {}
    limits: Mapping[str, int] = {}
    has_memory: bool = True
    """A driver that compiles for a GPU which is not there has none."""

    def __str__(self) -> str:
        return f"{self.name}, {self.driver}"

    @property
    def target_env(self) -> str:
        return f"vulkan1.{self.minor_version}"

    @property
    def validator_flags(self) -> tuple[str, ...]:
        """The flags that tell spirv-val of the features that relax Vulkan's rules."""
        flags = {
            "scalarBlockLayout": "--scalar-block-layout",
            "uniformBufferStandardLayout": "--uniform-buffer-standard-layout",
            "workgroupMemoryExplicitLayoutScalarBlockLayout": "--workgroup-scalar-block-layout",
            "maintenance4": "--allow-localsizeid",
        }
        return tuple(flag for feature, flag in flags.items() if feature in self.offers)


class ListDevices(NamedTuple):
    """Its answer is a list of `Device`."""

    icd_file: str | None


class SubgroupControl(NamedTuple):
    """What a compute pipeline asks of its subgroups."""

    size: int = 0
    """0 leaves it to the driver."""
    is_full: bool = False


class Application(NamedTuple):
    """Drivers work around the faults of some applications and engines, which they know by name."""

    name: str = ""
    engine: str = ""
    version: int = 0
    engine_version: int = 0


class Job(NamedTuple):
    """Its answer is `Contents`. All the jobs of one child must be for one device."""

    device: Device
    plan: Plan
    extensions: tuple[str, ...]
    features: tuple[Feature, ...]
    subgroups: SubgroupControl = SubgroupControl()
    application: Application = Application()

    @property
    def queue(self) -> str:
        return COMPUTE if self.plan.stage == COMPUTE else "GRAPHICS"


class Build(NamedTuple):
    """A whole pipeline to create. Its answer is `Built`."""

    device: Device
    calls: "tuple[Call, ...]"
    extensions: tuple[str, ...]
    features: tuple[Feature, ...]
    queue: str
    application: Application = Application()


class Built(NamedTuple):
    lack: str = ""
    """What the device lacks, if it could not be given the pipeline. It still takes further ones."""


Request = Job | Build | ListDevices
