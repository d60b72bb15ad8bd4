// The functions of Metal's library that kernels on buffers use, and the arguments that a kernel can ask for.

#include "types.h"

namespace host {

extern metal::uint3 thread_position_in_grid, thread_position_in_threadgroup, threadgroup_position_in_grid, threadgroups_per_grid;
extern metal::uint thread_index_in_threadgroup;
void* contents(int slot);
void wait_for_group();

struct buffer {
    int slot;
    template <class Block> operator Block&() const { return *static_cast<Block*>(contents(slot)); }
};

}  // namespace host

namespace metal {

// Makes a function of scalars work on each lane of a vector.
#define BY_LANE(name) \
    template <class T, int N, class... Rest> auto name(vec<T, N> first, Rest... rest) { \
        using Result = vec<decltype(name(first.x, lane(rest, 0)...)), N>; \
        EACH(Result, N, name(first[i], lane(rest, i)...)) \
    }
#define DEFINE(Kind, name, parameters, value) template <Kind T> T name parameters { return T(value); } BY_LANE(name)
#define FROM_C(name) DEFINE(Real, name, (T x), __builtin_##name##f(x))
#define FROM_C2(name) DEFINE(Real, name, (T x, T y), __builtin_##name##f(x, y))

FROM_C(floor) FROM_C(ceil) FROM_C(trunc) FROM_C(round) FROM_C(rint) FROM_C(sqrt)
FROM_C(exp) FROM_C(exp2) FROM_C(log) FROM_C(log2) FROM_C2(pow) FROM_C2(fmod) FROM_C2(atan2)
FROM_C(sin) FROM_C(cos) FROM_C(tan) FROM_C(asin) FROM_C(acos) FROM_C(atan)
FROM_C(sinh) FROM_C(cosh) FROM_C(tanh) FROM_C(asinh) FROM_C(acosh) FROM_C(atanh)
namespace precise { using metal::atan2, metal::tanh; }

// Of a NaN and a number, these choose the number.
DEFINE(Scalar, min, (T x, T y), y < x || x != x ? y : x)
DEFINE(Scalar, max, (T x, T y), y > x || x != x ? y : x)
DEFINE(Scalar, clamp, (T x, T low, T high), min(max(x, low), high))
DEFINE(Scalar, select, (T no, T yes, bool condition), condition ? yes : no)
template <Whole T> T abs(T x) { return x < 0 ? T(0 - ulong(x)) : x; }
DEFINE(Real, abs, (T x), __builtin_fabsf(x))
DEFINE(Real, sign, (T x), (x > 0) - (x < 0))
DEFINE(Real, fract, (T x), x - floor(x))
DEFINE(Real, rsqrt, (T x), 1 / sqrt(x))
DEFINE(Real, fma, (T x, T y, T z), __builtin_fmaf(x, y, z))
DEFINE(Real, ldexp, (T x, int exponent), __builtin_ldexpf(x, exponent))
DEFINE(Real, mix, (T x, T y, T t), x + (y - x) * t)
DEFINE(Real, step, (T edge, T x), !(x < edge))
template <Real T> T hermite(T t) { return t * t * (3 - 2 * t); }
DEFINE(Real, smoothstep, (T low, T high, T x), hermite(clamp(T((x - low) / (high - low)), T(0), T(1))))

template <class T> constexpr uint width = 8 * sizeof(T);
constexpr ulong ones(uint count) { return count < 64 ? (1ul << count) - 1 : ~0ul; }
DEFINE(Whole, popcount, (T x), __builtin_popcountl(x & ones(width<T>)))
DEFINE(Whole, clz, (T x), x ? __builtin_clzl(ulong(x) << (64 - width<T>)) : width<T>)
DEFINE(Whole, reverse_bits, (T x), __builtin_bitreverse64(x) >> (64 - width<T>))
DEFINE(Whole, insert_bits, (T base, T field, uint at, uint count), base & ~(ones(count) << at) | (field & ones(count)) << at)
DEFINE(Whole, extract_bits, (T x, uint at, uint count), count ? T(ulong(x) << (width<T> - at - count)) >> (width<T> - count) : 0)

template <int N> bool any(vec<bool, N> mask) {
    for (int i = 0; i < N; i++) if (mask[i]) return true;
    return false;
}
template <int N> bool all(vec<bool, N> mask) { return !any(!mask); }

#define GEOMETRIC template <Real T, int N> auto
GEOMETRIC dot(vec<T, N> a, vec<T, N> b) {
    T sum = a[0] * b[0];
    for (int i = 1; i < N; i++) sum += a[i] * b[i];
    return sum;
}
GEOMETRIC length(vec<T, N> a) { return sqrt(dot(a, a)); }
GEOMETRIC distance(vec<T, N> a, vec<T, N> b) { return length(a - b); }
GEOMETRIC normalize(vec<T, N> a) { return a / length(a); }
GEOMETRIC faceforward(vec<T, N> normal, vec<T, N> ray, vec<T, N> other) { return dot(other, ray) < 0 ? normal : -normal; }
GEOMETRIC reflect(vec<T, N> ray, vec<T, N> normal) { return ray - normal * (2 * dot(normal, ray)); }
GEOMETRIC refract(vec<T, N> ray, vec<T, N> normal, T ratio) {
    T cosine = dot(normal, ray), square = 1 - ratio * ratio * (1 - cosine * cosine);
    return square < 0 ? vec<T, N>(0) : ray * ratio - normal * (ratio * cosine + sqrt(square));
}
template <Real T> vec<T, 3> cross(vec<T, 3> a, vec<T, 3> b) {
    return vec<T, 3>(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

template <class T, int C, int R> matrix<T, R, C> transpose(matrix<T, C, R> from) {
    matrix<T, R, C> to;
    for (int column = 0; column < C; column++) for (int row = 0; row < R; row++) to[row][column] = from[column][row];
    return to;
}
template <class T, int N> T determinant(matrix<T, N, N> m) {
    if constexpr (N == 2) return m[0][0] * m[1][1] - m[0][1] * m[1][0];
    else {
        T sum = 0;
        for (int skipped = 0; skipped < N; skipped++) {
            matrix<T, N - 1, N - 1> minor;
            for (int c = 0; c < N - 1; c++) for (int r = 0; r < N - 1; r++) minor[c][r] = m[c + 1][r + (r >= skipped)];
            sum += (skipped % 2 ? -1 : 1) * m[0][skipped] * determinant(minor);
        }
        return sum;
    }
}

#define NORMALIZED(name, Code, N, least, scale) \
    inline uint pack_float_to_##name(float##N x) { \
        return as_type<uint>(Code##N(rint(clamp(x, least, 1.0f) * scale))); \
    } \
    inline float##N unpack_##name##_to_float(uint word) { return max(float##N(as_type<Code##N>(word)) / scale, least); }
NORMALIZED(unorm4x8, uchar, 4, 0.0f, 255) NORMALIZED(snorm4x8, char, 4, -1.0f, 127)
NORMALIZED(unorm2x16, ushort, 2, 0.0f, 65535) NORMALIZED(snorm2x16, short, 2, -1.0f, 32767)

// Threads change only at barriers, so plain accesses are atomic.
template <class T> struct atomic { T value; };
using atomic_int = atomic<int>;
using atomic_uint = atomic<uint>;
enum memory_order { memory_order_relaxed, memory_order_seq_cst };
#define ATOMIC(name, result) \
    template <class T> T atomic_##name##_explicit(atomic<T>* place, T operand, memory_order) { \
        T old = place->value; \
        place->value = T(result); \
        return old; \
    }
ATOMIC(store, operand) ATOMIC(exchange, operand) ATOMIC(fetch_add, uint(old) + operand) ATOMIC(fetch_sub, uint(old) - operand)
ATOMIC(fetch_min, min(old, operand)) ATOMIC(fetch_max, max(old, operand))
ATOMIC(fetch_and, old & operand) ATOMIC(fetch_or, old | operand) ATOMIC(fetch_xor, old ^ operand)
template <class T> T atomic_load_explicit(atomic<T>* place, memory_order) { return place->value; }

// Every other call fails for no reason, as a weak exchange may.
template <class T> bool atomic_compare_exchange_weak_explicit(atomic<T>* place, T* expected, T value, memory_order, memory_order) {
    static uint calls;
    bool succeeds = calls++ % 2 && place->value == *expected;
    *expected = place->value;
    if (succeeds) place->value = value;
    return succeeds;
}

namespace mem_flags { enum { mem_none, mem_device, mem_threadgroup, mem_texture = 4 }; }
enum thread_scope { thread_scope_device };
inline void atomic_thread_fence(int, memory_order, thread_scope) {}
inline void threadgroup_barrier(int) { host::wait_for_group(); }

}  // namespace metal
