"""Checks that compare a candidate's outputs themselves, and keep the start's kind of failure."""

from abc import abstractmethod
from collections import deque
from pathlib import Path

import attrs

from spirv_execution.interface.comparison import default_tolerance
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.vulkan.protocol import Device
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks import driver
from spirv_reducer.checks.check import CANNOT_TELL_STATUS, Check, Outcome, WrongValue
from spirv_reducer.checks.defined import DEFINEDNESS, DefinedCheck, candidate_of, run_command
from spirv_reducer.checks.driver import Ran
from spirv_reducer.checks.finding import Culprit, Finding
from spirv_reducer.checks.signature import HANG, WRONG_OUTPUTS
from spirv_reducer.checks.vulkan import LEAST_SHARE_OF_ERROR
from spirv_reducer.errors import writing
from spirv_reducer.process.runner import Finished, Trial

_REMEMBERED = 8


class ComparingCheck(DefinedCheck):
    first_timeout = driver.PATIENCE

    def __init__(
        self, feed: Feed, device: Device | None, tolerance: float | None, robust: bool
    ) -> None:
        super().__init__(feed, device.subgroup_size if device else None)
        self._tolerance = tolerance
        self._robust = robust
        self._recent: deque[tuple[Candidate, Finding]] = deque(maxlen=_REMEMBERED)
        if device:
            self.one_job = True
            self.device_description = str(device)
            self.device_name = f"device {device.icd_file or device.number} ({device.name})"
            self.target_env, self.validator_flags = device.target_env, device.validator_flags

    @abstractmethod
    def examine(self, trial: Trial, candidate: Candidate) -> Finding:
        """Run what is under test. Raises `UnsupportedError` if a device cannot take the module."""

    @property
    def module_rules(self) -> object:
        return super().module_rules, self._subgroup_size

    def keeps_failure_of(self, other: Check) -> bool:
        """A result is only as sure as its least sure check, so the blame must be the same too."""
        if any(self.learned.get(key) != other.learned.get(key) for key in ("culprit", DEFINEDNESS)):
            return False
        signatures = {each.learned["signature"] for each in (self, other)}
        return len(signatures) == 1 or signatures <= set(WRONG_OUTPUTS)

    def learn_start(self, trial: Trial) -> Outcome:
        self.learned = {}
        candidate = candidate_of(trial)
        return self._keep(candidate, self._finding(trial, candidate))

    def run(self, trial: Trial) -> Outcome:
        candidate = candidate_of(trial)
        return self._outcome(candidate, self._finding(trial, candidate))

    def evidence(self, candidate: Candidate) -> Finding | None:
        """It runs the candidate only if that was not among the last interesting ones."""
        if finding := dict(self._recent).get(candidate):
            return finding if DEFINEDNESS in self.learned or finding.tool_output else None
        if DEFINEDNESS not in self.learned or self.learned["signature"].startswith(HANG):
            return None
        with driver.lone_trial() as trial:
            with writing(trial.module):
                trial.module.write_bytes(candidate.module)
            finding = self._finding(trial, candidate)
        return finding if self._outcome(candidate, finding).interesting else None

    def _keep(self, start: Candidate, finding: Finding) -> Outcome:
        """Make the start's finding the failure to keep."""
        if finding.signature is None:
            outcome = self._outcome(start, finding)
            notes = [*self.caveats(), outcome.output]
            return attrs.evolve(outcome, output="\n".join(filter(None, notes)))
        self._learn_failure(finding.signature, finding.culprit, finding.error)
        if finding.difference and not finding.error:
            self._add_caveat(
                "The start's wrong values are outside Vulkan's bounds, but only just. Vulkan also "
                "lets a compiler reorder operations that lack NoContraction, so rule that out."
            )
        return self._outcome(start, finding)

    def _learn_failure(self, signature: str, culprit: Culprit, error: float = 0) -> None:
        self.learned |= {"signature": signature, "culprit": culprit, "error": str(error)}

    def _finding(self, trial: Trial, candidate: Candidate) -> Finding:
        try:
            finding = self.examine(trial, candidate)
        except UnsupportedError as error:
            return Finding(Finished(0), f"nothing was compared: {error}")
        if finding.signature is None or DEFINEDNESS not in self.learned:
            return finding
        is_defined = self.reference.execution(candidate).status == "defined"
        return attrs.evolve(finding, is_defined=is_defined)

    def _outcome(self, candidate: Candidate, finding: Finding) -> Outcome:
        objection = self._objection(finding)
        outcome = Outcome.of(finding.finished, objection is None, objection or finding.summary)
        if objection is None:
            self._recent.append((candidate, finding))
        wrong_value = None
        if finding.difference:
            first = finding.difference.outputs[0]
            wrong_value = WrongValue(first.expected.name, *first.values[0])
        output = finding.explanation or outcome.output
        return attrs.evolve(outcome, output=output, wrong_value=wrong_value)

    def _objection(self, finding: Finding) -> str | None:
        """Why a finding is not the failure that is being kept."""
        signatures = {finding.signature, self.learned.get("signature")}
        if None in signatures or not (len(signatures) == 1 or signatures <= set(WRONG_OUTPUTS)):
            return finding.summary
        if self.learned["culprit"] not in (finding.culprit, Culprit.UNKNOWN):
            return f"{finding.summary}, but not by the {self.learned['culprit']}'s fault"
        if finding.error < LEAST_SHARE_OF_ERROR * float(self.learned["error"]):
            return f"{finding.summary}, but far less so than the start's"
        return None

    def _run_on(self, trial: Trial, device: Device, planned: Planned) -> Ran:
        tolerance = self._tolerance
        if tolerance is None:
            tolerance = default_tolerance(planned.module)
        try:
            ran = driver.run_module(
                trial, device, planned, robust=self._robust, tolerance=tolerance
            )
        except UnsupportedError as error:
            raise UnsupportedError(f"{device.name} cannot run it: {error}") from error
        if ran.outputs is None and ran.signature is None:
            return attrs.evolve(ran, finished=attrs.evolve(ran.finished, status=CANNOT_TELL_STATUS))
        return ran

    def _run_command(self, module: Path, device: Device | None, expect: Path | None = None) -> str:
        flags: list[str | Path] = []
        if device:
            flags += ["--vulkan", f"--device={_device_word(device, module.is_absolute())}"]
            flags += [] if self._robust else ["--no-robust-access"]
        if expect:
            flags += ["--expect", expect]
            flags += ["--tolerance", str(self._tolerance)] if self._tolerance else []
        return run_command(module, *flags)


def _device_word(device: Device, is_local: bool) -> str:
    """Another machine may have an ICD file that a package installed, but no other."""
    if device.icd_file and (is_local or device.icd_file.startswith(("/usr/", "/etc/"))):
        return device.icd_file
    return str(device.number) if is_local else device.name.partition(" (")[0]


def driver_failure(ran: Ran, culprit: Culprit = Culprit.DRIVER) -> Finding:
    """The finding for a run that gave no outputs."""
    if ran.signature is None:
        return Finding(ran.finished, "the device could not be used")
    return Finding.failure(ran.finished, ran.signature, culprit)


def failed_reference(ran: Ran, what: str) -> Finding:
    """The same for a run that was only to be compared with."""
    failure = driver_failure(ran).summary
    return Finding(ran.finished, f"nothing was compared, because {what}: {failure}")
