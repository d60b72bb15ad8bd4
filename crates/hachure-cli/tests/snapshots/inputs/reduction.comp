// Options: --env vulkan1.1
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x_id = 0) in;
layout(std430, binding = 0) readonly buffer Input { uint values[]; };
layout(std430, binding = 1) coherent buffer Output { uint total; uint largest; };
shared uint partial[32];
void main() {
    uint value = gl_GlobalInvocationID.x < values.length() ? values[gl_GlobalInvocationID.x] : 0u;
    uint sum = subgroupAdd(value);
    if (subgroupElect()) partial[gl_SubgroupID] = sum;
    barrier();
    if (gl_LocalInvocationIndex < gl_NumSubgroups) atomicAdd(total, partial[gl_LocalInvocationIndex]);
    memoryBarrierBuffer();
    atomicMax(largest, value);
}
