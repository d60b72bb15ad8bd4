#version 460
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
layout(descriptor_heap) uniform sampler samplers[];
layout(descriptor_heap, descriptor_stride = 64) uniform texture2D textures[];
layout(descriptor_heap, r32ui) coherent uniform uimage2D images[];
layout(descriptor_heap) uniform Settings { vec2 place; uint pick; } settings[];
layout(descriptor_heap) coherent buffer Results { uint count; vec4 colours[]; } results[];
vec4 look(texture2D from, vec2 place) { return textureLod(sampler2D(from, samplers[1]), place, 0); }
void main() {
    uint pick = settings[3].pick;
    results[nonuniformEXT(pick)].colours[0] = look(textures[pick], settings[3].place);
    atomicAdd(results[2].count, imageAtomicAdd(images[pick], ivec2(0), imageLoad(images[4], ivec2(1)).x));
}
