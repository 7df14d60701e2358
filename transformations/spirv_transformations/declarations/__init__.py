"""Steps that declare types, constants and variables, or decorate."""
