"""The check that the user asked for, as plain data that can travel to a worker."""

from pathlib import Path

import attrs

from spirv_reducer.case.loading import Case
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.run import RunCheck
from spirv_reducer.checks.script import ScriptCheck


@attrs.frozen(kw_only=True)
class CheckChoice:
    interesting: str | None = None
    run: str | None = None
    match: str | None = None
    differs: bool = False
    exact: bool = False
    vulkan: bool = False
    device: str | None = None
    inputs: Path | None = None

    @property
    def is_given(self) -> bool:
        return self.vulkan or self.run is not None or self.interesting is not None

    @property
    def can_keep_a_hang(self) -> bool:
        return self.interesting is None and self.match is None and not (self.differs or self.exact)

    def build(self, case: Case) -> Check:
        if self.vulkan:
            from spirv_reducer.checks.vulkan import VulkanCheck

            has_original = case.steps is not None
            return VulkanCheck(case.facts, self.inputs, self.device, has_original=has_original)
        if self.run is not None:
            return RunCheck(self.run, self.match, self.differs, self.exact)
        return ScriptCheck.parse(self.interesting or "")
