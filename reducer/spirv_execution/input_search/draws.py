"""New values for one variable, drawn at random but near what the code suggests."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple, TypeVar, get_args

from spirv_execution.input_search.variables import Constant, Number, Pattern, Setting
from spirv_execution.interface.inputs import Floats, Integers

T = TypeVar("T")

SMALL_IMAGE = (16, 16)
COUNTS = (0, 1, 1, 2, 2, 3, 4, 4, 5, 7, 8, 16, 32, 64, 128, 256, 512)
WORKGROUP_SIZES = (64, 32, 128, 256, 8, 16)

_REALS = (0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 8.0, 100.0, -0.5, -1.0, -2.0, 0.015625)
_CHOICES: dict[str, Sequence[object]] = {
    "workgroups": [(1, 1, 1), (2, 1, 1), (3, 1, 1), (1, 2, 1), (2, 2, 1), (1, 1, 2), (2, 2, 2)],
    "size": [SMALL_IMAGE, (2, 2), (32, 32), (62, 8), (8, 62)],
    "length": [1, 3, 16, 64, 256, 1024],
    "subgroup_size": [4, 8, 16, 32, 32, 32, 64],
    "seed": range(101),
    "filter": ["linear", "linear", "nearest"],
    "mipmaps": [False, True],
    "front_facing": [False, True, True],
    "varyings": ["ramps", "mixed", "mixed"],
    "integers": [*get_args(Integers), "bits", "tiny", "zeros"],
    "floats": [*get_args(Floats), "signed", "signed", "positive"],
}
_LEAST: dict[str, Sequence[object]] = {
    "integers": ["tiny", "zeros", "ones", "ascending"],
    "floats": ["unit", "positive", "ones"],
    "workgroups": [(1, 1, 1)],
    "size": [(2, 2)],
}
_NEGATIVE: dict[str, Sequence[object]] = {
    "integers": ["signed", "bits", "bits"],
    "floats": ["signed", "large"],
}


class Hints(NamedTuple):
    """What is known of the code that a variable is to change."""

    literals: Sequence[float] = ()
    """The constants near it, which are the sizes and limits that it works with."""
    compared: tuple[float, float] | None = None
    """The operands of a comparison that is to end another way."""
    direction: int = 0
    """Whether the value is to grow (1) or to shrink (-1)."""


class Draws(random.Random):
    def early(self, choices: Sequence[T]) -> T:
        """Any of them, but more often one of the first."""
        return choices[int(len(choices) * self.random() ** 2)]

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def option(self, key: str, direction: int = 0) -> object:
        """For a pattern or a setting."""
        return self.choice((direction < 0 and _LEAST.get(key)) or _CHOICES[key])

    def number(self, variable: Number, value: float, hints: Hints) -> float:
        if isinstance(variable, Constant) and variable.is_boolean:
            return not value
        if hints.direction < 0:
            return self._smaller(variable, value)
        options = self._near(variable, value, hints.literals)
        if hints.compared:
            options += self._meeting(variable, value, *hints.compared)
        wanted = [
            each for each in options if each > value or (each < value and not hints.direction)
        ]
        return self.choice(wanted or [value + 1])

    def negative(self, variable: Number | Pattern | Setting, value: float) -> object:
        """A value with its sign bit set."""
        if isinstance(variable, Pattern | Setting):
            return self.choice(_NEGATIVE.get(variable.key) or _CHOICES[variable.key])
        if variable.scalar.is_float:
            return -abs(value) or -1.5
        width = 8 * variable.scalar.size
        low_bits = self.choice([int(value), int(value), self.getrandbits(width)])
        return -self.randint(1, 9) if self.chance(0.2) else 1 << (width - 1) | low_bits

    def _smaller(self, variable: Number, value: float) -> float:
        if variable.scalar.is_float:
            return value / 4
        halved = max(1, value // 2) if value else 0
        is_size = isinstance(variable, Constant)
        return halved if is_size else self.choice([min(value, 1), min(value, 2), halved, 0 * value])

    def _near(self, variable: Number, value: float, literals: Sequence[float]) -> list[float]:
        if variable.scalar.is_float:
            options = [self.choice(_REALS), 2 * value]
        elif isinstance(variable, Constant):  # Its default is a size or a mode that suits the rest.
            limit = self.choice(literals or [value]) + self.choice([0, 1])
            return [2 * value, value // 2, value + 1 if value < 4 else 4 * value, limit]
        else:
            options = [self.choice(COUNTS), self.choice([2 * value, value + 1, value // 2])]
        if literals:
            literal = self.choice(literals)
            options += [literal + self.choice([0, 0, 1, -1]), literal * self.choice([2, 4, 16])]
        return options

    def _meeting(self, variable: Number, value: float, a: float, b: float) -> list[float]:
        step = self.choice([-0.25, 0, 0.25] if variable.scalar.is_float else [-1, 0, 0, 1])
        if value in (a, b) and (a != b or step):  # It may be compared as it is.
            options = [(b if value == a else a) + step] * 4
        else:
            options = [value + b - a + step, value + a - b + step]
        if variable.scalar.is_float:
            return options
        if not isinstance(variable, Constant):  # It may have been divided, or hold flags.
            options += [1 << self.randint(6, 12), int(value) | 1 << self.randrange(32)]
        return [each for each in options if each >= 0 or variable.scalar.is_signed]


def fitting(variable: Number, value: float) -> int | float:
    """The nearest value that the variable's type holds. Integers wrap around."""
    if isinstance(variable, Constant) and variable.is_boolean:
        return bool(value)
    if not math.isfinite(value):
        value = 1
    if variable.scalar.is_float:
        return max(-1e4, min(1e4, float(f"{value:.4g}")))
    modulus = 1 << (8 * variable.scalar.size)
    number = int(value) % modulus
    return number - modulus if variable.scalar.is_signed and 2 * number >= modulus else number
