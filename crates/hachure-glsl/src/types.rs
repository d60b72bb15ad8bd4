//! Type names and declarators.

use crate::Feature;
use crate::dialect::Glsl;
use hachure_ir::{Decoration, Decorations, Dim, ImageType, Module, Scalar, Type, TypeId};
use hachure_text::{Name, Printer};

/// What a scalar needs beyond the core language.
fn feature_of(scalar: Scalar) -> Option<Feature> {
    Some(match (scalar.bits(), scalar.is_float()) {
        (8, _) => Feature::Int8,
        (16, false) => Feature::Int16,
        (16, true) => Feature::Float16,
        (64, false) => Feature::Int64,
        (64, true) => Feature::Doubles,
        _ => return None,
    })
}

pub(crate) fn is_relaxed(decorations: &Decorations) -> bool {
    decorations.has(Decoration::RelaxedPrecision)
}

pub(crate) fn has_narrow_types(module: &Module) -> bool {
    let is_narrow = |ty: TypeId| matches!(ty.bits(), 8 | 16);
    module.types.iter().any(|(_, kind)| match kind {
        Type::Array { element, .. } => is_narrow(element),
        Type::Struct(id) => module.types[id].members.iter().any(|member| is_narrow(member.ty)),
        _ => false,
    })
}

impl Glsl<'_> {
    #[inline]
    pub fn require_scalar(&self, p: &mut Printer<'_>, scalar: Scalar) {
        if let Some(feature) = feature_of(scalar) {
            self.require(p, feature);
        }
    }

    /// A type as a constructor or a function's result spells it: with its array lengths.
    #[inline]
    pub fn whole_name(&self, p: &mut Printer<'_>, ty: TypeId) {
        match ty.scalar() {
            Some(scalar) => self.numeric_name(p, ty, scalar),
            None => {
                self.element_name(p, p.module.types.innermost(ty));
                self.brackets(p, ty);
            }
        }
    }

    fn numeric_name(&self, p: &mut Printer<'_>, ty: TypeId, scalar: Scalar) {
        self.require_scalar(p, scalar);
        let scalar =
            if scalar == Scalar::U32 && self.target.predates(Feature::Integers) { Scalar::I32 } else { scalar };
        let (name, prefix) = (scalar.glsl_name(), scalar.glsl_prefix());
        if ty.is_scalar() {
            return p.put(name);
        }
        p.put(prefix);
        if ty.is_vector() {
            p.put("vec");
        } else {
            p.put("mat");
            if ty.columns() != ty.lanes() {
                self.require(p, Feature::MatrixShapes);
                p.number(ty.columns());
                p.put("x");
            }
        }
        p.number(ty.lanes());
    }

    /// The name of a type that is no array.
    pub fn element_name(&self, p: &mut Printer<'_>, ty: TypeId) {
        match p.module.types.get(ty) {
            Type::Numeric => self.whole_name(p, ty),
            Type::Void => p.put("void"),
            Type::Struct(_) => p.struct_name(ty),
            Type::Image(image) if !image.storage => p.refuse("a texture without a sampler"),
            Type::Image(_) | Type::SampledImage(_) => {
                if let Some(image) = p.module.types.as_image(ty) {
                    self.image_name(p, image);
                }
            }
            Type::Sampler => p.refuse("a sampler without a texture"),
            Type::Pointer { .. } | Type::Array { .. } => p.refuse("pointers kept in variables or buffers"),
            Type::Foreign(id) => p.refuse(format_args!("the type {}", p.module.types[id].op)),
        }
    }

    fn image_name(&self, p: &mut Printer<'_>, image: ImageType) {
        if image.scalar.bits() != 32 {
            p.refuse(format_args!("an image of {}-bit components", image.scalar.bits()));
        }
        let Some(shape) = image.dim.glsl_suffix() else {
            return p.refuse(format_args!("an image of dimension {}", image.dim));
        };
        let feature = match image.dim {
            Dim::Dim1D => Some(Feature::Lines),
            Dim::Dim3D => Some(Feature::Volumes),
            Dim::Rect => Some(Feature::Rectangles),
            Dim::Cube if image.arrayed => Some(Feature::CubeArrays),
            Dim::Buffer => Some(Feature::BufferTextures),
            _ => None,
        };
        let multisample = match (image.storage, image.arrayed) {
            (true, _) => Feature::MultisampleImages,
            (false, true) => Feature::MultisampleArrays,
            (false, false) => Feature::Multisample,
        };
        let is_shadow = image.depth == 1 && !image.storage;
        let needs = [
            feature,
            image.storage.then_some(Feature::StorageImages),
            image.multisampled.then_some(multisample),
            image.arrayed.then_some(Feature::ArrayTextures),
            image.scalar.is_int().then_some(Feature::IntegerTextures),
            is_shadow.then_some(if image.dim == Dim::Cube { Feature::CubeShadows } else { Feature::Shadows }),
        ];
        needs.into_iter().flatten().for_each(|feature| self.require(p, feature));
        p.put(image.scalar.glsl_prefix());
        p.put(if image.storage { "image" } else { "sampler" });
        p.put(shape);
        for (holds, suffix) in [(image.multisampled, "MS"), (image.arrayed, "Array"), (is_shadow, "Shadow")] {
            if holds {
                p.put(suffix);
            }
        }
    }

    /// The brackets of all levels of array.
    #[inline]
    pub fn brackets(&self, p: &mut Printer<'_>, ty: TypeId) {
        let Type::Array { element, .. } = p.module.types.get(ty) else { return };
        p.lengths(ty);
        if matches!(p.module.types.get(element), Type::Array { .. }) {
            self.require(p, Feature::ArraysOfArrays);
        }
    }

    /// Precision, type, name and array lengths.
    pub fn typed_name(&self, p: &mut Printer<'_>, ty: TypeId, relaxed: bool, name: Name) {
        let element = p.module.types.innermost(ty);
        self.precision(p, element, relaxed);
        self.element_name(p, element);
        p.put(" ");
        p.name(name);
        self.brackets(p, ty);
    }

    /// The precision qualifier, where the default of `highp` does not say it. Opaque types have no such default.
    #[inline]
    pub fn precision(&self, p: &mut Printer<'_>, element: TypeId, relaxed: bool) {
        if !self.target.es {
            return;
        }
        let is_opaque = !element.is_numeric() && p.module.types.is_handle(element);
        if relaxed && (is_opaque || element.bits() == 32) {
            p.put("mediump ");
        } else if is_opaque {
            p.put("highp ");
        }
    }
}
