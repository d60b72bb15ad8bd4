#![no_main]

use hachure::Language;
use hachure_fuzz::{mutate, shader, watch};
use hachure_testkit::damage::Vocabulary;
use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target};
use std::sync::LazyLock;

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::glsl);

fuzz_target!(|input: &[u8]| watch(input, |input| shader::compile(Language::Glsl, input)));
fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| {
    mutate::text(&VOCABULARY, data, size, max, seed)
});
fuzz_crossover!(|input: &[u8], donor: &[u8], out: &mut [u8], seed: u32| { mutate::graft(input, donor, out, seed) });
