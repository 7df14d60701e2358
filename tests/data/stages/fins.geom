#version 450
layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 6) out;
layout(location = 0) in Vertex { vec3 normal; flat int kind; } vertices[];
layout(location = 0) out vec3 normal;
void main() {
  int corner = 0;
  do {
    if (vertices[corner].kind == 0) continue;
    gl_Position = gl_in[corner].gl_Position;
    gl_ClipDistance[0] = 1;
    gl_Layer = gl_InvocationID;
    normal = normalize(vertices[corner].normal);
    EmitVertex();
  } while (++corner < 3);
  EndPrimitive();
}
