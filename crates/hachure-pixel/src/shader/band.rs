//! Shares out the planes of the output among the rows of workgroups.
//!
//! Where luma and chroma are resized with nothing in common, invocations of their own have half the code each. They
//! need fewer registers, so more of them wait for memory at once.

use super::Hooks;
use super::memory::Variables;
use super::tile::Tiling;
use crate::graph::{Graph, Output};
use crate::{Axis, List};

/// The least pixels across a tile for dot products, if it has both luma and chroma to filter.
const MIXED_TILE_WIDTH: u32 = 8;

/// Some planes, and the tiles that write them.
pub struct Band {
    pub graph: Graph,
    pub tiling: Tiling,
}

/// The bands of a list, whose own graph is given. They all have the same workgroup.
pub fn divide(list: &List, graph: Graph, variables: &Variables, hooks: &[Hooks], has_dots: bool) -> Vec<Band> {
    // An effect that reads the frame anywhere has the decoding in its own loops.
    if hooks.iter().all(|hooks| hooks.source.is_none()) {
        if has_dots
            && let Some(bands) =
                apart(list, &graph, variables).or_else(|| Some(vec![with_dots(list, variables, MIXED_TILE_WIDTH)?]))
        {
            return bands;
        }
        // A tile is wider than it is tall, so less work is repeated if columns are filtered first.
        let graph = Graph::new(&list.with_first(Axis::Vertical));
        let tiling = Tiling::straight(&graph, variables).or_else(|| Tiling::with_panels(&graph, &variables.output));
        if let Some(tiling) = tiling {
            return vec![Band { graph, tiling }];
        }
    }
    vec![Band { tiling: Tiling::with_loops(&graph, &variables.output), graph }]
}

fn with_dots(list: &List, variables: &Variables, least_width: u32) -> Option<Band> {
    let graph = Graph::new(&list.with_first(Axis::Horizontal));
    Some(Band { tiling: Tiling::with_dots(&graph, variables, least_width)?, graph })
}

/// A band for each plane, unless that would filter anything twice. Chroma comes first, as its tiles take longer.
fn apart(list: &List, whole: &Graph, variables: &Variables) -> Option<Vec<Band>> {
    let outputs = Some(&whole.outputs).filter(|outputs| outputs.len() > 1)?;
    let band = |output: &Output| with_dots(&list.for_plane(output.plane)?, variables, 1);
    let mut bands: Vec<Band> = outputs.iter().rev().map(band).collect::<Option<_>>()?;
    let (filters, block) = (bands.iter().flat_map(|band| band.graph.filters()).count(), bands[0].tiling.block);
    bands.iter_mut().for_each(|band| band.tiling.block = block);
    (filters == whole.filters().count()).then_some(bands)
}

#[cfg(test)]
mod tests {
    use crate::shader::{Abilities, Storage, Views, lower};
    use crate::{Conversion, Frame, Size};

    #[test]
    fn planes_are_apart_only_where_nothing_is_filtered_twice() {
        // A workgroup writes sixteen rows.
        for (from, to, rows) in [("nv12", "nv12", 96), ("nv12", "yuv420p", 128), ("yuv444p", "gbrp", 64)] {
            let [input, output] =
                [(from, 128), (to, 64)].map(|(name, side)| Frame::new(name.parse().unwrap(), Size::new(side, side)));
            let (list, abilities) = (
                Conversion::new(input, output).list().unwrap(),
                Abilities { views: Views::Several, has_dots: true, has_tables: false },
            );
            let interface =
                lower(&list.optimized(), [Storage::Packed; 2], abilities, &[], &mut Default::default()).unwrap();
            assert_eq!(16 * interface.groups[1], rows, "{from} to {to}");
        }
    }
}
