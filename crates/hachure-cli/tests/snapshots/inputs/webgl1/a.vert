// Options: --env vulkan1.1
// Options for essl: --glsl-version 100
// Options for glsl: --glsl-version 120
#version 450
layout(binding = 0) uniform Frame { mat4 model; vec4 tints[4]; uint count; } frame;
layout(location = 0) in vec4 position;
layout(location = 1) in int material;
layout(location = 0) out Surface { vec2 uv; vec4 tint; } surface;
void main() {
    gl_Position = frame.model * position;
    surface.uv = transpose(inverse(mat2(frame.model))) * position.xy;
    surface.tint = frame.tints[material];
}
