// Subgroup operations, shared memory, barriers and atomics, in two workgroups.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_vote : enable
layout(local_size_x = 16) in;
layout(binding = 0) buffer In { int seeds[32]; };
layout(binding = 1) buffer Out { int totals[8]; int results[32][24]; };
shared int neighbours[16];
shared uint largest;

uint count = 0;
void put(int x) { results[gl_GlobalInvocationID.x][count++] = x; }
void put(uint x) { put(int(x)); }
void put(bool x) { put(int(x)); }

void main() {
    uint n = gl_LocalInvocationIndex;
    int x = seeds[gl_GlobalInvocationID.x] - 40;
    put(subgroupAdd(x)); put(subgroupInclusiveAdd(x)); put(subgroupExclusiveMax(x)); put(subgroupMin(uint(x)));
    put(subgroupXor(x)); put(subgroupExclusiveMul(x)); put(int(subgroupAdd(float(x))));
    put(subgroupElect()); put(subgroupAll(x > -30)); put(subgroupAny(x > 55)); put(subgroupAllEqual(x < 59));
    put(subgroupBroadcast(x, 2)); put(subgroupBroadcastFirst(x));
    uvec4 ballot = subgroupBallot(x > 0 || gl_SubgroupInvocationID == 1);
    put(ballot.x); put(subgroupBallotBitCount(ballot)); put(subgroupBallotExclusiveBitCount(ballot));
    put(subgroupBallotFindLSB(ballot)); put(subgroupBallotFindMSB(ballot));
    put(subgroupBallotBitExtract(ballot, 3)); put(gl_SubgroupLtMask.x); put(gl_SubgroupID * 100 + gl_NumSubgroups);
    neighbours[n] = x;
    if (n == 0) largest = 0;
    barrier();
    put(neighbours[(n + 5) % 16]);
    atomicMax(largest, uint(x + 40));
    barrier();
    put(largest); put(gl_WorkGroupID.x * 10 + gl_NumWorkGroups.x);
    atomicAdd(totals[0], x); atomicMin(totals[1], x); atomicXor(totals[2], x);
    atomicOr(totals[3], x & 0xf0); atomicAnd(totals[4], ~(1 << n));
    if (gl_GlobalInvocationID.x == 3) totals[6] = atomicCompSwap(totals[5], totals[5], 9) + atomicExchange(totals[7], x);
}
