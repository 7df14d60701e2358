"""`--through`: a tool's output must be valid, and must compute what its input does."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.vulkan.protocol import Device
from spirv_ir import FormatError, from_binary
from spirv_reducer.case.loading import read_file
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Outcome
from spirv_reducer.checks.commands import fingerprint_of, require_started
from spirv_reducer.checks.comparing import ComparingCheck, driver_failure, failed_reference
from spirv_reducer.checks.defined import DEFINEDNESS
from spirv_reducer.checks.finding import Culprit, Finding
from spirv_reducer.checks.messages import generalise
from spirv_reducer.checks.programs import programs_of
from spirv_reducer.checks.signature import WRONG_OUTPUTS, signature_of
from spirv_reducer.checks.template import Template
from spirv_reducer.errors import UsageError
from spirv_reducer.process.runner import SHELL, Finished, Trial

NO_OUTPUT, INVALID_OUTPUT = "no output", "invalid output"
UNDEFINED_OUTPUT, LOST_OUTPUT = "undefined output", "lost output"
OUTPUT_FILE = "tool-output.spv"


class ThroughCheck(ComparingCheck):
    """Keeps the tool's crash, its missing or invalid output or, failing those, its wrong result.

    With a `device`, the input and the output are both run there too.
    """

    def __init__(
        self,
        command: str,
        feed: Feed,
        device: Device | None = None,
        tolerance: float | None = None,
        robust: bool = True,
    ) -> None:
        super().__init__(feed, device, tolerance, robust)
        self._template = Template(command)
        if not self._template.has_output:
            raise UsageError(f"cannot tell where '{command}' puts its output: write {{out}}")
        self._device = device

    def examine(self, trial: Trial, candidate: Candidate) -> Finding:
        is_start = "signature" not in self.learned
        path = trial.tmp.with_name(OUTPUT_FILE)
        path.unlink(missing_ok=True)
        finished = trial.run([SHELL, "-c", self._template.fill(trial.module, path)])
        if is_start:
            require_started(self._template.text, finished)
        if signature := signature_of(finished):
            return Finding.failure(finished, signature, Culprit.TOOL)
        if not (path.is_file() and (output := read_file(path))):
            return Finding.failure(finished, NO_OUTPUT, Culprit.TOOL)
        if complaint := self._complaint(output):
            signature = f"{INVALID_OUTPUT}: {generalise(complaint.splitlines()[0])}"
            finding = Finding.failure(finished, signature, Culprit.TOOL, complaint)
        elif is_start or DEFINEDNESS in self.learned:
            if is_start:
                self._learn_comparing()
            finding = self._compare(trial, candidate, output, finished)
        else:
            return Finding(finished, "no failure")
        # The timeout is set from these seconds, and it holds for each command.
        seconds = max(finished.seconds, finding.finished.seconds)
        finished = attrs.evolve(finding.finished, seconds=seconds)
        return attrs.evolve(finding, finished=finished, tool_output=output)

    def resume(
        self, learned: dict[str, str], start: Outcome | None, others: Sequence[Outcome] = ()
    ) -> None:
        self.learned = learned
        # Of a chain of programs, nothing shows which one is at fault.
        names = [Path(word).name for word in programs_of(self._template.text).executables]
        suspects = [] if learned["culprit"] == Culprit.DRIVER else names
        if self._device and learned["culprit"] != Culprit.TOOL:
            suspects = [*suspects, self._device.name]
        self.tool = " + ".join(suspects) or None

    def fingerprint(self) -> str:
        options = [self._device and str(self._device), self._tolerance, self._robust]
        digests = [fingerprint_of(self._template.text), self._inputs_digest()]
        return json.dumps(["through", *digests, *options])

    def command_for(self, module: Path) -> str:
        output = module.with_name(OUTPUT_FILE)
        command = self._template.standalone(module, output)
        if any(mark in command for mark in "|&;\n#"):
            command = f"({command}{chr(10) * ('#' in command)})"
        if self.learned.get("signature", "").startswith(INVALID_OUTPUT):
            flags = self.validator.words[1:] if self.validator else ()
            return f"{command} && {shlex.join(['spirv-val', *flags, str(output)])}"
        if self.keeps_defined:
            return f"{command} && {self._run_command(output, self._device, expect=module)}"
        if DEFINEDNESS in self.learned:
            runs = (self._run_command(each, self._device) for each in (module, output))
            return " && ".join([command, *runs])
        return command

    def describe(self) -> str:
        tool, signature = self._template.text, self.learned["signature"]
        on = f" on {self._device.name}" if self._device else ""
        if DEFINEDNESS not in self.learned:
            return f"{tool} fails with: {signature}"
        if self.learned["culprit"] == Culprit.DRIVER:
            return f"{signature}{on} for the output of {tool}, which the interpreter finds right"
        if self.learned["culprit"] == Culprit.UNKNOWN:
            return f"{signature}{on} after {tool}; the tool or the driver may be to blame"
        return f"{signature} from {tool}" + (
            f",{on} too" if on and signature in WRONG_OUTPUTS else ""
        )

    def _complaint(self, output: bytes) -> str | None:
        if self.validator:
            complaint = self.validator(output)
            if not complaint or "Invalid opcode" not in complaint:  # The tool may be newer than it.
                return complaint
        try:
            from_binary(output)
        except FormatError as error:
            return str(error)
        return None

    def _learn_comparing(self) -> None:
        if self.reference.start.status == "unsupported" and not self._device:
            raise UnsupportedError(
                f"the interpreter cannot run the module: {self.reference.start.reason}; "
                "to compare on a driver, add --vulkan"
            )
        self._learn_definedness()

    def _compare(
        self, trial: Trial, candidate: Candidate, output: bytes, finished: Finished
    ) -> Finding:
        from spirv_reducer.checks.differences import agreement, difference_from
        from spirv_reducer.checks.tool_output import interpret_like, lost_outputs, plan_like

        given, expected = self.reference.planned(candidate), self.reference.execution(candidate)
        try:
            planned = plan_like(output, given)
        except UnsupportedError as error:
            return Finding(finished, f"nothing was compared: the tool's output cannot run: {error}")
        culprit = Culprit.UNKNOWN
        if expected.status == "defined":
            if lost := lost_outputs(planned, given, expected):
                explanation = f"the tool's output lacks {lost[0]}, which its input writes"
                return Finding.failure(finished, LOST_OUTPUT, Culprit.TOOL, explanation)
            actual = interpret_like(planned, expected, self.reference.subgroup_size)
            if actual.status == "undefined":
                signature = f"{UNDEFINED_OUTPUT}: {actual.rule}"
                explanation = f"in the tool's output, {actual.reason}"
                return Finding.failure(finished, signature, Culprit.TOOL, explanation)
            wrong = difference_from(expected, actual, self._tolerance)
            if actual.status == "defined":
                culprit = Culprit.TOOL if wrong else Culprit.DRIVER
            if wrong and not self._device:
                return Finding.wrong(finished, wrong, culprit)
            if actual.reason and not self._device:
                cause = f"the interpreter cannot run the tool's output: {actual.reason}"
                return Finding(finished, f"nothing was compared: {cause}")
            if not self._device:
                return Finding(finished, agreement(expected, actual, "the input's results"))
        if not self._device:
            return Finding(finished, f"nothing was compared: {expected.reason}")
        return self._compare_on(self._device, trial, candidate, planned, culprit)

    def _compare_on(
        self, device: Device, trial: Trial, candidate: Candidate, planned: Planned, culprit: Culprit
    ) -> Finding:
        """`culprit` is who is to blame, by the interpreter, if the output goes wrong here."""
        from spirv_reducer.checks.differences import agreement, difference_between, difference_from

        before = self._run_on(trial, device, self.reference.planned(candidate))
        if before.outputs is None:
            return failed_reference(before, f"{device.name} fails on the tool's input")
        after = self._run_on(trial, device, planned)
        if after.outputs is None:
            return driver_failure(after, Culprit.UNKNOWN if culprit is Culprit.TOOL else culprit)
        finished = max(before.finished, after.finished, key=lambda each: each.seconds)
        expected = self.reference.execution(candidate)
        if expected.status != "defined":
            wrong = difference_between(before.outputs, after.outputs)
        else:
            wrong = difference_from(expected, after.outputs, self._tolerance)
            doubt = difference_from(expected, before.outputs, self._tolerance)
            if doubt and (not wrong or doubt.error >= wrong.error):
                summary = f"{device.name} is wrong about the tool's input; try --vulkan alone"
                return Finding(finished, summary, explanation=doubt.text)
        if wrong:
            return Finding.wrong(finished, wrong, culprit)
        return Finding(finished, agreement(before.outputs, after.outputs, "the input's results"))
