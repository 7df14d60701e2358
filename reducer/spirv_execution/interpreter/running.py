"""Interpreting a module from start to finish, whatever it holds."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import attrs
import numpy as np

from spirv_execution.interface.outputs import Output, outputs_in
from spirv_execution.interface.places import places
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interpreter.choices import Choices
from spirv_execution.interpreter.dispatch import Dispatch
from spirv_execution.interpreter.execution import Definedness, Execution
from spirv_execution.interpreter.expected import Expected
from spirv_execution.interpreter.lanes import UNKNOWN, cause_of
from spirv_execution.interpreter.machine import HazardError, Machine, OverBudgetError
from spirv_execution.interpreter.memory.races import RaceError, RestartError
from spirv_execution.interpreter.memory.shared import SharedMemory
from spirv_execution.interpreter.rules import BrokenRuleError
from spirv_execution.interpreter.safety.following import Follower
from spirv_execution.interpreter.safety.plain import is_plainly_safe
from spirv_execution.interpreter.stages.interpolation import Vertices
from spirv_execution.interpreter.tracing.coverage import coverage_of
from spirv_execution.interpreter.tracing.operands import OperandRecorder
from spirv_execution.interpreter.tracing.recorder import Recorder
from spirv_execution.interpreter.tracing.trace import Trace

DEFAULT_BUDGET = 10_000_000

# Modules need not have been validated, so any assumption about one may fail.
_MALFORMED = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)


def interpret(
    planned: Planned,
    *,
    subgroup_size: int | None = None,
    budget: int = DEFAULT_BUDGET,
    trace: bool = False,
    notes_operands: bool = False,
    is_lenient: bool = False,
    is_for_tool: bool = False,
    choices: Choices | None = None,
) -> Execution:
    """Run a module on the inputs of its plan. `budget` is the most operations that it may take.

    `subgroup_size` is a device's, and overrides that of the inputs.
    A lenient run's bounds also cover rearrangements of floats that no known compiler makes.
    A run for a tool bounds more values than Vulkan does, so no driver may be held against it.
    With `choices`, the bounds hold only for a driver that goes those ways.
    """
    if planned.interface.obstacle:
        return Execution(Definedness.UNSUPPORTED, planned.interface.obstacle)
    size = subgroup_size or planned.inputs.subgroup_size
    start = partial(Dispatch, planned, size, budget, is_lenient=is_lenient, is_for_tool=is_for_tool)
    if planned.vertex:
        first = interpret(planned.vertex, subgroup_size=size, budget=budget, is_lenient=is_lenient)
        if first.status is not Definedness.DEFINED:
            return Execution(first.status, f"in its vertex shader, {first.reason}")
        start = partial(start, vertices=Vertices(planned.vertex, first.outputs))
    recorder = Recorder if trace else OperandRecorder if notes_operands else None
    try:
        with np.errstate(all="ignore"):
            dispatch, ending = _run(partial(start, recorder=recorder, choices=choices))
            if planned.plan.is_only_interpreted:  # No device needs to know that it is safe.
                return _execution(dispatch, ending)
            if isinstance(ending, UnsupportedError) and not isinstance(ending, HazardError):
                return _followed(str(ending), *_run(partial(start, follows=True)))
            if dispatch.lost_track and planned.plan.addresses and _is_defined(ending):
                # Nothing guards an access through an address, on a way that no lane took here.
                _, other_ways = _run(partial(start, follows=True))
                if not isinstance(other_ways, Execution) or other_ways.coverage is None:
                    ending = HazardError("it may go another way, where an address may be stray")
            return _execution(dispatch, ending)
    except UnsupportedError as error:
        return Execution(Definedness.UNSUPPORTED, str(error))
    except (*_MALFORMED, BrokenRuleError) as error:
        return Execution(Definedness.UNSUPPORTED, f"it is malformed ({error})")


def _is_defined(ending: Execution | UnsupportedError) -> bool:
    return isinstance(ending, Execution) and ending.status is Definedness.DEFINED


def _run(start: Callable[[], Dispatch]) -> tuple[Dispatch, Execution | UnsupportedError]:
    """Run a dispatch, and again whenever more becomes known about the order of accesses."""
    dispatch = start()
    while True:
        try:
            dispatch.run()
            ending = _finished(dispatch)
            is_in_doubt = dispatch.machine.doubt and ending.status is Definedness.DEFINED
            return dispatch, UnsupportedError(dispatch.machine.doubt) if is_in_doubt else ending
        except RestartError:
            earlier, dispatch = dispatch.machine, start()
            dispatch.machine.learn_from(earlier)
        except UnsupportedError as error:
            return dispatch, error
        except _MALFORMED as error:
            if not dispatch.machine.takes_both_ways:
                raise
            return dispatch, UnsupportedError(f"it cannot be followed ({error})")
        except BrokenRuleError as error:
            return dispatch, _undefined(dispatch, error)
        finally:
            dispatch.executor.release()


def _execution(dispatch: Dispatch, ending: Execution | UnsupportedError) -> Execution:
    if isinstance(ending, OverBudgetError):
        ending = Execution(
            Definedness.UNSUPPORTED,
            str(ending),
            is_over_budget=True,
            least_trips=ending.least_trips,
            long_loop=ending.long_loop,
        )
    elif isinstance(ending, UnsupportedError):
        ending = Execution(Definedness.UNSUPPORTED, str(ending))
    recorder = dispatch.recorder
    return attrs.evolve(
        ending,
        operations=dispatch.machine.operations,
        uses_subgroups=dispatch.machine.uses_subgroups,
        trace=Trace(recorder, dispatch.stage) if isinstance(recorder, Recorder) else None,
        operands=recorder if isinstance(recorder, OperandRecorder) else None,
    )


def _followed(reason: str, dispatch: Dispatch, ending: Execution | UnsupportedError) -> Execution:
    """The outcome of following a module that cannot be interpreted for this `reason`."""
    follower, found = dispatch.executor, _execution(dispatch, ending)
    assert isinstance(follower, Follower)
    if found.status is Definedness.UNDEFINED and follower.is_certain:
        return attrs.evolve(found, outputs=[])
    may_be_plain = not isinstance(ending, HazardError)
    is_bounded = found.coverage is not None or (may_be_plain and _is_plain(dispatch.machine))
    hazard = f"it may be undefined: {found.reason}" if found.rule else found.reason
    if (space := dispatch.machine.addresses) and space.is_exposed and is_bounded:
        is_bounded, hazard = False, "its results may depend on where a buffer is"
    return attrs.evolve(
        found,
        status=Definedness.UNSUPPORTED,
        reason=reason,
        outputs=[],
        rule=found.rule or follower.possible_rule,
        is_bounded=is_bounded,
        hazard="" if is_bounded or hazard == reason else hazard,
    )


def _is_plain(machine: Machine) -> bool:
    try:
        return is_plainly_safe(machine)
    except UnsupportedError:
        return False


def _memories(dispatch: Dispatch) -> dict[str, SharedMemory]:
    return dispatch.resources.memories | dispatch.stage.outputs | dispatch.stage.handed.memories


def _finished(dispatch: Dispatch) -> Execution:
    planned, memories = dispatch.machine.planned, _memories(dispatch)
    contents = {
        resource.name(element): data
        for resource in planned.plan.resources
        if resource.is_output
        for element, data in enumerate(resource.contents)
    }
    contents |= {
        n: m.contents() for n, m in memories.items() if n in contents or n in dispatch.stage.outputs
    }
    outputs = outputs_in(planned, contents) + dispatch.stage.handed.outputs()
    for output in outputs:
        if output.name in memories:
            memories[output.name].settle(output.shape)
    expected = [_expected(dispatch, output, memories.get(output.name)) for output in outputs]
    executor = dispatch.executor
    is_certain = not (dispatch.lost_track or executor.has_close_branch)
    coverage = coverage_of(dispatch.stage, executor.blocks, outputs, memories, is_certain)
    for output in outputs:
        if output.name in memories and (error := _undefined_in(output, memories[output.name])):
            return attrs.evolve(_undefined(dispatch, error), outputs=expected, coverage=coverage)
    return Execution(Definedness.DEFINED, outputs=expected, coverage=coverage)


def _expected(dispatch: Dispatch, output: Output, memory: SharedMemory | None) -> Expected:
    offsets, _ = places(output.shape)
    errors, compared = np.zeros(len(offsets)), np.ones(len(offsets), np.bool_)
    if memory:
        words = offsets // memory.word_size
        errors = memory.errors[words]
        compared = (memory.taints[words] == 0) & np.isfinite(errors)
    is_own = output.name in dispatch.stage.outputs or output.name in dispatch.stage.handed.memories
    if dispatch.lost_track and not is_own:
        compared[:] = False  # An invocation on another path might write anywhere.
    expected = Expected(output, np.where(compared, errors, 0), compared)
    return memory.floats.describe(expected, offsets // memory.word_size) if memory else expected


def _undefined_in(output: Output, memory: SharedMemory) -> BrokenRuleError | None:
    words = places(output.shape)[0] // memory.word_size
    for number in np.flatnonzero(memory.taints[words] > UNKNOWN)[:1]:
        cause, writer = cause_of(memory.taints[words[number]]), memory.writers[words[number]]
        return BrokenRuleError(cause, writer, f"value {number} of {output.name}", is_value=True)
    return None


def _undefined(dispatch: Dispatch, error: BrokenRuleError) -> Execution:
    machine, (rule, position) = dispatch.machine, error.cause
    instructions = list(machine.positions)

    def text(at: int) -> str:
        return machine.text(instructions[at])

    invocation, detail = dispatch.stage.name(error.invocation), error.detail
    if isinstance(error, RaceError):
        detail = f"{detail} {dispatch.stage.name(error.rival)}"
    if error.is_value:
        use = "" if error.use is None else f", {text(error.use)},"
        reason = f"an undefined value from {text(position)} reaches {detail}{use} in {invocation}: "
        reason += rule.explanation
    else:
        reason = f"{text(position)} in {invocation}: {rule.explanation}"
        reason += f" ({detail})" if detail else ""
    return Execution(Definedness.UNDEFINED, reason, rule=rule, position=position)


class Conditions(NamedTuple):
    """What interpreted runs are to be compared with, which decides how they are made."""

    subgroup_size: int | None = None
    """That of a device."""
    is_for_tool: bool = False
    """Whether only with each other."""

    def interpret(self, planned: Planned, **options: Any) -> Execution:
        return interpret(planned, **self._asdict(), **options)
