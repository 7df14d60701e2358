// Each kind of image, derivatives, built-in inputs and discarding.
#version 450
layout(binding = 0) uniform sampler2D flat_image;
layout(binding = 1) uniform samplerCube cube;
layout(binding = 2) uniform sampler2DArray layers;
layout(binding = 3) uniform sampler3D volume;
layout(binding = 4) uniform sampler2DShadow depths;
layout(binding = 5) uniform isampler1D numbers;
layout(binding = 6, rgba8) uniform image2D picture;
layout(binding = 7, r32ui) uniform uimage2D greatest;
layout(binding = 8, rgba16f) uniform imageBuffer halves;
layout(binding = 9, rgba8) uniform image2D source;
layout(location = 0) in vec3 place;
layout(location = 1) flat in vec3 corner;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
layout(location = 2) out vec4 third;
layout(location = 3) out ivec4 fourth;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    first.r = textureOffset(flat_image, place.xy * 3.0 - 1.0, ivec2(1, -2)).g;
    first.g = texture(cube, vec3(place.xy * 4.1 - 2.0, place.z * 3.0 - 1.4)).b;
    first.b = textureLod(layers, vec3(place.xy, place.x * 2.0), 0.0).a;
    first.a = texture(volume, place * vec3(1.0, 1.0, 0.93)).r;
    second = textureGather(flat_image, place.xy + 0.02, 1);
    second.a = texture(depths, place) * 0.5 + textureProj(flat_image, vec3(place.xy, 1.25)).r * 0.5;
    third = vec4(dFdx(place.x * place.y) * 9.0, fwidth(place.z) * 4.0, dFdyFine(place.y * place.y) * 7.0, corner.z);
    fourth = ivec4(texelFetch(numbers, pixel.x, 0).y, textureSize(layers, 0).zx, gl_FrontFacing);
    imageStore(picture, pixel, imageLoad(source, pixel).gbar * 0.7);
    imageStore(halves, pixel.y * 16 + pixel.x, vec4(place, 3.0));
    if (pixel.x + pixel.y == 9) discard;
    imageAtomicMax(greatest, pixel / 4, uint(pixel.x * pixel.y));
}
