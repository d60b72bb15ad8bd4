//! Constants. Ordinary ones are interned by their bits; specialization constants have identity.

use crate::{Args, Decorations, Lookup, Op, Symbol, TypeId, Value, ValueKind, lit};
use rustc_hash::FxHasher;
use std::hash::Hasher;

/// What a constant is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Const<'a> {
    /// A scalar's bits, with zeros above its width.
    Scalar(u64),
    /// One constant for each lane, column, element or member. None of them can be specialized.
    Composite(&'a [Value]),
    /// The zero of a type that is not numeric.
    Null,
    /// Any value of its type, and perhaps another at each use.
    Undef,
    /// A scalar that the application may set, with its default. Its `SpecId` is in its [`SpecInfo`].
    Spec(u64),
    /// A composite with a part that can be specialized.
    SpecComposite(&'a [Value]),
    /// An operation on constants, computed once they are specialized.
    SpecOp(Op, &'a [Value]),
    /// An instruction that is only carried from SPIR-V to SPIR-V, with its operands.
    Foreign(Op, &'a [Value]),
}

impl Const<'_> {
    /// Whether its value is unknown until the application specializes it.
    #[inline]
    pub fn is_spec(&self) -> bool {
        matches!(self, Const::Spec(_) | Const::SpecComposite(_) | Const::SpecOp(..) | Const::Foreign(..))
    }
}

/// The name and decorations of a constant that has identity.
#[derive(Clone, Debug, Default)]
pub struct SpecInfo {
    /// Its name.
    pub name: Symbol,
    /// Its decorations.
    pub decorations: Decorations,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Scalar,
    Composite,
    Null,
    Undef,
    Spec,
    SpecComposite,
    SpecOp(Op),
    Foreign(Op),
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    ty: TypeId,
    kind: Kind,
    /// A scalar's bits, or where its operands start in the pool (low half) and their number (high half).
    data: u64,
}

#[derive(Clone, Debug, Default)]
struct Storage {
    entries: Vec<Entry>,
    pool: Vec<Value>,
}

impl Storage {
    #[inline]
    fn of(&self, value: Value) -> Option<&Entry> {
        self.entries.get(value.const_place())
    }

    #[inline]
    fn view(&self, &Entry { kind, data, .. }: &Entry) -> Const<'_> {
        let parts = || &self.pool[data as u32 as usize..][..(data >> 32) as usize];
        match kind {
            Kind::Scalar => Const::Scalar(data),
            Kind::Composite => Const::Composite(parts()),
            Kind::Null => Const::Null,
            Kind::Undef => Const::Undef,
            Kind::Spec => Const::Spec(data),
            Kind::SpecComposite => Const::SpecComposite(parts()),
            Kind::SpecOp(op) => Const::SpecOp(op, parts()),
            Kind::Foreign(op) => Const::Foreign(op, parts()),
        }
    }

    #[inline]
    fn holds(&self, index: usize, ty: TypeId, constant: Const<'_>) -> bool {
        let entry = &self.entries[index];
        match constant {
            _ if entry.ty != ty => false,
            Const::Scalar(bits) => matches!(entry.kind, Kind::Scalar) && entry.data == bits,
            _ => self.view(entry) == constant,
        }
    }

    #[inline(always)]
    fn entry(&mut self, ty: TypeId, constant: Const<'_>) -> Entry {
        let mut pooled = |parts: &[Value]| {
            let start = self.pool.len() as u64;
            self.pool.extend_from_slice(parts);
            start | (parts.len() as u64) << 32
        };
        let (kind, data) = match constant {
            Const::Scalar(bits) => (Kind::Scalar, bits),
            Const::Composite(parts) => (Kind::Composite, pooled(parts)),
            Const::Null => (Kind::Null, 0),
            Const::Undef => (Kind::Undef, 0),
            Const::Spec(bits) => (Kind::Spec, bits),
            Const::SpecComposite(parts) => (Kind::SpecComposite, pooled(parts)),
            Const::SpecOp(op, args) => (Kind::SpecOp(op), pooled(args)),
            Const::Foreign(op, args) => (Kind::Foreign(op), pooled(args)),
        };
        Entry { ty, kind, data }
    }

    #[inline(always)]
    fn push(&mut self, ty: TypeId, constant: Const<'_>) -> usize {
        let entry = self.entry(ty, constant);
        self.entries.push(entry);
        self.entries.len() - 1
    }
}

#[inline(always)]
fn hash(ty: TypeId, constant: Const<'_>) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write_u32(ty.0);
    match constant {
        Const::Scalar(bits) => hasher.write_u64(bits),
        Const::Composite(parts) | Const::SpecComposite(parts) => {
            parts.iter().for_each(|part| hasher.write_u32(part.to_bits()));
        }
        _ => {}
    }
    hasher.finish() as u32
}

/// The constants of a module. A constant's operands come before it.
#[derive(Clone, Debug, Default)]
pub struct Constants {
    storage: Storage,
    interned: Lookup,
    /// Sorted by value.
    specs: Vec<(Value, SpecInfo)>,
}

impl Constants {
    /// What the value is, if it is a constant.
    #[inline]
    pub fn get(&self, value: Value) -> Option<Const<'_>> {
        self.storage.of(value).map(|entry| self.storage.view(entry))
    }

    /// The type of a constant, or void for any other operand.
    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        self.storage.of(value).map_or(TypeId::VOID, |entry| entry.ty)
    }

    /// One more than the greatest [`Value::const_index`].
    pub fn bound(&self) -> usize {
        self.storage.entries.len()
    }

    /// The bits, if the value is a known scalar.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        let entry = self.storage.of(value)?;
        matches!(entry.kind, Kind::Scalar).then_some(entry.data)
    }

    /// The bits, if the value is a known scalar and they fit.
    #[inline]
    pub fn as_u32(&self, value: Value) -> Option<u32> {
        self.bits(value)?.try_into().ok()
    }

    /// The bits, if the value is a known scalar, or a vector with that in every lane.
    #[inline]
    pub fn splat_bits(&self, value: Value) -> Option<u64> {
        self.bits(value).or_else(|| match self.get(value)? {
            Const::Composite([first, rest @ ..]) if rest.iter().all(|part| part == first) => self.bits(*first),
            _ => None,
        })
    }

    /// Whether the value is [`Const::Undef`].
    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        self.storage.of(value).is_some_and(|entry| matches!(entry.kind, Kind::Undef))
    }

    /// Whether the value is a constant that specialization may change.
    #[inline]
    pub fn is_spec(&self, value: Value) -> bool {
        let is_known = |kind| matches!(kind, Kind::Scalar | Kind::Composite | Kind::Null | Kind::Undef);
        self.storage.of(value).is_some_and(|entry| !is_known(entry.kind))
    }

    /// The word of a literal operand, small or wide.
    pub fn word(&self, operand: Value) -> Option<u32> {
        match operand.kind() {
            ValueKind::Literal(word) => Some(word),
            ValueKind::WideLiteral(constant) => self.as_u32(constant),
            _ => None,
        }
    }

    #[inline(always)]
    fn intern(&mut self, ty: TypeId, constant: Const<'_>) -> Value {
        let (next, is_it) = (self.bound() as u32, |index| self.storage.holds(index as usize, ty, constant));
        let index = *self.interned.find_or_add(hash(ty, constant), next, is_it);
        if index == next {
            self.storage.push(ty, constant);
        }
        Value::constant(index as usize)
    }

    /// A scalar from its bits, which are cut to its width.
    pub fn scalar(&mut self, ty: TypeId, bits: u64) -> Value {
        debug_assert!(ty.is_scalar());
        self.intern(ty, Const::Scalar(bits & ty.scalar().map_or(0, |scalar| scalar.mask())))
    }

    /// A scalar, vector or matrix with these bits in every component.
    pub fn splat(&mut self, ty: TypeId, bits: u64) -> Value {
        let mut value = self.scalar(ty.with_lanes(1), bits);
        for (whole, count) in [(ty.column(), ty.lanes()), (ty, ty.columns())] {
            if count > 1 {
                value = self.intern(whole, Const::Composite(&[value; 4][..count as usize]));
            }
        }
        value
    }

    /// A numeric value with this number in every component, rounded or cut to fit.
    pub fn number(&mut self, ty: TypeId, number: f64) -> Value {
        let bits = match (ty.is_float(), ty.bits()) {
            (true, 16) => half::f16::from_f64(number).to_bits().into(),
            (true, 32) => (number as f32).to_bits().into(),
            (true, _) => number.to_bits(),
            (false, 1) => u64::from(number != 0.0),
            (false, _) if let Some(encoding) = ty.scalar().and_then(crate::Scalar::encoding) => encoding.encode(number),
            (false, _) => number as i128 as u64,
        };
        self.splat(ty, bits)
    }

    /// A boolean.
    pub fn bool(&mut self, value: bool) -> Value {
        self.scalar(TypeId::BOOL, value.into())
    }

    /// A signed 32-bit integer.
    pub fn i32(&mut self, value: i32) -> Value {
        self.scalar(TypeId::I32, value as u64)
    }

    /// An unsigned 32-bit integer.
    pub fn u32(&mut self, value: u32) -> Value {
        self.scalar(TypeId::U32, value.into())
    }

    /// A 32-bit float.
    pub fn f32(&mut self, value: f32) -> Value {
        self.scalar(TypeId::F32, value.to_bits().into())
    }

    /// A composite of constants, one for each lane, column, element or member.
    pub fn composite(&mut self, ty: TypeId, parts: &[Value]) -> Value {
        debug_assert!(parts.iter().all(|part| part.is_const()));
        let is_spec = parts.iter().any(|&part| self.is_spec(part));
        self.intern(ty, if is_spec { Const::SpecComposite(parts) } else { Const::Composite(parts) })
    }

    /// The zero of any type.
    pub fn zero(&mut self, ty: TypeId) -> Value {
        if ty.is_numeric() { self.splat(ty, 0) } else { self.intern(ty, Const::Null) }
    }

    /// An undefined value.
    pub fn undef(&mut self, ty: TypeId) -> Value {
        self.intern(ty, Const::Undef)
    }

    /// A literal operand of any size.
    #[inline]
    pub fn literal(&mut self, word: u32) -> Value {
        if word <= Value::MAX_LITERAL { lit(word) } else { Value::wide_literal(self.u32(word)) }
    }

    /// A new constant with identity, of a kind for which [`Const::is_spec`] holds.
    pub fn add_spec(&mut self, ty: TypeId, constant: Const<'_>, info: SpecInfo) -> Value {
        debug_assert!(constant.is_spec());
        let value = Value::constant(self.storage.push(ty, constant));
        self.specs.push((value, info));
        value
    }

    /// The constants that have identity, in order.
    pub fn specs(&self) -> &[(Value, SpecInfo)] {
        &self.specs
    }

    /// The name and decorations of a constant that has identity.
    pub fn spec_info(&self, value: Value) -> Option<&SpecInfo> {
        self.specs.binary_search_by_key(&value, |&(each, _)| each).ok().map(|at| &self.specs[at].1)
    }

    /// Makes a specialization constant mean the same as a known one, wherever it is used.
    ///
    /// It keeps its handle, so the arrays that it sizes keep their types. Call [`Constants::settle`] afterwards.
    pub fn freeze(&mut self, spec: Value, known: Value) {
        if let (Some(to), Some(from)) = (spec.const_index(), known.const_index()) {
            self.storage.entries[to] = self.storage.entries[from];
        }
    }

    /// Drops the names and decorations of frozen constants.
    pub fn settle(&mut self) {
        let mut specs = std::mem::take(&mut self.specs);
        specs.retain(|&(value, _)| self.is_spec(value));
        self.specs = specs;
    }

    /// Every constant, in order.
    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.bound()).map(Value::constant)
    }

    /// The operands of a constant, copied so that more constants can be made meanwhile.
    pub fn parts(&self, value: Value) -> Args {
        match self.get(value) {
            Some(Const::Composite(parts) | Const::SpecComposite(parts)) => parts.into(),
            Some(Const::SpecOp(_, parts) | Const::Foreign(_, parts)) => parts.into(),
            _ => Args::new(),
        }
    }

    pub(crate) fn clear(&mut self) {
        self.storage.entries.clear();
        self.storage.pool.clear();
        self.interned.clear();
        self.specs.clear();
    }
}
