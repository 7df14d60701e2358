#version 450
layout(location = 1) in mat2 matrix;
layout(location = 5) in uvec3 whole;
layout(location = 0) out vec2 column;
layout(location = 0, component = 3) out float last;
layout(location = 1) out Block { int index; uint pair[2]; };
layout(location = 6) out vec2 unwritten;
void main() {
    gl_Position = vec4(matrix[0], -7, 0);
    column = matrix[1];
    last = 9;
    index = -gl_VertexIndex;
    pair[1] = whole.z;
    if (whole.x == 1000) unwritten = vec2(1);
}
