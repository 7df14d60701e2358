"""`shrink run` on an Amber test: run its commands, and say whether each EXPECT holds."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import attrs

from spirv_execution.interface.inputs import Inputs
from spirv_reducer.amber.expectations import Verdict
from spirv_reducer.amber.reader.reading import read_script
from spirv_reducer.amber.running import Conclusion, Ran, ScriptResult, run_script
from spirv_reducer.amber.stages import Ending
from spirv_reducer.checks.building import find_executor
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import stop_on_signals
from spirv_reducer.wording import counted

JSON_VERSION = 1

_STATUSES = {
    Conclusion.PASSED: Status.DONE,
    Conclusion.MET: Status.DONE,
    Conclusion.FAILED: Status.FAILED,
    Conclusion.UNDECIDED: Status.BAD_INPUT,
    Conclusion.UNDEFINED: Status.UNDEFINED,
}
_FOR_MODULES = (
    *("inputs", "uniform", "search", "write_inputs", "original", "facts"),
    *("expect", "tolerance", "images", "in_process"),
)
_ENDINGS = {
    Ending.UNSUPPORTED: "cannot be followed",
    Ending.UNDEFINED: "is undefined",
    Ending.FAILED: "makes the device fail",
}
_VERDICTS = {Verdict.FAILS: "does not hold", Verdict.UNDECIDED: "may or may not hold"}
_MET = "holds on the interpreter, but a correct driver may fail it"


def run_amber(path: Path, options: Options, arguments: Namespace) -> int:
    """Raises `UsageError` for a script that cannot be read."""
    for name in _FOR_MODULES:
        if (value := getattr(arguments, name, None)) not in (None, []) and value is not False:
            flag = f"--{name.replace('_', '-')}"
            raise UsageError(f"{flag} does not go with an Amber test, which has its own values")
    script = read_script(path)
    with stop_on_signals() if options.has_executor else nullcontext():
        executor = find_executor(options, next(iter(options.devices), None))
        result = run_script(script, options, executor, _warn)
    device = executor.description if executor else None
    if result.uses_subgroups and not executor:
        _warn(f"the shaders use subgroups, and ran with {Inputs().subgroup_size} in each")
    if arguments.json:
        print(_as_json(result, device))
    else:
        print(*_lines(path, result, device), sep="\n")
    return _STATUSES[result.conclusion]


def _warn(warning: str) -> None:
    print(f"shrink: warning: {warning}", file=sys.stderr)


def _as_json(result: ScriptResult, device: str | None) -> str:
    return json.dumps(
        {
            "version": JSON_VERSION,
            "status": result.conclusion,
            "device": device,
            "runs": [attrs.asdict(each) for each in result.runs],
            "expectations": [attrs.asdict(each) for each in result.expectations],
        }
    )


def _lines(path: Path, result: ScriptResult, device: str | None) -> Iterator[str]:
    if device:
        yield f"device: {device}"
    for step in dict.fromkeys(result.steps):  # A REPEAT says the same many times.
        if isinstance(step, Ran):
            if ending := _ENDINGS.get(step.ending):
                yield f"{path}:{step.line}: RUN {step.pipeline} {ending}: {step.reason}"
        elif verdict := _MET if step.is_met else _VERDICTS.get(step.verdict):
            yield f"{path}:{step.line}: EXPECT {verdict}: {step.reason}"
    endings = Counter(each.ending for each in result.runs)
    held = sum(each.verdict is Verdict.HOLDS or each.is_met for each in result.expectations)
    done = Ending.COMPILED if endings[Ending.COMPILED] else Ending.RAN
    runs = f"{endings[done]:,} of {counted(len(result.runs), 'RUN')} {done}"
    checked = f"{held:,} of {counted(len(result.expectations), 'EXPECT')} held"
    checked = checked if result.expectations else "no EXPECT was checked"
    yield f"{result.conclusion}: {runs}, and {checked}"
