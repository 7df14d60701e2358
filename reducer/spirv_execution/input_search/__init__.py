"""Searching for inputs that carry as much of a shader's code as they can into compared outputs."""
