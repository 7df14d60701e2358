"""What earlier bugs needed, as weights that `benchmarks.search.learn` fits to hunts' cases.

A weight is the logarithm of a factor by which a feature changes a guess. A feature that the cases
never showed has none, and leaves the guess as it is.
"""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal

FILE = Path(__file__).with_name("priors.json")

Features = Mapping[str, float]
"""How much an item has of each feature, by name."""


@cache
def weights() -> dict[str, dict[str, float]]:
    tables: dict[str, dict[str, float]] = json.loads(FILE.read_text())
    return tables


def factor(table: Literal["steps", "pieces"], features: Features) -> float:
    """How many times likelier than guessed it is that a bug needs an item with these features."""
    learned = weights()[table]
    return math.exp(sum(learned.get(name, 0.0) * amount for name, amount in features.items()))
