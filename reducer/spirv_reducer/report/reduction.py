"""The report of one reduction."""

from collections.abc import Iterator, Sequence
from itertools import islice

from spirv_ir import from_binary
from spirv_reducer.case.formats import is_archive
from spirv_reducer.case.loading import Case
from spirv_reducer.case.variant import Variant
from spirv_reducer.process.output import excerpt
from spirv_reducer.report.changes import Changes
from spirv_reducer.report.control_flow import changed_control_flow, whole_control_flow
from spirv_reducer.report.effort import effort
from spirv_reducer.report.escaping import shortened
from spirv_reducer.report.listing import MOST_LINES, diff_listing, module_listing
from spirv_reducer.report.markup import (
    Inline,
    Markup,
    code,
    figures,
    notice,
    page,
    paragraph,
    section,
    strong,
    table,
    verbatim,
)
from spirv_reducer.report.steps import step_list
from spirv_reducer.report.wrong_result import Exhibit, expected_and_actual, sources
from spirv_reducer.results import (
    REPORT,
    REPORT_MARKDOWN,
    REPRODUCE_C,
    VARIANT_ARCHIVE,
    stage_file,
    variant_name,
)
from spirv_reducer.results.summary import State, Summary
from spirv_reducer.signatures.signature import WRONG_OUTPUTS
from spirv_reducer.wording import counted
from spirv_transformations import Transformation

_LONGEST_TITLE = 160
_MOST_KINDS_IN_TITLE = 3
_MOST_STEPS_REPLAYED = 2000
_MOST_STAGES = 12
_LONGEST_STATE = 10_000


def render(
    case: Case,
    variant: Variant,
    minimal_module: Variant | None,
    summary: Summary,
    exhibit: Exhibit | None = None,
) -> dict[str, bytes]:
    """The report's files by name."""
    parts = [notice("warning", caveat) for caveat in summary.caveats]
    parts += _verdict(summary)
    leading, images = expected_and_actual(exhibit) if exhibit else ([], {})
    parts += leading
    parts.append(figures(list(_figures(summary))))
    parts.append(
        section("Failure", [*_failure(summary, variant_name(variant.binary)), _validity(summary)])
    )
    if exhibit and _may_show(exhibit.module, case, summary) and not is_archive(exhibit.module):
        parts += sources(exhibit, "spirv-cross" in summary.tools)
    if is_archive(variant.binary):
        parts += _pipeline(case, variant, summary)
    elif variant.steps is None:
        parts.append(section("Reduced module", _bare_module(case, variant, summary)))
    else:
        parts += _recording(case, variant.steps, summary)
    if minimal_module:
        parts.append(section("Reduced module", _module(minimal_module, "minimal.spv")))
    if summary.neighbours:
        parts.append(section("What makes it go away", _neighbours(summary)))
    if summary.other_failures:
        parts.append(section("Other failures", _other_failures(summary)))
    parts.append(section("Size against checks", effort(summary)))
    if commands := list(_commands(summary)):
        parts.append(section("Repeating it", commands))
    if summary.tools:
        versions = [(tool, code(version)) for tool, version in summary.tools.items()]
        parts.append(section("Tools", [table(("Tool", "Version"), versions)]))
    tool = shortened(" ".join([summary.tool or "", *(summary.tool_options or ())]), _LONGEST_TITLE)
    report = page(": ".join(filter(None, [tool.strip(), _title(variant, summary)])), parts)
    return {REPORT: report.html.encode(), REPORT_MARKDOWN: report.markdown.encode(), **images}


def _title(variant: Variant, summary: Summary) -> str:
    """Fit to be the title of a bug in a tracker."""
    if summary.signature and summary.signature not in WRONG_OUTPUTS:
        return shortened(summary.signature, _LONGEST_TITLE)
    failure = (summary.signature or "failure").capitalize()
    if variant.steps is None:
        return f"{failure} on a module of {counted(variant.instructions, 'instruction')}"
    kinds = list(dict.fromkeys(step.kind for step in variant.steps if not step.supporting))
    if 0 < len(kinds) <= _MOST_KINDS_IN_TITLE:
        return f"{failure} after {', '.join(kinds)}"
    return f"{failure} after {counted(len(variant.steps), 'step')}"


def _verdict(summary: Summary) -> Iterator[Markup]:
    if summary.state is State.MINIMAL:
        reason = " The search ran to its end, and a last check confirmed the result."
        yield notice("good", strong("Minimal."), reason)
    elif summary.state is State.UNCONFIRMED:
        reason = " The result showed the failure once, but not when it was checked again."
        yield notice("bad", strong("Not confirmed."), reason)
    else:
        cause = (" (", code(summary.stop_reason), ")") if summary.stop_reason else ()
        advice = ". Run the same command to go on."
        yield notice("warning", strong("Not minimal."), " The run stopped early", *cause, advice)
    doubts = {
        "The check contradicted itself on {}.": (summary.contradictions, "module"),
        "{} timed out.": (summary.timeouts, "check"),
        "{} could not be built, and went untried.": (summary.replay_errors, "candidate"),
    }
    if found := [text.format(counted(n, noun)) for text, (n, noun) in doubts.items() if n]:
        yield notice("warning", " ".join(found))


def _figures(summary: Summary) -> Iterator[tuple[str, str]]:
    start, result = summary.start, summary.result
    if start.steps is not None and result.steps is not None:
        yield "Steps", f"{start.steps:,} → {result.steps:,}"
    yield "Instructions", f"{start.instructions:,} → {result.instructions:,}"
    if summary.original_instructions is not None:
        yield "Instructions added", f"{result.instructions - summary.original_instructions:+,}"
    if summary.minimal_module_instructions is not None:
        yield "In minimal.spv", f"{summary.minimal_module_instructions:,}"
    yield "Checks", f"{summary.checks + summary.earlier_checks:,}"


def _failure(summary: Summary, name: str) -> Iterator[Markup]:
    yield paragraph(code(excerpt(summary.failure)))
    if summary.tool_options is not None:
        needed = code(" ".join(summary.tool_options)) if summary.tool_options else "none"
        yield paragraph("Of the tool's options, it needs ", needed, ".")
    if summary.site:
        yield paragraph("It crashes at ", code(summary.site), ".")
    if summary.output.strip():
        yield paragraph("For ", code(name), ", the check printed:")
        yield verbatim(excerpt(summary.output))
    else:
        yield paragraph("The check printed nothing.")
    if summary.start_output is not None:
        yield paragraph("For the start, it printed:")
        yield verbatim(excerpt(summary.start_output))


def _validity(summary: Summary) -> Markup:
    """What a driver's author asks first: is the module valid, and is it the steps that matter?"""
    validity: tuple[Inline, ...] = ("The module was not validated.",)
    if summary.validator_command:
        validity = (code(summary.validator_command), " accepts the module.")
    if summary.original_passes:
        return paragraph(*validity, " ", code("original.spv"), " does not show the failure.")
    return paragraph(*validity)


def _recording(case: Case, steps: Sequence[Transformation], summary: Summary) -> Iterator[Markup]:
    meaning = paragraph(
        "These turn ",
        code("original.spv"),
        " into ",
        code("variant.spv"),
        ". Each keeps the module's meaning",
        *((" if ", code("original.facts"), " is true") if case.facts.fact else ()),
        ", so the two should behave alike.",
    )
    yield section("Steps", [meaning, step_list(steps, summary.omissions)])
    if summary.state is State.STOPPED and len(steps) > _MOST_STEPS_REPLAYED:
        return  # Whoever stops a run wants it to end now, and nobody reads such a diff.
    changes = Changes(case, steps)
    caption = "Each changed line has the number of the step that made, changed or removed it."
    if any(line.instruction.lines for line in changes.lines):
        caption += " OpLine and OpNoLine are left out."
    yield section("Assembly diff", [paragraph(caption), diff_listing(changes)])
    yield section("Control flow", changed_control_flow(changes))


def _may_show(module: bytes, case: Case, summary: Summary) -> bool:
    """People reduce a shader to keep it to themselves, so a start shows only if it is minimal."""
    return module != case.module or summary.minimal


def _bare_module(case: Case, variant: Variant, summary: Summary) -> Iterator[Markup]:
    if not _may_show(variant.binary, case, summary):
        yield paragraph(code("variant.spv"), " is the module as it was given, so it is not shown.")
        return
    if summary.state is State.STOPPED:
        yield notice("warning", "It may still hold much of the module that was given.")
    yield from _module(variant, "variant.spv")


def _pipeline(case: Case, variant: Variant, summary: Summary) -> Iterator[Markup]:
    from spirv_execution.pipelines.pipeline import pipeline_of  # These are slow to import.
    from spirv_reducer.report.pipeline import state_text

    if not summary.minimal:  # A stage may still be as it was given.
        unfinished = paragraph("The reduction is unfinished, so the pipeline is not shown.")
        yield section("Reduced pipeline", [unfinished])
        return
    about = paragraph(code(VARIANT_ARCHIVE), f" is what is left of {case.part}. All else is zero.")
    state = excerpt(state_text(pipeline_of(variant.binary)), _LONGEST_STATE)
    yield section("Reduced pipeline", [about, verbatim(state)])
    for stage, module in islice(variant.modules.items(), _MOST_STAGES):
        yield section(f"Stage {stage}", _module(Variant(module), stage_file(stage)))


def _module(reduced: Variant, name: str) -> Iterator[Markup]:
    if reduced.instructions > MOST_LINES:
        yield paragraph("It is too long to show here. ", code(f"shrink show {name}"), " prints it.")
        return
    module = from_binary(reduced.binary)
    yield paragraph(code(name), " shows the failure, but need not mean what the shader did.")
    yield module_listing(module)
    yield from whole_control_flow(module)


def _neighbours(summary: Summary) -> Iterator[Markup]:
    yield paragraph(
        "The failure was gone after each of these edits. The result lacks any id with an x."
    )
    for each in summary.neighbours:
        size = counted(each.instructions, "instruction")
        others = f", with {counted(each.other_lines, 'other line')} that the result lacks"
        yield paragraph(f"In a form of the module with {size}{others * bool(each.other_lines)}:")
        yield verbatim("\n".join(each.diff))


def _other_failures(summary: Summary) -> Iterator[Markup]:
    yield paragraph("These candidates failed in other ways. They are not reduced.")
    rows = [
        (code(each.file), code(shortened(each.signature, _LONGEST_TITLE)), f"{each.instructions:,}")
        for each in summary.other_failures
    ]
    yield table(("File", "Signature", "Instructions"), rows)


def _commands(summary: Summary) -> Iterator[Markup]:
    """The summary's other commands hold the sender's paths, so they stay out of the report."""
    if summary.reproduce_command:
        yield paragraph("In the result folder, with the tools below on ", code("PATH"), ":")
        yield verbatim(summary.reproduce_command, "sh")
    if REPRODUCE_C in summary.files:
        needs = " needs only Vulkan's headers and loader. It exits with 1 while the bug is there:"
        yield paragraph(code(REPRODUCE_C), needs)
        yield verbatim(f"cc {REPRODUCE_C} -lvulkan -lm && ./a.out", "sh")
