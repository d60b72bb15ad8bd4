//! A host for hachure's HLSL, MSL and WGSL, and for its SPIR-V beside them.
//!
//! HLSL goes through glslang and WGSL through naga, and both then run on lavapipe. MSL is compiled as C++, and its
//! kernels run on the CPU. Like an application, the host knows each resource by its set and binding in the source, and
//! learns all else from the reflection.

mod device;
mod front_ends;
mod inputs;
mod metal;
mod slots;

pub use front_ends::{Stage, stage};
pub use hachure_vulkan::vk;
pub use inputs::{Draw, Inputs, Resource, Texture};

use crate::numbered;
use crate::vulkan::Vulkan;
use hachure::reflection::Reflection;
use hachure::{Compiler, Options, Output, Source, Target};
use slots::Launch;

/// A language that can be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// SPIR-V.
    Spirv,
    /// HLSL, for this shader model.
    Hlsl(u32),
    /// MSL, of which only compute shaders without textures run.
    Msl,
    /// WGSL.
    Wgsl,
}

/// A way from a shader to its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    /// What is written.
    pub language: Language,
    /// Whether it is optimized.
    pub optimize: bool,
}

impl Route {
    /// The route that others are compared with.
    pub const REFERENCE: Route = Route { language: Language::Spirv, optimize: false };

    /// The routes through these languages, with and without optimization.
    pub fn through(languages: &[Language]) -> impl Iterator<Item = Route> {
        languages.iter().flat_map(|&language| [false, true].map(|optimize| Route { language, optimize }))
    }

    /// The options that lead down this route.
    pub fn options(self) -> Options {
        let mut options = Options::new(match self.language {
            Language::Spirv => Target::Spirv,
            Language::Hlsl(_) => Target::Hlsl,
            Language::Msl => Target::Msl,
            Language::Wgsl => Target::Wgsl,
        });
        if let Language::Hlsl(model) = self.language {
            options.hlsl.shader_model = model;
        }
        (options.optimize, options.reflect) = (self.optimize, true);
        options
    }

    /// Compiles a shader that must not be refused.
    #[track_caller]
    pub fn compile(self, source: &Source<'_>) -> Output {
        Compiler::new().compile(source, &self.options()).unwrap_or_else(|error| panic!("{self:?}: {error}"))
    }
}

/// A compute shader, with all that it needs to run.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// How it was compiled.
    pub route: Route,
    /// The code and its reflection.
    pub shader: Output,
    /// How many workgroups run.
    pub groups: [u32; 3],
    /// What it is given.
    pub inputs: Inputs,
}

/// The text of a shader with line numbers, or its disassembly.
pub fn listing(shader: &Output) -> String {
    shader.spirv().map_or_else(|| numbered(shader.text().unwrap_or_default()), crate::tools::disassemble)
}

fn reflection(shader: &Output) -> &Reflection {
    shader.reflection().expect("the options should come from `Route::options`")
}

/// Runs shaders. An error is what a compiler or the validation layers said against one, or how it crashed.
pub struct Host(Vulkan);

impl Host {
    /// Opens the device.
    #[allow(clippy::new_without_default)]
    pub fn new() -> Host {
        Host(Vulkan::new())
    }

    /// Runs each dispatch, and returns its inputs as it left them. All the MSL is compiled at once, which is far quicker.
    pub fn compute(&self, dispatches: &[Dispatch]) -> Vec<Result<Inputs, String>> {
        let is_metal = |dispatch: &&Dispatch| dispatch.route.language == Language::Msl;
        let mut from_metal = metal::run(&Vec::from_iter(dispatches.iter().filter(is_metal))).into_iter();
        let run = |dispatch| match is_metal(&dispatch) {
            true => from_metal.next().expect("a result for each kernel"),
            false => self.dispatch(dispatch),
        };
        dispatches.iter().map(run).collect()
    }

    fn dispatch(&self, Dispatch { route, shader, groups, inputs }: &Dispatch) -> Result<Inputs, String> {
        let stage = front_ends::stage(route.language, shader, inputs)?;
        let slots = slots::fill(reflection(shader), inputs, Launch::Groups(*groups));
        let contents = device::dispatch(&self.0, &stage, &slots, *groups)?;
        Ok(slots::read_back(inputs, &slots, contents))
    }

    /// Draws with a vertex and a fragment shader, and returns the rows of pixels from the top. The stages must agree on
    /// their slots, as those of a linked program do.
    pub fn draw(
        &self,
        language: Language,
        shaders: [&Output; 2],
        draw: &Draw,
        inputs: &Inputs,
    ) -> Result<Vec<[f32; 4]>, String> {
        let [vertex, fragment] = shaders.map(|shader| front_ends::stage(language, shader, inputs));
        let mut slots = Vec::new();
        for slot in shaders.iter().flat_map(|shader| slots::fill(reflection(shader), inputs, Launch::Draw(draw))) {
            if !slots.contains(&slot) {
                slots.push(slot);
            }
        }
        // Direct3D counts vertices and instances from 0, wherever in their buffers a draw starts.
        let counts_from = if matches!(language, Language::Hlsl(_)) { [0, 0] } else { draw.bases };
        device::draw(&self.0, &[vertex?, fragment?], &slots, draw, counts_from)
    }
}
