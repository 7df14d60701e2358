"""Telling what a file or a candidate holds by its first bytes."""

import re

from spirv_execution.pipelines import MAGIC

HEAD_BYTES = 4096
"""How much of a file these functions need."""


def is_archive(data: bytes) -> bool:
    return data.startswith(MAGIC)


def is_amber(data: bytes) -> bool:
    """VkScript too, which Amber also reads, so that it is refused as what it is."""
    return re.match(rb"(\xef\xbb\xbf)?\s*#!\s*amber", data) is not None or _is_vkscript(data)


def modules_in(candidate: bytes) -> dict[str, bytes]:
    """The modules of a pipeline by the suffixes of their stages, or a module alone under ""."""
    if not is_archive(candidate):
        return {"": candidate}
    from spirv_execution.pipelines.pipeline import pipeline_of  # It is slow to import.

    return pipeline_of(candidate).modules


def _is_vkscript(data: bytes) -> bool:
    section = rb"\[(require|test|\w+( \w+)? shader( \w+)*)\]"
    return re.match(rb"(\xef\xbb\xbf)?(\s|#[^\n]*\n)*" + section, data[:HEAD_BYTES]) is not None
