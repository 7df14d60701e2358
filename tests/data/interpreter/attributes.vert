// Attributes of several types, push constants, and outputs in a block.
#version 450
layout(push_constant) uniform Pushed { mat4 transform; int bias; };
layout(location = 0) in vec3 position;
layout(location = 1) in ivec2 numbers;
layout(location = 2) in mat2 turn;
layout(location = 0) out Block { vec2 turned; flat ivec2 sums[2]; } result;

void main() {
    gl_Position = transform * vec4(position, 1.0);
    result.turned = turn * position.xy;
    result.sums = ivec2[](numbers + bias, ivec2(gl_VertexIndex, gl_InstanceIndex));
}
