"""Running the searches of a reduction, and again with retries if the check turns out flaky."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from spirv_reducer.case.formats import is_archive
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import FlakyCheckError, ReductionProblem
from spirv_reducer.options import Options
from spirv_reducer.reduction.best import Best
from spirv_reducer.reduction.tool_options import reduce_tool_options
from spirv_reducer.results.summary import State
from spirv_reducer.sequence import Strategy, reduce_sequence
from spirv_reducer.sequence.candidates import Candidates
from spirv_reducer.targets.template import Template
from spirv_reducer.targets.tool_options import options_text


def search_and_confirm(
    best: Best, candidates: Candidates | None, options: Options, folder: Path
) -> None:
    oracle = best.oracle
    oracle.sites.trace_start(oracle.stop)
    if options.keep_interface:
        _drop_results_with_other_interface(best)
    if candidates and options.check_original:
        oracle.check_original(candidates.original.binary, folder / "original.spv")
        best.summary.original_passes = oracle.known(candidates.original.binary) is False
    oracle.adapt_retries()  # The start may have been missed, or this run may be a resumed one.
    # Each further search retraces the last one, up to the first "no" that was a miss.
    while (confirmed := _search_and_confirm_once(best, candidates, options)) is None:
        pass
    best.summary.state = State.MINIMAL if confirmed else State.UNCONFIRMED


def _drop_results_with_other_interface(best: Best) -> None:
    """An earlier run in this folder may have been free to change the interface."""
    from spirv_reducer.module.interface import have_same_interface

    before, now = best.start.modules, best.variant.modules
    is_kept = (name in now and have_same_interface(own, now[name]) for name, own in before.items())
    if best.start.steps is None and not all(is_kept):
        best.return_to_start()
    if best.minimal_module and not have_same_interface(best.variant.binary, best.smallest.binary):
        best.minimal_module = None


def _search_and_confirm_once(
    best: Best, candidates: Candidates | None, options: Options
) -> bool | None:
    """Whether the result is confirmed, or None if the check turns out to need more retries,
    or the result to be another crash than the start's.
    """
    oracle, retries = best.oracle, best.oracle.retries
    try:
        oracle.stop.call(partial(_search, best, candidates, options))
        if oracle.sites.is_elsewhere(best.smallest.candidate, oracle.stop):
            best.return_to_start()
            return None
        if not oracle.log.is_confirmed(best.smallest.candidate):
            best.problems[-1].look_for_a_miss()
        if (template := oracle.check.template) and template.has_options:
            oracle.stop.call(partial(_reduce_tool_options, best, template))
    except FlakyCheckError:
        return None
    confirmed = oracle.confirm(best.smallest.candidate)
    oracle.adapt_retries()
    if oracle.retries == retries:
        return confirmed
    return None if oracle.confirm(best.smallest.candidate) else False


def _reduce_tool_options(best: Best, template: Template) -> None:
    oracle, problem = best.oracle, ReductionProblem(best.oracle, best.smallest)
    problem.passes = best.problems[-1].passes
    options = reduce_tool_options(problem, template)
    candidate = best.smallest.candidate._replace(tool_options=options)
    if options is not None and oracle.sites.is_elsewhere(candidate, oracle.stop):
        options = reduce_tool_options(problem, template)  # Each crash is traced from now on.
    best.summary.tool_options = None if options is None else options_text(options)


def _search(best: Best, candidates: Candidates | None, options: Options) -> None:
    resumes_saved = best.oracle.log.has_other_rules  # There is no search to retrace.
    if candidates is None:
        # Going on from a module that misses left too large costs less than retracing its search.
        start = best.variant if best.problems or resumes_saved else best.start
        _reduce(best, start, best.keep_variant, partial(_reduce_module, best, options))
        return

    def reduce_steps(problem: ReductionProblem) -> None:
        kinds = options.kinds_by_signature.get(best.signature or "", ())
        reduce_sequence(problem, candidates, Strategy(options.strategy), options.whole_steps, kinds)

    _reduce(best, best.variant if resumes_saved else best.start, best.keep_variant, reduce_steps)
    if options.then_module:
        variant = (resumes_saved and best.minimal_module) or Variant(best.variant.binary)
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
    from spirv_reducer.module.interface import InterfaceRule

    rule = InterfaceRule.SAME if options.keep_interface else InterfaceRule.NONE
    if is_archive(problem.best.binary):
        from spirv_reducer.pipeline import reduce_pipeline

        reduce_pipeline(problem, skip, options.validate, options.keep_interface)
    elif check.keeps_defined:
        from spirv_reducer.module.defined import reduce_defined_module

        is_bare = best.start.steps is None
        reduce_defined_module(
            problem, interpreter := check.references.interpreter, skip, is_bare, rule
        )
        if is_bare and interpreter.inputs.vertex_shader:
            from spirv_reducer.pipeline.vertex_shader import reduce_vertex_shader

            inputs = interpreter.inputs_of(problem.best.candidate)
            rule = rule if options.keep_interface else InterfaceRule.FITS
            reduce_vertex_shader(problem, inputs, skip, rule)
    else:
        from spirv_reducer.module import reduce_module

        reduce_module(problem, skip, options.only_function, options.validate, rule)
