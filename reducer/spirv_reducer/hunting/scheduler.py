"""Deciding what a free core does next: reduce, confirm a failure, or try more programs."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import attrs

from spirv_reducer.checks.slow_compile import SLOW_COMPILE
from spirv_reducer.errors import ShrinkError
from spirv_reducer.groups.entry import CaseState, Entry
from spirv_reducer.groups.planning import PlannedCase
from spirv_reducer.hunting.backlog import Backlog, Finding
from spirv_reducer.hunting.batches import Known, Tried, try_batch
from spirv_reducer.hunting.compile_times import SlowLimit
from spirv_reducer.hunting.confirming import (
    LARGEST_HANGING,
    NOT_REPEATED,
    OTHER_PROGRAM,
    TOO_LARGE_FOR_A_HANG,
    Confirmed,
    Dismissed,
    confirm,
    is_only_slow,
)
from spirv_reducer.hunting.drawing import Drawing
from spirv_reducer.hunting.findings import Findings
from spirv_reducer.hunting.hunted_target import HuntedTarget
from spirv_reducer.hunting.lacks import Wanted
from spirv_reducer.hunting.outcomes import learn_from
from spirv_reducer.hunting.programs import Recipe, Shader
from spirv_reducer.hunting.request import HuntObserver, HuntProgress, HuntRequest
from spirv_reducer.hunting.state import HuntState
from spirv_reducer.hunting.tester import HANG_WHILE_COMPILING
from spirv_reducer.hunting.timeouts import HuntTimeout
from spirv_reducer.process.stopping import Stopped, StopReason
from spirv_reducer.signatures.signature import HANG
from spirv_reducer.targets.target import Inconclusive
from spirv_reducer.workers.pool import Pool
from spirv_reducer.workers.task import Task

_FIRST_BATCH, _LARGEST_BATCH = 4, 200
_SHARE_FOR_SEARCHES = 2
"""Searches for suspected names may take this many times as long as other programs."""
_PROGRAMS_BEFORE_LACKS = 200
"""The declines of what a target lacks are reduced only after so many, which find more."""
_MOST_PASSED_OVER_IN_A_ROW = 300
_DRIVER_BATCH_FACTOR = 3  # A driver's process is slow to start.

T = TypeVar("T")


class Scheduler:
    """Gives a pool its tasks, and learns from their answers."""

    def __init__(
        self,
        request: HuntRequest,
        shaders: Sequence[Shader],
        targets: Sequence[HuntedTarget],
        state: HuntState,
        findings: Findings,
        observer: HuntObserver,
        pool: Pool,
    ) -> None:
        self.progress = HuntProgress(groups=len(findings.groups))
        self.fatal_error: str | None = None
        self._request, self._targets = request, targets
        self._drawing = Drawing(request, shaders, targets, state)
        self._state, self._findings, self._observer = state, findings, observer
        self._backlog = Backlog(state.failures, state.targets)
        self._backlog.learn(findings.open_groups)
        state.failures = self._backlog.failures
        options, slowest = request.options, max(each.control.seconds for each in targets)
        self._timeout = HuntTimeout(slowest)
        self._seconds_searching = 0.0
        self._pool, self._batch_size = pool, _FIRST_BATCH
        self._batch_seconds = pool.seconds_per_task * (
            _DRIVER_BATCH_FACTOR if options.vulkan else 1
        )
        self._programs_left = request.max_programs or math.inf
        self._passed_over_in_a_row = 0
        self._confirmed = deque[tuple[Finding, PlannedCase]]()
        self._to_confirm = deque[Finding]()

    def run(self, save: Callable[[bool], object]) -> None:
        """Keep the pool busy until nothing is left. `save` is told if it must not wait."""
        self._save = save
        while True:
            self._pool.wait_for_room()
            if self.fatal_error:
                raise Stopped(StopReason.CANCELLED)
            if not self._submit_next() and not self._pool.wait():
                return

    def _submit_next(self) -> bool:
        if self._confirmed:
            finding, case = self._confirmed.popleft()
            self.progress.reducing += 1
            self._submit(case.task(jobs=1), partial(self._reduced, finding, case))
        elif self._to_confirm:
            self._submit_confirmation(self._to_confirm.popleft())
        elif self._programs_left and self._submit_search():
            pass
        elif waiting := self._backlog.take(is_last_chance=not self._programs_left):
            self._submit_check(waiting)
        elif self._programs_left:
            weights = self._state.steering.weights()
            count = int(min(self._batch_size, self._programs_left))
            self._submit_batch(self._drawing.next_batch(count, weights), weights)
        else:
            return False
        return True

    def _submit_search(self) -> bool:
        """Try programs with a name that a target may lack, if there is one."""
        others = self._backlog.seconds_trying - self._seconds_searching
        if self._seconds_searching > _SHARE_FOR_SEARCHES * others:
            return False
        for target in self._targets:
            if target.control.is_generated and (wanted := target.learner.take_wanted()):
                wanted = wanted._replace(programs=int(min(wanted.programs, self._programs_left)))
                recipes = self._drawing.next_search(target.lacks - {wanted.name})
                self._submit_batch(recipes, {}, wanted)
                return True
        return False

    def _submit_batch(
        self,
        recipes: list[Recipe],
        weights: dict[str, float],
        wanted: Wanted | None = None,
    ) -> None:
        count = wanted.programs if wanted else len(recipes)
        self._programs_left -= count
        # With a --timeout, the user has said how long to wait.
        is_timed = self._request.options.timeout is None
        known = {
            t.device: Known(
                t.lacks - {wanted and wanted.name}, t.times.copy() if is_timed else None
            )
            for t in self._targets
        }
        function = partial(try_batch, recipes, weights, known=known, wanted=wanted)
        options = self._timeout.given_to(
            self._request.options, max(each.instructions for each in recipes)
        )
        task = Task(function=function, options=options)
        self._submit(task, partial(self._tried, recipes, count, wanted is not None))

    def _submit_check(self, finding: Finding) -> None:
        """A compile that has run out of time is first told from one that is slow."""
        target = self._target_of(finding)
        finding.device = target.device
        if finding.name is None and finding.signature in target.learner.stated:
            self._checked(finding, Dismissed(finding.signature), 0)
            return
        is_new = finding.name is None and self._request.options.timeout is None
        is_stuck = finding.signature in (HANG, HANG_WHILE_COMPILING)
        if not (is_new and is_stuck and (limit := target.times.limit_for(finding.instructions))):
            self._submit_confirmation(finding)
            return
        recipe = self._drawing.recipe(finding.seed, finding.without)
        function = partial(is_only_slow, recipe, finding.digest, limit)
        task = Task(function=function, options=self._request.options_of(finding))
        self._submit(task, partial(self._timed_again, finding, limit))

    def _submit_confirmation(self, finding: Finding) -> None:
        # A driver may compile a shader only once it is run, so that holds for any hang.
        is_large = finding.instructions > LARGEST_HANGING and finding.name is None
        if is_large and finding.signature.startswith(HANG) and not self._request.options.timeout:
            self._checked(finding, TOO_LARGE_FOR_A_HANG, 0)
            return
        try:
            saved = self._findings.saved_program(finding)
        except ShrinkError as error:
            self._checked(finding, error, 0)
            return
        recipe = self._drawing.recipe(finding.seed, finding.without)
        options = self._timeout.given_to(self._request.options_of(finding), finding.instructions)
        if finding.slow_limit and not saved:
            options = finding.slow_limit.for_a_finding.given_to(options)
        if options.slow_after:  # That check sets its own.
            options = attrs.evolve(options, timeout=self._request.options.timeout)
        control = self._target_of(finding).control
        check = partial(
            confirm, recipe, finding.signature, control, digest=finding.digest, saved=saved
        )
        self._submit(Task(function=check, options=options), partial(self._checked, finding))

    def _target_of(self, finding: Finding) -> HuntedTarget:
        """An earlier run may have named its device in another way."""
        return min(
            self._targets,
            key=lambda t: (finding.target not in t.control.targets, t.device != finding.device),
        )

    def _submit(self, task: Task[T], learn: Callable[[T | ShrinkError, float], None]) -> None:
        began = time.monotonic()

        def ended(answer: T | ShrinkError) -> None:
            if not isinstance(answer, Stopped):
                learn(answer, time.monotonic() - began)
                self._observer.progressed(self.progress)
                self._save(not isinstance(answer, list))  # A finding is saved at once.

        self._pool.submit(task, ended)

    def _tried(
        self,
        recipes: list[Recipe],
        count: int,
        is_search: bool,
        answer: list[Tried] | ShrinkError,
        seconds: float,
    ) -> None:
        if isinstance(answer, ShrinkError):
            self._pass_over(str(answer).partition("\n")[0], count)
            return
        self._backlog.seconds_trying += seconds
        if is_search:
            self._seconds_searching += seconds
        else:
            fitting = int(count * self._batch_seconds / seconds)
            self._batch_size = max(1, min(fitting, 2 * self._batch_size, _LARGEST_BATCH))
        for recipe in recipes:
            if own := [each for each in answer if each.seed == recipe.seed]:
                count -= 1
                self._note_program(recipe, own)
        self._programs_left = max(0, self._programs_left + count)
        is_early = self._findings.totals.programs < _PROGRAMS_BEFORE_LACKS
        explained = (each for target in self._targets for each in target.learner.explained)
        self._backlog.postponed = set(explained) if is_early else ()

    def _note_program(self, recipe: Recipe, on_each_device: list[Tried]) -> None:
        self.progress.programs += 1
        self._findings.totals.programs += 1
        wasted, seen = [], set()
        for tried in on_each_device:
            target = next((t for t in self._targets if t.device == tried.device), None)
            finding = learn_from(tried, recipe, target) if target and tried.digest else None
            if finding is None and isinstance(tried.found, Inconclusive):
                self._pass_over(tried.found.summary, 1)
                wasted.append(True)
                continue
            self._passed_over_in_a_row = 0
            if finding and finding.key not in seen:  # A tool fails alike beside any device.
                seen.add(finding.key)
                wasted.append(self._note(finding))
        self._state.steering.note(recipe.features + on_each_device[0].operations, any(wasted))

    def _note(self, finding: Finding) -> bool:
        """Count or queue a failure. Returns whether it probably taught nothing."""
        if self._findings.count_if_known(finding):
            return True
        is_repeat = self._backlog.add(finding)
        if not finding.is_wrong_result:
            return is_repeat
        self._findings.totals.not_reduced += 1
        return self._backlog.groups_matched(finding) > 0

    def _pass_over(self, reason: str, count: int) -> None:
        self._findings.pass_over(reason, count)
        self._passed_over_in_a_row += count
        if self._passed_over_in_a_row >= _MOST_PASSED_OVER_IN_A_ROW:
            self.fatal_error = f"none of the last programs could be judged: {reason}"

    def _timed_again(
        self,
        finding: Finding,
        limit: SlowLimit,
        answer: bool | Dismissed | ShrinkError,
        seconds: float,
    ) -> None:
        if not isinstance(answer, bool):
            self._checked(finding, answer, seconds)
        elif answer:
            self._timeout.lengthen()
            self._backlog.remove(finding)
            self._note(attrs.evolve(finding, signature=SLOW_COMPILE, slow_limit=limit))
        else:
            self._to_confirm.append(finding)

    def _checked(
        self, finding: Finding, answer: Confirmed | Dismissed | ShrinkError, seconds: float
    ) -> None:
        if isinstance(answer, ShrinkError):
            answer = Dismissed(str(answer).partition("\n")[0])
        if finding.is_wrong_result and finding.name is None:
            self._findings.totals.not_reduced -= 1
        if isinstance(answer, Confirmed):
            self._confirmed.append((finding, self._findings.keep(finding, answer)))
            return
        if answer.is_fatal:
            self.fatal_error = answer.reason
        self._dismiss(finding, answer, seconds)

    def _dismiss(self, finding: Finding, why: Dismissed, seconds: float) -> None:
        self._findings.pass_over(why.reason.partition("\n")[0], 1 + finding.repeats)
        self._findings.forget(finding.name)
        self._backlog.remove(finding)
        self._backlog.dismissals[finding.key] += why not in (OTHER_PROGRAM, TOO_LARGE_FOR_A_HANG)
        if finding.signature.startswith(HANG) and why == NOT_REPEATED:
            self._timeout.lengthen()
        self._backlog.seconds_wasted += seconds

    def _reduced(
        self, finding: Finding, case: PlannedCase, answer: Entry | ShrinkError, seconds: float
    ) -> None:
        entry = case.ended(answer)
        self.progress.reducing -= 1
        self._backlog.seconds_reducing += seconds
        if entry.state is CaseState.NOT_FAILING:
            self._dismiss(finding, NOT_REPEATED, seconds)
            return
        if not self._findings.has_room_for(entry):
            self._dismiss(finding, Dismissed(f"its reduction ended as {entry.state}"), seconds)
            return
        is_out_of_time = entry.stop_reason is StopReason.OUT_OF_TIME
        if is_out_of_time and finding.signature == SLOW_COMPILE:
            # It needs its size, so further checks cost seconds each and gain little.
            entry, is_out_of_time = attrs.evolve(entry, message="a later hunt goes on"), False
            finding.reductions += 1
        elif entry.stop_reason not in (None, StopReason.OUT_OF_CHECKS, StopReason.DEVICE_LOST):
            entry = attrs.evolve(entry, message="the hunt will come back to it")
        news = self._findings.add(entry, finding.repeats)
        finding.repeats = 0
        if is_out_of_time:
            finding.reductions += 1
            self._backlog.put_back(finding)
        elif entry.state not in (
            CaseState.STOPPED,
            CaseState.BROKEN,
        ):  # Those wait for the next run.
            self._backlog.remove(finding)
        self._backlog.learn(self._findings.open_groups)
        self.progress.groups = len(self._findings.groups)
        if news is None:
            self._backlog.seconds_wasted += seconds
            return
        self.progress.new_groups += 1
        self.progress.last_new_group = time.monotonic()
        self._observer.found(news[0].id, news[0].title, news[1])
