// Metal's vectors, matrices and arrays as C++ classes, with the sizes and alignments of its specification.
// An index that is out of range stops the program.

#define kernel
#define device
#define thread
#define threadgroup
#define constant const

namespace metal {

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;
using half = _Float16;
constexpr half operator""h(long double value) { return half(value); }

template <class T> concept Real = __is_same(T, float) || __is_same(T, half);
template <class T> concept Whole = __is_integral(T);
template <class T> concept Scalar = Real<T> || Whole<T>;

constexpr long checked(long index, long count) {
    if (index < 0 || index >= count) __builtin_trap();
    return index;
}

template <class T, int N> struct Lanes;
template <class T> struct Lanes<T, 2> { T x, y; };
template <class T> struct Lanes<T, 3> { T x, y, z; };
template <class T> struct Lanes<T, 4> { T x, y, z, w; };

template <class T, int N> struct vec;
template <class T, int N> struct packed;
template <class T> constexpr int lanes_of = 1;
template <class T, int N> constexpr int lanes_of<vec<T, N>> = N;
template <class T, int N> constexpr int lanes_of<packed<T, N>> = N;

template <class T> auto lane(const T& value, int index) {
    if constexpr (lanes_of<T> == 1) return value;
    else return value[index];
}

// The lanes of a vector are not promoted to `int`, where the product of two `ushort`s could overflow.
template <class T> auto widen(T value) {
    if constexpr (Whole<T> && sizeof(T) < 4) return long(value);
    else return value;
}

#define EACH(Result, count, value) { Result all; for (int i = 0; i < count; i++) all[i] = value; return all; }
#define INDEXED(Element, first, count) \
    Element& operator[](long i) { return (first)[checked(i, count)]; } \
    const Element& operator[](long i) const { return (first)[checked(i, count)]; }
#define ARITHMETIC(op) \
    friend vec operator op(vec a, vec b) EACH(vec, N, T(widen(a[i]) op b[i])) \
    void operator op##=(vec b) { *this = *this op b; }
#define RELATION(op) friend Mask operator op(vec a, vec b) EACH(Mask, N, a[i] op b[i])
#define SWIZZLE(name, count, ...) \
    vec<T, count> get_##name() const { return pick<__VA_ARGS__>(); } \
    void set_##name(vec<T, count> value) { place<__VA_ARGS__>(value); } \
    __declspec(property(get = get_##name, put = set_##name)) vec<T, count> name;

template <class T, int N> struct alignas(sizeof(T) * (N == 3 ? 4 : N)) vec : Lanes<T, N> {
    using Mask = vec<bool, N>;
    vec() = default;
    template <Scalar S> vec(S all) { for (int i = 0; i < N; i++) (*this)[i] = T(all); }
    template <class... Parts> requires((0 + ... + lanes_of<Parts>) == N) explicit vec(Parts... parts) {
        int next = 0;
        (append(next, parts), ...);
    }
    template <class Part> void append(int& next, Part part) {
        for (int i = 0; i < lanes_of<Part>; i++) (*this)[next++] = T(lane(part, i));
    }
    template <int... I> vec<T, sizeof...(I)> pick() const { return vec<T, sizeof...(I)>((*this)[I]...); }
    template <int... I> void place(vec<T, sizeof...(I)> value) {
        int next = 0;
        (((*this)[I] = value[next++]), ...);
    }
    INDEXED(T, &this->x, N)
    SWIZZLES
    ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/) ARITHMETIC(%)
    ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^) ARITHMETIC(<<) ARITHMETIC(>>)
    RELATION(==) RELATION(!=) RELATION(<) RELATION(<=) RELATION(>) RELATION(>=) RELATION(&&) RELATION(||)
    vec operator-() const EACH(vec, N, T(-(*this)[i]))
    vec operator~() const EACH(vec, N, T(~(*this)[i]))
    Mask operator!() const EACH(Mask, N, !(*this)[i])
};

template <class T, int N> struct packed : Lanes<T, N> {
    packed() = default;
    packed(vec<T, N> value) { for (int i = 0; i < N; i++) (*this)[i] = value[i]; }
    INDEXED(T, &this->x, N)
};

template <class T, int C, int R> struct matrix {
    using Column = vec<T, R>;
    using Row = vec<T, C>;
    Column columns[C];
    matrix() = default;
    explicit matrix(T diagonal) { for (int i = 0; i < C * R; i++) columns[i / R][i % R] = i / R == i % R ? diagonal : T(0); }
    template <class... V> requires(sizeof...(V) == C) explicit matrix(V... all) : columns{all...} {}
    INDEXED(Column, columns, C)
    friend matrix operator+(matrix a, matrix b) EACH(matrix, C, a[i] + b[i])
    friend matrix operator-(matrix a, matrix b) EACH(matrix, C, a[i] - b[i])
    friend matrix operator*(matrix a, T factor) EACH(matrix, C, a[i] * factor)
    friend Row operator*(Column a, matrix b) EACH(Row, C, dot(a, b[i]))
    friend Column operator*(matrix a, Row b) {
        Column sum = a[0] * b[0];
        for (int i = 1; i < C; i++) sum += a[i] * b[i];
        return sum;
    }
    friend void operator*=(Column& a, matrix b) { a = a * b; }
    template <int K> using Product = matrix<T, K, R>;
    template <int K> Product<K> operator*(matrix<T, K, C> b) const EACH(Product<K>, K, *this * b[i])
    template <class Factor> void operator*=(Factor factor) { *this = *this * factor; }
};

template <class T, ulong N> struct array {
    T elements[N];
    INDEXED(T, elements, N)
};

#define VECTORS(T, N) using T##N = vec<T, N>; using packed_##T##N = packed<T, N>;
#define ALL_VECTORS(T) VECTORS(T, 2) VECTORS(T, 3) VECTORS(T, 4)
ALL_VECTORS(bool) ALL_VECTORS(char) ALL_VECTORS(uchar) ALL_VECTORS(short) ALL_VECTORS(ushort) ALL_VECTORS(int)
ALL_VECTORS(uint) ALL_VECTORS(long) ALL_VECTORS(ulong) ALL_VECTORS(half) ALL_VECTORS(float)
#define MATRICES(T, C) using T##C##x2 = matrix<T, C, 2>; using T##C##x3 = matrix<T, C, 3>; using T##C##x4 = matrix<T, C, 4>;
MATRICES(half, 2) MATRICES(half, 3) MATRICES(half, 4) MATRICES(float, 2) MATRICES(float, 3) MATRICES(float, 4)

template <class To, class From> To as_type(From value) { return __builtin_bit_cast(To, value); }

}  // namespace metal
