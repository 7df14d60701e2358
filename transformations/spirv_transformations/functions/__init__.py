"""Steps that add, call, inline and reshape functions."""
