//! Buffer references: pointers into memory that the host names by its address.

use super::Glsl;
use super::spirv_version::{Late, require_version};
use crate::Span;
use crate::builtin::{Builtin, Call};
use crate::diagnostic::error;
use crate::feature::Feature;
use crate::language::{Block, ForeignUse};
use crate::lower::{Maker, Setting};
use crate::names::Name;
use crate::parse::{Binding, Parser};
use crate::qualifier::Key;
use crate::tree::{ExprId, ExprKind, Facts, Operator, Storage, Traits, VarId, Variable};
use crate::ty::{Length, Ty};
use hachure_ir::layout::align_up;
use hachure_ir::{Builder, Op, Scalar, StorageClass, Type, TypeId, Value};

const ADDRESS: Ty = Ty::vector(Scalar::U64, 1);
const DISTANCE: Ty = Ty::vector(Scalar::I64, 1);

/// One type of reference.
#[derive(Clone, Debug)]
pub struct Reference {
    pub name: String,
    span: Span,
    /// What its address is a multiple of.
    pub align: u32,
    /// Once its block is known: the variable that stands for all that it points to, and the distance between two.
    target: Option<(VarId, u32)>,
}

static CAST: Builtin = Builtin::code(cast);

fn cast(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let op = match (b.type_of(call.args[0]), call.result) {
        (from, to) if from == to => return call.args[0],
        (from, _) if from.is_scalar() => Op::ConvertUToPtr,
        (_, to) if to.is_scalar() => Op::ConvertPtrToU,
        _ => Op::Bitcast,
    };
    b.emit(op, call.result, call.args)
}

fn pointer_to(pointee: TypeId) -> Type {
    Type::Pointer { class: StorageClass::PhysicalStorageBuffer, pointee, stride: 0 }
}

impl Glsl<'_> {
    fn reference_of(&self, ty: Ty) -> Option<Reference> {
        let Ty::Foreign(id) = ty else { return None };
        self.stage.references.borrow().get(&id).cloned()
    }

    /// Takes a `buffer_reference` block: first its name alone, and later with its members.
    pub(super) fn declare_reference(&self, p: &mut Parser<'_>, block: Block, storage: Storage) {
        match p.scopes.get(block.name) {
            _ if storage != Storage::Buffer => _ = error!(p, block.span, "`buffer_reference` is for a `buffer` block"),
            _ if !p.has(Feature::Vulkan) => _ = error!(p, block.span, "only Vulkan has buffer references"),
            Binding::Type(Ty::Foreign(id)) if !block.members.is_empty() => self.define_reference(p, id, block),
            Binding::Type(Ty::Foreign(_)) => {}
            _ => {
                let (id, name, span) = (p.module.types.reserve(pointer_to(TypeId::VOID)), block.name, block.span);
                let reference = Reference { name: p.names[name].to_owned(), span, align: 16, target: None };
                self.stage.references.borrow_mut().insert(id, reference);
                p.module.physical_addressing = true;
                p.declare(name, Binding::Type(Ty::Foreign(id)), span);
            }
        }
    }

    fn define_reference(&self, p: &mut Parser<'_>, id: TypeId, mut block: Block) {
        let (span, errors) = (block.span, p.report.errors);
        let align = block.qualifiers.layout.get(Key::ReferenceAlign).unwrap_or(16);
        [Key::Reference, Key::ReferenceAlign].into_iter().for_each(|key| block.qualifiers.layout.remove(key));
        self.check_memory_block(p, &mut block, Storage::Buffer);
        let ty = p.block_type(&mut block, Storage::Buffer);
        require_version(p.module, Late::ReferenceInstances, |_| block.instance.map(|_| span.into()));
        let is_open = |ty| matches!(p.parts_of(ty), Some((_, Length::Open(_))));
        if self.reference_of(Ty::Foreign(id)).is_none_or(|old| old.target.is_some()) {
            error!(p, span, "the buffer reference `{}` is already defined", &p.names[block.name]);
        } else if !align.is_power_of_two() {
            error!(p, span, "an alignment must be a power of two");
        } else if p.tree.types.members(ty).iter().any(|member| is_open(member.ty)) {
            error!(p, span, "only the last member of a buffer reference can be an array without a length");
        }
        if p.report.errors > errors {
            return;
        }
        let mut maker = Maker { cache: p.types, module: p.module, types: &p.tree.types, names: p.names };
        let setting = Setting::default().within(&block.qualifiers);
        let (pointee, end) = (maker.make(ty, setting).0, maker.end_of(ty, setting));
        p.module.types.define(id, pointer_to(pointee));
        // An instance is an ordinary buffer of the same layout.
        if let Some((name, span)) = block.instance {
            let ty = p.array_of(ty, &block.lengths, span);
            p.declare_variable(Variable::new(name, ty, Storage::Buffer, block.qualifiers.clone(), span));
        }
        let memory = Variable {
            facts: Facts::IMPLICIT,
            ..Variable::new(block.name, ty, Storage::Buffer, block.qualifiers, span)
        };
        let target = Some((p.tree.add_variable(memory), align_up(end, align)));
        self.stage.references.borrow_mut().entry(id).and_modify(|each| (each.align, each.target) = (align, target));
    }

    /// Reports the references that were named and never given a block.
    pub(super) fn check_references(&self, p: &mut Parser<'_>) {
        let references = self.stage.references.borrow();
        let first = references.values().filter(|each| each.target.is_none()).min_by_key(|each| each.span.start);
        if let Some(Reference { name, span, .. }) = first.filter(|_| p.report.errors == 0) {
            error!(p, *span, "the buffer reference `{name}` is declared, but never defined");
        }
    }

    pub(super) fn reference_member(&self, p: &mut Parser<'_>, base: ExprId, name: Name, span: Span) -> Option<ExprId> {
        let (memory, _) = self.reference_of(p.tree[base].ty)?.target?;
        let block = p.node(ExprKind::Pointee(memory, base), p.tree[memory].ty, span, &[base], Traits::EFFECT);
        Some(p.field(block, name, span))
    }

    pub(super) fn use_reference(&self, p: &mut Parser<'_>, usage: ForeignUse<'_>, span: Span) -> Option<ExprId> {
        match usage {
            ForeignUse::Construct(to, &[value]) => {
                let from = p.tree[value].ty;
                let is_address =
                    |ty: Ty| ty == ADDRESS || ty == Ty::vector(Scalar::U32, 2) || self.reference_of(ty).is_some();
                (is_address(from) && is_address(to)).then(|| p.call_code(&CAST, to, &[value], span))
            }
            ForeignUse::Index(base, count) => self.advance(p, Operator::Add, base, count, span),
            ForeignUse::Binary(Operator::Subtract, left, right) if p.tree[right].ty == p.tree[left].ty => {
                let stride = self.stride(p, left, span)?;
                let [left, right] = [left, right].map(|each| address_of(p, each, span));
                let bytes = p.binary(Operator::Subtract, left, right);
                Some(p.binary(Operator::Divide, bytes, stride))
            }
            ForeignUse::Binary(Operator::Add, count, base) if p.tree[base].ty.is_foreign() && !p.has_effect(count) => {
                self.advance(p, Operator::Add, base, count, span)
            }
            ForeignUse::Binary(operator @ (Operator::Add | Operator::Subtract), base, count) => {
                self.advance(p, operator, base, count, span)
            }
            _ => None,
        }
    }

    /// The distance in bytes between what a reference points to and the next of its kind.
    fn stride(&self, p: &mut Parser<'_>, reference: ExprId, span: Span) -> Option<ExprId> {
        let (memory, stride) = self.reference_of(p.tree[reference].ty)?.target?;
        let is_sized = p.is_value(p.tree[memory].ty);
        p.require(Feature::ReferenceMath, span, "arithmetic on a buffer reference");
        is_sized.then(|| p.number_of(DISTANCE, stride.into(), span))
    }

    fn advance(
        &self,
        p: &mut Parser<'_>,
        operator: Operator,
        base: ExprId,
        count: ExprId,
        span: Span,
    ) -> Option<ExprId> {
        let id = p.tree[count].ty.id();
        let stride = self.stride(p, base, span).filter(|_| id.is_int() && id.is_scalar())?;
        let (start, count) = (address_of(p, base, span), p.convert(count, DISTANCE));
        let bytes = p.binary(Operator::Multiply, count, stride);
        let end = p.binary(operator, start, bytes);
        let end = p.convert(end, ADDRESS);
        Some(p.call_code(&CAST, p.tree[base].ty, &[end], span))
    }
}

/// The address in a reference, as a signed number.
fn address_of(p: &mut Parser<'_>, reference: ExprId, span: Span) -> ExprId {
    let address = p.call_code(&CAST, ADDRESS, &[reference], span);
    p.convert(address, DISTANCE)
}
