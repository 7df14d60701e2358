"""Choosing the case to reduce, where the user's files hold several.

An archive has many pipelines, an Amber test several runs, and the stages of a pipeline can fail
together or one by one. The first that shows the bug is reduced.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from spirv_execution.interface import plan
from spirv_execution.interface.input_file import inputs_json, read_inputs
from spirv_execution.interface.inputs import Inputs, VertexShader
from spirv_execution.interface.plan import UnsupportedError
from spirv_reducer import results
from spirv_reducer.case.formats import is_amber, is_archive
from spirv_reducer.case.loading import Case, head_of, load_case, main_file
from spirv_reducer.checks.building import build_check, find_executor
from spirv_reducer.errors import NotInterestingError, ShrinkError, UndefinedError, UsageError
from spirv_reducer.options import FLAGS, Options
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.targets.validator import Validator
from spirv_reducer.wording import counted

if TYPE_CHECKING:
    from spirv_execution.pipelines.archive import Archive
    from spirv_reducer.case.archives import Key
    from spirv_reducer.checks.survey import Surveyed

_FOR_MODULES = (
    *("through", "runner", "against", "keep_defined", "inputs"),
    *("differs", "exact", "then_module"),
)


@attrs.frozen
class Given:
    """The files that the user named."""

    paths: Sequence[Path]
    original: Path | None = None
    facts: Path | None = None
    pipeline: int | None = None
    """The hash of one pipeline of an archive."""
    earlier_results: Sequence[Path] = ()
    """The folders of runs that this one may resume."""


def choose_case(given: Given, options: Options, observer: Observer) -> Case:
    path = main_file(given.paths[0])
    head = head_of(path)
    if given.pipeline is not None and not is_archive(head):
        raise UsageError("--pipeline goes with a Fossilize archive")
    if len(given.paths) == 1 and not (is_archive(head) or is_amber(head)):
        return load_case(path, given.original, given.facts, options.target_env)
    if given.original or given.facts:
        raise UsageError("--original and --facts go with a recording or with one module")
    if len(given.paths) > 1:
        return _first_failing(_of_stages(given.paths, options), options, observer)
    if is_archive(head):
        return _of_archive(path, given, options, observer)
    # The reduction checks its start again, so a case that has no rival is taken untried.
    first, *others = _of_amber_test(path, options)
    return _first_failing(iter([first, *others]), options, observer) if others else first


def _first_failing(cases: Iterator[Case], options: Options, observer: Observer) -> Case:
    answers: list[str] = []
    for case in cases:
        try:
            answer = _why_not_interesting(case, options, observer)
        except UndefinedError as error:
            answer = str(error)
        except UsageError as error:
            if not answers:
                raise
            answer = str(error)
        if not answer:
            observer.notice(f"Reducing {case.part}.")
            return case
        answers.append(f"\n    {case.part}: {answer.splitlines()[0]}")
    raise NotInterestingError(f"the start is not interesting{''.join(answers)}")


def _why_not_interesting(case: Case, options: Options, observer: Observer) -> str:
    check = build_check(options)
    validator = Validator.chosen(options, check.device)
    if validator and (complaint := validator(case.module)):
        raise validator.rejection(case.part, complaint)
    check.take_inputs_of(case)
    check.references.on_search = observer.searching
    check.prepare(case.module, None, validator)
    for _ in range(1 + options.retries):
        with lone_trial(case.module, options.timeout or check.first_timeout) as trial:
            outcome = check.run_start(trial)
        if outcome.interesting:
            return ""
    return outcome.summary


def _of_amber_test(path: Path, options: Options) -> Iterator[Case]:
    from spirv_reducer.amber.cases import runs_of  # It loads NumPy.

    if options.inputs:
        raise UsageError("--inputs does not go with an Amber test, which has its own values")
    if not (runs := runs_of(path, options.target_env, options.budget)):
        raise UsageError(f"{path}: it has no RUN, so there is no shader to reduce")
    for name, module, inputs in reversed(runs):  # A test's reference comes before its variant.
        yield Case.of_part(name, module, (path,), inputs, is_from_amber=True)


def _of_stages(paths: Sequence[Path], options: Options) -> Iterator[Case]:
    """The pipeline is built first. Then each stage is run alone, and last the pair together."""
    from spirv_reducer.case.pipelines import derive_pipeline, inputs_for  # It is slow to import.

    if not options.vulkan:
        raise UsageError("several stages go with --vulkan")
    _require_no_module_options(attrs.evolve(options, inputs=None, against=None), "several stages")
    pipeline, stages = derive_pipeline(paths, options)
    yield Case.of_part("the pipeline", pipeline.to_bytes(), paths)
    if options.compile_only:
        return
    inputs = read_inputs(options.inputs) if options.inputs else Inputs()
    by_name = {stage.name: stage for stage in stages}
    vertex, fragment = by_name.get(plan.VERTEX), by_name.get(plan.FRAGMENT)
    for stage in filter(None, [fragment, vertex]):
        own = inputs_for(stage, inputs)
        yield Case.of_part(f"the {stage.words} alone", stage.code, paths, own, is_stage=True)
    if vertex and fragment and len(stages) == 2:
        for number, given in enumerate(_vertex_inputs(vertex.code, inputs_for(vertex, inputs))):
            shader = VertexShader(vertex.code, inputs_json(given))
            own = attrs.evolve(inputs_for(fragment, inputs), vertex_shader=shader)
            part = "the two stages together" + ", on other vertices" * number
            yield Case.of_part(part, fragment.code, paths, own, is_stage=True)


def _vertex_inputs(module: bytes, given: Inputs) -> Iterator[Inputs]:
    """The given ones, and then those that exercise the vertex shader best."""
    from spirv_execution.input_search.finding import find_inputs  # These load NumPy.
    from spirv_execution.interface.feed import Feed
    from spirv_reducer.references.interpreter import WITHOUT_DEVICE

    yield given
    found = find_inputs(module, Feed({}, given), WITHOUT_DEVICE, lambda _: None)
    yield from (each for each in found.sets[:1] if each != given)


def _of_archive(path: Path, given: Given, options: Options, observer: Observer) -> Case:
    from spirv_execution.pipelines.rules import invalidity  # These are slow to import.
    from spirv_reducer.case import archives

    _require_no_module_options(options, "an archive")
    with archives.open_archive(path) as archive:
        keys = archives.keys_in(archive, path, given.pipeline)
        if damage := archives.damage_of(archive):
            observer.notice(f"{path}: {damage}.")
        key = archives.only_key(archive, keys)
        if key is None and not options.vulkan:
            raise UsageError(
                f"{path}: it has {counted(len(keys), 'pipeline')}; choose one with --pipeline, or "
                "reduce each that fails with shrink triage"
            )
        key = key or _failing_key(archive, _resumed_first(keys, given), options, observer)
        name = f"the {archives.name_of(key)}"
        try:
            pipeline = archives.read_pipeline(archive, key)
        except UnsupportedError as error:
            raise UsageError(f"{path}: cannot reduce {name}: {error}") from error
    if options.validate and (complaint := invalidity(pipeline.root)):
        raise UsageError(f"{path}: {name} is not valid, so no driver is to blame: {complaint}")
    return Case.of_part(name, pipeline.to_bytes(), (path,))


def _resumed_first(keys: "list[Key]", given: Given) -> "list[Key]":
    """A result keeps its pipeline's hash, which spares a resumed run the search for it."""
    from spirv_reducer.case.archives import keys_in, open_archive

    earlier: set[Key] = set()
    for path in (folder / results.VARIANT_ARCHIVE for folder in given.earlier_results):
        with suppress(UsageError), open_archive(path) as archive:
            earlier.update(keys_in(archive, path))
    return sorted(keys, key=lambda key: key not in earlier)


def _failing_key(
    archive: "Archive", keys: "list[Key]", options: Options, observer: Observer
) -> "Key":
    from spirv_reducer.case.archives import name_of
    from spirv_reducer.checks.survey import Result, Survey, tally
    from spirv_reducer.targets.driver import Driver

    driver = find_executor(options, next(iter(options.devices), None))
    assert isinstance(driver, Driver)
    counts, examples = Counter[Result](), dict[Result, "Surveyed"]()
    for each in Survey(driver, options).results(archive, keys):
        if each.result is Result.FAILED:
            observer.notice(f"Reducing the {name_of(each.key)}: {each.reason}.")
            return each.key
        counts[each.result] += 1
        examples.setdefault(each.result, each)
        observer.building(counts.total(), len(keys))
    reasons = (
        f"\n    {name_of(each.key)}: {each.reason}" for each in examples.values() if each.reason
    )
    error: type[ShrinkError] = NotInterestingError if counts[Result.BUILT] else UsageError
    raise error(f"the driver fails on no pipeline ({tally(counts)}){''.join(reasons)}")


def _require_no_module_options(options: Options, what: str) -> None:
    for name in options.given().keys() & set(_FOR_MODULES):
        raise UsageError(f"{FLAGS[name]} does not go with {what}")
