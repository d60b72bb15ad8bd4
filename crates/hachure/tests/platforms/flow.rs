//! Switches, loops and calls, which each language restricts in a way of its own.

use crate::kernel::{ALL, check};
use hachure_testkit::platforms::Inputs;

#[test]
fn cases_fall_through() {
    let glsl = "
        layout(local_size_x = 7) in;
        void main() {
            int id = int(gl_LocalInvocationIndex), path = 0;
            switch (id - 1) {
                case -1: path = 1;
                case 0: case 5: path = 10 * path + 2; if (id == 6) break;
                default: path = 10 * path + 3;
                case 2: path = 10 * path + 4; break;
                case 3: path = 5;
            }
            results[id] = path;
        }";
    check(&ALL, glsl, [1; 3], Inputs::default(), &[1234, 234, 34, 4, 5, 34, 2]);
}

#[test]
fn continue_leaves_a_switch_that_falls_through() {
    let glsl = "
        layout(local_size_x = 3) in;
        void main() {
            int id = int(gl_LocalInvocationIndex), path = 0, i = id;
            do {
                switch (i) {
                    case 0: path = 10 * path + 1;
                    case 1: if (id == 0) continue; path = 10 * path + 2;
                    case 2: switch (id) { case 1: continue; default: path = 10 * path + 3; }
                }
                path = 10 * path + 4;
            } while (++i < 4);
            results[id] = path;
        }";
    check(&ALL, glsl, [1; 3], Inputs::default(), &[1344, 24, 344]);
}

#[test]
fn arguments_are_copied_in_and_out() {
    let glsl = "
        layout(local_size_x = 1) in;
        int total = 1;
        int[2] swapped(int pair[2]) { return int[](pair[1], pair[0]); }
        void add(inout int to, int amount) { to += amount; total += 100; }
        int alias(inout int a, inout int b) { a += 1; return b; }
        void main() {
            int one = int(gl_NumWorkGroups.x), pair[2] = int[](one, 2);
            ivec3 lanes = ivec3(10, 20, 30);
            add(lanes[one], 5);
            results[0] = lanes.y;
            pair = swapped(pair);
            add(pair[one], 6);
            results[1] = 10 * pair[0] + pair[1];
            add(total, 3);
            results[2] = total;
            results[3] = alias(one, one);
            results[4] = 7;
            add(results[4], 1);
        }";
    check(&ALL, glsl, [1; 3], Inputs::default(), &[25, 27, 204, 1, 8]);
}
