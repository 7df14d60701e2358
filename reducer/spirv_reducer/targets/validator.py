"""Finding and running spirv-val."""

import math
import os
import re
import selectors
import shlex
import shutil
import subprocess
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Self

from spirv_reducer.case.formats import is_archive, modules_in
from spirv_reducer.errors import UsageError, writing
from spirv_reducer.options import Options
from spirv_reducer.process.output import Capture, excerpt
from spirv_reducer.process.stopping import Stop
from spirv_reducer.process.trial import READ_SIZE, Supervisor

if TYPE_CHECKING:
    from spirv_execution.vulkan.protocol import Device

NEWEST_VULKAN = "vulkan1.3"

_REMEMBERED_STAGES = 1024


class Validator:
    def __init__(self, words: tuple[str, ...]) -> None:
        self.words = words
        self._complaint_about_stage = lru_cache(_REMEMBERED_STAGES)(self.__call__)

    @classmethod
    def find(cls, flags: Sequence[str] = ()) -> Self | None:
        program = shutil.which("spirv-val")
        return cls((program, *flags)) if program else None

    @classmethod
    def required(cls, flags: Sequence[str], advice: str = "") -> Self:
        if validator := cls.find(flags):
            return validator
        raise UsageError(
            "validation needs spirv-val, which is not on PATH. Install it with "
            f"`apt install spirv-tools` or `conda install -c conda-forge spirv-tools`.{advice}"
        )

    @classmethod
    def for_blaming(cls, options: Options) -> "Validator | None":
        """The validator without which nobody may be blamed, unless the user has waived it."""
        advice = " With --no-validate, an invalid module can pass for a bug."
        return cls.required(options.validator_words, advice) if options.validate else None

    @classmethod
    def chosen(cls, options: Options, device: "Device | None" = None) -> "Validator | None":
        """The validator that the options ask for, with the rules of `device` if there is one."""
        if options.has_executor or options.through is not None:
            found = cls.for_blaming(options)
        else:
            found = cls.find(options.validator_words) if options.validate else None
        if found and device:
            return found.for_vulkan(device.target_env, device.validator_flags)
        # A runner's features are unknown, so the user must name any that relax the rules.
        return found.for_vulkan(NEWEST_VULKAN) if found and options.runner is not None else found

    @cached_property
    def _about(self) -> str:
        done = subprocess.run(
            [self.words[0], "--version"], stdin=subprocess.DEVNULL, capture_output=True
        )
        return done.stdout.decode(errors="replace")

    @property
    def version(self) -> str:
        return self._about.partition("\n")[0].strip() or "unknown version"

    def for_vulkan(self, target_env: str, flags: Sequence[str] = ()) -> "Validator":
        """This validator for a Vulkan version, or for the newest one that it knows.

        A Vulkan version that the user named stays.
        """
        if any(re.search(r"(^|=)vulkan\d", word) for word in self.words[1:]):
            return Validator((*self.words, *flags))
        known = [f"vulkan{number}" for number in re.findall(r"Vulkan (1\.\d)", self._about)]
        environment = min(target_env, max(known, default=target_env))
        return Validator((*self.words, *flags, "--target-env", environment))

    def rejection(self, what: str, complaint: str) -> UsageError:
        """The error for a complaint about a user's module, which may be the validator's fault."""
        if problem := self._why_it_cannot_run():
            flags = " with these flags" * (len(self.words) > 1)
            command = shlex.join(["spirv-val", *self.words[1:]])
            return UsageError(
                f"this spirv-val ({self.version}) cannot run{flags}: {command}\n    {problem}"
            )
        return UsageError(
            f"spirv-val rejects {what}\n{textwrap.indent(complaint, '    ')}\n"
            f"This is {self.version}. If a recent compiler made the module, put a newer spirv-val "
            "(conda-forge's spirv-tools, say) first on PATH. Otherwise pass the validator flags "
            "that the module needs or, as a last resort, --no-validate."
        )

    def excuse(self, what: str, complaint: str, is_strict: bool) -> str:
        """Returns a caveat if the validator is only too old for a user's module, or else raises.

        For a device it `is_strict`, since what an unknown instruction needs of that is unknown too.
        """
        if is_strict or not lacks_opcode(complaint):
            raise self.rejection(what, complaint)
        return (
            f"Nothing was validated, because spirv-val ({self.version}) does not know "
            f"an instruction of the module: {complaint.splitlines()[0]}"
        )

    def _why_it_cannot_run(self) -> str | None:
        """A working validator objects to a file that is no module, whatever its flags."""
        answer = self(bytes(20)) or ""
        if "magic number" in answer.lower():
            return None
        lines = answer.splitlines() or ["it accepts anything"]
        return "it does not know one of them" if "USAGE" in answer else lines[0]

    def __call__(self, module: bytes) -> str | None:
        """What is wrong with a module, or with those of a pipeline. None if they are valid."""
        if is_archive(module):
            found = ((n, self._complaint_about_stage(m)) for n, m in modules_in(module).items())
            return next((f"in the stage {name}: {each}" for name, each in found if each), None)
        done = subprocess.run(
            [*self.words, "-"], input=module, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        return _complaint(done.returncode, done.stdout.decode(errors="replace"))

    @contextmanager
    def start(
        self, module: bytes, supervisor: Supervisor, stop: Stop
    ) -> Iterator[Callable[[], str | None]]:
        """The same in the background. Yields a function that awaits the answer.

        The validator leaves no files or children, so it is spared the cost of a `Trial`.
        """
        if is_archive(module):  # Most of its stages are known already.
            yield lambda: self(module)
            return
        path = supervisor.fresh_path().with_suffix(".spv")
        with writing(path):
            path.write_bytes(module)
        with supervisor.spawn(
            [*self.words, path], supervisor.scratch, subprocess.STDOUT
        ) as process:
            try:
                yield lambda: _await(process, Capture(bytes(path)), stop)
            finally:
                process.kill()
                path.unlink(missing_ok=True)


def lacks_opcode(complaint: str) -> bool:
    """Whether a complaint only shows that the validator is older than the module."""
    return "Invalid opcode" in complaint


def _await(process: subprocess.Popen[bytes], output: Capture, stop: Stop) -> str | None:
    assert process.stdout
    pipe = process.stdout.fileno()
    with stop.selector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while stop.wait(selector, math.inf) and (chunk := os.read(pipe, READ_SIZE)):
            output.feed(chunk)
    return _complaint(process.wait(), output.finish())


def _complaint(status: int, output: str) -> str | None:
    return None if status == 0 else excerpt(output) or f"status {status}"
