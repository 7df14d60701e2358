#version 450
layout(early_fragment_tests) in;
layout(location = 0) in vec2 secretPlace;
layout(location = 1) flat in int layers;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform texture2DArray stack;
layout(binding = 1) uniform samplerShadow compare;
layout(binding = 2, input_attachment_index = 0) uniform subpassInput below;
struct Coat { float depth; vec2 drift; };
float secretGlaze(inout Coat coat, int layer) {
  if (layer > 7) return 0;
  coat.drift += dFdx(secretPlace);
  return texture(sampler2DArrayShadow(stack, compare), vec4(coat.drift, layer, coat.depth));
}
void main() {
  Coat coat = Coat(gl_FragCoord.z, interpolateAtSample(secretPlace, 1));
  colour = subpassLoad(below);
  for (int layer = 0; layer < layers && colour.a < 1; layer++) colour += secretGlaze(coat, layer);
  if (colour.a == 0) discard;
}
