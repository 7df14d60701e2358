"""Changing a module so that it stays valid, though not so that it means the same."""
