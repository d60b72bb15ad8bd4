//! Chooses the tasks that crop, turn and pad.

use super::{Input, Planner, Source, recipe};
use crate::cpu::kernels::BLOCK;
use crate::cpu::kernels::geometry::{Pad, ReadView};
use crate::filter::Taps;
use crate::graph::{Output, Viewed};
use crate::{Axis, Filter, Kernel, PlaneShape, Rect, Size};
use std::sync::Arc;

impl Output {
    /// The plane that it would be without its padding.
    pub(super) fn unpadded(&self) -> Output {
        let Size { width, height } =
            self.picture().map_or(Size::new(self.shape.units, self.shape.rows), |rect| rect.size);
        Output { shape: PlaneShape { units: width, rows: height, ..self.shape }, ..self.clone() }
    }
}

impl Planner<'_> {
    /// Lets tasks stand in for the inputs that are views. Up to here, those have passed for planes of the input.
    pub(super) fn resolve_views(&mut self, inputs: &mut [Input]) {
        let filter = |input: &Input| input.vertical.as_ref().map(|taps| taps.filter);
        for at in 0..inputs.len() {
            let Source::Plane(plane) = inputs[at].source else { continue };
            let Some(viewed) = self.graph.viewed(plane) else { continue };
            let shared = self.views.get(&plane).copied().unwrap_or_else(|| self.read_view(viewed));
            self.views.insert(plane, shared);
            // One ring cannot serve two different choices of rows at once.
            let clashes =
                inputs[..at].iter().any(|other| other.source == shared && filter(other) != filter(&inputs[at]));
            inputs[at].source = if clashes { self.read_view(viewed) } else { shared };
        }
    }

    pub(super) fn read_view(&mut self, viewed: Viewed) -> Source {
        let kernel = ReadView(viewed);
        let (batch, sample_bits) = (kernel.batch(), kernel.sample_bits());
        let source = self.add_task(recipe(kernel, []), viewed.view.size(), sample_bits);
        let task = self.plan.tasks.last_mut().expect("the task that was just added");
        // Counting a reader gives it a ring, even if its rows are the output's.
        (task.planes, task.batch, task.slots, task.readers) = (1 << viewed.place.plane, batch, batch, 1);
        source
    }

    /// The rows of an output whose picture, which has these units, comes from a source.
    pub(super) fn pad(&mut self, Output { shape, slots, .. }: &Output, picture: Rect, source: Source) -> Source {
        let (word, unit) = (shape.word.bytes(), shape.word.bytes() * slots.len());
        let fill = slots
            .iter()
            .flat_map(|slot| slot.border.map_or(0, |border| border.fill).to_le_bytes().into_iter().take(word));
        let (Rect { x, y, size }, mut spare) = (picture, Vec::new());
        for (index, slot) in slots.iter().enumerate() {
            let Some(border) = slot.border else { continue };
            let end = (border.rect.x + border.rect.size.width).saturating_sub(slot.sample).div_ceil(slot.per_unit);
            let starts = (end..x + size.width).map(|at| at as usize * unit + index * word);
            spare.extend(starts.flat_map(|start| start..start + word));
        }
        let kernel = Pad {
            fill: Vec::from_iter(fill).repeat(BLOCK),
            rows: y as usize..(y + size.height) as usize,
            bytes: x as usize * unit..(x + size.width) as usize * unit,
            spare,
        };
        let lowered = Taps::new(Filter::new(Axis::Vertical, Kernel::Nearest, shape.rows, 1, -(y as i32), 1));
        let input = Input::reaching(source, kernel.bytes.len()).filtered(Some(Arc::new(lowered)));
        self.add_task(recipe(kernel, [input]), Size::new(shape.units, shape.rows), 8 * unit)
    }
}
