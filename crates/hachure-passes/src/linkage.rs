//! What the stages of one program must have in common once they are lowered for OpenGL.

use crate::images::Access;
use crate::lower::Descriptor;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What lowering has settled in the stages so far, which come in the order of the pipeline.
#[derive(Default)]
pub struct Linkage {
    /// The bindings that have been given out, each as its start and its end.
    pub(crate) bindings: BTreeMap<Descriptor, (u32, u32)>,
    /// How many clip distances the latest stage hands on in varyings.
    pub(crate) clip_distances: Option<u32>,
    /// What is done with the image of each name.
    images: FxHashMap<String, Access>,
    is_stale: bool,
}

impl Linkage {
    /// Whether a stage has done more with an image than an earlier one declared, so that all must be lowered again.
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// The start of another round, which knows what all the stages do with their images.
    #[must_use]
    pub fn again(self) -> Linkage {
        Linkage { images: self.images, ..Linkage::default() }
    }

    /// Adds what a stage does with an image, and gives what the program is known to.
    pub(crate) fn share_image(&mut self, name: &str, own: Access) -> Access {
        let known = self.images.entry(name.to_owned()).or_insert(own);
        let both = Access { is_read: known.is_read || own.is_read, is_written: known.is_written || own.is_written };
        self.is_stale |= both.is_written && both != *known;
        *known = both;
        both
    }
}
