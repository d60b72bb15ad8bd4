//! The operands that nearly all instructions have, in a form that a reader need not interpret.

use super::Operand;

/// The lists of operands that fit a signature and are some ids, followed by more ids or by literals.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    least: u8,
    most: u8,
    ids: u8,
}

impl Outline {
    pub(super) const fn of(signature: &[Operand]) -> Outline {
        let mut least = 0;
        while least < signature.len() && matches!(signature[least], Operand::Id) {
            least += 1;
        }
        let (rest, least) = (signature.split_at(least).1, least as u8);
        match rest {
            [] | [Operand::Optional, ..] => Outline { least, most: least, ids: least },
            [Operand::Ids] => Outline { least, most: u8::MAX, ids: u8::MAX },
            [Operand::Literals] => Outline { least, most: u8::MAX, ids: least },
            _ => Outline { least: 1, most: 0, ids: 0 },
        }
    }

    /// If this many operands are such a list, a number such that those before it are ids and the others literals.
    #[inline]
    pub fn ids_among(self, count: usize) -> Option<usize> {
        (self.least.into()..=self.most.into()).contains(&count).then_some(self.ids.into())
    }
}
