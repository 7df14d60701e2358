"""Only `python -m spirv_reducer.oracle.vulkan` is here, because released reports print it."""
