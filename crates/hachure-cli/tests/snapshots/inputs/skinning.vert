// Options: --env vulkan1.1 --invert-y --fix-depth-range
#version 450
layout(constant_id = 0) const int BONES = 4;
layout(constant_id = 1) const bool HAS_NORMALS = true;
layout(push_constant) uniform Push { mat4 view; uint first; } push;
layout(std430, set = 0, binding = 1) readonly buffer Bones { layout(row_major) mat4x3 bones[]; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec4 joints;
layout(location = 3) in vec4 weights;
layout(location = 0) out Surface { vec3 normal; flat int instance; } surface;
invariant gl_Position;

void main() {
    mat4x3 skin = mat4x3(0.0);
    for (int i = 0; i < BONES; i++) skin += bones[push.first + joints[i]] * weights[i];
    surface.normal = HAS_NORMALS ? mat3(skin) * normal : vec3(0, 0, 1);
    surface.instance = gl_InstanceIndex;
    gl_Position = push.view * vec4(skin * vec4(position, 1.0), 1.0);
}
