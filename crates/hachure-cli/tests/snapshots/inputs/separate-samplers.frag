// Options: --env vulkan1.1
#version 450
layout(set = 0, binding = 0) uniform sampler nearest;
layout(set = 0, binding = 1) uniform sampler linear;
layout(set = 1, binding = 0) uniform texture2D albedo;
layout(input_attachment_index = 0, set = 0, binding = 2) uniform subpassInput below;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    colour = mix(texture(sampler2D(albedo, nearest), uv), texture(sampler2D(albedo, linear), uv), subpassLoad(below).a);
}
