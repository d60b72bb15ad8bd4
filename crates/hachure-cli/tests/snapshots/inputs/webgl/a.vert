// Options: --env vulkan1.1
// Options for essl: --glsl-version 300
// Options for glsl: --glsl-version 330
#version 450
layout(set = 0, binding = 0) uniform Frame { mat4 view; vec4 tint; } frame;
layout(location = 0) in vec4 position;
layout(location = 0) out Surface { vec2 uv; flat ivec2 cell; } surface;
void main() { gl_Position = frame.view * position; surface.uv = position.xy; surface.cell = ivec2(gl_VertexIndex); }
