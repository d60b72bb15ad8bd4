//! SkSL: Skia's programs and runtime effects.
//!
//! An effect becomes an ordinary fragment shader. It reads `FragCoord` and writes one colour at location 0. Its
//! uniforms share a std140 block, and its child shaders and input colours are combined 2D samplers at the bindings
//! after that block's. [`Effect`] describes them.

mod blend;
mod declaration;
mod directive;
mod effect;
mod entry;
mod functions;
mod helpers;
mod limits;
mod variables;
mod words;

pub use crate::ty::EffectKind;
pub use effect::{Child, ChildInfo, Effect};

use crate::builtin::{Overloads, common};
use crate::diagnostic::error;
use crate::feature::{Feature, Features, Rules, Stages};
use crate::language::{Block, Declarator, Language, LoopHead, Site, Word};
use crate::lower::Program;
use crate::names::Name;
use crate::parse::{Binding, Dialect, Parser};
use crate::qualifier::Qualifiers;
use crate::tree::{ExprId, FunctionId};
use crate::ty::{Grade, Ty};
use crate::{Frontend, Input, LooseUniforms, Placement, Refused, Span};
use directive::Directives;
use hachure_ir::{EntryPoint, Environment, ExecutionMode, ExecutionModel, Module, sort_by_key};
use std::cell::{Cell, RefCell};

/// What a source is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A vertex program.
    Vertex,
    /// A fragment program.
    Fragment,
    /// A compute program.
    Compute,
    /// A runtime effect.
    Effect(EffectKind),
}

/// How to read SkSL.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// By default the effect that `main` fits, or else a fragment program.
    pub kind: Option<Kind>,
    /// Whether breaking an ES2 limit is only a warning.
    pub is_lenient: bool,
    /// Whether `half` and `short` have full precision.
    pub is_high_precision: bool,
    /// Whether the uniform `sk_RTFlip` turns the y axis.
    pub flips: bool,
    /// What `sample` adds to the level of detail.
    pub lod_bias: f32,
    /// Whether an effect becomes a compute shader that writes the storage image `sk_Output`.
    pub is_compute: bool,
    /// Where the block of loose uniforms goes. An effect's samplers follow it.
    pub uniforms: Placement,
    /// What the children are, by name. Those of a linked effect are named `parent.child`.
    pub children: &'a [(&'a str, Child<'a>)],
}

/// SkSL's policy for one source.
struct Sksl<'a> {
    kind: Kind,
    options: &'a Options<'a>,
    /// The name of a linked effect with a dot after it, or nothing.
    prefix: String,
    effect: &'a RefCell<effect::Parts>,
    /// The scalars that the globals hold so far, and those of the function being read.
    global_scalars: Cell<u32>,
    local_scalars: Cell<u32>,
}

const ES2: Features = {
    use Feature::*;
    Features::of(&[ScalarSwizzles, MatrixFromMatrix, Switch, AnyQualifierOrder, InOut, Layouts, Inverse, NestedStructs])
};

#[rustfmt::skip]
const ES3: &[Feature] = {
    use Feature::*;
    &[
        Unsigned, NonSquareMatrices, BitOperators, ArrayValues, DynamicIndexing, FreeLoops, ModernMath, Determinant,
        BitCasts, Packing, BytePacking, BitFields, Fma, IntegerMix, Derivatives,
    ]
};

const PROGRAM: &[Feature] = {
    use Feature::*;
    &[Discard, Locations, Bindings, Vulkan, ModernTextures, SamplerlessTextures, DynamicBlockIndexing]
};

impl Options<'_> {
    fn rules(&self) -> Rules {
        let mut rules = Rules::GRADED_TYPES
            | Rules::RICH_SWIZZLES
            | Rules::EXACT_CONSTRUCTORS
            | Rules::CHECKED_CONSTANTS
            | Rules::CHECKED_FUNCTIONS
            | Rules::BRACED_SCOPES
            | Rules::TARGET_FIRST
            | Rules::TRANSPARENT_PLUS
            | Rules::CLOSED_SWITCHES
            | Rules::ZEROED_VARIABLES;
        rules.set(Rules::LENIENT, self.is_lenient);
        rules.set(Rules::HIGH_PRECISION, self.is_high_precision);
        rules
    }

    fn model(&self, kind: Kind) -> ExecutionModel {
        match kind {
            Kind::Vertex => ExecutionModel::Vertex,
            Kind::Compute => ExecutionModel::GLCompute,
            Kind::Effect(_) if self.is_compute => ExecutionModel::GLCompute,
            Kind::Fragment | Kind::Effect(_) => ExecutionModel::Fragment,
        }
    }
}

impl Frontend {
    /// Adds a shader to `module`, whose version and environment the caller has set.
    ///
    /// Gives its description, if it is an effect.
    pub fn sksl(
        &mut self,
        input: Input<'_>,
        options: &Options<'_>,
        module: &mut Module,
    ) -> Result<Option<Effect>, Refused> {
        self.start();
        let parts = RefCell::new(effect::Parts::new(options));
        let mut children = options.children.to_vec();
        sort_by_key(&mut children, |(name, _)| std::cmp::Reverse(name.matches('.').count()));
        for (name, child) in children {
            if let Child::Effect(input) = child {
                self.read_sksl(input, options, Some(name), &parts, module)?;
            }
        }
        let (kind, main) = self.read_sksl(input, options, None, &parts, module)?;
        let (model, space) = (options.model(kind), &mut self.space);
        let mut program = Program::new(&space.tree, &space.names, &mut space.types, options.rules(), Stages::of(model));
        let mut parts = parts.into_inner();
        let placement = if parts.kind.is_some() { parts.placement } else { options.uniforms };
        let function = program
            .globals(module, Some(&mut LooseUniforms::new(placement)))
            .and_then(|()| program.functions(module, main));
        let function = function.map_err(|error| space.report.refuse(&error))?;
        let effect = parts.describe(&space.tree, &space.names);
        let mut entry = EntryPoint::new(module.strings.add("main"), model, function);
        entry.interface = program.interface;
        if model == ExecutionModel::Fragment {
            let is_vulkan = module.environment == Environment::Vulkan;
            entry
                .set_mode(if is_vulkan { ExecutionMode::OriginUpperLeft } else { ExecutionMode::OriginLowerLeft }, &[]);
        } else if model == ExecutionModel::GLCompute {
            entry.workgroup_size = Some(entry::workgroup_size(&space.tree).map(|size| module.consts.u32(size)));
        }
        module.entry_points.push(entry);
        if effect.is_none() {
            hachure_passes::link::check_locations(module, false).map_err(|error| space.report.refuse(&error))?;
        }
        Ok(effect)
    }

    /// Reads one source into the tree, and gives the function that stands for it. A linked effect is the `child` of
    /// some name.
    fn read_sksl(
        &mut self,
        input: Input<'_>,
        options: &Options<'_>,
        child: Option<&str>,
        effect: &RefCell<effect::Parts>,
        module: &mut Module,
    ) -> Result<(Kind, FunctionId), Refused> {
        let Directives { is_es3, extension, macros } = self.tokenize_sksl(input)?;
        let declared = options.kind.filter(|_| child.is_none());
        let kind = declared.unwrap_or_else(|| entry::guess_kind(&self.tokens, &self.space.names));
        let features = match kind {
            Kind::Effect(_) => ES2.with(&[Feature::PrecisionQualifiers]).with(if is_es3 { ES3 } else { &[] }),
            _ => ES2.with(ES3).with(PROGRAM),
        };
        let prefix = child.map_or_else(String::new, |name| format!("{name}."));
        let language =
            Sksl { kind, options, prefix, effect, global_scalars: Cell::new(0), local_scalars: Cell::new(0) };
        let dialect =
            Dialect { language: &language, features, rules: options.rules(), stage: Stages::of(options.model(kind)) };
        let first_variable = self.space.tree.variables.len();
        let mut p = Parser::new(dialect, &self.tokens, &mut self.space, module);
        // Effects share no functions, whatever their names.
        let first_function = std::mem::take(&mut p.first_function);
        macros.into_iter().for_each(|name| p.scopes.bind(name, Binding::Unknown));
        if let Some(span) = extension.filter(|_| language.is_effect()) {
            p.pedantic(span, "an effect cannot have `#extension`").help("remove the line");
        }
        if kind == Kind::Compute {
            helpers::declare_dispatch_arguments(&mut p);
        }
        p.read();
        let main = p.find_main(first_function).ok_or(Refused)?;
        p.check_calls(main);
        if child.is_some() && !matches!(kind, Kind::Effect(_)) {
            error!(p, p.tree[main].span, "this `main` is not that of a shader, colour filter or blender");
        }
        p.report.verdict()?;
        declaration::check_struct_offsets(&mut p);
        let function = if child.is_some() {
            language.as_function(&mut p, main, first_variable)
        } else {
            let entry_point = language.entry_point(&mut p, main);
            language.check_children(&mut p);
            entry_point
        };
        p.report.verdict().map(|()| (kind, function))
    }
}

impl Sksl<'_> {
    fn is_effect(&self) -> bool {
        matches!(self.kind, Kind::Effect(_))
    }
}

impl Language for Sksl<'_> {
    fn word(&self, text: &str, _: Features) -> Word {
        words::word(text, self.kind)
    }

    fn spell(&self, ty: Ty) -> String {
        words::spell(ty)
    }

    fn conversion_cost(&self, from: Ty, to: Ty, _: Features) -> Option<u32> {
        const NARROWING: u32 = 100;
        let (source, target) = (from.id(), to.id());
        match (from.grade(), to.grade()) {
            (Grade::Literal, grade) if source == target => {
                Some(if source.is_int() { 3 - grade as u32 } else { grade as u32 })
            }
            (Grade::Literal, grade) if source.is_int() && !target.is_bool() => Some(3 + grade as u32),
            (_, Grade::Full) if source == target => Some(2),
            (_, Grade::Relaxed) if source == target && (self.is_effect() || self.options.is_lenient) => Some(NARROWING),
            _ => None,
        }
    }

    fn explain(&self, feature: Feature) -> Option<String> {
        let limit = match feature {
            Feature::FloatSuffix => return Some("SkSL has no `f` suffix: write `1.0`".to_owned()),
            Feature::ArrayLength | Feature::VectorLength => return Some("write the length as a constant".to_owned()),
            Feature::PrecisionQualifiers => return Some("write `half` for `mediump float`".to_owned()),
            Feature::FreeLoops => {
                "a loop must be `for (int i = A; i < B; i += C)` with constants, and may `break` early"
            }
            Feature::DynamicIndexing => "loop over the elements and compare the loop's index with yours",
            Feature::BitOperators => "use `mod` and `floor` on floats",
            Feature::ArrayValues => "handle the elements one by one",
            _ if ES3.contains(&feature) => "only what GLSL ES 1.00 has is available",
            _ => return None,
        };
        Some(format!(
            "effects keep to the limits of OpenGL ES 2, as in Skia: {limit}. `#version 300` or `--lenient` lifts the limits"
        ))
    }

    fn hint(&self, text: &str) -> Option<String> {
        words::hint(text, self.is_effect()).map(str::to_owned)
    }

    fn vocabulary(&self) -> Vec<&'static str> {
        common::FUNCTIONS
            .names()
            .chain(functions::FUNCTIONS.names())
            .chain(words::VOCABULARY.split(' '))
            .chain(variables::VARIABLES.names())
            .collect()
    }

    fn builtin_value(&self, p: &mut Parser<'_>, name: Name, span: Span) -> Option<ExprId> {
        if self.is_effect() { None } else { self.builtin_variable(p, name, span) }
    }

    fn builtin_functions(&self, text: &str) -> Overloads {
        let of_programs = if text.starts_with("blend_") { &blend::FUNCTIONS } else { &helpers::FUNCTIONS };
        match functions::FUNCTIONS.all(text) {
            [] if !self.is_effect() => [common::FUNCTIONS.all(text), of_programs.all(text)],
            own => [common::FUNCTIONS.all(text), own],
        }
    }

    fn is_special(&self, text: &str) -> bool {
        functions::is_special(text, self.is_effect())
    }

    fn special_call(&self, p: &mut Parser<'_>, name: Name, args: &[ExprId], span: Span) -> Option<ExprId> {
        self.call(p, name, args, span)
    }

    fn method(&self, p: &mut Parser<'_>, base: ExprId, name: Name, args: &[ExprId], span: Span) -> Option<ExprId> {
        (&p.names[name] == "eval").then(|| self.evaluate_child(p, base, args, span)).flatten()
    }

    fn check(&self, p: &mut Parser<'_>, site: Site, declarator: &mut Declarator) {
        self.check_site(p, site, declarator);
    }

    fn check_function(&self, p: &mut Parser<'_>, function: FunctionId) {
        let (name, span) = (p.tree[function].name, p.tree[function].span);
        if &p.names[name] == "main" {
            self.check_main(p, function);
        } else if p.is_builtin_signature(function) {
            p.pedantic(span, format!("`{}` is built in with these parameters", &p.names[name])).help("rename it");
        }
    }

    fn check_loop(&self, p: &mut Parser<'_>, head: LoopHead) {
        limits::check_loop(p, head);
    }

    fn declare_global(&self, p: &mut Parser<'_>, declarator: Declarator) {
        self.global(p, declarator);
    }

    fn declare_block(&self, p: &mut Parser<'_>, block: Block) {
        self.block(p, block);
    }

    fn qualify(&self, p: &mut Parser<'_>, qualifiers: &Qualifiers, name: Option<(Name, Span)>) {
        self.lone_qualifiers(p, qualifiers, name);
    }
}
