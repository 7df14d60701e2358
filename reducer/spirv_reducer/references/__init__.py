"""What says which result is right: the interpreter, a second driver, or the original."""
