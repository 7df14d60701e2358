"""What the `hazards` methods of the kinds share. See "Hazards" in docs/replay.md."""
