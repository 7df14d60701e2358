// Needs a feature or an extension for each of its types.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 1) in;

layout(binding = 0) buffer Numbers { int8_t a; uint16_t b; float16_t c; int64_t d; double e; };

void main() {
    a = -a;
    b += uint16_t(subgroupAdd(1));
    c = c > 0.0hf ? 0.5hf : c;
    d <<= 40;
    e = -e;
}
