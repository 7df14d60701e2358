"""One reduction from start to end: first checks, search, last check, and saving all along."""

import shlex
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import attrs

from spirv_ir import count_instructions
from spirv_reducer import results
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Variant
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.signature import WRONG_OUTPUTS
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.engine.settings import Settings
from spirv_reducer.errors import ShrinkError, UsageError
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.reduction.observer import Observer, Progress
from spirv_reducer.results.files import ResultFolder, write_atomically
from spirv_reducer.results.saving import Results, require_free
from spirv_reducer.results.summary import Gain, Size, State, Summary
from spirv_reducer.sequence import Strategy, reduce_sequence
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.sequence.omissions import omissions
from spirv_transformations.replay import ReplayError


@attrs.frozen(kw_only=True)
class Options:
    settings: Settings = attrs.Factory(Settings)
    strategy: Strategy = Strategy.BISECT
    whole_steps: bool = False
    """Only delete steps, and edit none."""
    then_module: bool = False
    skipped_passes: tuple[str, ...] = ()
    only_function: int = 0
    check_original: bool = True
    command: str | None = None
    """The command line that repeats this reduction, for the report."""
    shown_directory: Path | None = None
    shown_output: Path | None = None
    """For the report's commands, if the user knows these two folders by other paths."""


@attrs.frozen
class Result:
    variant: Variant
    minimal_module: Variant | None
    """What `then_module` made of the variant."""
    summary: Summary


def run_reduction(
    case: Case, check: Check, output: Path | None, options: Options, observer: Observer
) -> Result:
    """Reduce a case. With an `output` folder, each gain is saved there, and a rerun resumes."""
    began = time.monotonic()
    candidates = None if case.steps is None else Candidates(case.replayer())
    start = _start(case, candidates, observer)
    with ExitStack() as stack:
        saved, settings = None, options.settings
        if output:
            require_free(output, case.files)
            stack.callback(_remove_if_empty, output)
            saved = Results(stack.enter_context(ResultFolder(output)), case)
            settings = attrs.evolve(settings, log=output / results.VERDICT_LOG)
        oracle = stack.enter_context(Oracle(check, settings, case.digest, observer.checked))
        return _Run(case, candidates, start, oracle, saved, options, observer, began).run()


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


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


class _Run:
    def __init__(
        self,
        case: Case,
        candidates: Candidates | None,
        start: Variant,
        oracle: Oracle,
        saved: Results | None,
        options: Options,
        observer: Observer,
        began: float,
    ) -> None:
        self._case = case
        self._candidates = candidates
        self._oracle = oracle
        self._saved = saved
        self._options = options
        self._observer = observer
        self._began = began
        self._start = self._variant = start
        self._then_module = options.then_module
        self._minimal_module: Variant | None = None
        self._referees: list[ReductionProblem] = []
        self._summary = Summary(
            start=Size.of(start), result=Size.of(start), shrink_command=options.command
        )
        if oracle.validator:
            self._summary.validator_command = shlex.join(["spirv-val", *oracle.validator.words[1:]])
        if case.steps is not None:
            self._summary.original_instructions = count_instructions(case.module)
            self._summary.recorded_steps = len(case.steps)

    def run(self) -> Result:
        self._check_start()
        summary = self._summary
        try:
            self._check_original()
            self._search()
            final = self._minimal_module or self._variant
            summary.state = (
                State.MINIMAL if self._oracle.confirm(final.binary) else State.UNCONFIRMED
            )
        except Stopped as stop:
            summary.state, summary.stop_reason = State.STOPPED, stop.reason
        if self._candidates:
            summary.omissions = omissions(self._candidates, self._variant, self._oracle)
        self._save()
        self._report()
        return Result(self._variant, self._minimal_module, summary)

    def _check_start(self) -> None:
        oracle, saved = self._oracle, self._saved
        self._observer.resuming(oracle.statistics.earlier_checks, oracle.changed)
        original = None if self._case.steps is None else self._case.module
        kept_at = (saved.path if saved else Path()) / results.REJECTED_START
        try:
            oracle.start(self._start.binary, original, kept_at)
        except ShrinkError as error:
            if saved and results.REJECTED_START in str(error):
                write_atomically(kept_at, self._start.binary)
            raise
        self._note_gain(self._start)
        if self._then_module and oracle.check.learned.get("signature") in WRONG_OUTPUTS:
            self._then_module = False
            self._observer.notice(
                "Skipping --then-module: the failure is a wrong result, and a module that has "
                "lost its meaning has no right one."
            )
        # The search starts again from the verdict log, and must not undo what is saved meanwhile.
        self._variant = self._earlier(results.VARIANT) or self._start
        if self._then_module and self._variant is not self._start:
            self._minimal_module = self._earlier(results.MINIMAL_MODULE)
        self._save()

    def _earlier(self, name: str) -> Variant | None:
        earlier = self._saved.earlier(name) if self._saved else None
        return earlier if earlier and self._oracle.known(earlier.binary) else None

    def _check_original(self) -> None:
        if self._candidates and self._options.check_original:
            path = self._saved.path / "original.spv" if self._saved else Path("original.spv")
            original = self._candidates.original.binary
            self._oracle.check_original(original, path)
            self._summary.original_passes = self._oracle.known(original) is False

    def _search(self) -> None:
        options = self._options
        if self._candidates:
            referee = self._referee(self._start, self._keep_variant)
            reduce_sequence(referee, self._candidates, options.strategy, options.whole_steps)
            if self._then_module:
                self._reduce_module(Variant(self._variant.binary), self._keep_module)
        else:
            self._reduce_module(self._start, self._keep_variant)

    def _reduce_module(self, start: Variant, keep: Callable[[Variant], None]) -> None:
        from spirv_reducer.module import reduce_module  # most runs never need its many passes

        keep(start)
        reduce_module(
            self._referee(start, keep),
            skip=self._options.skipped_passes,
            only_function=self._options.only_function,
            keep_valid=self._options.settings.validate,
        )

    def _referee(self, start: Variant, keep: Callable[[Variant], None]) -> ReductionProblem:
        def gained(variant: Variant) -> None:
            self._note_gain(variant)
            keep(variant)

        self._referees.append(ReductionProblem(self._oracle, start, gained))
        return self._referees[-1]

    def _keep_variant(self, variant: Variant) -> None:
        if variant.size <= self._variant.size and variant is not self._variant:
            if variant.binary != self._variant.binary:
                self._minimal_module = None
            self._variant = variant
            self._save()

    def _keep_module(self, module: Variant) -> None:
        if self._minimal_module is None or module.size <= self._minimal_module.size:
            self._minimal_module = module
            self._save()

    def _note_gain(self, variant: Variant) -> None:
        checks = 1 + sum(each.checks for r in self._referees for each in r.passes.values())
        size = Size.of(variant)
        self._summary.history.append(Gain(checks, size.instructions, size.steps))
        current_pass = self._referees[-1].current_pass if self._referees else "start"
        self._observer.gained(Progress(size.instructions, size.steps, current_pass))

    def _save(self) -> None:
        self._update_summary()
        if self._saved:
            self._saved.save(self._variant, self._minimal_module, self._summary)

    def _report(self) -> None:
        """Comes after the last save, so that nothing that goes wrong here can cost the result."""
        if self._saved is None:
            return
        from spirv_reducer import report

        check, variant, module = self._oracle.check, self._variant, self._minimal_module
        self._summary.tools = report.tool_versions(check, self._oracle.validator)
        outputs = []
        with suppress(Stopped):  # After a signal, the variant cannot be run again.
            outputs = check.compared_outputs(self._case.module, variant.binary)
        files = report.render(self._case, variant, module, self._summary, outputs)
        self._saved.save(variant, module, self._summary, files)

    def _update_summary(self) -> None:
        summary, oracle = self._summary, self._oracle
        summary.result = Size.of(self._variant)
        summary.kinds = [step.kind for step in self._variant.steps or ()]
        module = self._minimal_module
        summary.minimal_module_instructions = module.instructions if module else None
        summary.failure = oracle.check.describe()
        summary.signature = oracle.check.learned.get("signature")
        outcome = oracle.outcome(self._variant.binary)
        summary.output = outcome.output if outcome else ""
        if self._saved:
            folder = self._options.shown_output or self._saved.path.absolute()
            summary.check_command = oracle.check.command_for(folder / results.VARIANT)
            summary.directory = str(self._options.shown_directory or Path.cwd())
        summary.note_effort(oracle.statistics, self._referees)
        summary.seconds = round(time.monotonic() - self._began, 3)
