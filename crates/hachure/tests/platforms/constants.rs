//! Specialization constants can still be set in each language.

use crate::kernel::{ALL, check};
use hachure_testkit::platforms::Inputs;

const SCALARS: &str = "
    layout(constant_id = 0) const int offset = -3;
    layout(constant_id = 1) const uint mask = 6u;
    layout(constant_id = 5) const float scale = 1.5;
    layout(constant_id = 9) const bool is_negated = false;
    const int derived = (is_negated ? -offset : offset) * 2 + int(mask >> 1);
    const ivec2 pair = ivec2(offset, derived);
    layout(local_size_x = 1) in;
    void main() {
        results[0] = derived;
        results[1] = int(scale * 4.0);
        results[2] = pair[gl_NumWorkGroups.x] + pair.x;
        results[3] = offset / 2 + int(mask - 7u > 100u);
    }";

fn set(constants: &[(u32, f64)]) -> Inputs {
    Inputs { constants: constants.to_vec(), ..Inputs::default() }
}

#[test]
fn constants_have_their_defaults() {
    check(&ALL, SCALARS, [1; 3], set(&[]), &[-3, 6, -6, 0]);
}

#[test]
fn constants_take_the_values_of_the_host() {
    check(&ALL, SCALARS, [1; 3], set(&[(0, -11.0), (1, 40.0), (5, -0.75), (9, 1.0)]), &[42, -3, 31, -5]);
}

#[test]
fn a_constant_sizes_shared_memory() {
    let glsl = "
        layout(constant_id = 2) const int count = 2;
        shared int squares[count + 1];
        layout(local_size_x = 1) in;
        void main() {
            for (int i = 0; i <= count; i++) squares[i] = i * i;
            results[0] = 0;
            for (int i = 0; i < squares.length(); i++) results[0] += squares[i];
        }";
    check(&ALL, glsl, [1; 3], set(&[(2, 4.0)]), &[30]);
}
