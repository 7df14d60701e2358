"""Steps that add, move, join and annotate blocks and branches."""
