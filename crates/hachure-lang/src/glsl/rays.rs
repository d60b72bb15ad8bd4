//! The functions whose names start with `rayQuery`.

use crate::builtin::Code::Custom;
use crate::builtin::Param::{self, *};
use crate::builtin::common::{UINT, op, vector};
use crate::builtin::{Builtin, Call, Code, Passing};
use crate::feature::Feature::RayQueries;
use crate::names::Table;
use crate::ty::Ty;
use hachure_ir::Scalar::{F32, U32};
use hachure_ir::{Builder, Op, Value};

const QUERY: Param = Passed(Passing::Address, &Fixed(Ty::RayQuery));
const FLOAT: Param = Fixed(Ty::FLOAT);
const VEC3: Ty = Ty::vector(F32, 3);
const MAT4X3: Ty = Ty::of(F32.matrix(4, 3));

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
        row($result, &[QUERY, Passed(Passing::Known, &Fixed(Ty::BOOL))], Custom(|b, call| ask(b, Op::$op, call)))
    };
}

#[rustfmt::skip]
pub static FUNCTIONS: Table<Builtin> = Table::new(&[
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

/// The constants, without `gl_`, which are unsigned.
#[rustfmt::skip]
pub static CONSTANTS: Table<u32> = Table::new(&[
    ("RayFlagsNoneEXT", 0), ("RayFlagsOpaqueEXT", 1), ("RayFlagsNoOpaqueEXT", 2), ("RayFlagsTerminateOnFirstHitEXT", 4),
    ("RayFlagsSkipClosestHitShaderEXT", 8), ("RayFlagsCullBackFacingTrianglesEXT", 16),
    ("RayFlagsCullFrontFacingTrianglesEXT", 32), ("RayFlagsCullOpaqueEXT", 64), ("RayFlagsCullNoOpaqueEXT", 128),
    ("RayQueryCommittedIntersectionNoneEXT", 0), ("RayQueryCommittedIntersectionTriangleEXT", 1),
    ("RayQueryCommittedIntersectionGeneratedEXT", 2),
    ("RayQueryCandidateIntersectionTriangleEXT", 0), ("RayQueryCandidateIntersectionAABBEXT", 1),
]);

fn ask(b: &mut Builder<'_>, op: Op, call: Call<'_>) -> Value {
    let which = b.module.consts.scalar(U32.ty(), b.module.consts.bits(call.args[1]).unwrap_or(0));
    b.emit(op, call.result, &[call.args[0], which])
}
