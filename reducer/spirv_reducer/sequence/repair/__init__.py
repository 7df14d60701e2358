"""Finding another form of a step when a step that it depended on is deleted."""
