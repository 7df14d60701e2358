"""The numbers that steer the searches. A wrong one costs checks, and never makes a result wrong.

docs/benchmarks.md says what each is worth.
"""

# Recordings

DECLARATION_WEIGHT = 0.03
"""Of a step that only declares something, beside one that changes a function."""
CLUE_WEIGHT = 2.0
"""Of all the steps that one clue points at, beside the weight that all steps share."""
KEPT_STEPS_SUFFICE = 0.45
"""The probability, after each round of bisection, that no more steps are needed."""
SUPPORT_CAN_GO = 0.85
"""The probability that the bug survives the loss of a step that only supports needed ones."""
STEP_CAN_CHANGE = 0.2
"""The probability that it survives a simpler form of a step, or the loss of a needed step."""
WORTH_A_CHECK = 0.02
"""The share of the added instructions that such an unlikely edit must promise to save."""
CHECKS_PER_DOUBLING = 3
"""How many checks an added function gets for each doubling of its length."""
MANY_ROUNDS = 6
"""After so many rounds of bisection, the bug either needs many steps or is erratic."""
MANY_STEPS = 20
"""A larger result for an erratic bug counts as trapped."""
