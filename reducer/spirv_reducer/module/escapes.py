"""The reasons for which an edit may leave a module no smaller."""

from enum import Enum


class Escape(Enum):
    """Names a way out of the order of `Variant.size`, with a budget: how often a search takes it.

    An edit adds one to `Draft.escapes`. It is only spent if the result is kept, and is no smaller.
    """

    ARRAY_LENGTH = 200, "A shorter array may need a new constant."
    LOOP_EXIT = 50, "An exit from an endless loop may need a condition."
    INVOCATIONS = 50, "Fewer invocations only change some numbers."
    OBSERVATION = 20, "Writing an earlier value to an output takes a pointer and conversions."
    INPUT_LOAD = 50, "Loads can be longer than the values that they replace, until more go."
    PROMOTION = 50, "Phis can be longer than a variable, but let other passes see more."
    INITIALISER = 50, "A variable's initialiser may need a new constant."
    TRIPS = 50, "A lower bound for a loop may need a new constant."
    ZERO_INPUTS = 2, "Inputs that are zero can take as much text as others."

    def __init__(self, budget: int, reason: str) -> None:
        self.budget, self.reason = budget, reason
