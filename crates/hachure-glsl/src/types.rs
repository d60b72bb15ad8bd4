//! Type names, declarators and struct definitions.

use crate::names::{Name, type_slot};
use crate::printer::{Demand, Printer};
use hachure_ir::{Decoration, Decorations, Dim, ImageType, Module, Scalar, Type, TypeId};
use hachure_passes::lower::Feature;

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

impl Printer<'_> {
    #[inline]
    pub fn require_scalar(&mut self, scalar: Scalar) {
        if let Some(feature) = feature_of(scalar) {
            self.require(feature);
        }
    }

    /// A type as a constructor or a function's result spells it: with its array lengths.
    #[inline]
    pub fn type_name(&mut self, ty: TypeId) {
        match ty.scalar() {
            Some(scalar) => self.numeric_name(ty, scalar),
            None => {
                self.element_name(self.module.types.innermost(ty));
                self.lengths(ty);
            }
        }
    }

    fn numeric_name(&mut self, ty: TypeId, scalar: Scalar) {
        self.require_scalar(scalar);
        let (name, prefix) = (scalar.glsl_name(), scalar.glsl_prefix());
        if ty.is_scalar() {
            return self.put(name);
        }
        self.put(prefix);
        if ty.is_vector() {
            self.put("vec");
        } else {
            self.put("mat");
            if ty.columns() != ty.lanes() {
                self.number(ty.columns());
                self.put("x");
            }
        }
        self.number(ty.lanes());
    }

    /// The name of a type that is no array.
    pub fn element_name(&mut self, ty: TypeId) {
        match self.module.types.get(ty) {
            Type::Numeric => self.type_name(ty),
            Type::Void => self.put("void"),
            Type::Struct(_) => {
                let demand = &mut self.buffers.types[type_slot(self.names.twins.first(ty))];
                if *demand == Demand::Unused {
                    *demand = Demand::Wanted;
                }
                self.name(self.names.of_struct(ty));
            }
            Type::Image(image) if !image.storage => self.refuse("a texture without a sampler"),
            Type::Image(_) | Type::SampledImage(_) => {
                if let Some(image) = self.module.types.as_image(ty) {
                    self.image_name(image);
                }
            }
            Type::Sampler => self.refuse("a sampler without a texture"),
            Type::Pointer { .. } | Type::Array { .. } => self.refuse("pointers kept in variables or buffers"),
            Type::Foreign(id) => self.refuse(format_args!("the type {}", self.module.types[id].op)),
        }
    }

    fn image_name(&mut self, image: ImageType) {
        if image.scalar.bits() != 32 {
            self.refuse(format_args!("an image of {}-bit components", image.scalar.bits()));
        }
        let Some(shape) = image.dim.glsl_suffix() else {
            return self.refuse(format_args!("an image of dimension {}", image.dim));
        };
        let feature = match image.dim {
            Dim::Dim1D | Dim::Rect => Some(Feature::FlatTextures),
            Dim::Cube if image.arrayed => Some(Feature::CubeArrays),
            Dim::Buffer => Some(Feature::BufferTextures),
            _ => None,
        };
        let multisample = match (image.storage, image.arrayed) {
            (true, _) => Feature::MultisampleImages,
            (false, true) => Feature::MultisampleArrays,
            (false, false) => Feature::Multisample,
        };
        let needs =
            [feature, image.storage.then_some(Feature::StorageImages), image.multisampled.then_some(multisample)];
        needs.into_iter().flatten().for_each(|feature| self.require(feature));
        self.put(image.scalar.glsl_prefix());
        self.put(if image.storage { "image" } else { "sampler" });
        self.put(shape);
        let is_shadow = image.depth == 1 && !image.storage;
        for (holds, suffix) in [(image.multisampled, "MS"), (image.arrayed, "Array"), (is_shadow, "Shadow")] {
            if holds {
                self.put(suffix);
            }
        }
    }

    /// The brackets of all levels of array.
    #[inline]
    pub fn lengths(&mut self, mut ty: TypeId) {
        while let Type::Array { element, len, .. } = self.module.types.get(ty) {
            self.put("[");
            if let Some(len) = len {
                self.index(len);
            }
            self.put("]");
            if matches!(self.module.types.get(element), Type::Array { .. }) {
                self.require(Feature::ArraysOfArrays);
            }
            ty = element;
        }
    }

    /// The precision qualifier, where the default of `highp` does not say it. Opaque types have no such default.
    #[inline]
    pub fn precision(&mut self, element: TypeId, relaxed: bool) {
        if !self.target.es {
            return;
        }
        let is_opaque = !element.is_numeric() && self.module.types.is_handle(element);
        if relaxed && (is_opaque || element.bits() == 32) {
            self.put("mediump ");
        } else if is_opaque {
            self.put("highp ");
        }
    }

    /// Precision, type, name and array lengths.
    pub fn declarator(&mut self, ty: TypeId, relaxed: bool, name: Name) {
        let element = self.module.types.innermost(ty);
        self.precision(element, relaxed);
        self.element_name(element);
        self.put(" ");
        self.name(name);
        self.lengths(ty);
    }

    /// Defines the struct under a type, after those that it is made of, unless it is defined.
    pub fn define_struct(&mut self, ty: TypeId) {
        let ty = self.module.types.innermost(ty);
        let Some(definition) = self.module.types.as_struct(ty) else { return };
        let ty = self.names.twins.first(ty);
        if std::mem::replace(&mut self.buffers.types[type_slot(ty)], Demand::Declared) == Demand::Declared {
            return;
        }
        definition.members.iter().for_each(|member| self.define_struct(member.ty));
        self.begin_braces();
        self.put("struct ");
        self.name(self.names.of_struct(ty));
        self.put(" {\n");
        for (index, member) in (0..).zip(&definition.members) {
            self.put("    ");
            self.declarator(member.ty, is_relaxed(&member.decorations), self.names.member(ty, index));
            self.put(";\n");
        }
        if definition.members.is_empty() {
            self.put("    int unused;\n");
        }
        self.put("};\n\n");
    }

    /// Puts an empty line before a declaration of several lines, unless one is there.
    pub fn begin_braces(&mut self) {
        if !self.out.ends_with("\n\n") {
            self.put("\n");
        }
    }
}
