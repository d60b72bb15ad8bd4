//! HLSL as the printer sees it, and the record of what the text needs.

use crate::lower::Lowered;
use crate::spelling::is_double;
use crate::{Target, buffers, spelling};
use hachure_ir::{
    Body, ExecutionModel, Flags, FuncId, GlobalId, Inst, Module, Op, OpSet, Result, Scalar, StorageClass, Struct,
    TypeId, Value,
};
use hachure_passes::legalize::loops::counted;
use hachure_passes::legalize::query::{interpolates, trace};
use hachure_passes::legalize::shapes::is_image_use;
use hachure_text::spelling::Spelling;
use hachure_text::{Aggregates, Cases, Counts, Dialect, FinalReturn, Name, Prec, Printer, Syntax, Writer, Zeroed};
use std::cell::Cell;

static SYNTAX: Syntax = Syntax {
    has_let: false,
    zeroed: Zeroed::All,
    final_return: FinalReturn::Always,
    has_ternary: true,
    is_lazy: false,
    has_continuing: false,
    may_step_after_break: false,
    has_swizzled_stores: true,
    has_splat_constructors: false,
    has_loose_constructors: false,
    casts_booleans: true,
    has_strict_operators: false,
    counts: Counts::LikeValue,
    aggregates: Aggregates::Lists,
    cases: Cases::MustBreak,
    // FXC is reported to miscompile a switch that has only a default.
    block: ["do {", "} while (false);"],
    constant: "static const ",
    computed_constant: "static const ",
    discard: "discard",
};

/// The functions that the text may need, each with its name.
const HELPERS: [(&str, &str); 4] = [
    ("pack_halves", "\nuint pack_halves(float2 v) {\n    return f32tof16(v.x) | (f32tof16(v.y) << 16);\n}\n"),
    ("unpack_halves", "\nfloat2 unpack_halves(uint v) {\n    return f16tof32(uint2(v & 0xffffu, v >> 16));\n}\n"),
    ("double_from", "\ndouble double_from(uint2 v) {\n    return asdouble(v.x, v.y);\n}\n"),
    (
        "words_of",
        "\nuint2 words_of(double v) {\n    uint2 words;\n    asuint(v, words.x, words.y);\n    return words;\n}\n",
    ),
];

/// The dialect. Its methods are spread over this crate's modules, by what they print.
pub(crate) struct Hlsl<'a> {
    pub target: Target<'a>,
    pub lowered: &'a Lowered,
    /// Whether the entry point's code returns the outputs.
    pub returns_outputs: bool,
    /// One bit for each of [`HELPERS`].
    helpers: Cell<u8>,
}

pub(crate) fn print(
    writer: &mut Writer,
    module: &Module,
    target: Target<'_>,
    lowered: &Lowered,
    functions: &[FuncId],
) -> Result<String> {
    let returns =
        !matches!(module.entry_points[0].model, ExecutionModel::Geometry | ExecutionModel::TessellationControl);
    let returns_outputs = returns && hachure_text::has_interface(module, StorageClass::Output);
    let hlsl = Hlsl { target, lowered, returns_outputs, helpers: Cell::new(0) };
    let header = |p: &mut Printer<'_>| {
        (0..)
            .zip(HELPERS)
            .filter(|(bit, _)| hlsl.helpers.get() & 1 << bit != 0)
            .for_each(|(_, helper)| p.put(helper.1));
    };
    let mut p = Printer::new(module, &hlsl, writer);
    if p.entry.model != ExecutionModel::Fragment && module.has_any(&OpSet::DERIVATIVES) {
        hlsl.require(&mut p, 66, "derivatives outside a fragment shader");
    }
    p.print(functions, &header, &|p| {
        p.section(|p| hlsl.globals(p));
        p.section(|p| hlsl.interface_structs(p));
        if p.entry.model == ExecutionModel::TessellationControl {
            p.section(|p| hlsl.hull_functions(p));
        }
    })
}

impl Hlsl<'_> {
    /// Refuses what came with a later shader model.
    pub fn require(&self, p: &mut Printer<'_>, model: u32, what: &str) {
        if self.target.model < model {
            p.refuse(format_args!("{what}, which came with {}.{}", model / 10, model % 10));
        }
    }

    fn call_helper(&self, p: &mut Printer<'_>, name: &str, signature: &[u8], inst: Inst<'_>) {
        let bit = HELPERS.iter().position(|helper| helper.0 == name).unwrap_or_default();
        self.helpers.set(self.helpers.get() | 1 << bit);
        p.call(name, signature, inst);
    }

    fn bitcast(&self, p: &mut Printer<'_>, inst: Inst<'_>, min: Prec) {
        match (p.type_of(inst.args[0]), inst.ty) {
            (from, to) if from.is_int() && to.is_int() => p.operand_as(inst.args[0], to, min),
            (from, _) if is_double(from) => self.call_helper(p, "words_of", b"u.", inst),
            (_, to) if is_double(to) => self.call_helper(p, "double_from", b".u", inst),
            (_, to) if to.is_float() => p.call("asfloat", b"..", inst),
            (_, to) => p.call(if to.is_signed() { "asint" } else { "asuint" }, b"..", inst),
        }
    }
}

impl std::fmt::Display for Hlsl<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.target.fmt(f)
    }
}

impl Dialect for Hlsl<'_> {
    fn syntax(&self) -> &'static Syntax {
        &SYNTAX
    }

    fn spelling(&self, inst: Inst<'_>) -> Option<Spelling> {
        spelling::spelling(inst)
    }

    fn is_statement(&self, op: Op) -> bool {
        use Op::*;
        op.is_atomic()
            || matches!(
                op,
                ArrayLength | ImageWrite | ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples
            )
    }

    fn repeats_operands(&self, _: &Module, _: &Body, inst: Inst<'_>) -> bool {
        inst.op == Op::ImageQueryLod
    }

    fn type_name(&self, p: &mut Printer<'_>, ty: TypeId) {
        self.element_name(p, ty);
        p.lengths(ty);
    }

    fn declarator(&self, p: &mut Printer<'_>, ty: TypeId, flags: Flags, name: Name) {
        p.put(if flags.contains(Flags::PRECISE) && ty.is_float() { "precise " } else { "" });
        self.typed_name(p, ty, name);
    }

    fn literal(&self, p: &mut Printer<'_>, scalar: Scalar, bits: u64) {
        self.scalar_literal(p, scalar, bits);
    }

    fn zero(&self, p: &mut Printer<'_>, ty: TypeId, min: Prec) {
        let is_open = p.open_c_cast(ty, min);
        p.put("0");
        p.close(is_open);
    }

    fn fillers(&self, module: &Module, definition: &Struct) -> Vec<(usize, String)> {
        crate::types::fillers(module, definition)
    }

    fn operation(&self, p: &mut Printer<'_>, inst: Inst<'_>, min: Prec) {
        match inst.op {
            Op::Bitcast => self.bitcast(p, inst, min),
            Op::PackHalf2x16 => self.call_helper(p, "pack_halves", b"u.", inst),
            Op::UnpackHalf2x16 => self.call_helper(p, "unpack_halves", b".u", inst),
            Op::IsHelperInvocationEXT => p.put("IsHelperLane()"),
            Op::EmitVertex | Op::EmitStreamVertex | Op::EndPrimitive | Op::EndStreamPrimitive => {
                if inst.args.iter().any(|&stream| p.module.consts.bits(stream) != Some(0)) {
                    p.refuse("several streams of vertices");
                }
                p.put(if matches!(inst.op, Op::EmitVertex | Op::EmitStreamVertex) {
                    "stream.Append(output)"
                } else {
                    "stream.RestartStrip()"
                });
            }
            op if interpolates(op) => self.interpolate(p, inst),
            op if is_image_use(op) => self.image_use(p, inst),
            op if op.is_group_operation() => self.group_operation(p, inst),
            op if is_double(inst.ty) => p.refuse(format_args!("{op} for doubles")),
            op => p.refuse(op),
        }
    }

    fn statement(&self, p: &mut Printer<'_>, inst: Inst<'_>) -> bool {
        match inst.op {
            Op::Store if buffers::is_addressed(p, inst.pointer()) => self.store_bytes(p, inst),
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(p, inst),
            Op::ArrayLength => self.array_length(p, inst),
            Op::ImageWrite => self.image_write(p, inst),
            op if op.is_atomic() => self.atomic(p, inst),
            op if self.is_statement(op) => self.dimensions(p, inst),
            _ => return false,
        }
        true
    }

    fn global_place(&self, p: &mut Printer<'_>, id: GlobalId, indices: &[Value]) {
        match p.module[id].class {
            StorageClass::Input | StorageClass::Output => self.varying_place(p, id, indices),
            _ => self.resource_place(p, id, indices),
        }
    }

    fn padded_place(&self, p: &mut Printer<'_>, pointer: Value) -> bool {
        let padded = p.body.root(pointer).as_global().filter(|&id| self.is_padded(p, &p.module[id]));
        let Some(id) = padded else { return false };
        self.declared_place(p, id, &trace(p.body, pointer).1);
        true
    }

    fn native_type(&self, p: &Printer<'_>, pointer: Value, ty: TypeId) -> TypeId {
        p.with_unsigned_built_ins(pointer, ty)
    }

    fn load(&self, p: &mut Printer<'_>, pointer: Value, ty: TypeId) {
        if buffers::is_addressed(p, pointer) { self.load_bytes(p, pointer, ty) } else { p.load_plainly(pointer, ty) }
    }

    fn begin_function(&self, p: &mut Printer<'_>, id: FuncId) {
        if id == p.entry.function {
            return self.begin_entry_point(p);
        }
        p.type_name(p.module[id].result);
        p.put(" ");
        p.name(p.names.functions[id.index()]);
        p.put("(");
        p.parameters(&|p, param, ty, is_written| {
            p.put(if is_written { "inout " } else { "" });
            self.typed_name(p, ty, p.names.locals[param.id.index()]);
        });
        p.put(") {\n");
    }

    fn returned(&self) -> Option<&'static str> {
        self.returns_outputs.then_some("output")
    }

    /// FXC tries to unroll a loop that has derivatives or indexes a local array, and fails if it cannot count the rounds.
    fn loop_attribute(&self, p: &mut Printer<'_>, label: Inst<'_>) {
        const MOST_UNROLLED: u64 = 32;
        let count = || counted(&p.module.consts, p.body, label.id).filter(|it| it.is_fixed).and_then(|it| it.greatest);
        let is_fixed = || count().is_some_and(|greatest| greatest < MOST_UNROLLED);
        if label.flags.contains(Flags::DONT_FLATTEN) || self.target.model < 60 && !is_fixed() {
            p.line("[loop]");
        } else if label.flags.contains(Flags::FLATTEN) && is_fixed() {
            p.line("[unroll]");
        }
    }

    fn members(&self, p: &mut Printer<'_>, ty: TypeId) {
        self.struct_members(p, ty);
    }
}
