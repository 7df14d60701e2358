// Copies a value from every sort of buffer, so that the output shows where each was placed.
#version 450

layout(local_size_x = 1) in;

struct Pair { float weight; ivec2 place; };

layout(set = 0, binding = 0) buffer Results { float results[12]; };
layout(set = 0, binding = 1) uniform Layouts {
    layout(offset = 32) float spaced[3];
    layout(row_major) mat2x3 rows;
    layout(column_major) mat2x3 columns;
    Pair pairs[2];
};
layout(set = 2, binding = 5) uniform Many { int value; } many[2];
layout(set = 2, binding = 6) buffer Tail { int head; uvec3 tail[]; };
layout(push_constant) uniform Pushed { layout(offset = 16) int pushed; };

void main() {
    results = float[](
        spaced[2], rows[1][2], rows[0][1], columns[1][2], pairs[1].weight, pairs[1].place.y,
        many[0].value, many[1].value, tail.length(), tail[1].z, pushed, gl_NumWorkGroups.y
    );
}
