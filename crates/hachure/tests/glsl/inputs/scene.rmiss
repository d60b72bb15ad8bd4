#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_ray_cull_mask : require
layout(location = 0) rayPayloadInEXT vec3 radiance;
void main() { radiance = gl_WorldRayOriginEXT + gl_WorldRayDirectionEXT * (gl_IncomingRayFlagsEXT & gl_CullMaskEXT); }
