"""What a reduction writes for people and for other tools."""
