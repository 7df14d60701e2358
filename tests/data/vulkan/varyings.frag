// Takes inputs of many shapes, and has outputs of two types with a gap between them.
#version 450

layout(location = 0) in vec2 uv;
layout(location = 0, component = 2) in float beside;
layout(location = 1) flat in ivec2 whole;
layout(location = 2) in mat2 matrix;
layout(location = 4) flat in double wide;
layout(location = 5) in Block { vec2 pair[2]; layout(location = 9) flat uint count; } block;

layout(location = 0) out vec4 colour;
layout(location = 2) out ivec4 numbers;

void main() {
    if (gl_FragCoord.x < 1.0) discard;
    colour = vec4(uv, matrix[1][1], 1.0);
    numbers = ivec4(whole, block.count, beside == uv.x && block.pair[1].y > 0.5 && wide >= 0.0);
}
