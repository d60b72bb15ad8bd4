//! The functions of ray queries, ray tracing pipelines and hit objects.

use crate::Span;
use crate::builtin::Code::Custom;
use crate::builtin::Param::{self, *};
use crate::builtin::common::{INT, UINT, op, vector};
use crate::builtin::{Builtin, Call, Code, Passing};
use crate::feature::Feature::{HitObjects, PositionFetch, RayQueries, RayTracing};
use crate::feature::Stages;
use crate::language::ForeignUse;
use crate::names::Table;
use crate::parse::Parser;
use crate::tree::ExprId;
use crate::ty::{Length, Ty};
use hachure_ir::Scalar::{F32, U32, U64};
use hachure_ir::{Args, Builder, Op, StorageClass, Symbol, Value, joined, lit};

const QUERY: Param = Passed(Passing::Address, &Fixed(Ty::RayQuery));
const FLOAT: Param = Fixed(Ty::FLOAT);
const VEC3: Ty = Ty::vector(F32, 3);
pub const MAT4X3: Ty = Ty::of(F32.matrix(4, 3));
const SCENE: Param = Fixed(Ty::AccelerationStructure);
const POINT: Param = Fixed(VEC3);
const COMMITTED: Param = Passed(Passing::Known, &Fixed(Ty::BOOL));
const HIT: Param = Passed(Passing::Address, &Fixed(Ty::HitObject));
const PAYLOAD: Param = located(StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR);
const CALLABLE_DATA: Param = located(StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR);
const ATTRIBUTES: Param = located(StorageClass::HitObjectAttributeEXT, StorageClass::HitObjectAttributeEXT);

const fn located(own: StorageClass, incoming: StorageClass) -> Param {
    Passed(Passing::Located([own.0 as u16, incoming.0 as u16]), &INT)
}

const fn in_pipeline(result: Ty, params: &'static [Param], instruction: Op, stages: Stages) -> Builtin {
    row(result, params, op(instruction)).needs(RayTracing).only(stages)
}

const fn with_object(params: &'static [Param], instruction: Op) -> Builtin {
    row(Ty::Void, params, op(instruction)).needs(HitObjects).only(Stages::TRACING)
}

const fn of_object(result: Ty, instruction: Op) -> Builtin {
    row(result, &[HIT], op(instruction)).needs(HitObjects).only(Stages::TRACING)
}

const fn reordering(params: &'static [Param], code: Code) -> Builtin {
    row(Ty::Void, params, code).needs(HitObjects).only(Stages::RAY_GENERATION)
}

const fn row(result: Ty, params: &'static [Param], code: Code) -> Builtin {
    Builtin::fixed(result, params, code).needs(RayQueries).impure().high()
}

/// One that takes the query alone.
const fn of_ray(result: Ty, instruction: Op) -> Builtin {
    row(result, &[QUERY], op(instruction))
}

/// One that also takes whether the committed intersection is meant, or the candidate.
macro_rules! of_hit {
    ($result:expr, $op:ident) => {
        row($result, &[QUERY, COMMITTED], Custom(|b, call| ask(b, Op::$op, call)))
    };
}

#[rustfmt::skip]
pub static QUERY_FUNCTIONS: Table<Builtin> = Table::new(&[
    ("rayQueryInitializeEXT", row(Ty::Void, &[QUERY, Fixed(Ty::AccelerationStructure), UINT, UINT, vector(F32, 3), FLOAT, vector(F32, 3), FLOAT], op(Op::RayQueryInitializeKHR))),
    ("rayQueryGenerateIntersectionEXT", row(Ty::Void, &[QUERY, FLOAT], op(Op::RayQueryGenerateIntersectionKHR))),
    ("rayQueryProceedEXT", of_ray(Ty::BOOL, Op::RayQueryProceedKHR)),
    ("rayQueryTerminateEXT", of_ray(Ty::Void, Op::RayQueryTerminateKHR)),
    ("rayQueryConfirmIntersectionEXT", of_ray(Ty::Void, Op::RayQueryConfirmIntersectionKHR)),
    ("rayQueryGetRayTMinEXT", of_ray(Ty::FLOAT, Op::RayQueryGetRayTMinKHR)),
    ("rayQueryGetRayFlagsEXT", of_ray(Ty::UINT, Op::RayQueryGetRayFlagsKHR)),
    ("rayQueryGetWorldRayOriginEXT", of_ray(VEC3, Op::RayQueryGetWorldRayOriginKHR)),
    ("rayQueryGetWorldRayDirectionEXT", of_ray(VEC3, Op::RayQueryGetWorldRayDirectionKHR)),
    ("rayQueryGetIntersectionCandidateAABBOpaqueEXT", of_ray(Ty::BOOL, Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR)),
    ("rayQueryGetIntersectionTypeEXT", of_hit!(Ty::UINT, RayQueryGetIntersectionTypeKHR)),
    ("rayQueryGetIntersectionTEXT", of_hit!(Ty::FLOAT, RayQueryGetIntersectionTKHR)),
    ("rayQueryGetIntersectionInstanceCustomIndexEXT", of_hit!(Ty::INT, RayQueryGetIntersectionInstanceCustomIndexKHR)),
    ("rayQueryGetIntersectionInstanceIdEXT", of_hit!(Ty::INT, RayQueryGetIntersectionInstanceIdKHR)),
    ("rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT", of_hit!(Ty::UINT, RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR)),
    ("rayQueryGetIntersectionGeometryIndexEXT", of_hit!(Ty::INT, RayQueryGetIntersectionGeometryIndexKHR)),
    ("rayQueryGetIntersectionPrimitiveIndexEXT", of_hit!(Ty::INT, RayQueryGetIntersectionPrimitiveIndexKHR)),
    ("rayQueryGetIntersectionBarycentricsEXT", of_hit!(Ty::vector(F32, 2), RayQueryGetIntersectionBarycentricsKHR)),
    ("rayQueryGetIntersectionFrontFaceEXT", of_hit!(Ty::BOOL, RayQueryGetIntersectionFrontFaceKHR)),
    ("rayQueryGetIntersectionObjectRayDirectionEXT", of_hit!(VEC3, RayQueryGetIntersectionObjectRayDirectionKHR)),
    ("rayQueryGetIntersectionObjectRayOriginEXT", of_hit!(VEC3, RayQueryGetIntersectionObjectRayOriginKHR)),
    ("rayQueryGetIntersectionObjectToWorldEXT", of_hit!(MAT4X3, RayQueryGetIntersectionObjectToWorldKHR)),
    ("rayQueryGetIntersectionWorldToObjectEXT", of_hit!(MAT4X3, RayQueryGetIntersectionWorldToObjectKHR)),
]);

#[rustfmt::skip]
pub static PIPELINE_FUNCTIONS: Table<Builtin> = Table::new(&[
    ("traceRayEXT", in_pipeline(Ty::Void, &[SCENE, UINT, UINT, UINT, UINT, UINT, POINT, FLOAT, POINT, FLOAT, PAYLOAD], Op::TraceRayKHR, Stages::TRACING)),
    ("reportIntersectionEXT", in_pipeline(Ty::BOOL, &[FLOAT, UINT], Op::ReportIntersectionKHR, Stages::INTERSECTION)),
    ("executeCallableEXT", in_pipeline(Ty::Void, &[UINT, CALLABLE_DATA], Op::ExecuteCallableKHR, Stages::TRACING.union(Stages::CALLABLE))),

    ("hitObjectTraceRayEXT", with_object(&[HIT, SCENE, UINT, UINT, UINT, UINT, UINT, POINT, FLOAT, POINT, FLOAT, PAYLOAD], Op::HitObjectTraceRayEXT)),
    ("hitObjectTraceRayMotionEXT", with_object(&[HIT, SCENE, UINT, UINT, UINT, UINT, UINT, POINT, FLOAT, POINT, FLOAT, FLOAT, PAYLOAD], Op::HitObjectTraceRayMotionEXT)),
    ("hitObjectRecordMissMotionEXT", with_object(&[HIT, UINT, UINT, POINT, FLOAT, POINT, FLOAT, FLOAT], Op::HitObjectRecordMissMotionEXT)),
    ("hitObjectRecordFromQueryEXT", with_object(&[HIT, QUERY, UINT, ATTRIBUTES], Op::HitObjectRecordFromQueryEXT)),
    ("hitObjectRecordFromQueryEXT", row(Ty::Void, &[HIT, QUERY, UINT, ATTRIBUTES, UINT], Custom(record_kind)).needs(HitObjects).only(Stages::TRACING)),
    ("hitObjectRecordMissEXT", with_object(&[HIT, UINT, UINT, POINT, FLOAT, POINT, FLOAT], Op::HitObjectRecordMissEXT)),
    ("hitObjectRecordEmptyEXT", with_object(&[HIT], Op::HitObjectRecordEmptyEXT)),
    ("hitObjectExecuteShaderEXT", with_object(&[HIT, PAYLOAD], Op::HitObjectExecuteShaderEXT)),
    ("hitObjectGetAttributesEXT", with_object(&[HIT, ATTRIBUTES], Op::HitObjectGetAttributesEXT)),
    ("hitObjectSetShaderBindingTableRecordIndexEXT", with_object(&[HIT, UINT], Op::HitObjectSetShaderBindingTableRecordIndexEXT)),
    ("hitObjectIsEmptyEXT", of_object(Ty::BOOL, Op::HitObjectIsEmptyEXT)),
    ("hitObjectIsMissEXT", of_object(Ty::BOOL, Op::HitObjectIsMissEXT)),
    ("hitObjectIsHitEXT", of_object(Ty::BOOL, Op::HitObjectIsHitEXT)),
    ("hitObjectGetCurrentTimeEXT", of_object(Ty::FLOAT, Op::HitObjectGetCurrentTimeEXT)),
    ("hitObjectGetRayTMinEXT", of_object(Ty::FLOAT, Op::HitObjectGetRayTMinEXT)),
    ("hitObjectGetRayTMaxEXT", of_object(Ty::FLOAT, Op::HitObjectGetRayTMaxEXT)),
    ("hitObjectGetRayFlagsEXT", of_object(Ty::UINT, Op::HitObjectGetRayFlagsEXT)),
    ("hitObjectGetHitKindEXT", of_object(Ty::UINT, Op::HitObjectGetHitKindEXT)),
    ("hitObjectGetShaderBindingTableRecordIndexEXT", of_object(Ty::UINT, Op::HitObjectGetShaderBindingTableRecordIndexEXT)),
    ("hitObjectGetObjectRayOriginEXT", of_object(VEC3, Op::HitObjectGetObjectRayOriginEXT)),
    ("hitObjectGetObjectRayDirectionEXT", of_object(VEC3, Op::HitObjectGetObjectRayDirectionEXT)),
    ("hitObjectGetWorldRayOriginEXT", of_object(VEC3, Op::HitObjectGetWorldRayOriginEXT)),
    ("hitObjectGetWorldRayDirectionEXT", of_object(VEC3, Op::HitObjectGetWorldRayDirectionEXT)),
    ("hitObjectGetObjectToWorldEXT", of_object(MAT4X3, Op::HitObjectGetObjectToWorldEXT)),
    ("hitObjectGetWorldToObjectEXT", of_object(MAT4X3, Op::HitObjectGetWorldToObjectEXT)),
    ("hitObjectGetInstanceCustomIndexEXT", of_object(Ty::INT, Op::HitObjectGetInstanceCustomIndexEXT)),
    ("hitObjectGetInstanceIdEXT", of_object(Ty::INT, Op::HitObjectGetInstanceIdEXT)),
    ("hitObjectGetGeometryIndexEXT", of_object(Ty::INT, Op::HitObjectGetGeometryIndexEXT)),
    ("hitObjectGetPrimitiveIndexEXT", of_object(Ty::INT, Op::HitObjectGetPrimitiveIndexEXT)),
    ("hitObjectGetShaderRecordBufferHandleEXT", of_object(Ty::vector(U32, 2), Op::HitObjectGetShaderRecordBufferHandleEXT)),
    ("reorderThreadEXT", reordering(&[UINT, UINT], op(Op::ReorderThreadWithHintEXT))),
    ("reorderThreadEXT", reordering(&[HIT], op(Op::ReorderThreadWithHitObjectEXT))),
    ("reorderThreadEXT", reordering(&[HIT, UINT, UINT], op(Op::ReorderThreadWithHitObjectEXT))),
    ("hitObjectReorderExecuteEXT", reordering(&[HIT, PAYLOAD], op(Op::HitObjectReorderExecuteShaderEXT))),
    ("hitObjectReorderExecuteEXT", reordering(&[HIT, UINT, UINT, PAYLOAD], Custom(|b, call| hinted(b, Op::HitObjectReorderExecuteShaderEXT, call)))),
    ("hitObjectTraceReorderExecuteEXT", reordering(&[HIT, SCENE, UINT, UINT, UINT, UINT, UINT, POINT, FLOAT, POINT, FLOAT, PAYLOAD], op(Op::HitObjectTraceReorderExecuteEXT))),
    ("hitObjectTraceReorderExecuteEXT", reordering(&[HIT, SCENE, UINT, UINT, UINT, UINT, UINT, POINT, FLOAT, POINT, FLOAT, UINT, UINT, PAYLOAD], Custom(|b, call| hinted(b, Op::HitObjectTraceReorderExecuteEXT, call)))),
    ("hitObjectTraceMotionReorderExecuteEXT", reordering(&[HIT, SCENE, UINT, UINT, UINT, UINT, UINT, POINT, FLOAT, POINT, FLOAT, FLOAT, UINT, UINT, PAYLOAD], Custom(|b, call| hinted(b, Op::HitObjectTraceMotionReorderExecuteEXT, call)))),
]);

/// The constants, without `gl_`, which are unsigned.
#[rustfmt::skip]
pub static CONSTANTS: Table<u32> = Table::new(&[
    ("RayFlagsNoneEXT", 0), ("RayFlagsOpaqueEXT", 1), ("RayFlagsNoOpaqueEXT", 2), ("RayFlagsTerminateOnFirstHitEXT", 4),
    ("RayFlagsSkipClosestHitShaderEXT", 8), ("RayFlagsCullBackFacingTrianglesEXT", 16),
    ("RayFlagsCullFrontFacingTrianglesEXT", 32), ("RayFlagsCullOpaqueEXT", 64), ("RayFlagsCullNoOpaqueEXT", 128),
    ("RayFlagsSkipTrianglesEXT", 256), ("RayFlagsSkipAABBEXT", 512), ("RayFlagsForceOpacityMicromap2StateEXT", 1024),
    ("HitKindFrontFacingTriangleEXT", 0xfe), ("HitKindBackFacingTriangleEXT", 0xff),
    ("RayQueryCommittedIntersectionNoneEXT", 0), ("RayQueryCommittedIntersectionTriangleEXT", 1),
    ("RayQueryCommittedIntersectionGeneratedEXT", 2),
    ("RayQueryCandidateIntersectionTriangleEXT", 0), ("RayQueryCandidateIntersectionAABBEXT", 1),
]);

fn ask(b: &mut Builder<'_>, op: Op, call: Call<'_>) -> Value {
    let which = b.module.consts.scalar(U32.ty(), b.module.consts.bits(call.args[1]).unwrap_or(0));
    b.emit(op, call.result, &[call.args[0], which])
}

/// GLSL has the payload after the two operands of a hint, and SPIR-V before them.
fn hinted(b: &mut Builder<'_>, op: Op, call: Call<'_>) -> Value {
    let mut args = Args::from_slice(call.args);
    args[call.args.len() - 3..].rotate_right(1);
    b.emit(op, call.result, &args)
}

/// The operand for the kind of the hit is newer than the grammar, so the instruction goes by its opcode.
fn record_kind(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let head = [Symbol::NONE.into(), lit(Op::HitObjectRecordFromQueryEXT.opcode().into())];
    b.emit(Op::ExtInst, call.result, &joined(&head, call.args))
}

/// Whether a name is that of a function which gives the corners of a triangle.
pub fn fetches_positions(text: &str) -> bool {
    matches!(text.strip_suffix("GetIntersectionTriangleVertexPositionsEXT"), Some("rayQuery" | "hitObject"))
}

/// A call of such a function. No row can describe it, as its output is an array.
pub fn fetch_positions(p: &mut Parser<'_>, of_query: bool, args: &[ExprId], span: Span) -> Option<ExprId> {
    static FETCH: Builtin = Builtin::code(|b, call| {
        let (&output, inputs) = call.args.split_last().expect("an output");
        let call = Call { result: b.pointee(output), args: inputs, ..call };
        let positions = match inputs.len() {
            1 => b.emit(Op::HitObjectGetIntersectionTriangleVertexPositionsEXT, call.result, inputs),
            _ => ask(b, Op::RayQueryGetIntersectionTriangleVertexPositionsKHR, call),
        };
        b.store(output, positions);
        Value::NONE
    })
    .impure();
    let corners = (p.tree.types.array(VEC3, Length::Fixed(3)), Passing::Out);
    let params: &[_] = match of_query {
        true => &[(Ty::RayQuery, Passing::Address), (Ty::BOOL, Passing::Known), corners],
        false => &[(Ty::HitObject, Passing::Address), corners],
    };
    if !args.iter().map(|&arg| p.tree[arg].ty).eq(params.iter().map(|param| param.0)) {
        return None;
    }
    p.require(if of_query { PositionFetch } else { HitObjects }, span, "fetching the positions of a triangle");
    let operands: Vec<_> = args.iter().zip(params).map(|(&arg, &(ty, passing))| p.argument(arg, ty, passing)).collect();
    Some(p.call_code(&FETCH, Ty::Void, &operands, span))
}

/// An acceleration structure from its address.
pub fn construct(p: &mut Parser<'_>, usage: ForeignUse<'_>, span: Span) -> Option<ExprId> {
    static CONVERT: Builtin = Builtin::fixed(Ty::Void, &[], op(Op::ConvertUToAccelerationStructureKHR)).guarded();
    let ForeignUse::Construct(ty @ Ty::AccelerationStructure, &[address]) = usage else { return None };
    [Ty::vector(U64, 1), Ty::vector(U32, 2)]
        .contains(&p.tree[address].ty)
        .then(|| p.call_code(&CONVERT, ty, &[address], span))
}
