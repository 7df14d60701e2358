"""The numbers that steer the searches. A wrong one costs checks, and never makes a result wrong.

docs/benchmarks.md says what each is worth.
"""

# Recordings

DECLARATION_WEIGHT = 0.03
"""Of a step that only declares something, beside one that changes a function."""
