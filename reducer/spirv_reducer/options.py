"""The options of a reduction, as plain data that can be stored or sent to a worker."""

import math
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from spirv_reducer.errors import UsageError

_EXECUTORS = ("vulkan", "runner")
_CONFLICTS = (
    *((name, other) for name in _EXECUTORS for other in ("interesting", "run")),
    ("runner", "vulkan"),
    ("against", "through"),
    *(("slow_after", other) for other in ("match", "differs", "exact", "keep_defined", "against")),
)
_COMPANIONS = {
    "tool_options": ["run", "through"],
    "match": ["run"],
    "differs": ["run"],
    "exact": ["run"],
    "devices": ["vulkan"],
    "against": ["vulkan"],
    "subgroup_size": ["runner"],
    "robust": ["vulkan"],
    "run_unverified": [*_EXECUTORS],
    "compile_only": [*_EXECUTORS],
    "slow_after": [*_EXECUTORS, "run", "through"],
    "slow_per_1000": ["slow_after"],
    "tolerance": [*_EXECUTORS, "through"],
    "keep_defined": ["interesting", "run"],
    "inputs": [*_EXECUTORS, "through", "keep_defined"],
    "budget": [*_EXECUTORS, "through", "keep_defined"],
}


def _option(flag: str, default: Any = None) -> Any:
    converter = tuple if default == () else None
    return attrs.field(default=default, converter=converter, metadata={"flag": flag})


@attrs.frozen(kw_only=True)
class Options:
    """`shrink --help` explains the fields that have a flag."""

    interesting: str | None = _option("--interesting")
    run: str | None = _option("--run")
    through: str | None = _option("--through")
    tool_options: str | None = _option("--tool-options")
    vulkan: bool = _option("--vulkan", False)
    runner: str | None = _option("--runner")
    subgroup_size: int | None = _option("--subgroup-size")
    devices: tuple[str, ...] = _option("--device", ())
    against: str | None = _option("--against")
    keep_defined: bool = _option("--keep-defined", False)
    match: str | None = _option("--match")
    differs: bool = _option("--differs", False)
    exact: bool = _option("--exact", False)
    inputs: Path | None = attrs.field(default=None, metadata={"flag": "--inputs"})
    tolerance: float | None = _option("--tolerance")
    budget: int | None = _option("--budget")
    run_unverified: bool = _option("--run-unverified", False)
    robust: bool = _option("--no-robust-access", True)
    compile_only: bool = _option("--compile-only", False)
    slow_after: float | None = _option("--slow-after")
    slow_per_1000: float | None = _option("--slow-per-1000")

    strategy: str = _option("--strategy", "bisect")
    whole_steps: bool = _option("--whole-steps", False)
    then_module: bool = _option("--then-module", False)
    keep_interface: bool = _option("--keep-interface", False)
    skipped_passes: tuple[str, ...] = _option("--skip-pass", ())

    jobs: int | None = _option("--jobs")
    timeout: float | None = _option("--timeout")
    retries: int = _option("--retries", 0)
    repeat_time: int | None = _option("--repeat-time")
    max_checks: int | None = _option("--max-checks")
    max_time: float | None = _option("--max-time")
    validate: bool = _option("--no-validate", True)
    validator_flags: tuple[str, ...] = _option("--val-flag", ())
    target_env: str | None = _option("--target-env")

    began: float | None = None
    """The monotonic time from which `max_time` counts, if that is before the first check."""
    guesses_hangs: bool = False
    """Without a timeout, only the last check waits long before it takes a run for a hang."""
    fail_on_invalid: bool = False
    """Raise `InvalidCandidateError` instead of passing over such a candidate."""
    candidate_prefix: str | None = None
    """Write candidates to PREFIX0000.spv onwards, and leave them there."""
    only_function: int = 0
    check_original: bool = True
    kinds_by_signature: Mapping[str, frozenset[str]] = attrs.Factory(dict)
    """The kinds of step that earlier cases of each failure needed. They are tried first."""
    command_line: str | None = None
    """The command that repeats this reduction, for the summary."""
    shown_paths: Mapping[str, str] = attrs.Factory(dict)
    """On a worker, the paths by which the user knows its folders."""

    @property
    def command(self) -> str | None:
        """The user's command, whichever option gave it. A tool's runner is on a second line."""
        commands = (self.through, self.run, self.interesting, self.runner)
        given = [each for each in commands if each is not None]
        return "\n".join(given) if given else None

    @property
    def has_executor(self) -> bool:
        """Whether something besides the interpreter runs modules: a driver, or a runner."""
        return self.vulkan or self.runner is not None

    @property
    def has_check(self) -> bool:
        return self.vulkan or self.command is not None

    @property
    def runs_modules(self) -> bool:
        return self.has_executor or self.through is not None or self.keep_defined

    @property
    def can_keep_a_hang(self) -> bool:
        return self.interesting is None and self.match is None and not (self.differs or self.exact)

    @property
    def validator_words(self) -> tuple[str, ...]:
        environment = ("--target-env", self.target_env) if self.target_env else ()
        return (*self.validator_flags, *environment)

    def as_shown(self, text: str | Path) -> str:
        for ours, theirs in self.shown_paths.items():
            text = str(text).replace(ours, theirs)
        return str(text)

    def deadline(self) -> float:
        return (self.began or time.monotonic()) + (self.max_time or math.inf)

    def given(self) -> dict[str, Any]:
        """The options with a flag that are not at their defaults, as they are stored in JSON."""
        values = {name: getattr(self, name) for name in FLAGS}
        return {
            name: str(value) if isinstance(value, Path) or value == math.inf else value
            for name, value in values.items()
            if value != _DEFAULTS[name]
        }

    @classmethod
    def from_given(cls, given: Mapping[str, Any]) -> "Options":
        import cattrs  # It is slow to import.

        return cattrs.structure({name: given[name] for name in FLAGS if name in given}, cls)

    def to_argv(self) -> list[str]:
        words = []
        for name, value in self.given().items():
            if isinstance(value, bool):
                words.append(FLAGS[name])
                continue
            for text in map(str, value if isinstance(value, tuple) else [value]):
                words += [f"{FLAGS[name]}={text}"] if text[:1] == "-" else [FLAGS[name], text]
        return words

    def require_consistent(self) -> None:
        """Refuse options that do not go together."""
        given = self.given()
        for name, other in _CONFLICTS:
            if name in given and other in given:
                problem = f"not allowed with argument {FLAGS[other]}"
                raise UsageError(f"argument {FLAGS[name]}: {problem}")
        for name, needed in _COMPANIONS.items():
            if name in given and given.keys().isdisjoint(needed):
                others = " or ".join(FLAGS[each] for each in needed)
                raise UsageError(f"{FLAGS[name]} goes with {others}")
        if self.then_module and (self.differs or self.exact):
            raise UsageError(
                "--then-module changes the module's meaning, so it cannot keep --differs"
            )

    def require_a_job_for_each_device(self) -> None:
        if self.jobs is not None and self.jobs < len(self.devices):
            raise UsageError(f"{len(self.devices)} devices need at least -j {len(self.devices)}")

    def require_one_device(self) -> None:
        if len(self.devices) > 1:
            raise UsageError(
                "only a single reduction can use several devices, so give one --device"
            )


FLAGS = {each.name: str(each.metadata["flag"]) for each in attrs.fields(Options) if each.metadata}
_DEFAULTS = attrs.asdict(Options(), recurse=False)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
