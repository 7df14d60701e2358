"""One reduction, from its first check to its report."""
