//! What each id of the input stands for.

use super::raw::Raw;
use hachure_ir::grammar::{Operand, Outline};
use hachure_ir::{Args, Constants, Error, FuncId, Result, Symbol, TypeId, Value, ValueKind, ensure, lit};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Def {
    #[default]
    Undefined,
    /// A type, constant, global, function or string.
    Shared(Value),
    /// A result in the function that is being read.
    Local(Value),
    /// A result in another function.
    Retired,
    /// A label, by its place among the module's blocks.
    Block(u32),
    /// An `OpTypeFunction`, by its offset.
    Signature(u32),
    /// A pointer type that is yet to be defined.
    Forward(TypeId),
    GlslSet,
    /// An instruction set that is carried, by its name.
    OtherSet(Symbol),
    /// A set of source-level debug information, or one of its results.
    Debug,
    Group,
}

impl Def {
    #[inline]
    fn value(self) -> Option<Value> {
        if let Def::Shared(value) | Def::Local(value) = self {
            Some(value).filter(|&it| it != Value::NONE)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    pub def: Def,
    pub name: Symbol,
    /// One more than the place of its newest annotation, or 0.
    pub annotations: u32,
}

#[derive(Debug, Default)]
pub struct Ids {
    bound: u32,
    dense: Vec<Slot>,
    /// The ids too great for a table in proportion to the module.
    sparse: FxHashMap<u32, Slot>,
    locals: Vec<u32>,
}

#[cold]
fn defined_twice(id: u32, raw: &Raw<'_>) -> Error {
    Error::new(raw.span(), format_args!("id %{id} is defined twice"))
}

impl Ids {
    pub fn reset(&mut self, bound: u32, module_words: usize) {
        self.bound = bound;
        self.dense.clear();
        self.dense.resize(module_words.min(bound as usize), Slot::default());
        self.sparse.clear();
        self.locals.clear();
    }

    #[inline]
    pub fn slot(&self, id: u32) -> &Slot {
        self.dense.get(id as usize).unwrap_or_else(|| self.sparse_slot(id))
    }

    #[cold]
    fn sparse_slot(&self, id: u32) -> &Slot {
        self.sparse.get(&id).unwrap_or(&Slot { def: Def::Undefined, name: Symbol::NONE, annotations: 0 })
    }

    #[cold]
    fn sparse_slot_mut(&mut self, id: u32, raw: &Raw<'_>) -> Result<&mut Slot> {
        ensure!(id != 0 && id < self.bound, raw.span(), "id %{id} is outside the module's bound of {}", self.bound);
        Ok(self.sparse.entry(id).or_default())
    }

    #[inline]
    pub fn def(&self, id: u32) -> Def {
        self.slot(id).def
    }

    #[inline]
    pub fn slot_mut(&mut self, id: u32, raw: &Raw<'_>) -> Result<&mut Slot> {
        let is_dense = id != 0 && (id as usize) < self.dense.len();
        if is_dense { Ok(&mut self.dense[id as usize]) } else { self.sparse_slot_mut(id, raw) }
    }

    #[inline(always)]
    pub fn define(&mut self, id: u32, def: Def, raw: &Raw<'_>) -> Result<()> {
        let slot = self.slot_mut(id, raw)?;
        if !matches!(slot.def, Def::Undefined) {
            return Err(defined_twice(id, raw));
        }
        slot.def = def;
        if let Def::Local(_) = def {
            self.locals.push(id);
        }
        Ok(())
    }

    /// Ends a function, so that no other can use its results.
    pub fn retire_locals(&mut self) {
        for id in self.locals.drain(..) {
            if let Some(slot) = self.dense.get_mut(id as usize).or_else(|| self.sparse.get_mut(&id)) {
                slot.def = Def::Retired;
            }
        }
    }

    #[cold]
    pub fn misused(&self, id: u32, wanted: &str, raw: &Raw<'_>) -> Error {
        let (span, op) = (raw.span(), raw.op);
        match self.def(id) {
            Def::Undefined => Error::new(span, format_args!("{op} uses %{id}, which is not defined before it")),
            Def::Retired => Error::new(span, format_args!("{op} uses %{id}, which belongs to another function")),
            _ => Error::new(span, format_args!("{op} needs {wanted}, which %{id} is not")),
        }
    }

    /// Anything that the IR can hold as an operand.
    #[inline]
    pub fn operand(&self, id: u32, raw: &Raw<'_>) -> Result<Value> {
        match self.def(id) {
            def if let Some(value) = def.value() => Ok(value),
            Def::Forward(ty) => Ok(ty.into()),
            _ => Err(self.misused(id, "a value", raw)),
        }
    }

    #[inline]
    pub fn ty(&self, id: u32, raw: &Raw<'_>) -> Result<TypeId> {
        match self.def(id) {
            Def::Shared(value) if let ValueKind::Type(ty) = value.kind() => Ok(ty),
            Def::Forward(ty) => Ok(ty),
            _ => Err(self.misused(id, "a type", raw)),
        }
    }

    #[inline]
    pub fn constant(&self, id: u32, raw: &Raw<'_>) -> Result<Value> {
        self.def(id).value().filter(|value| value.is_const()).ok_or_else(|| self.misused(id, "a constant", raw))
    }

    pub fn function(&self, id: u32, raw: &Raw<'_>) -> Result<FuncId> {
        self.operand(id, raw).ok().and_then(Value::as_function).ok_or_else(|| self.misused(id, "a function", raw))
    }

    /// `words` as operands, if they fit the outline and the buffer and nothing is wrong with them, as with nearly all.
    #[inline(always)]
    pub fn usual_operands<'b>(&self, outline: Outline, words: &[u32], buffer: &'b mut [Value]) -> Option<&'b [Value]> {
        let (ids, args) = (outline.ids_among(words.len())?, buffer.get_mut(..words.len())?);
        for (index, (arg, &word)) in args.iter_mut().zip(words).enumerate() {
            *arg = match index < ids {
                true => self.dense.get(word as usize)?.def.value()?,
                false => (word <= Value::MAX_LITERAL).then(|| lit(word))?,
            };
        }
        Some(args)
    }

    /// All of `words` as operands, telling ids from literals by a signature of the grammar.
    pub fn operands(
        &self,
        raw: &Raw<'_>,
        signature: &[Operand],
        words: &[u32],
        consts: &mut Constants,
    ) -> Result<Args> {
        let mut args = Args::new();
        let rest = self.some_operands(raw, signature, words, consts, &mut args)?;
        if rest.is_empty() { Ok(args) } else { Err(raw.too_long()) }
    }

    fn some_operands<'w>(
        &self,
        raw: &Raw<'_>,
        signature: &[Operand],
        mut words: &'w [u32],
        consts: &mut Constants,
        out: &mut Args,
    ) -> Result<&'w [u32]> {
        let mut may_stop = false;
        for &operand in signature {
            match (operand, words) {
                (Operand::Id, [id, rest @ ..]) => {
                    out.push(self.operand(*id, raw)?);
                    words = rest;
                }
                (Operand::Optional, _) => may_stop = true,
                (Operand::Ids, _) => {
                    for &id in std::mem::take(&mut words) {
                        out.push(self.operand(id, raw)?);
                    }
                }
                (_, []) if may_stop || operand == Operand::Literals => break,
                (_, []) => return Err(raw.too_short()),
                (Operand::Literals | Operand::Text, _) => {
                    let count = if operand == Operand::Text { raw.string_len(words)? } else { words.len() };
                    words[..count].iter().for_each(|&word| out.push(consts.literal(word)));
                    words = &words[count..];
                }
                (_, [word, rest @ ..]) => {
                    out.push(consts.literal(*word));
                    words = rest;
                    for &(_, parameters) in operand.parameters().iter().filter(|&&(bit, _)| word & bit != 0) {
                        words = self.some_operands(raw, parameters, words, consts, out)?;
                    }
                }
            }
        }
        Ok(words)
    }
}
