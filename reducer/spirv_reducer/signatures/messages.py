"""Finding the line of a tool's output that says what went wrong, and removing what varies."""

import re
from functools import cache

from spirv_ir.grammar import INSTRUCTIONS
from spirv_reducer.signatures.quoted_names import QUOTED, without_names

_NOISE = (
    r"(?i)^\s*+(?:(?!\W*error)\S+ ){0,3}\W{0,4}(?:warn(?:ing)?\b|(?:note|info|debug|hint)[:\]])"
    r"|XDG_RUNTIME_DIR|\[Loader Message\]|cannot be preloaded"
    r"|(?:^|[,:] )(?:0|no) (?:errors?|fail(?:ed|ures)?)\b|\b(?:errors?|failed): 0+(?:$|,|  )"
    r"|PLEASE submit a bug report|dumped core"
)
_CARETS = r"[\s|]*+[\^~][\s\^~]*+$"
_SOURCE_EXCERPT = rf"{_CARETS}|\s*+\d*+\s*+[|\u2500-\u257f]|\s*+--> |\s*+[-=*#_]{{8}}\W*+$"
# What marks a line as an error, from the most certain to the least.
_ERROR_PATTERNS = (
    r"(?i)\b(?:error|fatal|exception|abort)\b(?: ?[\[(]?[\w-]*\d[\])]?)? ?[:\]]|\.amber: ",
    r"(?i)error(?!s)|\b(?:fatal|exception|fail(?:ed|ure)?|cannot|unable|invalid|illegal|panic"
    r"|un(?:supported|implemented|handled|reachable)|not (?:supported|implemented))\b",
)
_LOCATED_ERROR = r"(?i)(?::\d+:\d+|\(\d+(?:,[\d-]+)?\)) ?:? (?:fatal )?error\b|\berror: \S+:\d+:"
# Lines that only say where the cause lies: naga's and wgpu's, a compiler's, and Mesa's.
_CONTEXT = (
    r"(?:Entry point .{0,200}|\[\d+\](?: '[^']*')?) is invalid:?$"
    r"|^\s*(?:In file |In \w+::\w+|Caused by:?$)"
)
_SUMMARY = (
    r"(?i)\b(?:compil(?:e|er|ation)|build|validation|link(?:ing)?|parsing|translation|creation)"
    r" (?:has )?(?:failed|failure|errors?)(?: with [^:]*| \([^()]*\))?[.!]?$"
    r"|\b(?:failed to|could not|unable to|cannot) (?:compile|build|validate|parse|link|translate"
    r"|convert|create)(?: [^\s:]+){0,5}$"
)
_TWO_WORDS = r"(?<!/)[A-Za-z]+/[A-Za-z]+(?:[ ,;]|\.?$|\. )"  # such as "load/store"
_VARYING = (
    (r"\(OpType\w+\)", "(TYPE)"),
    (r"'\d+\[%.*?\]'|\b\d+\[%.*?\]|%[\w.]+", "%ID"),
    (r"'(?:<scratch>|\.*/)[^']*'|\"(?:<scratch>|\.*/)[^\"]*\"", "PATH"),
    (rf"(?<![\w.+~-])(?!{_TWO_WORDS})(?:<scratch>|[\w.+~-]*)(?:/[\w.+~@=-]+)+", "PATH"),
    (r"(?<![\w.-])[\w.-]+\.(?:spv|spvasm|amber|frag|vert|comp|glsl|hlsl|metal|wgsl)\b", "PATH"),
    (r"\b0x[\da-fA-F]+|\b(?=[a-f]*\d)[\da-f]{6,}\b", "0"),
)
_WIDTH = r"(?:8|16|32|64)(?!\d)"
# These numbers come from a language or from the tool, and not from the size of the shader.
_MEANINGFUL_NUMBERS = (
    r"\b(?:code|status|errno|VkResult)[ :=]+-?\d+|\bVUID-[\w-]+|\berror [A-Z]\d{4}\b",
    r"\b(?i:opcode|capability|builtin|decoration|storage ?class)[ :=(]+\d+",
    r"\b(?:SPIR-V|Vulkan|MSL) \d\.\d\b|\bstd(?:140|430)\b",
    # operations: f2f16, v_add_f32, Log2, PackHalf2x16
    rf"(?<![a-zA-Z])[biuf]2[biuf](?:{_WIDTH})?|(?<=[a-z]_)[biuf]{_WIDTH}|(?i:exp|log|atan)2\b",
    r"(?i:mat|float|half|double|norm|int)[2348]x\d\d?(?!\d)",
    # types: Int64, vec3, 16-bit, 2-component vector, image2D, Rgba8
    rf"(?:Int|Float){_WIDTH}|(?:vec|mat|int|float|half|\b[iuf])(?:[234](?!\d)|{_WIDTH})",
    rf"\b{_WIDTH}[- ]?bits?\b|\b[234]-component|\b[234]X[234] matrix",
    rf"(?<!\d)[123]D(?![a-z])|\b(?i:rg?{_WIDTH}(?:f|u?i)\b|rgba{_WIDTH})",
)
_NUMBER = (
    rf"(?P<meaningful>{'|'.join(_MEANINGFUL_NUMBERS)})"
    r"|(?:(?<!\w)-)?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
)
_POSITION = (
    r"(?i)^(?:(?:error|line N|PATH(?:\(N[,N-]*\))?|N(?:\(N\))?|[\w<>.-]+:N:N)\s*:\s*"
    r"|(?:\S*:N:)?N (?=error:)|[\[=]+[N:. -]+[\]=]+\s*|= )+"
)
_LONGEST_HEADING = 150
_LONGEST_MESSAGE = 300


def significant_lines(text: str) -> list[str]:
    """The lines of `text`, without blank ones, warnings, well-known notices and quoted source."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    return [
        line
        for line, following in zip(lines, [*lines[1:], ""], strict=False)
        if not re.search(_NOISE, line)
        and not re.match(_SOURCE_EXCERPT, line)
        and not (re.match(_CARETS, following) and not _is_error(line))
    ]


def first_error(lines: list[str]) -> str | None:
    """The first error that is reported. Later ones tend to follow from it, or to sum up."""
    for pattern in _ERROR_PATTERNS:
        for index, line in enumerate(lines):
            if re.search(pattern, line):
                return with_cause(lines[index:])
    return None


def with_cause(lines: list[str]) -> str:
    """The first line or, if that is a heading, the cause under it and any other headings.

    The first heading stays, unless the cause is a compiler's own error, which says all.
    """
    depth = 0
    while depth + 1 < len(lines) and _is_heading(lines[depth], lines[depth + 1]):
        depth += 1
    heading, cause = lines[0], lines[depth]
    if depth and not _is_error(cause):
        # What a compiler prints before its error, such as its warnings, is no cause.
        cause = next((line for line in lines[depth:] if re.search(_LOCATED_ERROR, line)), cause)
    if not depth or re.search(_LOCATED_ERROR, cause) or re.search(_CONTEXT, heading):
        return cause
    # Shortened only once its paths are gone, so that their length does not decide where.
    return f"{generalise(heading)[:_LONGEST_HEADING]} {cause.strip().removeprefix('= ')}"


def _is_error(line: str) -> bool:
    return re.search(_ERROR_PATTERNS[0], line) is not None


def _is_heading(line: str, following: str) -> bool:
    if line.endswith(":") or re.search(_CONTEXT, line) or following.strip() == "Caused by:":
        return True
    if re.match(r" +\d+: ", line) and re.match(r" +\d+: ", following):  # a numbered chain of causes
        return True
    is_explained = following[:1].isspace() or following.endswith(":") or _is_error(following)
    return is_explained and re.search(_SUMMARY, line) is not None


@cache
def outline(signature: str) -> str:
    """A signature without what one fault often varies: quoted text, opcodes and all numbers."""
    words = re.split(r"(\w+)", re.sub(rf"{QUOTED}|\d+", "", signature))
    opcodes = INSTRUCTIONS.numbers
    return "".join(each for each in words if each not in opcodes and f"Op{each}" not in opcodes)


def generalise(message: str) -> str:
    """Replace ids, names of ids, paths, addresses and counts with fixed words."""
    for pattern, word in _VARYING:
        message = re.sub(pattern, word, message)
    message = without_names(message)
    message = " ".join(re.sub(_NUMBER, lambda found: found["meaningful"] or "N", message).split())
    message = re.sub(r"(%ID|\bN)(?:,? \1\b)+", r"\1", message)  # lists of any length
    return (re.sub(_POSITION, "", message) or message)[:_LONGEST_MESSAGE]
