//! GLSL as the printer sees it, and the record of what the text needs.

use crate::builtins::{UsedBuiltIn, native_scalar};
use crate::lower::old::is_in_range;
use crate::types::{has_narrow_types, is_relaxed};
use crate::{Feature, Route, Target, bits, literal, spelling};
use hachure_ir::{
    Body, BuiltIn, ExecutionModel, Flags, FuncId, GlobalId, Inst, Module, Op, Result, Scalar, TypeId, Value,
};
use hachure_text::spelling::Spelling;
use hachure_text::{
    Aggregates, Cases, Counts, Dialect, FinalReturn, Name, Prec, Printer, Syntax, Writer, Zeroed, gives_pair,
};
use std::cell::{Cell, RefCell};

const SYNTAX: Syntax = Syntax {
    has_let: false,
    zeroed: Zeroed::ForLoops,
    final_return: FinalReturn::IfNone,
    has_ternary: true,
    is_lazy: true,
    has_continuing: false,
    may_step_after_break: true,
    has_swizzled_stores: true,
    has_splat_constructors: true,
    has_loose_constructors: true,
    casts_booleans: true,
    has_strict_operators: false,
    counts: Counts::Any,
    aggregates: Aggregates::Calls,
    cases: Cases::FallThrough,
    // Adreno 3xx is reported to crash on `do { } while (false)`, which would also catch a `continue`.
    block: ["switch (0) { default: {", "} }"],
    constant: "const ",
    computed_constant: "const ",
    discard: "discard",
};

/// Without `switch`, a block is a loop of one round. No other name can be its counter's.
const OLD_SYNTAX: Syntax =
    Syntax { block: ["for (int hachure_once = 0; hachure_once < 1; hachure_once++) {", "}"], ..SYNTAX };

/// The extensions that are only enabled. glslang does not know the first, and wants the second in vertex shaders, where
/// drivers do not. A driver that lacks one still refuses what needs it.
const OPTIONAL_EXTENSIONS: [&str; 2] = ["GL_EXT_draw_buffers", "GL_ARB_shader_texture_lod"];

/// The extension that has hints for loops. The text tests its macro, so a driver need not have it.
const LOOP_HINTS: &str = "GL_EXT_control_flow_attributes";

/// The dialect. Its methods are spread over this crate's modules, by what they print.
pub(crate) struct Glsl<'a> {
    pub target: Target<'a>,
    pub built_ins: RefCell<Vec<UsedBuiltIn>>,
    /// Whether any struct or array has a part narrower than 32 bits.
    pub has_narrow_types: bool,
    features: Cell<u128>,
    has_loop_hints: Cell<bool>,
}

const _: () = assert!(Feature::ALL.len() <= u128::BITS as usize);

fn is_derivative(op: Op) -> bool {
    matches!(op, Op::DPdx | Op::DPdy | Op::Fwidth)
}

/// Gives the text, and the version that it needs.
pub(crate) fn print(
    writer: &mut Writer,
    module: &Module,
    target: Target<'_>,
    functions: &[FuncId],
) -> Result<(String, u32)> {
    let (built_ins, features, version) = (RefCell::default(), Cell::new(0), Cell::new(0));
    let (has_narrow_types, has_loop_hints) = (has_narrow_types(module), Cell::new(false));
    let glsl = Glsl { target, built_ins, has_narrow_types, features, has_loop_hints };
    let mut p = Printer::new(module, &glsl, writer);
    glsl.require_stage(&mut p);
    let text = p.print(functions, &|p| version.set(glsl.header(p)), &|p| {
        p.section(|p| {
            glsl.stage_layout(p);
            glsl.redeclare_built_ins(p);
        });
        p.section(|p| glsl.globals(p));
    })?;
    Ok((text, version.get()))
}

impl Glsl<'_> {
    fn header(&self, p: &mut Printer<'_>) -> u32 {
        for (feature, name) in crate::lower::per_vertex::SHARED_FEATURES {
            if p.module.extensions.iter().any(|&each| p.module[each] == *name) {
                self.require(p, feature);
            }
        }
        let (mut version, mut extensions) = (self.target.floor(), Vec::<&str>::new());
        let mut rest = self.features.get();
        while rest != 0 {
            let route = self.target.route(Feature::ALL[rest.trailing_zeros() as usize]);
            if matches!(route, Some(Route::Core(since) | Route::Extension(_, since)) if since > version) {
                version = self.target.ceiling();
            }
            if let Some(Route::Extension(name, _)) = route
                && !extensions.contains(&name)
            {
                extensions.push(name);
            }
            rest &= rest - 1;
        }
        p.put("#version ");
        p.number(version);
        p.put(if self.target.es && version > 100 { " es\n" } else { "\n" });
        for name in extensions {
            p.put("#extension ");
            p.put(name);
            p.put(if OPTIONAL_EXTENSIONS.contains(&name) { " : enable\n" } else { " : require\n" });
        }
        if self.has_loop_hints.get() {
            ["#ifdef ", LOOP_HINTS, "\n#extension ", LOOP_HINTS, " : enable\n#endif\n"]
                .into_iter()
                .for_each(|it| p.put(it));
        }
        if self.target.es {
            p.put("precision highp float;\nprecision highp int;\n");
        }
        version
    }

    /// Notes that the text uses a feature, and refuses if the target cannot have it.
    #[inline]
    pub fn require(&self, p: &mut Printer<'_>, feature: Feature) {
        if self.features.get() & 1 << feature as u32 == 0 {
            self.require_anew(p, feature);
        }
    }

    fn require_anew(&self, p: &mut Printer<'_>, feature: Feature) {
        self.features.set(self.features.get() | 1 << feature as u32);
        if self.target.route(feature).is_some() {
            return;
        }
        let what = feature.description();
        match self.target.candidates(feature).next() {
            Some(extension) if self.target.extensions.is_none() => {
                p.refuse(format_args!("{what} without {extension}, which must be among the driver's --extensions"));
            }
            Some(extension) => p.refuse(format_args!("{what} without {extension}, which the driver does not offer")),
            None if feature == Feature::Doubles => p.refuse("doubles, unless they are demoted to floats"),
            None => p.refuse(what),
        }
    }

    /// OpenGL shades each sample if the text so much as names one of these, so a read that was dropped leaves the name.
    fn mention_sample_inputs(&self, p: &mut Printer<'_>) {
        let module = p.module;
        for &id in p.entry.interface.iter().filter(|_| module.entry_points[0].model == ExecutionModel::Fragment) {
            if matches!(module[id].decorations.built_in(), Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
                && !module.mentions(id)
            {
                p.begin_statement();
                p.place(id.into());
                p.end_statement();
            }
        }
    }

    fn call_with(&self, p: &mut Printer<'_>, (feature, spelling): (Feature, Spelling), inst: Inst<'_>) {
        self.require(p, feature);
        if feature == Feature::SampleInterpolation {
            self.require_interpolant(p, inst.args[0]);
        }
        self.require_subgroup_type(p, inst);
        match bits::for_width(spelling, inst) {
            Some(spelling) => p.spelled(spelling, inst, Prec::Lowest),
            None => bits::refuse_width(p, inst, inst.ty),
        }
    }

    /// A literal of a version that has only signed integers, and leaves their width to the driver.
    fn small_integer(&self, p: &mut Printer<'_>, scalar: Scalar, bits: u64) {
        if !is_in_range(bits) {
            p.refuse(format_args!(
                "an integer as large as {}",
                if scalar.is_signed() { (bits as i32).into() } else { bits as i64 }
            ));
        }
        // The printer does not expect a minus sign before an unsigned number.
        let is_wrapped = !scalar.is_signed() && (bits as i32) < 0;
        p.put(if is_wrapped { "(" } else { "" });
        literal::scalar(&mut p.out, Scalar::I32, bits);
        p.close(is_wrapped);
    }

    fn extended(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let (set, number) = (p.instruction_set(inst), inst.args[1].as_literal().unwrap_or(0));
        match spelling::extended(set, number) {
            Some(function) => self.call_with(p, function, Inst { args: &inst.args[2..], ..inst }),
            None => p.refuse(format_args!("instruction {number} of `{set}`")),
        }
    }
}

impl std::fmt::Display for Glsl<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.target.fmt(f)
    }
}

impl Dialect for Glsl<'_> {
    fn syntax(&self) -> &'static Syntax {
        if self.target.predates(Feature::Switch) { &OLD_SYNTAX } else { &SYNTAX }
    }

    fn spelling(&self, inst: Inst<'_>) -> Option<Spelling> {
        spelling::spelling(inst).filter(|_| !is_derivative(inst.op) || !self.target.is_old())
    }

    fn may_miscount_loops(&self) -> bool {
        // The other versions need a condition in each header, and `old::loops` has chosen a safe one.
        self.target.has(Feature::GeneralLoops)
    }

    fn clamps_integers(&self) -> bool {
        !self.target.predates(Feature::Integers)
    }

    fn is_statement(&self, op: Op) -> bool {
        // llvmpipe's ES computes with a nested load in 16 bits.
        op == Op::ImageRead && self.target.es
    }

    fn repeats_operands(&self, _: &Module, _: &Body, inst: Inst<'_>) -> bool {
        matches!(inst.op, Op::ImageSampleProjDrefImplicitLod | Op::ImageSampleProjDrefExplicitLod)
    }

    fn type_name(&self, p: &mut Printer<'_>, ty: TypeId) {
        self.whole_name(p, ty);
    }

    fn declarator(&self, p: &mut Printer<'_>, ty: TypeId, flags: Flags, name: Name) {
        if flags.contains(Flags::PRECISE) && ty.is_float() {
            self.require(p, Feature::Precise);
            p.put("precise ");
        }
        self.typed_name(p, ty, flags.contains(Flags::RELAXED), name);
    }

    fn literal(&self, p: &mut Printer<'_>, scalar: Scalar, bits: u64) {
        self.require_scalar(p, scalar);
        match scalar {
            Scalar::I32 | Scalar::U32 if self.target.predates(Feature::Integers) => self.small_integer(p, scalar, bits),
            _ => {
                if scalar == Scalar::F32 && !literal::is_decimal(f32::from_bits(bits as u32)) {
                    self.require(p, Feature::BitEncoding);
                }
                literal::scalar(&mut p.out, scalar, bits);
            }
        }
    }

    fn zero(&self, p: &mut Printer<'_>, ty: TypeId, _: Prec) {
        p.spell_zero(ty);
    }

    fn operation(&self, p: &mut Printer<'_>, inst: Inst<'_>, min: Prec) {
        match inst.op {
            Op::Bitcast => self.bitcast(p, inst.args[0], inst.ty, min),
            Op::ArrayLength => self.array_length(p, inst),
            Op::ExtInst => self.extended(p, inst),
            op if is_derivative(op)
                && let Some(function) = spelling::spelling(inst) =>
            {
                self.call_with(p, (Feature::Derivatives, function), inst);
            }
            Op::Select => {
                if !inst.ty.is_float() {
                    self.require(p, Feature::IntegerMix);
                }
                p.form("mix($2, $1, $0)", b"....", inst);
            }
            op if let Some(function) = spelling::optional(op) => self.call_with(p, function, inst),
            op if op.is_image_access() => self.image_access(p, inst, None),
            op if (Op::ImageQuerySizeLod..=Op::ImageQuerySamples).contains(&op) => self.image_query(p, inst),
            op if op.is_atomic() => self.atomic(p, inst, min),
            _ => self.group_operation(p, inst),
        }
    }

    fn statement(&self, p: &mut Printer<'_>, inst: Inst<'_>) -> bool {
        match inst.op {
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(p, inst),
            Op::DemoteToHelperInvocation => {
                self.require(p, Feature::Demote);
                p.line("demote;");
            }
            op if gives_pair(op) => self.pair(p, inst),
            _ => return false,
        }
        true
    }

    fn global_place(&self, p: &mut Printer<'_>, id: GlobalId, indices: &[Value]) {
        self.place_of(p, id, indices);
    }

    fn written_place(&self, p: &mut Printer<'_>, pointer: Value) {
        self.assigned_place(p, pointer);
    }

    /// SPIR-V lets built-ins be signed or unsigned.
    fn native_type(&self, p: &Printer<'_>, pointer: Value, ty: TypeId) -> TypeId {
        let built_in = || p.module[p.body.root(pointer).as_global()?].decorations.built_in();
        match ty.is_int().then(built_in).flatten().and_then(native_scalar) {
            Some(scalar) => ty.with_scalar(scalar),
            None => ty,
        }
    }

    fn loop_attribute(&self, p: &mut Printer<'_>, label: Inst<'_>) {
        let may_have_hints = || self.target.extensions.is_none_or(|all| all.iter().any(|each| each == LOOP_HINTS));
        if label.flags.intersects(Flags::FLATTEN | Flags::DONT_FLATTEN) && !self.target.is_old() && may_have_hints() {
            self.has_loop_hints.set(true);
            ["#ifdef ", LOOP_HINTS, "\n"].into_iter().for_each(|it| p.put(it));
            p.line(if label.flags.contains(Flags::DONT_FLATTEN) { "[[dont_unroll]]" } else { "[[unroll]]" });
            p.put("#endif\n");
        }
    }

    fn begin_function(&self, p: &mut Printer<'_>, id: FuncId) {
        let function = &p.module[id];
        self.precision(p, p.module.types.innermost(function.result), is_relaxed(&function.decorations));
        self.whole_name(p, function.result);
        if id == p.entry.function {
            p.put(" main() {\n");
            return self.mention_sample_inputs(p);
        }
        p.put(" ");
        p.name(p.names.functions[id.index()]);
        p.put("(");
        p.parameters(&|p, param, ty, is_written| {
            p.put(if is_written { "inout " } else { "" });
            self.typed_name(p, ty, param.flags.contains(Flags::RELAXED), p.names.locals[param.id.index()]);
        });
        p.put(") {\n");
    }

    fn members(&self, p: &mut Printer<'_>, ty: TypeId) {
        let members = p.module.types.as_struct(ty).map_or(&[][..], |definition| &definition.members);
        for (index, member) in (0..).zip(members) {
            p.put("    ");
            self.typed_name(p, member.ty, is_relaxed(&member.decorations), p.names.member(ty, index));
            p.put(";\n");
        }
        if members.is_empty() {
            p.put("    int unused;\n");
        }
    }
}
