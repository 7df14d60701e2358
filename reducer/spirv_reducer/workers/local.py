"""Running tasks on this machine's cores."""

import itertools
import math
import selectors
from contextlib import ExitStack
from typing import Any, TypeVar

from spirv_reducer.workers.pool import Answers, Pool
from spirv_reducer.workers.task import Task
from spirv_reducer.workers.task_process import TaskProcess

T = TypeVar("T")


class LocalPool(Pool):
    seconds_per_task = 2.0

    def __init__(self, checks_at_a_time: int) -> None:
        super().__init__()
        self._size = checks_at_a_time
        self._idle: list[TaskProcess] = []
        self._busy: dict[TaskProcess, Task[Any]] = {}
        self._started = ExitStack()

    def on_each_machine(self, task: Task[T]) -> list[T]:
        return [task()]

    def jobs_for_each(self, tasks: int) -> int:
        # A whole case for each core wastes no check on speculation. Spare cores are shared out.
        return max(1, self._size // max(1, tasks))

    def _has_room(self) -> bool:
        return len(self._busy) < self._size

    def _start(self, task: Task[Any]) -> None:
        if not self._idle:
            taken = {each.first_worker for each in self._busy}
            firsts = itertools.count(0, task.options.jobs or 1)
            self._idle.append(TaskProcess(next(n for n in firsts if n not in taken)))
            self._started.callback(self._idle[0].close)
        self._busy[process := self._idle.pop()] = task
        process.begin(task)

    def _ended(self) -> Answers:
        with self._stop.selector() as selector:
            for process in self._busy:
                selector.register(process, selectors.EVENT_READ, process)
            ready = self._stop.wait(selector, math.inf)
        for process in (key.data for key in ready):
            answer = process.answer()
            if process.is_alive:
                self._idle.append(process)
            yield self._busy.pop(process), answer

    def _interrupt(self) -> Answers:
        for process in self._busy:
            process.stop()
        return ((task, process.answer()) for process, task in self._busy.items())

    def _release(self) -> None:
        self._idle, self._busy = [], {}
        self._started.close()
