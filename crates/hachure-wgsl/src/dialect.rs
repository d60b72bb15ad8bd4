//! WGSL as the printer sees it, and the record of what the text needs.

use crate::lower::Lowered;
use crate::{Target, spelling, stage};
use hachure_ir::{
    Body, ExecutionModel, Flags, FuncId, GlobalId, Inst, Module, Op, OpSet, Result, Scalar, StorageClass, Struct,
    TypeId, Value,
};
use hachure_passes::legalize::packing::Packing;
use hachure_passes::legalize::shapes::is_image_use;
use hachure_passes::legalize::stored::is_atomic;
use hachure_text::spelling::Spelling;
use hachure_text::{Aggregates, Cases, Counts, Dialect, FinalReturn, Name, Prec, Printer, Syntax, Writer, Zeroed};
use std::cell::Cell;

static SYNTAX: Syntax = Syntax {
    has_let: true,
    zeroed: Zeroed::None,
    final_return: FinalReturn::UnlessPlain,
    has_ternary: false,
    is_lazy: true,
    has_continuing: true,
    may_step_after_break: false,
    has_swizzled_stores: false,
    has_splat_constructors: true,
    has_loose_constructors: false,
    casts_booleans: true,
    has_strict_operators: true,
    counts: Counts::Unsigned,
    aggregates: Aggregates::Calls,
    cases: Cases::EndAlone,
    block: ["switch 0 { default: {", "} }"],
    constant: "const ",
    computed_constant: "override ",
    discard: "discard",
};

bitflags::bitflags! {
    /// What must stand at the top of the text.
    #[derive(Clone, Copy, Default)]
    pub(crate) struct Needs: u8 {
        const F16 = 1;
        const CLIP_DISTANCES = 1 << 1;
        const DUAL_SOURCES = 1 << 2;
        const PRIMITIVE_INDEX = 1 << 3;
        const SUBGROUPS = 1 << 4;
        const DERIVATIVES = 1 << 5;
        const FROM_BITS = 1 << 6;
    }
}

const HEADERS: [(Needs, &str); 7] = [
    (Needs::F16, "enable f16;\n"),
    (Needs::CLIP_DISTANCES, "enable clip_distances;\n"),
    (Needs::DUAL_SOURCES, "enable dual_source_blending;\n"),
    (Needs::PRIMITIVE_INDEX, "enable primitive_index;\n"),
    (Needs::SUBGROUPS, "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n"),
    (Needs::DERIVATIVES, "diagnostic(off, derivative_uniformity);\n"),
    (Needs::FROM_BITS, "\nfn float_from_bits(bits: u32) -> f32 {\n    return bitcast<f32>(bits);\n}\n"),
];

/// The dialect. Its methods are spread over this crate's modules, by what they print.
pub(crate) struct Wgsl<'a> {
    pub target: Target,
    pub lowered: &'a Lowered,
    pub has_outputs: bool,
    needs: Cell<Needs>,
}

pub(crate) fn print(
    writer: &mut Writer,
    module: &Module,
    target: Target,
    lowered: &Lowered,
    functions: &[FuncId],
) -> Result<String> {
    let wgsl = Wgsl {
        target,
        lowered,
        has_outputs: hachure_text::has_interface(module, StorageClass::Output),
        needs: Cell::default(),
    };
    let mut p = Printer::new(module, &wgsl, writer);
    if module.has_any(&OpSet::DERIVATIVES) {
        wgsl.need(Needs::DERIVATIVES);
        if p.entry.model != ExecutionModel::Fragment {
            p.refuse("derivatives outside a fragment shader");
        }
    }
    let header = |p: &mut Printer<'_>| {
        HEADERS.iter().filter(|(needs, _)| wgsl.needs.get().contains(*needs)).for_each(|(_, text)| p.put(text));
    };
    p.print(functions, &header, &|p| {
        p.section(|p| wgsl.globals(p));
        p.section(|p| wgsl.output_struct(p));
    })
}

impl Wgsl<'_> {
    #[inline]
    pub fn need(&self, needs: Needs) {
        self.needs.set(self.needs.get() | needs);
    }

    pub fn need_subgroups(&self, p: &mut Printer<'_>) {
        self.need(Needs::SUBGROUPS);
        if !self.target.has_subgroups {
            p.refuse("subgroups, which not every browser has, unless they are allowed, as with --wgsl-subgroups");
        }
    }

    fn bitcast(&self, p: &mut Printer<'_>, inst: Inst<'_>, min: Prec) {
        if inst.ty.is_int() && p.type_of(inst.args[0]).is_int() {
            return p.operand_as(inst.args[0], inst.ty, min);
        }
        p.put("bitcast<");
        p.type_name(inst.ty);
        p.put(">(");
        p.expression(inst.args[0], Prec::Lowest);
        p.put(")");
    }

    fn array_length(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let block = p.module.types.as_pointer(p.type_of(inst.args[0])).map_or(TypeId::VOID, |(_, block)| block);
        let (is_cast, _) = p.open_cast(TypeId::U32, inst.ty, Prec::Lowest);
        p.put("arrayLength(");
        p.address(inst.args[0]);
        p.selector(block, inst.args[1].literal());
        p.put(")");
        p.close(is_cast);
    }
}

impl std::fmt::Display for Wgsl<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("WGSL")
    }
}

impl Dialect for Wgsl<'_> {
    fn syntax(&self) -> &'static Syntax {
        &SYNTAX
    }

    fn spelling(&self, inst: Inst<'_>) -> Option<Spelling> {
        spelling::spelling(inst)
    }

    fn is_statement(&self, op: Op) -> bool {
        op == Op::AtomicCompareExchange
    }

    fn repeats_operands(&self, module: &Module, body: &Body, inst: Inst<'_>) -> bool {
        inst.op.is_image_access()
            && module.types.as_image(module.type_of(body, inst.args[0])).is_some_and(|it| it.arrayed)
    }

    fn type_name(&self, p: &mut Printer<'_>, ty: TypeId) {
        self.whole_name(p, ty);
    }

    fn declarator(&self, p: &mut Printer<'_>, ty: TypeId, _: Flags, name: Name) {
        p.name(name);
        p.put(": ");
        self.whole_name(p, ty);
    }

    fn literal(&self, p: &mut Printer<'_>, scalar: Scalar, bits: u64) {
        self.scalar_literal(p, scalar, bits);
    }

    fn zero(&self, p: &mut Printer<'_>, ty: TypeId, _: Prec) {
        self.whole_name(p, ty);
        p.put("()");
    }

    fn fillers(&self, module: &Module, definition: &Struct) -> Vec<(usize, String)> {
        // Only a gap at the start is a member.
        let first = Packing::Aligned.gaps(module, definition).next();
        Vec::from_iter(first.filter(|&gap| gap > 0).map(|_| (0, "0".to_owned())))
    }

    fn operation(&self, p: &mut Printer<'_>, inst: Inst<'_>, min: Prec) {
        match inst.op {
            Op::Bitcast => self.bitcast(p, inst, min),
            Op::Select => p.form("select($2, $1, $0)", b"....", inst),
            Op::ArrayLength => self.array_length(p, inst),
            op if is_image_use(op) => self.image_use(p, inst),
            op if op.is_atomic() => self.atomic(p, inst),
            op if op.is_group_operation() => self.group_operation(p, inst),
            op => p.refuse(op),
        }
    }

    fn statement(&self, p: &mut Printer<'_>, inst: Inst<'_>) -> bool {
        match inst.op {
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(p, inst),
            Op::AtomicCompareExchange => self.compare_exchange(p, inst),
            _ => return false,
        }
        true
    }

    fn global_place(&self, p: &mut Printer<'_>, id: GlobalId, indices: &[Value]) {
        stage::place(p, id, indices);
    }

    fn native_type(&self, p: &Printer<'_>, pointer: Value, ty: TypeId) -> TypeId {
        p.with_unsigned_built_ins(pointer, ty)
    }

    fn load(&self, p: &mut Printer<'_>, pointer: Value, ty: TypeId) {
        if self.lowered.vote.is_none_or(|vote| pointer != vote.into()) {
            return p.load_plainly(pointer, ty);
        }
        let (is_cast, _) = p.open_cast(TypeId::U32, ty, Prec::Lowest);
        p.put("workgroupUniformLoad(");
        p.address(pointer);
        p.put(")");
        p.close(is_cast);
    }

    fn begin_function(&self, p: &mut Printer<'_>, id: FuncId) {
        if id == p.entry.function {
            return self.begin_entry_point(p);
        }
        p.put("fn ");
        p.name(p.names.functions[id.index()]);
        p.put("(");
        p.parameters(&|p, param, ty, is_written| {
            p.name(p.names.locals[param.id.index()]);
            p.put(if is_written { ": ptr<function, " } else { ": " });
            self.whole_name(p, ty);
            p.put(if is_written { ">" } else { "" });
        });
        p.put(")");
        if p.module[id].result != TypeId::VOID {
            p.put(" -> ");
            self.whole_name(p, p.module[id].result);
        }
        p.put(" {\n");
    }

    fn returned(&self) -> Option<&'static str> {
        self.has_outputs.then_some("out")
    }

    fn has_struct(&self, definition: &Struct) -> bool {
        is_atomic(definition)
    }

    fn members(&self, p: &mut Printer<'_>, ty: TypeId) {
        self.struct_members(p, ty);
    }

    fn specialization_constant(&self, p: &mut Printer<'_>, value: Value, id: u32, default: u64) {
        self.declare_override(p, value, id, default);
    }
}
