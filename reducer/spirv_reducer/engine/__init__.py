"""Getting verdicts: the best result so far, the verdict log, budgets and workers."""
