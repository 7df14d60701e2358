"""`--through`: a shell command that turns one module into another."""

from spirv_ir import FormatError, from_binary
from spirv_reducer.case.loading import read_file
from spirv_reducer.errors import UsageError
from spirv_reducer.process.runner import SHELL, Trial
from spirv_reducer.signatures.messages import generalise
from spirv_reducer.signatures.site import Site
from spirv_reducer.targets.command import failure_of
from spirv_reducer.targets.executables import fingerprint_of
from spirv_reducer.targets.target import Compiled, Crashed, Observation, Planner, Target
from spirv_reducer.targets.template import Template
from spirv_reducer.targets.tracing import trace
from spirv_reducer.targets.validator import Validator, lacks_opcode

NO_OUTPUT, INVALID_OUTPUT = "no output", "invalid output"
OUTPUT_FILE = "tool-output.spv"


class Tool(Target):
    def __init__(self, command: str, validator: Validator | None) -> None:
        self.template = Template(command)
        self.name = self.template.text
        self.validator = validator
        if not self.template.has_output:
            raise UsageError(f"cannot tell where '{command}' puts its output: write {{out}}")

    def observe(self, trial: Trial, plan: Planner) -> Observation:
        path = trial.tmp.with_name(OUTPUT_FILE)
        path.unlink(missing_ok=True)
        finished = trial.run([SHELL, "-c", self.template.fill(trial.module, path)])
        if failure := failure_of(self.name, finished):
            return failure
        if not (path.is_file() and (output := read_file(path))):
            return Crashed(NO_OUTPUT)
        if complaint := self._complaint(output):
            signature = f"{INVALID_OUTPUT}: {generalise(complaint.splitlines()[0])}"
            return Crashed(signature, explanation=complaint, module=output)
        return Compiled(output)

    def trace(self, trial: Trial) -> Site | None:
        return trace(self.template.fill(trial.module, trial.tmp.with_name(OUTPUT_FILE)), trial)

    def fingerprint(self) -> str:
        return f"through {fingerprint_of(self.name)}"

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
