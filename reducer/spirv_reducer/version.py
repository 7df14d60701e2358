"""The installed release."""

from functools import cache


@cache
def version() -> str:
    from importlib import metadata  # slow to import

    return metadata.version("spirv-shrink")
