"""How long a hunt waits for a program before it suspects a hang."""

import attrs

from spirv_reducer.options import Options
from spirv_reducer.targets.target import LONGEST_HANG

_SHORTEST, _FACTOR = 10.0, 20
_INSTRUCTIONS_PER_TIMEOUT = 2500


class HuntTimeout:
    def __init__(self, seconds_of_a_control: float) -> None:
        self._seconds = max(_SHORTEST, _FACTOR * seconds_of_a_control)

    def given_to(self, options: Options, instructions: int) -> Options:
        """The options of a task whose largest program has so many instructions."""
        grown = min(LONGEST_HANG, self._seconds * instructions / _INSTRUCTIONS_PER_TIMEOUT)
        return attrs.evolve(options, timeout=options.timeout or max(self._seconds, grown), jobs=1)

    def lengthen(self) -> None:
        """Double it, up to the time after which a reduction sees a hang too."""
        self._seconds = max(self._seconds, min(2 * self._seconds, LONGEST_HANG))
