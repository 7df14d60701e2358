"""The best results of a run so far, with a summary that is kept current."""

import time
from collections.abc import Callable, Mapping

import attrs

from spirv_reducer import results
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.flakiness import miss_rate
from spirv_reducer.engine.oracle import Oracle
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.process.stopping import StopReason, interruptions
from spirv_reducer.reduction.observer import Observer, Progress
from spirv_reducer.results.saving import ResultWriter
from spirv_reducer.results.summary import Gain, Size, Summary
from spirv_reducer.signatures.signature import reported_in

_STEPS_SAVED_AT_ONCE = 5000


class Best:
    """Saves each gain, if there is a `writer`, and tells the observer of it."""

    def __init__(
        self, start: Variant, oracle: Oracle, writer: ResultWriter | None, observer: Observer
    ) -> None:
        self.start = self.variant = start
        self.minimal_module: Variant | None = None
        """What `--then-module` made of the variant."""
        self.summary = Summary(start=Size.of(start), result=Size.of(start))
        self.stop_reason: StopReason | None = None
        self.oracle = oracle
        self.writer = writer
        self._observer = observer
        self.problems: list[ReductionProblem] = []

    @property
    def smallest(self) -> Variant:
        return self.minimal_module or self.variant

    @property
    def signature(self) -> str | None:
        """A script has no signature, but may print a crash report that has."""
        return self.summary.signature or reported_in(self.summary.output)

    def resume(self, then_module: bool) -> None:
        """Take over what an earlier run saved, so that retracing its search never undoes that."""
        self._note_gain(self.start)
        self.variant = self._earlier(results.variant_name(self.start.binary)) or self.start
        if then_module and self.variant is not self.start:
            self.minimal_module = self._earlier(results.MINIMAL_MODULE)
        self.save()

    def return_to_start(self) -> None:
        """Give up all gains, since they led to another failure."""
        self.variant, self.minimal_module = self.start, None
        self.summary.history.clear()
        self._note_gain(self.start)
        self.save()

    def problem(self, start: Variant, keep: Callable[[Variant], None]) -> ReductionProblem:
        """A problem for a search, whose gains go to `keep_variant` or `keep_module`."""

        def gained(variant: Variant) -> None:
            self._note_gain(variant)
            keep(variant)
            self.oracle.expect_result(self.smallest.candidate)

        keep(start)
        problem = ReductionProblem(self.oracle, start, gained)
        if self.problems:  # All the searches of a run are counted together.
            problem.passes = self.problems[-1].passes
        self.problems.append(problem)
        return problem

    def keep_variant(self, variant: Variant) -> None:
        if variant.replaces(self.variant) and variant is not self.variant:
            if self.writer and len(variant.steps or ()) > _STEPS_SAVED_AT_ONCE:
                self.writer.encode_steps(variant)  # If this is cut short, a rerun finds the gain.
            if variant.binary != self.variant.binary:
                self.minimal_module = None
            self.variant = variant
            self.save()

    def keep_module(self, module: Variant) -> None:
        if self.minimal_module is None or module.replaces(self.minimal_module):
            self.minimal_module = module
            self.save()

    def save(self, reports: Mapping[str, bytes] | None = None) -> None:
        if not reports:
            self._update_summary()
        if self.writer:
            with interruptions(allowed=False):
                variant = self.variant
                inputs = variant.inputs or self.oracle.check.saved_inputs(variant.candidate)
                self.writer.save(variant, self.minimal_module, self.summary, inputs, reports)

    def _earlier(self, name: str) -> Variant | None:
        if not (self.writer and (earlier := self.writer.earlier(name))):
            return None
        forms = attrs.evolve(earlier, inputs=self.writer.earlier_inputs()), earlier
        if self.oracle.log.has_other_rules:  # Its verdicts are void, so the result is checked anew.
            has_own_inputs = self.oracle.check.keeps_defined and self.start.steps is None
            self.oracle.ask(forms[not has_own_inputs].candidate)
        return next((each for each in forms if self.oracle.known(each.candidate)), None)

    def _note_gain(self, variant: Variant) -> None:
        passes = self.problems[-1].passes if self.problems else {}
        checks = 1 + sum(each.checks for each in passes.values())
        size = Size.of(variant)
        self.summary.history.append(Gain(checks, size.instructions, size.steps))
        current_pass = self.problems[-1].current_pass if self.problems else "start"
        self._observer.gained(Progress(size.instructions, size.steps, current_pass))

    def _update_summary(self) -> None:
        summary, oracle, statistics = self.summary, self.oracle, self.oracle.statistics
        summary.result = Size.of(self.variant)
        summary.kinds = [step.kind for step in self.variant.steps or ()]
        module = self.minimal_module
        summary.minimal_module_instructions = module.instructions if module else None
        check, options = oracle.check, oracle.options
        defined = ", for a module that is defined on its inputs" * options.keep_defined
        summary.failure = check.describe() + defined
        summary.signature = check.failure.signature if check.failure else None
        summary.site = str(site) if (site := oracle.sites.of_start) else None
        outcome, first = (oracle.outcome(each.candidate) for each in (self.variant, self.start))
        summary.output = outcome.output if outcome else ""
        summary.wrong_value = outcome.wrong_value if outcome else None
        changed = options.differs and not options.exact and first and first.output != summary.output
        summary.start_output = first.output if first and changed else None
        summary.checks, summary.earlier_checks = statistics.checks, statistics.earlier_checks
        summary.cache_hits, summary.invalid_candidates = statistics.cache_hits, statistics.invalid
        summary.timeouts, summary.contradictions = statistics.timeouts, oracle.log.contradictions
        summary.retries, summary.miss_rate = oracle.retries, miss_rate(oracle.log.histories())
        summary.replay_errors = sum(problem.errors for problem in self.problems)
        if self.problems:
            summary.passes = self.problems[-1].passes
        summary.seconds_in_checks = round(statistics.seconds_in_checks, 3)
        summary.seconds = round(time.monotonic() - statistics.began, 3)
