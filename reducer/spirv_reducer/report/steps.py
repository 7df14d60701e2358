"""The steps of a result in plain words, with what the check said without each."""

from collections.abc import Iterator, Sequence

from spirv_reducer.checks.outcome import Verdict
from spirv_reducer.report.escaping import shortened
from spirv_reducer.report.markup import Inline, Markup, blocks, code, inline, paragraph, strong
from spirv_reducer.results.summary import Omission
from spirv_reducer.wording import counted
from spirv_transformations import Transformation
from spirv_transformations.describing import step_arguments, step_purpose

MOST_STEPS = 100
_MOST_NUMBERS = 8
_LONGEST_DETAIL = 300
_VERDICTS: dict[str, str] = {
    Verdict.NOT_INTERESTING: "the failure is gone",
    Verdict.INTERESTING: "the failure stays",
    Verdict.CANNOT_TELL: "the check cannot tell",
    Verdict.INVALID: "the module is invalid",
}


def step_list(steps: Sequence[Transformation], omissions: Sequence[Omission]) -> Markup:
    html, markdown = [], []
    for index, step in enumerate(steps[:MOST_STEPS]):
        call = f"{step.kind}({shortened(step_arguments(step), _LONGEST_DETAIL)})"
        lines = [inline(step_purpose(step)), code(call)]
        if omissions:
            lines.append(inline(*_without(omissions[index], omissions)))
        paragraphs = "".join(paragraph(line).html for line in lines)
        html.append(f'<li id="step-{index + 1}">{badge(index)}<div>{paragraphs}</div></li>')
        number = f"{index + 1}. "
        markdown.append(number + f"\\\n{' ' * len(number)}".join(line.markdown for line in lines))
    parts = [Markup(f'<ol class="steps">{"".join(html)}</ol>', "\n".join(markdown))]
    if len(steps) > MOST_STEPS:
        more = counted(len(steps) - MOST_STEPS, "more step")
        parts.append(paragraph(f"Not shown: {more}. ", code("shrink show seq.pb"), " prints all."))
    return blocks(parts)


def badge(index: int) -> str:
    """The number of a step in HTML, which leads to the step if that is listed."""
    target = f' href="#step-{index + 1}"' if index < MOST_STEPS else ""
    return f'<a class="badge"{target}>{index + 1}</a>'


def _without(omission: Omission, omissions: Sequence[Omission]) -> Iterator[Inline]:
    lost = omission.also_lost
    yield strong("Without it:")
    if lost:
        yield f" {_numbers(lost)} no longer {'applies' if len(lost) == 1 else 'apply'}, and"
    needed = [index for index in lost if omissions[index].verdict == Verdict.NOT_INTERESTING]
    if omission.verdict:
        yield f" {_VERDICTS[omission.verdict]}"
    elif needed:
        yield f" the failure needs {_numbers(needed)}, so this was not checked"
    else:
        yield " this was not checked"
    if omission.detail:
        yield from (" (", code(shortened(omission.detail, _LONGEST_DETAIL)), ")")
    yield "."


def _numbers(indices: Sequence[int]) -> str:
    """Such as "steps 2, 3 and 5"."""
    words = [str(index + 1) for index in indices]
    if len(words) == 1:
        return f"step {words[0]}"
    if len(words) > _MOST_NUMBERS + 1:
        words[_MOST_NUMBERS:] = [f"{len(words) - _MOST_NUMBERS} more"]
    return f"steps {', '.join(words[:-1])} and {words[-1]}"
