"""What an oracle counts."""

import time

import attrs


@attrs.define
class Statistics:
    checks: int = 0
    """Started in this run, whether speculative, repeated, confirming or cut short."""
    earlier_checks: int = 0
    """Made by the runs that this one resumes."""
    cache_hits: int = 0
    invalid: int = 0
    timeouts: int = 0
    seconds_in_checks: float = 0.0
    began: float = attrs.Factory(time.monotonic)
