// Options for hlsl: --patch-vertices 3
#version 450
layout(vertices = 3) out;
uniform float level;
in vec2 vertex_uv[];
out vec2 control_uv[];
patch out float bulge;
void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    control_uv[gl_InvocationID] = vertex_uv[gl_InvocationID];
    barrier();
    bulge = control_uv[0].x;
    gl_TessLevelOuter[gl_InvocationID] = gl_TessLevelInner[0] = level;
}
