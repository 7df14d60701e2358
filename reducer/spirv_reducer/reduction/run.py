"""One reduction from start to end: first checks, search, last check and report."""

import shlex
from contextlib import ExitStack, suppress
from pathlib import Path

from spirv_ir import count_instructions
from spirv_reducer import results
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Variant
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.signature import WRONG_OUTPUTS
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.errors import NotInterestingError, UsageError
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.reduction.best import Best
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.reduction.options import Options
from spirv_reducer.results.files import write_atomically
from spirv_reducer.results.saving import open_results
from spirv_reducer.results.summary import State
from spirv_reducer.sequence import reduce_sequence
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.sequence.omissions import omissions
from spirv_transformations.replay import ReplayError


def run_reduction(
    case: Case, check: Check, output: Path | None, options: Options, observer: Observer
) -> Best:
    """Reduce a case. With an `output` folder, each gain is saved there, and a rerun resumes."""
    with ExitStack() as stack:
        writer = stack.enter_context(open_results(output, case)) if output else None
        log = output / results.VERDICT_LOG if output else None
        oracle = Oracle(check, options.settings, log, case.digest, observer.checked)
        candidates = None if case.steps is None else Candidates(case.replayer())
        best = Best(_start(case, candidates, observer), oracle, writer, observer)
        _describe_run(best, case, options)
        stack.enter_context(oracle)
        observer.resuming(oracle.statistics.earlier_checks, oracle.log.changed)
        _check_start(best, case, output)
        then_module = options.then_module and _can_reduce_module(check, observer)
        best.resume(then_module)
        try:
            if candidates:
                _reduce_recording(best, candidates, options, output or Path())
            if then_module or not candidates:
                _reduce_module(best, options)
            confirmed = oracle.confirm((best.minimal_module or best.variant).binary)
            best.summary.state = State.MINIMAL if confirmed else State.UNCONFIRMED
        except Stopped as stop:
            best.summary.state, best.summary.stop_reason = State.STOPPED, stop.reason
        if candidates:
            best.summary.omissions = omissions(candidates, best.variant, oracle)
        best.save()
        if writer:  # after the last save, so that a fault in the report cannot cost the result
            _write_report(best, case)
        return best


def _start(case: Case, candidates: Candidates | None, observer: Observer) -> Variant:
    if case.steps is None or candidates is None:
        return Variant(case.module)
    observer.ignored_facts(candidates.replayer.ignored_facts)
    try:
        start = candidates.build(case.steps)
    except ReplayError as error:
        raise UsageError(f"{case.files[0] if case.files else 'the recording'}: {error}") from error
    observer.replayed(len(start.steps or ()), len(case.steps))
    return start


def _describe_run(best: Best, case: Case, options: Options) -> None:
    summary, oracle = best.summary, best.oracle
    summary.shrink_command = options.command
    if oracle.validator:
        summary.validator_command = shlex.join(["spirv-val", *oracle.validator.words[1:]])
    if case.steps is not None:
        summary.original_instructions = count_instructions(case.module)
        summary.recorded_steps = len(case.steps)
    if best.writer:
        folder = options.shown_output or best.writer.path.absolute()
        summary.check_command = oracle.check.command_for(folder / results.VARIANT)
        summary.directory = str(options.shown_directory or Path.cwd())


def _check_start(best: Best, case: Case, output: Path | None) -> None:
    kept_at = (output or Path()) / results.REJECTED_START
    try:
        best.oracle.start(best.start.binary, None if case.steps is None else case.module, kept_at)
    except NotInterestingError:
        if best.summary.check_command:  # The error tells the user to run it on this file.
            write_atomically(kept_at, best.start.binary)
        raise


def _can_reduce_module(check: Check, observer: Observer) -> bool:
    if is_wrong_result := check.learned.get("signature") in WRONG_OUTPUTS:
        observer.notice(
            "Skipping --then-module: the failure is a wrong result, and a module that has "
            "lost its meaning has no right one."
        )
    return not is_wrong_result


def _reduce_recording(best: Best, candidates: Candidates, options: Options, folder: Path) -> None:
    if options.check_original:
        best.oracle.check_original(candidates.original.binary, folder / "original.spv")
        best.summary.original_passes = best.oracle.known(candidates.original.binary) is False
    problem = best.problem(best.start, best.keep_variant)
    reduce_sequence(problem, candidates, options.strategy, options.whole_steps)


def _reduce_module(best: Best, options: Options) -> None:
    from spirv_reducer.module import reduce_module  # most runs never need its many passes

    if best.start.steps is None:
        problem = best.problem(best.start, best.keep_variant)
    else:
        problem = best.problem(Variant(best.variant.binary), best.keep_module)
    reduce_module(problem, options.skipped_passes, options.only_function, options.settings.validate)


def _write_report(best: Best, case: Case) -> None:
    from spirv_reducer import report

    check = best.oracle.check
    best.summary.tools = report.tool_versions(check, best.oracle.validator)
    outputs = []
    with suppress(Stopped):  # After a signal, the variant cannot be run again.
        outputs = check.compared_outputs(case.module, best.variant.binary)
    best.save(report.render(case, best.variant, best.minimal_module, best.summary, outputs))
