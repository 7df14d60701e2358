"""Reducing modules in this process, with a Python function for the check."""

import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from spirv_ir import from_binary, from_text, to_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.checks.outcome import Outcome, Verdict
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module import PASSES, reduce_module
from tests.support.shaders import shader

STAGES = Path(__file__).parents[1] / "data" / "stages"
FAULTS = STAGES.with_name("faults")


def names_in(schedule):
    return list(dict.fromkeys(each.name for phase in schedule for each in phase.passes))


class FunctionOracle:
    """Answers with `check(binary)`, once for each module, after drawing `ahead` more of them."""

    def __init__(self, check, ahead=0, message=""):
        self.answers = {}
        self.retries = 0
        self._message = message
        self._check = check
        self._ahead = ahead

    def raise_if_stopped(self):
        pass

    def doubt(self, candidates):
        pass

    def outcome(self, candidate):
        answer = self.answers.get(candidate.module, True if self._message else None)
        verdict = Verdict.INTERESTING if answer else Verdict.NOT_INTERESTING
        return None if answer is None else Outcome(verdict, "", output=self._message)

    def ask(self, candidate, ahead=()):
        binary = candidate.module
        list(zip(range(self._ahead), ahead, strict=False))
        if binary not in self.answers:
            self.answers[binary] = bool(self._check(binary))
        return self.answers[binary]


def assembled(text):
    return to_binary(from_text(text))


@cache
def stage_module(name, *flags):
    if name.endswith(".spvasm"):
        return assembled((STAGES / name).read_text())
    return compiled(STAGES / name, *flags)


def compiled(path, *flags):
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.spv")
        command = ["glslangValidator", "--quiet", "--target-env", "vulkan1.3", *flags]
        subprocess.run([*command, "-o", module, path], check=True)
        return module.read_bytes()


def reduced(binary, check, *, only=None, ahead=0, until=(), message="", **options):
    """The problem after a reduction, and each candidate's answer. `only` names passes."""
    if only is not None:
        options["skip"] = {each.name for each in PASSES} - set(only)
    oracle = FunctionOracle(check, ahead, message)
    problem = ReductionProblem(oracle, Variant(binary))
    with suppress(until):
        reduce_module(problem, **options)
    return problem, oracle.answers


def opcodes(binary):
    return [instruction.opcode for instruction in from_binary(binary).walk()]


def having(*wanted):
    return lambda binary: set(wanted) <= set(opcodes(binary))


def haystack(instructions, functions):
    """A valid module of about this size, with one OpBitReverse in a loop in an `if`.

    Each function is a chain of sums with stores, selections and loops.
    """
    ids = count(100)
    culprit_at = (functions * 2 // 3, instructions // functions // 22 // 3)
    bodies, calls = [], []
    for number in range(functions):
        function, variable, value = next(ids), next(ids), next(ids)
        calls.append(f"%{next(ids)} = OpFunctionCall %1 %{function}")
        lines = [f"%{function} = OpFunction %1 None %2", f"%{next(ids)} = OpLabel"]
        lines += [f"%{variable} = OpVariable %20 Function", f"%{value} = OpLoad %8 %{variable}"]
        for stretch in range(instructions // functions // 22):
            a, b, c, d, then, loop, body, latch, done, end = (next(ids) for _ in range(10))
            operation = "OpBitReverse" if (number, stretch) == culprit_at else "OpNot"
            lines.append(
                f"""%{a} = OpIAdd %8 %{value} %11
                %{b} = OpSLessThan %5 %{a} %10
                OpSelectionMerge %{end} None
                OpBranchConditional %{b} %{then} %{end}
                %{then} = OpLabel
                OpBranch %{loop}
                %{loop} = OpLabel
                OpLoopMerge %{done} %{latch} None
                OpBranchConditional %{b} %{body} %{done}
                %{body} = OpLabel
                %{c} = {operation} %8 %{a}
                OpStore %{variable} %{c}
                OpBranch %{latch}
                %{latch} = OpLabel
                OpBranch %{loop}
                %{done} = OpLabel
                OpBranch %{end}
                %{end} = OpLabel
                %{d} = OpLoad %8 %{variable}
                %{(product := next(ids))} = OpIMul %8 %{d} %{a}
                %{(value := next(ids))} = OpISub %8 %{product} %11
                OpStore %{variable} %{value}"""
            )
        bodies.append("\n".join((*lines, "OpReturn", "OpFunctionEnd")))
    text = shader(
        "\n".join((*calls, "OpReturn")),
        types="%20 = OpTypePointer Function %8",
        functions="\n".join(bodies),
    )
    return assembled(text)
