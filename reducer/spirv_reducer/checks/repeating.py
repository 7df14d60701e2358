"""The shell commands with which a user repeats a check on a module of a result folder."""

import shlex
from pathlib import Path

from spirv_reducer.case.formats import is_archive
from spirv_reducer.checks.check import EXPECTED_VARIABLE, INPUTS_VARIABLE, Check
from spirv_reducer.checks.failure import Reference
from spirv_reducer.options import Options
from spirv_reducer.results import EXPECTED, INPUTS, ORIGINAL, REJECTED_INPUTS, REJECTED_START
from spirv_reducer.targets.command import Command
from spirv_reducer.targets.target import Executor, Target
from spirv_reducer.targets.tool import INVALID_OUTPUT, OUTPUT_FILE, Tool

_PASSED_ON = (
    "validate",
    "validator_flags",
    "target_env",
    "budget",
    "run_unverified",
    "compile_only",
)


def command_for(target: Target, check: Check, module: Path) -> str:
    """For a relative path, the command works in a result folder on any machine."""
    failure, executor = check.failure, check.references.executor
    if isinstance(target, Command):
        return with_files(
            check, module, target.template.standalone(module, None, check.tool_options)
        )
    # Without a failure, the command is to show what was compared.
    compares = check.keeps_defined if failure else _is_defined(check)
    if not isinstance(target, Tool):
        runs = [_run(check, module, module, executor, compares)]
        is_beside_second = failure is None or failure.reference is Reference.SECOND_DRIVER
        if check.references.second and is_beside_second:
            runs.insert(0, _run(check, module, module, check.references.second))
        elif failure and failure.reference is Reference.ORIGINAL:
            runs.insert(0, _run(check, module, module.with_name(ORIGINAL), executor))
        return "; ".join(runs)
    output = module.with_name(OUTPUT_FILE)
    commands = [target.template.standalone(module, output, check.tool_options)]
    if any(mark in commands[0] for mark in "|&;\n#"):
        commands = [f"({commands[0]}{chr(10) * ('#' in commands[0])})"]
    if failure and failure.signature.startswith(INVALID_OUTPUT):
        flags = check.validator.words[1:] if check.validator else ()
        commands.append(shlex.join(["spirv-val", *flags, str(output)]))
    elif compares:
        commands.append(_run(check, module, output, executor, compares=True))
    elif check.needs_definedness:
        commands += (_run(check, module, each, executor) for each in (module, output))
    return " && ".join(commands)


def with_files(check: Check, module: Path, command: str) -> str:
    """The user's command, with the files that `--keep-defined` gives it."""
    if not check.references.options.keep_defined:
        return command
    folder = "" if module.is_absolute() else '"$PWD"/'
    paths = {INPUTS_VARIABLE: _inputs_of(module), EXPECTED_VARIABLE: module.with_name(EXPECTED)}
    variables = " ".join(f"{name}={folder}{shlex.quote(str(p))}" for name, p in paths.items())
    expect = f'{_run(check, module, module, None)} --json > "${EXPECTED_VARIABLE}"'
    return f"(export {variables}; {expect}; {command})"


def _run(
    check: Check, module: Path, subject: Path, executor: Executor | None, compares: bool = False
) -> str:
    """The `shrink run` command for `subject`, on the inputs of `module`."""
    options = check.references.options
    words: list[str | Path] = ["shrink", "run", subject]
    has_inputs = check.needs_inputs or check.references.has_inputs or not check.failure
    if has_inputs and not is_archive(check.references.start):
        words += ["--inputs", _inputs_of(module)]
    words += executor.flags(module.is_absolute() or _are_named_alike(check)) if executor else []
    words += Options(**{name: getattr(options, name) for name in _PASSED_ON}).to_argv()
    if compares:
        words += ["--expect", module]
        words += ["--tolerance", str(options.tolerance)] if options.tolerance else []
    return shlex.join(map(str, words))


def _is_defined(check: Check) -> bool:
    return bool(check.references.start) and check.references.interpreter.start.status == "defined"


def _are_named_alike(check: Check) -> bool:
    """Whether only their files or numbers tell two drivers apart."""
    first, second = check.references.executor, check.references.second
    return bool(first and second and first.name.split()[0] == second.name.split()[0])


def _inputs_of(module: Path) -> Path:
    return module.with_name(REJECTED_INPUTS if module.name == REJECTED_START else INPUTS)
