//! Atomics, coherent memory, barriers and SIMD groups.

use crate::dialect::Msl;
use crate::target::Feature;
use hachure_ir::grammar::semantics;
use hachure_ir::view::{Atomic, Barrier, Group, TexelPointer};
use hachure_ir::{ExecutionModel, Inst, Op, Scalar, Scope, TypeId, Value};
use hachure_passes::legalize::barriers::{BUFFERS, ordered_by};
use hachure_passes::legalize::query::trace;
use hachure_text::spelling::{Reductions, reduction};
use hachure_text::{Prec, Printer};

const REDUCTIONS: Reductions = [
    &["simd_sum", "simd_prefix_inclusive_sum", "simd_prefix_exclusive_sum"],
    &["simd_product", "simd_prefix_inclusive_product", "simd_prefix_exclusive_product"],
    &["simd_min"],
    &["simd_max"],
    &["simd_and"],
    &["simd_or"],
    &["simd_xor"],
];

fn pointee(p: &Printer<'_>, pointer: Value) -> TypeId {
    p.module.types.as_pointer(p.type_of(pointer)).map_or(TypeId::VOID, |(_, pointee)| pointee)
}

impl Msl<'_> {
    /// Prints a pointer to a scalar, as one of another kind. No lane has an address, so that of its vector is stepped.
    fn recast_address(&self, p: &mut Printer<'_>, pointer: Value, [qualifier, kind]: [&str; 2]) {
        let (root, indices) = trace(p.body, pointer);
        let Some(id) = root.as_global() else { return p.refuse("an atomic operation on a local variable") };
        let part = |ty, &index: &Value| p.module.types.part(ty, p.module.consts.as_u32(index).unwrap_or(0));
        let parent = |outer: &[Value]| outer.iter().try_fold(p.module[id].ty, part);
        let lane = indices.split_last().filter(|(_, outer)| parent(outer).is_some_and(TypeId::is_vector));
        p.put(if lane.is_some() { "((" } else { "(" });
        p.put(qualifier);
        self.address_space(p, id);
        p.put(kind);
        p.type_name(pointee(p, pointer));
        p.put("*)&");
        p.path(root, lane.map_or(&indices, |(_, outer)| outer));
        if let Some((&lane, _)) = lane {
            p.put(" + ");
            p.expression(lane, Prec::Product);
            p.put(")");
        }
    }

    /// Whether a pointer points into a buffer in which other invocations' writes must show.
    pub fn is_volatile(&self, p: &Printer<'_>, pointer: Value) -> bool {
        p.body.root(pointer).as_global().is_some_and(|id| self.lowered.coherent.binary_search(&id).is_ok())
    }

    /// Prints such a place, and says whether this is one.
    pub fn volatile_place(&self, p: &mut Printer<'_>, pointer: Value) -> bool {
        let is_volatile = self.is_volatile(p, pointer);
        if is_volatile {
            p.put("(*");
            self.recast_address(p, pointer, ["volatile ", ""]);
            p.put(")");
        }
        is_volatile
    }

    /// Prints an atomic function up to its first value, and says whether it is an image's, whose values are texels.
    fn open_atomic(&self, p: &mut Printer<'_>, name: &str, pointer: Value) -> bool {
        if !pointee(p, pointer).is_int() || pointee(p, pointer).bits() != 32 {
            p.refuse("this atomic operation on anything but an integer of 32 bits");
        }
        let texel = p.body.def(pointer).filter(|inst| inst.op == Op::ImageTexelPointer);
        if let Some(TexelPointer { image, coordinate, .. }) = texel.map(|inst| TexelPointer::unpack(inst.args)) {
            self.require(p, Feature::TEXTURE_ATOMICS);
            p.place(image);
            p.put(".atomic_");
            p.put(name);
            p.put("(");
            if let Some(image) = p.module.types.as_image(pointee(p, image)) {
                crate::texture::texel_address(p, coordinate, &image);
            }
        } else {
            p.put("atomic_");
            p.put(name);
            p.put("_explicit(");
            self.recast_address(p, pointer, ["", "atomic_"]);
        }
        texel.is_some()
    }

    pub fn atomic(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let name = match inst.op {
            Op::AtomicLoad => "load",
            Op::AtomicStore => "store",
            Op::AtomicExchange => "exchange",
            Op::AtomicIAdd => "fetch_add",
            Op::AtomicISub => "fetch_sub",
            Op::AtomicSMin | Op::AtomicUMin => "fetch_min",
            Op::AtomicSMax | Op::AtomicUMax => "fetch_max",
            Op::AtomicAnd => "fetch_and",
            Op::AtomicOr => "fetch_or",
            Op::AtomicXor => "fetch_xor",
            op => return p.refuse(op),
        };
        let Atomic { pointer, value, .. } = Atomic::unpack(inst.args);
        let is_texel = self.open_atomic(p, name, pointer);
        if let Some(value) = value {
            p.put(", ");
            p.operand_as(value, p.type_of(value).with_lanes(if is_texel { 4 } else { 1 }), Prec::Lowest);
        }
        p.put(match is_texel {
            false => ", memory_order_relaxed)",
            true if inst.op == Op::AtomicStore => ")",
            true => ").x",
        });
    }

    /// The exchange may fail for no reason, so it is tried until it succeeds or finds another value.
    pub fn compare_exchange(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let Atomic { pointer, value: Some(value), comparison: Some(comparison), .. } = Atomic::unpack(inst.args) else {
            return;
        };
        let is_texel = p.body.def(pointer).is_some_and(|inst| inst.op == Op::ImageTexelPointer);
        let (ty, lane) = if is_texel { (inst.ty.with_lanes(4), ".x") } else { (inst.ty, "") };
        let (expected, value, found) = (p.hold(comparison.comparator), p.hold(value), p.names.temporary());
        p.begin_line();
        p.variable(ty, inst.flags, found, hachure_text::Initial::Follows);
        p.name(expected);
        p.put(";\n");
        p.begin_line();
        p.put("while (!");
        self.open_atomic(p, "compare_exchange_weak", pointer);
        for (text, name) in [
            (", &", found),
            (", ", value),
            (if is_texel { ") && " } else { ", memory_order_relaxed, memory_order_relaxed) && " }, found),
        ] {
            p.put(text);
            p.name(name);
        }
        p.put(lane);
        p.put(" == ");
        p.name(expected);
        p.put(") {}\n");
        if p.is_used(inst) {
            p.begin_line();
            p.define(inst);
            p.name(found);
            p.put(lane);
            p.put(";\n");
        }
    }

    pub fn barrier(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let (Barrier { execution_scope, .. }, kinds) = (Barrier::unpack(inst.args), ordered_by(p.module, inst));
        p.begin_line();
        match execution_scope.map(|scope| p.module.consts.as_u32(scope) == Some(Scope::Subgroup.0)) {
            None => {
                self.require(p, Feature::FENCES);
                p.put("atomic_thread_fence(");
            }
            Some(true) => {
                self.require(p, Feature::SIMD_GROUPS);
                p.put("simdgroup_barrier(");
            }
            Some(false) if p.entry.model != ExecutionModel::GLCompute => p.refuse("a barrier outside a compute shader"),
            Some(false) => p.put("threadgroup_barrier("),
        }
        let flags =
            [(semantics::WORKGROUP_MEMORY, "threadgroup"), (BUFFERS, "device"), (semantics::IMAGE_MEMORY, "texture")];
        for (index, (_, name)) in flags.iter().filter(|(bits, _)| kinds & bits != 0).enumerate() {
            p.put(if index > 0 { " | mem_flags::mem_" } else { "mem_flags::mem_" });
            p.put(name);
        }
        p.put(if kinds == 0 { "mem_flags::mem_none" } else { "" });
        p.put(if execution_scope.is_some() { ");\n" } else { ", memory_order_seq_cst, thread_scope_device);\n" });
    }

    pub fn group_operation(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        use Op::*;
        let is_quad = matches!(inst.op, GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap);
        self.require(p, if is_quad { Feature::QUADS } else { Feature::SIMD_GROUPS });
        if p.entry.model == ExecutionModel::Vertex || inst.ty.scalar().map(Scalar::bits) == Some(64) {
            p.refuse("SIMD groups in a vertex shader, or for numbers of 64 bits");
        }
        let Group { operation, rest, .. } = Group::unpack(inst.op, inst.args);
        let (form, signature): (_, &[u8]) = match inst.op {
            GroupNonUniformElect => ("simd_is_first()", b"."),
            GroupNonUniformAll => ("simd_all($1)", b"..."),
            GroupNonUniformAny => ("simd_any($1)", b"..."),
            GroupNonUniformBallot => ("uint4(as_type<uint2>(simd_vote::vote_t(simd_ballot($1))), 0u, 0u)", b"w.."),
            GroupNonUniformBroadcastFirst => ("simd_broadcast_first($1)", b"..."),
            GroupNonUniformBroadcast => ("simd_broadcast($1, $2)", b"...h"),
            GroupNonUniformShuffle => ("simd_shuffle($1, $2)", b"...h"),
            GroupNonUniformShuffleXor => ("simd_shuffle_xor($1, $2)", b"...h"),
            GroupNonUniformShuffleUp => ("simd_shuffle_up($1, $2)", b"...h"),
            GroupNonUniformShuffleDown => ("simd_shuffle_down($1, $2)", b"...h"),
            GroupNonUniformQuadBroadcast => ("quad_broadcast($1, $2)", b"...h"),
            GroupNonUniformQuadSwap if let Some(direction @ 0..3) = p.module.consts.as_u32(rest[0]) => (
                ["quad_shuffle_xor($1, 1)", "quad_shuffle_xor($1, 2)", "quad_shuffle_xor($1, 3)"][direction as usize],
                b"...",
            ),
            op => match operation.and_then(|operation| reduction(&REDUCTIONS, op, operation)) {
                Some((name, signature)) => return p.call(name, signature, inst),
                None => return p.refuse(format_args!("this form of {op}")),
            },
        };
        p.form(form, signature, inst);
    }
}
