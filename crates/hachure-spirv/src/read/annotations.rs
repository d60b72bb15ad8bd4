//! Decorations and member names, which come before what they describe and wait here until it is defined.

use super::ids::{Def, Ids};
use super::raw::Raw;
use crate::FLAG_DECORATIONS;
use hachure_ir::grammar::Operand;
use hachure_ir::{Decoration, Decorations, Flags, Member, Op, Result, Span, Symbol, Value, bail, ensure};

const WHOLE: u32 = u32::MAX;
const MAX_PER_TARGET: usize = 128;

#[derive(Clone, Copy, Debug)]
enum What {
    Name(Symbol),
    /// The offset and number of a decoration's operand words, and whether they are ids.
    Decoration(Decoration, u32, u16, bool),
}

#[derive(Clone, Copy, Debug)]
struct Annotation {
    /// The place of the target's next annotation, or for the newest that of the first.
    next: u32,
    member: u32,
    what: What,
}

#[derive(Debug, Default)]
pub struct Annotations {
    list: Vec<Annotation>,
    has_ids: bool,
}

impl Annotations {
    /// Groups can multiply annotations, so their number is capped.
    const MAX: usize = 1 << 22;

    pub fn clear(&mut self) {
        self.list.clear();
        self.has_ids = false;
    }

    /// Whether any decoration has ids as operands.
    pub fn has_ids(&self) -> bool {
        self.has_ids
    }

    #[inline(always)]
    fn add(&mut self, ids: &mut Ids, target: u32, member: u32, what: What, raw: &Raw<'_>) -> Result<()> {
        ensure!(self.list.len() < Annotations::MAX, raw.span(), "the module has over {} decorations", Annotations::MAX);
        let slot = ids.slot_mut(target, raw)?;
        ensure!(matches!(slot.def, Def::Undefined | Def::Group), raw.span(), "{} comes after its target", raw.op);
        let place = self.list.len() as u32;
        let newest = self.list.get_mut((slot.annotations as usize).wrapping_sub(1));
        let next = newest.map_or(place, |newest| std::mem::replace(&mut newest.next, place));
        self.list.push(Annotation { next, member, what });
        slot.annotations = place + 1;
        Ok(())
    }

    pub fn name_member(&mut self, ids: &mut Ids, target: u32, member: u32, name: Symbol, raw: &Raw<'_>) -> Result<()> {
        self.add(ids, target, member, What::Name(name), raw)
    }

    /// Takes in any of the instructions that decorate an id or a member.
    #[inline]
    pub fn decorate(&mut self, ids: &mut Ids, raw: &Raw<'_>) -> Result<()> {
        let (target, member, kind, operands) = match raw.op {
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                raw.split().map(|([target, kind], rest)| (target, WHOLE, Decoration(kind), rest))?
            }
            _ => raw.split().map(|([target, member, kind], rest)| (target, member, Decoration(kind), rest))?,
        };
        let signature = kind.info().map(|info| info.operands);
        let takes_ids = match (signature, operands) {
            (Some([]), []) | (Some([Operand::Literal]), [_]) => false,
            _ => check_operands(raw, kind, signature, operands.len())?,
        };
        self.has_ids |= takes_ids;
        let what = What::Decoration(kind, raw.end() - operands.len() as u32, operands.len() as u16, takes_ids);
        self.add(ids, target, member, what, raw)
    }

    /// Takes in an `OpGroupDecorate` or `OpGroupMemberDecorate`.
    pub fn apply_group(&mut self, ids: &mut Ids, raw: &Raw<'_>) -> Result<()> {
        let ([group], targets) = raw.split()?;
        if ids.def(group) != Def::Group {
            return Err(ids.misused(group, "a decoration group", raw));
        }
        let shared = Vec::from_iter(self.of(ids.slot(group).annotations));
        for target in targets.chunks(if raw.op == Op::GroupDecorate { 1 } else { 2 }) {
            for annotation in &shared {
                self.add(ids, target[0], target.get(1).copied().unwrap_or(WHOLE), annotation.what, raw)?;
            }
        }
        Ok(())
    }

    /// The list that ends with a slot's newest annotation, oldest first.
    #[inline]
    fn of(&self, newest: u32) -> impl Iterator<Item = Annotation> {
        let last = newest.wrapping_sub(1);
        let mut place = self.list.get(last as usize).map(|newest| newest.next);
        std::iter::from_fn(move || {
            let annotation = self.list[place? as usize];
            place = (place != Some(last)).then_some(annotation.next);
            Some(annotation)
        })
    }

    /// The decorations of an id. Those of its members, and their names, go to `members`.
    ///
    /// An operand that names a variable yet to come is left for [`resolve_later`].
    #[inline]
    pub fn collect(&self, words: &[u32], ids: &Ids, id: u32, members: &mut [Member]) -> Result<Decorations> {
        match ids.slot(id).annotations {
            0 => Ok(Decorations::default()),
            newest => self.collect_list(words, ids, newest, members),
        }
    }

    fn collect_list(&self, words: &[u32], ids: &Ids, newest: u32, members: &mut [Member]) -> Result<Decorations> {
        let mut whole = Decorations::default();
        for Annotation { member, what, .. } in self.of(newest) {
            let (kind, at, len, takes_ids) = match what {
                What::Decoration(kind, at, len, takes_ids) => (kind, at, len, takes_ids),
                What::Name(name) => {
                    members.get_mut(member as usize).into_iter().for_each(|member| member.name = name);
                    continue;
                }
            };
            let target = match members.get_mut(member as usize) {
                Some(member) => &mut member.decorations,
                None if member == WHOLE => &mut whole,
                None => bail!(Span(at), "decoration {kind} is on member {member}, which does not exist"),
            };
            let operands = &words[at as usize..][..len as usize];
            // Groups often repeat a decoration, which SPIR-V forbids for one written out.
            if target.has(kind) || kind.0 >= Decorations::CORE_KINDS {
                if target.iter().any(|each| each == (kind, operands)) {
                    continue;
                }
                ensure!(
                    target.iter().count() < MAX_PER_TARGET,
                    Span(at),
                    "one thing has over {MAX_PER_TARGET} decorations"
                );
            }
            if !takes_ids {
                target.push(kind, operands);
                continue;
            }
            let resolve = |&id: &u32| match ids.def(id) {
                Def::Shared(value) if value.is_const() => Ok(value.to_bits()),
                _ if kind == Decoration::CounterBuffer && id <= Value::MAX_LITERAL => Ok(hachure_ir::lit(id).to_bits()),
                _ => bail!(Span(at), "decoration {kind} needs a constant that is defined before its target"),
            };
            target.push(kind, &operands.iter().map(resolve).collect::<Result<Vec<u32>>>()?);
        }
        Ok(whole)
    }

    /// The decorations of an instruction's result: those that are flags, and the others.
    #[inline]
    pub fn flags(&self, words: &[u32], ids: &Ids, id: u32) -> Result<(Flags, Option<Decorations>)> {
        let (mut flags, newest) = (Flags::empty(), ids.slot(id).annotations);
        let flag_of = |kind| FLAG_DECORATIONS.iter().find(|&&(_, each)| each == kind).map(|&(flag, _)| flag);
        let mut has_others = false;
        for Annotation { what, .. } in self.of(newest) {
            if let What::Decoration(kind, ..) = what {
                flags |= flag_of(kind).unwrap_or_default();
                has_others |= flag_of(kind).is_none();
            }
        }
        if !has_others {
            return Ok((flags, None));
        }
        let mut others = self.collect(words, ids, id, &mut [])?;
        others.retain(|kind| flag_of(kind).is_none() && kind != Decoration::CounterBuffer);
        Ok((flags, Some(others)))
    }
}

/// Checks the number of a decoration's operands, and says whether they are ids.
fn check_operands(raw: &Raw<'_>, kind: Decoration, signature: Option<&[Operand]>, count: usize) -> Result<bool> {
    let fits = match signature {
        Some(signature) if signature.iter().all(|each| matches!(each, Operand::Literal | Operand::Id)) => {
            signature.len() == count
        }
        Some(_) => count > 0,
        None if kind.0 <= 0xffff && matches!(raw.op, Op::Decorate | Op::MemberDecorate) => true,
        None => bail!(raw.span(), "decoration {kind} is not one that this version knows"),
    };
    ensure!(fits, raw.span(), "decoration {kind} has the wrong number of operands");
    Ok(count > 0 && matches!(signature, Some([Operand::Id | Operand::Ids, ..])))
}

/// Points a `CounterBuffer` decoration at its variable, once all are defined. One that names none is only a hint lost.
pub fn resolve_later(decorations: &mut Decorations, ids: &Ids) {
    let pending = decorations.get(Decoration::CounterBuffer).and_then(|bits| Value::from_bits(bits).as_literal());
    match pending.map(|id| ids.def(id)) {
        Some(Def::Shared(counter)) if counter.as_global().is_some() => {
            decorations.set(Decoration::CounterBuffer, counter.to_bits());
        }
        Some(_) => _ = decorations.remove(Decoration::CounterBuffer),
        None => {}
    }
}
