//! Compiles GLSL as the stand-ins for shaderc do, and preprocesses it.

use hachure::shaderc::{Product, Profile, Resource, Settings};
use hachure::{Compiler, Environment, Language, Options, Source, Target};

pub fn compile(compiler: &mut Compiler, source: &Source<'_>, switches: u16) {
    let mut switches = (0..16).map(|bit| switches >> bit & 1 == 1);
    let mut next = || switches.next().expect("enough bits");
    let mut settings = Settings::default();
    settings.environment = [Environment::Vulkan1_3, Environment::OpenGl][usize::from(next())];
    (settings.optimize, settings.debug_info, settings.preserve_bindings) = (next(), next(), next());
    (settings.combine_samplers, settings.nan_clamp, settings.invert_y) = (next(), next(), next());
    // Few inputs would get far without these.
    (settings.auto_bindings, settings.auto_locations, settings.relaxed_rules) = (!next(), !next(), !next());
    settings.glsl_version = next().then_some((450, Profile::Core));
    settings.binding_bases.extend(next().then_some((None, Resource::UniformBuffer, u32::MAX - 1)));
    if let Some(output) = compiler.compile_as_shaderc(source, &settings, Product::Spirv).output {
        let read_back = compiler.check(&Source::spirv(&output.to_bytes()), &Options::new(Target::Spirv));
        assert!(read_back.is_ok(), "refused {}", read_back.unwrap_err());
    }
    if let Some(output) = compiler.compile_as_shaderc(source, &settings, Product::Preprocessed).output {
        compiler.compile_as_shaderc(&Source::new(Language::Glsl, &output.to_bytes()), &settings, Product::Preprocessed);
    }
}
