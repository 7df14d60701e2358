"""Reduces one case, as a recording or as a bare module."""

import attrs

from benchmarks.search.cases import Figures
from benchmarks.search.faults import CHECK_SECONDS, Fault, output_of
from spirv_reducer.case.loading import Case
from spirv_reducer.checks.building import build_check
from spirv_reducer.checks.check import Check
from spirv_reducer.hunting.programs import Program
from spirv_reducer.options import Options
from spirv_reducer.reduction.best import Best
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.reduction.run import run_reduction

OPTIONS = Options(jobs=1, timeout=CHECK_SECONDS, repeat_time=0)


def recording_of(program: Program) -> Case:
    return attrs.evolve(program.original, steps=program.steps)


def reduce(
    case: Case, fault: Fault, check: Check | None = None, options: Options = OPTIONS
) -> Best:
    check = check or build_check(Options(run=fault.command, match=fault.pattern))
    best = run_reduction(case, check, None, options, Observer())
    assert fault.shows_in(output_of(fault.command, best.variant.binary))
    return best


def figures_of(best: Best) -> Figures:
    original = best.summary.original_instructions or 0
    return Figures(best.summary.checks, best.variant.instructions - original)
