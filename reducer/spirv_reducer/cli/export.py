"""`shrink export`: write a case for another tool."""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_ir import FormatError
from spirv_protos import pb
from spirv_reducer.case.loading import Case, load_case
from spirv_reducer.case.replaying import replay_range
from spirv_reducer.case.uniforms import uniforms_in
from spirv_reducer.checks.check import Check, Verdict
from spirv_reducer.checks.choice import CheckChoice
from spirv_reducer.checks.driver import lone_trial
from spirv_reducer.checks.vulkan import VulkanCheck
from spirv_reducer.cli.arguments import add_case_arguments, make_parser
from spirv_reducer.cli.notices import Notices
from spirv_reducer.cli.saved_inputs import feed_for
from spirv_reducer.errors import Status, UsageError, writing
from spirv_reducer.module.render_red import force_render_red
from spirv_reducer.report.amber import amber_test
from spirv_reducer.report.amber_expectations import Known
from spirv_reducer.results import SUMMARY
from spirv_reducer.results.files import require_not_input, write_atomically
from spirv_reducer.results.summary import Summary

_DESCRIPTION = """\
Write a compute or fragment case as an Amber test, in the style of the Vulkan CTS.
The test compares the variant's output with the original's. For a bare module, it states the
values that the interpreter computes."""


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_args(words)
    case = load_case(arguments.input, arguments.original, arguments.facts)
    feed = feed_for(case, arguments.inputs)
    if case.steps is None and not feed.uniforms:  # Its saved inputs have replaced any facts.
        case = attrs.evolve(case, facts=pb.FactSequence())
    choice = _check_choice(arguments, feed.path)
    require_not_input(arguments.output, [*case.files, *filter(None, [choice.inputs])])
    original, variant = None, case.module
    if case.steps is not None:
        original, variant = case.module, replay_range(case, observer=Notices()).binary
    crashing, red = variant, arguments.force_render_red
    if red:
        original, variant = None, force_render_red(variant, uniforms_in(case.facts))
    summary = _summary_of(case)
    failure = f"The failure: {summary.failure}" if summary else ""
    expected, remark = ([], "") if red or original else _expected(variant, feed, summary)
    about = "\n\n".join(filter(None, [failure, remark]))
    test = amber_test(
        original, variant, case.facts, choice.inputs, about, expected=expected, renders_red=red
    )
    write_atomically(arguments.output, test.encode())
    if red:
        print(_whether_crash_remains(choice, case, crashing, variant), file=sys.stderr)
    return Status.DONE


def _parser() -> ArgumentParser:
    parser = make_parser("shrink export", _DESCRIPTION)
    parser.add_argument("--amber", action="store_true", required=True, help="the format")
    add_case_arguments(parser, "a result's folder, a recording or a module")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.amber")
    parser.add_argument(
        "--inputs",
        type=Path,
        metavar="FILE",
        help="the contents of buffers, as for --vulkan (default: a result's inputs.json)",
    )
    parser.add_argument(
        "--force-render-red",
        action="store_true",
        help="for a crash in a fragment shader: draw red, skip the old code, and expect red",
    )
    group = parser.add_argument_group("with --force-render-red: how to tell if the crash remains")
    check = group.add_mutually_exclusive_group()
    check.add_argument("--interesting", metavar="CHECK", help="as for a reduction")
    check.add_argument("--run", metavar="COMMAND", help="as for a reduction")
    check.add_argument("--vulkan", action="store_true", help="as for a reduction")
    group.add_argument("--device", help="with --vulkan: a number, a name or an ICD file")
    return parser


def _check_choice(arguments: Namespace, inputs: Path | None) -> CheckChoice:
    choice = CheckChoice(
        interesting=arguments.interesting,
        run=arguments.run,
        vulkan=arguments.vulkan,
        device=arguments.device,
        inputs=inputs,
    )
    if choice.is_given and not arguments.force_render_red:
        raise UsageError("a check goes with --force-render-red")
    if arguments.device and not arguments.vulkan:
        raise UsageError("--device goes with --vulkan")
    return choice


def _whether_crash_remains(choice: CheckChoice, case: Case, before: bytes, after: bytes) -> str:
    if not choice.is_given:
        return "The crash may have gone. To find out, add --run, --interesting or --vulkan."
    if choice.vulkan:  # Only a crash counts here, and the full check looks for wrong results too.
        check: Check = VulkanCheck(case.facts, choice.inputs, choice.device, has_original=False)
    else:
        check = choice.build(case)
    for module, run in ((before, check.learn_start), (after, check.run)):
        with lone_trial() as trial:
            with writing(trial.module):
                trial.module.write_bytes(module)
            outcome = run(trial)
        if outcome.verdict is Verdict.CANNOT_TELL:
            return f"The check cannot tell whether the crash remains ({outcome.summary})."
        if not outcome.interesting:
            if module is before:
                return f"The check finds no crash even before the change ({outcome.summary})."
            return f"The crash has gone ({outcome.summary}), so this test does not show the bug."
    return f"The crash remains: {check.describe()}"


def _expected(module: bytes, feed: Feed, summary: Summary | None) -> tuple[list[Known], str]:
    """The module's outputs if they are the same on every device, or else a remark on why not."""
    from spirv_execution import interpreter  # It loads NumPy.

    try:
        execution = interpreter.interpret(plan_for(module, feed))
    except UnsupportedError:
        return [], ""  # The export then refuses the module, and says why.
    if execution.status is not interpreter.Status.DEFINED or execution.uses_subgroups:
        reason = execution.reason or "they depend on the size of a subgroup"
        return [], f"The test states no values: {reason}."
    wrong = dict(re.findall(r"(?m)^(.+): value (\d+) is ", summary.output if summary else ""))
    return [
        Known(
            each.output,
            [
                float(e) if sure else None
                for e, sure in zip(each.errors, each.compared, strict=True)
            ],
            int(wrong[each.name]) if each.name in wrong else None,
        )
        for each in execution.outputs
    ], ""


def _summary_of(case: Case) -> Summary | None:
    """That of the reduction which left this case, if one did."""
    try:
        return Summary.from_json(case.files[0].with_name(SUMMARY).read_bytes())
    except (OSError, FormatError):
        return None
