"""The check that the user asked for, as plain data that can travel to a worker."""

from pathlib import Path

import attrs

from spirv_reducer.case.loading import Case
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.run import RunCheck
from spirv_reducer.checks.script import ScriptCheck
from spirv_reducer.checks.template import with_seed
from spirv_reducer.errors import UsageError

_RELEASED_FIELDS = 8


@attrs.frozen(kw_only=True, repr=False)
class CheckChoice:
    interesting: str | None = None
    run: str | None = None
    match: str | None = None
    differs: bool = False
    exact: bool = False
    vulkan: bool = False
    device: str | None = None
    inputs: Path | None = None
    through: str | None = None
    against: str | None = None
    keep_defined: bool = False
    tolerance: float | None = None
    robust: bool = True
    seed: int | None = None
    """The value of `{seed}` in the command of `run` or `through`."""
    other_devices: tuple[str, ...] = ()
    """Those that share the checks with `device`."""

    def __repr__(self) -> str:
        """Triage folders hold a digest of this text, so later fields show only if they are set."""
        shown = (
            f"{name}={value!r}"
            for number, (name, value) in enumerate(attrs.asdict(self).items())
            if number < _RELEASED_FIELDS or value != getattr(CheckChoice(), name)
        )
        return f"CheckChoice({', '.join(shown)})"

    @property
    def command(self) -> str | None:
        """The user's command, whichever option gave it."""
        commands = (self.through, self.run, self.interesting)
        return next((each for each in commands if each is not None), None)

    @property
    def is_given(self) -> bool:
        return self.vulkan or self.command is not None

    @property
    def can_keep_a_hang(self) -> bool:
        return self.interesting is None and self.match is None and not (self.differs or self.exact)

    def build(self, case: Case) -> Check:
        if self.other_devices:
            return self._on_several_devices(case)
        if self.vulkan or self.through is not None or self.keep_defined:
            return self._running_check(case)
        return self._command_check()

    def _on_several_devices(self, case: Case) -> Check:
        checks: dict[str, Check] = {}
        for name in (self.device, *self.other_devices):
            check = attrs.evolve(self, device=name, other_devices=()).build(case)
            if checks.setdefault(check.device_name, check) is not check:
                raise UsageError(f"--device names {check.device_name} twice")
        first, *others = checks.values()
        first.on_other_devices = others
        first.device_description = "; ".join(str(c.device_description) for c in checks.values())
        return first

    def _command_check(self) -> Check:
        if self.run is not None:
            return RunCheck(with_seed(self.run, self.seed), self.match, self.differs, self.exact)
        return ScriptCheck.parse(self.interesting or "")

    def _running_check(self, case: Case) -> Check:
        # The checks that run a module are slow to import.
        from spirv_execution.interface.feed import Feed
        from spirv_reducer.case.uniforms import uniforms_in
        from spirv_reducer.checks.driver import find_device
        from spirv_reducer.checks.keep_defined import KeepDefinedCheck
        from spirv_reducer.checks.on_driver import OnDriverCheck
        from spirv_reducer.checks.through import ThroughCheck
        from spirv_reducer.checks.variant_on_driver import VariantOnDriverCheck
        from spirv_reducer.checks.vulkan import VulkanCheck

        if self.through is not None:
            feed = Feed(uniforms_in(case.facts), self.inputs)
            device = find_device(self.device) if self.vulkan else None
            command = with_seed(self.through, self.seed)
            return ThroughCheck(command, feed, device, self.tolerance, self.robust)
        if not self.vulkan:
            feed = Feed(uniforms_in(case.facts), self.inputs)
            return KeepDefinedCheck(self._command_check(), feed)
        plain = VulkanCheck(
            case.facts,
            self.inputs,
            self.device,
            has_original=case.steps is not None and self.against is None,
            tolerance=self.tolerance,
            robust=self.robust,
        )
        against = None if self.against is None else find_device(self.against)
        kind = VariantOnDriverCheck if plain.compares_with_original else OnDriverCheck
        return kind(plain, against, self.tolerance, self.robust)
