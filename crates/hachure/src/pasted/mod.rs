//! Effects as they are written for Shadertoy, WebGL and Flutter.
//!
//! The compiler reads these with no option, as [GLSL](crate::Language::Glsl). This module tells a host what such an
//! effect expects of it. The manual `docs/effects.md` describes each dialect.
//!
//! ```
//! use hachure::pasted::{Dialect, Role};
//! use hachure::{Compiler, Language, Options, Source, Target};
//!
//! let text = b"void mainImage(out vec4 colour, vec2 at) { colour = vec4(at / iResolution.xy, sin(iTime), 1); }";
//! assert_eq!(Dialect::guess(text), Some(Dialect::Shadertoy));
//! let output = Compiler::new().compile(&Source::new(Language::Glsl, text), &Options::new(Target::Wgsl))?;
//! assert!(output.text().unwrap().contains("iTime"));
//! assert_eq!(Role::of("iTime"), Some(Role::Time));
//! # Ok::<(), hachure::Error>(())
//! ```

mod conventions;
mod guess;
mod roles;
pub(crate) mod text;
pub(crate) mod turn;

pub use conventions::Conventions;
#[cfg(feature = "render")]
pub(crate) use conventions::TargetBlock;
pub use guess::Dialect;
pub use roles::Role;

use crate::front::pasted::Reading;
use crate::{Compiler, Diagnostic, Error, Kind, Language, Options, Output, Source, Target, back, middle};
use hachure_ir::{Environment, Module};
use hachure_lang::sksl;
use hachure_passes::{self as passes, Goal};
use std::borrow::Cow;

impl Compiler {
    /// Compiles an effect in any language into a fragment shader for a host that draws it by itself.
    ///
    /// Whatever the source was written for, the result reads no varying, and takes the first row of the target and of
    /// each texture to be the top one. It may have one more uniform block, `HachureTarget`, in which the host sets
    /// `hachure_TargetSize` to the target's size in pixels, and `hachure_KeepsAlpha` to 0.
    pub fn compile_effect(&mut self, source: &Source<'_>, options: &Options) -> Result<(Output, Conventions), Error> {
        let goal = middle::goal(options).unwrap_or(Goal::Size);
        let ((output, conventions), warnings) =
            self.with_effect(source, options, goal, |compiler, effect, conventions| {
                conventions.apply(&mut compiler.module, None)?;
                passes::link::assign_slots(std::slice::from_mut(&mut compiler.module));
                middle::optimize(&mut compiler.module, options)?;
                Ok((compiler.write(Language::Ir, effect.as_ref(), options, None)?, conventions))
            })?;
        Ok((Output { warnings, ..output }, conventions))
    }

    /// Reads a shader that is to be drawn, makes it one function, and goes on with `then`. Gives the warnings too.
    pub(crate) fn with_effect<T>(
        &mut self,
        source: &Source<'_>,
        options: &Options,
        goal: Goal,
        then: impl FnOnce(&mut Compiler, Option<sksl::Effect>, Conventions) -> hachure_ir::Result<T>,
    ) -> Result<(T, Vec<Diagnostic>), Error> {
        let (mut source, mut options) = (*source, Cow::Borrowed(options));
        if source.language == Language::Glsl {
            source.default_kind.get_or_insert(Kind::Fragment);
            let options = options.to_mut();
            (options.target, options.overrides.pasted) =
                (Target::Spirv, Reading { zeroes_variables: true, is_drawn: true });
        }
        self.with_module(&source, &options, |compiler, effect| {
            let Compiler { module, fronts, .. } = compiler;
            let conventions = Conventions::find(&fronts.text, module, source.language, &options, effect.is_some());
            flatten(module, source.language, effect.is_some())?;
            passes::optimize(module, goal)?;
            then(compiler, effect, conventions)
        })
    }
}

fn flatten(module: &mut Module, language: Language, is_sksl_effect: bool) -> hachure_ir::Result<()> {
    if module.types.has_foreign() {
        hachure_ir::bail!(hachure_ir::Span::NONE, "a shader with the types of an extension cannot be drawn");
    }
    // The intrinsics of SPIR-V let source text declare any built-in with any type.
    hachure_ir::verify::built_ins(module)?;
    for body in module.functions().map(|(_, function)| &function.body) {
        for inst in body.iter().filter(|inst| passes::legalize::shapes::is_image_use(inst.op)) {
            let mut types = inst.args.iter().map(|&operand| module.type_of(body, operand)).chain([inst.ty]);
            let has_words = types.all(|ty| matches!(ty.bits(), 0 | 32));
            hachure_ir::ensure!(has_words, body.span(inst.id), "an effect must read its textures with 32-bit numbers");
        }
    }
    passes::inline(module, |_, _| true)?;
    if module.environment == Environment::OpenGl {
        passes::legalize::loose::gather_uniforms(module)?;
    }
    back::settle_alone(module, language, is_sksl_effect, Target::Spirv)
}
