//! The built-in variables and constants. Each is made when its name is first met.

use super::vertices::{BUILT_IN_BLOCKS, size_per_vertex};
use super::{Glsl, rays};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::Feature::{self, *};
use crate::feature::Stages;
use crate::names::{Name, Table};
use crate::parse::{Binding, Parser};
use crate::qualifier::{Key, Precision, Qualifiers, Words};
use crate::tree::{ExprId, Facts, Operator, Storage, Swizzle, VarId, Variable};
use crate::ty::{Length, Ty};
use hachure_ir::BuiltIn as B;
use hachure_ir::Capability;
use hachure_ir::Scalar::{self, F32, I32, U32};

pub const VERTEX: Stages = Stages::VERTEX;
pub const FRAGMENT: Stages = Stages::FRAGMENT;
const CONTROL: Stages = Stages::CONTROL;
const EVALUATION: Stages = Stages::EVALUATION;
const GEOMETRY: Stages = Stages::GEOMETRY;
const GROUPED: Stages = Stages::GROUPED;
const MESH: Stages = Stages::MESH;
const DRAWING: Stages = VERTEX.union(Stages::TASK).union(MESH);
const VIEWED: Stages = LAST.union(CONTROL).union(FRAGMENT).union(MESH);
const RAYS: Stages = Stages::RAYS;
/// The stages that a ray has reached a primitive in, and those that have a ray at all.
const AT_PRIMITIVE: Stages = Stages::HIT.union(Stages::INTERSECTION);
const WITH_RAY: Stages = AT_PRIMITIVE.union(Stages::MISS);
const TESSELLATION: Stages = CONTROL.union(EVALUATION);
/// The stages that can be the last before the rasterizer.
pub const LAST: Stages = VERTEX.union(EVALUATION).union(GEOMETRY);
const ALL: Stages = Stages::all();
const VEC4: Ty = Ty::vector(F32, 4);
const OPEN: Option<Length> = Some(Length::Open(0));

#[derive(Clone, Copy)]
pub struct Row {
    pub ty: Ty,
    pub length: Option<Length>,
    storage: Storage,
    stages: Stages,
    pub built_in: B,
    pub needs: Feature,
}

impl Row {
    /// The input that holds this output of the stage before, for each of its vertices.
    pub fn for_each_vertex(self) -> Row {
        Row { length: OPEN, storage: Storage::Input, ..self }
    }
}

const fn input(ty: Ty, stages: Stages, built_in: B, needs: Feature) -> Row {
    Row { ty, length: None, storage: Storage::Input, stages, built_in, needs }
}

const fn output(ty: Ty, stages: Stages, built_in: B, needs: Feature) -> Row {
    Row { storage: Storage::Output, ..input(ty, stages, built_in, needs) }
}

const fn array(length: Option<Length>, row: Row) -> Row {
    Row { length, ..row }
}

const fn fixed(len: u32) -> Option<Length> {
    Some(Length::Fixed(len))
}

const fn of(scalar: Scalar, lanes: u32) -> Ty {
    Ty::vector(scalar, lanes)
}

/// The members of `gl_PerVertex` are the first rows of their names.
pub const PER_VERTEX: [&str; 4] = ["gl_Position", "gl_PointSize", "gl_ClipDistance", "gl_CullDistance"];

#[rustfmt::skip]
pub static VARIABLES: Table<Row> = Table::new(&[
    ("gl_Position", output(VEC4, LAST, B::Position, Always)),
    ("gl_PointSize", output(Ty::FLOAT, LAST, B::PointSize, Always)),
    ("gl_ClipDistance", array(OPEN, output(Ty::FLOAT, LAST, B::ClipDistance, ClipDistance))),
    ("gl_ClipDistance", array(OPEN, input(Ty::FLOAT, FRAGMENT, B::ClipDistance, ClipDistance))),
    ("gl_CullDistance", array(OPEN, output(Ty::FLOAT, LAST, B::CullDistance, CullDistance))),
    ("gl_CullDistance", array(OPEN, input(Ty::FLOAT, FRAGMENT, B::CullDistance, CullDistance))),
    ("gl_VertexID", input(Ty::INT, VERTEX, B::VertexId, ModernTextures)),
    ("gl_InstanceID", input(Ty::INT, VERTEX, B::InstanceId, ModernTextures)),
    ("gl_InstanceID", input(Ty::INT, AT_PRIMITIVE, B::InstanceId, Always)),
    ("gl_InstanceIDARB", input(Ty::INT, VERTEX, B::InstanceId, Always)),
    ("gl_InstanceIDEXT", input(Ty::INT, VERTEX, B::InstanceId, Always)),
    ("gl_VertexIndex", input(Ty::INT, VERTEX, B::VertexIndex, Vulkan)),
    ("gl_InstanceIndex", input(Ty::INT, VERTEX, B::InstanceIndex, Vulkan)),
    ("gl_BaseVertex", input(Ty::INT, VERTEX, B::BaseVertex, DrawParameters)),
    ("gl_BaseVertexARB", input(Ty::INT, VERTEX, B::BaseVertex, DrawParameters)),
    ("gl_BaseInstance", input(Ty::INT, VERTEX, B::BaseInstance, DrawParameters)),
    ("gl_BaseInstanceARB", input(Ty::INT, VERTEX, B::BaseInstance, DrawParameters)),
    ("gl_DrawID", input(Ty::INT, DRAWING, B::DrawIndex, DrawParameters)),
    ("gl_DrawIDARB", input(Ty::INT, DRAWING, B::DrawIndex, DrawParameters)),

    ("gl_InvocationID", input(Ty::INT, CONTROL.union(GEOMETRY), B::InvocationId, Always)),
    ("gl_PatchVerticesIn", input(Ty::INT, TESSELLATION, B::PatchVertices, Always)),
    ("gl_TessCoord", input(of(F32, 3), EVALUATION, B::TessCoord, Always)),
    ("gl_TessLevelOuter", array(fixed(4), output(Ty::FLOAT, CONTROL, B::TessLevelOuter, Always))),
    ("gl_TessLevelOuter", array(fixed(4), input(Ty::FLOAT, EVALUATION, B::TessLevelOuter, Always))),
    ("gl_TessLevelInner", array(fixed(2), output(Ty::FLOAT, CONTROL, B::TessLevelInner, Always))),
    ("gl_TessLevelInner", array(fixed(2), input(Ty::FLOAT, EVALUATION, B::TessLevelInner, Always))),
    ("gl_PrimitiveIDIn", input(Ty::INT, GEOMETRY, B::PrimitiveId, Always)),
    ("gl_PrimitiveID", output(Ty::INT, GEOMETRY, B::PrimitiveId, Always)),
    ("gl_PrimitiveID", input(Ty::INT, TESSELLATION.union(AT_PRIMITIVE), B::PrimitiveId, Always)),
    ("gl_PrimitiveID", input(Ty::INT, FRAGMENT, B::PrimitiveId, PrimitiveId)),
    ("gl_Layer", output(Ty::INT, GEOMETRY, B::Layer, Always)),
    ("gl_Layer", output(Ty::INT, LAST, B::Layer, VertexLayer)),
    ("gl_Layer", input(Ty::INT, FRAGMENT, B::Layer, Geometry)),
    ("gl_ViewportIndex", output(Ty::INT, GEOMETRY, B::ViewportIndex, Viewports)),
    ("gl_ViewportIndex", output(Ty::INT, LAST, B::ViewportIndex, VertexLayer)),
    ("gl_ViewportIndex", input(Ty::INT, FRAGMENT, B::ViewportIndex, Viewports)),
    ("gl_ViewportMask", array(fixed(1), output(Ty::INT, LAST, B::ViewportMaskNV, ViewportMasks))),

    ("gl_FragCoord", input(VEC4, FRAGMENT, B::FragCoord, Always)),
    ("gl_FrontFacing", input(Ty::BOOL, FRAGMENT, B::FrontFacing, Always)),
    ("gl_PointCoord", input(of(F32, 2), FRAGMENT, B::PointCoord, Always)),
    ("gl_FragDepth", output(Ty::FLOAT, FRAGMENT, B::FragDepth, FragDepth)),
    ("gl_FragDepthEXT", output(Ty::FLOAT, FRAGMENT, B::FragDepth, FragDepth)),
    ("gl_FragStencilRefARB", output(Ty::INT, FRAGMENT, B::FragStencilRefEXT, StencilExport)),
    ("gl_HelperInvocation", input(Ty::BOOL, FRAGMENT, B::HelperInvocation, HelperInvocation)),
    ("gl_FragStencilRefAMD", output(Ty::INT, FRAGMENT, B::FragStencilRefEXT, StencilExport)),
    ("gl_BaryCoordEXT", input(of(F32, 3), FRAGMENT, B::BaryCoordKHR, Barycentrics)),
    ("gl_BaryCoordNV", input(of(F32, 3), FRAGMENT, B::BaryCoordKHR, Barycentrics)),
    ("gl_BaryCoordNoPerspEXT", input(of(F32, 3), FRAGMENT, B::BaryCoordNoPerspKHR, Barycentrics)),
    ("gl_BaryCoordNoPerspNV", input(of(F32, 3), FRAGMENT, B::BaryCoordNoPerspKHR, Barycentrics)),
    ("gl_ShadingRateEXT", input(Ty::INT, FRAGMENT, B::ShadingRateKHR, ShadingRate)),
    ("gl_PrimitiveShadingRateEXT", output(Ty::INT, VERTEX.union(GEOMETRY), B::PrimitiveShadingRateKHR, ShadingRate)),
    ("gl_FragSizeEXT", input(of(I32, 2), FRAGMENT, B::FragSizeEXT, FragmentDensity)),
    ("gl_FragInvocationCountEXT", input(Ty::INT, FRAGMENT, B::FragInvocationCountEXT, FragmentDensity)),
    ("gl_SampleID", input(Ty::INT, FRAGMENT, B::SampleId, SampleVariables)),
    ("gl_SamplePosition", input(of(F32, 2), FRAGMENT, B::SamplePosition, SampleVariables)),
    ("gl_SampleMaskIn", array(fixed(1), input(Ty::INT, FRAGMENT, B::SampleMask, InterpolateAt))),
    ("gl_SampleMask", array(fixed(1), output(Ty::INT, FRAGMENT, B::SampleMask, SampleVariables))),

    ("gl_NumWorkGroups", input(of(U32, 3), GROUPED, B::NumWorkgroups, Always)),
    ("gl_WorkGroupID", input(of(U32, 3), GROUPED, B::WorkgroupId, Always)),
    ("gl_LocalInvocationID", input(of(U32, 3), GROUPED, B::LocalInvocationId, Always)),
    ("gl_GlobalInvocationID", input(of(U32, 3), GROUPED, B::GlobalInvocationId, Always)),
    ("gl_LocalInvocationIndex", input(Ty::UINT, GROUPED, B::LocalInvocationIndex, Always)),

    ("gl_NumSubgroups", input(Ty::UINT, GROUPED, B::NumSubgroups, Subgroups)),
    ("gl_SubgroupID", input(Ty::UINT, GROUPED, B::SubgroupId, Subgroups)),
    ("gl_SubgroupSize", input(Ty::UINT, ALL, B::SubgroupSize, Subgroups)),
    ("gl_SubgroupInvocationID", input(Ty::UINT, ALL, B::SubgroupLocalInvocationId, Subgroups)),
    ("gl_SubgroupEqMask", input(of(U32, 4), ALL, B::SubgroupEqMask, Subgroups)),
    ("gl_SubgroupGeMask", input(of(U32, 4), ALL, B::SubgroupGeMask, Subgroups)),
    ("gl_SubgroupGtMask", input(of(U32, 4), ALL, B::SubgroupGtMask, Subgroups)),
    ("gl_SubgroupLeMask", input(of(U32, 4), ALL, B::SubgroupLeMask, Subgroups)),
    ("gl_SubgroupLtMask", input(of(U32, 4), ALL, B::SubgroupLtMask, Subgroups)),
    ("gl_SubGroupSizeARB", input(Ty::UINT, ALL, B::SubgroupSize, Ballot)),
    ("gl_SubGroupInvocationARB", input(Ty::UINT, ALL, B::SubgroupLocalInvocationId, Ballot)),
    ("gl_ViewIndex", input(Ty::INT, VIEWED, B::ViewIndex, Multiview)),
    ("gl_ViewID_OVR", input(Ty::UINT, VIEWED, B::ViewIndex, Views)),
    ("gl_DeviceIndex", input(Ty::INT, ALL, B::DeviceIndex, DeviceGroup)),

    ("gl_PrimitivePointIndicesEXT", array(OPEN, output(of(U32, 1), MESH, B::PrimitivePointIndicesEXT, Always))),
    ("gl_PrimitiveLineIndicesEXT", array(OPEN, output(of(U32, 2), MESH, B::PrimitiveLineIndicesEXT, Always))),
    ("gl_PrimitiveTriangleIndicesEXT", array(OPEN, output(of(U32, 3), MESH, B::PrimitiveTriangleIndicesEXT, Always))),
    ("gl_CullPrimitiveEXT", output(Ty::BOOL, Stages::empty(), B::CullPrimitiveEXT, Always)),

    ("gl_LaunchIDEXT", input(of(U32, 3), RAYS, B::LaunchIdKHR, Always)),
    ("gl_LaunchSizeEXT", input(of(U32, 3), RAYS, B::LaunchSizeKHR, Always)),
    ("gl_InstanceCustomIndexEXT", input(Ty::INT, AT_PRIMITIVE, B::InstanceCustomIndexKHR, Always)),
    ("gl_GeometryIndexEXT", input(Ty::INT, AT_PRIMITIVE, B::RayGeometryIndexKHR, Always)),
    ("gl_WorldRayOriginEXT", input(of(F32, 3), WITH_RAY, B::WorldRayOriginKHR, Always)),
    ("gl_WorldRayDirectionEXT", input(of(F32, 3), WITH_RAY, B::WorldRayDirectionKHR, Always)),
    ("gl_ObjectRayOriginEXT", input(of(F32, 3), AT_PRIMITIVE, B::ObjectRayOriginKHR, Always)),
    ("gl_ObjectRayDirectionEXT", input(of(F32, 3), AT_PRIMITIVE, B::ObjectRayDirectionKHR, Always)),
    ("gl_RayTminEXT", input(Ty::FLOAT, WITH_RAY, B::RayTminKHR, Always)),
    ("gl_RayTmaxEXT", input(Ty::FLOAT, WITH_RAY, B::RayTmaxKHR, Always)),
    ("gl_HitTEXT", input(Ty::FLOAT, AT_PRIMITIVE, B::RayTmaxKHR, Always)),
    ("gl_IncomingRayFlagsEXT", input(Ty::UINT, WITH_RAY, B::IncomingRayFlagsKHR, Always)),
    ("gl_HitKindEXT", input(Ty::UINT, Stages::HIT, B::HitKindKHR, Always)),
    ("gl_ObjectToWorldEXT", input(rays::MAT4X3, AT_PRIMITIVE, B::ObjectToWorldKHR, Always)),
    ("gl_WorldToObjectEXT", input(rays::MAT4X3, AT_PRIMITIVE, B::WorldToObjectKHR, Always)),
    ("gl_CullMaskEXT", input(Ty::UINT, WITH_RAY, B::CullMaskKHR, RayCullMask)),
    ("gl_HitTriangleVertexPositionsEXT", array(fixed(3), input(of(F32, 3), Stages::HIT, B::HitTriangleVertexPositionsKHR, PositionFetch))),
]);

pub const MAX_DISTANCES: u32 = 8;
pub const MAX_PATCH_VERTICES: u32 = 32;

/// The constants, without `gl_`. The limits are those that OpenGL 4.6 guarantees, or for old ones what all drivers have.
#[rustfmt::skip]
static CONSTANTS: Table<i32> = Table::new(&[
    ("MaxAtomicCounterBindings", 1), ("MaxAtomicCounterBufferSize", 32), ("MaxClipDistances", MAX_DISTANCES as i32),
    ("MaxClipPlanes", 8), ("MaxCombinedAtomicCounterBuffers", 1), ("MaxCombinedAtomicCounters", 8),
    ("MaxCombinedClipAndCullDistances", 8), ("MaxCombinedImageUniforms", 48), ("MaxCombinedImageUnitsAndFragmentOutputs", 8),
    ("MaxCombinedShaderOutputResources", 16), ("MaxCombinedTextureImageUnits", 96), ("MaxComputeAtomicCounterBuffers", 8),
    ("MaxComputeAtomicCounters", 8), ("MaxComputeImageUniforms", 8), ("MaxComputeTextureImageUnits", 16),
    ("MaxComputeUniformComponents", 1024), ("MaxCullDistances", MAX_DISTANCES as i32), ("MaxDrawBuffers", 8),
    ("MaxDualSourceDrawBuffersEXT", 1),
    ("MaxFragmentAtomicCounterBuffers", 1), ("MaxFragmentAtomicCounters", 8), ("MaxFragmentImageUniforms", 8),
    ("MaxFragmentInputComponents", 128), ("MaxFragmentInputVectors", 15), ("MaxFragmentUniformComponents", 1024),
    ("MaxFragmentUniformVectors", 256), ("MaxGeometryAtomicCounterBuffers", 0), ("MaxGeometryAtomicCounters", 0),
    ("MaxGeometryImageUniforms", 0), ("MaxGeometryInputComponents", 64), ("MaxGeometryOutputComponents", 128),
    ("MaxGeometryOutputVertices", 256), ("MaxGeometryTextureImageUnits", 16), ("MaxGeometryTotalOutputComponents", 1024),
    ("MaxGeometryUniformComponents", 1024), ("MaxGeometryVaryingComponents", 64), ("MaxImageSamples", 0), ("MaxImageUnits", 8),
    ("MaxLights", 8), ("MaxPatchVertices", MAX_PATCH_VERTICES as i32), ("MaxProgramTexelOffset", 7), ("MaxSamples", 4),
    ("MaxTessControlAtomicCounterBuffers", 0), ("MaxTessControlAtomicCounters", 0), ("MaxTessControlImageUniforms", 0),
    ("MaxTessControlInputComponents", 128), ("MaxTessControlOutputComponents", 128), ("MaxTessControlTextureImageUnits", 16),
    ("MaxTessControlTotalOutputComponents", 4096), ("MaxTessControlUniformComponents", 1024),
    ("MaxTessEvaluationAtomicCounterBuffers", 0), ("MaxTessEvaluationAtomicCounters", 0), ("MaxTessEvaluationImageUniforms", 0),
    ("MaxTessEvaluationInputComponents", 128), ("MaxTessEvaluationOutputComponents", 128),
    ("MaxTessEvaluationTextureImageUnits", 16), ("MaxTessEvaluationUniformComponents", 1024), ("MaxTessGenLevel", 64),
    ("MaxTessPatchComponents", 120), ("MaxTextureCoords", 8), ("MaxTextureImageUnits", 16), ("MaxTextureUnits", 8),
    ("MaxTransformFeedbackBuffers", 4), ("MaxTransformFeedbackInterleavedComponents", 64), ("MaxVaryingComponents", 60),
    ("MaxVaryingFloats", 60), ("MaxVaryingVectors", 15), ("MaxVertexAtomicCounterBuffers", 0), ("MaxVertexAtomicCounters", 0),
    ("MaxVertexAttribs", 16), ("MaxVertexImageUniforms", 0), ("MaxVertexOutputComponents", 64), ("MaxVertexOutputVectors", 16),
    ("MaxVertexTextureImageUnits", 16), ("MaxVertexUniformComponents", 1024), ("MaxVertexUniformVectors", 256),
    ("MaxViewports", 16), ("MinProgramTexelOffset", -8),
    ("ShadingRateFlag2VerticalPixelsEXT", 1), ("ShadingRateFlag4VerticalPixelsEXT", 2),
    ("ShadingRateFlag2HorizontalPixelsEXT", 4), ("ShadingRateFlag4HorizontalPixelsEXT", 8),
    ("MatrixUseA", 0), ("MatrixUseB", 1), ("MatrixUseAccumulator", 2), ("MatrixOperandsSaturatingAccumulation", 0x10),
    ("CooperativeMatrixLayoutRowMajor", 0), ("CooperativeMatrixLayoutColumnMajor", 1),
    ("CooperativeMatrixClampModeUndefinedNV", 0), ("CooperativeMatrixClampModeConstantNV", 1), ("CooperativeMatrixClampModeClampToEdgeNV", 2),
    ("CooperativeMatrixClampModeRepeatNV", 3), ("CooperativeMatrixClampModeMirrorRepeatNV", 4),
    ("CooperativeMatrixReduceRowNV", 1), ("CooperativeMatrixReduceColumnNV", 2), ("CooperativeMatrixReduceRowAndColumnNV", 3),
    ("CooperativeMatrixReduce2x2NV", 4),
    ("ScopeDevice", 1), ("ScopeWorkgroup", 2), ("ScopeSubgroup", 3), ("ScopeInvocation", 4), ("ScopeQueueFamily", 5), ("ScopeShaderCallEXT", 6),
    ("SemanticsRelaxed", 0), ("SemanticsAcquire", 0x2), ("SemanticsRelease", 0x4), ("SemanticsAcquireRelease", 0x8),
    ("SemanticsMakeAvailable", 0x2000), ("SemanticsMakeVisible", 0x4000), ("SemanticsVolatile", 0x8000),
    ("StorageSemanticsNone", 0), ("StorageSemanticsBuffer", 0x40), ("StorageSemanticsShared", 0x100),
    ("StorageSemanticsImage", 0x800), ("StorageSemanticsOutput", 0x1000),
]);

/// The limits that are also the lengths of built-in arrays here, so that a driver's can only lower them.
const CAPACITIES: [&str; 9] = [
    "MaxClipDistances",
    "MaxClipPlanes",
    "MaxCombinedClipAndCullDistances",
    "MaxCullDistances",
    "MaxDrawBuffers",
    "MaxLights",
    "MaxPatchVertices",
    "MaxTextureCoords",
    "MaxTextureUnits",
];
/// The limits that have a value for each axis.
const AXES: [(&str, [i32; 3]); 2] =
    [("MaxComputeWorkGroupCount", [65535; 3]), ("MaxComputeWorkGroupSize", [1024, 1024, 64])];

/// Whether a driver's limit can be given under a name, such as `gl_MaxImageUnits` or `gl_MaxComputeWorkGroupSize.x`.
pub fn is_limit(name: &str) -> bool {
    let name = name.strip_prefix("gl_").filter(|name| name.starts_with("Max") || name.starts_with("Min"));
    name.is_some_and(|name| match name.split_once('.') {
        Some((stem, axis)) => matches!(axis, "x" | "y" | "z") && AXES.iter().any(|row| row.0 == stem),
        None => CONSTANTS.get(name).is_some(),
    })
}

fn limits(p: &mut Parser<'_>, limits: [f64; 3], span: Span) -> ExprId {
    let lanes = limits.map(|limit| p.number_of(Ty::INT, limit, span));
    p.construct(of(I32, 3), &lanes, span)
}

impl Glsl<'_> {
    pub(super) fn builtin(&self, p: &mut Parser<'_>, name: Name, span: Span) -> Option<ExprId> {
        let text = p.names[name].strip_prefix("gl_")?;
        if let Some(glslang) = self.options.glslang().filter(|_| text.starts_with("Max") || text.starts_with("Min")) {
            if let Some(value) = glslang.limit(text) {
                return Some(p.number_of(Ty::INT, value.into(), span));
            } else if let Some(values) = glslang.axes(text) {
                return Some(limits(p, values.map(f64::from), span));
            }
        }
        let given = |suffix: &str| {
            let is_it = |name: &str| name.strip_prefix("gl_").and_then(|it| it.strip_suffix(suffix)) == Some(text);
            self.options.limits.iter().rfind(|(name, _)| is_it(name)).map(|&(_, value)| value)
        };
        if let Some(&usual) = CONSTANTS.get(text) {
            let value =
                given("").map_or(usual, |value| if CAPACITIES.contains(&text) { value.min(usual) } else { value });
            return Some(p.number_of(Ty::INT, value.into(), span));
        }
        if let Some((_, usual)) = AXES.iter().find(|row| row.0 == text) {
            let values = [0, 1, 2].map(|axis| given([".x", ".y", ".z"][axis]).unwrap_or(usual[axis]).into());
            return Some(limits(p, values, span));
        }
        if let Some(&value) = rays::CONSTANTS.get(text).filter(|_| p.has(AccelerationStructures)) {
            return Some(p.number_of(Ty::UINT, value.into(), span));
        }
        let mask = text.strip_prefix("SubGroup").and_then(|rest| rest.strip_suffix("MaskARB"));
        if let Some(core) = mask.map(|kind| format!("gl_Subgroup{kind}Mask")) {
            return self.ballot_mask(p, &core, span);
        }
        match text {
            "WorkGroupSize" if GROUPED.contains(p.stage) => Some(self.workgroup_size_value(p, span)),
            // Vulkan counts instances from the base, and OpenGL from 0. glslang only renames the variable.
            "InstanceID" | "InstanceIDARB" | "InstanceIDEXT" if p.has(Vulkan) && p.stage == VERTEX => {
                let index = self.implied(p, "gl_InstanceIndex", span)?;
                if self.options.glslang().is_some() {
                    return Some(index);
                }
                self.implied(p, "gl_BaseInstance", span).map(|base| p.binary(Operator::Subtract, index, base))
            }
            "ObjectToWorld3x4EXT" | "WorldToObject3x4EXT" if AT_PRIMITIVE.contains(p.stage) => {
                let matrix = self.implied(p, &format!("gl_{}", text.replace("3x4", "")), span)?;
                p.call_by_name("transpose", &[matrix], span)
            }
            "VerticesIn" if p.stage == GEOMETRY && p.has(WholeArrayInputs) => {
                let (vertices, length) = (p.names.intern("gl_in"), p.names.intern("length"));
                let vertices = p.named(vertices, span);
                Some(p.method(vertices, length, &[], span))
            }
            _ => self.builtin_variable(p, name, span).map(|id| p.variable(id, span)),
        }
    }

    /// A built-in that another is computed from, whether the source may name it or not.
    fn implied(&self, p: &mut Parser<'_>, text: &str, span: Span) -> Option<ExprId> {
        let (row, name) = (VARIABLES.get(text)?, p.names.intern(text));
        let id = self.make_builtin(p, name, row, span);
        Some(p.variable(id, span))
    }

    /// The low 64 bits of a subgroup's mask.
    fn ballot_mask(&self, p: &mut Parser<'_>, core: &str, span: Span) -> Option<ExprId> {
        let mask = self.implied(p, core, span)?;
        p.require(Ballot, span, "this mask");
        p.module.require(Capability::SubgroupBallotKHR);
        let low = p.swizzle(mask, Swizzle::new(0..2), span);
        p.call_by_name("packUint2x32", &[low], span)
    }

    /// The built-in variable of a name that this source has not met yet. It is then bound to the name.
    pub(super) fn builtin_variable(&self, p: &mut Parser<'_>, name: Name, span: Span) -> Option<VarId> {
        let (text, rows) = (p.names[name].to_owned(), VARIABLES.all(&p.names[name]));
        let id = match rows.iter().find(|(_, row)| row.stages.contains(p.stage)) {
            Some((_, row)) => {
                let is_sample_mask = row.built_in == B::SampleMask && p.has(SampleVariables);
                if !is_sample_mask && !p.has(row.needs) {
                    p.lacks(row.needs, span, &format!("`{text}`"));
                } else if PER_VERTEX.contains(&text.as_str())
                    && row.storage == Storage::Output
                    && self.standing.has_per_vertex.get()
                {
                    p.pedantic(span, format_args!("`{text}` was left out when `gl_PerVertex` was declared"));
                }
                if row.needs == Ballot {
                    p.module.require(Capability::SubgroupBallotKHR);
                }
                let id = self.make_builtin(p, name, row, span);
                if p.stage == MESH {
                    size_per_vertex(p, id);
                }
                id
            }
            None if BUILT_IN_BLOCKS.iter().any(|row| row.0 == text) => self.vertex_array(p, name, None, span)?,
            None if rows.is_empty() => {
                self.fixed_function(p, name, span).or_else(|| self.whole_array(p, name, span))?
            }
            None => {
                error!(p, span, "{} shader has no `{text}`", p.stage.name());
                p.tree.add_variable(Variable::new(name, Ty::Error, Storage::Private, Qualifiers::default(), span))
            }
        };
        p.scopes.bind_global(name, Binding::Variable(id));
        Some(id)
    }

    pub(super) fn make_builtin(&self, p: &mut Parser<'_>, name: Name, row: &Row, span: Span) -> VarId {
        let built_in = if row.built_in == B::VertexId && p.has(Vulkan) { B::VertexIndex } else { row.built_in };
        let mut known = self.stage.built_ins.borrow_mut();
        if let Some(&id) =
            known.iter().find(|&&id| (p.tree[id].built_in, p.tree[id].storage) == (Some(built_in), row.storage))
        {
            return id;
        }
        let mut qualifiers = Qualifiers {
            precision: if row.ty == Ty::BOOL { Precision::None } else { Precision::High },
            ..Qualifiers::default()
        };
        qualifiers.words.set(Words::PATCH, matches!(built_in, B::TessLevelOuter | B::TessLevelInner));
        qualifiers.words.set(Words::FLAT, p.stage == FRAGMENT && row.storage == Storage::Input && row.ty.id().is_int());
        let ty = row.length.map_or(row.ty, |length| p.tree.types.array(row.ty, length));
        let variable = Variable {
            facts: Facts::IMPLICIT,
            built_in: Some(built_in),
            ..Variable::new(name, ty, row.storage, qualifiers, span)
        };
        known.push(p.tree.add_variable(variable));
        known[known.len() - 1]
    }

    fn workgroup_size_value(&self, p: &mut Parser<'_>, span: Span) -> ExprId {
        if !p.tree.input_layout.iter().any(|(key, _)| matches!(key, Key::LocalSize(_) | Key::LocalSizeId(_))) {
            p.pedantic(span, "`gl_WorkGroupSize` is used before the size is declared");
        }
        let lanes = self.stage.workgroup_size(p.tree, p.module);
        let value = p.module.consts.composite(U32.vector(3), &lanes);
        p.constant(value, of(U32, 3), span)
    }
}
