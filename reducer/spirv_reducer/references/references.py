"""All that a target's results can be compared with, for one start."""

import copy
import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from spirv_execution.interface.input_file import inputs_json, parse_inputs
from spirv_execution.interface.inputs import Inputs
from spirv_protos import pb
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.case.variant import Candidate
from spirv_reducer.options import Options
from spirv_reducer.targets.target import Executor, Observation

if TYPE_CHECKING:  # These are slow to import, and the reduction of a tool's crash does without.
    from spirv_execution.interface.feed import Feed
    from spirv_execution.interface.planning import Planned
    from spirv_reducer.references.choosing_inputs import InputSets
    from spirv_reducer.references.interpreter import Interpreter


class References:
    def __init__(
        self,
        options: Options | None = None,
        facts: pb.FactSequence | None = None,
        executor: Executor | None = None,
        second: Executor | None = None,
    ) -> None:
        self.options = options or Options()
        self.executor = executor
        """What runs modules besides the interpreter: the target itself, or a tool's driver."""
        self.second = second
        """The driver of `--against`."""
        self.start = b""
        self.original: bytes | None = None
        self.seen_of_original: Observation | None = None
        self.on_search: Callable[[float], None] = lambda _: None
        """It is told the share of a search for inputs that is done, and may raise to stop it."""
        self.turn: tuple[bytes, int] | None = None
        """In a hunt: the shader that the start is a variant of, and a seed to pick its inputs."""
        self.has_inputs = self.options.inputs is not None
        """Whether the user gave any, in a file or with the case."""
        self._facts = facts or pb.FactSequence()
        self._may_search = True

    def take_inputs(self, inputs: Inputs, may_search: bool) -> None:
        from spirv_execution.interface.feed import Feed

        self.feed, self.has_inputs, self._may_search = Feed({}, inputs), True, may_search

    @cached_property
    def feed(self) -> "Feed":
        """What the user gave."""
        from spirv_execution.interface.feed import Feed

        return Feed(uniforms_in(self._facts), self.options.inputs)

    @cached_property
    def input_sets(self) -> "InputSets":
        from spirv_reducer.references.choosing_inputs import InputSets

        sets = InputSets(
            self.start,
            self.turn[0] if self.turn else self.original,
            self.feed,
            self.options,
            self.executor,
            lambda n: self.on_search(n),
        )
        sets.may_search &= self._may_search
        return sets

    @cached_property
    def interpreter(self) -> "Interpreter":
        """On the inputs that candidates are run on."""
        return self.input_sets.picked(self.turn[1]) if self.turn else self.input_sets.first

    def plan_to_compile(self, candidate: Candidate) -> "Planned":
        """A plan that runs nothing, and so needs no interpreting. It is for the given inputs."""
        from spirv_execution.interface.planning import plan_for
        from spirv_reducer.references.interpreter import unrun

        return unrun(plan_for(candidate.module, self.feed))

    def on(self, interpreter: "Interpreter") -> "References":
        """The same references on other inputs."""
        other = copy.copy(self)
        other.interpreter, other.seen_of_original = interpreter, None
        return other

    def keep_inputs(self, text: str) -> None:
        """From now on, run candidates on these inputs, which a search has found."""
        if "interpreter" not in vars(self) or self.interpreter.found_inputs != text:
            self.interpreter = self.input_sets.interpreter_for(parse_inputs(text.encode()))
            self.seen_of_original = None

    def settle_inputs(self, text: str) -> None:
        """Try the start on no other inputs than these or, without any, the given ones."""
        self.input_sets.may_search = False
        if text:
            self.keep_inputs(text)

    def fingerprint(self) -> str:
        options = self.options
        inputs = inputs_json(self.feed.inputs) if options.inputs else b""
        drivers = [each and each.fingerprint() for each in (self.executor, self.second)]
        digest = hashlib.sha256(inputs).hexdigest()
        text = f"{drivers} {digest} {options.tolerance} {options.exact} {options.keep_defined}"
        text += f" budget {options.budget}" * bool(options.budget)
        return text + " unverified" * options.run_unverified

    def notes_on_inputs(self) -> list[str]:
        """What a search for inputs has achieved, if there was one."""
        if "input_sets" not in vars(self) or not (sets := self.input_sets).has_searched:
            return []
        replaced = [sets.why_replaced()] if sets.first.found_inputs else []
        return replaced + [str(sets.found)] * bool(sets.found.ran and sets.found.computing)

    def why_undefined(self, role: str, reason: str) -> str:
        path = self.options.inputs
        advice = "" if path else "\nIf other inputs suit it, give them with --inputs."
        inputs = path or "its inputs"
        return f"{role} is undefined on {inputs}, so no result of it is wrong: {reason}{advice}"
