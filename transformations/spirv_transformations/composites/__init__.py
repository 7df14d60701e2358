"""Steps that build vectors, matrices, arrays and structs, and take them apart."""
