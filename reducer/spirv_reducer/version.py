"""The installed release."""


def version() -> str:
    """A test keeps it equal to the package's, which takes as long as several checks to look up."""
    return "0.2.0"
