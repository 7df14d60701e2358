"""`--vulkan`: a driver's crash or, failing that, its wrong result."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from spirv_execution.interface.inputs import inputs_json
from spirv_execution.interface.outputs import Output
from spirv_execution.interface.planning import plan_for
from spirv_execution.interface.reflection import capabilities_of
from spirv_execution.vulkan.protocol import RUNNING, Device
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Outcome, Verdict
from spirv_reducer.checks.comparing import ComparingCheck, driver_failure, failed_reference
from spirv_reducer.checks.defined import DEFINEDNESS, candidate_of
from spirv_reducer.checks.finding import Culprit, Finding
from spirv_reducer.checks.signature import WRONG_OUTPUTS
from spirv_reducer.checks.vulkan import VulkanCheck
from spirv_reducer.errors import UsageError
from spirv_reducer.process.runner import Trial

if TYPE_CHECKING:
    from spirv_execution.interpreter import Execution
    from spirv_reducer.checks.driver import Ran


class OnDriverCheck(ComparingCheck):
    """Compares the outputs with those of the interpreter, and of `against` if there is one.

    `plain` keeps the failures that need no interpreter: a crash, and a variant that differs from
    its original where the interpreter cannot tell more.
    """

    def __init__(
        self, plain: VulkanCheck, against: Device | None, tolerance: float | None, robust: bool
    ) -> None:
        super().__init__(plain.feed, plain.device, tolerance, robust)
        if against and str(against) == str(plain.device):
            raise UsageError(f"--against names the device that is under test: {against}")
        self._plain, self._device, self._against = plain, plain.device, against

    @property
    def _is_plain(self) -> bool:
        return DEFINEDNESS not in self.learned

    def learn_start(self, trial: Trial) -> Outcome:
        outcome, start = self._plain.learn_start(trial), candidate_of(trial)
        self.learned = {}
        if outcome.interesting and self._plain.learned["signature"] not in WRONG_OUTPUTS:
            return self._learn_crash(trial, start, outcome)
        if outcome.verdict is Verdict.CANNOT_TELL:
            return outcome
        return self._learn_wrong_result(trial, start, outcome)

    def run(self, trial: Trial) -> Outcome:
        return self._plain.run(trial) if self._is_plain else super().run(trial)

    def examine(self, trial: Trial, candidate: Candidate) -> Finding:
        from spirv_reducer.checks.differences import agreement, difference_from

        ran = self._run_on(trial, self._device, self.reference.planned(candidate))
        if ran.outputs is None:
            return driver_failure(ran)
        execution = self.reference.execution(candidate)
        if self._against:
            return self._compare_drivers(trial, candidate, self._against, ran, execution)
        if wrong := difference_from(execution, ran.outputs, self._tolerance):
            return Finding.wrong(ran.finished, wrong, Culprit.DRIVER)
        return Finding(ran.finished, agreement(execution, ran.outputs, "the interpreter"))

    def trusts(
        self,
        learned: dict[str, str],
        start: bytes,
        original: bytes | None,
        outcomes: Iterable[Outcome],
    ) -> bool:
        return DEFINEDNESS in learned or self._plain.trusts(learned, start, original, outcomes)

    def resume(
        self, learned: dict[str, str], start: Outcome | None, others: Sequence[Outcome] = ()
    ) -> None:
        self.learned = learned
        if self._is_plain:
            self._plain.resume(learned, start, others)
        elif self._against and not self.keeps_defined:
            self.tool = f"{self._name(self._device)} or {self._name(self._against)}"

    def result_caveats(self, result: Candidate) -> list[str]:
        """The plain check's own caveats are guesses, so the interpreter's verdict replaces them."""
        if not self._is_plain:
            return []
        if self.learned.get("phase") != RUNNING:
            return self._plain.caveats()
        execution = self._interpreted(result.module).start
        if execution.status != "undefined":
            return self._plain.caveats() if execution.reason else []
        return [
            "The failure comes while the shader runs, and the reduced module is undefined on its "
            f"inputs, so the driver may not be to blame: {execution.reason}."
        ]

    def saved_inputs(self, candidate: Candidate) -> bytes:
        if not self._is_plain:
            return super().saved_inputs(candidate)
        saved = self._plain.saved_inputs(candidate)
        # A rejected start and a bare module are run again without their facts.
        if not self.learned or (saved and self.feed.uniforms and self._original is None):
            interface = plan_for(candidate.module, self.feed).interface
            return inputs_json(self.feed.spelled_out(interface))
        return saved

    def fingerprint(self) -> str:
        return self._plain.fingerprint() + (f" against {self._against}" if self._against else "")

    def command_for(self, module: Path) -> str:
        if not self.learned:  # The start has not failed.
            return self._run_command(module, self._device)
        if self._is_plain:
            return self._plain.command_for(module)
        if self._against and not self.keeps_defined:
            return "; ".join(self._run_command(module, d) for d in (self._against, self._device))
        return self._run_command(module, self._device, expect=module)

    def describe(self) -> str:
        if self._is_plain:
            return self._plain.describe()
        if self._against and not self.keeps_defined:
            both = f"{self._name(self._device)} and {self._name(self._against)}"
            return f"{both} give different results"
        failure = f"{self.learned['signature']} on {self._device.name}"
        if self._against and self.learned["signature"] in WRONG_OUTPUTS:
            return f"{failure}, where {self._name(self._against)} agrees with the interpreter"
        return failure

    def compared_outputs(self, original: bytes, variant: bytes) -> list[tuple[Output, Output]]:
        return self._plain.compared_outputs(original, variant) if self._is_plain else []

    def _name(self, device: Device) -> str:
        """With its driver, if only that tells the two devices apart."""
        is_ambiguous = self._against and self._against.name == self._device.name
        return str(device) if is_ambiguous else device.name

    def _learn_wrong_result(self, trial: Trial, start: Candidate, plain: Outcome) -> Outcome:
        """`plain` is the outcome of the plain check, which found no crash."""
        if self.reference.start.status == "unsupported" and not self._against:
            return attrs.evolve(
                plain,
                summary="no failure, and nothing was compared, because the interpreter cannot run "
                f"the module: {self.reference.start.reason}; to compare with a second driver, "
                "give --against DEVICE",
            )
        self._learn_definedness()
        return self._keep(start, self._finding(trial, start))

    def _learn_crash(self, trial: Trial, start: Candidate, plain: Outcome) -> Outcome:
        """An undefined module may crash or hang any driver, so a defined start stays defined."""
        learned = self._plain.learned
        if learned.get("phase") != RUNNING or self.reference.start.status != "defined":
            self.learned = dict(learned)
            return plain
        self._learn_definedness()
        if self.replaced_inputs:  # The default inputs may have been the cause.
            return self._keep(start, self._finding(trial, start))
        self._learn_failure(learned["signature"], Culprit.DRIVER)
        self.learned["phase"] = RUNNING
        return plain

    def _compare_drivers(
        self, trial: Trial, candidate: Candidate, other: Device, ran: "Ran", execution: "Execution"
    ) -> Finding:
        from spirv_reducer.checks.differences import agreement, difference_between, difference_from

        planned, outputs = self.reference.planned(candidate), ran.outputs or []
        capabilities = capabilities_of(planned.module)
        if other.subgroup_size != self._device.subgroup_size and any(
            name.startswith(("Group", "Subgroup")) for name in capabilities
        ):
            return Finding(
                ran.finished, "nothing was compared: the devices' subgroups differ in size"
            )
        second = self._run_on(trial, other, planned)
        if second.outputs is None:
            return failed_reference(second, f"{self._name(other)} fails")
        finished = max(ran.finished, second.finished, key=lambda each: each.seconds)
        if execution.status != "defined":
            if wrong := difference_between(second.outputs, outputs):
                return Finding.wrong(finished, wrong, Culprit.UNKNOWN)
            return Finding(finished, agreement(second.outputs, outputs, self._name(other)))
        wrong = difference_from(execution, outputs, self._tolerance)
        doubt = difference_from(execution, second.outputs, self._tolerance)
        if doubt and (not wrong or doubt.error >= wrong.error):
            who = "both devices are" if wrong else f"it is {self._name(other)} that is"
            return Finding(finished, f"by the interpreter, {who} wrong", explanation=doubt.text)
        if wrong:
            return Finding.wrong(finished, wrong, Culprit.DRIVER)
        return Finding(
            finished, agreement(execution, outputs, f"the interpreter or {self._name(other)}")
        )
