"""Finding bugs: making programs, trying them, and reducing what is new. See docs/hunting.md."""
