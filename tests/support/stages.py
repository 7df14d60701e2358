"""Small shaders of the stages that only the interpreter runs."""

from tests.support.glsl import compile_glsl

LINES = "layout(lines) in; layout(line_strip, max_vertices = 4) out;"
TRIANGLE_MESH = """layout(local_size_x = 4) in;
    layout(triangles, max_vertices = 4, max_primitives = 2) out;"""
SCENE = "layout(binding = 3) uniform accelerationStructureEXT scene;"
QUERY = "rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0, 255, vec3(4, 5, 6), 2.0, vec3(1), 6.0);"


def shader(stage, declarations, body):
    names = ["ray_tracing"] * stage.startswith("r") + ["mesh_shader"] * (stage in ("mesh", "task"))
    names += ["ray_query"] * ("rayQuery" in body)
    header = "".join(f"#extension GL_EXT_{name} : require\n" for name in names)
    source = f"#version 460\n{header}{declarations}\nvoid main() {{ {body} }}"
    return compile_glsl(stage, source, "vulkan1.2")
