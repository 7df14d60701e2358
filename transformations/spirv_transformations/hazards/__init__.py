"""What the `hazards` methods of the kinds share. See "Hazards" in docs/internals/replay.md."""
