"""Whole pipelines: those that Fossilize recorded, and those that are derived from their stages."""
