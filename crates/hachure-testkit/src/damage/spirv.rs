//! Changes to SPIR-V.

use crate::Random;
use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

const HEADER_WORDS: usize = 5;
const BOUND: usize = 3;
const TYPES: RangeInclusive<u32> = 19..=38;
const SCALAR_TYPES: [u32; 2] = [21, 22];
const CONSTANTS: [u32; 2] = [43, 50];
const DECORATE: u32 = 71;
const MEMBER_DECORATE: u32 = 72;
const LABEL: u32 = 248;
const EDGES: [u32; 10] = [0, 1, 2, 4, 32, 0xffff, 1 << 22, i32::MAX as u32, 1 << 31, u32::MAX];

/// Makes one change to a module, which need not be valid.
pub fn spirv(module: &mut Vec<u32>, random: &mut Random) {
    let instructions = instructions(module);
    if instructions.is_empty() {
        return;
    }
    let (Range { start, end }, other) = (random.pick(&instructions), random.pick(&instructions).start);
    let word = (start + 1 + random.below((end - start).max(2) - 1)).min(end - 1);
    let any_id = random.below(module[BOUND].max(1) as usize) as u32;
    match random.below(32) {
        0 => module.truncate(word),
        1 => module[word] ^= 1 << random.below(32),
        2..4 => module[word] = random.pick(&EDGES),
        4..8 => module[word] = nudged(module[word], random),
        8 => module[word] = any_id,
        9 => module[start] = module[start] & !0xffff | module[other] & 0xffff,
        10 => module[start] = module[start] & !0xffff | random.below(400) as u32,
        11..14 => module[start] = nudged(module[start], random),
        14..17 => drop(module.drain(start..end)),
        17 => drop(module.splice(other..other, module[start..end].to_vec())),
        18 if other > end => module[start..other].rotate_left(end - start),
        19 if end - start > 1 => {
            module.remove(end - 1);
            module[start] -= 1 << 16;
        }
        20 => {
            module.insert(end, any_id);
            module[start] = module[start].wrapping_add(1 << 16);
        }
        21..24 => decorate(module, &instructions, any_id, random),
        24 => resize_scalar(module, &instructions, random),
        _ => swap_for_kin(module, &instructions, random),
    }
}

fn nudged(word: u32, random: &mut Random) -> u32 {
    word.wrapping_add(random.below(7) as u32).wrapping_sub(3)
}

/// The words of each instruction, up to the first whose length is wrong.
fn instructions(module: &[u32]) -> Vec<Range<usize>> {
    let at = |start: usize| {
        let end = start + (module.get(start)? >> 16) as usize;
        (start < end && end <= module.len()).then_some(start..end)
    };
    std::iter::successors(at(HEADER_WORDS), |before| at(before.end)).collect()
}

/// Adds one of the core decorations.
fn decorate(module: &mut Vec<u32>, instructions: &[Range<usize>], target: u32, random: &mut Random) {
    let Some(first_type) = instructions.iter().find(|each| TYPES.contains(&(module[each.start] & 0xffff))) else {
        return;
    };
    let mut words = match random.below(3) {
        0 => vec![MEMBER_DECORATE, target, random.below(3) as u32],
        _ => vec![DECORATE, target],
    };
    let kind = random.below(44) as u32;
    words.push(kind);
    if matches!(kind, 1 | 6 | 7 | 11 | 29..=40 | 43) {
        words.push(if random.below(4) == 0 { random.pick(&EDGES) } else { random.below(45) as u32 });
    }
    words[0] |= (words.len() as u32) << 16;
    module.splice(first_type.start..first_type.start, words);
}

/// Gives a type of numbers another width, and its constants too, which leaves most code valid.
fn resize_scalar(module: &mut Vec<u32>, instructions: &[Range<usize>], random: &mut Random) {
    let is_scalar = |each: &&Range<usize>| SCALAR_TYPES.contains(&(module[each.start] & 0xffff)) && each.len() > 2;
    let Some(scalar) = random.choose(instructions.iter().filter(is_scalar)) else { return };
    let (ty, bits) = (module[scalar.start + 1], random.pick(&[8, 16, 32, 64]));
    module[scalar.start + 2] = bits;
    for each in instructions.iter().rev().filter(|each| each.len() > 3) {
        let opcode = module[each.start] & 0xffff;
        if CONSTANTS.contains(&opcode) && module[each.start + 1] == ty {
            let (low, count) = (module[each.start + 3] & (u32::MAX >> (33 - bits.min(32))), bits.div_ceil(32));
            module[each.start] = (3 + count) << 16 | opcode;
            module.splice(each.start + 3..each.end, [low, 0].into_iter().take(count as usize));
        }
    }
}

/// Replaces an id with another label, another type of its sort, or an earlier value of its type.
fn swap_for_kin(module: &mut [u32], instructions: &[Range<usize>], random: &mut Random) {
    #[derive(Clone, Copy, PartialEq)]
    enum Kin {
        Label,
        Type { opcode: u32 },
        Value { ty: u32 },
    }
    let (mut defined, mut uses) = (BTreeMap::new(), Vec::new());
    for each in instructions {
        let (id, kin, before_operands) = match (module[each.start] & 0xffff, &module[each.start + 1..each.end]) {
            (LABEL, &[id]) => (id, Kin::Label, 2),
            (opcode, &[id, ..]) if TYPES.contains(&opcode) => (id, Kin::Type { opcode }, 2),
            (_, &[ty, id, ..]) if matches!(defined.get(&ty), Some((Kin::Type { .. }, _))) => (id, Kin::Value { ty }, 3),
            _ => {
                uses.extend(each.clone().skip(1));
                continue;
            }
        };
        defined.insert(id, (kin, each.start));
        uses.extend(each.clone().skip(before_operands));
    }
    let Some(at) = random.choose(uses.into_iter().filter(|&at| defined.contains_key(&module[at]))) else { return };
    let wanted = defined[&module[at]].0;
    let fitting = defined.iter().filter(|&(_, &(kin, start))| kin == wanted && (start < at || kin == Kin::Label));
    module[at] = random.choose(fitting).map_or(module[at], |(&id, _)| id);
}
