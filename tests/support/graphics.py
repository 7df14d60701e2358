"""Shaders that use the fixed-function state. Their colours are neither clamped nor rounded."""

from functools import partial

from tests.support.glsl import compile_glsl
from tests.support.interpreting import planned, vertex

BOUND = "layout(binding = 0) uniform"
SUBPASS = "layout(input_attachment_index = {}, binding = {}) uniform {};"
_VARYINGS = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;"


def shaded(body, declarations="", size=(4, 4), **inputs):
    """A shader with the input `uv` and the output `colour`."""
    source = f"#version 450\n{declarations}\n{_VARYINGS}\nvoid main() {{ {body} }}"
    return planned(compile_glsl("frag", source), size=size, attachments="float32", **inputs)


CASES = {
    "depth": partial(
        shaded,
        """float x = gl_FragCoord.x; if (x == 2.5) discard;
        colour = vec4(1); gl_FragDepth = float[](-1, 0.25, 0, 0.75, 1.5)[int(x) % 5];""",
        size=(5, 1),
    ),
    "sample mask": partial(
        shaded,
        """int x = int(gl_FragCoord.x); if (x < 3) gl_SampleMask[0] = 6 + x;
        colour = vec4(2); gl_FragDepth = 0.5;""",
        size=(4, 1),
    ),
    "sample mask by row": partial(
        shaded,
        "gl_SampleMask[0] = int(gl_FragCoord.y * 5 + gl_FragCoord.x + 0.5); colour = uv.xyxy;",
        size=(5, 3),
    ),
    "vertex": partial(
        vertex,
        """gl_Position = vec4(1); gl_PointSize = gl_VertexIndex + 1;
        gl_ClipDistance[1] = -gl_VertexIndex; gl_CullDistance[0] = 0.5;""",
    ),
    "subpass": partial(
        shaded,
        "colour = subpassLoad(a[1]) + subpassLoad(b) + subpassLoad(c, 3);",
        SUBPASS.format(2, 0, "subpassInput a[2]")
        + SUBPASS.format(0, 1, "isubpassInput b")
        + SUBPASS.format(1, 2, "subpassInputMS c"),
        size=(5, 3),
    ),
    "point": partial(shaded, "colour = vec4(gl_PointCoord, gl_FrontFacing, uv.y);", size=(4, 2)),
    "mixed": partial(
        shaded,
        "colour = a + b * vec4(c) + uv.xyxy;",
        "layout(location = 1) in vec4 a; layout(location = 2) flat in vec4 b;"
        "layout(location = 3) flat in ivec4 c;",
        size=(7, 9),
        varyings="mixed",
    ),
    "levels": partial(
        shaded,
        "colour = textureLod(sampler3D(image, how), uv.xyx, 1.5) + textureLod(cubes, uv.xyxy, 2);",
        f"{BOUND} texture3D image; layout(binding = 1) uniform sampler how;"
        "layout(binding = 2) uniform samplerCubeArray cubes;",
        filter="linear",
        mipmaps=True,
    ),
    "packed": partial(
        shaded,
        """ivec2 at = ivec2(0); uvec4 whole = imageLoad(integers, at);
        colour = vec4(imageLoad(normalised, at).ga, imageLoad(floats, at).gb);
        imageStore(written, at, whole.bgra);""",
        """layout(binding = 0, rgb10_a2) readonly uniform image2D normalised;
        layout(binding = 1, r11f_g11f_b10f) readonly uniform image2D floats;
        layout(binding = 2, rgb10_a2ui) readonly uniform uimage2D integers;
        layout(binding = 3, rgb10_a2ui) writeonly uniform uimage2D written;""",
        size=(1, 1),
        buffers={
            (0, 0, 0): (2 << 30 | 341 << 10,),
            (0, 1, 0): ((16 << 5 | 8) << 22 | (15 << 6 | 32) << 11,),
            (0, 2, 0): (1 << 30 | 700 << 20 | 6 << 10 | 5,),
        },
    ),
    "robust": partial(
        shaded,
        """int x = int(gl_FragCoord.x); ivec2 at = ivec2(15 + x, 15);
        colour.r = texelFetch(image, at, 0).r; colour.g = texelFetch(texels, 255 + x).r;
        colour.a = texelFetch(image, ivec2(0), x).r;
        imageStore(written, at, ivec4(7 + x)); imageStore(buffered, 255 + x, ivec4(7 + x));""",
        f"""{BOUND} sampler2D image; layout(binding = 1) uniform samplerBuffer texels;
        layout(binding = 2, r32i) uniform iimage2D written;
        layout(binding = 3, r32i) uniform iimageBuffer buffered;""",
        size=(2, 1),
        fill=1,
        robust=True,
    ),
}
