#version 330
const vec2 taps[5] = vec2[5](vec2(0), vec2(1, 0), vec2(0, 1), vec2(-1, 0), vec2(0, -1));
struct Hit { vec3 colour; float depth; };
uniform sampler2D picture;
uniform float radius = 1.5;
in vec2 uv;
out vec4 colour;
void keep_nearer(inout Hit best, Hit other) { if (other.depth < best.depth) best = other; }
void main() {
    Hit best = Hit(vec3(0), 1.0);
    float depths[5];
    for (int i = 0; i < 5; i++) {
        vec4 texel = texture(picture, uv + taps[i] * radius);
        depths[i] = texel.a;
        keep_nearer(best, Hit(texel.rgb, texel.a));
    }
    colour = vec4(best.colour, depths[int(uv.x)]);
}
