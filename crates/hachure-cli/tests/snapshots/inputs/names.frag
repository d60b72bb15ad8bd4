#version 150
uniform float buffer, _tint, a__b;
in vec4 sample;
out vec4 precise;
float fma(float shared) { return shared * buffer; }
void main() { precise = sample * fma(_tint) + a__b; }
