#version 450
layout(triangles, fractional_odd_spacing, ccw) in;
in vec2 control_uv[];
patch in float bulge;
out Point { vec2 uv; } point;
void main() {
    gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord + bulge;
    point.uv = mat3x2(control_uv[0], control_uv[1], control_uv[2]) * gl_TessCoord;
}
