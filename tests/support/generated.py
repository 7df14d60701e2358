"""Judging generated shaders, and what tools and drivers make of them, by the interpreter."""

import random
import re
import subprocess
import tempfile
from pathlib import Path

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.input_file import parse_inputs
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import first_wrong, interpret
from tests.support.interpreting import on_driver

_BOUNDARIES = (0, 1, 2, 31, 32, 2**31 - 1, 2**31, 2**31 + 1, 2**32 - 2, 2**32 - 1)


def planned(generated, **changes):
    """A generated shader on its own inputs."""
    inputs = attrs.evolve(parse_inputs(generated.inputs), **changes)
    return plan_for(generated.binary, Feed({}, inputs))


def boundary_inputs(seed):
    """Inputs for `planned` that are mostly where arithmetic goes wrong."""
    chance = random.Random(seed)
    words = [chance.choice((*_BOUNDARIES, chance.getrandbits(32))) for _ in range(64)]
    return {"buffers": {(0, 0, 0): tuple(f"{word:#010x}" for word in words)}}


def why_undefined(generated, seed):
    """Why a shader lacks one result on its own inputs or on boundary ones, or ""."""
    for inputs in ({}, boundary_inputs(seed)):
        execution = interpret(planned(generated, **inputs))
        if execution.status != "defined":
            return execution.reason
        if not all(output.compared.all() for output in execution.outputs):
            return "an output is not compared"
    return ""


def driver_failures(driver, generated):
    """For each shader, how the driver disagrees with the interpreter, or ""."""
    shaders = [planned(each) for each in generated]
    return [
        result if isinstance(result, str) else "wrong result" * _differs(shader, result)
        for shader, result in zip(shaders, on_driver(driver, shaders), strict=True)
    ]


def _differs(shader, result):
    return first_wrong(interpret(shader), result) is not None


def tool_failure(generated, commands):
    """How commands that turn `in.spv` into `out.spv` fail, with numbers left out, or ""."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.spv").write_bytes(generated.binary)
        for words in [*commands, ["spirv-val", "--target-env", "vulkan1.1", "out.spv"]]:
            try:
                run = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=20)
            except subprocess.TimeoutExpired:
                return f"{Path(words[0]).name} hangs"
            if run.returncode:
                errors = re.findall(
                    r"(?im)^.*(?:error|exception|assert).*", run.stderr + run.stdout
                )
                message = re.sub(r"\d+(\[%\w+\])?", "N", errors[0]) if errors else ""
                return f"{Path(words[0]).name} ends with {run.returncode}: {message}"
        after = interpret(planned(generated._replace(binary=Path(folder, "out.spv").read_bytes())))
    if after.status != "defined":
        return f"the output is {after.status}: {after.rule or after.reason}"
    return "wrong result" * _differs(planned(generated), after)
