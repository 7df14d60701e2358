"""What the user reads when a reduction ends."""

from collections.abc import Iterator
from pathlib import Path

from spirv_reducer.report.escaping import shortened, visible
from spirv_reducer.results.summary import State, Summary
from spirv_reducer.signatures.signature import HANG
from spirv_reducer.wording import counted

_MOST_STEPS_LISTED = 20
_LONGEST_OUTPUT = 200


def closing_lines(summary: Summary, output: Path) -> Iterator[str]:
    yield from outcome_lines(summary)
    if summary.state is State.STOPPED:
        yield f"Stopped early ({summary.stop_reason}), so the result is not minimal."
        yield "Run the same command to go on."
    yield f"The result is in {output}; see report.html there."


def outcome_lines(summary: Summary) -> Iterator[str]:
    notes = [f"Note: {caveat}" for caveat in summary.caveats]
    leading = 1 if summary.holds_text else 0
    yield from notes[:leading]
    yield from _size_lines(summary)
    if summary.tool_options is not None:
        needed = visible(" ".join(summary.tool_options)) or "none"
        yield f"Of the tool's options, it needs {needed}."
    for each in summary.other_failures:
        signature = visible(shortened(each.signature, _LONGEST_OUTPUT))
        yield f"Another failure is saved, unreduced, as {each.file}: {signature}"
    yield from notes[leading:]
    if summary.start_output is not None:
        for role, output in (("start", summary.start_output), ("result", summary.output)):
            yield f"  The {role} printed: {visible(shortened(output, _LONGEST_OUTPUT))}"


def _size_lines(summary: Summary) -> Iterator[str]:
    start, result = summary.start, summary.result
    spent = f"{counted(summary.checks, 'check')} and {summary.seconds:.1f} s"
    if summary.earlier_checks:
        spent += f", after {counted(summary.earlier_checks, 'check')} in earlier runs"
    if start.steps is None or result.steps is None:
        before = counted(start.instructions, "instruction")
        yield f"Reduced {before} to {result.instructions:,} in {spent}."
    else:
        added = result.instructions - (summary.original_instructions or 0)
        yield f"Reduced {counted(start.steps, 'step')} to {result.steps:,} in {spent}."
        yield f"The variant has {counted(result.instructions, 'instruction')} ({added:+,}):"
        for number, kind in enumerate(summary.kinds[:_MOST_STEPS_LISTED], 1):
            yield f"  {number:2} {kind}"
        if result.steps > _MOST_STEPS_LISTED:
            yield f"     and {result.steps - _MOST_STEPS_LISTED:,} more"
    if summary.minimal_module_instructions is not None:
        yield f"minimal.spv has {counted(summary.minimal_module_instructions, 'instruction')}."
    if result.steps is None or summary.minimal_module_instructions is not None:
        yield from _passes(summary)


def _passes(summary: Summary) -> Iterator[str]:
    width = max(map(len, ["pass", *summary.passes]))
    yield f"  {'pass':{width}}  checks  gains  instructions removed"
    for name, record in summary.passes.items():
        removed = record.instructions_removed
        yield f"  {name:{width}}  {record.checks:6}  {record.gains:5}  {removed:20}"


def warnings(summary: Summary) -> Iterator[str]:
    if summary.state is State.UNCONFIRMED:
        yield "the result was interesting once, but not when it was checked again"
        if summary.timeouts:
            yield "if it is only slow and was taken for a hang, give a --timeout"
    if summary.contradictions:
        modules = counted(summary.contradictions, "module")
        yield f"the check is flaky: it contradicted itself on {modules}"
    if summary.timeouts and not (summary.signature or "").startswith(HANG):
        yield f"{counted(summary.timeouts, 'check')} timed out"
    if summary.replay_errors:
        yield f"{counted(summary.replay_errors, 'candidate')} could not be built, and went untried"
