#version 450
noperspective in vec2 uv;
out vec4 colour;
out vec4 id;
void main() { colour = uv.xyxy; id = vec4(gl_Layer); gl_FragDepth = uv.x; }
