"""How long a target usually takes for a program of some size, and so what is far too long."""

import math
from statistics import median

import attrs

from spirv_reducer.checks.slow_compile import seconds_allowed
from spirv_reducer.options import Options

_FACTOR = 10
_LEAST_SECONDS = 2.5
_FACTOR_FOR_A_FINDING = 2
"""A program must start this far past the limit, which its reduction then ends at."""
_NEIGHBOURS = 15
_KEPT_OF_A_SIZE = 30
_GROWTH = 1.5
"""The power of the size by which an honest compiler's time is taken to grow."""


@attrs.frozen
class SlowLimit:
    """The values of `--slow-after` and `--slow-per-1000`."""

    seconds: float
    per_1000: float

    def given_to(self, options: Options) -> Options:
        return attrs.evolve(options, slow_after=self.seconds, slow_per_1000=self.per_1000 or None)

    @property
    def for_a_finding(self) -> "SlowLimit":
        return SlowLimit(*(_FACTOR_FOR_A_FINDING * each for each in (self.seconds, self.per_1000)))


@attrs.define
class CompileTimes:
    """Medians of programs of like size, so that the slow ones do not count as usual."""

    _by_size: dict[int, tuple[tuple[int, float], ...]] = attrs.Factory(dict)

    def copy(self) -> "CompileTimes":
        return CompileTimes(dict(self._by_size))

    def note(self, instructions: int, cpu_seconds: float) -> None:
        size = instructions.bit_length()
        kept = (*self._by_size.get(size, ()), (instructions, cpu_seconds))
        self._by_size[size] = kept[-_KEPT_OF_A_SIZE:]

    def seconds_of_a_finding(self, instructions: int) -> float:
        """The CPU time past which a program is worth confirming as slow."""
        if (limit := self.limit_for(instructions)) is None:
            return math.inf
        return seconds_allowed(limit.for_a_finding.given_to(Options()), instructions)

    def limit_for(self, instructions: int) -> SlowLimit | None:
        """None while too few programs have been timed."""
        samples = [each for kept in self._by_size.values() for each in kept]
        if len(samples) < _NEIGHBOURS:
            return None
        seconds = max(_LEAST_SECONDS, _FACTOR * _usual_seconds(samples, min(samples)[0]))
        rest = max(0.0, _FACTOR * _usual_seconds(samples, instructions) - seconds)
        return SlowLimit(round(seconds, 2), round(1000 * rest / instructions, 2))


def _usual_seconds(samples: list[tuple[int, float]], instructions: int) -> float:
    to_start = min(seconds for _, seconds in samples)
    nearest = sorted(samples, key=lambda each: abs(math.log(each[0] / instructions)))
    return to_start + median(
        (seconds - to_start) * math.pow(max(1, instructions / size), _GROWTH)
        for size, seconds in nearest[:_NEIGHBOURS]
    )
