"""`--through`: a shell command that turns one module into another."""

from spirv_ir import FormatError, from_binary
from spirv_ir.limits import MAX_MODULE_BYTES
from spirv_reducer.case.loading import read_file
from spirv_reducer.errors import UsageError
from spirv_reducer.process.trial import SHELL, Trial
from spirv_reducer.signatures.messages import generalise
from spirv_reducer.signatures.signature import WRONG_OUTPUTS
from spirv_reducer.signatures.site import Site
from spirv_reducer.targets.command import failure_of
from spirv_reducer.targets.executables import fingerprint_of
from spirv_reducer.targets.target import (
    Cause,
    Compiled,
    Crashed,
    Inconclusive,
    Observation,
    Planner,
    Target,
)
from spirv_reducer.targets.template import Template
from spirv_reducer.targets.tracing import trace
from spirv_reducer.targets.validator import Validator, lacks_opcode

NO_OUTPUT, INVALID_OUTPUT = "no output", "invalid output"
UNDEFINED_OUTPUT, LOST_OUTPUT = "undefined output", "lost output"
OVERLONG_LOOP, WRONG_BUILT_IN = "overlong loop", "wrong built-in output"
OUTPUT_FILE = "tool-output.spv"


def is_about_output(signature: str) -> bool:
    """Whether only a look at a tool's output shows this failure."""
    return signature.startswith((NO_OUTPUT, INVALID_OUTPUT)) or is_about_meaning(signature)


def is_about_meaning(signature: str) -> bool:
    """Whether only a run of a module shows this failure."""
    return signature.startswith(
        (UNDEFINED_OUTPUT, LOST_OUTPUT, OVERLONG_LOOP, WRONG_BUILT_IN, *WRONG_OUTPUTS)
    )


class Tool(Target):
    template: Template

    def __init__(
        self, command: str, validator: Validator | None, options: str | None = None
    ) -> None:
        self.template = Template(command, options)
        self.name = self.template.text
        self.validator = validator
        if not self.template.has_output:
            raise UsageError(f"cannot tell where '{command}' puts its output: write {{out}}")

    def observe(self, trial: Trial, plan: Planner) -> Observation:
        path = trial.tmp.with_name(OUTPUT_FILE)
        path.unlink(missing_ok=True)
        finished = trial.run([SHELL, "-c", self._command(trial)])
        if failure := failure_of(self.name, finished):
            return failure
        if path.is_file() and path.stat().st_size > MAX_MODULE_BYTES:
            reason = f"the tool's output is past the limit of {MAX_MODULE_BYTES >> 20} MiB"
            return Inconclusive(Cause.NOT_COMPARED, f"nothing was compared: {reason}")
        if not (path.is_file() and (output := read_file(path))):
            return Crashed(NO_OUTPUT)
        if complaint := self._complaint(output):
            signature = f"{INVALID_OUTPUT}: {generalise(complaint.splitlines()[0])}"
            return Crashed(signature, explanation=complaint, module=output)
        return Compiled(output)

    def trace(self, trial: Trial) -> Site | None:
        return trace(self._command(trial), trial)

    def fingerprint(self) -> str:
        return f"through {fingerprint_of(self.name)}{self.template.fingerprint()}"

    def _command(self, trial: Trial) -> str:
        return self.template.fill(
            trial.module, trial.tmp.with_name(OUTPUT_FILE), trial.tool_options
        )

    def _complaint(self, output: bytes) -> str | None:
        if self.validator:
            complaint = self.validator(output)
            if not complaint or not lacks_opcode(complaint):  # The tool may be newer than it.
                return complaint
        try:
            from_binary(output)
        except FormatError as error:
            return str(error)
        return None
