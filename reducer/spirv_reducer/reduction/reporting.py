"""Gathering what a report needs when a run ends, and saving the report."""

import math
from contextlib import suppress
from pathlib import Path

import attrs

from spirv_execution.interface.input_file import parse_inputs
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import UnsupportedError
from spirv_ir import from_binary, to_text
from spirv_reducer import results
from spirv_reducer.case.formats import is_archive
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.failure import Evidence
from spirv_reducer.errors import UsageError
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.reduction.best import Best
from spirv_reducer.reduction.neighbours import neighbours_of
from spirv_reducer.reduction.other_failures import other_failures
from spirv_reducer.report.reduction import render
from spirv_reducer.report.reproduction import reproduction
from spirv_reducer.report.tools import tool_versions
from spirv_reducer.report.wrong_result import Exhibit
from spirv_reducer.results.privacy import Redactor, without_folders
from spirv_reducer.results.summary import State, Summary
from spirv_reducer.targets.programs import programs_named, programs_of
from spirv_reducer.targets.tool_options import parse_options

_MOST_INSTRUCTIONS_AFTER_STOP = 20_000


def write_report(best: Best, case: Case) -> None:
    check, summary = best.oracle.check, best.summary
    modules = {results.VARIANT_TEXT: best.variant, results.MINIMAL_TEXT: best.minimal_module}
    longest = _MOST_INSTRUCTIONS_AFTER_STOP if summary.state is State.STOPPED else math.inf
    files = {
        name: _assembly(module.binary)
        for name, module in modules.items()
        if module and module.instructions <= longest and not is_archive(module.binary)
    }
    name = results.MINIMAL_MODULE if best.minimal_module else results.variant_name(case.module)
    files |= _what_the_search_saw(best)
    if summary.tool_options is not None:
        check.tool_options = parse_options(" ".join(summary.tool_options))
    command = check.command_for(Path(name)) or ""
    programs = programs_of(command)
    summary.tools = tool_versions(check, programs, best.oracle.validator)
    summary.programs = programs_named(best.oracle.options.command or "")
    summary.tool = check.culprit_name() or programs.under_test
    redact = Redactor(best.oracle.options.command or command, scripts=programs.scripts.values())
    if command:
        summary.reproduce_command, script = reproduction(command, programs, redact)
        if script:
            files[results.REPRODUCE] = script.encode(errors="surrogateescape")
    result, evidence = best.smallest, None
    with suppress(Stopped):  # After a signal, the variant cannot be run again.
        evidence = check.evidence(result.candidate)
    inputs = result.inputs or check.saved_inputs(result.candidate)
    exhibit = Exhibit(
        name, result.binary, inputs, check.keeps_defined, check.failure, evidence or Evidence()
    )
    files |= _in_given_form(best, case, inputs)
    if best.oracle.options.vulkan:
        from spirv_reducer.export.c.result import result_program  # It loads NumPy.

        timeout = best.oracle.timeouts.limit
        files |= result_program(check, result.candidate, evidence, summary, timeout)
    shown = _for_sharing(summary, redact)
    best.save(files | render(case, best.variant, best.minimal_module, shown, exhibit))


def _what_the_search_saw(best: Best) -> dict[str, bytes]:
    """Notes the result's neighbours and the other failures, and returns the files of those."""
    assert best.writer
    summary, met = best.summary, [each.other_failures for each in best.problems]
    if best.problems and summary.minimal and best.smallest.steps is None:
        summary.neighbours = neighbours_of(best.smallest, best.problems[-1])
    summary.other_failures, files = other_failures(met or [best.writer.earlier_other_failures])
    return files


def _in_given_form(best: Best, case: Case, inputs: bytes) -> dict[str, bytes]:
    """The result as an Amber test or as several stages, if that is what the case came from."""
    if not (case.is_from_amber or case.is_stage):
        return {}
    from spirv_reducer.export.case import describe_failure, variant_amber  # These load NumPy.
    from spirv_reducer.export.stages import stage_files

    summary, module = best.summary, best.variant.binary
    given = parse_inputs(inputs) if inputs else Inputs()
    try:
        if case.is_stage:
            return stage_files(module, given)
        about, budget = describe_failure(summary.failure), best.oracle.options.budget
        return {
            results.VARIANT_AMBER: variant_amber(module, given, about, summary.wrong_value, budget)
        }
    except (UsageError, UnsupportedError) as error:
        summary.caveats.append(f"The result is only a module, and not in the given form: {error}")
        return {}


def _for_sharing(summary: Summary, redact: Redactor) -> Summary:
    return attrs.evolve(
        summary,
        failure=without_folders(redact(summary.failure)),
        signature=summary.signature and redact(summary.signature),
        output=redact(summary.output),
        start_output=summary.start_output and redact(summary.start_output),
        tool_options=summary.tool_options and list(map(redact, summary.tool_options)),
        other_failures=[
            attrs.evolve(each, signature=redact(each.signature)) for each in summary.other_failures
        ],
        omissions=[attrs.evolve(each, detail=redact(each.detail)) for each in summary.omissions],
    )


def _assembly(binary: bytes) -> bytes:
    return to_text(from_binary(binary)).encode(errors="surrogateescape")
