//! How an effect reads a child.

use crate::pasted::Conventions;

/// What lies beyond the edges of a picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tile {
    /// The nearest texel of the edge.
    #[default]
    Clamp,
    /// The picture again.
    Repeat,
    /// The picture again, mirrored at each edge.
    Mirror,
    /// Transparent black.
    Decal,
}

/// How a position between texels gets its colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// It has that of the texel that it lies in.
    Nearest,
    /// The four nearest texels are mixed.
    #[default]
    Linear,
    /// The same, in the two levels of a mipmap that best suit how far apart neighbouring pixels read.
    Mipmap,
}

/// How an effect reads a child. The default is clamped and linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampling {
    /// What lies beyond the edges.
    pub tile: Tile,
    /// How texels are mixed.
    pub filter: Filter,
}

impl Sampling {
    /// A tile mode with a filter.
    pub fn new(tile: Tile, filter: Filter) -> Sampling {
        Sampling { tile, filter }
    }

    /// How children are read until the host says otherwise. Shadertoy's textures repeat and have mipmaps.
    pub(super) fn usual(conventions: Conventions) -> Sampling {
        if conventions.is_shadertoy { Sampling::new(Tile::Repeat, Filter::Mipmap) } else { Sampling::default() }
    }
}
