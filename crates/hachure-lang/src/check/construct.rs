//! Constructors and initializer lists.

use crate::Span;
use crate::diagnostic::error;
use crate::feature::{Feature, Rules};
use crate::language::ForeignUse;
use crate::parse::Parser;
use crate::tree::{ExprId, Operation};
use crate::ty::{Contents, Length, Ty, Usage};
use hachure_ir::{Dim, Op};
use smallvec::SmallVec;

type Parts = SmallVec<[ExprId; 6]>;

impl Parser<'_> {
    pub fn construct(&mut self, ty: Ty, args: &[ExprId], span: Span) -> ExprId {
        let result = match ty {
            _ if ty == Ty::Error || self.is_poisoned(args) => return self.poison(span),
            Ty::Numeric(..) => self.construct_numeric(ty, args, span),
            Ty::Array(_) | Ty::Struct(_) => self.construct_aggregate(ty, args, span),
            Ty::Texture(texture) if texture.usage == Usage::Sampled && self.has(Feature::Vulkan) => {
                self.combine(ty, args, span)
            }
            _ => Err("has no constructor".to_owned()),
        };
        result.unwrap_or_else(|why| {
            if let Some(result) = self.language.foreign(self, ForeignUse::Construct(ty, args), span) {
                return result;
            }
            error!(self, span, "`{}` {why}", self.spell(ty));
            self.poison(span)
        })
    }

    /// Braces need one value of the right type for each part.
    pub fn construct_from_list(&mut self, ty: Ty, parts: &[ExprId], span: Span) -> ExprId {
        if ty.id().is_numeric() && self.parts_of(ty).is_none_or(|(_, len)| len != Length::Fixed(parts.len() as u32)) {
            error!(self, span, "a list of {} does not make a `{}`", parts.len(), self.spell(ty));
            return self.poison(span);
        }
        self.construct(ty, parts, span)
    }

    /// What empty braces give.
    pub fn zero_of(&mut self, ty: Ty, span: Span) -> ExprId {
        if ty == Ty::Error {
            return self.poison(span);
        } else if !self.is_value(ty) || self.tree.types.contains(ty, Contents::FOREIGN) {
            error!(self, span, "a `{}` has no zero", self.spell(ty));
            return self.poison(span);
        }
        let id = self.types.plain(self.module, &self.tree.types, self.names, ty);
        let zero = self.module.consts.zero(id);
        self.constant(zero, ty, span)
    }

    /// The type of a member, element, column or lane.
    pub fn part_type(&self, ty: Ty, index: usize) -> Option<Ty> {
        self.parts_of(ty).map(|(part, _)| part).or(self.tree.types.members(ty).get(index).map(|member| member.ty))
    }

    fn construct_aggregate(&mut self, mut ty: Ty, args: &[ExprId], span: Span) -> Result<ExprId, String> {
        let mut count = self.tree.types.members(ty).len();
        if let Some(array) = self.tree.types.as_array(ty) {
            if let [whole] = *args
                && self.is_regraded(self.tree[whole].ty, ty)
            {
                return Ok(self.apply(Operation::Convert, ty, args, span));
            }
            count = match array.length {
                Length::Fixed(len) => len as usize,
                Length::Open(_) => args.len().max(1),
                _ => return Err("has no fixed length, so it cannot be constructed".to_owned()),
            };
            let element =
                args.first().map_or(array.element, |&first| self.sized_like(array.element, self.tree[first].ty));
            ty = self.tree.types.array(element, Length::Fixed(count as u32));
        }
        if args.len() != count {
            return Err(format!("needs {count} values, but has {}", args.len()));
        } else if self.tree.types.contains(ty, Contents::OPAQUE | Contents::UNSIZED | Contents::ATOMIC) {
            return Err("has no constructor".to_owned());
        }
        let coerced = args.iter().enumerate().map(|(index, &arg)| {
            let part = self.part_type(ty, index).unwrap_or(Ty::Error);
            self.coerce(arg, part)
        });
        let parts: Parts = coerced.collect();
        Ok(self.apply(Operation::Construct, ty, &parts, span))
    }

    /// Whether two arrays differ at most in their precision, where that is part of a type.
    fn is_regraded(&self, from: Ty, to: Ty) -> bool {
        let full = |ty| if let Ty::Numeric(id, _) = ty { Ty::of(id) } else { ty };
        let outline = |ty| self.tree.types.as_array(ty).map(|array| (full(array.element), array.length));
        self.follows(Rules::GRADED_TYPES) && outline(from) == outline(to)
    }

    fn construct_numeric(&mut self, ty: Ty, args: &[ExprId], span: Span) -> Result<ExprId, String> {
        let (id, is_exact) = (ty.id(), self.follows(Rules::EXACT_CONSTRUCTORS));
        let is_copy = matches!(*args, [only] if self.tree[only].ty == ty);
        if let Some(wide) = self.features.stand_in(id).filter(|_| !is_copy) {
            let value = self.construct_numeric(Ty::of(wide), args, span)?;
            return Ok(self.convert(value, ty));
        }
        let (needed, mut given) = (id.lanes() * id.columns(), 0);
        let mut parts = Parts::new();
        for &arg in args {
            let source = self.tree[arg].ty.id();
            if !source.is_numeric() {
                return Err(format!("cannot be made from a `{}`", self.spell(self.tree[arg].ty)));
            } else if given >= needed {
                return Err(format!("needs {needed} scalars, but has more arguments than that takes"));
            } else if source.is_matrix() && id.is_matrix() {
                if args.len() > 1 {
                    return Err("can be made from a matrix only if that is the one argument".to_owned());
                }
                self.require(Feature::MatrixFromMatrix, span, "making a matrix from a matrix");
            } else if source.is_matrix() && (is_exact && args.len() > 1 || id.is_encoded()) {
                return Err(format!("cannot be made from a `{}`", self.spell(self.tree[arg].ty)));
            }
            given += source.lanes() * source.columns();
            // There are no matrices of integers, so their components are converted one by one later.
            let keeps_type = source.is_matrix() && !id.is_float();
            parts.push(if keeps_type { arg } else { self.convert(arg, ty.shaped(source)) });
        }
        let is_whole = matches!(*args, [only] if given == 1 || id.is_matrix() && self.tree[only].ty.id().is_matrix());
        if !is_whole && (given < needed || is_exact && given > needed) {
            return Err(format!("needs {needed} scalars, but has {given}"));
        }
        // Most constructors list literals.
        if id.is_vector()
            && given as usize == parts.len()
            && parts.iter().all(|&part| self.tree[part].constant().is_some())
        {
            let lanes = parts.iter().cycle().take(needed as usize).filter_map(|&part| self.tree[part].constant());
            let value = self.module.consts.composite(id, &lanes.collect::<hachure_ir::Args>());
            let result = self.constant(value, ty, span);
            self.tree[result].precision = parts.iter().map(|&part| self.tree[part].precision).max().unwrap_or_default();
            if self.has_wide_constants() {
                self.gather_digits(result, &parts);
            }
            return Ok(result);
        }
        Ok(self.apply(Operation::Construct, ty, &parts, span))
    }

    /// A sampler made of a texture and a sampler state.
    pub fn combine(&mut self, ty: Ty, args: &[ExprId], span: Span) -> Result<ExprId, String> {
        let fits = match (ty, args) {
            (Ty::Texture(sampled), &[texture, sampler]) => {
                let mut separate = sampled;
                (separate.usage, separate.is_shadow) = (Usage::Separate, false);
                self.tree[texture].ty == Ty::Texture(separate) && matches!(self.tree[sampler].ty, Ty::Sampler)
            }
            _ => false,
        };
        if !fits {
            return Err("is made from a texture of its shape and a sampler".to_owned());
        }
        let is_buffer = matches!(ty, Ty::Texture(texture) if texture.dim() == Dim::Buffer);
        let id = match is_buffer && self.module.version.0 >= 6 {
            true => self.apply(Operation::Convert, ty, &args[..1], span),
            false => self.apply(Operation::Op(Op::SampledImage), ty, args, span),
        };
        self.tree[id].precision = self.tree[args[0]].precision;
        Ok(id)
    }
}
