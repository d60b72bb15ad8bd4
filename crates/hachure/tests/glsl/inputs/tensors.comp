#version 460
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_NV_cooperative_matrix_decode_vector : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 128) in;
layout(binding = 0) coherent buffer B { float16_t data[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Codes { int8_t code[4]; };
#define Matrix(use) coopmat<float16_t, gl_ScopeWorkgroup, 32, 32, use>
float16_t scale;
float16_t decode(const in Codes codes, const in uint block[2], const in uint at[2]) { return float16_t(codes.code[at[1]]) * scale; }
f16vec2 decode_two(const in Codes codes, const in uint block[2], const in uint at[2]) { return f16vec2(codes.code[at[1]], codes.code[at[1] + 1]) * scale; }
float16_t larger(const in float16_t one, const in float16_t other) { return max(one, other); }
float larger(const in float one, const in float other) { return max(one, other); }
float16_t shift(const in uint row, const in uint column, const in float16_t own, const in float16_t other, const in uint limit) {
    return row < limit ? own - other : own;
}
void main() {
    scale = data[0];
    tensorLayoutNV<2, gl_CooperativeMatrixClampModeConstantNV> plain = createTensorLayoutNV(2, gl_CooperativeMatrixClampModeConstantNV);
    plain = sliceTensorLayoutNV(setTensorLayoutDimensionNV(plain, 64, 96), 8, 32, 16, 32);
    tensorViewNV<2, false, 1, 0> turned = createTensorViewNV(2, false, 1, 0);
    Matrix(gl_MatrixUseAccumulator) sum, top;
    coopMatLoadTensorNV(sum, data, 0, setTensorLayoutBlockSizeNV(plain, 1, 4), turned, decode, decode_two);
    coopMatReduceNV(top, sum, gl_CooperativeMatrixReduceColumnNV, larger);
    coopMatPerElementNV(sum, sum, shift, top, 20u);
    Matrix(gl_MatrixUseB) right;
    coopMatTransposeNV(right, sum);
    coopMatStoreTensorNV(coopMatMulAdd(Matrix(gl_MatrixUseA)(sum), right, top), data, 64, plain);
}
