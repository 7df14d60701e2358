"""The parts of a report that show a wrong result, and why the module is not to blame for it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from spirv_ir import FormatError, from_binary, to_text
from spirv_reducer.checks.failure import Culprit, Evidence, Failure, Reference
from spirv_reducer.report.glsl import glsl_of
from spirv_reducer.report.listing import MOST_LINES
from spirv_reducer.report.markup import (
    Markup,
    blocks,
    code,
    folded,
    paragraph,
    section,
    side_by_side,
    strong,
    verbatim,
)
from spirv_reducer.report.outputs import Shown, wrong_outputs
from spirv_reducer.results import INPUTS

_LONGEST_INPUTS = 4000


class Exhibit(NamedTuple):
    """A reduced module, with all that is known of its failure."""

    name: str
    """The file that holds the module in the result folder."""
    module: bytes
    inputs: bytes
    is_defined: bool
    failure: Failure | None
    evidence: Evidence


def expected_and_actual(exhibit: Exhibit) -> Shown:
    """The section with which the report leads."""
    evidence = exhibit.evidence
    parts: list[Markup] = []
    images: dict[str, bytes] = {}
    title = "Why the module is defined"
    if difference := evidence.difference:
        title, roles = "Expected and actual", ("Expected", "Actual")
        if exhibit.failure and exhibit.failure.reference is Reference.ORIGINAL:
            roles = ("Original", "Variant")
        elif not exhibit.is_defined:
            roles = ("Reference", "Actual")
        tables, images = wrong_outputs(difference.outputs, roles)
        parts += [_first_wrong_value(exhibit), *tables]
    elif exhibit.is_defined and evidence.explanation:
        title = "Expected and actual"
        expected = "The tool's input gives one right result, but "
        parts.append(paragraph(expected, code(evidence.explanation), "."))
    if exhibit.is_defined:
        parts.append(_why_defined(exhibit.name))
    if parts and 0 < len(exhibit.inputs) <= _LONGEST_INPUTS:
        parts.append(folded(INPUTS, verbatim(exhibit.inputs.decode())))
    return [section(title, parts)] if parts else [], images


def sources(exhibit: Exhibit, tests_spirv_cross: bool) -> Iterator[Markup]:
    """The module as GLSL and, if a tool was under test, the tool's output beside its input."""
    output = exhibit.evidence.tool_output
    if not (output or exhibit.is_defined or exhibit.evidence.difference):
        return
    modules = [exhibit.module, *([output] if output else [])]
    # What it makes of the input would be the very program that is wrong.
    glsl = [""] * tests_spirv_cross + [
        _if_short(glsl_of(each, exhibit.inputs)) for each in modules[tests_spirv_cross:]
    ]
    remark = paragraph("SPIRV-Cross wrote this GLSL. It has faults too, so only the SPIR-V counts.")
    if not output:
        if glsl[0]:
            yield section("As GLSL", [verbatim(glsl[0]), remark])
        return
    roles, assembly = (f"Input: {exhibit.name}", "The tool's output"), list(map(_assembly, modules))
    parts = [_columns(roles, glsl), remark] if all(glsl) else []
    if all(assembly):
        listing = _columns(roles, assembly)
        parts.append(folded("As assembly", listing) if parts else listing)
    if glsl[1] and not glsl[0]:
        parts += [paragraph(strong("The tool's output as GLSL")), verbatim(glsl[1]), remark]
    if parts:
        yield section("Input and output", parts)


def _first_wrong_value(exhibit: Exhibit) -> Markup:
    evidence, failure = exhibit.evidence, exhibit.failure
    assert evidence.difference
    assert failure
    output = evidence.difference.outputs[0]
    index, expected, actual = output.values[0]
    place = f"Value {index} of "
    if output.expected.size:
        y, x = divmod(index // 4, output.expected.size[0])
        place = f"Channel {'RGBA'[index % 4]} of pixel ({x}, {y}) in "
    source = "on the device"
    if evidence.tool_output:
        source = "in the tool's output" + f", {source}" * (failure.culprit is not Culprit.TOOL)
    should = " should be " if exhibit.is_defined else " is, in the reference run, "
    name = code(output.expected.name)
    return paragraph(
        place, name, should, strong(expected), ", but is ", strong(actual), f" {source}."
    )


def _why_defined(name: str) -> Markup:
    return paragraph(
        code(name),
        " is defined on ",
        code(INPUTS),
        ". The interpreter ran every invocation to its end, and found no access out of bounds, "
        "division by zero, data race or divergent barrier. No undefined value reached an output, a "
        "branch or an address. Floats are compared within the precision that Vulkan requires.",
    )


def _columns(roles: tuple[str, str], texts: list[str]) -> Markup:
    pairs = zip(roles, texts, strict=True)
    return side_by_side(blocks([paragraph(strong(role)), verbatim(text)]) for role, text in pairs)


def _assembly(module: bytes) -> str:
    with suppress(FormatError):  # A tool's output need not be a module.
        return _if_short(to_text(from_binary(module)))
    return ""


def _if_short(text: str) -> str:
    return text if text.count("\n") <= MOST_LINES else ""
