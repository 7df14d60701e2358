"""A module's interface and the data to feed it, for any driver or test format."""
