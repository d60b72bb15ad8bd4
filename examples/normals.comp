#version 450
// Makes a normal map from a height map. GLSL ES has neither image format, so hachure widens both.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0, r16f) readonly uniform image2D heights;
layout(binding = 1, rg16_snorm) writeonly uniform image2D normals;
layout(location = 0) uniform float steepness;

float height(ivec2 place) {
    return imageLoad(heights, clamp(place, ivec2(0), imageSize(heights) - 1)).r;
}

void main() {
    ivec2 place = ivec2(gl_GlobalInvocationID.xy);
    vec2 slope;
    for (int axis = 0; axis < 2; axis++) {
        ivec2 along = ivec2(1 - axis, axis);
        slope[axis] = height(place + along) - height(place - along);
    }
    imageStore(normals, place, vec4(normalize(vec3(-steepness * slope, 2.0)).xy, 0.0, 1.0));
}
