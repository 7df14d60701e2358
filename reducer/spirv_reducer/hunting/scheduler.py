"""Deciding what a free core does next: reduce, confirm a failure, or try more programs."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import attrs

from spirv_reducer.checks.failure import Failure
from spirv_reducer.errors import ShrinkError
from spirv_reducer.groups.entry import CaseState, Entry
from spirv_reducer.groups.planning import PlannedCase
from spirv_reducer.hunting.backlog import Backlog, Finding
from spirv_reducer.hunting.batches import Tried, try_batch
from spirv_reducer.hunting.confirming import NOT_REPEATED, Confirmed, Control, Dismissed, confirm
from spirv_reducer.hunting.findings import Findings
from spirv_reducer.hunting.programs import Recipe, Shader
from spirv_reducer.hunting.request import HuntObserver, HuntProgress, HuntRequest
from spirv_reducer.hunting.state import HuntState
from spirv_reducer.hunting.steering import is_chosen
from spirv_reducer.process.stopping import Stopped, StopReason
from spirv_reducer.signatures.signature import HANG
from spirv_reducer.targets.target import LONGEST_HANG, Inconclusive
from spirv_reducer.workers.pool import Pool
from spirv_reducer.workers.task import Task

_FIRST_BATCH, _LARGEST_BATCH = 4, 200
_SHORTEST_TIMEOUT, _TIMEOUT_FACTOR = 10.0, 20
_MOST_PASSED_OVER_IN_A_ROW = 300
_DRIVER_BATCH_FACTOR = 3  # A driver's process is slow to start.

T = TypeVar("T")


class Scheduler:
    """Gives a pool its tasks, and learns from their answers."""

    def __init__(
        self,
        request: HuntRequest,
        shaders: Sequence[Shader],
        control: Control,
        state: HuntState,
        findings: Findings,
        observer: HuntObserver,
        pool: Pool,
    ) -> None:
        self.progress = HuntProgress(groups=len(findings.groups))
        self.fatal_error: str | None = None
        self._request, self._shaders, self._control = request, shaders, control
        self._state, self._findings, self._observer = state, findings, observer
        self._backlog = Backlog(state.failures, control.targets)
        self._backlog.learn(findings.open_groups)
        state.failures = self._backlog.failures
        options = request.options
        timeout = options.timeout or max(_SHORTEST_TIMEOUT, _TIMEOUT_FACTOR * control.seconds)
        self._options = attrs.evolve(options, timeout=timeout, jobs=1)
        self._pool, self._batch_size = pool, _FIRST_BATCH
        self._batch_seconds = pool.seconds_per_task * (
            _DRIVER_BATCH_FACTOR if options.vulkan else 1
        )
        self._programs_left = request.max_programs or math.inf
        self._passed_over_in_a_row = 0
        self._confirmed = deque[tuple[Finding, PlannedCase]]()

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
        elif waiting := self._backlog.take(is_last_chance=not self._programs_left):
            recipe = Recipe.draw(waiting.seed, self._shaders)
            check = partial(confirm, recipe, waiting.signature, self._control)
            self._submit(
                Task(function=check, options=self._options), partial(self._checked, waiting)
            )
        elif self._programs_left:
            weights = self._state.steering.weights()
            count = int(min(self._batch_size, self._programs_left))
            self._programs_left -= count
            recipes = [self._next_recipe(weights) for _ in range(count)]
            task = Task(function=partial(try_batch, recipes, weights), options=self._options)
            self._submit(task, partial(self._tried, recipes))
        else:
            return False
        return True

    def _submit(self, task: Task[T], learn: Callable[[T | ShrinkError, float], None]) -> None:
        began = time.monotonic()

        def ended(answer: T | ShrinkError) -> None:
            if not isinstance(answer, Stopped):
                learn(answer, time.monotonic() - began)
                self._observer.progressed(self.progress)
                self._save(not isinstance(answer, list))  # A finding is saved at once.

        self._pool.submit(task, ended)

    def _next_recipe(self, weights: dict[str, float]) -> Recipe:
        seeds, first = self._state.next_seeds, self._request.seed
        while True:
            recipe = Recipe.draw(seeds.setdefault(first, first), self._shaders)
            seeds[first] += 1
            can_pass = recipe.shader is not None or self._control.is_generated
            if can_pass and is_chosen(recipe.seed, recipe.features, weights):
                return recipe

    def _tried(
        self, recipes: list[Recipe], answer: list[Tried] | ShrinkError, seconds: float
    ) -> None:
        if isinstance(answer, ShrinkError):
            self._pass_over(str(answer).partition("\n")[0], len(recipes))
            return
        self._backlog.seconds_trying += seconds
        fitting = int(len(recipes) * self._batch_seconds / seconds)
        self._batch_size = max(1, min(fitting, 2 * self._batch_size, _LARGEST_BATCH))
        self._programs_left += len(recipes) - len(answer)
        self.progress.programs += len(answer)
        self._findings.totals.programs += len(answer)
        by_seed = {recipe.seed: recipe for recipe in recipes}
        for tried in answer:
            was_wasted = self._note(tried)
            self._state.steering.note(by_seed[tried.seed].features + tried.operations, was_wasted)

    def _note(self, tried: Tried) -> bool:
        """Count or queue a program's failure. Returns whether it probably taught nothing."""
        if isinstance(tried.found, Inconclusive):
            self._pass_over(tried.found.summary, 1)
            return True
        self._passed_over_in_a_row = 0
        if not isinstance(tried.found, Failure):
            return False
        finding = Finding(tried.seed, tried.found.signature, tried.operations, tried.instructions)
        finding.target, finding.site = tried.target, tried.found.site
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
        self._backlog.dismissals[finding.key] += 1
        if finding.signature.startswith(HANG) and why == NOT_REPEATED:
            self._lengthen_timeout()
        self._backlog.seconds_wasted += seconds

    def _lengthen_timeout(self) -> None:
        """Double the timeout, up to the time after which a reduction sees a hang too."""
        timeout = self._options.timeout
        if self._request.options.timeout is None and timeout and timeout < LONGEST_HANG:
            self._options = attrs.evolve(self._options, timeout=min(2 * timeout, LONGEST_HANG))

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
        if entry.stop_reason not in (None, StopReason.OUT_OF_CHECKS, StopReason.DEVICE_LOST):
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
