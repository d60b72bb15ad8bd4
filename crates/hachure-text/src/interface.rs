//! The inputs and outputs, for languages in which they are the parameters and the result of the entry point.

use crate::Printer;
use hachure_ir::{
    BuiltIn, Decoration, ExecutionModel, Global, GlobalId, Lowering, Module, Scalar, StorageClass, TypeId, Value,
    sort_by_key,
};
use hachure_passes::legalize::lowerings;
use smallvec::SmallVec;

/// How a value varies across a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// Linearly in the scene.
    Perspective,
    /// Linearly on the screen.
    Linear,
    /// Not at all.
    Flat,
}

/// Where in a pixel it is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// At the centre.
    Centre,
    /// Somewhere that the primitive covers.
    Centroid,
    /// At each sample.
    Sample,
}

fn is_declared(global: &Global, class: StorageClass) -> bool {
    global.class == class && !global.has_lowering(lowerings::NO_POINT_SIZE)
}

/// Whether a module has any inputs, or any outputs.
pub fn has_interface(module: &Module, class: StorageClass) -> bool {
    module.globals().any(|(_, global)| is_declared(global, class))
}

impl Printer<'_> {
    /// The type of a place that holds a `ty`, in a language whose built-in integers have no sign. SPIR-V's may have one.
    pub fn with_unsigned_built_ins(&self, pointer: Value, ty: TypeId) -> TypeId {
        let is_built_in = |id: GlobalId| self.module[id].decorations.has(Decoration::BuiltIn);
        if ty.is_signed() && self.body.root(pointer).as_global().is_some_and(is_built_in) {
            ty.with_scalar(Scalar::U32)
        } else {
            ty
        }
    }

    /// The inputs or the outputs, by location, with the built-ins last and the position first among them.
    pub fn interface(&self, class: StorageClass) -> SmallVec<[GlobalId; 16]> {
        let mut ids = SmallVec::new();
        self.module.globals().filter(|(_, it)| is_declared(it, class)).for_each(|(id, _)| ids.push(id));
        sort_by_key(&mut ids, |&id: &GlobalId| {
            let number = |kind| self.module[id].decorations.get(kind);
            let which = number(Decoration::BuiltIn).map(|which| if which == BuiltIn::FragCoord.0 { 0 } else { which });
            (which, number(Decoration::Location), number(Decoration::Index))
        });
        ids
    }

    /// How a variable is interpolated, if it passes the rasterizer. Only floats of up to 32 bits can be.
    pub fn interpolation(&self, global: &Global) -> Option<(Interpolation, Sampling)> {
        let is_fragment = self.entry.model == ExecutionModel::Fragment;
        let (has, ty) = (|kind| global.decorations.has(kind), self.module.types.innermost(global.ty));
        let sampling = match (has(Decoration::Sample), has(Decoration::Centroid)) {
            (true, _) => Sampling::Sample,
            (_, true) => Sampling::Centroid,
            _ => Sampling::Centre,
        };
        (is_fragment == (global.class == StorageClass::Input)).then(|| match has(Decoration::NoPerspective) {
            _ if has(Decoration::Flat) || !ty.is_float() || ty.bits() > 32 => (Interpolation::Flat, Sampling::Centre),
            true => (Interpolation::Linear, sampling),
            false => (Interpolation::Perspective, sampling),
        })
    }

    /// Refuses an output that starts with what the framebuffer holds.
    pub fn refuse_fetching(&mut self, global: &Global) {
        if global.has_lowering(Lowering::FRAMEBUFFER_FETCH) {
            self.refuse("an output that reads the framebuffer; use a `subpassInput`");
        }
    }

    /// Whether a fragment shader has a second colour to blend with.
    pub fn has_two_sources(&self) -> bool {
        self.module
            .globals()
            .any(|(_, it)| it.class == StorageClass::Output && it.decorations.get(Decoration::Index) == Some(1))
    }

    /// Prints a text, a number and another text, as attributes have them.
    pub fn numbered(&mut self, before: &str, number: u32, after: &str) {
        self.put(before);
        self.number(number);
        self.put(after);
    }

    /// Prints the name of a global.
    pub fn global_name(&mut self, id: GlobalId) {
        self.name(self.names.globals[id.index()]);
    }
}
