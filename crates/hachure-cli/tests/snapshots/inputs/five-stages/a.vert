#version 450
in vec4 position;
out vec2 vertex_uv;
void main() { gl_Position = position; vertex_uv = position.xy; }
