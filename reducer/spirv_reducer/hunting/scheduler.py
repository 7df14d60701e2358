"""Deciding what a free core does next: reduce, confirm a failure, or try more programs."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.checks.driver import PATIENCE
from spirv_reducer.checks.signature import HANG
from spirv_reducer.errors import ShrinkError
from spirv_reducer.hunting.backlog import Backlog, Failure
from spirv_reducer.hunting.batches import Tried, try_batch
from spirv_reducer.hunting.confirming import NOT_REPEATED, Confirmed, Control, Dismissed, confirm
from spirv_reducer.hunting.findings import Findings
from spirv_reducer.hunting.programs import Recipe, Shader
from spirv_reducer.hunting.request import HuntObserver, HuntProgress, HuntRequest
from spirv_reducer.hunting.state import HuntState
from spirv_reducer.hunting.steering import is_chosen
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.triage.entry import Entry, Fate
from spirv_reducer.triage.job import Call, Job, Work

_FIRST_BATCH, _LARGEST_BATCH = 4, 200
_SHORTEST_TIMEOUT, _TIMEOUT_FACTOR = 10.0, 20
_MOST_PASSED_OVER_IN_A_ROW = 300
_OUT_OF_TIME = "reached --max-time"


class Scheduler:
    """Gives a pool its work through `supply`, and learns from it through `ended`."""

    def __init__(
        self,
        request: HuntRequest,
        shaders: Sequence[Shader],
        control: Control,
        state: HuntState,
        findings: Findings,
        observer: HuntObserver,
        batch_seconds: float,
    ) -> None:
        self.progress = HuntProgress(groups=len(findings.groups))
        self.fatal_error: str | None = None
        self._request, self._shaders, self._control = request, shaders, control
        self._state, self._findings, self._observer = state, findings, observer
        self._backlog = Backlog(state.failures)
        self._backlog.learn(findings.open_groups)
        state.failures = self._backlog.failures
        settings = request.options.settings
        timeout = settings.timeout or max(_SHORTEST_TIMEOUT, _TIMEOUT_FACTOR * control.seconds)
        self._settings = attrs.evolve(settings, timeout=timeout)
        self._batch_seconds, self._batch_size = batch_seconds, _FIRST_BATCH
        self._programs_left = request.max_programs or math.inf
        self._passed_over_in_a_row = 0
        self._confirmed = deque[tuple[Failure, Job]]()
        self._running: dict[int, tuple[Callable[[Any, float], None], float]] = {}

    def supply(self) -> Work | None:
        if self.fatal_error:
            raise Stopped(self.fatal_error)
        if self._confirmed:
            failure, job = self._confirmed.popleft()
            self.progress.reducing += 1
            return self._begin(job, partial(self._reduced, failure))
        if waiting := self._backlog.take(is_last_chance=not self._programs_left):
            recipe = Recipe.draw(waiting.seed, self._shaders)
            function = partial(confirm, recipe, waiting.signature, self._control, self._settings)
            return self._begin(self._call(function), partial(self._checked, waiting))
        if not self._programs_left:
            return None
        weights = self._state.steering.weights()
        count = int(min(self._batch_size, self._programs_left))
        self._programs_left -= count
        recipes = [self._next_recipe(weights) for _ in range(count)]
        call = self._call(partial(try_batch, recipes, weights, self._settings))
        return self._begin(call, partial(self._tried, recipes))

    def ended(self, work: Work, answer: Any) -> None:
        learn, began = self._running.pop(id(work))
        learn(answer, time.monotonic() - began)
        self._observer.progressed(self.progress)

    def _begin(self, work: Work, learn: Callable[[Any, float], None]) -> Work:
        self._running[id(work)] = learn, time.monotonic()
        return work

    def _call(self, function: Callable[[CheckChoice], object]) -> Call:
        return Call(function=function, choice=self._request.choice, directory=Path.cwd())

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
        if isinstance(answer, Stopped):
            return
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
        signature = tried.attempt.signature
        if tried.attempt.passed_over:
            self._pass_over(tried.attempt.passed_over, 1)
            return True
        self._passed_over_in_a_row = 0
        if signature is None:
            return False
        if self._findings.count_if_known(signature):
            return True
        failure = Failure(tried.seed, signature, tried.operations, tried.instructions)
        is_repeat = self._backlog.add(failure)
        if not failure.is_wrong_result:
            return is_repeat
        self._findings.totals.not_reduced += 1
        return self._backlog.groups_matched(tried.operations) > 0

    def _pass_over(self, reason: str, count: int) -> None:
        self._findings.pass_over(reason, count)
        self._passed_over_in_a_row += count
        if self._passed_over_in_a_row >= _MOST_PASSED_OVER_IN_A_ROW:
            self.fatal_error = f"none of the last programs could be judged: {reason}"

    def _checked(
        self, failure: Failure, answer: Confirmed | Dismissed | ShrinkError, seconds: float
    ) -> None:
        if isinstance(answer, Stopped):
            return
        if isinstance(answer, ShrinkError):
            answer = Dismissed(str(answer).partition("\n")[0])
        if failure.is_wrong_result and failure.name is None:
            self._findings.totals.not_reduced -= 1
        if isinstance(answer, Confirmed):
            self._confirmed.append((failure, self._findings.keep(failure, answer)))
            return
        if answer.is_fatal:
            self.fatal_error = answer.reason
        self._dismiss(failure, answer.reason.partition("\n")[0], seconds)

    def _dismiss(self, failure: Failure, reason: str, seconds: float) -> None:
        self._findings.pass_over(reason, 1 + failure.repeats)
        self._findings.forget(failure.name)
        self._backlog.remove(failure)
        self._backlog.dismissals[failure.signature] += 1
        if failure.signature.startswith(HANG) and reason == NOT_REPEATED:
            self._lengthen_timeout()
        self._backlog.seconds_wasted += seconds

    def _lengthen_timeout(self) -> None:
        """A program was only slow. A reduction waits for `PATIENCE`, so more would not help."""
        timeout = self._settings.timeout
        if self._request.options.settings.timeout is None and timeout and timeout < PATIENCE:
            self._settings = attrs.evolve(self._settings, timeout=min(2 * timeout, PATIENCE))

    def _reduced(self, failure: Failure, entry: Entry, seconds: float) -> None:
        self.progress.reducing -= 1
        self._backlog.seconds_reducing += seconds
        if entry.fate is Fate.NOT_FAILING:
            self._dismiss(failure, NOT_REPEATED, seconds)
            return
        if not self._findings.has_room_for(entry):
            self._dismiss(failure, f"its reduction ended as {entry.fate}", seconds)
            return
        is_out_of_time = entry.fate is Fate.STOPPED and entry.message == _OUT_OF_TIME
        if is_out_of_time or entry.message.startswith("interrupted"):
            entry = attrs.evolve(entry, message="the hunt will come back to it")
        news = self._findings.add(entry, failure.repeats)
        failure.repeats = 0
        if is_out_of_time:
            failure.reductions += 1
            self._backlog.put_back(failure)
        elif entry.fate not in (Fate.STOPPED, Fate.BROKEN):  # Those wait for the next run.
            self._backlog.remove(failure)
        self._backlog.learn(self._findings.open_groups)
        self.progress.groups = len(self._findings.groups)
        if news is None:
            self._backlog.seconds_wasted += seconds
            return
        self.progress.new_groups += 1
        self.progress.last_new_group = time.monotonic()
        self._observer.found(news[0].id, news[0].title, news[1])
