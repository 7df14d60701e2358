"""The arguments that choose a check and steer a reduction, for `shrink` and `shrink triage`."""

from argparse import ArgumentParser, Namespace

from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.cli.arguments import add_validator_arguments, at_least, seconds, validator_flags
from spirv_reducer.cli.driver_arguments import add_driver_arguments, require_companions
from spirv_reducer.engine.settings import Settings
from spirv_reducer.errors import UsageError
from spirv_reducer.reduction.options import Options
from spirv_reducer.sequence import Strategy

_CONFLICTS = (("vulkan", "interesting"), ("vulkan", "run"), ("against", "through"))
_COMPANIONS = {
    "match": ["run"],
    "differs": ["run"],
    "exact": ["run"],
    "device": ["vulkan"],
    "against": ["vulkan"],
    "no_robust_access": ["vulkan"],
    "tolerance": ["vulkan", "through"],
    "keep_defined": ["interesting", "run"],
    "inputs": ["vulkan", "through", "keep_defined"],
}


def add_reduction_arguments(parser: ArgumentParser) -> None:
    _add_check_arguments(parser)
    _add_search_arguments(parser)
    _add_running_arguments(parser)
    add_validator_arguments(parser)


def _add_check_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("what counts as the bug")
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--interesting",
        metavar="CHECK",
        help="a program or quoted command that gets a module's path, and exits with 0 if the bug "
        "is there (125: cannot tell)",
    )
    source.add_argument(
        "--run",
        metavar="COMMAND",
        help="a shell command with {} for the module; the way it first fails is kept",
    )
    source.add_argument(
        "--through",
        metavar="COMMAND",
        help="a shell command that turns {} into {out}; the output must be valid, and compute what "
        "the input does",
    )
    group.add_argument(
        "--vulkan",
        action="store_true",
        help="run the module on a Vulkan driver; its crash or wrong result is kept. With "
        "--through, run the tool's input and output there",
    )
    group.add_argument(
        "--against", metavar="DEVICE", help="with --vulkan: a second driver to compare with"
    )
    group.add_argument(
        "--keep-defined",
        action="store_true",
        help="with --interesting or --run: check only modules that are defined on their inputs. "
        "$SHRINK_INPUTS and $SHRINK_EXPECTED name files with the inputs and the right outputs",
    )
    group.add_argument("--match", metavar="REGEX", help="with --run: keep output that matches")
    group.add_argument(
        "--differs", action="store_true", help="with --run: keep output unlike the original's"
    )
    group.add_argument(
        "--exact", action="store_true", help="with --run: keep the very same wrong output"
    )
    add_driver_arguments(group, several_devices=True)


def _add_search_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("how to search")
    group.add_argument(
        "--strategy",
        type=Strategy,
        choices=list(Strategy),
        default=Strategy.BISECT,
        help="ddmin is plain chunk deletion, and needs many more checks (default: %(default)s)",
    )
    group.add_argument(
        "--whole-steps", action="store_true", help="only delete steps, and never edit one"
    )
    group.add_argument(
        "--then-module",
        action="store_true",
        help="go on to reduce the variant itself, into minimal.spv. For a wrong result, this "
        "needs --vulkan, --through or --keep-defined",
    )
    group.add_argument(
        "--skip-pass",
        action="append",
        default=[],
        metavar="NAME",
        help="turn off a pass of module reduction (see shrink --list-passes)",
    )


def _add_running_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("running checks")
    group.add_argument(
        "-j",
        "--jobs",
        type=at_least(1),
        metavar="N",
        help="checks at a time; each has its worker's index, 0 to N-1, in $SHRINK_WORKER. The "
        "result is the same for any N (default: all cores, or one for each device with --vulkan)",
    )
    group.add_argument(
        "--timeout",
        type=seconds,
        metavar="SECONDS",
        help="for each check (default: ten times the first check's time)",
    )
    group.add_argument(
        "--retries",
        type=at_least(0),
        default=0,
        metavar="N",
        help="for a flaky check: repeat each 'no' N times",
    )
    group.add_argument("--max-checks", type=at_least(1), metavar="N", help="stop after N checks")
    group.add_argument("--max-time", type=seconds, metavar="SECONDS", help="stop after this long")
    group.add_argument(
        "--no-validate", action="store_true", help="accept candidates that spirv-val rejects"
    )


def check_choice(arguments: Namespace, several_devices: bool = False) -> CheckChoice:
    for flag, other in _CONFLICTS:
        if getattr(arguments, flag) and getattr(arguments, other) is not None:
            raise UsageError(f"argument --{flag}: not allowed with argument --{other}")
    require_companions(arguments, _COMPANIONS)
    device, *others = arguments.device or [None]
    if not several_devices:
        require_one_device(arguments)
    if arguments.jobs is not None and arguments.jobs <= len(others):
        raise UsageError(f"{len(others) + 1} devices need at least -j {len(others) + 1}")
    return CheckChoice(
        interesting=arguments.interesting,
        run=arguments.run,
        match=arguments.match,
        differs=arguments.differs,
        exact=arguments.exact,
        vulkan=arguments.vulkan,
        device=device,
        other_devices=tuple(others),
        inputs=arguments.inputs,
        through=arguments.through,
        against=arguments.against,
        keep_defined=arguments.keep_defined,
        tolerance=arguments.tolerance,
        robust=not arguments.no_robust_access,
    )


def require_one_device(arguments: Namespace) -> None:
    if len(arguments.device or ()) > 1:
        raise UsageError("only a single reduction can use several devices, so give one --device")


def reduction_options(arguments: Namespace, command: str | None) -> Options:
    if arguments.then_module and (arguments.differs or arguments.exact):
        raise UsageError("--then-module changes the module's meaning, so it cannot keep --differs")
    if arguments.skip_pass:
        _require_known_passes(arguments.skip_pass)
    settings = Settings(
        jobs=arguments.jobs,
        timeout=arguments.timeout,
        retries=arguments.retries,
        max_checks=arguments.max_checks,
        max_time=arguments.max_time,
        validate=not arguments.no_validate,
        validator_flags=validator_flags(arguments),
    )
    return Options(
        settings=settings,
        strategy=arguments.strategy,
        whole_steps=arguments.whole_steps,
        then_module=arguments.then_module,
        skipped_passes=tuple(arguments.skip_pass),
        command=command,
    )


def _require_known_passes(names: list[str]) -> None:
    from spirv_reducer.module import PASSES

    if unknown := set(names) - {each.name for each in PASSES}:
        raise UsageError(f"there is no pass {min(unknown)}; see shrink --list-passes")
