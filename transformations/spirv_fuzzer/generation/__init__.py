"""Generates shaders that are valid for Vulkan and have one right result."""

from spirv_fuzzer.generation.names import names_in, usual_name
from spirv_fuzzer.generation.shader import (
    DEFAULT_SIZE,
    MAX_SIZE,
    MIN_SIZE,
    Generated,
    generate,
    generate_with_inputs,
)

__all__ = [
    "DEFAULT_SIZE",
    "MAX_SIZE",
    "MIN_SIZE",
    "Generated",
    "generate",
    "generate_with_inputs",
    "names_in",
    "usual_name",
]
