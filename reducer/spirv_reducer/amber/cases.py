"""The RUNs of a script as cases to reduce."""

from pathlib import Path
from typing import NamedTuple

from spirv_execution.interface.input_file import inputs_json
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import UnsupportedError
from spirv_reducer.amber.reader.reading import read_script
from spirv_reducer.amber.script import Buffer, Command, Copy, Expect, Run
from spirv_reducer.amber.stages import StageRunner
from spirv_reducer.amber.state import State
from spirv_reducer.options import Options


class AmberRun(NamedTuple):
    name: str
    """Such as "the RUN of variant_pipeline at line 212"."""
    module: bytes
    """Its compute or fragment shader."""
    inputs: Inputs


def runs_of(path: Path, target_env: str | None = None, budget: int | None = None) -> list[AmberRun]:
    """Each RUN with the inputs that it gets, unless an earlier one has the same module and inputs.

    What an earlier RUN writes has the interpreter's nominal values, and what an input file cannot
    say keeps its default. The modules are not validated. Raises `UsageError`.
    """
    script = read_script(path)
    options = Options(validate=False, target_env=target_env, budget=budget)
    runner = StageRunner(script, options, None, lambda _: None)
    state, feeding = State(script, runner), _feeding(script.commands)
    found: dict[tuple[bytes, bytes], AmberRun] = {}
    for number, command in enumerate(script.commands):
        if isinstance(command, Run):
            pipeline = command.pipeline
            module = runner.module(pipeline.stages[pipeline.main_stage].shader)
            name = f"the RUN of {pipeline.name} at line {command.line}"
            inputs = _inputs_of(state, command)
            found.setdefault((module, inputs_json(inputs)), AmberRun(name, module, inputs))
            if number in feeding:
                state.run(command)
        elif not isinstance(command, Expect):
            state.apply(command)
    return list(found.values())


def _inputs_of(state: State, run: Run) -> Inputs:
    try:
        return state.bound(run).planned.inputs
    except UnsupportedError:
        return Inputs()  # A tool can still crash on the module.


def _feeding(commands: list[Command]) -> set[int]:
    """The places of the RUNs that can write what a later RUN reads."""
    needed: set[Buffer] = set()
    found = set()
    for number, command in reversed(list(enumerate(commands))):
        if isinstance(command, Copy) and command.destination in needed:
            needed.add(command.source)
        elif isinstance(command, Run):
            if not needed.isdisjoint(command.pipeline.writable):
                found.add(number)
            needed.update(command.pipeline.bound)
    return found
