//! An effect in a conversion on the CPU.
//!
//! A colour filter works on the rows as they pass. A shader may read any pixel, so its frame is decoded whole first.

use super::{check, frame_child};
use crate::pixel::{Error, List, Plane};
use crate::render::Effect;
use hachure_cpu::{Bindings, Machine, Texture, Workspace};
use hachure_ir::GlobalId;
use hachure_pixel::cpu::{EffectInput, Program};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::sync::{Mutex, OnceLock, PoisonError};

#[derive(Debug)]
pub(crate) struct OnCpu {
    pub effect: Effect,
    /// For a colour filter, the program that takes its input from the rows.
    filter: Option<hachure_cpu::Program>,
    frame: Option<Decoded>,
    /// One for each thread that is not at work.
    workspaces: Mutex<Vec<Workspace>>,
}

/// The frame as a shader's child.
#[derive(Debug)]
struct Decoded {
    child: GlobalId,
    decoder: Program,
    texture: Texture,
}

impl OnCpu {
    pub fn new(list: &List, effect: &Effect, threads: usize) -> Result<OnCpu, Error> {
        let ((decoding, size), mut fused) = (
            check(list, effect)?,
            OnCpu { effect: effect.clone(), filter: None, frame: None, workspaces: Mutex::default() },
        );
        if let Some(input) = effect.input() {
            fused.filter =
                Some(hachure_cpu::Program::new(&effect.code.module, Some(input.global)).map_err(Error::new)?);
        } else if let Some(child) = frame_child(effect) {
            if size.width.max(size.height) > Texture::MAX_SIDE {
                return Err(Error::new(format_args!("a shader cannot read a frame of {size}")));
            }
            let texture = Texture::from_rows([size.width, size.height], |_, _| {});
            fused.frame = Some(Decoded { child: child.global, decoder: Program::new(&decoding, threads)?, texture });
        }
        fused.workspaces =
            Mutex::new((0..threads.clamp(1, size.height as usize)).map(|_| Workspace::new(fused.shader())).collect());
        Ok(fused)
    }

    fn shader(&self) -> &hachure_cpu::Program {
        self.filter.as_ref().unwrap_or(&self.effect.code.program)
    }

    pub fn input(&self) -> EffectInput {
        if self.filter.is_some() { EffectInput::Pixel } else { EffectInput::Nothing }
    }

    pub fn run(
        &mut self,
        program: &mut Program,
        input: &[Plane<&[u8]>],
        output: &mut [Plane<&mut [u8]>],
    ) -> Result<(), Error> {
        self.frame.as_mut().map_or(Ok(()), |frame| frame.decode(input))?;
        let (effect, shader) = (&self.effect, self.shader());
        let texture = |&global: &GlobalId| match &self.frame {
            Some(frame) if frame.child == global => Some(&frame.texture),
            _ => effect.textures().find(|child| child.global == global)?.picture.as_ref().map(|picture| &*picture.0),
        };
        let textures: SmallVec<[_; 8]> = shader.interface().textures.iter().map(texture).collect();
        let bindings = Bindings {
            uniforms: &effect.words,
            textures: &textures,
            step_budget: effect.step_budget,
            ..Bindings::default()
        };
        let (is_filter, runaway) = (self.filter.is_some(), OnceLock::new());
        let workspaces = || self.workspaces.lock().unwrap_or_else(PoisonError::into_inner);
        program.run_with_effect(input, output, &|work| {
            let workspace = workspaces().pop().unwrap_or_default();
            let machine = RefCell::new(Machine::in_workspace(shader, &bindings, workspace));
            work(&|y, [r, g, b, a]| {
                if is_filter {
                    scale_colours([r, g, b], a, |alpha| alpha);
                }
                if runaway.get().is_none()
                    && let Err(error) = machine.borrow_mut().run_row([0, y], [r, g, b, a])
                {
                    _ = runaway.set(error);
                }
                scale_colours([r, g, b], a, |alpha| if alpha > 0.0 { 1.0 / alpha.min(1.0) } else { 0.0 });
            });
            workspaces().push(machine.into_inner().into_workspace());
        })?;
        runaway.into_inner().map_or(Ok(()), |runaway| Err(Error::new(effect.explain(runaway))))
    }
}

/// Multiplies colours by a function of their alpha, which is 1 for opaque ones.
fn scale_colours(colours: [&mut [f32]; 3], alphas: &[f32], factor: impl Fn(f32) -> f32) {
    if alphas.iter().fold(false, |is_translucent, &alpha| is_translucent | (alpha != 1.0)) {
        for channel in colours {
            channel.iter_mut().zip(alphas).for_each(|(value, &alpha)| *value *= factor(alpha));
        }
    }
}

impl Decoded {
    fn decode(&mut self, input: &[Plane<&[u8]>]) -> Result<(), Error> {
        self.texture.refill(|texels, stride| {
            let plane = Plane { data: bytemuck::cast_slice_mut(texels), stride: stride * size_of::<[f32; 4]>() };
            self.decoder.run(input, &mut [plane])?;
            for [r, g, b, a] in texels.iter_mut().filter(|texel| texel[3] != 1.0) {
                (*r, *g, *b) = (*r * *a, *g * *a, *b * *a);
            }
            Ok(())
        })
    }
}
