"""An output that is not what it should be."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # few runs need to import it
    from spirv_execution.interface.outputs import Output

MOST_VALUES = 12
"""How many wrong values of an output are listed."""


class WrongOutput(NamedTuple):
    expected: "Output"
    actual: "Output"
    values: list[tuple[int, str, str]]
    """The first that are wrong: each one's index, and its expected and actual value."""

    @classmethod
    def between(cls, expected: "Output", actual: "Output") -> "WrongOutput":
        """With the values that differ by more than the tolerance of `actual`."""
        wrong = actual.differing_values(expected.data)[:MOST_VALUES]
        values = [
            (n, leaf.text_in(expected.data), leaf.text_in(actual.data)) for n, leaf, _ in wrong
        ]
        return cls(expected, actual, values)
