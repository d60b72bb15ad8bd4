#version 450
layout(binding = 0) uniform Frame { mat4 model; vec4 tints[4]; uint count; } frame;
layout(binding = 1) uniform sampler2D image;
layout(push_constant) uniform Look { int mode; };
layout(location = 0) in Surface { vec2 uv; vec4 tint; } surface;
layout(location = 0) out vec4 colour;
const float WEIGHTS[3] = float[](0.5, 0.3, 0.2);
void main() {
    vec2 texel = 1.0 / vec2(textureSize(image, 0));
    vec4 sum = vec4(0);
    for (int i = 0; i < 3; i++) sum += WEIGHTS[i] * texture(image, surface.uv + float(i) * texel);
    for (uint round = 0u; round < frame.count; round++) sum *= 0.9;
    switch (mode & 3) {
        case 0: sum = trunc(sum * 4.0) / 4.0;
        case 1: sum *= surface.tint; break;
        default: sum += frame.tints[mode % 4];
    }
    colour = sum;
}
