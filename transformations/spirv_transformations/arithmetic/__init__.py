"""Steps that rewrite one arithmetic instruction in place."""
