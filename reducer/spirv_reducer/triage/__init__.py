"""Reducing a folder of failing cases, and sorting them into bugs. See docs/triage.md."""
