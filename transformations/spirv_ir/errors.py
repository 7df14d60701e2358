"""What can go wrong in reading and querying a module."""


class FormatError(ValueError):
    """Bytes or text that are not what they should be. The message gives the cause."""


class IdError(LookupError):
    """An id is undefined, or is not the sort of thing that was asked for."""
