#version 460
#extension GL_EXT_spirv_intrinsics : require
layout(local_size_x = 4) in;
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4464], 4459, 32);
spirv_instruction(id = 234) uint add_atomically(spirv_by_reference uint place, uint scope, uint semantics, uint amount);
spirv_instruction(id = 62) void store(spirv_by_reference uint place, uint value, spirv_literal int access);
spirv_instruction(set = "GLSL.std.450", id = 35) float split(float x, spirv_by_reference float whole);
layout(binding = 0) buffer B { spirv_decorate(23) uint counts[4]; float x; };
uint bump(spirv_by_reference uint place) { return add_atomically(place, 1, 0, 1); }
void main() {
    float whole = 7.0;
    x = split(x, whole) + whole;
    bump(counts[gl_LocalInvocationIndex]);
    store(counts[0], 5, 1);
}
