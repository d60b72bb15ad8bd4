#version 460
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e5m2 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e2m1 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer B { floate5m2_t coarse; bfloat16_t brain; bf16vec3 three; fe4m3vec2 fine; uint8_t nibbles; vec4 wide; };
bfloat16_t choose(bool first, bfloat16_t one, bfloat16_t other) { if (first) return one; return other; }
void main() {
    brain = choose(wide.x > 0, dot(three, three.zyx), bfloat16_t(coarse));
    saturatedConvertEXT(fine, wide.zw);
    wide = vec4(unpackFloat2xfe2m1EXT(nibbles), bitcastExtractfe2m1EXT(nibbles, 4), float(brain) * 2.0);
    coarse = uintBitsToFloate5m2EXT(nibbles);
}
