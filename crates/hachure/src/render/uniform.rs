//! Uniforms, as flat lists of numbers.

use super::Error;
use crate::reflection::{Number, flatten};
use hachure_ir::layout::Major;
use hachure_ir::{Decoration, Decorations, GlobalId, Module, Scalar, Type, TypeId, Value};
use std::collections::HashSet;
use std::ops::Range;

/// The uniform by which SkSL turns the y axis, and its value for a picture whose origin is at the top left.
const FLIP: (&str, [f64; 2]) = ("sk_RTFlip", [0.0, 1.0]);

/// A uniform of an [`Effect`](super::Effect). Until it is set it has the value of its initializer, or zero.
#[derive(Clone, Debug)]
pub struct Uniform {
    name: String,
    /// The word of the effect's uniforms that each number goes to, and its type.
    slots: Vec<(usize, Scalar)>,
    is_set: bool,
}

impl Uniform {
    /// Its name. If a block before its own has a member of that name too, it is `instance.member` or else
    /// `Block.member`. One without a name is `memberN`, where N counts all the uniforms before it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many numbers it takes: 4 for a `float4`, 18 for a `float3x3[2]`.
    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// Whether it has been set, if only by its initializer.
    pub fn is_set(&self) -> bool {
        self.is_set
    }

    /// The members of some uniform blocks. Their first values go to `values`.
    pub(super) fn list(module: &Module, blocks: &[(GlobalId, Range<usize>)], values: &mut [u32]) -> Vec<Uniform> {
        let (mut uniforms, mut taken) = (Vec::<Uniform>::new(), HashSet::new());
        for (block, words) in blocks {
            let first = uniforms.len();
            let Some(definition) = module.types.as_struct(module[*block].ty) else { continue };
            let prefix = if module[*block].name.is_none() { definition.name } else { module[*block].name };
            for member in &definition.members {
                let mut name = module[member.name].to_owned();
                if name.is_empty() {
                    name = format!("member{}", uniforms.len());
                } else if !taken.insert(&module[member.name]) {
                    name = format!("{}.{name}", &module[prefix]);
                }
                let mut uniform = Uniform { name, slots: Vec::new(), is_set: false };
                uniform.add_slots(module, member.ty, &member.decorations, words.start + offset(&member.decorations));
                uniform.slots.retain(|(word, _)| words.contains(word));
                if uniform.name == FLIP.0 {
                    uniform.seed(values, &FLIP.1);
                }
                uniforms.push(uniform);
            }
            for (index, note) in module[*block].note.iter().flat_map(|note| &note.members) {
                if let Some(numbers) = note.default.and_then(|value| numbers_of(module, value)) {
                    uniforms[first + *index as usize].seed(values, &numbers);
                }
            }
        }
        uniforms
    }

    /// Puts as many numbers as it takes in its place, without counting as set.
    pub(super) fn write(&self, words: &mut [u32], numbers: &[f32]) {
        for (&(word, scalar), &number) in self.slots.iter().zip(numbers) {
            words[word] = encode(number.into(), scalar).unwrap_or(0);
        }
    }

    /// Numbers that do not fit leave it unset.
    fn seed(&mut self, words: &mut [u32], numbers: &[f64]) {
        _ = self.set(words, numbers.iter().copied());
    }

    fn add_slots(&mut self, module: &Module, ty: TypeId, decorations: &Decorations, first: usize) {
        match (module.types.get(ty), ty.scalar()) {
            (Type::Array { element, stride, .. }, _) if stride > 0 => {
                for index in 0..module.part_count(ty).unwrap_or(0) as usize {
                    self.add_slots(module, element, decorations, first + index * (stride as usize / 4));
                }
            }
            (Type::Struct(id), _) => {
                for member in &module.types[id].members {
                    self.add_slots(module, member.ty, &member.decorations, first + offset(&member.decorations));
                }
            }
            (_, Some(scalar)) => {
                let stride = decorations.get(Decoration::MatrixStride).unwrap_or(16) as usize / 4;
                let [across, down] =
                    if ty.is_matrix() && Major::of(decorations) == Major::Row { [1, stride] } else { [stride, 1] };
                for column in 0..ty.columns() as usize {
                    self.slots
                        .extend((0..ty.lanes() as usize).map(|row| (first + column * across + row * down, scalar)));
                }
            }
            _ => {}
        }
    }

    /// Changes nothing unless all the numbers fit.
    pub(super) fn set(
        &mut self,
        words: &mut [u32],
        numbers: impl ExactSizeIterator<Item = f64> + Clone,
    ) -> Result<(), Error> {
        let (name, count, given) = (&self.name, self.count(), numbers.len());
        if given != count {
            let noun = if count == 1 { "number" } else { "numbers" };
            return Err(Error::invalid(format_args!("the uniform `{name}` takes {count} {noun}, not {given}")));
        }
        let encoded = numbers.zip(&self.slots).map(|(number, &(word, scalar))| (number, word, encode(number, scalar)));
        if let Some((number, ..)) = encoded.clone().find(|(.., bits)| bits.is_none()) {
            return Err(Error::invalid(format_args!("the uniform `{name}` holds integers, and cannot hold {number}")));
        }
        encoded.for_each(|(_, word, bits)| words[word] = bits.unwrap_or(0));
        self.is_set = true;
        Ok(())
    }
}

/// The scalars of a constant.
fn numbers_of(module: &Module, value: Value) -> Option<Vec<f64>> {
    let (mut numbers, mut budget) = (Vec::new(), u32::MAX);
    flatten(module, module.consts.type_of(value), Some(value), &mut numbers, &mut budget)?;
    let widen = |number| match number {
        Number::Int(number) => number as f64,
        Number::Float(number) => number.into(),
        Number::Double(number) => number,
    };
    Some(numbers.into_iter().map(widen).collect())
}

/// A member's offset, in words.
fn offset(decorations: &Decorations) -> usize {
    decorations.get(Decoration::Offset).unwrap_or(0) as usize / 4
}

fn encode(number: f64, scalar: Scalar) -> Option<u32> {
    match scalar {
        _ if scalar.is_float() => Some((number as f32).to_bits()),
        _ if scalar.is_signed() => (f64::from(number as i32) == number).then_some(number as i32 as u32),
        _ => (f64::from(number as u32) == number).then_some(number as u32),
    }
}
