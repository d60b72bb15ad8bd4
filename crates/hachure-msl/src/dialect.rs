//! MSL as the printer sees it, and the record of what the text needs.

use crate::globals::needs_of_functions;
use crate::lower::Lowered;
use crate::target::Feature;
use crate::{Target, Written, spelling};
use hachure_ir::{
    Body, Decoration, Flags, FuncId, GlobalId, Inst, InstId, Module, Op, Result, Scalar, StorageClass, Struct, TypeId,
    Value,
};
use hachure_passes::legalize::loops::counted;
use hachure_passes::legalize::packing::Packing;
use hachure_passes::legalize::query::{interpolates, trace};
use hachure_passes::legalize::shapes::is_image_use;
use hachure_passes::legalize::specs::{ingredients, lengths};
use hachure_text::spelling::{Spelling, usual};
use hachure_text::{Aggregates, Cases, Counts, Dialect, FinalReturn, Name, Prec, Printer, Syntax, Writer, Zeroed};
use std::cell::{Cell, RefCell};

static SYNTAX: Syntax = Syntax {
    has_let: false,
    zeroed: Zeroed::All,
    final_return: FinalReturn::Always,
    has_ternary: true,
    is_lazy: true,
    has_continuing: false,
    may_step_after_break: false,
    has_swizzled_stores: true,
    has_splat_constructors: true,
    has_loose_constructors: false,
    casts_booleans: false,
    has_strict_operators: false,
    counts: Counts::LikeValue,
    aggregates: Aggregates::Braces,
    cases: Cases::FallThrough,
    block: ["switch (0) { default: {", "} }"],
    constant: "constant ",
    computed_constant: "constant ",
    discard: "discard_fragment()",
};

/// The dialect. Its methods are spread over this crate's modules, by what they print.
pub(crate) struct Msl<'a> {
    pub target: Target<'a>,
    pub lowered: &'a Lowered,
    /// By function, the globals that it must be handed.
    pub needs: Vec<Vec<GlobalId>>,
    pub has_outputs: bool,
    /// The ids of the specialization constants that are macros.
    pub macros: Vec<u32>,
    /// The steps of the current function's loops that cannot overflow, and so keep their sign.
    steps: RefCell<Vec<InstId>>,
    version: Cell<u32>,
}

pub(crate) fn print(
    writer: &mut Writer,
    module: &Module,
    target: Target<'_>,
    lowered: &Lowered,
    functions: &[FuncId],
) -> Result<Written> {
    let sizing = ingredients(module, lengths(module, &|_| true));
    let specs = module.consts.specs().iter().filter(|(value, _)| sizing.contains(value));
    let msl = Msl {
        target,
        lowered,
        needs: needs_of_functions(module, &lowered.resources, functions),
        has_outputs: hachure_text::has_interface(module, StorageClass::Output),
        macros: specs.filter_map(|(_, info)| info.decorations.get(Decoration::SpecId)).collect(),
        steps: RefCell::default(),
        version: Cell::new(Target::OLDEST),
    };
    let mut p = Printer::new(module, &msl, writer);
    if lowered.demotes {
        msl.require(&mut p, Feature::HELPERS);
    }
    let text = p.print(functions, &|p| msl.header(p), &|p| {
        p.section(|p| msl.tables(p));
        p.section(|p| msl.argument_buffers(p));
        p.section(|p| msl.interface_structs(p));
    })?;
    Ok(Written { text, version: msl.version.get(), macros: msl.macros })
}

impl Msl<'_> {
    fn header(&self, p: &mut Printer<'_>) {
        p.numbered("// MSL ", self.version.get() / 10, ".");
        p.numbered("", self.version.get() % 10, "\n#include <metal_stdlib>\nusing namespace metal;\n");
        if self.lowered.is_precise {
            p.put("#pragma METAL fp math_mode(safe)\n#pragma METAL fp contract(off)\n");
        }
    }

    /// Notes that the text uses a feature, and refuses if the version lacks it.
    pub fn require(&self, p: &mut Printer<'_>, Feature(what, since): Feature) {
        let since = since[usize::from(self.target.is_ios)];
        self.version.set(self.version.get().max(since));
        if self.target.version.is_some_and(|version| version < since) {
            p.refuse(format_args!("{what}, which came with {}.{}", since / 10, since % 10));
        }
    }

    /// Whether a pointer points to a packed vector, or to a lane of one.
    fn is_packed(&self, p: &Printer<'_>, pointer: Value) -> bool {
        let Some(id) = p.body.root(pointer).as_global().filter(|&id| p.module[id].note.is_some()) else { return false };
        let (mut ty, mut is_packed) = (p.module[id].ty, false);
        for index in trace(p.body, pointer).1.iter().map(|&index| p.module.consts.as_u32(index).unwrap_or(0)) {
            if let Some(definition) = p.module.types.as_struct(ty) {
                is_packed = definition.members[index as usize].decorations.has(Decoration::CPacked);
            }
            ty = p.module.types.part(ty, index).unwrap_or(ty);
        }
        is_packed
    }

    fn bitcast(&self, p: &mut Printer<'_>, inst: Inst<'_>, min: Prec) {
        let from = p.type_of(inst.args[0]);
        if inst.ty.is_int() && from.is_int() && from.bits() == inst.ty.bits() {
            return p.operand_as(inst.args[0], inst.ty, min);
        }
        p.put("as_type<");
        p.type_name(inst.ty);
        p.put(">(");
        p.expression(inst.args[0], Prec::Lowest);
        p.put(")");
    }
}

impl std::fmt::Display for Msl<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.target.fmt(f)
    }
}

impl Dialect for Msl<'_> {
    fn syntax(&self) -> &'static Syntax {
        &SYNTAX
    }

    fn spelling(&self, inst: Inst<'_>) -> Option<Spelling> {
        match inst.op {
            Op::IAdd | Op::ISub if self.steps.borrow().contains(&inst.id) => usual(inst.op),
            _ => spelling::spelling(inst),
        }
    }

    fn is_statement(&self, op: Op) -> bool {
        matches!(op, Op::AtomicCompareExchange | Op::ImageWrite)
    }

    fn repeats_operands(&self, module: &Module, body: &Body, inst: Inst<'_>) -> bool {
        let image = module.types.as_image(module.type_of(body, inst.args[0]));
        matches!(inst.op, Op::ImageQuerySizeLod | Op::ImageQueryLod)
            || image.is_some_and(|it| it.arrayed || it.storage && it.dim == hachure_ir::Dim::Cube)
    }

    fn type_name(&self, p: &mut Printer<'_>, ty: TypeId) {
        if ty == TypeId::VOID { p.put("void") } else { self.whole_name(p, ty, false) }
    }

    fn declarator(&self, p: &mut Printer<'_>, ty: TypeId, _: Flags, name: Name) {
        self.whole_name(p, ty, false);
        p.put(" ");
        p.name(name);
    }

    fn literal(&self, p: &mut Printer<'_>, scalar: Scalar, bits: u64) {
        self.scalar_literal(p, scalar, bits);
    }

    fn zero(&self, p: &mut Printer<'_>, ty: TypeId, _: Prec) {
        if ty.is_numeric() {
            return p.spell_zero(ty);
        }
        self.whole_name(p, ty, false);
        p.put("{}");
    }

    fn fillers(&self, module: &Module, definition: &Struct) -> Vec<(usize, String)> {
        let gaps = Packing::Filled.gaps(module, definition).enumerate();
        gaps.filter(|&(_, gap)| gap > 0).map(|(index, _)| (index, "{}".to_owned())).collect()
    }

    fn operation(&self, p: &mut Printer<'_>, inst: Inst<'_>, min: Prec) {
        match inst.op {
            Op::Bitcast => self.bitcast(p, inst, min),
            Op::Select => p.form("select($2, $1, $0)", b"....", inst),
            Op::IsHelperInvocationEXT => {
                self.require(p, Feature::HELPERS);
                p.put("simd_is_helper_thread()");
            }
            op if interpolates(op) => self.interpolate(p, inst),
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
            Op::ImageWrite => self.image_write(p, inst),
            _ => return false,
        }
        true
    }

    fn global_place(&self, p: &mut Printer<'_>, id: GlobalId, indices: &[Value]) {
        self.place_of(p, id, indices);
    }

    fn written_place(&self, p: &mut Printer<'_>, pointer: Value) {
        if !self.volatile_place(p, pointer) {
            p.place(pointer);
        }
    }

    fn updates_in_place(&self, p: &Printer<'_>, pointer: Value) -> bool {
        !self.is_packed(p, pointer)
    }

    fn native_type(&self, p: &Printer<'_>, pointer: Value, ty: TypeId) -> TypeId {
        p.with_unsigned_built_ins(pointer, ty)
    }

    fn load(&self, p: &mut Printer<'_>, pointer: Value, ty: TypeId) {
        if ty.is_vector() && self.is_packed(p, pointer) || self.is_volatile(p, pointer) {
            p.open_cast(TypeId::VOID, ty, Prec::Lowest);
            self.written_place(p, pointer);
            return p.put(")");
        }
        p.load_plainly(pointer, ty);
    }

    fn loop_attribute(&self, p: &mut Printer<'_>, label: Inst<'_>) {
        if label.flags.contains(Flags::DONT_FLATTEN) {
            p.line("#pragma nounroll");
        } else if label.flags.contains(Flags::FLATTEN) {
            p.line("#pragma unroll");
        }
    }

    fn begin_function(&self, p: &mut Printer<'_>, id: FuncId) {
        let loops = p
            .body
            .iter()
            .filter(|inst| inst.op == Op::Loop)
            .filter_map(|inst| counted(&p.module.consts, p.body, inst.id));
        self.steps.replace(loops.filter(|it| it.is_signed).map(|it| it.step).collect());
        if id == p.entry.function {
            return self.begin_entry_point(p);
        }
        p.put("static ");
        p.type_name(p.module[id].result);
        p.put(" ");
        p.name(p.names.functions[id.index()]);
        p.put("(");
        p.parameters(&|p, param, ty, is_written| {
            p.put(if is_written { "thread " } else { "" });
            self.whole_name(p, ty, false);
            p.put(if is_written { "& " } else { " " });
            p.name(p.names.locals[param.id.index()]);
        });
        for (index, &global) in (p.body.params().len()..).zip(&self.needs[id.index()]) {
            p.comma(index);
            self.reference(p, global, "& ");
        }
        p.put(") {\n");
    }

    fn returned(&self) -> Option<&'static str> {
        self.has_outputs.then_some("out")
    }

    fn pass_globals(&self, p: &mut Printer<'_>, callee: FuncId, count: usize) {
        for (index, &global) in (count..).zip(&self.needs[callee.index()]) {
            p.comma(index);
            p.global_name(global);
        }
    }

    fn members(&self, p: &mut Printer<'_>, ty: TypeId) {
        self.struct_members(p, ty);
    }

    fn specialization_constant(&self, p: &mut Printer<'_>, value: Value, id: u32, default: u64) {
        if self.macros.contains(&id) {
            p.macro_constant(value, id, default)
        } else {
            self.function_constant(p, value, id, default)
        }
    }
}
