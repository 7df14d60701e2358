"""One reduction from start to end: first checks, search, last check and report."""

import shlex
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import attrs

from spirv_ir import count_instructions
from spirv_reducer import results
from spirv_reducer.case.formats import is_archive
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Variant
from spirv_reducer.checks.check import Check
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.errors import NotInterestingError, UsageError
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stopped, StopReason
from spirv_reducer.reduction.best import Best
from spirv_reducer.reduction.caveats import note_caveats
from spirv_reducer.reduction.controls import FailsOnEveryModuleError, require_some_module_passes
from spirv_reducer.reduction.finished import take_over_if_finished
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.reduction.searching import search_and_confirm
from spirv_reducer.results.files import write_atomically
from spirv_reducer.results.saving import open_results
from spirv_reducer.results.summary import State
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.sequence.omissions import omissions
from spirv_transformations.replay import ReplayError


def run_reduction(
    case: Case, check: Check, output: Path | None, options: Options, observer: Observer
) -> Best:
    """Reduce a case. With an `output` folder, each gain is saved there, and a rerun resumes."""
    check.take_inputs_of(case)
    while True:
        best = _reduce(case, check, output, options, observer)
        left = None if options.max_checks is None else options.max_checks - best.summary.checks
        if best.stop_reason is not StopReason.ONLY_SLOW or left == 0:
            return best
        # The verdict log lengthens the next run's timeouts.
        observer.notice(f"Starting afresh with longer timeouts: {best.stop_reason}.")
        options = attrs.evolve(options, max_checks=left)


def _reduce(
    case: Case, check: Check, output: Path | None, options: Options, observer: Observer
) -> Best:
    with ExitStack() as stack:
        writer = stack.enter_context(open_results(output, case, options.inputs)) if output else None
        log = output / results.VERDICT_LOG if output else None
        oracle = Oracle(check, options, log, case.digest, observer.checked)
        candidates = None if case.steps is None else Candidates(case.replayer())
        start = oracle.stop.call(lambda: _start(case, candidates, observer))
        best = Best(start, oracle, writer, observer)
        stack.enter_context(oracle)
        check.references.on_search = partial(_note_search, oracle, observer)
        observer.resuming(oracle.statistics.earlier_checks, oracle.log.changed)
        _check_start(best, case, output)
        _describe_run(best, case, options)
        if options.then_module and not _can_reduce_module(check, observer):
            options = attrs.evolve(options, then_module=False)
        if writer and writer.earlier_summary and oracle.log.changed and case.steps is None:
            # A mistyped command must not replace another one's result.
            require_some_module_passes(oracle, _given_module(case))
        best.resume(options.then_module)
        try:
            if not take_over_if_finished(best):
                search_and_confirm(best, candidates, options, output or Path())
                require_some_module_passes(oracle, _given_module(case))
        except FailsOnEveryModuleError:
            if writer:
                writer.discard()
            raise
        except Stopped as stop:
            _note_stop(best, stop)
        except KeyboardInterrupt:  # Only the Python API leaves Ctrl-C to raise this.
            _note_stop(best, Stopped(StopReason.SIGINT))
            _conclude(best, case)
            raise
        _conclude(best, case)
        return best


def _note_search(oracle: Oracle, observer: Observer, done: float) -> None:
    oracle.stop.raise_if_stopped()
    observer.searching(done)


def _given_module(case: Case) -> Path:
    return case.files[0] if case.files else Path(results.VARIANT)


def _note_stop(best: Best, stop: Stopped) -> None:
    best.stop_reason, best.summary.stop_reason = stop.reason, str(stop)
    best.summary.state = State.STOPPED


def _conclude(best: Best, case: Case) -> None:
    if case.steps is not None:  # An interrupted search may have left its replayer half done.
        best.summary.omissions = omissions(Candidates(case.replayer()), best.variant, best.oracle)
    best.save()
    note_caveats(best)
    if best.writer:  # after a save, so that a fault in the report cannot cost the result
        from spirv_reducer.reduction.reporting import write_report

        write_report(best, case)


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
    summary.part = case.part or None
    summary.shrink_command, summary.options = options.command_line, options.given()
    if oracle.validator:
        summary.validator_command = shlex.join(["spirv-val", *oracle.validator.words[1:]])
    if case.steps is not None:
        summary.original_instructions = count_instructions(case.module)
        summary.recorded_steps = len(case.steps)
    if best.writer:
        folder = Path(options.as_shown(best.writer.path.absolute()))
        summary.check_command = oracle.check.command_for(folder / results.variant_name(case.module))
        summary.directory = options.as_shown(Path.cwd())


def _check_start(best: Best, case: Case, output: Path | None) -> None:
    name = results.REJECTED_ARCHIVE if is_archive(case.module) else results.REJECTED_START
    kept_at = (output or Path()) / name
    try:
        best.oracle.start(best.start.binary, None if case.steps is None else case.module, kept_at)
    except NotInterestingError:
        if output and best.oracle.check.command_for(kept_at):  # The error names this file.
            write_atomically(kept_at, best.start.binary)
            inputs = best.oracle.check.saved_inputs(best.start.candidate)
            if inputs:
                write_atomically(output / results.REJECTED_INPUTS, inputs)
        raise


def _can_reduce_module(check: Check, observer: Observer) -> bool:
    is_wrong_result = check.failure is not None and check.failure.is_wrong_result
    if skips := is_wrong_result and not check.keeps_defined:
        observer.notice(
            "Skipping --then-module: the failure is a wrong result, and this check cannot tell "
            "the right result of a module that has changed its meaning."
        )
    return not skips
