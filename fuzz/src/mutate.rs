//! Mutators that know the syntax, and leave a share of the work to libFuzzer's own.

use crate::shader::TRAILER;
use hachure_testkit::damage::{self, Vocabulary};
use hachure_testkit::{Random, bytes, values};
use libfuzzer_sys::fuzzer_mutate;

pub fn spirv(buffer: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    mutate(buffer, size, max_size, seed, |shader, random| {
        let mut module = values(shader);
        damage::spirv(&mut module, random);
        bytes(&module).to_vec()
    })
}

pub fn text(vocabulary: &Vocabulary, buffer: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    mutate(buffer, size, max_size, seed, |shader, random| {
        damage::text(&String::from_utf8_lossy(shader), vocabulary, random).into_bytes()
    })
}

pub fn graft(input: &[u8], donor: &[u8], buffer: &mut [u8], seed: u32) -> usize {
    let (shader, trailer) = input.split_at(input.len().saturating_sub(TRAILER));
    let [shader, donor] = [shader, donor].map(String::from_utf8_lossy);
    let grafted = damage::graft(&shader, &donor, &mut Random::new(seed.into()));
    fill(buffer, &[grafted.as_bytes(), trailer].concat()).unwrap_or(0)
}

fn mutate(
    buffer: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    damage: impl Fn(&[u8], &mut Random) -> Vec<u8>,
) -> usize {
    let random = &mut Random::new(seed.into());
    let changed = match (size.checked_sub(TRAILER), random.below(16)) {
        (Some(end), 0..13) => {
            let input = [&damage(&buffer[..end], random), &buffer[end..size]].concat();
            fill(&mut buffer[..max_size], &input)
        }
        (Some(end), 13..15) => {
            buffer[end + random.below(TRAILER)] ^= 1 << random.below(8);
            Some(size).filter(|&size| size <= max_size)
        }
        _ => None,
    };
    changed.unwrap_or_else(|| fuzzer_mutate(buffer, size, max_size))
}

fn fill(buffer: &mut [u8], input: &[u8]) -> Option<usize> {
    buffer.get_mut(..input.len())?.copy_from_slice(input);
    Some(input.len())
}
