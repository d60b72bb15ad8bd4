//! Integers of 8 and 16 bits wrap at their own width, though C++ widens them and WGSL lacks them.

use crate::kernel::PLATFORMS;
use crate::library::{Match, agree};

/// `n` and `m` are vectors of the type under test, which is `$`.
const ROWS: [&str; 14] = [
    "n + m",
    "(n - m) >> $(1)",
    "n * m / $(3)",
    "n.x * m.x / $(3).x, (n.y + m.y) >> 1, -n.z < m.z, ~n.w > m.w",
    "-n",
    "n << (m & $(7))",
    "n >> (m & $(7))",
    "n / (m >> 1 << 1 | $(2))",
    "(n & $(127)) % (m & $(15) | $(1))",
    "lessThan(n + n, m)",
    "min(n * n, m)",
    "clamp(n + m, $(3), $(100))",
    "ivec4(vec4(n + m))",
    "$(abs(a) * 30.0) + n",
];

fn check_type(name: &str, more: &[&str]) {
    let start = format!("{name} n = {name}(u), m = {name}(v);");
    let rows = Vec::from_iter(ROWS.iter().chain(more).map(|row| format!("{start} {}", row.replace('$', name))));
    agree(&PLATFORMS, Match::Bits, &Vec::from_iter(rows.iter().map(String::as_str)));
}

#[test]
fn bytes_wrap() {
    check_type("u8vec4", &["pack32(n)", "unpack8(u.x)", "i8vec4(n)", "i16vec4(n)"]);
    check_type("i8vec4", &["abs(n)", "sign(n + m)", "pack32(n)", "unpack8(i.x)", "u16vec4(n)"]);
}

#[test]
fn shorts_wrap() {
    check_type("u16vec4", &["pack32(n.xy)", "unpack16(u.x), unpack8(n.x)", "i16vec4(n)", "u8vec4(n)"]);
    check_type("i16vec4", &["abs(n)", "sign(n + m)", "pack32(n.xy)", "unpack16(i.x), unpack8(n.x)", "i8vec4(n)"]);
}
