#version 450
layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 3) out;
in Point { vec2 uv; } points[];
noperspective out vec2 uv;
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        gl_ClipDistance[0] = points[i].uv.x;
        gl_Layer = gl_InvocationID;
        uv = points[i].uv;
        EmitVertex();
    }
}
