"""Generates compute shaders that are valid for Vulkan and defined on any data."""

from spirv_fuzzer.generation.shader import DEFAULT_SIZE, MAX_SIZE, MIN_SIZE, generate

__all__ = ["DEFAULT_SIZE", "MAX_SIZE", "MIN_SIZE", "generate"]
