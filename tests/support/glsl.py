"""Shaders for drivers and the Amber export, compiled from GLSL."""

import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from spirv_protos import pb

SHADERS = Path(__file__).parents[1] / "data" / "vulkan"
NO_FACTS = pb.FactSequence()


@cache
def compile_glsl(stage, source, environment="vulkan1.1"):
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.spv")
        command = ["glslangValidator", "--stdin", "-S", stage, "--target-env", environment]
        subprocess.run([*command, "-o", module], input=source, text=True, check=True)
        return module.read_bytes()


def shader_file(name):
    return compile_glsl(name.rpartition(".")[2], (SHADERS / name).read_text())


def compute(body, declarations="layout(binding = 0) buffer Data { int data[4]; };"):
    return compile_glsl("comp", f"#version 450\n{declarations}\nvoid main() {{ {body} }}")


def fragment(body, declarations="layout(location = 0) out vec4 colour;"):
    return compile_glsl("frag", f"#version 450\n{declarations}\nvoid main() {{ {body} }}")


def uniform_facts(*facts):
    """Each fact is a set, a binding, a list of indices and a list of words."""
    sequence = pb.FactSequence()
    for set_number, binding, index, words in facts:
        where = {"descriptor_set": set_number, "binding": binding, "index": index}
        fact = {"uniform_buffer_element_descriptor": where, "constant_word": words}
        sequence.fact.add(constant_uniform_fact=fact)
    return sequence


def write_inputs(folder, **fields):
    path = folder / "my inputs.json"
    path.write_text(json.dumps({"version": 1, **fields}))
    return path
