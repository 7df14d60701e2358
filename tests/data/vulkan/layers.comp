// Measures the sorts of image that Amber lacks.
#version 450

layout(local_size_x = 1) in;

layout(binding = 0) buffer Results { int results[4]; };
layout(binding = 1) uniform samplerCube cube;
layout(binding = 2) uniform samplerCubeArray cubes;
layout(binding = 3) uniform sampler2DArray sheets;
layout(binding = 4) uniform sampler2DMS samples;

void main() {
    results = int[](
        textureSize(cube, 0).x, textureSize(cubes, 0).z, textureSize(sheets, 0).z,
        textureSamples(samples)
    );
}
