#version 300 es
precision mediump float;
uniform lowp sampler2D picture;
uniform highp float time;
uniform vec3 tint;
in highp vec2 uv;
out vec4 colour;
highp float wave(highp float x) { return sin(x * 1000.5 + time); }
void main() {
    vec4 texel = texture(picture, uv);
    highp float grey = dot(texel.rgb, tint);
    colour = vec4(texel.rgb * wave(grey), texel.a);
}
