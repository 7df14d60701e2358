"""Running the searches of a reduction, and again with retries if the check turns out flaky."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from spirv_reducer.case.variant import Variant
from spirv_reducer.engine import flakiness
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.reduction.best import Best
from spirv_reducer.reduction.options import Options
from spirv_reducer.results.summary import State
from spirv_reducer.sequence import reduce_sequence
from spirv_reducer.sequence.candidates import Candidates


def search_and_confirm(
    best: Best, candidates: Candidates | None, options: Options, folder: Path
) -> None:
    oracle = best.oracle
    if candidates and options.check_original:
        oracle.check_original(candidates.original.binary, folder / "original.spv")
        best.summary.original_passes = oracle.known(candidates.original.binary) is False
    oracle.stop.call(partial(_search, best, best.start, candidates, options))
    confirmed = oracle.confirm(best.smallest.candidate)
    while _raise_retries(best) and (confirmed := oracle.confirm(best.smallest.candidate)):
        # A miss only ever leaves too much, so the search can go on from its result.
        oracle.stop.call(partial(_search, best, best.variant, candidates, options))
        confirmed = oracle.confirm(best.smallest.candidate)
    best.summary.state = State.MINIMAL if confirmed else State.UNCONFIRMED


def _raise_retries(best: Best) -> bool:
    """Whether the check misses so often that the search must run again with more retries."""
    oracle = best.oracle
    if oracle.settings.retries:
        return False
    refused = [variant for problem in best.problems for variant in problem.refused]
    for variant in flakiness.doubtful(refused, best.variant)[: flakiness.MOST_DOUBTED]:
        if not oracle.log.contradictions:
            oracle.check_again(variant.candidate)
    rate = flakiness.miss_rate(oracle.log.histories())
    if rate is None or flakiness.retries_for(rate) <= oracle.retries:
        return False
    oracle.retries = flakiness.retries_for(rate)
    return True


def _search(best: Best, start: Variant, candidates: Candidates | None, options: Options) -> None:
    if candidates is None:
        _reduce(best, start, best.keep_variant, partial(_reduce_module, best, options))
        return

    def reduce_steps(problem: ReductionProblem) -> None:
        reduce_sequence(problem, candidates, options.strategy, options.whole_steps)

    _reduce(best, start, best.keep_variant, reduce_steps)
    if options.then_module:
        variant = Variant(best.variant.binary)
        _reduce(best, variant, best.keep_module, partial(_reduce_module, best, options))


def _reduce(
    best: Best,
    start: Variant,
    keep: Callable[[Variant], None],
    search: Callable[[ReductionProblem], None],
) -> None:
    search(problem := best.problem(start, keep))
    saved = best.variant if keep == best.keep_variant else best.smallest
    if saved.size < problem.best.size:  # An earlier run took another path, and got further.
        search(best.problem(saved, keep))


def _reduce_module(best: Best, options: Options, problem: ReductionProblem) -> None:
    check, skip = best.oracle.check, options.skipped_passes
    # Most runs never need the many passes.
    if check.keeps_defined:
        from spirv_reducer.module.defined import reduce_defined_module

        reduce_defined_module(problem, check.reference, skip, best.start.steps is None)
    else:
        from spirv_reducer.module import reduce_module

        reduce_module(problem, skip, options.only_function, options.settings.validate)
