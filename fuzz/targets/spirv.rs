#![no_main]

use hachure::Language;
use hachure_fuzz::{mutate, shader, watch};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| watch(input, |input| shader::compile(Language::Spirv, input)));
fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| { mutate::spirv(data, size, max, seed) });
