//! The types of the built-ins that passes compute with.

use crate::{BuiltIn, Decorations, Module, Result, Scalar, TypeId, ensure};

/// Checks the types of those built-ins, whether the module's own code uses them or not.
pub fn built_ins(module: &Module) -> Result<()> {
    for (_, global) in module.globals() {
        let check = |decorations: &Decorations, ty| {
            let Some(which) = decorations.built_in() else { return Ok(()) };
            ensure!(
                fits(which, ty, module.types.innermost(ty)),
                global.span,
                "the built-in {which} has the wrong type"
            );
            Ok(())
        };
        check(&global.decorations, global.ty)?;
        if let Some(block) = module.types.as_struct(module.types.innermost(global.ty)) {
            block.members.iter().try_for_each(|member| check(&member.decorations, member.ty))?;
        }
    }
    Ok(())
}

/// `element` is the type without its arrays. Many built-ins have an element for each vertex or primitive.
fn fits(which: BuiltIn, ty: TypeId, element: TypeId) -> bool {
    use BuiltIn as B;
    let are_words = |ty: TypeId, lanes| ty == Scalar::I32.vector(lanes) || ty == Scalar::U32.vector(lanes);
    match which {
        B::Position => element == TypeId::VEC4,
        B::PointSize => element == TypeId::F32,
        B::ClipDistance | B::CullDistance | B::TessLevelOuter | B::TessLevelInner => {
            element == TypeId::F32 && ty != element
        }
        B::SampleMask => are_words(element, 1) && ty != element,
        B::PrimitiveId | B::Layer | B::ViewportIndex => are_words(element, 1),
        B::FragCoord => ty == TypeId::VEC4,
        B::FragDepth => ty == TypeId::F32,
        B::PointCoord | B::SamplePosition => ty == TypeId::VEC2,
        B::FrontFacing | B::HelperInvocation => ty == TypeId::BOOL,
        B::NumWorkgroups | B::WorkgroupId | B::LocalInvocationId | B::GlobalInvocationId => are_words(ty, 3),
        B::VertexId | B::VertexIndex | B::InstanceId | B::InstanceIndex => are_words(ty, 1),
        B::BaseVertex | B::BaseInstance | B::DrawIndex | B::DeviceIndex | B::ViewIndex => are_words(ty, 1),
        B::PatchVertices | B::InvocationId | B::SampleId | B::LocalInvocationIndex => are_words(ty, 1),
        B::NumSubgroups | B::SubgroupId | B::SubgroupSize | B::SubgroupLocalInvocationId => are_words(ty, 1),
        _ if (B::SubgroupEqMask..=B::SubgroupLtMask).contains(&which) => are_words(ty, 4),
        _ => true,
    }
}
