//! What invocations do together: atomics, barriers and subgroup arithmetic.

use crate::Feature;
use crate::bits::refuse_width;
use crate::dialect::Glsl;
use crate::texture::texel_lanes;
use hachure_ir::grammar::semantics;
use hachure_ir::{ExecutionModel, GroupOperation, Inst, Op, Scalar, Scope, StorageClass, TypeId, Value};
use hachure_text::Prec;
use hachure_text::Printer;

/// The end of an atomic function's name, and the operand that the operation implies, if it does.
fn atomic_function(op: Op) -> Option<(&'static str, Option<u64>)> {
    Some(match op {
        Op::AtomicLoad => ("Add", Some(0)),
        Op::AtomicIIncrement => ("Add", Some(1)),
        Op::AtomicIDecrement => ("Add", Some(u64::MAX)),
        Op::AtomicIAdd | Op::AtomicISub | Op::AtomicFAddEXT => ("Add", None),
        Op::AtomicStore | Op::AtomicExchange => ("Exchange", None),
        Op::AtomicCompareExchange => ("CompSwap", None),
        Op::AtomicSMin | Op::AtomicUMin => ("Min", None),
        Op::AtomicSMax | Op::AtomicUMax => ("Max", None),
        Op::AtomicAnd => ("And", None),
        Op::AtomicOr => ("Or", None),
        Op::AtomicXor => ("Xor", None),
        _ => return None,
    })
}

/// The end of a group function's name, and the letter of its operand's sign.
#[rustfmt::skip]
fn group_function(op: Op) -> Option<(&'static str, u8)> {
    use Op::*;
    Some(match op {
        GroupNonUniformIAdd | GroupNonUniformFAdd => ("Add", b'.'),
        GroupNonUniformIMul | GroupNonUniformFMul => ("Mul", b'.'),
        GroupNonUniformFMin => ("Min", b'.'), GroupNonUniformSMin => ("Min", b's'), GroupNonUniformUMin => ("Min", b'u'),
        GroupNonUniformFMax => ("Max", b'.'), GroupNonUniformSMax => ("Max", b's'), GroupNonUniformUMax => ("Max", b'u'),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => ("And", b'.'),
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => ("Or", b'.'),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => ("Xor", b'.'),
        _ => return None,
    })
}

#[rustfmt::skip]
fn amd_group_function(op: Op) -> Option<(&'static str, u8)> {
    use Op::*;
    Some(match op {
        GroupIAddNonUniformAMD | GroupFAddNonUniformAMD => ("add", b'.'),
        GroupFMinNonUniformAMD => ("min", b'.'), GroupSMinNonUniformAMD => ("min", b's'), GroupUMinNonUniformAMD => ("min", b'u'),
        GroupFMaxNonUniformAMD => ("max", b'.'), GroupSMaxNonUniformAMD => ("max", b's'), GroupUMaxNonUniformAMD => ("max", b'u'),
        _ => return None,
    })
}

impl Glsl<'_> {
    pub fn atomic(&self, p: &mut Printer<'_>, inst: Inst<'_>, min: Prec) {
        let pointer = inst.args[0];
        let (Some((class, ty)), Some((function, implied))) =
            (p.module.types.as_pointer(p.type_of(pointer)), atomic_function(inst.op))
        else {
            return p.refuse(inst.op);
        };
        let Some(scalar) = ty.scalar().filter(|_| ty.is_scalar()) else { return p.refuse("atomics on vectors") };
        let wrong_sign =
            if ty.is_signed() { [Op::AtomicUMin, Op::AtomicUMax] } else { [Op::AtomicSMin, Op::AtomicSMax] };
        if wrong_sign.contains(&inst.op) {
            p.refuse(format_args!("{} on a variable of the other signedness", inst.op));
        }
        match class {
            StorageClass::AtomicCounter => return self.counter_operation(p, inst, function, min),
            StorageClass::Image => self.texel_operation(p, pointer, function),
            _ => {
                p.put("atomic");
                p.put(function);
                p.put("(");
                p.place(pointer);
            }
        }
        match scalar.bits() {
            32 => {}
            64 => self.require(p, Feature::Int64Atomics),
            _ => refuse_width(p, inst, ty),
        }
        if scalar.is_float() && (class, function) != (StorageClass::Image, "Exchange") {
            self.require(p, Feature::FloatAtomics);
        }
        match implied {
            Some(bits) => {
                p.put(", ");
                p.literal(scalar, bits & scalar.mask(), Prec::Lowest);
            }
            None => self.atomic_operands(p, inst, ty, inst.op == Op::AtomicISub),
        }
        p.put(")");
    }

    fn atomic_operands(&self, p: &mut Printer<'_>, inst: Inst<'_>, ty: TypeId, is_negated: bool) {
        // After the pointer, the scope and the semantics come the value and then the comparator, which GLSL wants first.
        let first = if inst.op == Op::AtomicCompareExchange { 4 } else { 3 };
        for &operand in inst.args[first..].iter().rev() {
            p.put(if is_negated { ", -" } else { ", " });
            p.operand_as(operand, ty, if is_negated { Prec::Postfix } else { Prec::Lowest });
        }
    }

    fn texel_operation(&self, p: &mut Printer<'_>, mut pointer: Value, function: &str) {
        while let Some(copy) = p.body.def(pointer).filter(|inst| inst.op == Op::CopyObject) {
            pointer = copy.args[0];
        }
        let texel = p.body.def(pointer).filter(|inst| inst.op == Op::ImageTexelPointer);
        let image_of =
            |texel: Inst<'_>| p.module.types.as_image(p.module.types.as_pointer(p.type_of(texel.args[0]))?.1);
        let (Some(texel), Some(image)) = (texel, texel.and_then(image_of)) else {
            return p.refuse("a pointer to a texel that is passed on");
        };
        self.require(p, Feature::ImageAtomics);
        p.put("imageAtomic");
        p.put(function);
        p.put("(");
        p.place(texel.args[0]);
        p.put(", ");
        self.first_lanes(p, texel.args[1], Scalar::I32, texel_lanes(&image));
        if image.multisampled {
            p.put(", ");
            self.first_lanes(p, texel.args[2], Scalar::I32, 1);
        }
    }

    fn counter_operation(&self, p: &mut Printer<'_>, inst: Inst<'_>, function: &str, min: Prec) {
        // GLSL's decrement gives the new value, and SPIR-V's the old one.
        let is_open = inst.op == Op::AtomicIDecrement && p.open(Prec::Sum, min);
        let is_plain = matches!(inst.op, Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement);
        p.put("atomicCounter");
        p.put(match inst.op {
            Op::AtomicLoad => "",
            Op::AtomicIIncrement => "Increment",
            Op::AtomicIDecrement => "Decrement",
            Op::AtomicISub => "Subtract",
            _ => function,
        });
        if !is_plain {
            self.require(p, Feature::AtomicCounterOps);
            self.arb_suffix(p, Feature::AtomicCounterOps);
        }
        p.put("(");
        p.place(inst.args[0]);
        if !is_plain {
            self.atomic_operands(p, inst, TypeId::U32, false);
        }
        p.put(if inst.op == Op::AtomicIDecrement { ") + 1u" } else { ")" });
        p.close(is_open);
    }

    pub fn barrier(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let mut known = inst.args.iter().rev().map(|&operand| p.module.consts.as_u32(operand));
        let (Some(Some(bits)), Some(Some(memory))) = (known.next(), known.next()) else {
            return p.refuse("a barrier whose scope or semantics can be specialized");
        };
        let execution = known.next().flatten().map(Scope);
        if Scope(memory) == Scope::Subgroup && execution.is_none_or(|scope| scope == Scope::Subgroup) {
            self.require(p, Feature::Subgroups);
            return p.line(if execution.is_some() { "subgroupBarrier();" } else { "subgroupMemoryBarrier();" });
        }
        let is_compute = p.entry.model == ExecutionModel::GLCompute;
        // Desktop's `barrier` orders shared memory by itself. The first ES 3.10 drivers' did not.
        let has_shared = is_compute && (self.target.es || execution.is_none());
        let fences = [
            (semantics::UNIFORM_MEMORY, "memoryBarrierBuffer();", true),
            (semantics::IMAGE_MEMORY, "memoryBarrierImage();", true),
            (semantics::WORKGROUP_MEMORY, "memoryBarrierShared();", has_shared),
            (semantics::ATOMIC_COUNTER_MEMORY, "memoryBarrierAtomicCounter();", true),
        ];
        let mut wanted = fences.iter().filter(|&&(bit, _, applies)| applies && bits & bit != 0);
        if let Some(&(_, fence, _)) = wanted.next() {
            self.require(p, Feature::StorageBuffers);
            match wanted.next() {
                None => p.line(fence),
                Some(_) if is_compute && Scope(memory) == Scope::Workgroup => p.line("groupMemoryBarrier();"),
                Some(_) => {
                    self.require(p, Feature::StorageImages);
                    p.line("memoryBarrier();");
                }
            }
        }
        match execution {
            Some(Scope::Subgroup) => {
                self.require(p, Feature::Subgroups);
                p.line("subgroupBarrier();");
            }
            Some(_) => p.line("barrier();"),
            None => {}
        }
    }

    /// The last resort for an instruction: an operation of a subgroup whose name depends on an operand.
    pub fn group_operation(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let kind = GroupOperation(inst.args.get(1).and_then(|operand| operand.as_literal()).unwrap_or(u32::MAX));
        let scan = ["", "Inclusive", "Exclusive", "Clustered"].get(kind.0 as usize).copied();
        let (feature, name, signature) = match (inst.op, scan, group_function(inst.op), amd_group_function(inst.op)) {
            (_, Some(scan), Some((function, sign)), _) => {
                let is_clustered = kind == GroupOperation::ClusteredReduce;
                let feature = if is_clustered { Feature::SubgroupClustered } else { Feature::SubgroupArithmetic };
                (feature, format!("subgroup{scan}{function}"), [sign, b'-', b'-', sign, b'w'])
            }
            (_, Some(scan), _, Some((function, sign))) => {
                let suffix = if scan.is_empty() { "" } else { "Scan" };
                (
                    Feature::AmdBallot,
                    format!("{function}Invocations{scan}{suffix}NonUniformAMD"),
                    [sign, b'-', b'-', sign, 0],
                )
            }
            (Op::GroupNonUniformBallotBitCount, Some(scan), ..) => {
                (Feature::SubgroupBallot, format!("subgroupBallot{scan}BitCount"), *b"w--w-")
            }
            (Op::GroupNonUniformQuadSwap, ..) => {
                let direction = p.module.consts.as_u32(inst.args[2]).unwrap_or(0).min(2) as usize;
                let name = format!("subgroupQuadSwap{}", ["Horizontal", "Vertical", "Diagonal"][direction]);
                (Feature::SubgroupQuad, name, *b".-.--")
            }
            (Op::ReadClockKHR, ..) => {
                let width = if inst.ty.is_vector() { "2x32" } else { "" };
                self.require_scalar(p, inst.ty.scalar().unwrap_or(Scalar::U32));
                match p.module.consts.as_u32(inst.args[0]).map(Scope) {
                    Some(Scope::Subgroup) => (Feature::Clock, format!("clock{width}ARB"), *b"u----"),
                    _ => (Feature::RealtimeClock, format!("clockRealtime{width}EXT"), *b"u----"),
                }
            }
            (Op::SubgroupBallotKHR, ..) => return self.arb_ballot(p, inst),
            (op, ..) => return p.refuse(op),
        };
        self.require(p, feature);
        self.require_subgroup_type(p, inst);
        p.call(&name, &signature, inst);
    }

    /// Subgroup functions take each type of 8, 16 or 64 bits, apart from doubles, only by a further extension.
    pub fn require_subgroup_type(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        if !(Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&inst.op) {
            return;
        }
        let ty = if inst.op == Op::GroupNonUniformAllEqual { p.type_of(inst.args[1]) } else { inst.ty };
        let Some(scalar) = ty.scalar() else { return };
        self.require_scalar(p, scalar);
        self.require(
            p,
            match scalar {
                Scalar::F16 => Feature::SubgroupFloat16,
                Scalar::I8 | Scalar::U8 => Feature::SubgroupInt8,
                Scalar::I16 | Scalar::U16 => Feature::SubgroupInt16,
                Scalar::I64 | Scalar::U64 => Feature::SubgroupInt64,
                _ => return,
            },
        );
    }

    fn arb_ballot(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        self.require(p, Feature::Ballot);
        self.require(p, Feature::Int64);
        p.type_name(inst.ty);
        p.put("(unpackUint2x32(ballotARB(");
        p.expression(inst.args[0], Prec::Lowest);
        p.put(")), 0u, 0u)");
    }
}
