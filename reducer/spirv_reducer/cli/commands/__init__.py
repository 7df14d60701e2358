"""One module for each command, with a `main` that takes its words."""
