//! Where the samples of a component lie in its picture, and the filters that take them elsewhere.

use crate::{Axis, Filter, Frame, Kernel, Rect, Siting, Size, View};

/// The samples of a component along one axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    /// The length of the picture.
    pub pixels: u32,
    samples: u32,
    /// The pixels for each sample.
    block: u32,
    /// The distance of the first sample from the edge, in half pixels. After a crop, it may lie outside.
    halves: i32,
}

/// The grids across and down.
pub type Grids = [Grid; 2];

pub fn luma_grids(size: Size) -> Grids {
    Axis::BOTH.map(|axis| Grid { pixels: size.along(axis), samples: size.along(axis), block: 1, halves: 1 })
}

/// Those of a frame's chroma at a siting, in what a view shows.
pub fn chroma_grids(frame: &Frame, siting: Siting, View { rect, turn }: View) -> Grids {
    let blocks = frame.format.chroma_block();
    let kept = blocks_of(rect, blocks);
    let grids = turn.swapped(Axis::BOTH.map(|axis| {
        let block = blocks.along(axis);
        let is_centred = matches!((siting, axis), (Siting::Center, _) | (Siting::Left, Axis::Vertical));
        let halves = if is_centred { block as i32 } else { 1 } - 2 * (rect.start(axis) % block) as i32;
        Grid { pixels: rect.size.along(axis), samples: kept.size.along(axis), block, halves }
    }));
    [0, 1].map(|axis| if turn.reverses[axis] { grids[axis].reversed() } else { grids[axis] })
}

/// The blocks that a part of a picture touches.
pub fn blocks_of(Rect { x, y, size }: Rect, block: Size) -> Rect {
    let (right, bottom) = ((x + size.width).div_ceil(block.width), (y + size.height).div_ceil(block.height));
    let (x, y) = (x / block.width, y / block.height);
    Rect { x, y, size: Size::new(right - x, bottom - y) }
}

impl Grid {
    fn reversed(self) -> Grid {
        let last = self.halves + (2 * self.block * (self.samples - 1)) as i32;
        Grid { halves: 2 * self.pixels as i32 - last, ..self }
    }

    /// The filter that takes its samples to another grid, unless they are there already.
    pub fn filter_to(self, to: Grid, axis: Axis, kernel: Kernel) -> Option<Filter> {
        let origin = to.halves * self.pixels as i32 - self.halves * to.pixels as i32;
        let (step, unit) = (2 * to.block * self.pixels, 2 * self.block * to.pixels);
        let moves = step != unit || origin != 0 || self.samples != to.samples;
        moves.then(|| Filter::new(axis, kernel, to.samples, step, origin, unit))
    }
}
