"""The passes. Each lists edits; none runs a check."""
