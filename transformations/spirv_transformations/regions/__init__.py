"""Steps that move, copy or rewire whole groups of blocks."""
