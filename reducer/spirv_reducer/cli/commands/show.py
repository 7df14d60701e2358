"""`shrink show`: print a recording, a module or an archive."""

import sys
from collections.abc import Sequence

from spirv_ir import from_binary, to_text
from spirv_reducer.case.formats import is_archive
from spirv_reducer.case.loading import Case, head_of, load_case, load_steps_or_module, main_file
from spirv_reducer.cli.arguments import add_case_arguments, add_pipeline_argument, make_parser
from spirv_reducer.errors import Status, UsageError
from spirv_reducer.wording import counted
from spirv_transformations.describing import step_arguments
from spirv_transformations.replay import ReplayError

_DESCRIPTION = "Print a recording's steps, a module's assembly text, or an archive's pipelines."


def main(words: Sequence[str]) -> int:
    parser = make_parser("shrink show", _DESCRIPTION)
    add_case_arguments(parser, "a recording, a module, a Fossilize archive, or a case's folder")
    add_pipeline_argument(parser)
    parser.add_argument(
        "--explain", action="store_true", help="replay, and say why each skipped step is skipped"
    )
    arguments = parser.parse_args(words)
    if is_archive(head_of(path := main_file(arguments.input))):
        from spirv_reducer.cli.commands.show_archive import show_archive  # It is slow to import.

        return show_archive(path, arguments.pipeline)
    if arguments.pipeline is not None:
        raise UsageError("--pipeline goes with a Fossilize archive")

    content = load_steps_or_module(arguments.input)
    if isinstance(content, bytes):
        # A module's strings need not be UTF-8, and must reach spirv-as unchanged.
        sys.stdout.buffer.write(to_text(from_binary(content)).encode(errors="surrogateescape"))
        return Status.DONE
    skip_reasons: Sequence[str | None] = [None] * len(content)
    if arguments.explain:
        skip_reasons = _skip_reasons(
            load_case(arguments.input, arguments.original, arguments.facts)
        )
    width = len(str(len(content)))
    for number, (step, skip_reason) in enumerate(zip(content, skip_reasons, strict=True), 1):
        print(f"{number:{width}} {step.kind}  {step_arguments(step)}")
        if skip_reason:
            print(f"{'':{width}}   skipped: {skip_reason}")
    if arguments.explain:
        skipped = len(content) - skip_reasons.count(None)
        print(f"{skipped:,} of {counted(len(content), 'step')} did not apply.")
    return Status.DONE


def _skip_reasons(case: Case) -> list[str | None]:
    replayer = case.replayer()
    try:
        replayer.replay(case.steps or ())
    except ReplayError as error:
        raise UsageError(f"{case.files[0]}: {error}") from error
    return replayer.skip_reasons
