"""Running a module once, on the interpreter or a driver. Importing this loads NumPy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import attrs

from spirv_execution.interface.contraction import without_contraction
from spirv_execution.interface.entry_names import entry_point_names
from spirv_execution.interface.feed import Feed, Uniforms
from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.inputs import Inputs, InputsError
from spirv_execution.interface.outputs import Output
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interface.template import template
from spirv_execution.interpreter import Conditions, Definedness
from spirv_reducer.case.loading import Case, load_bytes
from spirv_reducer.case.replaying import module_of
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.checks.blame import judge_output, unless_frozen
from spirv_reducer.checks.building import find_executor
from spirv_reducer.checks.failure import Diagnosis, not_compared
from spirv_reducer.checks.rearrangement import between_modules, confirmed
from spirv_reducer.errors import ShrinkError, UndefinedError, UsageError, writing
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stop
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.references.choosing_inputs import fitted_unless_saved
from spirv_reducer.references.interpreter import (
    WITHOUT_DEVICE,
    conditions_for,
    execution_of,
    for_device,
    unrun,
)
from spirv_reducer.references.run_json import Run, error_json
from spirv_reducer.references.tally import tally_of, why_none_compared
from spirv_reducer.references.tool_output import interpret_like, output_budget, plan_like
from spirv_reducer.results.files import write_atomically
from spirv_reducer.results.saving import is_saved
from spirv_reducer.targets.driver import Driver
from spirv_reducer.targets.output_places import COMPILED, FAILED, UNUSABLE
from spirv_reducer.targets.target import (
    LONGEST_HANG,
    Cause,
    Crashed,
    Executor,
    Inconclusive,
    Produced,
)
from spirv_reducer.targets.validator import Validator


class Ran(NamedTuple):
    run: Run
    outputs: list[Output]
    comparison: Diagnosis | None = None
    evidence: Callable[[], str] | None = None
    """Without a comparison, it says how much one would show."""
    has_opened: bool = False
    """Whether a value with one right answer in the expected module has none in this one."""


class ExecutorError(ShrinkError):
    """A driver or a runner crashed, hung, refused the module or could not be used."""

    def __init__(self, name: str, seen: Crashed | Inconclusive, output: str) -> None:
        self.reason = seen.signature if isinstance(seen, Crashed) else seen.summary
        self.seen = seen
        super().__init__(f"{name} failed: {self.reason}\n{seen.explanation or output}".rstrip())


@contextmanager
def errors_as_json(show: Callable[[str], None]) -> Iterator[None]:
    """Show an error as JSON too, so that a program can tell a driver's crash from bad usage."""
    try:
        yield
    except ExecutorError as error:
        if isinstance(error.seen, Crashed):
            show(error_json(FAILED, error.reason, error.seen))
        else:
            show(error_json(UNUSABLE, error.reason))
        raise
    except UsageError as error:
        show(error_json(Definedness.UNSUPPORTED, str(error)))
        raise


def run(
    module: bytes | Case,
    *,
    inputs: Path | str | Inputs | None = None,
    vulkan: bool = False,
    device: str | None = None,
    runner: str | None = None,
    validate: bool = True,
    budget: int | None = None,
    search: bool = False,
) -> Run:
    """Run a module, or a recording's variant, on the interpreter, a Vulkan driver or a runner.

    With `search`, what `inputs` leaves open is chosen so as to exercise the shader.
    Raises `ShrinkError` for an invalid module or a bad input file, and if the driver fails.
    """
    case = load_bytes(module) if isinstance(module, bytes) else module
    devices = (device,) if device else ()
    options = Options(
        vulkan=vulkan or device is not None,
        devices=devices,
        runner=runner,
        validate=validate,
        budget=budget,
    )
    attrs.evolve(options, budget=None).require_consistent()
    try:
        feed = Feed(uniforms_in(case.facts), Path(inputs) if isinstance(inputs, str) else inputs)
        return run_case(case, feed, options, searches=search).run
    except InputsError as error:
        raise UsageError(str(error)) from error


def feed_for(case: Case, inputs: Path | None, uniforms: Uniforms | None = None) -> Feed:
    """The values that a case is run on: `uniforms`, then its facts, then an input file."""
    # A reduced module's inputs hold the values of its facts, which may no longer fit it.
    has_facts = case.steps is not None or not is_saved(inputs)
    return Feed({**(uniforms_in(case.facts) if has_facts else {}), **(uniforms or {})}, inputs)


def run_case(
    case: Case,
    feed: Feed,
    options: Options,
    expect: Case | None = None,
    in_process: bool = False,
    warn: Callable[[str], None] = lambda _: None,
    searches: bool = False,
) -> Ran:
    """With `expect`, the outputs are compared with those that the interpreter gives for that."""
    executor = find_executor(options, next(iter(options.devices), None))
    conditions = conditions_for(executor, expect is not None)
    module, reference = module_of(case), expect and module_of(expect)
    _validate(module, case, options, executor, warn)
    if expect and reference:
        _validate(reference, expect, options, None, warn)
    feed = fitted_unless_saved(feed, reference or module, warn)
    if searches:
        feed = _searched(feed, reference or module, conditions, warn)
    try:
        planned = given = plan_for(reference or module, feed)
        _warn_of_other_entry_points(given, warn)
        if executor and (reason := _why_only_compiled(given, executor, options)) is not None:
            if expect:
                raise UsageError(f"--expect needs a run, but {reason or 'nothing is run'}")
            _outputs_on(executor, unrun(given), in_process)
            return Ran(Run(COMPILED, reason or None, device=executor.description), [])
        execution = expected = execution_of(given, conditions, options.budget)
        if expect:
            if expected.status is not Definedness.DEFINED:
                error = UndefinedError if expected.status is Definedness.UNDEFINED else UsageError
                raise error(f"{expect.files[0]} is {expected.status}: {expected.reason}")
            planned = plan_like(module, given)
            execution = interpret_like(
                planned, expected, conditions, output_budget(expected, options.budget)
            )
        if executor:
            safe = for_device(planned, execution, options.run_unverified)
            outputs = _outputs_on(executor, safe, in_process)
            ran = Ran(Run.on(executor, planned, execution, outputs, safe.plan.runs), outputs)
        else:
            ran = Ran(Run.of(planned, execution), [each.output for each in execution.outputs])
    except UnsupportedError as error:
        return Ran(Run(str(Definedness.UNSUPPORTED), str(error)), [])
    why_none = partial(why_none_compared, expected, conditions)
    if not expect and (tally := ran.run.tally):
        if tally.compared:
            return ran._replace(evidence=lambda: f"there is one right answer for {tally}")
        return ran._replace(evidence=lambda: f"nothing was compared: {why_none()}")
    if not expect or ran.run.status != Definedness.DEFINED:
        return ran
    actual = ran.outputs if executor else execution
    ran = ran._replace(has_opened=tally_of(expected, actual).opened > 0)
    found = judge_output(planned, actual, given, expected, options.tolerance, why_none)
    found = unless_frozen(found, planned, execution, given, conditions)

    def second_run() -> Diagnosis | None:
        strict, meant = (without_contraction(each.plan.code) for each in (planned, given))
        if not executor or meant == given.plan.code:
            return None
        again = run_case(load_bytes(strict), feed, options, load_bytes(meant), in_process)
        return again.comparison or not_compared(again.run.reason or "")

    if planned.plan.code != given.plan.code:
        found = between_modules(found, given.plan.code)
    return ran._replace(comparison=confirmed(found, lambda: given, conditions, second_run))


def _why_only_compiled(planned: Planned, executor: Executor, options: Options) -> str | None:
    """Empty if the user asked for that, and None if the module is to run."""
    if options.compile_only:
        return ""
    if executor.device and not executor.device.has_memory:
        return "the device has no memory, so it runs nothing"
    if executor.device and planned.plan.is_only_interpreted:
        return f"a device does not run {planned.plan.why_only_interpreted}"
    return None


def save_pictures(outputs: list[Output], folder: Path) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for output in outputs:
        if png := output.png():
            write_atomically(folder / f"{output.name.replace(' ', '-')}.png", png)


def _validate(
    module: bytes,
    case: Case,
    options: Options,
    executor: Executor | None,
    warn: Callable[[str], None],
) -> None:
    validator = Validator.chosen(options, executor.device if executor else None)
    if validator and (complaint := validator(module)):
        name = str(case.files[0]) if case.files else "the module"
        warn(validator.excuse(name, complaint, is_strict=executor is not None))
    elif options.validate and not validator:
        warn("spirv-val is not installed, so the module was not validated")


def _outputs_on(executor: Executor, safe: Planned, in_process: bool) -> list[Output]:
    with lone_trial(safe.plan.code, LONGEST_HANG) as trial:
        if in_process and isinstance(executor, Driver):
            seen = executor.run_in_process(safe)
        else:
            seen = executor.observe(trial, lambda: safe)
    if isinstance(seen, Inconclusive) and seen.cause is Cause.UNSUPPORTED:
        raise UnsupportedError(seen.summary)
    if isinstance(seen, Crashed | Inconclusive):
        raise ExecutorError(executor.name, seen, trial.last.output)
    return seen.outputs if isinstance(seen, Produced) else []


def filled_in(case: Case, feed: Feed, searches: bool, warn: Callable[[str], None]) -> bytes:
    """An input file to edit, with what the module would be run on."""
    module = module_of(case)
    feed = fitted_unless_saved(feed, module, warn)
    feed = _searched(feed, module, WITHOUT_DEVICE, warn) if searches else feed
    try:
        return inputs_json(template(feed, plan_for(module, feed)), is_to_edit=True)
    except UnsupportedError as error:
        raise UsageError(f"cannot tell the inputs of {case.files[0]}: {error}") from error


def _searched(
    feed: Feed, module: bytes, conditions: Conditions, warn: Callable[[str], None]
) -> Feed:
    """With the set that exercises most of the first entry point."""
    from spirv_execution.input_search.finding import find_inputs

    sets = find_inputs(module, feed, conditions, lambda _: Stop().raise_if_stopped()).sets
    if best := next((each for each in sets if each.entry_point == feed.inputs.entry_point), None):
        return feed.with_inputs(best)
    warn("the search found no inputs on which the module is defined")
    return feed


def _warn_of_other_entry_points(planned: Planned, warn: Callable[[str], None]) -> None:
    first, *others = entry_point_names(planned.module)
    if others and planned.inputs.entry_point is None:
        listed = ", ".join(map(repr, others[:10]))
        warn(f'running {first!r}, not {listed}; "entry_point" in an input file chooses')
