// Every float instruction, on operands within its domain.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 32) in;
layout(binding = 0) buffer In { vec4 seeds[64]; layout(row_major) mat3x4 rows; mat4x3 columns; };
layout(binding = 1) buffer Out { float results[32][112]; };

uint count = 0;
void put(float x) { results[gl_LocalInvocationIndex][count++] = x; }
void put(vec2 v) { put(v.x); put(v.y); }
void put(vec3 v) { put(v.xy); put(v.z); }

void main() {
    vec4 p = seeds[gl_LocalInvocationIndex] * 1.9 - 0.953, q = seeds[gl_LocalInvocationIndex + 32] + 0.127;
    float x = p.x, y = q.x;
    put(x + y); put(x - y); put(x * y); put(x / y); put(mod(x * 7.0, y)); put(fma(x, y, p.y));
    put(abs(x)); put(sign(x)); put(floor(x * 5.0)); put(ceil(x * 5.0)); put(trunc(x * 5.0));
    put(round(x * 5.0)); put(roundEven(x * 5.0)); put(fract(x * 5.0));
    put(min(x, y)); put(max(x, y)); put(clamp(x, -0.3, y)); put(mix(x, y, p.y)); put(step(x, p.y));
    put(smoothstep(-0.5, y, x)); put(radians(x)); put(degrees(x));
    put(sin(x * 3.0)); put(cos(x * 3.0)); put(tan(x)); put(atan(x * 4.0)); put(atan(x, p.y));
    put(sinh(x)); put(cosh(x)); put(tanh(x)); put(asinh(x)); put(acosh(y + 1.0)); put(atanh(x));
    put(exp(x * 9.0)); put(exp2(x * 9.0)); put(log(y * 4.0)); put(log2(y * 4.0)); put(pow(y, x * 3.0));
    put(sqrt(y)); put(inversesqrt(y));
    float whole; put(modf(x * 5.0, whole)); put(whole);
    int exponent; put(frexp(x * 77.0, exponent)); put(float(exponent)); put(ldexp(x, exponent));
    put(dot(p, q)); put(length(p)); put(distance(p, q)); put(cross(p.xyz, q.xyz));
    vec3 normal = normalize(q.xyz), incident = normalize(p.xyz);
    put(normal); put(reflect(incident, normal)); put(refract(incident, normal, y + 0.5));
    put(faceforward(normal, incident, q.wzy));
    mat3 m = columns * rows + outerProduct(p.xyz, q.yzw) + mat3(3.0);
    put(m * p.xyz); put(p.xyz * m); put(transpose(m)[1]); put((m * y)[2]); put(rows[gl_LocalInvocationIndex % 3].yzw);
    put(determinant(m)); put(inverse(m)[0]); put(inverse(mat2(p) + mat2(2.0))[1]);
    put(inverse(outerProduct(p, q) + mat4(5.0))[3].xyz);
    put(unpackUnorm4x8(packUnorm4x8(p)).xy); put(unpackSnorm4x8(packSnorm4x8(p)).zw);
    put(unpackUnorm2x16(gl_LocalInvocationIndex * 123456789u)); put(unpackSnorm2x16(packSnorm2x16(vec2(1, -1))));
    put(unpackHalf2x16(packHalf2x16(floor(q.xy * 64.0) + 1.0)));
    put(float(int(x * 100.0))); put(float(uint(y * 100.0))); put(float(gl_LocalInvocationIndex * 123456789u));
    put(float(double(x) * double(y) + 1.0lf)); put(float(sqrt(double(y))));
    put(float(x < p.y)); put(float(x >= p.z)); put(float(x != y)); put(float(isnan(x) || isinf(x)));
    put(intBitsToFloat(floatBitsToInt(seeds[gl_LocalInvocationIndex].x) | 0x40000000));
}
