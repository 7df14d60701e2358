"""Making recordings and shaders at random. Nothing here runs a module."""
