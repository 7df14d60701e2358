"""Deciding whether a module shows the bug, and whose fault that is."""
