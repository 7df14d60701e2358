"""The installed release."""


def version() -> str:
    from importlib import metadata  # slow to import

    return metadata.version("spirv-shrink")
