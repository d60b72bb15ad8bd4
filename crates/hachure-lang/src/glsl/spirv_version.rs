//! Finds what the version of SPIR-V that was asked for cannot hold.

use hachure_ir::{Error, Inst, Module, Span, Version};

/// Something that SPIR-V 1.0 lacks.
#[derive(Clone, Copy)]
pub enum Late {
    Subgroups,
    MemoryModel,
    ReferenceInstances,
    SharedBlocks,
    MeshStages,
    PerPrimitive,
    RayStages,
}

/// Marks the module as unfit for SPIR-V if its version is too old for a feature, and `first_use` finds a use of it.
pub fn require_version(module: &mut Module, feature: Late, first_use: impl FnOnce(&Module) -> Option<Span>) {
    let (since, vulkan, what) = match feature {
        Late::Subgroups => (Version(3), "1.1", "subgroup operations"),
        Late::MemoryModel => (Version(3), "1.1", "Vulkan's memory model"),
        Late::ReferenceInstances => (Version(3), "1.1", "buffer references with an instance name"),
        Late::SharedBlocks => (Version(4), "1.2", "shared blocks"),
        Late::MeshStages => (Version(4), "1.2", "task and mesh shaders"),
        Late::PerPrimitive => (Version(4), "1.2", "`perprimitiveEXT`"),
        Late::RayStages => (Version(4), "1.2", "ray tracing"),
    };
    if module.version < since
        && module.unfit_for_spirv.is_none()
        && let Some(span) = first_use(module)
    {
        let message = format_args!("SPIR-V has {what} only for Vulkan {vulkan} and later");
        module.unfit_for_spirv = Some(Error::new(span, message));
    }
}

/// The place of the first instruction that passes a test.
pub fn find_instruction(module: &Module, test: &dyn Fn(Inst<'_>) -> bool) -> Option<Span> {
    let mut bodies = module.functions().map(|(_, function)| &function.body);
    bodies.find_map(|body| body.iter().find(|&inst| test(inst)).map(|inst| body.span(inst.id)))
}
