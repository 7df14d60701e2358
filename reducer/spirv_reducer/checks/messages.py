"""Finding the line of a tool's output that says what went wrong, and removing what varies."""

import re

_NOISE = (
    r"(?i)^(?:(?!\W*error)\S+ ){0,3}\W{0,4}(?:warn(?:ing)?\b|(?:note|info|debug|hint)[:\]])"
    r"|XDG_RUNTIME_DIR|\[Loader Message\]|cannot be preloaded"
    r"|(?:^|[,:] )(?:0|no) (?:errors?|fail(?:ed|ures)?)\b|\b(?:errors?|failed): 0+(?:$|,|  )"
    r"|PLEASE submit a bug report|dumped core"
)
# What marks a line as an error, from the most certain to the least.
_ERROR_PATTERNS = (
    r"(?i)\b(?:error|fatal|exception|abort)\b(?: ?[\[(]?[\w-]*\d[\])]?)? ?[:\]]|\.amber: ",
    r"(?i)error(?!s)|\b(?:fatal|exception|fail(?:ed|ure)?|cannot|unable|invalid|illegal|panic"
    r"|un(?:supported|implemented|handled|reachable)|not (?:supported|implemented))\b",
)
_VARYING = (
    (r"\(OpType\w+\)", "(TYPE)"),
    (r"'\d+\[%.*?\]'|\b\d+\[%.*?\]|%[\w.]+", "%ID"),
    (r"'(?:<scratch>|\.*/)[^']*'|\"(?:<scratch>|\.*/)[^\"]*\"", "PATH"),
    (r"(?<![\w.+~-])(?:<scratch>|[\w.+~-]*)(?:/[\w.+~@=-]+)+", "PATH"),
    (r"(?<![\w.-])[\w.-]+\.(?:spv|spvasm|amber|frag|vert|comp|glsl|hlsl|metal)\b", "PATH"),
    (r"\b0x[\da-fA-F]+|\b(?=[a-f]*\d)[\da-f]{6,}\b", "0"),
)
_NUMBER = (
    r"(?P<meaningful>\b(?:code|status|errno|VkResult)[ :=]+-?\d+"
    r"|(?:vec|mat|int|float|\b[iuf])(?:[234]|8|16|32|64)(?!\d))"
    r"|(?:(?<!\w)-)?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
)
_POSITION = r"(?i)^(?:(?:error|line N|PATH|N)\s*:\s*|[\[=]+[N:. -]+[\]=]+\s*)+"
_LONGEST_MESSAGE = 300


def significant_lines(text: str) -> list[str]:
    """The lines of `text`, without blank ones, warnings and well-known notices."""
    return [line for line in text.splitlines() if line.strip() and not re.search(_NOISE, line)]


def first_error(lines: list[str]) -> str | None:
    """The first line that reports an error. Later ones tend to follow from it, or to sum up."""
    for pattern in _ERROR_PATTERNS:
        for index, line in enumerate(lines):
            if re.search(pattern, line):
                is_heading = line.rstrip().endswith(":")
                return " ".join(lines[index : index + 1 + is_heading])
    return None


def generalise(message: str) -> str:
    """Replace ids, names of ids, paths, addresses and counts with fixed words."""
    for pattern, word in _VARYING:
        message = re.sub(pattern, word, message)
    message = " ".join(re.sub(_NUMBER, lambda found: found["meaningful"] or "N", message).split())
    message = re.sub(r"(%ID|\bN)(?:,? \1\b)+", r"\1", message)  # lists of any length
    return (re.sub(_POSITION, "", message) or message)[:_LONGEST_MESSAGE]
