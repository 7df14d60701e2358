"""What a run did, for the reducer to draw on."""
