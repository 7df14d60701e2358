"""The largest recordings that are read. Anything beyond is rejected before work is spent on it."""

from spirv_ir import FormatError

MAX_BINARY_BYTES = 16 * 2**20
MAX_JSON_BYTES = 128 * 2**20
MAX_JSON_NESTING = 32
MAX_ENTRIES = 1_000_000  # steps or facts


def limit_size(data: bytes, limit: int) -> None:
    if len(data) > limit:
        raise FormatError(f"it is larger than the limit of {limit >> 20} MiB")


def limit_entries(count: int, noun: str) -> None:
    if count > MAX_ENTRIES:
        raise FormatError(f"its {count:,} {noun}s are past the limit of {MAX_ENTRIES:,}")
