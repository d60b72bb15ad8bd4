//! GLSL 1.10 to 4.60 and GLSL ES 1.00 to 3.20, under OpenGL's or Vulkan's rules.

mod bits;
mod block;
mod checkpoints;
mod classes;
mod cooperative;
mod declaration;
mod dot;
mod encoded;
mod extensions;
mod feedback;
mod fixed;
mod framebuffer;
mod functions;
mod glslang;
mod heap;
mod lenient;
mod long;
mod memory;
mod memory_model;
mod mesh;
mod ordering;
mod placement;
pub(crate) mod preprocess;
mod rays;
mod reference;
pub(crate) mod reuse;
mod special;
mod spirv_version;
mod stage;
mod subgroups;
mod survey;
mod tensors;
mod textures;
mod tiles;
mod uniform;
mod unit;
mod unpack;
mod variables;
mod varying;
mod version;
mod vertices;
mod words;

use crate::builtin::{Builtin, Overloads, common};
use crate::feature::{EXTRAS, Feature, Features, Rules, Stages};
use crate::language::{Block, Declarator, ForeignUse, Language, Site, Word};
use crate::lower::Program;
use crate::names::{Name, Table};
use crate::parse::{Dialect, Parser};
use crate::qualifier::{Key, Layout, Precision, Qualifiers, Words};
use crate::tree::{ExprId, FunctionId, Storage, Tree, Variable};
use crate::ty::{Grade, Length, Texture, Ty, Usage};
use crate::{Frontend, Input, LooseUniforms, Refused, Span};
pub use glslang::{Glslang, LIMITS};
use hachure_ir::{BuiltIn, Dim, EntryPoint, Environment, ExecutionModel, FuncId, Function, Module, Scalar};
use preprocess::Header;
pub use preprocess::{HOST_ALIASES, HOST_DEFAULTS, HOST_MACROS, STAGE_NAMES};
use reuse::{REUSES, Reuse};
use rustc_hash::FxHashMap;
use special::Special;
use spirv_version::{Late, require_version};
use std::cell::{Cell, RefCell};
pub use unit::Unit;
pub use variables::is_limit;

/// The name and the contents of an included file, or why there is none.
pub type Included = Result<(String, Vec<u8>), String>;

/// What an `#include` asks for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Include<'a> {
    /// The name as it is written.
    pub name: &'a str,
    /// Whether it stands in quotes, and not in angle brackets.
    pub is_quoted: bool,
    /// The name of the file that includes it.
    pub from: &'a str,
    /// How deeply it is included: 1 for an `#include` of the source itself.
    pub depth: usize,
}

/// Finds an included file.
#[derive(Clone, Copy)]
pub enum Resolver<'a> {
    /// By its name as written and the name of the file that includes it.
    ByName(&'a (dyn Fn(&str, &str) -> Included + Sync)),
    /// By all that is known of it.
    ByRequest(&'a (dyn Fn(&Include<'_>) -> Included + Sync)),
}

impl Resolver<'_> {
    fn resolve(self, include: &Include<'_>) -> Included {
        match self {
            Resolver::ByName(resolve) => resolve(include.name, include.from),
            Resolver::ByRequest(resolve) => resolve(include),
        }
    }
}

/// How sure the host is of a source's stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// `#pragma shader_stage` is ignored.
    Given,
    /// The stage holds unless that pragma names another.
    Default,
    /// Only the pragma can tell.
    Unknown,
}

impl std::fmt::Debug for Resolver<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Resolver")
    }
}

/// Says by an extension's whole name whether its macro is defined, where the output and its driver decide that.
#[derive(Clone, Copy)]
pub struct Announcer<'a>(pub &'a dyn Fn(&str) -> Option<bool>);

impl std::fmt::Debug for Announcer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Announcer")
    }
}

/// How to read GLSL.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The stage.
    pub model: ExecutionModel,
    /// Whether the source may name another. It is then refused, and [`Frontend::declared_stage`] tells which.
    pub certainty: Certainty,
    /// Whether to follow glslang where the result would differ silently.
    pub glslang: Option<Glslang<'a>>,
    /// Whether what drivers let through is only a warning.
    pub is_lenient: bool,
    /// Whether variables without an initializer start as zero, as they also do when it is lenient.
    pub zeroes_variables: bool,
    /// Whether the host has left the version of SPIR-V open, so that a mesh pipeline's fragment shader may raise it.
    pub is_version_open: bool,
    /// Whether the macro `GL_SPIRV` is defined, if the module is for OpenGL.
    pub defines_gl_spirv: bool,
    /// The macros that are defined at the start, with their values.
    pub defines: &'a [(String, String)],
    /// The macros that are then undefined.
    pub undefines: &'a [String],
    /// The values of `gl_Max*` constants, by their whole names.
    pub limits: &'a [(String, i32)],
    /// What finds includes.
    pub resolver: Option<Resolver<'a>>,
    /// What knows the extensions that the output can deliver.
    pub announcer: Option<Announcer<'a>>,
}

/// The tables whose names all end in `EXT`.
static ADDED_FUNCTIONS: &[&Table<Builtin>] = if EXTRAS {
    &[&rays::QUERY_FUNCTIONS, &rays::PIPELINE_FUNCTIONS, &encoded::FUNCTIONS]
} else {
    &[&rays::QUERY_FUNCTIONS]
};

impl<'a> Options<'a> {
    /// Without the Cargo feature this is a constant, which lets the compiler drop all that depends on it.
    #[inline]
    fn glslang(&self) -> Option<&Glslang<'a>> {
        self.glslang.as_ref().filter(|_| cfg!(feature = "glslang"))
    }
}

/// GLSL's policy for one source.
struct Glsl<'a> {
    header: Header,
    options: &'a Options<'a>,
    stage: &'a stage::Shared,
    /// The variables before this one came from earlier sources of the stage.
    first_variable: u32,
    standing: Standing,
}

/// What a source's declarations have said about those that follow.
#[derive(Clone, Debug, Default)]
struct Standing {
    /// The layouts that uniform blocks and buffers have unless they say otherwise.
    block_defaults: RefCell<[Layout; 2]>,
    output_defaults: RefCell<Layout>,
    /// The next offset at each binding of atomic counters.
    counter_offsets: RefCell<FxHashMap<u32, u32>>,
    /// Whether the source has listed the built-in outputs that it uses.
    has_per_vertex: Cell<bool>,
}

impl Standing {
    /// Makes it a copy of another.
    fn copy_from(&self, other: &Standing) {
        let Standing { block_defaults, output_defaults, counter_offsets, has_per_vertex } = other.clone();
        self.block_defaults.swap(&block_defaults);
        self.output_defaults.swap(&output_defaults);
        self.counter_offsets.swap(&counter_offsets);
        self.has_per_vertex.swap(&has_per_vertex);
    }
}

impl Frontend {
    /// The stage that `#pragma shader_stage` named in the last source, unless its stage was given.
    pub fn declared_stage(&self) -> Option<ExecutionModel> {
        self.preprocessor.header?.stage
    }

    /// The version of the last source, and its profile as `#version` would spell it.
    pub fn glsl_version(&self) -> Option<(u32, &'static str)> {
        self.preprocessor.header.map(|header| (header.version.number, header.version.profile.name()))
    }

    /// Adds the stage that some sources make together to `module`, whose version and environment the caller has set.
    ///
    /// Under Vulkan's rules, `loose` places the uniforms that stand outside blocks.
    pub fn glsl(
        &mut self,
        inputs: &[Input<'_>],
        options: &Options<'_>,
        loose: &mut LooseUniforms,
        module: &mut Module,
    ) -> Result<(), Refused> {
        let is_vulkan = module.environment == Environment::Vulkan;
        let tokenize = |frontend: &mut Frontend, index: usize| frontend.preprocess(inputs[index], options, is_vulkan);
        self.start();
        if reuse::is_worth_it(inputs, options) {
            self.begin_reuse();
        }
        self.stage(inputs.len(), &tokenize, options, loose, module)
    }

    /// Reads `count` sources. `tokenize` puts the tokens of one in place.
    fn stage(
        &mut self,
        count: usize,
        tokenize: &dyn Fn(&mut Frontend, usize) -> Option<Header>,
        options: &Options<'_>,
        loose: &mut LooseUniforms,
        module: &mut Module,
    ) -> Result<(), Refused> {
        let (shared, is_vulkan) = (stage::Shared::default(), module.environment == Environment::Vulkan);
        let (stage, mut last, mut has_scopes) = (Stages::of(options.model), None, false);
        for index in 0..count {
            let mut header = tokenize(self, index).ok_or(Refused)?;
            if Reuse::active(&mut self.reuse).is_some() {
                self.align_spans(&mut header);
            }
            if header.extensions.has(Feature::Unsigned) {
                words::join_unsigned(&mut self.tokens, &mut self.space.names);
            }
            let language = Glsl {
                header,
                options,
                stage: &shared,
                first_variable: self.space.tree.variables.len() as u32,
                standing: Standing::default(),
            };
            let dialect = Dialect {
                language: &language,
                features: language.features(is_vulkan),
                rules: language.rules(is_vulkan),
                stage,
            };
            shared.memory_model.set(shared.memory_model.get().or(header.memory_model));
            has_scopes |= header.extensions.has(Feature::MemoryScopes) || header.extensions.has(Feature::RayTracing);
            classes::require_capabilities(module, stage, header.extensions);
            let mut p = Parser::new(dialect, &self.tokens, &mut self.space, module);
            language.prepare(&mut p);
            match Reuse::active(&mut self.reuse) {
                Some(reuse) => reuse.checkpoints.read(&language, &mut p),
                None => p.read(),
            }
            if index + 1 == count {
                self.own_diagnostics = (p.report.errors == 0).then_some(p.report.list.len());
                last = language.finish(&mut p).map(|main| (main, dialect.rules, header));
            }
        }
        let space = &mut self.space;
        let (main, rules, Header { version, extensions, .. }) = space.report.verdict().and(last.ok_or(Refused))?;
        let acts_as = if space.tree.input_layout.has(Key::DerivativeGroup) { stage | Stages::FRAGMENT } else { stage };
        let mut program = Program::new(&space.tree, &space.names, &mut space.types, rules, acts_as);
        let function =
            program.globals(module, Some(loose).filter(|_| is_vulkan)).and_then(|()| program.functions(module, main));
        let function = function.map_err(|error| space.report.refuse(&error))?;
        let mut entry = EntryPoint::new(module.strings.add("main"), options.model, function);
        let heaps =
            if extensions.has(Feature::DescriptorHeaps) { heap::arrays(&space.tree, &program) } else { Vec::new() };
        entry.interface = program.interface;
        stage::drop_unreached_built_ins(&space.tree, module, &mut entry);
        shared.set_modes(&space.tree, module, &mut entry);
        module.entry_points.push(entry);
        name_vendor_extensions(module, &space.tree, extensions);
        mesh::settle_version(module, &space.tree, options.is_version_open);
        let may_inputs_alias = stage == Stages::VERTEX && !is_vulkan && !version.is_from(u32::MAX, 300);
        hachure_passes::link::check_locations(module, may_inputs_alias)
            .and_then(|()| complete(module, &shared, has_scopes, &heaps))
            .map_err(|error| space.report.refuse(&error))
    }
}

/// A source that uses NVIDIA's form of an extension may be meant for a device that has only that.
fn name_vendor_extensions(module: &mut Module, tree: &Tree, extensions: Features) {
    let is_barycentric = |variable: &Variable| {
        variable.qualifiers.has(Words::PERVERTEX)
            || matches!(variable.built_in, Some(BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR))
    };
    if extensions.has(Feature::NvBarycentrics) && tree.variables.iter().any(is_barycentric) {
        module.require_extension("SPV_NV_fragment_shader_barycentric");
    }
    if extensions.has(Feature::NvComputeDerivatives) && tree.input_layout.has(Key::DerivativeGroup) {
        module.require_extension("SPV_NV_compute_shader_derivatives");
    }
}

/// Adds what follows from the code of a stage as a whole.
fn complete(
    module: &mut Module,
    stage: &stage::Shared,
    has_scopes: bool,
    heaps: &[heap::Array],
) -> hachure_ir::Result<()> {
    if has_scopes {
        ordering::check(module)?;
    }
    let must_inline = |module: &Module, function: FuncId| {
        module[function].control & Function::INLINE != 0
            || EXTRAS && !heaps.is_empty() && heap::takes_handle(module, function)
    };
    if module.functions().any(|(function, _)| must_inline(module, function)) {
        hachure_passes::inline(module, must_inline)?;
    }
    classes::mark_volatile_built_ins(module);
    require_version(module, Late::Subgroups, subgroups::first_use);
    memory::lay_out_shared_blocks(module)?;
    if module.physical_addressing {
        memory::align_accesses(module, &|pointer| stage.references.borrow().get(&pointer).map(|each| each.align));
    }
    let first_use = || has_scopes.then(|| memory_model::first_use(module))?;
    if let Some(span) = stage.memory_model.get().map(Into::into).or_else(first_use) {
        require_version(module, Late::MemoryModel, |_| Some(span));
        memory_model::apply(module);
    } else if has_scopes {
        memory_model::forget_scopes(module);
    }
    heap::move_to_heaps(module, heaps)
}

impl Glsl<'_> {
    fn features(&self, is_vulkan: bool) -> Features {
        use Feature::*;
        let mut features = self.header.version.features().union(self.header.extensions);
        if is_vulkan {
            features = features.with(&[Vulkan, Locations, VaryingLocations, Bindings]);
        }
        for (either, or, brings) in [(Images, StorageBlocks, MemoryQualifiers), (Tessellation, Compute, Barriers)] {
            if features.has(either) || features.has(or) {
                features = features.with(&[brings]);
            }
        }
        features
    }

    fn rules(&self, is_vulkan: bool) -> Rules {
        let (mut rules, version) = (Rules::DOMINANT_OVERLOADS, self.header.version);
        rules.set(Rules::DECLARED_PRECISION, version.is_es() || is_vulkan);
        rules.set(Rules::ANY_OFFSET_ORDER, is_vulkan);
        rules.set(
            Rules::WIDE_CONSTANTS | Rules::LATE_ARGUMENTS | Rules::DEMOTING_DISCARD,
            self.options.glslang().is_some(),
        );
        rules.set(Rules::SEPARATE_FUNCTION_NAMES, !version.is_from(120, 100));
        rules.set(Rules::BODY_SCOPES, !version.is_from(110, 300));
        rules.set(Rules::POINTED_FLOATS | Rules::TEXTURE_PRECISION, version.is_from(version::NEVER, 300));
        // Shaders that were only ever tried on one driver often count on its zeros.
        rules.set(Rules::ZEROED_VARIABLES, self.options.is_lenient | self.options.zeroes_variables);
        rules.set(Rules::LENIENT | Rules::WRITABLE_INPUTS, self.options.is_lenient);
        if [Feature::References, Feature::RayQueries, Feature::HitObjects, Feature::Intrinsics]
            .into_iter()
            .any(|each| self.header.extensions.has(each))
        {
            // These have no zero.
            rules -= Rules::ZEROED_VARIABLES;
        }
        rules
    }

    /// Declares what the language has before the source begins.
    fn prepare(&self, p: &mut Parser<'_>) {
        fixed::declare_types(p);
        if !self.header.version.is_es() {
            return;
        }
        for dim in [Dim::Dim2D, Dim::Cube] {
            p.scopes
                .set_default_precision(Ty::Texture(Texture::new(Usage::Sampled, Scalar::F32, dim)), Precision::Relaxed);
        }
        p.scopes.set_default_precision(Ty::Texture(words::EXTERNAL), Precision::Relaxed);
        if p.stage == Stages::FRAGMENT {
            p.scopes.set_default_precision(Ty::FLOAT, Precision::None);
            p.scopes.set_default_precision(Ty::INT, Precision::Relaxed);
        }
    }
}

impl Language for Glsl<'_> {
    fn word(&self, text: &str, features: Features) -> Word {
        words::word(text, self.header.version, features, self.options.is_lenient)
    }

    fn spell(&self, ty: Ty) -> String {
        let (Ty::Foreign(id), false) = (ty, ty.is_template()) else { return words::spell(ty) };
        let reference = self.stage.references.borrow().get(&id).map(|reference| reference.name.clone());
        reference.unwrap_or_else(|| {
            words::spell(self.stage.templates.borrow().get(&id).copied().unwrap_or(cooperative::MATRIX))
        })
    }

    fn conversion_cost(&self, from: Ty, to: Ty, features: Features) -> Option<u32> {
        let (from, to) = (from.id().scalar()?, to.id().scalar().filter(|_| to.grade() == Grade::Full)?);
        let growth = to.bits().ilog2().checked_sub(from.bits().ilog2()).filter(|_| from != Scalar::Bool)?;
        let (rank, needs) = match (from.is_float(), to.is_float()) {
            _ if EXTRAS && (from.is_encoded() || to.is_encoded()) => {
                return encoded::conversion_cost(from, to, features);
            }
            (true, true) => (1, Feature::Always),
            (false, false) if growth > 0 => (if to.is_signed() { 1 } else { 2 }, Feature::Always),
            (false, false) if !to.is_signed() => (2, Feature::IntToUnsigned),
            (false, true) => (3, Feature::IntToFloat),
            _ => return None,
        };
        // A built-in must not pick a type that the shader cannot have.
        let has_type = match to {
            Scalar::F64 => features.has(Feature::Double),
            Scalar::I64 | Scalar::U64 => features.has(Feature::Int64),
            _ => true,
        };
        let is_allowed = features.has(needs)
            || features.has(Feature::SizedTypeNames)
            || from.bits() != 32
            || self.options.is_lenient;
        (has_type && is_allowed).then_some(rank * 4 + growth)
    }

    fn explain(&self, feature: Feature) -> Option<String> {
        self.header.version.explain(feature)
    }

    fn hint(&self, text: &str) -> Option<String> {
        words::hint(text).map(str::to_owned)
    }

    fn vocabulary(&self) -> Vec<&'static str> {
        let functions =
            common::FUNCTIONS.names().chain(functions::FUNCTIONS.names()).chain(subgroups::FUNCTIONS.names());
        functions.chain(variables::VARIABLES.names()).chain(words::VOCABULARY.split(' ')).collect()
    }

    fn builtin_value(&self, p: &mut Parser<'_>, name: Name, span: Span) -> Option<ExprId> {
        self.builtin(p, name, span)
    }

    fn builtin_functions(&self, text: &str) -> Overloads {
        let own = match text.get(..8) {
            Some("subgroup") => &subgroups::FUNCTIONS,
            _ => &functions::FUNCTIONS,
        };
        let mut own = own.all(text);
        if text.ends_with("EXT") {
            own = ADDED_FUNCTIONS.iter().map(|table| table.all(text)).find(|rows| !rows.is_empty()).unwrap_or(own);
        }
        [common::FUNCTIONS.all(text), own]
    }

    fn is_special(&self, text: &str) -> bool {
        Special::of(text).is_some()
    }

    fn special_call(&self, p: &mut Parser<'_>, name: Name, args: &[ExprId], span: Span) -> Option<ExprId> {
        long::call(p, name, args, span).or_else(|| Special::of(&p.names[name])?.call(p, name, args, span))
    }

    fn is_exact_special(&self, p: &mut Parser<'_>, name: Name, args: &[ExprId]) -> bool {
        textures::is_exact(p, name, args)
    }

    fn member(&self, p: &mut Parser<'_>, base: ExprId, name: Name, span: Span) -> Option<ExprId> {
        self.reference_member(p, base, name, span).or_else(|| self.vertex_member(p, base, name, span))
    }

    fn method(&self, p: &mut Parser<'_>, base: ExprId, name: Name, args: &[ExprId], span: Span) -> Option<ExprId> {
        (&p.names[name] == "length" && args.is_empty()).then(|| cooperative::length(p, base, span))?
    }

    fn instantiate(&self, p: &mut Parser<'_>, template: Ty, component: Option<Ty>, args: &[ExprId], span: Span) -> Ty {
        if !EXTRAS || template == cooperative::MATRIX {
            self.stage.memory_model.set(self.stage.memory_model.get().or(Some(span)));
            return cooperative::instantiate(p, component.unwrap_or(Ty::Void), args, span);
        }
        let ty = match template {
            long::VECTOR => long::instantiate(p, component.unwrap_or(Ty::Void), args, span),
            _ => tensors::instantiate(p, template, if component.is_none() { args } else { &[] }, span),
        };
        if let Ty::Foreign(id) = ty {
            self.stage.templates.borrow_mut().insert(id, template);
        }
        ty
    }

    fn foreign(&self, p: &mut Parser<'_>, usage: ForeignUse<'_>, span: Span) -> Option<ExprId> {
        long::operate(p, usage, span)
            .or_else(|| self.use_reference(p, usage, span))
            .or_else(|| cooperative::operate(p, usage, span))
            .or_else(|| rays::construct(p, usage, span))
    }

    fn implied_length(&self, p: &Parser<'_>, array: ExprId) -> Option<Length> {
        let (variable, ty) = (&p.tree[p.tree.root(array)?], p.tree[array].ty);
        match variable.storage {
            _ if variable.ty != ty => None,
            // A later declaration will say how many vertices there are.
            _ if vertices::has_vertices(p, variable) => p.tree.types.as_array(ty).map(|array| array.length),
            _ if variable.supplies != Name::NONE => Some(Length::Fixed(fixed::UNITS)),
            Storage::Uniform | Storage::Buffer if p.has(Feature::NonUniform) => Some(Length::RunTime),
            _ => None,
        }
    }

    fn check(&self, p: &mut Parser<'_>, site: Site, declarator: &mut Declarator) {
        self.check_site(p, site, declarator);
    }

    fn check_function(&self, p: &mut Parser<'_>, function: FunctionId) {
        self.check_header(p, function);
    }

    fn declare_global(&self, p: &mut Parser<'_>, declarator: Declarator) {
        self.global(p, declarator);
    }

    fn declare_block(&self, p: &mut Parser<'_>, block: Block) {
        self.block(p, block);
    }

    fn declare_type(&self, p: &mut Parser<'_>, mut qualifiers: Qualifiers, ty: Ty) {
        if self.header.version.is_es() {
            declaration::check_lengths(p, ty, false, qualifiers.span);
        }
        if ty == Ty::AtomicCounter {
            self.place_counters(&mut qualifiers.layout, 0);
        }
    }

    fn qualify(&self, p: &mut Parser<'_>, qualifiers: &Qualifiers, name: Option<(Name, Span)>) {
        match name {
            Some((name, span)) => self.requalify(p, qualifiers, name, span),
            None => self.defaults(p, qualifiers),
        }
    }
}
