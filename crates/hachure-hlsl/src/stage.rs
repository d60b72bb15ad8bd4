//! The entry point, and how its code reaches the inputs and outputs.

use crate::dialect::Hlsl;
use crate::signature::PACKING_ADVICE;
use hachure_ir::{
    BuiltIn, Decoration, EntryPoint, ExecutionMode, ExecutionModel, Global, GlobalId, Inst, Op, Scalar, StorageClass,
    TypeId, Value,
};
use hachure_passes::legalize::edit::BuiltInPlace;
use hachure_passes::legalize::query::{is_per_vertex, trace};
use hachure_passes::legalize::varyings::own_type;
use hachure_text::{Prec, Printer};

/// Where the text has an input or an output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Home {
    /// In `Inputs` or `Outputs`.
    Vertex,
    /// In `Patch`.
    Patch,
    /// It is a parameter of the entry point.
    Parameter,
    /// It is a variable that the entry point fills or hands on, or a call.
    Elsewhere,
}

/// Each built-in with its semantic, and where it is as an input. All integers among them are unsigned.
#[rustfmt::skip]
const BUILT_INS: [(BuiltIn, &str, Home); 27] = {
    use BuiltIn as B;
    [
        (B::Position, "SV_Position", Home::Vertex),
        (B::FragCoord, "SV_Position", Home::Vertex),
        (B::ClipDistance, "SV_ClipDistance", Home::Vertex),
        (B::CullDistance, "SV_CullDistance", Home::Vertex),
        (B::Layer, "SV_RenderTargetArrayIndex", Home::Vertex),
        (B::ViewportIndex, "SV_ViewportArrayIndex", Home::Vertex),
        (B::FragDepth, "SV_Depth", Home::Vertex),
        (B::FragStencilRefEXT, "SV_StencilRef", Home::Vertex),
        (B::VertexIndex, "SV_VertexID", Home::Parameter),
        (B::InstanceIndex, "SV_InstanceID", Home::Parameter),
        (B::ViewIndex, "SV_ViewID", Home::Parameter),
        (B::PrimitiveId, "SV_PrimitiveID", Home::Parameter),
        (B::InvocationId, "SV_GSInstanceID", Home::Parameter),
        (B::FrontFacing, "SV_IsFrontFace", Home::Parameter),
        (B::SampleId, "SV_SampleIndex", Home::Parameter),
        (B::SampleMask, "SV_Coverage", Home::Parameter),
        (B::GlobalInvocationId, "SV_DispatchThreadID", Home::Parameter),
        (B::LocalInvocationId, "SV_GroupThreadID", Home::Parameter),
        (B::LocalInvocationIndex, "SV_GroupIndex", Home::Parameter),
        (B::WorkgroupId, "SV_GroupID", Home::Parameter),
        (B::TessCoord, "", Home::Elsewhere),
        (B::TessLevelOuter, "", Home::Elsewhere),
        (B::TessLevelInner, "", Home::Elsewhere),
        (B::HelperInvocation, "", Home::Elsewhere),
        (B::SamplePosition, "", Home::Elsewhere),
        (B::SubgroupSize, "", Home::Elsewhere),
        (B::SubgroupLocalInvocationId, "", Home::Elsewhere),
    ]
};

fn row_of(which: BuiltIn) -> Option<&'static (BuiltIn, &'static str, Home)> {
    BUILT_INS.iter().find(|row| row.0 == which)
}

pub(crate) fn semantic(p: &mut Printer<'_>, which: BuiltIn) {
    match row_of(which) {
        Some(row) => p.put(row.1),
        None => p.refuse(format_args!("the built-in {which}")),
    }
}

/// What a geometry shader is given, and how many vertices that has.
pub(crate) fn primitive(entry: &EntryPoint) -> (&'static str, u32) {
    let primitives = [
        (ExecutionMode::InputLines, ("line", 2)),
        (ExecutionMode::InputLinesAdjacency, ("lineadj", 4)),
        (ExecutionMode::Triangles, ("triangle", 3)),
        (ExecutionMode::InputTrianglesAdjacency, ("triangleadj", 6)),
    ];
    pick(entry, &primitives).unwrap_or(("point", 1))
}

/// What goes with the first of some modes that an entry point has.
pub(crate) fn pick<T: Copy>(entry: &EntryPoint, choices: &[(ExecutionMode, T)]) -> Option<T> {
    choices.iter().find(|(mode, _)| entry.mode(*mode).is_some()).map(|&(_, choice)| choice)
}

fn number_of(entry: &EntryPoint, mode: ExecutionMode) -> u32 {
    entry.mode(mode).and_then(|args| args.first()?.as_literal()).unwrap_or(1).max(1)
}

impl Hlsl<'_> {
    pub fn home_of(&self, global: &Global) -> Home {
        let which = global.decorations.built_in();
        let is_given = which == Some(BuiltIn::PrimitiveId) && self.lowered.is_given_primitive;
        match which.map(|which| row_of(which).map_or(Home::Parameter, |row| row.2)) {
            Some(Home::Parameter) if global.class == StorageClass::Output || is_given => Home::Vertex,
            Some(home) => home,
            None if global.decorations.has(Decoration::Patch) => Home::Patch,
            None => Home::Vertex,
        }
    }

    pub fn varying_place(&self, p: &mut Printer<'_>, id: GlobalId, indices: &[Value]) {
        let lane = self.declared_place(p, id, indices);
        self.own_lanes(p, id, lane);
    }

    /// Picks one lane from a variable as it is declared, or else those that it really has.
    fn own_lanes(&self, p: &mut Printer<'_>, id: GlobalId, lane: &[Value]) {
        let (global, own) = (&p.module[id], own_type(p.module, &p.module[id]));
        if lane.is_empty() && self.is_padded(p, global) {
            p.lanes(&[0, 1, 2][..own.lanes() as usize]);
        } else if global.decorations.built_in() != Some(BuiltIn::SampleMask) {
            p.subscripts(own, lane);
        }
    }

    /// Prints a variable, for one vertex if it has several, and gives the indices that are left.
    pub fn declared_place<'i>(&self, p: &mut Printer<'_>, id: GlobalId, mut indices: &'i [Value]) -> &'i [Value] {
        let global = &p.module[id];
        match (self.home_of(global), global.decorations.built_in()) {
            (_, Some(BuiltIn::HelperInvocation)) => p.put("IsHelperLane()"),
            (_, Some(which @ (BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId))) => {
                self.require(p, 60, "waves");
                p.put(if which == BuiltIn::SubgroupSize { "WaveGetLaneCount()" } else { "WaveGetLaneIndex()" });
            }
            (_, Some(BuiltIn::SamplePosition)) => {
                p.put("(GetRenderTargetSamplePosition(");
                BuiltInPlace::find(p.module, 0, StorageClass::Input, BuiltIn::SampleId)
                    .into_iter()
                    .for_each(|it| p.global_name(it.global));
                p.put(") + 0.5f)");
            }
            (Home::Vertex, _) => {
                p.put(if global.class == StorageClass::Input { "input" } else { "output" });
                if let Some((&vertex, rest)) =
                    indices.split_first().filter(|_| is_per_vertex(p.module, p.entry.model, global))
                {
                    self.vertex(p, global, vertex);
                    indices = rest;
                }
                p.put(".");
                p.global_name(id);
            }
            (home, _) => {
                p.put(if home == Home::Patch { "patch." } else { "" });
                p.global_name(id);
            }
        }
        indices
    }

    /// A tessellation stage declares more input vertices than it may be given, and the compilers refuse those beyond.
    fn vertex(&self, p: &mut Printer<'_>, global: &Global, index: Value) {
        let last = self.lowered.vertices - 1;
        match p.module.consts.as_u32(index) {
            _ if global.class == StorageClass::Output || p.entry.model == ExecutionModel::Geometry => {
                _ = p.subscript(global.ty, index)
            }
            Some(known) => p.numbered("[", known.min(last), "]"),
            None => {
                p.put("[min(");
                p.operand_as(index, TypeId::U32, Prec::Lowest);
                p.numbered(", ", last, "u)]");
            }
        }
    }

    pub fn interpolate(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let (root, indices) = trace(p.body, inst.args[0]);
        let is_flat = |&id: &GlobalId| p.module[id].decorations.has(Decoration::Flat);
        let Some(id) = root.as_global().filter(|id| !is_flat(id)) else { return p.load_plainly(inst.args[0], inst.ty) };
        p.put(match inst.op {
            Op::InterpolateAtCentroid => "EvaluateAttributeCentroid(",
            Op::InterpolateAtSample => "EvaluateAttributeAtSample(",
            _ => "EvaluateAttributeSnapped(",
        });
        self.declared_place(p, id, &[]);
        match inst.op {
            Op::InterpolateAtSample => p.argument_as(inst.args[1], Scalar::U32),
            // The offset is in sixteenths of a pixel, and wraps outside these.
            Op::InterpolateAtOffset => {
                p.put(", clamp(int2(floor(");
                p.operand_as(inst.args[1], TypeId::VEC2, Prec::Product);
                p.put(" * 16.0f)), -8, 7)");
            }
            _ => {}
        }
        p.put(")");
        self.own_lanes(p, id, &indices);
    }

    /// The inputs or outputs that have one home.
    pub fn at_home(
        &self,
        p: &Printer<'_>,
        class: StorageClass,
        home: Home,
    ) -> impl Iterator<Item = GlobalId> + Clone + use<> {
        let mut ids = p.interface(class);
        ids.retain(|id| self.home_of(&p.module[*id]) == home);
        ids.into_iter()
    }

    pub fn begin_entry_point(&self, p: &mut Printer<'_>) {
        let model = p.entry.model;
        if model == ExecutionModel::TessellationControl {
            return p.put("void run_patch() {\n");
        }
        self.attributes(p);
        p.put(if self.returns_outputs { "Outputs " } else { "void " });
        p.name(p.names.functions[p.function.index()]);
        p.put("(\n");
        match model {
            ExecutionModel::Geometry => {
                p.put("    ");
                p.put(primitive(p.entry).0);
                p.numbered(" Inputs input[", self.lowered.vertices, "],\n");
                let streams = [
                    (ExecutionMode::OutputPoints, "    inout Point"),
                    (ExecutionMode::OutputLineStrip, "    inout Line"),
                ];
                p.put(pick(p.entry, &streams).unwrap_or("    inout Triangle"));
                p.put("Stream<Outputs> stream,\n");
            }
            ExecutionModel::TessellationEvaluation => self.domain_parameters(p),
            _ if self.at_home(p, StorageClass::Input, Home::Vertex).next().is_some() => p.put("    Inputs input,\n"),
            _ => {}
        }
        for id in self.at_home(p, StorageClass::Input, Home::Parameter) {
            self.varying(p, id);
            p.put(",\n");
        }
        p.out.truncate(p.out.trim_end_matches([',', '\n']).len());
        p.put(") {\n");
        if self.returns_outputs || model == ExecutionModel::Geometry {
            p.put("    Outputs output = (Outputs)0;\n");
        }
        if model == ExecutionModel::TessellationEvaluation {
            self.domain_variables(p);
        }
    }

    fn attributes(&self, p: &mut Printer<'_>) {
        match p.entry.model {
            ExecutionModel::Fragment if p.entry.mode(ExecutionMode::EarlyFragmentTests).is_some() => {
                p.put("[earlydepthstencil]\n")
            }
            ExecutionModel::Geometry => {
                let count = number_of(p.entry, ExecutionMode::OutputVertices);
                let fits = |is_spread| Self::output_scalars(p, is_spread).saturating_mul(count) <= 1024;
                if !fits(self.lowered.spreads_outputs) {
                    let advice = if fits(false) { PACKING_ADVICE } else { "" };
                    p.refuse(format_args!("a geometry shader that may emit over 1,024 scalars{advice}"));
                }
                p.numbered("[maxvertexcount(", count, ")]\n");
                p.numbered("[instance(", number_of(p.entry, ExecutionMode::Invocations), ")]\n");
            }
            ExecutionModel::TessellationEvaluation => self.domain_attribute(p),
            ExecutionModel::GLCompute => {
                let size = p
                    .entry
                    .workgroup_size
                    .map_or([1; 3], |size| size.map(|it| p.module.consts.default_bits(it).unwrap_or(1)));
                if size.into_iter().fold(1, u64::saturating_mul) > 1024 || size[2] > 64 {
                    p.refuse("a workgroup of over 1,024 invocations, or deeper than 64");
                }
                p.put("[numthreads(");
                for index in 0..3 {
                    p.comma(index);
                    if let Some(size) = p.entry.workgroup_size { p.index(size[index]) } else { p.put("1") }
                }
                p.put(")]\n");
            }
            _ => {}
        }
    }
}
