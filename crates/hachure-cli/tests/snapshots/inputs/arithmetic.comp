#version 450
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Data { vec4 f; ivec4 i; uvec4 u; mat3 m; };
void main() {
    f = mix(f, fma(f, f.yzwx, vec4(0.1)), lessThan(f, vec4(1e-12)));
    f.xy += mod(f.zw, 3.0) - smoothstep(0.0, 1.0, f.x);
    i = (i % 7 - i / ivec4(u | 1u)) ^ ~i << 3;
    u.x = bitfieldExtract(u.y, 4, 8) + uint(findMSB(i.x)) + packUnorm4x8(f) + floatBitsToUint(f.x);
    umulExtended(u.x, u.y, u.z, u.w);
    float whole;
    f.w = modf(f.z, whole) - whole + frexp(f.y, i.w);
    m = inverse(transpose(m)) * outerProduct(f.xyz, cross(f.xyz, m[1]));
    f[i.y & 3] = isnan(f.x) || all(equal(i.xy, i.zw)) ? -0.0 : determinant(m);
}
