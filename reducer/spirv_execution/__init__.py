"""Running a SPIR-V module. Nothing here knows about reduction."""
