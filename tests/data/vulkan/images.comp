// Reads the first texel of each sort of image that Amber has too, and writes to two.
#version 450

layout(local_size_x = 1) in;

layout(binding = 0) buffer Results { float results[9]; };
layout(binding = 1) uniform sampler1D line;
layout(binding = 2) uniform isampler3D volume;
layout(binding = 3) uniform texture2D separate[2];
layout(binding = 4) uniform sampler nearest;
layout(binding = 5) uniform sampler2DShadow shadow;
layout(binding = 6) uniform usamplerBuffer texels;
layout(binding = 7, r32f) uniform imageBuffer stored_texels;
layout(binding = 8, rgba32f) uniform image2D stored;
layout(binding = 9) uniform sampler2D combined[2];

void main() {
    results = float[](
        round(textureLod(line, 0.0, 0.0).r * 100.0),
        texelFetch(volume, ivec3(0), 0).r,
        round(textureLod(sampler2D(separate[1], nearest), vec2(0.0), 0.0).r * 100.0),
        textureLod(shadow, vec3(0.0), 0.0),
        textureLod(shadow, vec3(0.0, 0.0, 1.0), 0.0),
        texelFetch(texels, 0).r,
        imageLoad(stored_texels, 0).r * 100.0,
        imageLoad(stored, ivec2(0)).r * 100.0,
        round(texelFetch(combined[1], ivec2(0), 0).r * 100.0)
    );
    imageStore(stored_texels, 1, vec4(1234.0));
    imageStore(stored, ivec2(1, 0), vec4(5678.0));
}
