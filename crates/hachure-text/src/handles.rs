//! Textures, samplers and the operands of their accesses, for languages that keep textures and samplers apart.

use crate::{Prec, Printer};
use hachure_ir::{GlobalId, ImageType, Scalar, Value};
use hachure_passes::legalize::query::trace;
use hachure_passes::legalize::resources::{Handles, Resources};

impl Printer<'_> {
    /// The variable behind an image or a sampled image, and its type.
    pub fn texture_of(&self, image: Value) -> Option<(GlobalId, ImageType)> {
        let id = self.body.root(Handles::of(self.body, image)?.texture).as_global()?;
        Some((id, self.module.types.as_image(self.module.types.innermost(self.module[id].ty))?))
    }

    /// Prints the texture of an image or a sampled image.
    pub fn texture(&mut self, image: Value) {
        Handles::of(self.body, image).into_iter().for_each(|handles| self.place(handles.texture));
    }

    /// Prints the sampler of a sampled image.
    pub fn sampler(&mut self, resources: &Resources, image: Value, compares: bool) {
        let Some((root, indices)) = Handles::of(self.body, image).map(|it| trace(self.body, it.sampler)) else {
            return;
        };
        if let Some(id) = root.as_global() {
            self.path(resources.sampler(id, compares).into(), &indices);
        }
    }

    /// Prints a comma and a further argument, converted to a component type.
    pub fn argument_as(&mut self, value: Value, scalar: Scalar) {
        self.put(", ");
        self.operand_as(value, self.type_of(value).with_scalar(scalar), Prec::Lowest);
    }

    /// Prints some neighbouring lanes of a scalar or vector, converted to a component type.
    pub fn lanes_as(&mut self, value: Value, lanes: std::ops::Range<u32>, scalar: Scalar) {
        let own = self.type_of(value);
        if lanes.len() as u32 == own.lanes() {
            return self.operand_as(value, own.with_scalar(scalar), Prec::Lowest);
        }
        let (is_cast, _) =
            self.open_cast(own.with_lanes(lanes.len() as u32), scalar.vector(lanes.len() as u32), Prec::Lowest);
        self.swizzle(value, &[0, 1, 2, 3][lanes.start as usize..lanes.end as usize], Prec::Lowest);
        self.close(is_cast);
    }
}
