"""Writing and reopening result folders. These are the names of the files in one."""

import re

from spirv_reducer.case.formats import is_archive

VERDICT_LOG = "checks.jsonl"
SUMMARY = "summary.json"
VARIANT = "variant.spv"
VARIANT_ARCHIVE, VARIANT_AMBER = "variant.foz", "variant.amber"
MINIMAL_MODULE = "minimal.spv"
REJECTED_START = "rejected-start.spv"
REJECTED_ARCHIVE = "rejected-start.foz"
REJECTED_INPUTS = "rejected-start.inputs.json"
REPORT = "report.html"
REPORT_MARKDOWN = "report.md"
IMAGE_FILES = ("original.png", "variant.png")
VARIANT_TEXT, MINIMAL_TEXT = "variant.spvasm", "minimal.spvasm"
INPUTS = "inputs.json"
ORIGINAL = "original.spv"
EXPECTED = "expected.json"
REPRODUCE, REPRODUCE_C = "reproduce.sh", "reproduce.c"
# Users give their own files these names too, so one is ours only if the summary lists it.
_LISTED_NAMES = (VARIANT_TEXT, MINIMAL_TEXT, INPUTS, REPRODUCE, REPRODUCE_C, VARIANT_AMBER)
_NUMBERED_NAMES = re.compile(r"variant\.[a-z]{4,5}\d*\.spv|other-\d+\.(spv|foz|inputs\.json)")
REJECTED = (REJECTED_START, REJECTED_ARCHIVE, REJECTED_INPUTS)
NAMES = (
    *("seq.pb", "seq.json", ORIGINAL, "original.facts", "variant.facts", VARIANT),
    *(MINIMAL_MODULE, SUMMARY, REPORT, REPORT_MARKDOWN, *IMAGE_FILES),
    *(VARIANT_ARCHIVE, *REJECTED),
)


def is_listed(name: str) -> bool:
    """Whether a file of this name is ours only if the summary lists it."""
    return name in _LISTED_NAMES or _NUMBERED_NAMES.fullmatch(name) is not None


def is_result_name(name: str) -> bool:
    return name == VERDICT_LOG or name in NAMES or is_listed(name)


def variant_name(candidate: bytes) -> str:
    return VARIANT_ARCHIVE if is_archive(candidate) else VARIANT


def stage_file(suffix: str) -> str:
    return f"variant.{suffix}.spv"


def other_failure_files(number: int, candidate: bytes) -> tuple[str, str]:
    """The names for its module or its pipeline, and for its inputs."""
    return (
        f"other-{number}.{'foz' if is_archive(candidate) else 'spv'}",
        f"other-{number}.inputs.json",
    )
