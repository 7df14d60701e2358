"""Keeping the failures that a reduction met on its way, one for each signature."""

from collections.abc import Iterable, Mapping

from spirv_reducer.case.variant import Variant
from spirv_reducer.results import other_failure_files
from spirv_reducer.results.summary import OtherFailure

MOST_OTHER_FAILURES = 10


def other_failures(
    found: Iterable[Mapping[str, Variant]],
) -> tuple[list[OtherFailure], dict[str, bytes]]:
    """What the summary says of each, and their files."""
    smallest: dict[str, Variant] = {}
    for signature, variant in (pair for each in found for pair in each.items()):
        if signature not in smallest or variant.instructions < smallest[signature].instructions:
            smallest[signature] = variant
    listed, files = [], dict[str, bytes]()
    for number, (signature, variant) in enumerate(list(smallest.items())[:MOST_OTHER_FAILURES], 1):
        name, inputs = other_failure_files(number, variant.binary)
        files |= {name: variant.binary} | ({inputs: variant.inputs} if variant.inputs else {})
        listed.append(OtherFailure(signature, name, variant.instructions))
    return listed, files
