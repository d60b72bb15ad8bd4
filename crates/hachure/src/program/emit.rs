//! Writes a linked program for some state.

use super::linked::clean;
use super::stages::is_for_opengl;
use super::{Linked, Program, reflection, refusal};
use crate::back::{self, Linkage};
use crate::features::require;
use crate::{AlphaTest, Compiler, Error, FixedFunction, Kind, Options, Target};
use hachure_ir::{Module, Op};
use hachure_passes::legalize::{initializers, loose};
use hachure_passes::link::state::{self, Passes, State};
use hachure_passes::link::{self, StageError};

impl Compiler {
    /// Generates the code of a linked program. Only the options that concern the output are used, including
    /// [`Options::fixed_function`]. The target must be the one that the program was linked for.
    pub fn emit_program(&mut self, linked: &Linked, options: &Options) -> Result<Program, Error> {
        require!("programs", "linking", |error| refusal("program", error));
        if options.target != linked.target {
            return Err(refusal("program", "this was linked for another target"));
        }
        let mut write = |options: &Options, linkage: &mut Linkage| {
            let mut modules = linked.modules.clone();
            let clips_by_planes = apply_state(&mut modules, linked, options)
                .map_err(|(index, error)| linked.stages[index].refuse(&error, &modules[index]))?;
            linkage.gl.begin(&modules);
            linkage.gl.clips_by_planes = clips_by_planes;
            self.write_stages(linked, modules, options, linkage)
        };
        let mut linkage = Linkage::default();
        let mut program = write(options, &mut linkage)?;
        // A driver links only stages of one version, and what is lowered depends on it.
        let versions = std::mem::take(&mut linkage.versions);
        if versions.iter().min() != versions.iter().max() || linkage.images.is_stale() {
            let mut options = options.clone();
            linkage.platforms = Default::default();
            options.gl.version = versions.into_iter().max();
            program = write(&options, &mut linkage)?;
        }
        if back::is_for_platform(options.target) && linkage.platforms.settle() {
            program = write(options, &mut linkage)?;
        }
        Ok(program)
    }

    fn write_stages(
        &mut self,
        linked: &Linked,
        modules: Vec<Module>,
        options: &Options,
        linkage: &mut Linkage,
    ) -> Result<Program, Error> {
        let last = linked.stages.iter().rposition(|stage| stage.kind != Kind::Fragment);
        let (mut own, mut outputs, mut parts) = (options.clone(), Vec::new(), Vec::new());
        for (index, (stage, module)) in linked.stages.iter().zip(modules).enumerate() {
            own.invert_y = options.invert_y && (Some(index) == last || stage.kind == Kind::Fragment);
            own.fix_depth_range = options.fix_depth_range && Some(index) == last;
            own.clamp_colors = options.clamp_colors && Some(index) == last;
            linkage.platforms.has_next = index + 1 < linked.stages.len();
            self.module.take_from(module);
            let output = self.write(stage.language(), None, &own, Some(linkage));
            let output = output.map_err(|error| stage.refuse(&error, &self.module))?;
            // An empty fragment stage would hide the outputs of the one before.
            parts.extend(output.reflection().filter(|_| !stage.is_added || stage.kind != Kind::Fragment).cloned());
            outputs.push((stage.kind, output));
        }
        Ok(Program { stages: outputs, reflection: parts.into_iter().reduce(reflection::merge) })
    }
}

/// Says whether planes give the clip distances.
fn apply_state(modules: &mut [Module], linked: &Linked, options: &Options) -> Result<bool, StageError> {
    let has_state = options.fixed_function != FixedFunction::default();
    let clips_by_planes = has_state && state::apply(modules, &state_of(options))?;
    let replaces_varyings = options.fixed_function.sprite_coordinates != 0;
    if linked.is_pruned && (replaces_varyings || link::has_spared_outputs(modules)) {
        link::prune(modules, false, &|module| clean(module, linked.goal))?;
    }
    // The other targets place what the host supplies when they lower a stage.
    if options.target == Target::Spirv && (has_state || linked.stages.iter().any(|stage| stage.is_added)) {
        for (index, module) in modules.iter_mut().enumerate().filter(|(_, module)| !is_for_opengl(module)) {
            initializers::report_uniform_initializers(module);
            loose::gather_host_values(module).map_err(|error| (index, error))?;
        }
        link::assign_slots(modules);
    }
    Ok(clips_by_planes)
}

fn state_of(options: &Options) -> State {
    let given = options.fixed_function;
    State {
        alpha_test: match given.alpha_test {
            AlphaTest::Never => Some(Passes::Never),
            AlphaTest::Less => Some(Passes::If(Op::FOrdLessThan)),
            AlphaTest::Equal => Some(Passes::If(Op::FOrdEqual)),
            AlphaTest::LessOrEqual => Some(Passes::If(Op::FOrdLessThanEqual)),
            AlphaTest::Greater => Some(Passes::If(Op::FOrdGreaterThan)),
            AlphaTest::NotEqual => Some(Passes::If(Op::FUnordNotEqual)),
            AlphaTest::GreaterOrEqual => Some(Passes::If(Op::FOrdGreaterThanEqual)),
            AlphaTest::Always => None,
        },
        clamps_colours: options.clamp_colors,
        clip_planes: given.clip_planes,
        is_two_sided: given.two_sided,
        is_flat: given.flat_shading,
        sprite_coordinates: given.sprite_coordinates,
        has_lower_left_sprites: given.sprite_origin_lower_left,
    }
}
