//! Variables and their parts.

use crate::Span;
use crate::diagnostic::{closest, error};
use crate::feature::{EXTRAS, Feature, Rules};
use crate::language::ForeignUse;
use crate::names::Name;
use crate::parse::{Binding, Parser};
use crate::qualifier::{Key, Precision, Words};
use crate::tree::{Expr, ExprId, ExprKind, Facts, Storage, Swizzle, Traits, VarId};
use crate::ty::{Grade, Length, Ty};

/// The most elements that indexing can give an open array.
const MAX_OPEN_LENGTH: f64 = 65536.0;

impl Parser<'_> {
    /// What a name stands for as an operand.
    pub fn named(&mut self, name: Name, span: Span) -> ExprId {
        match self.scopes.get(name) {
            Binding::Variable(id) => return self.variable(id, span),
            Binding::Member(id, index) => {
                let block = self.variable(id, span);
                return self.member(block, index, span);
            }
            Binding::Function(id) if self.has(Feature::Tensors) => {
                return self.leaf(ExprKind::Function(id), Ty::FUNCTION, span, Traits::RUN_TIME);
            }
            Binding::Block => _ = error!(self, span, "`{}` names a block, not its instance", &self.names[name]),
            binding => match self.language.builtin_value(self, name, span) {
                Some(value) => return value,
                None if binding.is_declared() || self.is_builtin_function(name) => {
                    error!(self, span, "`{}` is a function, so `(` must follow", &self.names[name]);
                }
                None => self.unknown("name", name, span),
            },
        }
        self.poison(span)
    }

    pub fn variable(&mut self, id: VarId, span: Span) -> ExprId {
        let variable = &mut self.tree[id];
        variable.facts |= Facts::USED;
        let (kind, mut traits) = match variable.value {
            Some(value) if variable.facts.contains(Facts::CONSTANT) => (ExprKind::Const(value), Traits::empty()),
            _ if variable.facts.contains(Facts::CONSTANT) => (ExprKind::Variable(id), Traits::empty()),
            _ if variable.facts.contains(Facts::LOOP_INDEX) => (ExprKind::Variable(id), Traits::VARIES),
            _ if variable.storage == Storage::Buffer => (ExprKind::Variable(id), Traits::EFFECT),
            _ => (ExprKind::Variable(id), Traits::RUN_TIME),
        };
        traits.set(Traits::NON_UNIFORM, variable.qualifiers.has(Words::NONUNIFORM));
        let (ty, precision, storage) = (variable.ty, variable.qualifiers.precision, variable.storage);
        // A buffer that is not read need not be bound, and another invocation may be writing shared memory.
        if matches!(storage, Storage::Workgroup | Storage::Class(_))
            || storage == Storage::Uniform && self.tree.types.is_block(ty)
        {
            traits.set(Traits::CONDITIONAL, !self.tree[id].qualifiers.layout.has(Key::PushConstant));
        }
        let expr = self.tree.add_expr(Expr { kind, ty, span, precision, traits, depth: 0, weight: 0 });
        if let (ExprKind::Const(_), Some(initializer)) = (kind, self.tree[id].initializer)
            && self.has_wide_constants()
        {
            self.share_digits(initializer, expr);
        }
        expr
    }

    pub fn member(&mut self, base: ExprId, index: u32, span: Span) -> ExprId {
        let Some(member) = self.tree.types.members_mut(self.tree.exprs[base.0 as usize].ty).get_mut(index as usize)
        else {
            return self.poison(span);
        };
        member.is_used = true;
        let (ty, precision) = (member.ty, member.qualifiers.precision);
        let id = self.node(ExprKind::Member(base, index), ty, span, &[base], Traits::empty());
        self.tree[id].precision = precision;
        id
    }

    /// What follows a dot.
    pub fn field(&mut self, base: ExprId, name: Name, at: Span) -> ExprId {
        let (ty, span) = (self.tree[base].ty, self.tree[base].span.to(at));
        if ty.id().is_numeric() && !ty.id().is_matrix() {
            if ty.id().is_scalar() {
                self.require(Feature::ScalarSwizzles, at, "a swizzle of a scalar");
            }
            match self.read_swizzle(self.names[name].trim_start_matches('.'), ty) {
                Ok(swizzle) => return self.swizzle(base, swizzle, span),
                Err(message) => _ = error!(self, at, "{message}"),
            }
        } else if let Some(index) = self.tree.types.members(ty).iter().position(|member| member.name == name) {
            return self.member(base, index as u32, span);
        } else if let Some(member) = self.language.member(self, base, name, span) {
            return member;
        } else if ty != Ty::Error {
            let (text, members) = (&self.names[name], self.tree.types.members(ty).iter());
            let help = closest(text, members.map(|member| &self.names[member.name]))
                .map(|found| format!("did you mean `{found}`?"));
            error!(self, at, "`{}` has no member `{text}`", self.spell(ty)).help = help;
        }
        self.poison(span)
    }

    fn read_swizzle(&self, text: &str, ty: Ty) -> Result<Swizzle, String> {
        let is_rich = self.follows(Rules::RICH_SWIZZLES);
        let (mut lanes, mut sets) = ([0; 4], 0u32);
        for (index, letter) in text.bytes().enumerate() {
            let position = b"xyzwrgbastpqLTRB01".iter().position(|&each| each == letter).map(|at| at as u32);
            let lane = match position.filter(|&at| is_rich || at < 12) {
                Some(at @ 16..) => at - 16 + Swizzle::ZERO,
                Some(at) if at % 4 < ty.id().lanes() => {
                    sets |= 1 << (at / 4);
                    at % 4
                }
                _ => return Err(format!("`{}` has no component `{}`", self.spell(ty), char::from(letter))),
            };
            *lanes.get_mut(index).ok_or("a swizzle has at most four components")? = lane;
        }
        match sets.count_ones() {
            0 => Err("a swizzle needs at least one letter".to_owned()),
            1 => Ok(Swizzle::new(lanes.into_iter().take(text.len()))),
            _ => Err(format!("the swizzle `{text}` mixes letters of different sets")),
        }
    }

    pub fn swizzle(&mut self, mut base: ExprId, mut swizzle: Swizzle, span: Span) -> ExprId {
        let mut ty = self.tree[base].ty.with_lanes(swizzle.len());
        if let Ty::Numeric(id, Grade::Literal) = ty {
            ty = Ty::of(id);
        }
        if let ExprKind::Swizzle(inner, first) = self.tree[base].kind {
            swizzle =
                Swizzle::new(swizzle.iter().map(|lane| if lane < Swizzle::ZERO { first.lane(lane) } else { lane }));
            base = inner;
        }
        self.node(ExprKind::Swizzle(base, swizzle), ty, span, &[base], Traits::empty())
    }

    pub fn index(&mut self, base: ExprId, index: ExprId, span: Span) -> ExprId {
        let index = self.integer(index, "an index");
        let ty = self.tree[base].ty;
        if ty.is_foreign()
            && let Some(part) = self.language.foreign(self, ForeignUse::Index(base, index), span)
        {
            return part;
        }
        let Some((part, length)) = self.parts_of(ty).filter(|_| !self.is_poisoned(&[index])) else {
            if !self.is_poisoned(&[base, index]) {
                error!(self, span, "a `{}` cannot be indexed", self.spell(ty));
            }
            return self.poison(span);
        };
        let mut traits = Traits::empty();
        if let Some(at) = self.known(index) {
            let limit = match length {
                Length::Fixed(len) => f64::from(len),
                Length::Open(_) => MAX_OPEN_LENGTH,
                _ => f64::from(i32::MAX),
            };
            if !(0.0..limit).contains(&at) {
                error!(self, self.tree[index].span, "the index {} is out of range for `{}`", at as i64, self.spell(ty));
                return self.poison(span);
            } else if ty.id().is_vector() {
                return self.swizzle(base, Swizzle::new([at as u32]), span);
            } else if let (Ty::Array(id), Length::Open(least)) = (ty, length) {
                self.tree.types.arrays[id as usize].length = Length::Open(least.max(at as u32 + 1));
            }
            // A patch has fewer vertices than its arrays declare.
            let is_varying = |root: VarId| matches!(self.tree[root].storage, Storage::Input | Storage::Output);
            if !ty.id().is_matrix() {
                let is_sure = matches!(length, Length::Fixed(_)) && !self.tree.root(base).is_some_and(is_varying);
                traits.set(Traits::CONDITIONAL, !is_sure);
            }
        } else {
            self.check_dynamic_index(base, index, length);
            traits = Traits::GUARDED;
        }
        let id = self.node(ExprKind::Index(base, index), part, span, &[base, index], traits);
        self.tree[id].precision = self.tree[base].precision;
        id
    }

    /// The type and the number of the parts that an index picks from.
    pub fn parts_of(&self, ty: Ty) -> Option<(Ty, Length)> {
        match ty.id() {
            id if id.is_matrix() => Some((ty.shaped(id.column()), Length::Fixed(id.columns()))),
            id if id.is_vector() => Some((ty.component(), Length::Fixed(id.lanes()))),
            _ => {
                self.tree.types.as_array(ty).map(|array| (array.element, array.length)).or_else(|| self.long_parts(ty))
            }
        }
    }

    /// The component and the length of a long vector.
    pub fn long_parts(&self, ty: Ty) -> Option<(Ty, Length)> {
        let (true, Ty::Foreign(id)) = (EXTRAS, ty) else { return None };
        let (scalar, len) = self.module.types.as_long_vector(id)?;
        Some((Ty::of(scalar.ty()), self.module.consts.as_u32(len).map_or(Length::Spec(len), Length::Fixed)))
    }

    fn check_dynamic_index(&mut self, base: ExprId, index: ExprId, length: Length) {
        let (ty, Expr { span, traits, .. }) = (self.tree[base].ty, self.tree[index]);
        let root = self.tree.root(base);
        if let Some(root) = root.filter(|_| !ty.id().is_vector()) {
            self.tree[root].facts |= Facts::ADDRESSED;
        }
        if traits.contains(Traits::UNPREDICTABLE) {
            self.require(
                Feature::DynamicIndexing,
                span,
                "an index that depends on more than constants and loop indices",
            );
        }
        if self.tree.types.is_block(ty) && root.is_some_and(|root| self.tree[root].storage == Storage::Uniform) {
            self.require(Feature::DynamicBlockIndexing, span, "a variable index into an array of uniform blocks");
        }
        if let (Ty::Array(id), Length::Open(_)) = (ty, length) {
            match self.language.implied_length(self, base) {
                Some(length) => self.tree.types.arrays[id as usize].length = length,
                None => _ = error!(self, span, "an array without a declared length takes only constant indices"),
            }
        }
    }

    pub fn method(&mut self, base: ExprId, name: Name, args: &[ExprId], span: Span) -> ExprId {
        let ty = self.tree[base].ty;
        if ty == Ty::Error || self.is_poisoned(args) {
            return self.poison(span);
        } else if let Some(result) = self.language.method(self, base, name, args, span) {
            return result;
        }
        let length = self.parts_of(ty).filter(|_| &self.names[name] == "length" && args.is_empty());
        let Some((_, length)) = length else {
            error!(self, span, "`{}` has no method `{}` with these arguments", self.spell(ty), &self.names[name]);
            return self.poison(span);
        };
        self.require(
            if ty.id().is_numeric() { Feature::VectorLength } else { Feature::ArrayLength },
            span,
            "`.length()`",
        );
        match (length, self.tree[base].kind) {
            (Length::Fixed(len), _) => self.number_of(Ty::INT, len.into(), span),
            (Length::Spec(value), _) => {
                let length = self.constant(value, Ty::of(self.module.consts.type_of(value)), span);
                self.convert(length, Ty::INT)
            }
            (Length::RunTime, ExprKind::Member(..)) => self.late_length(base, span),
            (Length::Open(_), ExprKind::Variable(id))
                if self.has(Feature::OpenArrayLength)
                    && !matches!(self.tree[id].storage, Storage::Input | Storage::Output) =>
            {
                self.late_length(base, span)
            }
            _ => {
                error!(self, span, "the length of this array has not been declared yet");
                self.poison(span)
            }
        }
    }

    /// A length that is no constant expression, since it is not known yet.
    fn late_length(&mut self, array: ExprId, span: Span) -> ExprId {
        let id = self.node(ExprKind::LateLength(array), Ty::INT, span, &[array], Traits::RUN_TIME);
        self.tree[id].precision = Precision::High;
        id
    }

    /// Whether evaluating a place again might do something. To read an array or a buffer does not.
    pub fn has_effect(&self, expr: ExprId) -> bool {
        match self.tree[expr].kind {
            ExprKind::Variable(_) => false,
            ExprKind::Member(base, _) | ExprKind::Swizzle(base, _) | ExprKind::Pointee(_, base) => {
                self.has_effect(base)
            }
            ExprKind::Index(base, index) => self.has_effect(base) || self.has_effect(index),
            _ => self.tree[expr].traits.contains(Traits::GUARDED),
        }
    }

    fn is_copyable(&self, ty: Ty) -> bool {
        self.is_value(ty) && !self.tree.types.is_block(ty)
    }

    /// Notes that an expression is assigned, or reports why it cannot be.
    pub fn write_to(&mut self, target: ExprId) {
        let span = self.tree[target].span;
        let mut part = target;
        let id = loop {
            part = match self.tree[part].kind {
                ExprKind::Error => return,
                ExprKind::Variable(id) | ExprKind::Pointee(id, _) => break id,
                ExprKind::Index(base, _) => base,
                ExprKind::Member(base, index) => {
                    let member = &self.tree.types.members(self.tree[base].ty)[index as usize];
                    if member.qualifiers.has(Words::READONLY) {
                        error!(self, span, "`{}` is `readonly`, so it cannot be changed", &self.names[member.name]);
                    }
                    base
                }
                ExprKind::Swizzle(base, swizzle) if !swizzle.has_constants() => {
                    if swizzle.iter().fold(0u32, |seen, lane| seen | 1 << lane).count_ones() < swizzle.len() {
                        error!(self, span, "a swizzle that is assigned cannot name a component twice");
                    }
                    base
                }
                ExprKind::Const(_) => {
                    return error!(self, span, "a constant cannot be changed").help("copy it to a variable first");
                }
                _ => return error!(self, span, "this cannot be changed").help("only a variable or a part of one can"),
            }
        };
        self.tree[id].facts |= Facts::WRITTEN;
        let variable = &self.tree[id];
        let what = match variable.storage {
            Storage::Input | Storage::Uniform
                if self.follows(Rules::WRITABLE_INPUTS) && self.is_copyable(variable.ty) =>
            {
                return self.pedantic(span, "an input or uniform cannot be changed").help("a copy is changed instead");
            }
            Storage::Input => "an input",
            Storage::Uniform => "a uniform",
            _ if variable.facts.contains(Facts::GIVEN) => "what this stage is only given",
            _ if variable.qualifiers.has(Words::CONST) => "a constant",
            _ if variable.qualifiers.has(Words::READONLY) => "what is `readonly`",
            _ if variable.facts.contains(Facts::LOOP_INDEX) => {
                return self.lacks(Feature::FreeLoops, span, "changing a loop's index in its body");
            }
            _ => return,
        };
        error!(self, span, "{what} cannot be changed").help("copy it to a local variable first");
    }
}
