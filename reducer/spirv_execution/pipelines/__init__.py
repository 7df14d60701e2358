"""Whole pipelines: those that Fossilize recorded, and those that are derived from their stages."""

MAGIC = b"\x81FOSSILIZEDB"
"""How an archive starts. It is here because the modules beside this are slow to import."""
