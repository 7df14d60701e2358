"""The base of the checks for wrong results, where only defined candidates count."""

import hashlib
import shlex
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import inputs_json
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.check import Check
from spirv_reducer.errors import UndefinedError
from spirv_reducer.process.runner import Trial
from spirv_reducer.results import INPUTS, REJECTED_INPUTS, REJECTED_START

if TYPE_CHECKING:  # It loads NumPy, which the reduction of a crash does without.
    from spirv_reducer.checks.reference import Reference

DEFINEDNESS, VERIFIED, UNVERIFIED = "definedness", "verified", "not verified"
"""An entry of `Check.learned`, which a failure that needs no right result lacks."""
_CAVEATS = "caveats"
_NEWEST_VULKAN = "vulkan1.3"


class DefinedCheck(Check):
    """A check with a `Reference`, which is made when it is first needed."""

    def __init__(self, feed: Feed, subgroup_size: int | None = None) -> None:
        super().__init__()
        self.feed = feed
        self._subgroup_size = subgroup_size
        self._start = b""
        self._original: bytes | None = None

    def prepare(self, start: bytes, original: bytes | None) -> None:
        self._start, self._original = start, original

    @property
    def keeps_defined(self) -> bool:
        return self.learned.get(DEFINEDNESS) == VERIFIED

    @property
    def reference(self) -> "Reference":
        return self._chosen[0]

    @property
    def replaced_inputs(self) -> str | None:
        """A sentence that says why the default inputs were replaced, if they were."""
        return self._chosen[1]

    def refusal(self, candidate: Candidate) -> str | None:
        if DEFINEDNESS not in self.learned:
            return None
        if not self.keeps_defined:
            return self.reference.evident_refusal(candidate)
        return self.reference.refusal(candidate) or self._vulkan_complaint(candidate.module)

    def caveats(self) -> list[str]:
        return self.learned.get(_CAVEATS, "").splitlines()

    def saved_inputs(self, candidate: Candidate) -> bytes:
        if DEFINEDNESS not in self.learned:
            return b""
        try:
            # A recording's inputs serve its original and minimal.spv too.
            is_shared = self._original is not None
            inputs = self.reference.inputs if is_shared else self.reference.inputs_of(candidate)
        except UnsupportedError:
            return b""
        return inputs_json(inputs)

    def _add_caveat(self, sentence: str) -> None:
        line = sentence.replace("\n", "; ")
        self.learned[_CAVEATS] = f"{self.learned.get(_CAVEATS, '')}{line}\n"

    def _learn_definedness(self) -> None:
        """Raises `UndefinedError` if the start is undefined."""
        execution = self.reference.start
        if execution.status == "undefined":
            raise self._undefined("the start", execution.reason)
        self.learned[DEFINEDNESS] = VERIFIED if execution.status == "defined" else UNVERIFIED
        if self.replaced_inputs:
            self._add_caveat(self.replaced_inputs)
        if not self.keeps_defined:
            self._add_caveat(
                "Definedness was not verified, because the interpreter cannot run the module: "
                f"{execution.reason}. The difference may be the shader's own fault."
            )

    def _undefined(self, role: str, reason: str) -> UndefinedError:
        inputs = self.feed.path or "its inputs"
        advice = "" if self.feed.path else "\nIf other inputs suit it, give them with --inputs."
        return UndefinedError(
            f"{role} is undefined on {inputs}, so no result of it is wrong: {reason}{advice}"
        )

    def _inputs_digest(self) -> str:
        text = inputs_json(self.feed.inputs) if self.feed.path else b"default"
        return hashlib.sha256(text).hexdigest()

    def _interpreted(self, module: bytes) -> "Reference":
        """A reference for `module` on the check's own inputs."""
        from spirv_reducer.checks.reference import SUBGROUP_SIZE, Reference

        return Reference(module, self.feed, self._subgroup_size or SUBGROUP_SIZE)

    @cached_property
    def _chosen(self) -> tuple["Reference", str | None]:
        from spirv_reducer.checks.defined_inputs import defined_reference

        with suppress(UnsupportedError):
            self.feed.require_fit(plan_for(self._start, self.feed).interface)
        given = self._interpreted(self._start)
        if given.start.status != "undefined" or self.feed.path:
            return given, None
        if (found := defined_reference(self._start, self.feed, given.subgroup_size)) is None:
            return given, None
        return found[0], (
            f"The default inputs were replaced by {found[1]}, because they make the module "
            f"undefined: {given.start.reason}."
        )

    def _vulkan_complaint(self, module: bytes) -> str | None:
        """The interpreter follows Vulkan's rules, so candidates obey them if the start does."""
        if not self._keeps_vulkan_rules or not self.validator:
            return None
        return self.validator.for_device(_NEWEST_VULKAN, ())(module)

    @cached_property
    def _keeps_vulkan_rules(self) -> bool:
        if self.target_env or not self.validator:
            return False  # The oracle applies the device's rules, or the user wants none.
        return self.validator.for_device(_NEWEST_VULKAN, ())(self._start) is None


def candidate_of(trial: Trial) -> Candidate:
    return Candidate(trial.module.read_bytes(), trial.inputs)


def inputs_beside(module: Path) -> Path:
    return module.with_name(REJECTED_INPUTS if module.name == REJECTED_START else INPUTS)


def run_command(module: Path, *flags: str | Path) -> str:
    """The `shrink run` command for a module in a result folder."""
    words = ("shrink", "run", module, "--inputs", inputs_beside(module), *flags)
    return shlex.join(map(str, words))
