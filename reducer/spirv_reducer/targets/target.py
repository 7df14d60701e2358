"""What is under test, and what can be seen of one run of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from enum import StrEnum
from typing import TYPE_CHECKING

import attrs

from spirv_reducer.process.trial import Trial
from spirv_reducer.signatures.site import Site

if TYPE_CHECKING:  # Few runs need to import these.
    from spirv_execution.interface.outputs import Output
    from spirv_execution.interface.planning import Planned
    from spirv_execution.vulkan.protocol import Device
    from spirv_reducer.targets.template import Template

LONGEST_HANG = 60.0
"""The seconds after which a run is a hang, when nothing better is known."""


class Phase(StrEnum):
    COMPILING = "compiling"
    RUNNING = "running"


class Cause(StrEnum):
    """Why a run says nothing about the target."""

    UNUSABLE = "unusable"
    """The device or the command is out of order for now."""
    UNSUPPORTED = "unsupported"
    """The target cannot be started, or lacks something that the module needs."""
    UNDEFINED = "undefined"
    NOT_COMPARED = "not compared"
    OTHER_CULPRIT = "other culprit"
    """Something went wrong, but not in what is under test."""


@attrs.frozen
class Crashed:
    """The target crashed, hung, refused the module, or wrote no valid one."""

    signature: str
    phase: Phase | None = None
    explanation: str = ""
    """What to show in place of the target's output."""
    module: bytes | None = None
    site: Site | None = None


@attrs.frozen
class Compiled:
    """The target took the module, and did not run it. A tool gives its output as `module`."""

    module: bytes | None = None


@attrs.frozen
class Produced:
    """The target ran the module."""

    outputs: "list[Output]"


@attrs.frozen
class Printed:
    """A command ran, and only its standard output can tell whether it was right."""

    digest: str
    ending: str
    matches: bool
    """False if it lacks what `--match` asks for."""


@attrs.frozen
class Inconclusive:
    cause: Cause
    summary: str
    explanation: str = ""
    is_suspect: bool = False
    """Whether a fault could look like this, so that agreement on other inputs clears nothing."""


Observation = Crashed | Compiled | Produced | Printed | Inconclusive
Planner = Callable[[], "Planned"]


class Target(ABC):
    name: str
    """How a sentence names it."""
    device: "Device | None" = None
    template: "Template | None" = None

    @abstractmethod
    def observe(self, trial: Trial, plan: Planner) -> Observation:
        """Run the target once. `plan` gives the module with its inputs, for one that runs it."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Text that changes when earlier verdicts can no longer be trusted."""

    def trace(self, trial: Trial) -> Site | None:
        """Run the target under gdb, for the site of a crash that `observe` gives without one."""
        return None


class Executor(Target):
    """A target that runs modules, so that its outputs can be compared."""

    can_compile_only = True
    """Whether it takes a module that is not to be run. If not, it gives `Compiled` untried."""

    @property
    def description(self) -> str:
        """What runs the modules, with its version if that is known."""
        return str(self.device)

    @property
    def subgroup_size(self) -> int | None:
        return self.device.subgroup_size if self.device else None

    @abstractmethod
    def flags(self, is_local: bool) -> list[str]:
        """The flags by which `shrink run` uses it, on this machine or on any."""

    @abstractmethod
    def running_ahead(
        self, trial: Trial, plans: "Sequence[Planned]"
    ) -> AbstractContextManager[None]:
        """Run these together, and have `observe` give their results within the context."""
