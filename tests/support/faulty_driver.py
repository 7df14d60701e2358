"""A real driver with a planted fault, in every process that a test starts."""

import os
from pathlib import Path

from spirv_reducer.targets import driver

_PATCH = """\
import sys
if "spirv_execution.vulkan.serve" in sys.orig_argv:
    import array, ctypes, time, vulkan
    describe, kept = vulkan.VkShaderModuleCreateInfo, []

    def fail(*_):
        {failure}

    def mistaken(codeSize, pCode):
        words, at = array.array("I", pCode), 5
        while at < len(words):
            if words[at] & 0xFFFF == {opcode}:
                {effect}
            at += words[at] >> 16
        kept.append(words.tobytes())
        return describe(codeSize=codeSize, pCode=kept[-1])

    vulkan.VkShaderModuleCreateInfo = mistaken
"""
SEGFAULT = "ctypes.string_at(0)"


def plant_in_driver(monkeypatch, opcode, other):
    """The driver takes one opcode for another."""
    _install(monkeypatch, opcode, f"words[at] += {other - opcode}")


def fail_in_driver(monkeypatch, opcode, call, failure=SEGFAULT):
    """For a module with this opcode, the Vulkan function `call` runs the statement `failure`."""
    _install(monkeypatch, opcode, f"vulkan.{call} = fail", failure)


def _install(monkeypatch, opcode, effect, failure="pass"):
    folder = Path("planted").absolute()
    folder.mkdir(exist_ok=True)
    patch = _PATCH.format(opcode=int(opcode), effect=effect, failure=failure)
    (folder / "sitecustomize.py").write_text(patch)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


def answers_of_each_process(monkeypatch):
    """A list that gets, for each process of a driver, how many requests it has answered."""
    counts, ask = [], driver.ask

    def counted(run, requests):
        finished, replies = ask(run, requests)
        counts.append(len(replies.answers))
        return finished, replies

    monkeypatch.setattr(driver, "ask", counted)
    return counts
