// Options: --env vulkan1.2
#version 450
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 1) in;
struct Particle { vec3 position; vec3 velocity; };
layout(scalar, binding = 0) buffer Packed { Particle particles[]; };
layout(std140, binding = 1) uniform Gaps { float dt; layout(offset = 48) vec3 gravity; layout(row_major) mat2x3 wind; } gaps;
void main() {
    Particle p = particles[gl_GlobalInvocationID.x];
    p.velocity += (gaps.gravity + gaps.wind * p.position.xy) * gaps.dt;
    p.position += p.velocity * gaps.dt;
    particles[gl_GlobalInvocationID.x] = p;
}
