"""Steps that compute a value in another way, or use an equal value in its place."""
