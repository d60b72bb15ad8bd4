//! Effects in a conversion on the CPU.
//!
//! One that reads only its own pixel works on the rows as they pass. For any other, the frame is decoded whole first,
//! through the effects that come before it.

use super::{Reading, check, size_of_floats, why_drawn};
use crate::pixel::{Error, List, Plane, Size};
use crate::render::Effect;
use hachure_cpu::{Bindings, Format, Machine, Target, Texture, Workspace};
use hachure_ir::GlobalId;
use hachure_pixel::cpu::{EffectInput, Program};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// Something for each effect, without an allocation.
type Each<T> = SmallVec<[T; 8]>;

#[derive(Debug, Default)]
pub(crate) struct OnCpu {
    pub effects: Vec<Effect>,
    runners: Vec<Runner>,
    threads: usize,
}

/// What it takes to run one effect.
#[derive(Debug)]
struct Runner {
    /// If it reads only its own pixel, the program that takes that from the rows.
    filter: Option<hachure_cpu::Program>,
    frame: Option<Decoded>,
    /// Its result, if it is drawn as a whole.
    drawn: Option<Texture>,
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
    pub fn new(list: &List, effects: &[Effect], threads: usize) -> Result<OnCpu, Error> {
        let effects = &super::fitted(list, effects)?;
        let mut all = OnCpu { effects: effects.to_vec(), runners: Vec::new(), threads };
        for (effect, decoding) in effects.iter().zip(check(list, effects)?) {
            let size = size_of_floats(&decoding);
            let drawn = why_drawn(effect).map(|_| whole_picture(size)).transpose()?;
            let mut runner = Runner { filter: None, frame: None, drawn, workspaces: Mutex::default() };
            match Reading::of(effect) {
                Reading::Never => {}
                Reading::OwnPixel(child) => {
                    runner.filter =
                        Some(hachure_cpu::Program::new(&effect.code.module, Some(child)).map_err(Error::new)?);
                }
                Reading::Anywhere(child) => {
                    let texture = whole_picture(size)?;
                    runner.frame = Some(Decoded { child, decoder: all.compile(&decoding, threads), texture });
                }
            }
            let workspaces = (0..threads.clamp(1, size.height as usize)).map(|_| Workspace::new(runner.shader(effect)));
            runner.workspaces = Mutex::new(workspaces.collect());
            all.runners.push(runner);
        }
        Ok(all)
    }

    /// Compiles a list that calls the effects so far.
    pub fn compile(&self, list: &List, threads: usize) -> Program {
        let input = |runner: &Runner| if runner.filter.is_some() { EffectInput::Pixel } else { EffectInput::Nothing };
        Program::with_effects(list, threads, &Vec::from_iter(self.runners.iter().map(input)))
    }

    pub fn run(
        &mut self,
        program: &mut Program,
        input: &[Plane<&[u8]>],
        output: &mut [Plane<&mut [u8]>],
    ) -> Result<(), Error> {
        for number in 0..self.runners.len() {
            let (earlier, later) = self.runners.split_at_mut(number);
            if let Some(frame) = &mut later[0].frame {
                let is_straight = self.effects[number].conventions().is_shadertoy;
                frame.refill(is_straight, |decoder, plane| {
                    run_through(earlier, &self.effects, decoder, input, &mut [plane])
                })?;
            }
            later[0].draw(&self.effects[number], self.threads)?;
        }
        run_through(&self.runners, &self.effects, program, input, output)
    }
}

fn whole_picture(size: Size) -> Result<Texture, Error> {
    if size.width.max(size.height) > Texture::MAX_SIDE {
        return Err(Error::new(format_args!("a shader cannot read a frame of {size}")));
    }
    Texture::try_transparent([size.width, size.height])
        .ok_or_else(|| Error::new(format_args!("there is no memory for a shader's frame of {size}")))
}

impl Runner {
    fn shader<'a>(&'a self, effect: &'a Effect) -> &'a hachure_cpu::Program {
        self.filter.as_ref().unwrap_or(&effect.code.program)
    }

    fn textures<'a>(&'a self, effect: &'a Effect) -> SmallVec<[Option<&'a Texture>; 8]> {
        let texture = |&global: &GlobalId| match &self.frame {
            Some(frame) if frame.child == global => Some(&frame.texture),
            _ => effect.textures().find(|child| child.global == global)?.picture.as_ref().map(|picture| &*picture.0),
        };
        let levels = effect.code.mipmapped.iter().map(|global| Some(&**texture(global)?.smaller_levels()));
        let all = &self.shader(effect).interface().textures;
        all[..all.len() - levels.len()].iter().map(texture).chain(levels).collect()
    }

    /// Draws the effect, if it is drawn as a whole.
    fn draw(&mut self, effect: &Effect, threads: usize) -> Result<(), Error> {
        let Some(mut drawn) = self.drawn.take() else { return Ok(()) };
        let (textures, size) = (self.textures(effect), drawn.size());
        let result = drawn.refill(|texels, stride| {
            let (bytes, format) = (bytemuck::cast_slice_mut(texels), Format::RgbaF32);
            let target = Target { bytes, size, stride: stride * format.bytes(), format };
            effect.code.program.draw(&bindings(effect, &textures), target, NonZeroUsize::new(threads.max(1)))
        });
        drop(textures);
        self.drawn = Some(drawn);
        result.map_err(|runaway| Error::new(effect.explain(runaway)))
    }

    fn workspaces(&self) -> MutexGuard<'_, Vec<Workspace>> {
        self.workspaces.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start<'a>(&'a self, effect: &'a Effect, textures: &'a [Option<&'a Texture>]) -> Machine<'a> {
        let workspace = self.workspaces().pop().unwrap_or_default();
        Machine::in_workspace(self.shader(effect), &bindings(effect, textures), workspace)
    }
}

fn bindings<'a>(effect: &'a Effect, textures: &'a [Option<&'a Texture>]) -> Bindings<'a> {
    Bindings { uniforms: &effect.words, textures, step_budget: effect.step_budget, ..Bindings::default() }
}

/// Runs a program that calls the effects of these runners.
fn run_through(
    runners: &[Runner],
    effects: &[Effect],
    program: &mut Program,
    input: &[Plane<&[u8]>],
    output: &mut [Plane<&mut [u8]>],
) -> Result<(), Error> {
    let (all, runaway) = (|| runners.iter().zip(effects), OnceLock::new());
    let textures: Each<_> = all().map(|(runner, effect)| runner.textures(effect)).collect();
    program.run_with_effect(input, output, &|work| {
        let started = all().zip(&textures).map(|((runner, effect), textures)| runner.start(effect, textures));
        let machines: Each<_> = started.map(RefCell::new).collect();
        work(&|number, y, [r, g, b, a]| {
            if runners[number].filter.is_some() && !effects[number].conventions().is_shadertoy {
                scale_colours([r, g, b], a, |alpha| alpha);
            }
            if let Some(drawn) = &runners[number].drawn {
                let row = drawn.rows().nth(y as usize).unwrap_or_default();
                for (channel, plane) in [&mut *r, g, b, a].into_iter().enumerate() {
                    plane.iter_mut().zip(row).for_each(|(value, texel)| *value = texel[channel]);
                }
            } else if runaway.get().is_none()
                && let Err(error) = machines[number].borrow_mut().run_row([0, y], [r, g, b, a])
            {
                _ = runaway.set(effects[number].explain(error));
            }
            scale_colours([r, g, b], a, |alpha| if alpha > 0.0 { 1.0 / alpha.min(1.0) } else { 0.0 });
        });
        for (runner, machine) in runners.iter().zip(machines) {
            runner.workspaces().push(machine.into_inner().into_workspace());
        }
    })?;
    runaway.into_inner().map_or(Ok(()), |runaway| Err(Error::new(runaway)))
}

/// Multiplies colours by a function of their alpha, which is 1 for opaque ones.
fn scale_colours(colours: [&mut [f32]; 3], alphas: &[f32], factor: impl Fn(f32) -> f32) {
    if alphas.iter().fold(0, |differences, alpha| differences | (alpha.to_bits() ^ 1f32.to_bits())) != 0 {
        for channel in colours {
            channel.iter_mut().zip(alphas).for_each(|(value, &alpha)| *value *= factor(alpha));
        }
    }
}

impl Decoded {
    /// Has `decode` run the decoder into the texture, which is premultiplied unless it `is_straight`.
    fn refill(
        &mut self,
        is_straight: bool,
        decode: impl FnOnce(&mut Program, Plane<&mut [u8]>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.texture.refill(|texels, stride| {
            decode(
                &mut self.decoder,
                Plane { data: bytemuck::cast_slice_mut(texels), stride: stride * size_of::<[f32; 4]>() },
            )?;
            for [r, g, b, a] in texels.iter_mut().filter(|texel| texel[3] != 1.0 && !is_straight) {
                (*r, *g, *b) = (*r * *a, *g * *a, *b * *a);
            }
            Ok(())
        })
    }
}
