"""`shrink export`: write a case for another tool."""

from collections.abc import Sequence
from pathlib import Path

from spirv_ir import FormatError
from spirv_reducer.case.loading import Case, load_case
from spirv_reducer.case.replaying import replay_range
from spirv_reducer.cli.arguments import add_case_arguments, make_parser
from spirv_reducer.cli.notices import Notices
from spirv_reducer.errors import Status
from spirv_reducer.report.amber import amber_test
from spirv_reducer.results import SUMMARY
from spirv_reducer.results.files import require_not_input, write_atomically
from spirv_reducer.results.summary import Summary

_DESCRIPTION = """\
Write a compute or fragment case as an Amber test, in the style of the Vulkan CTS.
The test compares the variant's output with the original's. A bare module is only run."""


def main(words: Sequence[str]) -> int:
    parser = make_parser("shrink export", _DESCRIPTION)
    parser.add_argument("--amber", action="store_true", required=True, help="the format")
    add_case_arguments(parser, "a result's folder, a recording or a module")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.amber")
    parser.add_argument(
        "--inputs", type=Path, metavar="FILE", help="the contents of buffers, as for --vulkan"
    )
    arguments = parser.parse_args(words)

    case = load_case(arguments.input, arguments.original, arguments.facts)
    require_not_input(arguments.output, [*case.files, *filter(None, [arguments.inputs])])
    original, variant = None, case.module
    if case.steps is not None:
        original, variant = case.module, replay_range(case, observer=Notices()).binary
    script = amber_test(original, variant, case.facts, arguments.inputs, _failure(case))
    write_atomically(arguments.output, script.encode())
    return Status.DONE


def _failure(case: Case) -> str:
    """What the reduction that left this case was keeping, if one did."""
    try:
        summary = Summary.from_json(case.files[0].with_name(SUMMARY).read_bytes())
    except (OSError, FormatError):
        return ""
    return f"The failure: {summary.failure}"
