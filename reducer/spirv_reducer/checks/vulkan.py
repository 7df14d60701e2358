"""The check that runs a module on a Vulkan driver."""

import hashlib
import shlex
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from spirv_execution.interface.comparison import default_tolerance
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs, inputs_json
from spirv_execution.interface.outputs import Output, compare, largest_error, outputs_in
from spirv_execution.interface.plan import WRONG_RESULT, UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.vulkan.jobs import jobs_for
from spirv_execution.vulkan.protocol import RUNNING
from spirv_protos import pb
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks import driver
from spirv_reducer.checks.check import CANNOT_TELL_STATUS, Check, Outcome, Verdict
from spirv_reducer.checks.driver import Ran
from spirv_reducer.checks.earlier_signature import VERSION, VERSION_KEY, EarlierSignature
from spirv_reducer.checks.signature import HANG, WRONG_OUTPUTS
from spirv_reducer.checks.vulkan_learned import Learned, shows_wrong_value
from spirv_reducer.errors import UsageError
from spirv_reducer.process.runner import Trial

LEAST_SHARE_OF_ERROR = 0.1
"""A candidate must be at least this wrong beside the start, or it may show only rounding."""

_REMEMBERED = 8
_SECONDS_TO_HANG_AGAIN = driver.PATIENCE / 10


class VulkanCheck(Check):
    """Keeps the start's crash, hang or refusal or, failing that, output unlike the original's.

    Creating one finds the device, and raises `UsageError` if there is none.
    """

    one_job = True
    first_timeout = driver.PATIENCE

    def __init__(
        self,
        facts: pb.FactSequence,
        inputs: Path | Inputs | None = None,
        device: str | None = None,
        *,
        has_original: bool = True,
        tolerance: float | None = None,
        robust: bool = True,
    ) -> None:
        super().__init__()
        self.compares_with_original = has_original
        self.feed = Feed(uniforms_in(facts), inputs)
        self.device = driver.find_device(device)
        self.device_description = str(self.device)
        self.target_env = self.device.target_env
        self.validator_flags = self.device.validator_flags
        self._device_was_chosen = device is not None
        self._tolerance = tolerance
        self._robust = robust
        self._earlier: EarlierSignature | None = None
        self._recent: deque[tuple[bytes, list[Output]]] = deque(maxlen=_REMEMBERED)

    def learn_original(self, trial: Trial) -> Outcome:
        known = Learned()
        planned, ran = self._first_run(trial, known, "the original")
        outcome, _ = _outcome_of(ran, known)
        tolerance = (
            default_tolerance(planned.module) if self._tolerance is None else self._tolerance
        )
        self.learned = Learned(expected=ran.contents, tolerance=tolerance).entries()
        return outcome

    def learn_start(self, trial: Trial) -> Outcome:
        earlier = Learned.read(self.learned)
        known = Learned(expected=earlier.expected, tolerance=earlier.tolerance)
        _, ran = self._first_run(trial, known, "the module")
        outcome, known.signature = _outcome_of(ran, known)
        known.error, known.phase = largest_error(ran.outputs or [], known.expected), ran.phase
        known.robust = self._robust and "robustBufferAccess" in self.device.offers
        if ran.finished.seconds >= trial.timeout == self.first_timeout:
            trial.timeout = _SECONDS_TO_HANG_AGAIN  # One long wait is enough for the start.
        if ran.phase == RUNNING:
            known.fails_on_zeros = self._fails_on_zeros(trial, known)
        self.learned = known.entries() | {VERSION_KEY: VERSION}
        return self._interesting(trial, ran, outcome) if known.signature else outcome

    def run(self, trial: Trial) -> Outcome:
        known = Learned.read(self.learned)
        try:
            ran = self._run(trial, plan_for(trial.module.read_bytes(), self.feed), known)
        except UnsupportedError as error:
            return Outcome(Verdict.NOT_INTERESTING, f"cannot be run: {error}")
        outcome, signature = _outcome_of(ran, known)
        if signature is None or not self._is_kept(ran, signature, known):
            return outcome
        if largest_error(ran.outputs or [], known.expected) < LEAST_SHARE_OF_ERROR * known.error:
            return attrs.evolve(outcome, summary=f"{signature}, but far less so than the start's")
        # Otherwise a real crash could turn into an index that the inputs put out of bounds.
        tests_zeros = known.fails_on_zeros and not signature.startswith(HANG)
        if tests_zeros and not self._fails_on_zeros(trial, known):
            return attrs.evolve(outcome, summary=f"{signature}, but not with all-zero inputs")
        return self._interesting(trial, ran, outcome)

    def trusts(
        self,
        learned: dict[str, str],
        start: bytes,
        original: bytes | None,
        outcomes: Iterable[Outcome],
    ) -> bool:
        """The first release ran modules that the device does not support, and blamed rounding."""
        known = Learned.read(learned)
        if not known.is_from_first_release:
            return True
        try:
            jobs_for(plan_for(start, self.feed), self.device, vertex_outputs=False)
            if known.signature != WRONG_RESULT or original is None:
                return True
            planned = plan_for(original, self.feed)
        except UnsupportedError:
            return False
        expected = outputs_in(planned, known.expected, default_tolerance(planned.module))
        return all(
            shows_wrong_value(each.output, expected) for each in outcomes if each.interesting
        )

    def resume(
        self, learned: dict[str, str], start: Outcome | None, others: Sequence[Outcome] = ()
    ) -> None:
        self.learned = learned
        if learned.get(VERSION_KEY) != VERSION:
            self._earlier = EarlierSignature(
                learned["signature"], [start, *others] if start else ()
            )

    def saved_inputs(self, candidate: Candidate) -> bytes:
        return b"" if self.feed.inputs == Inputs() else inputs_json(self.feed.inputs)

    def caveats(self) -> list[str]:
        return list(Learned.read(self.learned).caveats())

    def fingerprint(self) -> str:
        # Result folders hold this text, so it must never change. Later options show only if set.
        fed = self.feed.inputs
        text = (
            f"({sorted(self.feed.uniforms.items())}, Inputs(seed={fed.seed}, "
            f"workgroups={fed.workgroups}, size={fed.size}, buffers={dict(fed.buffers)}, "
            f"push_constants={fed.push_constants}), {self.compares_with_original})"
        )
        later = [dict(fed.attributes) or None, fed.fill, self._tolerance, self._robust and None]
        text += "".join(f" {n}={value}" for n, value in enumerate(later) if value is not None)
        return f"vulkan on {self.device}: {hashlib.sha256(text.encode()).hexdigest()}"

    def command_for(self, module: Path) -> str:
        """For a relative path, the command works in a result folder on any machine."""
        is_local = module.is_absolute()
        words = [sys.executable if is_local else "python", "-m", "spirv_reducer.oracle.vulkan"]
        if self._device_was_chosen:
            here = self.device.icd_file or str(self.device.number)
            words += ["--device", here if is_local else self.device.name.partition(" (")[0]]
        if is_local and self.feed.path:
            words += ["--inputs", str(self.feed.path.absolute())]
        elif self.feed.inputs != Inputs():
            words += ["--inputs", str(module.with_name("inputs.json"))]
        if not self._is_robust(Learned.read(self.learned)):
            words.append("--no-robust-access")
        for where, value in self.feed.uniforms.items():
            if value:
                words += ["--uniform", f"{'.'.join(map(str, where))}={','.join(map(hex, value))}"]
        return shlex.join([*words, str(module)])

    def describe(self) -> str:
        return f"{self.learned['signature']} on {self.device.name}"

    def compared_outputs(self, original: bytes, variant: bytes) -> list[tuple[Output, Output]]:
        """Each output of the original beside the variant's, if the failure is a wrong one.

        It runs the variant only if that was not among the last interesting modules checked.
        """
        known = Learned.read(self.learned)
        if known.signature not in WRONG_OUTPUTS:
            return []
        outputs = dict(self._recent).get(variant)
        if outputs is None:
            with driver.lone_trial() as trial:
                outputs = self._run(trial, plan_for(variant, self.feed), known).outputs or []
        actual = {output.name: output for output in outputs}
        expected = outputs_in(plan_for(original, self.feed), known.expected, known.tolerance)
        return [(output, actual[output.name]) for output in expected if output.name in actual]

    def _first_run(self, trial: Trial, known: Learned, role: str) -> tuple[Planned, Ran]:
        try:
            planned = plan_for(trial.module.read_bytes(), self.feed)
            self.feed.require_fit(planned.interface)
            return planned, self._run(trial, planned, known)
        except UnsupportedError as error:
            raise UsageError(f"cannot run {role} on {self.device.name}: {error}") from error

    def _run(self, trial: Trial, planned: Planned, known: Learned) -> Ran:
        if known.is_from_first_release:  # Its verdicts are for attributes of zero.
            zeros = tuple(a._replace(data=bytes(len(a.data))) for a in planned.plan.attributes)
            planned = attrs.evolve(planned, plan=planned.plan._replace(attributes=zeros))
        return driver.run_module(
            trial,
            self.device,
            planned,
            robust=self._is_robust(known),
            tolerance=known.tolerance,
            vertex_outputs=self.compares_with_original and known.phase is None,
        )

    def _is_kept(self, ran: Ran, signature: str, known: Learned) -> bool:
        if signature == known.signature:
            return True
        # Only a signature that comes from the driver's output can have changed since a release.
        has_message = ran.signature is not None and not signature.endswith(f" while {ran.phase}")
        return bool(
            self._earlier and has_message and self._earlier.matches(ran.finished, signature)
        )

    def _is_robust(self, known: Learned) -> bool:
        return self._robust and not known.is_from_first_release

    def _fails_on_zeros(self, trial: Trial, known: Learned) -> bool:
        planned = plan_for(trial.module.read_bytes(), self.feed.zeroed())
        return self._run(trial, planned, known).signature == known.signature

    def _interesting(self, trial: Trial, ran: Ran, outcome: Outcome) -> Outcome:
        self._recent.append((trial.module.read_bytes(), ran.outputs or []))
        return attrs.evolve(outcome, verdict=Verdict.INTERESTING)


def _outcome_of(ran: Ran, known: Learned) -> tuple[Outcome, str | None]:
    """A run's outcome, not yet judged interesting, and the signature of its failure."""
    outcome = Outcome.of(ran.finished, interesting=False, summary=ran.signature)
    if ran.signature:
        return outcome, ran.signature
    if ran.outputs is None:
        return attrs.evolve(outcome, verdict=Verdict.CANNOT_TELL, status=CANNOT_TELL_STATUS), None
    signature, lines = compare(ran.outputs, known.expected)
    compared = any(output.name in known.expected for output in ran.outputs)
    fine = "the original's output" if compared else "no failure, and no output to compare with"
    return attrs.evolve(
        outcome, summary=signature or fine, output=lines or outcome.output
    ), signature
