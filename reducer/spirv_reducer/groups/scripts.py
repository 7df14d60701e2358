"""Telling a script that is written for one bug from one that accepts any failure."""

import re

_COMPARES = re.compile(r"\b(?:cmp|diff|compare|original)\b")
_SEARCHES_OUTPUT = re.compile(r"(?<!\|)\|\s*[ef]?grep\b(?:\s+-\w+)*\s+(\"[^\"]*\"|'[^']*'|\S+)")
_ANY_FAILURE = re.compile(r"(?i)\||^\W*(?:errors?|fail\w*|crash\w*|assert\w*|abort\w*|fatal)\W*$")


def names_one_bug(script: str, is_beside_case: bool) -> bool:
    """Whether the script searches a tool's output for one message, or else serves one case alone.

    A script that compares outputs accepts any wrong result, wherever it lies.
    """
    code = re.sub(r"(?m)^\s*#.*", "", script)
    if _COMPARES.search(code):
        return False
    if sought := _SEARCHES_OUTPUT.findall(code):
        return len(sought) == 1 and not _ANY_FAILURE.search(sought[0])
    return is_beside_case
