"""Steps that move an instruction within its block or into neighbouring blocks."""
