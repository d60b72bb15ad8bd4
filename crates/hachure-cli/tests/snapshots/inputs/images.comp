#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rg16_snorm) uniform readonly image2D normals;
layout(binding = 1, rgba8) uniform image2D canvas;
layout(binding = 2, r32ui) uniform uimage2D counts;
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(at, imageSize(canvas)))) return;
    imageStore(canvas, at, imageLoad(canvas, at) * imageLoad(normals, at).x);
    imageAtomicAdd(counts, at / 8, 1u);
}
