"""Making the check that the options ask for."""

from spirv_protos import pb
from spirv_reducer.checks.check import Check
from spirv_reducer.checks.failure_check import FailureCheck
from spirv_reducer.checks.script import ScriptCheck
from spirv_reducer.checks.slow_compile import SlowCompileCheck
from spirv_reducer.errors import UsageError
from spirv_reducer.options import Options
from spirv_reducer.references.references import References
from spirv_reducer.targets.command import Command
from spirv_reducer.targets.target import Executor, Target
from spirv_reducer.targets.tool import Tool
from spirv_reducer.targets.validator import Validator


def build_check(options: Options, facts: pb.FactSequence | None = None) -> Check:
    """Raises `UsageError` if the check cannot work on this machine."""
    if options.interesting is not None:
        return ScriptCheck.parse(options.interesting, References(options, facts))
    first, *others = (failure_check(options, facts, each) for each in options.devices or [None])
    devices = [each.device for each in (first, *others)]
    for number, device in enumerate(devices):
        if device and device in devices[:number]:
            raise UsageError(f"--device names {device.name} twice")
    first.on_other_devices = others
    return first


def failure_check(
    options: Options, facts: pb.FactSequence | None, device: str | None
) -> FailureCheck:
    executor, second = find_executor(options, device), None
    if executor and options.against is not None:
        second = find_executor(options, options.against)
        assert second
        if second.fingerprint() == executor.fingerprint():
            raise UsageError(f"--against names the device that is under test: {second.device}")
        if second.name == executor.name:  # Only their drivers tell them apart.
            executor.name, second.name = str(executor.device), str(second.device)
    validator = Validator.chosen(options, executor.device if executor else None)
    target = find_target(options, executor, validator)
    return check_of(target, References(options, facts, executor, second))


def check_of(target: Target, references: References) -> FailureCheck:
    kind = FailureCheck if references.options.slow_after is None else SlowCompileCheck
    return kind(target, references)


def find_target(options: Options, executor: Executor | None, validator: Validator | None) -> Target:
    if options.through is not None:
        return Tool(options.through, validator, options.tool_options)
    compares = options.differs or options.exact
    return executor or Command(options.run or "", options.match, compares, options.tool_options)


def find_executor(options: Options, device: str | None) -> Executor | None:
    """What is to run modules besides the interpreter, if the options name anything."""
    if options.runner is not None:
        from spirv_reducer.targets.runner.executor import Runner  # It is slow to import.

        runner = Runner(options.runner, options.subgroup_size, options.tolerance)
        if options.compile_only and options.through is None and not runner.can_compile_only:
            raise UsageError(
                "cannot tell the runner only to compile: write {compile_only} or {job}"
            )
        return runner
    if not options.vulkan:
        return None
    from spirv_reducer.targets import driver  # So is this.

    return driver.Driver(driver.find_device(device), options.robust, options.tolerance)
