"""Writing a case for other tools."""
