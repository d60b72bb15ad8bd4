#version 450
layout(set = 0, binding = 0) uniform Frame { mat4 view; vec4 tint; } frame;
layout(set = 1, binding = 0) uniform sampler2D atlas[2];
layout(location = 0) in Surface { vec2 uv; flat ivec2 cell; } surface;
layout(location = 0) out vec4 colour;
void main() { colour = texture(atlas[surface.cell.x], surface.uv) * frame.tint; }
