//! Atomics, shared memory and barriers.

use crate::kernel::{ALL, PLATFORMS, WITHOUT_HLSL, check, dispatches_of, judge_all, with_other_operations};
use hachure::Source;
use hachure_testkit::platforms::Inputs;

/// glslang writes invalid SPIR-V for a signed atomic on a `RWByteAddressBuffer`, so in HLSL the words are shared ones.
fn check_signed_atomics(glsl: &str, expected: &[i32]) {
    check(&WITHOUT_HLSL, glsl, [1; 3], Inputs::default(), expected);
    let (count, body) = (expected.len(), glsl.replace("results[", "words[").replace("main()", "work()"));
    let copy = format!("void main() {{ work(); barrier(); for (int i = 0; i < {count}; i++) results[i] = words[i]; }}");
    check(&PLATFORMS, &format!("shared int words[{count}]; {body} {copy}"), [1; 3], Inputs::default(), expected);
}

#[test]
fn atomics_mix_with_plain_accesses() {
    let glsl = "
        layout(local_size_x = 8) in;
        void main() {
            int id = int(gl_LocalInvocationIndex);
            results[id] = id == 3 ? -1 : id;
            memoryBarrierBuffer();
            barrier();
            atomicAdd(results[0], id);
            atomicMin(results[1], 2 - id);
            atomicMax(results[2], id - 3);
            atomicAnd(results[3], ~(1 << id));
            atomicOr(results[4], 16 << id);
            atomicXor(results[5], id + 1);
            if (id == 7) results[8] = atomicExchange(results[6], -9) + results[7];
        }";
    check_signed_atomics(glsl, &[28, -5, 4, -256, 0xff4, 13, -9, 7, 13]);
}

#[test]
fn atomics_reach_lanes_and_members_of_structs_that_are_copied() {
    let glsl = "
        struct Cell { uvec3 lanes; int count; float weight; };
        layout(binding = 1) buffer Cells { Cell cells[2]; };
        shared Cell common_cell;
        layout(local_size_x = 6) in;
        void main() {
            uint id = gl_LocalInvocationIndex;
            if (id == 0) common_cell = cells[0];
            barrier();
            atomicAdd(common_cell.lanes[id % 3], id);
            atomicAdd(common_cell.count, -1);
            atomicMax(cells[1].lanes.y, 0x80000000u + id);
            memoryBarrierBuffer();
            barrier();
            if (id != 0) return;
            Cell first = common_cell, second = cells[1];
            cells[0] = second;
            for (int i = 0; i < 3; i++) results[i] = int(first.lanes[i]);
            results[3] = first.count;
            results[4] = int(cells[0].lanes.y - 0x80000000u);
            results[5] = cells[0].count + floatBitsToInt(first.weight);
        }";
    let inputs = Inputs::default().buffer(1, &Vec::from_iter((0..16).map(|word| word + (i32::from(word == 4) << 30))));
    check(&ALL, glsl, [1; 3], inputs, &[3, 6, 9, -3, 5, 15 + (1 << 30)]);
}

#[test]
fn compare_exchange_fails_only_for_another_value() {
    let glsl = "
        shared uint word;
        layout(local_size_x = 1) in;
        void main() {
            results[0] = -4;
            word = 7u;
            results[1] = atomicCompSwap(results[0], 4, 1);
            results[2] = atomicCompSwap(results[0], -4, 2);
            atomicCompSwap(results[0], 2, 3);
            results[3] = int(atomicCompSwap(word, 7u, 8u) + 10u * atomicCompSwap(word, 7u, 9u));
            int rounds = 0;
            for (uint seen = 0u; atomicCompSwap(word, seen, 50u) != seen; seen++) rounds++;
            results[4] = rounds + int(word);
        }";
    check_signed_atomics(glsl, &[3, -4, -4, 87, 58]);
}

#[test]
fn the_operation_and_not_the_word_has_the_sign() {
    let glsl = "
        layout(binding = 0) buffer Results { uint results[]; };
        shared uint unsigned_word;
        shared int signed_word;
        layout(local_size_x = 1) in;
        void main() {
            unsigned_word = 5u;
            signed_word = 5;
            results[0] = atomicMin(unsigned_word, 0xfffffffeu);
            results[1] = uint(atomicMax(signed_word, -3));
            atomicCompSwap(results[2], 0u, unsigned_word);
            atomicAdd(results[3], uint(signed_word));
        }";
    let spirv = with_other_operations(glsl, &[("OpAtomicUMin", "OpAtomicSMin"), ("OpAtomicSMax", "OpAtomicUMax")]);
    let all = dispatches_of(&ALL, &Source::spirv_words(&spirv), [1; 3], &Inputs::default().buffer(0, &[0; 4]));
    judge_all(&all, |_, after| match after.read::<i32>(0)[..] {
        [5, 5, -2, -3] => Ok(()),
        ref results => Err(format!("{results:?}")),
    });
}

#[test]
fn barriers_stand_under_conditions_from_shared_memory() {
    let glsl = "
        shared int sums[8];
        shared int width;
        shared bool is_doubled;
        layout(local_size_x = 8) in;
        void double_neighbour(int id) {
            int next = sums[(id + 1) % 8];
            barrier();
            sums[id] = 2 * next;
            barrier();
        }
        void main() {
            int id = int(gl_LocalInvocationIndex);
            sums[id] = id + 1;
            if (id == 7) { width = 4; is_doubled = gl_WorkGroupID.x == 1; }
            barrier();
            if (is_doubled) double_neighbour(id);
            while (width > 1) {
                if (id < width) sums[id] += sums[id + width];
                barrier();
                if (id == 5) width /= 2;
                barrier();
            }
            if (id < 2) results[2 * gl_WorkGroupID.x + id] = sums[id];
        }";
    check(&ALL, glsl, [2, 1, 1], Inputs::default(), &[16, 20, 40, 32]);
}

#[test]
fn invocations_know_their_place() {
    let glsl = "
        layout(local_size_x = 2, local_size_y = 3, local_size_z = 2) in;
        int digits(uvec3 place) { return int(place.x + 10u * place.y + 100u * place.z); }
        void main() {
            if (gl_GlobalInvocationID != uvec3(5, 4, 3)) return;
            results[0] = digits(gl_LocalInvocationID);
            results[1] = digits(gl_WorkGroupID);
            results[2] = digits(gl_NumWorkGroups);
            results[3] = digits(gl_WorkGroupSize);
            results[4] = int(gl_LocalInvocationIndex);
        }";
    check(&ALL, glsl, [4, 2, 3], Inputs::default(), &[111, 112, 324, 232, 9]);
}
