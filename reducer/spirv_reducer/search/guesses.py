"""The numbers that steer the searches. A wrong one costs checks, and never makes a result wrong.

`python -m benchmarks.search --set NAME VALUE` shows what one is worth.
"""

# Recordings

DECLARATION_WEIGHT = 0.03
"""Of a step that only declares something, beside one that changes a function."""
CLUE_WEIGHT = 2.0
"""Of all the steps that one clue points at, beside the weight that all steps share."""
PASSED_ON = 0.5
"""The share of a clue's weight that a step passes on to the steps that depend on it."""
KEPT_STEPS_SUFFICE = 0.45
"""The probability, after each round of bisection, that no more steps are needed."""
SUPPORT_CAN_GO = 0.85
"""The probability that the bug survives the loss of a step that only supports needed ones."""
CHECKS_PER_DOUBLING = 3
"""How many checks an added function gets for each doubling of its length."""
MANY_ROUNDS = 6
"""After so many rounds of bisection, the bug either needs many steps or is erratic."""
MANY_STEPS = 20
"""A larger result for an erratic bug counts as trapped."""

# Modules. A risk is minus the logarithm of the probability that the bug survives an edit.

HARMLESS = 0.02
"""The risk of an edit that changes nothing which a compiler is likely to see."""
UNLIKELY = 0.1
"""The risk of an edit that changes something, though nothing that is known to matter."""
DOUBTFUL = 0.35
"""The risk of an edit of what the bug needs, or of what lies next to that."""
ALONE = 0.7
"""The risk of an edit that loses the bug as often as not. It fills a batch by itself."""
STRONG_LINK = 0.7
"""The share of an instruction's relevance that passes to the instructions that feed it."""
WEAK_LINK = 0.3
"""The share that passes to the code around it."""
SHARING = 0.8
"""Each of n like edits has the risk of one, divided by n to this power. A bug needs few of them."""
REWRITE_SHARE = 0.1
"""The checks that rewrites get at a fixed point, as a share of those so far."""
