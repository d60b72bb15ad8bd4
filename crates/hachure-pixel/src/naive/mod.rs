//! The list of a conversion.
//!
//! It is naive: it decodes to real values and encodes again. Making it cheap is the optimizer's job.

mod grid;
mod storage;

use crate::Component::{W, X, Y, Z};
use crate::error::{Result, ensure};
use crate::op::LEAST_DIVISOR;
use crate::opaque::Opaque;
use crate::{
    Axis, Component, Components, Conversion, Frame, Kernel, List, Lut, Map, Model, Op, Range, Rect, Siting, Step,
    ToneMap, Transfer, Turn, View,
};
use grid::{Grids, chroma_grids, luma_grids};
use storage::{to_codes, to_values};

const CLAMP_COLOUR: Op = Op::Each(Components::XYZ, Step::Clamp(0.0, 1.0));

/// The list of a conversion that has been [resolved](Conversion::resolved).
pub(crate) fn list(conversion: &Conversion, lut: Option<&Lut>, effects: usize) -> Result<List> {
    let job = Job { conversion, view: conversion.view()?, picture: conversion.picture_rect()?, lut, effects };
    job.check()?;
    let build = |is_weighted| {
        let mut builder = Builder { conversion, job: &job, is_weighted, ops: Vec::with_capacity(48) };
        builder.decode();
        builder.mix();
        builder.encode();
        List::new(builder.ops)
    };
    match conversion.input.storage()[3].filter(|_| job.needs_weights()) {
        Some(alpha) => Ok(build(true)?.with_opaque(Opaque::new(conversion.input.format, alpha, build(false)?))),
        None => build(false),
    }
}

fn is_rgb(frame: &Frame) -> bool {
    frame.format.model() == Model::Rgb
}

/// A conversion, with all that its list depends on.
struct Job<'a> {
    conversion: &'a Conversion,
    /// What is read of the input, and where it goes in the output.
    view: View,
    picture: Rect,
    lut: Option<&'a Lut>,
    effects: usize,
}

impl Job<'_> {
    fn check(&self) -> Result<()> {
        let (Conversion { input, interlaced, .. }, View { rect, turn }) = (self.conversion, self.view);
        List::check_effects(self.effects)?;
        if *interlaced {
            // Each row of luma and of chroma must stay with its field.
            let rows = 2 * input.format.chroma_block().height;
            ensure!(!turn.swaps_axes(), "interlaced video cannot take a quarter turn; deinterlace it first");
            ensure!(
                rect.y % rows == 0,
                "a crop of interlaced {} must start at a multiple of {rows} rows",
                input.format
            );
            ensure!(
                !turn.reverses_rows() || rect.size.height % rows == 0,
                "interlaced {} can be turned upside down only if its height is a multiple of {rows}",
                input.format
            );
        }
        Ok(())
    }

    /// Whether resizing makes one pixel of several.
    fn blends_pixels(&self) -> bool {
        self.view.size() != self.picture.size && self.conversion.filter != Kernel::Nearest
    }

    fn resizes_light(&self) -> bool {
        self.conversion.linear_light && self.blends_pixels() && self.conversion.input.transfer != Transfer::Linear
    }

    /// Whether signals become light on the way.
    fn passes_light(&self) -> bool {
        let Conversion { input, output, .. } = self.conversion;
        (input.transfer, input.primaries) != (output.transfer, output.primaries) || self.resizes_light()
    }

    /// Whether an output component depends on another input component than its own.
    fn mixes(&self) -> bool {
        let Conversion { input, output, .. } = self.conversion;
        let is_same_space = is_rgb(input) == is_rgb(output) && (is_rgb(input) || input.matrix == output.matrix);
        !is_same_space || self.passes_light() || self.can_tint()
    }

    /// Whether gray can become colour, or colour decide what gray becomes.
    fn can_tint(&self) -> bool {
        self.effects > 0 || self.lut.is_some()
    }

    fn input_chroma(&self, siting: Siting) -> Grids {
        chroma_grids(&self.conversion.input, siting, self.view)
    }

    fn output_chroma(&self) -> Grids {
        let output = &self.conversion.output;
        chroma_grids(output, output.siting, View { rect: Rect::whole(self.picture.size), turn: Turn::NONE })
    }

    /// Components that mix meet at the size of the picture. Otherwise chroma goes straight to its new grids.
    fn meeting_grids(&self) -> Grids {
        if self.mixes() { luma_grids(self.picture.size) } else { self.output_chroma() }
    }

    /// Whether there is colour on both sides, and subsampled chroma does not stay where it is.
    fn resamples_chroma(&self) -> bool {
        let Conversion { input, output, .. } = self.conversion;
        let has_colour = self.can_tint() || input.format.model() != Model::Gray && output.format.model() != Model::Gray;
        let moves = self.input_chroma(input.siting) != self.output_chroma();
        has_colour && (input.is_subsampled() || output.is_subsampled()) && (moves || self.mixes())
    }

    /// Alpha that is dropped may be anything, as in a capture of the screen, and must not hide the picture.
    fn needs_weights(&self) -> bool {
        let keeps_alpha = self.conversion.output.format.has_alpha();
        if self.blends_pixels() { keeps_alpha || self.effects > 0 } else { keeps_alpha && self.resamples_chroma() }
    }
}

struct Builder<'a> {
    conversion: &'a Conversion,
    job: &'a Job<'a>,
    /// Whether filters weigh colours by their alpha, so that those of transparent pixels cannot leak out.
    is_weighted: bool,
    ops: Vec<Op>,
}

impl Builder<'_> {
    /// Adds what gives the input's real values, at the size of the picture unless its light is to be resized.
    fn decode(&mut self) {
        let (job, input) = (self.job, &self.conversion.input);
        let (own, blends) = (luma_grids(job.view.size()), job.blends_pixels() && !job.resizes_light());
        let luma = [own, if job.resizes_light() { own } else { luma_grids(job.picture.size) }];
        let chroma = [job.input_chroma(input.siting), if job.resizes_light() { own } else { job.meeting_grids() }];
        let is_gray = input.format.model() == Model::Gray;
        let is_like_luma = is_gray || luma == chroma;
        self.read(Components::ALL);
        if !self.is_weighted || !blends && is_like_luma {
            self.resample(X | W, luma);
            self.resample(Y | Z, chroma);
            self.ops.push(to_values(input, Components::ALL));
            return;
        }
        self.ops.push(to_values(input, Components::ALL));
        if is_like_luma {
            self.resample_weighted(if is_gray { X.into() } else { Components::XYZ }, W, luma);
            return;
        }
        // Chroma is weighed by the mean alpha of its block. That takes luma's place, so luma is read again.
        self.ops.push(Op::Swizzle([W, Y, Z, W]));
        self.resample_by(Kernel::Area, X.into(), [own, job.input_chroma(Siting::Center)]);
        self.ops.extend((!blends).then(|| limit_weight(false)));
        self.resample_weighted(Y | Z, X, chroma);
        self.read(X.into());
        self.ops.push(to_values(input, X.into()));
        if blends { self.resample_weighted(X.into(), W, luma) } else { self.resample(X | W, luma) }
    }

    /// Adds all that works on red, green and blue, with the matrices to them and from them.
    fn mix(&mut self) {
        let (job, Conversion { input, output, .. }) = (self.job, self.conversion);
        if !job.mixes() {
            return;
        }
        self.ops.extend((!is_rgb(input)).then(|| Op::Matrix(input.matrix.to_rgb())));
        if job.passes_light() {
            self.pass_light();
        }
        self.ops.extend(job.lut.map(|lut| Op::Map(Map::Lut(lut.clone()))));
        for _ in 0..job.effects {
            self.ops.extend([Op::Each(Components::ALL, Step::Clamp(0.0, 1.0)), Op::Effect]);
        }
        if output.format.is_float() {
            self.ops.extend((job.effects > 0).then_some(Op::Each(Components::ALL, Step::ReplaceNan(0.0))));
        } else if (job.passes_light() || job.can_tint()) && (!is_rgb(output) || output.range == Range::Limited) {
            // Full-range RGB is clamped alike when it is rounded.
            self.ops.push(CLAMP_COLOUR);
        }
        self.ops.extend((!is_rgb(output)).then(|| Op::Matrix(output.matrix.to_yuv())));
    }

    /// Adds what takes the input's signals to light, and that to the output's signals.
    fn pass_light(&mut self) {
        let (job, &Conversion { input, output, tone_map, peak, .. }) = (self.job, self.conversion);
        // Only floats go beyond white.
        self.ops.extend((!input.format.is_float()).then_some(CLAMP_COLOUR));
        self.ops.push(Op::Map(Map::ToLight(input.transfer)));
        if job.resizes_light() {
            let grids = [job.view.size(), job.picture.size].map(luma_grids);
            if self.is_weighted {
                self.resample_weighted(Components::XYZ, W, grids);
            } else {
                self.resample(Components::ALL, grids);
            }
        }
        if input.primaries != output.primaries {
            self.ops.push(Op::Matrix(input.primaries.matrix_to(output.primaries)));
        }
        if self.conversion.maps_tones() {
            self.ops.push(if tone_map == ToneMap::Clip { CLAMP_COLOUR } else { Op::Map(Map::Tone(tone_map, peak)) });
        }
        self.ops.push(Op::Map(Map::ToSignal(output.transfer)));
    }

    /// Adds what stores real values in the output.
    fn encode(&mut self) {
        let (job, output) = (self.job, &self.conversion.output);
        let chroma = [job.meeting_grids(), job.output_chroma()];
        // An effect can make alpha of its own.
        if (self.is_weighted || job.effects > 0) && output.format.has_alpha() && chroma[0] != chroma[1] {
            // Luma is written first, which frees its place for the weight of chroma.
            self.ops.push(to_codes(output, X.into()));
            self.store(X.into());
            self.ops.extend([Op::Swizzle([W, Y, Z, W]), limit_weight(job.blends_pixels())]);
            self.resample_weighted(Y | Z, X, chroma);
            self.ops.push(to_codes(output, Y | Z | W));
            self.store(Y | Z | W);
        } else {
            self.ops.push(to_codes(output, Components::ALL));
            self.resample(Y | Z, chroma);
            self.store(Components::ALL);
        }
    }

    /// Resamples some colours and their weight, such that each colour counts by its weight.
    fn resample_weighted(&mut self, colours: Components, weight: Component, grids: [Grids; 2]) {
        self.ops.push(Op::Multiply(colours, weight));
        self.resample(colours | weight, grids);
        self.ops.push(Op::Divide(colours, weight));
    }

    /// Adds the filters that take components from some grids to others.
    fn resample(&mut self, components: Components, grids: [Grids; 2]) {
        self.resample_by(self.conversion.chroma_filter, components, grids);
    }

    /// The same, with another kernel for an axis that is not resized.
    fn resample_by(&mut self, kernel: Kernel, components: Components, [from, to]: [Grids; 2]) {
        let [across, mut down] = Axis::BOTH.map(|axis| {
            let (from, to) = (from[axis as usize], to[axis as usize]);
            from.filter_to(to, axis, if from.pixels == to.pixels { kernel } else { self.conversion.filter })
        });
        if self.conversion.interlaced {
            down = down.map(crate::Filter::interlaced);
        }
        // Filtering along rows costs more, so it is done where there are fewer of them.
        let filters = if down.is_some_and(|down| down.step > down.unit) { [down, across] } else { [across, down] };
        self.ops.extend(filters.into_iter().flatten().map(|filter| Op::Each(components, Step::Filter(filter))));
    }
}

/// Bounds the weight of chroma. Unless pixels are blended, colour under no alpha must survive, so it counts a little.
fn limit_weight(blends_pixels: bool) -> Op {
    Op::Each(X.into(), Step::Clamp(if blends_pixels { 0.0 } else { 2.0 * LEAST_DIVISOR }, 1.0))
}
