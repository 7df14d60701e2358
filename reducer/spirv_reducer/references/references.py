"""All that a target's results can be compared with, for one start."""

import hashlib
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from spirv_execution.interface.inputs import inputs_json
from spirv_execution.interface.plan import UnsupportedError
from spirv_protos import pb
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.options import Options
from spirv_reducer.targets.target import Executor, Observation

if TYPE_CHECKING:  # These are slow to import, and the reduction of a tool's crash does without.
    from spirv_execution.interface.feed import Feed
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
        self._facts = facts or pb.FactSequence()

    @cached_property
    def feed(self) -> "Feed":
        from spirv_execution.interface.feed import Feed

        return Feed(uniforms_in(self._facts), self.options.inputs)

    @cached_property
    def interpreter(self) -> "Interpreter":
        from spirv_execution.interface.planning import plan_for
        from spirv_reducer.references.choosing_inputs import interpreter_for

        with suppress(UnsupportedError):
            self.feed.require_fit(plan_for(self.start, self.feed).interface)
        device = self.executor.device if self.executor else None
        return interpreter_for(
            self.start, self.feed, device, self.options.budget, self.options.run_unverified
        )

    def fingerprint(self) -> str:
        options = self.options
        inputs = inputs_json(self.feed.inputs) if options.inputs else b""
        drivers = [each and each.fingerprint() for each in (self.executor, self.second)]
        digest = hashlib.sha256(inputs).hexdigest()
        text = f"{drivers} {digest} {options.tolerance} {options.exact} {options.keep_defined}"
        text += f" budget {options.budget}" * bool(options.budget)
        return text + " unverified" * options.run_unverified

    def why_undefined(self, role: str, reason: str) -> str:
        path = self.options.inputs
        advice = "" if path else "\nIf other inputs suit it, give them with --inputs."
        inputs = path or "its inputs"
        return f"{role} is undefined on {inputs}, so no result of it is wrong: {reason}{advice}"
