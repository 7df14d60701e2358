"""Steps that load, store and copy, or change how memory is accessed."""
