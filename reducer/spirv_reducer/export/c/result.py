"""`reproduce.c` for the folder of a reduction, or for `shrink export --c`."""

from pathlib import Path

from spirv_execution.interface.plan import UnsupportedError
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.building import build_check
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.failure import Culprit, Evidence
from spirv_reducer.checks.outcome import Verdict
from spirv_reducer.errors import UsageError
from spirv_reducer.export.c.reproducer import reproducer
from spirv_reducer.export.case import describe_failure
from spirv_reducer.options import Options
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.results import REPRODUCE_C
from spirv_reducer.results.files import require_not_input, write_atomically
from spirv_reducer.results.summary import Summary
from spirv_reducer.targets.validator import Validator


def result_program(
    check: Check, result: Candidate, evidence: Evidence | None, summary: Summary, timeout: float
) -> dict[str, bytes]:
    """The file for a `--vulkan` result, which the summary then lists.

    If a driver may be to blame and there is no file, the summary gets a caveat that says why.
    """
    if not check.failure or check.failure.culprit in (Culprit.TOOL, Culprit.NOBODY):
        return {}
    try:
        if not summary.minimal:  # It would hold a module and inputs that the report leaves out.
            raise UnsupportedError("the result is not minimal; shrink export --c writes one")
        about = describe_failure(summary.failure)
        text = reproducer(check, result, evidence, about, timeout)
    except UnsupportedError as error:
        summary.caveats.append(f"There is no {REPRODUCE_C}: {error}.")
        return {}
    summary.files.append(REPRODUCE_C)
    return {REPRODUCE_C: text.encode()}


def export_c(case: Case, variant: bytes, output: Path, options: Options) -> str:
    """Writes the program for what the case does on the device. Returns a remark on that."""
    require_not_input(output, [*case.files, *filter(None, [options.inputs])])
    check = build_check(options, case.facts)
    validator = Validator.chosen(options, check.device)
    if validator and (complaint := validator(variant)):
        raise validator.rejection("the module", complaint)
    check.take_inputs_of(case)
    check.prepare(variant, None if case.steps is None else case.module, validator)
    timeout, start = options.timeout or check.first_timeout, Candidate(variant)
    with lone_trial(variant, timeout) as trial:
        outcome = check.run_start(trial)
    if outcome.verdict is Verdict.CANNOT_TELL:
        raise UsageError(f"cannot write a program: {outcome.summary}")
    if check.failure and check.failure.culprit is Culprit.NOBODY:
        raise UsageError(f"cannot write a program. {check.failure.caveat}")
    about = describe_failure(check.describe()) if check.failure else ""
    try:
        text = reproducer(check, start, check.evidence(start), about, timeout)
    except UnsupportedError as error:
        raise UsageError(f"cannot write a program: {error}") from error
    write_atomically(output, text.encode())
    return about or f"The device shows no bug, so the program should pass: {outcome.summary}."
