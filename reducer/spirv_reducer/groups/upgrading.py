"""Giving a result of an earlier release what today's have, from the files in its folder."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import attrs

from spirv_ir import FormatError
from spirv_reducer import results
from spirv_reducer.case.loading import read_file
from spirv_reducer.checks.check import RULES_VERSION
from spirv_reducer.errors import ShrinkError
from spirv_reducer.groups.entry import Entry
from spirv_reducer.groups.operations import telling, what_is_left
from spirv_reducer.process.trial import Finished
from spirv_reducer.results.saving import summary_in
from spirv_reducer.signatures.messages import generalise
from spirv_reducer.signatures.quoted_names import without_incidentals
from spirv_reducer.signatures.signature import signature_of

_PLACEHOLDER = r"%ID|PATH|N"


def upgraded(entry: Entry, triage: Path) -> Entry:
    """Its signature in today's wording, so that its group still takes the same failure."""
    result = entry.result
    if result is None or result.rules_version == RULES_VERSION:
        return entry
    folder, signature = triage / result.folder, result.signature
    signature = signature and without_incidentals(signature)
    if signature and (summary := summary_in(folder)):
        fuller = (each for each in _wordings(signature, summary.output) if _fits(each, signature))
        signature = next(fuller, signature)
    left = result.left or _left_in(folder) or telling(result.operations)
    result = attrs.evolve(result, signature=signature, left=left, rules_version=RULES_VERSION)
    return attrs.evolve(entry, result=result)


def _wordings(earlier: str, output: str) -> Iterator[str]:
    """What the check would make of its output today. A message may follow a word of its own."""
    yield signature_of(Finished(1, stderr=output)) or ""
    for line in map(generalise, output.splitlines()):
        yield from (line, f"{earlier.partition(': ')[0]}: {line}")


def _fits(signature: str, earlier: str) -> bool:
    """Whether it has the earlier one's words, with any text where that had a placeholder."""
    first, *others = re.split(_PLACEHOLDER, earlier)
    if not others:
        return signature == earlier
    end = len(first)
    for part in others[:-1]:
        if (start := signature.find(part, end + 1)) < 0:
            return False
        end = start + len(part)
    return signature.startswith(first) and signature[end + 1 :].endswith(others[-1])


def _left_in(folder: Path) -> list[str]:
    for name in (results.MINIMAL_MODULE, results.VARIANT, results.VARIANT_ARCHIVE):
        with suppress(ShrinkError, FormatError):
            return what_is_left(read_file(folder / name))
    return []
