//! What concerns a stage as a whole: its modes, the lengths of its per-vertex arrays, and its entry point.

use super::reference::Reference;
use super::variables::{MAX_DISTANCES, MAX_PATCH_VERTICES};
use super::vertices::size_per_vertex;
use super::{Glsl, classes, encoded, lenient, mesh, placement, unpack};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::{Feature, Stages};
use crate::parse::Parser;
use crate::qualifier::{Key, Qualifiers, Words, layout_spelling};
use crate::tree::{Facts, FunctionId, Stmt, Storage, Tree, VarId};
use crate::ty::{Length, Ty};
use hachure_ir::ExecutionMode as Mode;
use hachure_ir::{
    BuiltIn, Capability, Const, Decoration, Decorations, EntryPoint, Environment, Module, SpecInfo, TypeId, Value, lit,
};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};

/// What a compute shader can say of its workgroups.
const WORKGROUP: &[Key] = &[
    Key::DerivativeGroup,
    Key::LocalSize(0),
    Key::LocalSize(1),
    Key::LocalSize(2),
    Key::LocalSizeId(0),
    Key::LocalSizeId(1),
    Key::LocalSizeId(2),
];
const SIZES: &[Key] = WORKGROUP.split_at(1).1;

/// The primitives that a geometry shader takes, with their vertices.
pub const GEOMETRY_INPUTS: [(Mode, u32); 5] = [
    (Mode::InputPoints, 1),
    (Mode::InputLines, 2),
    (Mode::InputLinesAdjacency, 4),
    (Mode::Triangles, 3),
    (Mode::InputTrianglesAdjacency, 6),
];
const GEOMETRY_OUTPUTS: [Mode; 3] = [Mode::InputPoints, Mode::OutputLineStrip, Mode::OutputTriangleStrip];
const DOMAINS: [Mode; 3] = [Mode::Triangles, Mode::Quads, Mode::Isolines];

/// What the sources of one stage share.
#[derive(Clone, Debug, Default)]
pub struct Shared {
    /// The built-in variables that have been made.
    pub built_ins: RefCell<Vec<VarId>>,
    /// The specialization constants of the workgroup's size.
    sizes: Cell<[Option<Value>; 3]>,
    /// The strides that have been declared, by transform feedback buffer.
    pub strides: RefCell<FxHashMap<u32, u32>>,
    /// The first pragma or type that asks for Vulkan's memory model.
    pub memory_model: Cell<Option<Span>>,
    /// The buffer references, by their types.
    pub references: RefCell<FxHashMap<TypeId, Reference>>,
    /// The template of each tensor type, for diagnostics.
    pub templates: RefCell<FxHashMap<TypeId, Ty>>,
}

impl Shared {
    /// Makes it a copy of another.
    pub fn copy_from(&self, other: &Shared) {
        let Shared { built_ins, sizes, strides, memory_model, references, templates } = other.clone();
        self.built_ins.swap(&built_ins);
        self.sizes.swap(&sizes);
        self.strides.swap(&strides);
        self.memory_model.swap(&memory_model);
        self.references.swap(&references);
        self.templates.swap(&templates);
    }

    /// The fixed-function variable of a name, if the code uses it.
    pub fn used(&self, p: &Parser<'_>, name: &str) -> Option<VarId> {
        self.fixed(p, name).filter(|&id| p.tree[id].facts.contains(Facts::USED))
    }

    /// The fixed-function variable of a name, if it has been made.
    pub fn fixed(&self, p: &Parser<'_>, name: &str) -> Option<VarId> {
        self.built_ins.borrow().iter().copied().find(|&id| &p.names[p.tree[id].supplies] == name)
    }

    pub fn workgroup_size(&self, tree: &Tree, module: &mut Module) -> [Value; 3] {
        [0, 1, 2].map(|axis| {
            let size = tree.input_layout.get(Key::LocalSize(axis)).unwrap_or(1);
            let Some(id) = tree.input_layout.get(Key::LocalSizeId(axis)) else { return module.consts.u32(size) };
            let info =
                SpecInfo { decorations: Decorations::default().with(Decoration::SpecId, &[id]), ..SpecInfo::default() };
            let mut sizes = self.sizes.get();
            let value = *sizes[usize::from(axis)]
                .get_or_insert_with(|| module.consts.add_spec(TypeId::U32, Const::Spec(size.into()), info));
            self.sizes.set(sizes);
            value
        })
    }

    /// Gives the entry point its execution modes.
    pub fn set_modes(&self, tree: &Tree, module: &mut Module, entry: &mut EntryPoint) {
        let (input, output) = (&tree.input_layout, &tree.output_layout);
        for (key, value) in input.iter().filter(|(key, _)| !SIZES.contains(key)) {
            match key {
                Key::Invocations => entry.set_mode(Mode::Invocations, &[lit(value)]),
                Key::Views => entry.views = Some(value),
                _ => entry.set_mode(Mode(value), &[]),
            }
        }
        for (key, value) in output.iter() {
            match (key, Mode(value)) {
                (Key::Primitive, Mode::InputPoints) => entry.set_mode(Mode::OutputPoints, &[]),
                (Key::Primitive, Mode::InputLines) => entry.set_mode(Mode::OutputLinesEXT, &[]),
                (Key::Primitive, Mode::Triangles) => entry.set_mode(Mode::OutputTrianglesEXT, &[]),
                (Key::MaxPrimitives, _) => entry.set_mode(Mode::OutputPrimitivesEXT, &[lit(value)]),
                (Key::AdvancedBlending, _) => {}
                (Key::Primitive, mode) => entry.set_mode(mode, &[]),
                _ => entry.set_mode(Mode::OutputVertices, &[lit(value)]),
            }
        }
        let is_used = |built_in| module.globals().any(|(_, global)| global.decorations.built_in() == Some(built_in));
        let (stage, is_vulkan) = (Stages::of(entry.model), module.environment == Environment::Vulkan);
        let implied = [
            (
                stage == Stages::FRAGMENT && !input.has(Key::Origin),
                if is_vulkan { Mode::OriginUpperLeft } else { Mode::OriginLowerLeft },
            ),
            (stage == Stages::FRAGMENT && is_used(BuiltIn::FragDepth), Mode::DepthReplacing),
            (stage == Stages::FRAGMENT && is_used(BuiltIn::FragStencilRefEXT), Mode::StencilRefReplacingEXT),
            (input.has(Key::PostDepthCoverage), Mode::EarlyFragmentTests),
            (stage == Stages::EVALUATION && !input.has(Key::Spacing), Mode::SpacingEqual),
            (stage == Stages::EVALUATION && !input.has(Key::Winding), Mode::VertexOrderCcw),
            (
                !input.has(Key::Interlock)
                    && stage == Stages::FRAGMENT
                    && module.has_op(|op| op == hachure_ir::Op::BeginInvocationInterlockEXT),
                Mode::PixelInterlockOrderedEXT,
            ),
            (tree.globals().any(|(_, each)| each.qualifiers.layout.has(Key::XfbBuffer)), Mode::Xfb),
        ];
        implied.into_iter().filter(|&(holds, _)| holds).for_each(|(_, mode)| entry.set_mode(mode, &[]));
        if stage == Stages::GEOMETRY && !input.has(Key::Invocations) {
            entry.set_mode(Mode::Invocations, &[lit(1)]);
        } else if Stages::GROUPED.contains(stage) {
            entry.workgroup_size = Some(self.workgroup_size(tree, module));
        }
        for setting in &tree.modes {
            match (setting.mode, &setting.args[..]) {
                (Mode::LocalSize | Mode::LocalSizeId, &[x, y, z]) => {
                    let consts = &mut module.consts;
                    entry.workgroup_size =
                        Some([x, y, z].map(|size| consts.word(size).map_or(size, |word| consts.u32(word))));
                }
                _ if entry.modes.iter().any(|old| old.mode == setting.mode && old.args == setting.args) => {}
                _ => entry.modes.push(setting.clone()),
            }
        }
    }
}

/// Leaves out the built-ins that only functions which are never called use. One may need a feature of the device, or
/// change how the stage runs.
pub fn drop_unreached_built_ins(tree: &Tree, module: &mut Module, entry: &mut EntryPoint) {
    if tree.functions.len() == 1 {
        return;
    }
    entry.interface.retain(|&id| {
        let decorations = &module[id].decorations;
        let is_needed = decorations.built_in().is_none_or(|built_in| built_in == BuiltIn::Position)
            || decorations.has(Decoration::Offset)
            || module.functions().any(|(_, function)| function.body.operands().contains(&id.into()));
        if !is_needed {
            module.remove_global(id);
        }
        is_needed
    });
}

impl Glsl<'_> {
    /// Qualifiers that stand alone, such as `layout(triangles) in;`.
    pub(super) fn defaults(&self, p: &mut Parser<'_>, qualifiers: &Qualifiers) {
        let (words, span) = (qualifiers.words & Words::STORAGE, qualifiers.span);
        let keys: &[Key] = match (words, p.stage) {
            _ if p.function.is_some() => &[],
            (Words::UNIFORM | Words::BUFFER | Words::SHARED, _) => &[Key::Packing, Key::RowMajor],
            (Words::IN, Stages::COMPUTE | Stages::TASK | Stages::MESH) => WORKGROUP,
            (Words::OUT, Stages::MESH) => &[Key::Primitive, Key::MaxVertices, Key::MaxPrimitives],
            _ if words.is_empty() => &[Key::PrimitiveCulling],
            (Words::IN, Stages::FRAGMENT) => &[
                Key::EarlyTests,
                Key::PostDepthCoverage,
                Key::Interlock,
                Key::FullQuads,
                Key::QuadDerivatives,
                Key::UnorderedReads(0),
                Key::UnorderedReads(1),
                Key::UnorderedReads(2),
            ],
            (Words::OUT, Stages::FRAGMENT) => &[Key::AdvancedBlending],
            (Words::IN, Stages::VERTEX) => &[Key::Views],
            (Words::IN, Stages::GEOMETRY) => &[Key::Primitive, Key::Invocations],
            (Words::IN, Stages::EVALUATION) => &[Key::Primitive, Key::Spacing, Key::Winding, Key::PointMode],
            (Words::OUT, Stages::GEOMETRY) => {
                &[Key::Primitive, Key::MaxVertices, Key::Stream, Key::XfbBuffer, Key::XfbStride]
            }
            (Words::OUT, Stages::CONTROL) => &[Key::Vertices, Key::XfbBuffer, Key::XfbStride],
            (Words::OUT, Stages::VERTEX | Stages::EVALUATION) => &[Key::XfbBuffer, Key::XfbStride],
            _ => &[],
        };
        p.allow(qualifiers, words, keys, &format!("this declaration in {} shader", p.stage.name()));
        for (key, value) in qualifiers.layout.iter().filter(|(key, _)| keys.contains(key)) {
            match key {
                Key::Packing | Key::RowMajor => {
                    self.standing.block_defaults.borrow_mut()[usize::from(words != Words::UNIFORM)].set(key, value)
                }
                Key::PrimitiveCulling => {
                    p.module.require_spirv(span.into(), "`primitive_culling`");
                    p.module.require(if Stages::RAYS.contains(p.stage) {
                        Capability::RayTracingKHR
                    } else {
                        Capability::RayQueryKHR
                    });
                    p.module.require(Capability::RayTraversalPrimitiveCullingKHR);
                }
                Key::Stream | Key::XfbBuffer => self.standing.output_defaults.borrow_mut().set(key, value),
                Key::XfbStride => self.inherit_output_defaults(p, &mut qualifiers.clone(), false),
                _ => set_mode(p, words == Words::IN, key, value, span),
            }
        }
        if qualifiers.layout.has(Key::Primitive) || qualifiers.layout.has(Key::Vertices) || p.stage == Stages::MESH {
            (0..p.tree.variables.len() as u32).for_each(|id| size_per_vertex(p, VarId(id)));
        }
    }

    /// Checks the stage after its last source, and gives the function that it starts in.
    pub(super) fn finish(&self, p: &mut Parser<'_>) -> Option<FunctionId> {
        let main = p.find_main(0)?;
        p.finish_subroutines();
        p.check_calls(main);
        let (span, first_call) = (p.tree[main].span, p.tree.calls.len());
        self.check_stage(p, span);
        placement::check(p, main);
        self.check_references(p);
        classes::finish(p, span);
        encoded::note_first_use(p);
        self.settle_strides(p);
        if self.header.is_all_invariant && p.stage != Stages::FRAGMENT {
            let outputs = p.tree.variables.iter_mut().filter(|each| each.storage == Storage::Output);
            outputs.for_each(|each| each.qualifiers.words |= Words::INVARIANT);
        }
        lenient::copy_changed_inputs(p);
        self.settle_colours(p);
        unpack::unpack_structs(p, self.options.glslang().is_some());
        let mut statements = self.settle_fixed_function(p);
        if statements.is_empty() && p.tree.prologue.is_empty() {
            return Some(main);
        }
        let call = p.invoke(main, &[], span);
        statements.insert(0, p.tree.add_stmt(Stmt::Evaluate(call)));
        Some(p.wrap_entry(main, &statements, first_call))
    }

    fn check_stage(&self, p: &mut Parser<'_>, span: Span) {
        let (input, output) = (&p.tree.input_layout, &p.tree.output_layout);
        let (needs, missing) = match p.stage {
            Stages::GEOMETRY if !input.has(Key::Primitive) => (Feature::Geometry, Some("layout(triangles) in;")),
            Stages::GEOMETRY => (
                Feature::Geometry,
                (output.iter().count() < 2).then_some("layout(triangle_strip, max_vertices = 3) out;"),
            ),
            Stages::CONTROL => {
                (Feature::Tessellation, (!output.has(Key::Vertices)).then_some("layout(vertices = 3) out;"))
            }
            Stages::EVALUATION => {
                (Feature::Tessellation, (!input.has(Key::Primitive)).then_some("layout(triangles) in;"))
            }
            Stages::COMPUTE => (Feature::Compute, None),
            Stages::TASK => (Feature::MeshShaders, None),
            Stages::MESH => (
                Feature::MeshShaders,
                (output.iter().count() < 3).then_some("layout(triangles, max_vertices = 3, max_primitives = 1) out;"),
            ),

            _ => (Feature::Always, None),
        };
        if !p.has(needs) {
            p.lacks(needs, span, &format!("{} shader", p.stage.name()));
        }
        if let Some(example) = missing.filter(|_| p.report.errors == 0) {
            error!(p, span, "{} shader needs a declaration such as `{example}`", p.stage.name());
        }
        check_derivative_group(p, span);
        if p.stage == Stages::MESH {
            mesh::check_counts(p);
        }
        for &id in self.stage.built_ins.borrow().iter() {
            mesh::check_indices(p, id);
            let variable = &p.tree[id];
            if matches!(variable.built_in, Some(BuiltIn::ClipDistance | BuiltIn::CullDistance))
                && let Some((_, Length::Fixed(len) | Length::Open(len))) = p.parts_of(variable.ty)
                && len > MAX_DISTANCES
            {
                error!(p, variable.span, "`{}` has at most {MAX_DISTANCES} elements", &p.names[variable.name]);
            }
        }
    }
}

/// Derivatives are taken among four invocations, so a workgroup must divide into such groups.
fn check_derivative_group(p: &mut Parser<'_>, span: Span) {
    let layout = &p.tree.input_layout;
    let Some(group) = layout.get(Key::DerivativeGroup) else {
        // NVIDIA's extension makes them 0 instead.
        if p.has(Feature::ComputeDerivatives)
            && !p.has(Feature::NvComputeDerivatives)
            && Stages::GROUPED.contains(p.stage)
        {
            p.pedantic(span, "derivatives need a declaration such as `layout(derivative_group_quadsKHR) in;`");
        }
        return;
    };
    // A size that can be specialized is the host's to get right.
    let size =
        |axis| if layout.has(Key::LocalSizeId(axis)) { 4 } else { layout.get(Key::LocalSize(axis)).unwrap_or(1) % 4 };
    let [x, y, z] = [0, 1, 2].map(size);
    match Mode(group) {
        Mode::DerivativeGroupQuadsKHR if (x | y) % 2 != 0 => {
            _ = error!(p, span, "derivatives in quads need a workgroup of even width and height")
        }
        _ if x * y * z % 4 != 0 => _ = error!(p, span, "derivatives need a workgroup whose size is a multiple of 4"),
        _ => {}
    }
}

fn set_mode(p: &mut Parser<'_>, is_input: bool, key: Key, value: u32, span: Span) {
    let is_valid = match (key, p.stage) {
        (Key::Primitive, Stages::EVALUATION) => DOMAINS.contains(&Mode(value)),
        (Key::Primitive, Stages::MESH) => mesh::PRIMITIVES.iter().any(|(mode, _)| mode.0 == value),
        (Key::Primitive, _) if is_input => GEOMETRY_INPUTS.iter().any(|(mode, _)| mode.0 == value),
        (Key::Primitive, _) => GEOMETRY_OUTPUTS.contains(&Mode(value)),
        (Key::MaxVertices | Key::MaxPrimitives, Stages::MESH) => (1..=mesh::MAX_OUTPUTS).contains(&value),
        (Key::MaxVertices, _) => value <= 1024,
        (Key::Vertices | Key::Invocations, _) => (1..=MAX_PATCH_VERTICES).contains(&value),
        (Key::LocalSize(_) | Key::Views, _) => value > 0,
        _ => true,
    };
    let (layout, name) =
        (if is_input { &mut p.tree.input_layout } else { &mut p.tree.output_layout }, layout_spelling(key, value));
    if !is_valid {
        error!(p, span, "`{name}` cannot be used in this way here");
    } else if layout.get(key).is_some_and(|old| old != value) {
        error!(p, span, "`{name}` contradicts an earlier declaration");
    } else {
        layout.set(key, value);
    }
}
