#version 450
layout(binding = 0) uniform sampler1D ramp;
layout(binding = 1) uniform sampler2DRect rectangle;
layout(binding = 2) uniform sampler2DArrayShadow cascades;
layout(binding = 3) uniform samplerCube sky;
layout(binding = 4) uniform usampler2DMS ids;
layout(binding = 5) uniform sampler2D layers[3];
layout(location = 0) in vec4 at;
layout(location = 1) flat in int layer;
layout(location = 0) out vec4 colour;
void main() {
    colour = texture(ramp, at.x) + texture(rectangle, at.xy) + textureLod(sky, at.xyz, 2.0);
    colour += textureGradOffset(layers[layer], at.xy, dFdx(at.xy), dFdyFine(at.xy), ivec2(1, -1));
    colour += textureGather(layers[0], at.xy, 2) * texture(cascades, at);
    colour += vec4(texelFetch(ids, ivec2(gl_FragCoord.xy), 1)) / float(textureSize(layers[1], 0).x);
    colour.x += textureQueryLod(layers[2], at.xy).y + float(textureQueryLevels(sky));
}
