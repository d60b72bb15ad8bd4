//! What the values of shaderc's enumerations stand for.

use hachure::shaderc::Resource;
use hachure::{Environment, Kind};
use std::ffi::c_int;

/// What a `shaderc_shader_kind` says.
#[derive(Clone, Copy)]
pub enum Stage {
    Given(Kind),
    /// It holds unless the source names another.
    Default(Kind),
    FromSource,
    Assembly,
}

pub fn stage(number: c_int) -> Option<Stage> {
    use Kind::*;
    const FIRST: [Kind; 6] = [Vertex, Fragment, Compute, Geometry, TessControl, TessEvaluation];
    const RAYS: [Kind; 6] = [RayGeneration, AnyHit, ClosestHit, Miss, Intersection, Callable];
    const MESHES: [Kind; 2] = [Task, Mesh];
    Some(match usize::try_from(number).ok()? {
        at @ 0..6 => Stage::Given(FIRST[at]),
        6 => Stage::FromSource,
        at @ 7..13 => Stage::Default(FIRST[at - 7]),
        13 => Stage::Assembly,
        at @ 14..20 => Stage::Given(RAYS[at - 14]),
        at @ 20..26 => Stage::Default(RAYS[at - 20]),
        at @ 26..28 => Stage::Given(MESHES[at - 26]),
        at @ 28..30 => Stage::Default(MESHES[at - 28]),
        _ => return None,
    })
}

/// What a `shaderc_uniform_kind` says. Only HLSL has the last.
pub fn resource(number: c_int) -> Option<Option<Resource>> {
    use Resource::*;
    nth(&[Some(Image), Some(Sampler), Some(Texture), Some(UniformBuffer), Some(StorageBuffer), None], number)
}

/// What a `shaderc_target_env` and its version say.
pub fn environment(target: c_int, version: u32) -> Result<Environment, &'static str> {
    use Environment::*;
    match target {
        0 if version == 0 => Ok(Vulkan1_0),
        // This is a version as Vulkan packs it, so hosts pass their device's, with its patch number.
        0 if version >> 22 == 1 => {
            Ok([Vulkan1_0, Vulkan1_1, Vulkan1_2, Vulkan1_3, Vulkan1_4][(version as usize >> 12 & 0x3ff).min(4)])
        }
        0 => Err("the version of Vulkan is unknown"),
        1 => Ok(OpenGl),
        2 => Err("OpenGL's compatibility profile is not supported"),
        _ => Err("the target environment is unknown"),
    }
}

pub fn nth<T: Copy>(meanings: &[T], number: c_int) -> Option<T> {
    meanings.get(usize::try_from(number).ok()?).copied()
}
