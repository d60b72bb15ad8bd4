#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_KHR_shader_subgroup_basic : require
layout(location = 0) rayPayloadInEXT Payload { vec3 radiance; int depth; };
hitAttributeEXT vec2 place;
void main() {
    radiance = gl_ObjectToWorldEXT * vec4(place, gl_HitTEXT, 1) + vec4(1) * gl_WorldToObject3x4EXT;
    depth = gl_InstanceID + gl_PrimitiveID + gl_InstanceCustomIndexEXT + gl_GeometryIndexEXT + int(gl_SubgroupInvocationID);
}
