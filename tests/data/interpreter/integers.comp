// Every integer instruction, at each width, on a spread of operands.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint seeds[128]; };
layout(binding = 1) buffer Out { uint results[64][64]; };

uint count = 0;
void put(uint x) { results[gl_LocalInvocationIndex][count++] = x; }
void put(int x) { put(uint(x)); }
void put(bool x) { put(uint(x)); }

void main() {
    uint n = gl_LocalInvocationIndex;
    uint a = seeds[n] * 2654435761u >> (n & 24u), b = seeds[n + 64] * 2246822519u >> (n * 4u & 28u);
    int x = int(a), y = int(b), shift = int(n & 31u), bits = min(int(n) / 2 + 1, 32 - shift);
    put(a + b); put(a - b); put(a * b); put(-x);
    put(a / (b | 1u)); put(a % (b | 1u)); put(x / (y | 2) ); put((x & 0x7fffffff) % ((y & 0xff) + 1));
    put(a << shift); put(a >> shift); put(x >> shift); put(a & b); put(a | b); put(a ^ ~b);
    put(a < b); put(a <= b); put(a > b); put(a >= b); put(x < y); put(x <= y); put(x > y); put(x >= y);
    put(min(a, b)); put(max(a, b)); put(min(x, y)); put(max(x, y)); put(abs(x)); put(sign(x));
    put(clamp(x, -5000, 70000)); put(clamp(a, 900u, 1u << 30));
    put(bitCount(a)); put(bitfieldReverse(a)); put(findLSB(a)); put(findMSB(a)); put(findMSB(x));
    put(bitfieldExtract(a, shift, bits)); put(bitfieldExtract(x, shift, bits));
    put(bitfieldInsert(a, b, shift, bits)); put(bitfieldExtract(x, shift, int(seeds[0] - 11u)));
    uint high, low;
    put(uaddCarry(a, b, high)); put(high); put(usubBorrow(a, b, high)); put(high);
    umulExtended(a, b, high, low); put(high); put(low);
    int upper, lower;
    imulExtended(x, y, upper, lower); put(upper); put(lower);
    int64_t wide = int64_t(x) * int64_t(y) + int64_t(a);
    put(uint(wide >> 29)); put(unpackUint2x32(uint64_t(wide) / uint64_t(b | 1u)).y);
    put(uint(packUint2x32(uvec2(a, b)) >> shift)); put(int(wide / int64_t(y | 2)));
    put(int(int16_t(x) * int16_t(y))); put(uint(uint16_t(a) >> uint16_t(shift & 15)));
    put(int(int8_t(x) + int8_t(y))); put(uint(uint8_t(a) * uint8_t(b))); put(int8_t(x) < int8_t(y));
    ivec4 v = ivec4(x, y, shift, bits);
    v[n & 3u] = 7;
    put(v[n >> 2 & 3u]); put(v.wzyx.y); put(any(lessThan(v, ivec4(0)))); put(all(notEqual(v.xy, v.zw)));
    put(mix(v.xy, v.zw, bvec2(x < 0, y < 0)).y); put((x < 0) ^^ (y < 0));
}
