#version 460
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix : require
#extension GL_EXT_debug_printf : require
#pragma use_vulkan_memory_model
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int ROWS = 8;
layout(binding = 0) buffer Data { uint64_t total; float16_t halves[8]; mat3 turn; float values[]; };
float scratch[ROWS * 2];
void main() {
  fcoopmatNV<32, gl_ScopeSubgroup, 16, 8> tile;
  coopMatLoadNV(tile, values, 0, 8, false);
  coopMatStoreNV(tile * 2.0, values, 128, 8, false);
  float whole, part = modf(float(halves[gl_LocalInvocationIndex]), whole);
  switch (values.length()) {
    case 1: scratch[1] = part;
    case 2: scratch[ROWS] = subgroupAdd(whole); break;
    default: debugPrintfEXT("secret %f", part); return;
  }
  halves[0] = float16_t(scratch[gl_SubgroupInvocationID] + turn[1].y);
  atomicAdd(total, uint64_t(double(part) * 3.0));
}
