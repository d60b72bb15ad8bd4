//! The IR's types for the source's. One source type gives one IR type for each layout that it is used under.

use super::is_relaxed;
use crate::names::Names;
use crate::qualifier::{Key, Qualifiers, REACHES, USUAL_REACH, Words, packing};
use crate::ty::{Contents, Length, Ty, Types, Usage};
use hachure_ir::layout::{Extent, Major, Rules, align_up};
use hachure_ir::{
    Capability, Decoration, Decorations, Dim, Environment, Error, Foreign, ImageFormat, ImageType, Member, Module, Op,
    Scalar, Struct, Type, TypeId, Value, sort_by_key,
};
use rustc_hash::FxHashMap;

/// What a type's place adds to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Setting {
    pub rules: Option<Rules>,
    pub is_row_major: bool,
    /// The [`ImageFormat`] of a storage image.
    pub format: u32,
}

impl Setting {
    /// That of a declaration inside something of this setting.
    pub fn within(self, qualifiers: &Qualifiers) -> Setting {
        let layout = &qualifiers.layout;
        let rules = layout.get(Key::Packing).map(|value| match value {
            packing::STD140 => Rules::Std140,
            packing::STD430 => Rules::Std430,
            _ => Rules::Scalar,
        });
        Setting {
            rules: rules.or(self.rules),
            is_row_major: layout.get(Key::RowMajor).map_or(self.is_row_major, |value| value != 0),
            format: layout.get(Key::Format).unwrap_or(0),
        }
    }

    fn major(self) -> Major {
        if self.is_row_major { Major::Row } else { Major::Column }
    }
}

#[derive(Clone, Debug, Default)]
pub struct TypeCache {
    made: FxHashMap<(Ty, Setting), (TypeId, Extent)>,
    pub keeps_precision: bool,
    pub takes_any_order: bool,
    /// The first member whose offset breaks the rules.
    pub error: Option<Error>,
}

/// Makes types.
pub struct Maker<'a> {
    pub cache: &'a mut TypeCache,
    pub module: &'a mut Module,
    pub types: &'a Types,
    pub names: &'a Names,
}

impl TypeCache {
    pub fn clear(&mut self) {
        self.made.clear();
        (self.keeps_precision, self.error) = (true, None);
    }

    /// The type of a value.
    #[inline]
    pub fn plain(&mut self, module: &mut Module, types: &Types, names: &Names, ty: Ty) -> TypeId {
        match ty {
            Ty::Numeric(id, _) => id,
            Ty::Void => TypeId::VOID,
            _ => Maker { cache: self, module, types, names }.make(ty, Setting::default()).0,
        }
    }
}

/// The type that an instruction declares, which is added if the module lacks it.
pub fn foreign_type(module: &mut Module, op: Op, args: &[Value]) -> TypeId {
    let is_it = |ty| matches!(ty, Type::Foreign(id) if module.types[id].op == op && module.types[id].args[..] == *args);
    let known = module.types.iter().find(|&(_, ty)| is_it(ty)).map(|(id, _)| id);
    known.unwrap_or_else(|| {
        module.types.add_foreign(Foreign { op, args: args.into(), decorations: Decorations::default() })
    })
}

const WORD_DECORATIONS: [(Words, Decoration); 13] = [
    (Words::FLAT, Decoration::Flat),
    (Words::NOPERSPECTIVE, Decoration::NoPerspective),
    (Words::CENTROID, Decoration::Centroid),
    (Words::SAMPLE, Decoration::Sample),
    (Words::PATCH, Decoration::Patch),
    (Words::PERVERTEX, Decoration::PerVertexKHR),
    (Words::PERPRIMITIVE_EXT, Decoration::PerPrimitiveEXT),
    (Words::INVARIANT, Decoration::Invariant),
    // GLSL takes what is volatile to be coherent too, and SPIR-V does not.
    (Words::SHARING.union(Words::VOLATILE), Decoration::Coherent),
    (Words::VOLATILE, Decoration::Volatile),
    (Words::RESTRICT, Decoration::Restrict),
    (Words::READONLY, Decoration::NonWritable),
    (Words::WRITEONLY, Decoration::NonReadable),
];

impl Maker<'_> {
    /// The decorations that qualifiers stand for, apart from the layout of a buffer.
    pub fn decorations(&self, ty: Ty, qualifiers: &Qualifiers) -> Decorations {
        let mut decorations = Decorations::default();
        if self.cache.keeps_precision && is_relaxed(self.types.innermost(ty), qualifiers.precision) {
            decorations.push(Decoration::RelaxedPrecision, &[]);
        }
        for (_, decoration) in WORD_DECORATIONS.into_iter().filter(|&(word, _)| qualifiers.has(word)) {
            decorations.push(decoration, &[]);
        }
        if let Some(row) = REACHES.iter().position(|row| qualifiers.has(row.0)).filter(|&row| row != USUAL_REACH) {
            decorations.set(Decoration::Coherent, row as u32);
        }
        for (key, value) in qualifiers.layout.iter() {
            let decoration = match key {
                Key::Location => Decoration::Location,
                Key::Component => Decoration::Component,
                Key::Index => Decoration::Index,
                Key::Binding => Decoration::Binding,
                Key::Set => Decoration::DescriptorSet,
                Key::InputAttachment => Decoration::InputAttachmentIndex,
                Key::XfbBuffer => Decoration::XfbBuffer,
                Key::XfbStride => Decoration::XfbStride,
                Key::XfbOffset => Decoration::Offset,
                Key::Offset if self.types.innermost(ty) == Ty::AtomicCounter => Decoration::Offset,
                Key::Stream => Decoration::Stream,
                Key::ViewportRelative => {
                    decorations.push(Decoration::ViewportRelativeNV, &[]);
                    continue;
                }
                _ => continue,
            };
            decorations.push(decoration, &[value]);
        }
        self.types.add_decorations(qualifiers, &mut decorations);
        decorations
    }

    /// The type, and under layout rules the room that it takes.
    pub fn make(&mut self, ty: Ty, setting: Setting) -> (TypeId, Extent) {
        let numeric = |id: TypeId| (id, setting.rules.unwrap_or(Rules::Scalar).numeric(id, setting.major()));
        let opaque = |id| (id, Extent { size: 8, align: 8 });
        match ty {
            Ty::Numeric(id, _) if id.is_bool() && setting.rules.is_some() => numeric(id.with_scalar(Scalar::U32)),
            Ty::Numeric(id, _) => numeric(id),
            Ty::Atomic | Ty::AtomicCounter => numeric(TypeId::U32),
            Ty::Sampler => opaque(self.module.types.intern(Type::Sampler)),
            Ty::Foreign(id) => (id, setting.rules.unwrap_or(Rules::Scalar).measure(self.module, id, Major::Column)),
            Ty::Opaque(id) => opaque(id),
            Ty::AccelerationStructure => {
                // Ray queries and ray tracing are two features of a device, and either allows the type.
                if !self.module.capabilities.contains(&Capability::RayTracingKHR) {
                    self.module.require(Capability::RayQueryKHR);
                }
                opaque(foreign_type(self.module, Op::TypeAccelerationStructureKHR, &[]))
            }
            Ty::RayQuery => {
                // By the grammar the culling of primitives implies this, but that does not bring its extension.
                self.module.require(Capability::RayQueryKHR);
                opaque(foreign_type(self.module, Op::TypeRayQueryKHR, &[]))
            }
            Ty::HitObject => opaque(foreign_type(self.module, Op::TypeHitObjectEXT, &[])),
            Ty::Texture(texture) => {
                let dim = if texture.stands_in_as_2d(self.module) { Dim::Dim2D } else { texture.dim() };
                let image = ImageType { format: ImageFormat(setting.format), dim, ..texture.image() };
                let image = self.module.types.intern(Type::Image(image));
                let lost_sampler = texture.dim() == Dim::Buffer && self.module.version.0 >= 6;
                let is_combined = texture.usage == Usage::Sampled && !lost_sampler;
                opaque(if is_combined { self.module.types.intern(Type::SampledImage(image)) } else { image })
            }
            Ty::Array(_) | Ty::Struct(_) => {
                if let Some(&made) = self.cache.made.get(&(ty, setting)) {
                    return made;
                }
                let made = if let Ty::Array(_) = ty { self.array(ty, setting) } else { self.structure(ty, setting) };
                self.cache.made.insert((ty, setting), made);
                made
            }
            Ty::Error | Ty::Void | Ty::Child(_) => opaque(TypeId::VOID),
        }
    }

    /// Where the last member of a struct ends, without the padding after it.
    pub fn end_of(&mut self, ty: Ty, setting: Setting) -> u32 {
        let (Some(last), (id, _)) = (self.types.members(ty).last(), self.make(ty, setting)) else { return 0 };
        let offset =
            self.module.types.as_struct(id).and_then(|made| made.members.last()?.decorations.get(Decoration::Offset));
        offset.unwrap_or(0).saturating_add(self.make(last.ty, setting.within(&last.qualifiers)).1.size)
    }

    fn array(&mut self, ty: Ty, setting: Setting) -> (TypeId, Extent) {
        let array = self.types.as_array(ty).expect("an array");
        let (element, extent) = self.make(array.element, setting);
        let (len, count) = match array.length {
            Length::Fixed(len) | Length::Open(len) => (Some(self.module.consts.u32(len.max(1))), len.max(1)),
            Length::Spec(value) => {
                (Some(value), (self.module.consts.default_bits(value).unwrap_or(1) as i32).max(1) as u32)
            }
            Length::RunTime => (None, 1),
        };
        let rules = setting.rules.filter(|_| !self.types.is_block(ty));
        let stride = rules.map_or(0, |rules| rules.array_stride(extent));
        (
            self.module.types.intern(Type::Array { element, len, stride }),
            rules.map_or(extent, |rules| rules.array(extent, count)),
        )
    }

    fn structure(&mut self, ty: Ty, setting: Setting) -> (TypeId, Extent) {
        let source = self.types.as_struct(ty).expect("a struct");
        let mut layout = Cursor::new(setting.rules);
        let mut ranges = Vec::new();
        let mut members = Vec::with_capacity(source.members.len());
        for member in source.members.iter().filter(|member| member.built_in.is_none() || member.is_used) {
            let (mut made, extent) = self.member(member.name, member.ty, &member.qualifiers, setting);
            member.built_in.inspect(|built_in| made.decorations.push(Decoration::BuiltIn, &[built_in.0]));
            if setting.rules.is_some() {
                if self.cache.takes_any_order && member.qualifiers.layout.has(Key::Offset) {
                    layout.next = 0;
                }
                let offset = self.check_lengths(made.ty).and_then(|()| layout.place(extent, &member.qualifiers));
                let offset = offset.unwrap_or_else(|why| {
                    self.cache.error.get_or_insert(Error::new(member.span.into(), why));
                    0
                });
                ranges.push((offset, layout.next, member.span));
                if !made.decorations.has(Decoration::Offset) {
                    made.decorations.push(Decoration::Offset, &[offset]);
                }
            }
            members.push(made);
        }
        sort_by_key(&mut ranges, |&(start, ..)| start);
        if let Some(pair) = ranges.windows(2).find(|pair| pair[0].1 > pair[1].0) {
            self.cache.error.get_or_insert(Error::new(pair[1].2.into(), "this member overlaps another"));
        }
        let mut decorations = Decorations::default();
        if source.is_block {
            decorations.push(Decoration::Block, &[]);
        }
        // With integers for its booleans it is another type, and stages that link by name must agree on which is which.
        let is_stored = setting.rules.is_some() && !source.is_block && self.types.contains(ty, Contents::BOOL);
        let name = match is_stored && self.module.environment == Environment::OpenGl {
            true => self.module.strings.add(&format!("{}_stored", &self.names[source.name])),
            false => self.module.strings.add(&self.names[source.name]),
        };
        let made = self.module.types.add_struct(Struct { name, decorations, members });
        if let (Some(_), Type::Struct(id)) = (setting.rules, self.module.types.get(made)) {
            let is_bool = |ty| matches!(self.types.innermost(ty), Ty::Numeric(id, _) if id.is_bool());
            let bools = (0..).zip(&source.members).filter(|(_, member)| is_bool(member.ty));
            self.module.stored_bools.extend(bools.map(|(index, _)| (id, index)));
        }
        (made, layout.extent())
    }

    /// An array is laid out with its default length, which must then be known.
    fn check_lengths(&self, mut ty: TypeId) -> Result<(), String> {
        while let Type::Array { element, len, .. } = self.module.types.get(ty) {
            if len.is_some() && self.module.default_length(ty).is_none() {
                return Err("the default length of this array is undefined, or too complex to compute".to_owned());
            }
            ty = element;
        }
        Ok(())
    }

    /// A member without its offset.
    pub fn member(
        &mut self,
        name: crate::names::Name,
        ty: Ty,
        qualifiers: &Qualifiers,
        outer: Setting,
    ) -> (Member, Extent) {
        let setting = outer.within(qualifiers);
        let (id, extent) = self.make(ty, setting);
        let mut decorations = self.decorations(ty, qualifiers);
        let matrix = self.types.innermost(ty).id();
        if let Some(rules) = setting.rules.filter(|_| matrix.is_matrix()) {
            decorations.push(if setting.is_row_major { Decoration::RowMajor } else { Decoration::ColMajor }, &[]);
            decorations.push(Decoration::MatrixStride, &[rules.matrix_stride(matrix, setting.major())]);
        }
        (Member { name: self.module.strings.add(&self.names[name]), ty: id, decorations }, extent)
    }
}

/// Places the members of a struct one after another.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    rules: Rules,
    /// Where the last member ended, and where the furthest did.
    next: u32,
    end: u32,
    align: u32,
}

impl Cursor {
    pub fn new(rules: Option<Rules>) -> Cursor {
        let rules = rules.unwrap_or(Rules::Scalar);
        Cursor { rules, next: 0, end: 0, align: rules.aggregate_align(1) }
    }

    pub fn place(&mut self, extent: Extent, qualifiers: &Qualifiers) -> Result<u32, String> {
        let start = match qualifiers.layout.get(Key::Offset) {
            Some(offset) if offset < self.next => {
                return Err(format!("the offset {offset} must be at least {}", self.next));
            }
            Some(offset) if offset % extent.align != 0 => {
                return Err(format!("the offset {offset} must be a multiple of {}", extent.align));
            }
            offset => offset.unwrap_or(self.next),
        };
        let offset = align_up(start, extent.align.max(qualifiers.layout.get(Key::Align).unwrap_or(1)));
        self.next =
            offset.checked_add(extent.size).filter(|&end| end < u32::MAX).ok_or("the block is larger than 4 GiB")?;
        self.end = self.end.max(self.next);
        self.align = self.align.max(extent.align);
        Ok(offset)
    }

    fn extent(self) -> Extent {
        Extent {
            size: if self.rules == Rules::Scalar { self.end } else { align_up(self.end, self.align) },
            align: self.align,
        }
    }
}
