"""The check that runs a module on a Vulkan driver."""

import base64
import hashlib
import shlex
import sys
import zlib
from collections import deque
from pathlib import Path
from typing import NamedTuple

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.outputs import Output, compare, outputs_in
from spirv_execution.interface.plan import Contents, UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_execution.vulkan.protocol import Job
from spirv_protos import pb
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.checks import driver
from spirv_reducer.checks.check import CANNOT_TELL_STATUS, Check, Outcome, Verdict
from spirv_reducer.checks.signature import WRONG_OUTPUTS
from spirv_reducer.errors import UsageError
from spirv_reducer.process.runner import Trial

_OUTPUT = "output of "  # In `learned`, before the name of each of the original's outputs.
_REMEMBERED = 8


class _Result(NamedTuple):
    outcome: Outcome
    signature: str | None
    outputs: list[Output]


class VulkanCheck(Check):
    """Keeps the start's crash, hang or refusal or, failing that, output unlike the original's.

    Creating one finds the device, and raises `UsageError` if there is none.
    """

    one_job = True
    first_timeout = driver.PATIENCE

    def __init__(
        self,
        facts: pb.FactSequence,
        inputs: Path | None = None,
        device: str | None = None,
        *,
        has_original: bool = True,
    ) -> None:
        super().__init__()
        self.compares_with_original = has_original
        self._feed = Feed(uniforms_in(facts), inputs)
        self._device = driver.find_device(device)
        self._device_was_chosen = device is not None
        self._recent: deque[tuple[bytes, list[Output]]] = deque(maxlen=_REMEMBERED)
        self.device_description = str(self._device)

    def learn_original(self, trial: Trial) -> Outcome:
        result = self._first_result(trial, "the original")
        for output in result.outputs:
            packed = base64.b64encode(zlib.compress(output.data))
            self.learned[_OUTPUT + output.name] = packed.decode()
        return result.outcome

    def learn_start(self, trial: Trial) -> Outcome:
        result = self._first_result(trial, "the module")
        if result.signature:
            self.learned["signature"] = result.signature
        return self._verdict(trial, result)

    def run(self, trial: Trial) -> Outcome:
        try:
            return self._verdict(trial, self._result(trial, trial.module.read_bytes()))
        except UnsupportedError as error:
            return Outcome(Verdict.NOT_INTERESTING, f"cannot be run: {error}")

    def fingerprint(self) -> str:
        # Result folders hold this text, so it must never change for the same inputs.
        fed = self._feed.inputs
        text = (
            f"({sorted(self._feed.uniforms.items())}, Inputs(seed={fed.seed}, "
            f"workgroups={fed.workgroups}, size={fed.size}, buffers={dict(fed.buffers)}, "
            f"push_constants={fed.push_constants}), {self.compares_with_original})"
        )
        return f"vulkan on {self._device}: {hashlib.sha256(text.encode()).hexdigest()}"

    def command_for(self, module: Path) -> str:
        words = [sys.executable, "-m", "spirv_reducer.oracle.vulkan"]
        if self._device_was_chosen:
            words += ["--device", str(self._device.number)]
        if self._feed.path:
            words += ["--inputs", str(self._feed.path.absolute())]
        for where, value in self._feed.uniforms.items():
            if value:
                words += ["--uniform", f"{'.'.join(map(str, where))}={','.join(map(hex, value))}"]
        return shlex.join([*words, str(module)])

    def describe(self) -> str:
        return f"{self.learned['signature']} on {self._device.name}"

    def compared_outputs(self, original: bytes, variant: bytes) -> list[tuple[Output, Output]]:
        """Each output of the original beside the variant's, if the failure is a wrong one.

        It runs the variant only if that was not among the last interesting modules checked.
        """
        if self.learned.get("signature") not in WRONG_OUTPUTS:
            return []
        outputs = dict(self._recent).get(variant)
        if outputs is None:
            with driver.lone_trial() as trial:
                outputs = self._result(trial, variant).outputs
        actual = {output.name: output for output in outputs}
        expected = outputs_in(plan_for(original, self._feed), self._expected())
        return [(output, actual[output.name]) for output in expected if output.name in actual]

    def _expected(self) -> Contents:
        return {
            key.removeprefix(_OUTPUT): zlib.decompress(base64.b64decode(packed))
            for key, packed in self.learned.items()
            if key.startswith(_OUTPUT)
        }

    def _first_result(self, trial: Trial, role: str) -> _Result:
        module = trial.module.read_bytes()
        try:
            self._feed.require_fit(plan_for(module, self._feed).interface)
            return self._result(trial, module)
        except UnsupportedError as error:
            raise UsageError(f"cannot run {role} on {self._device.name}: {error}") from error

    def _result(self, trial: Trial, module: bytes) -> _Result:
        planned = plan_for(module, self._feed)
        ran = driver.run_job(trial, Job(self._device, planned.plan))
        outcome = Outcome.of(ran.finished, interesting=False, summary=ran.signature)
        if ran.signature:
            return _Result(outcome, ran.signature, [])
        if ran.contents is None:
            unknown = attrs.evolve(outcome, verdict=Verdict.CANNOT_TELL, status=CANNOT_TELL_STATUS)
            return _Result(unknown, None, [])
        outputs, expected = outputs_in(planned, ran.contents), self._expected()
        signature, lines = compare(outputs, expected)
        fine = "the original's output" if expected else "no failure, and no output to compare with"
        outcome = attrs.evolve(outcome, summary=signature or fine, output=lines or outcome.output)
        return _Result(outcome, signature, outputs)

    def _verdict(self, trial: Trial, result: _Result) -> Outcome:
        if result.signature is None or result.signature != self.learned.get("signature"):
            return result.outcome
        self._recent.append((trial.module.read_bytes(), result.outputs))
        return attrs.evolve(result.outcome, verdict=Verdict.INTERESTING)
