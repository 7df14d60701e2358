"""Choosing the inputs that a start is run on. Importing this loads NumPy."""

import random
from collections.abc import Callable, Iterator
from functools import cached_property

from spirv_execution.input_search.finding import Found, find_inputs
from spirv_execution.interface.feed import Feed
from spirv_execution.interface.fitting import fitted
from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.inputs import Inputs, InputsError
from spirv_execution.interpreter import DEFAULT_BUDGET, Definedness
from spirv_reducer.options import Options
from spirv_reducer.references.interpreter import Interpreter, conditions_for
from spirv_reducer.results.saving import is_saved
from spirv_reducer.targets.target import Executor

_REMEMBERED = 4096
_found: dict[tuple[object, ...], Found] = {}
"""A hunt asks again for each variant of a shader."""


def fitted_unless_saved(
    feed: Feed, module: bytes, warn: Callable[[str], None] | None = None
) -> Feed:
    """A result's inputs may speak of blocks that a crash's module or `minimal.spv` has lost."""
    try:
        return fitted(feed, module, warn)
    except InputsError as error:
        if not is_saved(feed.path):
            raise
        if warn:
            warn(str(error))
        return feed


class InputSets:
    """The given inputs come first, since most failures show on them, and then need no search."""

    def __init__(
        self,
        start: bytes,
        original: bytes | None,
        feed: Feed,
        options: Options,
        executor: Executor | None,
        on_search: Callable[[float], None],
    ) -> None:
        self._start, self._searched = start, original or start
        self._feed = fitted_unless_saved(feed, start)
        self._options, self._on_search = options, on_search
        self._conditions = conditions_for(executor, options.through is not None)
        self._others: dict[int, Interpreter] = {}
        self.may_search = not is_saved(feed.path)  # A result's inputs are those that its bug needs.

    @property
    def has_searched(self) -> bool:
        return "found" in vars(self)

    @cached_property
    def given(self) -> Interpreter:
        return self._interpreter(self._feed)

    @cached_property
    def first(self) -> Interpreter:
        """On the given inputs, unless the start is safe to run only on others."""
        return next(self.others, self.given) if self._problem else self.given

    @cached_property
    def found(self) -> Found:
        """A recording's inputs are those of its original, whose steps keep them suitable."""
        if not self.may_search:
            return Found()
        feed, conditions = self._feed, self._conditions
        given = inputs_json(feed.inputs), feed.inputs.stated, *feed.uniforms.items()
        if (key := (self._searched, conditions, *given)) not in _found:
            if len(_found) >= _REMEMBERED:
                _found.clear()
            _found[key] = find_inputs(self._searched, feed, conditions, self._on_search)
        return _found[key]

    @property
    def others(self) -> Iterator[Interpreter]:
        """On each set that was found. A set is run when it is first reached."""
        for number, inputs in enumerate(self.found.sets):
            if inputs != self._feed.inputs:
                if number not in self._others:
                    self._others[number] = self.interpreter_for(inputs)
                if self._others[number].start.is_safe:
                    yield self._others[number]

    def picked(self, seed: int) -> Interpreter:
        """On any one set. A hunt has more variants of a shader than there are sets."""
        choice = random.Random(seed).choice([None, *self.found.sets])
        interpreter = self.interpreter_for(choice) if choice else self.first
        return interpreter if interpreter.start.is_safe else self.first

    def interpreter_for(self, found: Inputs) -> Interpreter:
        interpreter = self._interpreter(self._feed.with_inputs(found))
        interpreter.found_inputs = inputs_json(found).decode()
        return interpreter

    def why_replaced(self) -> str:
        """A sentence for a run on inputs that were found."""
        given, start = "given" if self._feed.path else "default", self.given.start
        if self._problem:
            return (
                f"The {given} inputs were replaced by ones that a search found, because they make "
                f"the module {self._problem}: {start.hazard or start.reason}."
            )
        return f"The failure does not show on the {given} inputs, but on ones that a search found."

    @property
    def _problem(self) -> str | None:
        """What is wrong with the start that other inputs might put right."""
        start = self.given.start
        if start.status is Definedness.UNDEFINED:
            return "undefined"
        if start.is_safe or self._options.run_unverified:
            return None
        return "too long to verify" if start.is_over_budget else "unsafe" if start.rule else None

    def _interpreter(self, feed: Feed) -> Interpreter:
        budget, conditions = self._options.budget or DEFAULT_BUDGET, self._conditions
        return Interpreter(self._start, feed, conditions, budget, self._options.run_unverified)
