"""Where tasks run: one interface for this machine's cores and for a cluster."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from spirv_reducer.errors import ShrinkError
from spirv_reducer.process.stopping import Stop, Stopped
from spirv_reducer.workers.task import Task

T = TypeVar("T")
Answers = Iterable[tuple[Task[Any], Any]]


class Pool(ABC):
    seconds_per_task: float
    """How long a task should last, so that starting it costs little."""

    def __init__(self) -> None:
        self._stop = Stop()
        self._on_end: dict[Task[Any], Callable[[Any], None]] = {}

    @contextmanager
    def running(self, deadline: float = math.inf) -> Iterator[None]:
        """Submit tasks within this block, whose end waits for them.

        After a signal or the deadline, those in progress are cut short and answered, and then
        `Stopped` is raised.
        """
        self._stop = Stop(deadline)
        try:
            yield
            while self.wait():
                pass
        except Stopped:
            self._deliver(self._interrupt())
            raise
        finally:
            self._release()

    def submit(self, task: Task[T], on_end: Callable[[T | ShrinkError], None]) -> None:
        """Start a task once there is room. `on_end` is called on this thread, during a wait."""
        self.wait_for_room()
        self._on_end[task] = on_end
        try:
            self._start(task)
        except Stopped:
            raise
        except ShrinkError as error:
            self._deliver([(task, error)])

    def call(self, task: Task[T]) -> T:
        """Run one task to its end, and raise any error that it has."""
        answers: list[T | ShrinkError] = []
        with self.running():
            self.submit(task, answers.append)
        if isinstance(answers[0], ShrinkError):
            raise answers[0]
        return answers[0]

    def wait_for_room(self) -> None:
        self._stop.raise_if_stopped()
        while not self._has_room():
            self.wait()

    def wait(self) -> bool:
        """Wait a while for a task to end. Returns False if none is in progress."""
        if is_busy := bool(self._on_end):
            self._stop.raise_if_stopped()
            self._deliver(self._ended())
        return is_busy

    def _deliver(self, answers: Answers) -> None:
        for task, answer in answers:
            self._on_end.pop(task)(answer)

    @abstractmethod
    def on_each_machine(self, task: Task[T]) -> list[T]:
        """Run a short task everywhere, and raise any error that it has."""

    @abstractmethod
    def jobs_for_each(self, tasks: int) -> int:
        """How many checks at a time each of so many tasks may run."""

    @abstractmethod
    def _has_room(self) -> bool: ...

    @abstractmethod
    def _start(self, task: Task[Any]) -> None: ...

    @abstractmethod
    def _ended(self) -> Answers: ...

    @abstractmethod
    def _interrupt(self) -> Answers: ...

    def _release(self) -> None:  # noqa: B027 (optional)
        """Free whatever the tasks have used."""
