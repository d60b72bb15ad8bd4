//! Types as the source languages see them: richer than the IR's, and without layout.

use crate::Span;
use crate::names::Name;
use crate::qualifier::{Key, Qualifiers};
use hachure_ir::{BuiltIn, Decorations, Dim, Environment, ImageType, Module, Scalar, TypeId, Value};
use rustc_hash::FxHashMap;

/// What tells apart numeric types that have one representation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Grade {
    /// A literal, which adapts to its place.
    Literal,
    /// `half`, `short` or `ushort`.
    Relaxed,
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// The type of what has been reported already. It fits everywhere, so that errors do not cascade.
    Error,
    Void,
    Numeric(TypeId, Grade),
    Texture(Texture),
    Sampler,
    AtomicCounter,
    /// An unsigned integer in memory that only atomic functions touch.
    Atomic,
    AccelerationStructure,
    RayQuery,
    HitObject,
    /// A type that the source spells in SPIR-V's terms. Its variables can only be passed on.
    Opaque(TypeId),
    /// A type of values that only the language knows how to work with, such as a pointer into a buffer.
    Foreign(TypeId),
    Child(EffectKind),
    Array(u32),
    Struct(u32),
}

/// What a runtime effect computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EffectKind {
    /// A colour from a position.
    Shader,
    /// A colour from a colour.
    ColorFilter,
    /// A colour from a source and a destination colour.
    Blender,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// Combined with a sampler.
    Sampled,
    /// Needs a sampler to be filtered.
    Separate,
    /// A storage image or subpass input.
    Storage,
}

/// A texture or image of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    pub usage: Usage,
    pub scalar: Scalar,
    dim: u16,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_shadow: bool,
    /// Its storage is not OpenGL's own, as with a camera's frames.
    pub is_external: bool,
}

impl Texture {
    pub const fn new(usage: Usage, scalar: Scalar, dim: Dim) -> Texture {
        let (is_arrayed, is_multisampled, is_shadow, is_external) = (false, false, false, false);
        Texture { usage, scalar, dim: dim.0 as u16, is_arrayed, is_multisampled, is_shadow, is_external }
    }

    pub fn dim(self) -> Dim {
        Dim(self.dim.into())
    }

    /// Whether it is a rectangle, in a module for Vulkan, which has none.
    pub fn stands_in_as_2d(self, module: &Module) -> bool {
        self.dim() == Dim::Rect && module.environment == Environment::Vulkan
    }

    /// Its description in the IR, without a format.
    pub fn image(self) -> ImageType {
        ImageType {
            depth: self.is_shadow.into(),
            arrayed: self.is_arrayed,
            multisampled: self.is_multisampled,
            storage: self.usage == Usage::Storage,
            ..ImageType::texture(self.scalar, self.dim())
        }
    }
}

impl Ty {
    pub const BOOL: Ty = Ty::of(TypeId::BOOL);
    pub const INT: Ty = Ty::of(TypeId::I32);
    pub const UINT: Ty = Ty::of(TypeId::U32);
    pub const FLOAT: Ty = Ty::of(TypeId::F32);

    /// That of a function's name, which some built-ins take as an argument.
    pub const FUNCTION: Ty = Ty::Opaque(TypeId::VOID);

    /// Stands for one of a language's few foreign types whose arguments follow in angle brackets.
    pub const fn template(number: u32) -> Ty {
        Ty::Foreign(TypeId(number))
    }

    #[inline]
    pub fn is_template(self) -> bool {
        matches!(self, Ty::Foreign(id) if id.is_numeric())
    }

    /// Whether it is opaque, and its variables belong to one invocation.
    pub fn is_own_state(self) -> bool {
        matches!(self, Ty::RayQuery | Ty::HitObject)
    }

    pub const fn of(id: TypeId) -> Ty {
        Ty::Numeric(id, Grade::Full)
    }

    pub const fn vector(scalar: Scalar, lanes: u32) -> Ty {
        Ty::of(scalar.vector(lanes))
    }

    pub const fn half(lanes: u32) -> Ty {
        Ty::Numeric(Scalar::F32.vector(lanes), Grade::Relaxed)
    }

    /// The IR's id of a numeric type, which answers questions about its shape. Any other type gives void.
    #[inline]
    pub const fn id(self) -> TypeId {
        if let Ty::Numeric(id, _) = self { id } else { TypeId::VOID }
    }

    #[inline]
    pub fn is_foreign(self) -> bool {
        matches!(self, Ty::Foreign(_))
    }

    #[inline]
    pub fn grade(self) -> Grade {
        if let Ty::Numeric(_, grade) = self { grade } else { Grade::Full }
    }

    /// The numeric type with this one's component, and the shape of `shape`.
    #[inline]
    pub fn shaped(self, shape: TypeId) -> Ty {
        self.id().scalar().map_or(Ty::Error, |scalar| Ty::Numeric(shape.with_scalar(scalar), self.grade()))
    }

    #[inline]
    pub fn with_lanes(self, lanes: u32) -> Ty {
        self.shaped(Scalar::Bool.vector(lanes))
    }

    #[inline]
    pub fn component(self) -> Ty {
        self.with_lanes(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u32),
    /// A specialization constant.
    Spec(Value),
    /// Not declared. It is at least this, going by the indices seen so far.
    Open(u32),
    /// That of the buffer which is bound.
    RunTime,
}

#[derive(Clone, Copy, Debug)]
pub struct Array {
    pub element: Ty,
    pub length: Length,
    summary: Summary,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: Name,
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    pub span: Span,
    /// A built-in member is left out of its block unless the code uses it.
    pub built_in: Option<BuiltIn>,
    pub is_used: bool,
}

#[derive(Clone, Debug)]
pub struct Struct {
    pub name: Name,
    pub members: Vec<Member>,
    pub is_block: bool,
    summary: Summary,
}

bitflags::bitflags! {
    /// What a type is or has among its parts.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contents: u16 {
        const BOOL = 1;
        const INTEGER = 1 << 1;
        const DOUBLE = 1 << 2;
        const MATRIX = 1 << 3;
        const OPAQUE = 1 << 4;
        const ATOMIC = 1 << 5;
        const ARRAY = 1 << 6;
        /// An array whose length is open, or known only at run time.
        const UNSIZED = 1 << 7;
        const SPEC_SIZED = 1 << 8;
        const STRUCT = 1 << 9;
        const FOREIGN = 1 << 10;
        /// A float that is not IEEE 754's, and one that is too small to have an address.
        const ENCODED = 1 << 11;
        const SUB_BYTE = 1 << 12;
    }
}

/// Facts about a whole type, kept so that no question needs a walk.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub contents: Contents,
    pub scalars: u32,
    /// How deeply arrays and structs nest in it, and structs alone.
    pub depth: u8,
    pub struct_depth: u8,
    /// Whether it has 64-bit components.
    is_wide: bool,
    captured_size: u32,
}

impl Summary {
    /// The alignment and the size of what transform feedback captures of the type.
    pub fn captured_extent(self) -> (u32, u32) {
        (if self.is_wide { 8 } else { 4 }, self.captured_size)
    }

    /// Pads the captured size to the alignment of `part`.
    fn align_for(&mut self, part: Summary) {
        self.captured_size = self.captured_size.checked_next_multiple_of(part.captured_extent().0).unwrap_or(u32::MAX);
    }
}

/// The arrays and structs of one compilation.
#[derive(Clone, Debug, Default)]
pub struct Types {
    pub arrays: Vec<Array>,
    pub structs: Vec<Struct>,
    /// What the source has spelled in SPIR-V's terms, by [`Key::Decorations`].
    pub decorations: Vec<Decorations>,
    interned: FxHashMap<(Ty, Length), u32>,
}

impl Types {
    pub fn clear(&mut self) {
        self.arrays.clear();
        self.structs.clear();
        self.decorations.clear();
        self.interned.clear();
    }

    /// An array type. Each open one is distinct, since it learns its own length.
    pub fn array(&mut self, element: Ty, length: Length) -> Ty {
        if element == Ty::Error {
            return Ty::Error;
        }
        let next = self.arrays.len() as u32;
        let is_open = matches!(length, Length::Open(_));
        let index = if is_open { next } else { *self.interned.entry((element, length)).or_insert(next) };
        if index == next {
            let mut summary = self.summary(element);
            summary.depth = summary.depth.saturating_add(1);
            summary.contents |= Contents::ARRAY;
            match length {
                Length::Fixed(len) => {
                    summary.scalars = summary.scalars.saturating_mul(len);
                    summary.captured_size = summary.captured_size.saturating_mul(len);
                }
                Length::Spec(_) => summary.contents |= Contents::SPEC_SIZED,
                Length::Open(_) | Length::RunTime => summary.contents |= Contents::UNSIZED,
            }
            self.arrays.push(Array { element, length, summary });
        }
        Ty::Array(index)
    }

    pub fn add_struct(&mut self, name: Name, members: Vec<Member>, is_block: bool) -> Ty {
        let mut summary = Summary { contents: Contents::STRUCT, ..Summary::default() };
        for part in members.iter().map(|member| self.summary(member.ty)) {
            summary.contents |= part.contents;
            summary.scalars = summary.scalars.saturating_add(part.scalars);
            summary.depth = summary.depth.max(part.depth.saturating_add(1));
            summary.struct_depth = summary.struct_depth.max(part.struct_depth.saturating_add(1));
            summary.is_wide |= part.is_wide;
            summary.align_for(part);
            summary.captured_size = summary.captured_size.saturating_add(part.captured_size);
        }
        summary.align_for(summary);
        self.structs.push(Struct { name, members, is_block, summary });
        Ty::Struct(self.structs.len() as u32 - 1)
    }

    #[inline]
    pub fn as_array(&self, ty: Ty) -> Option<Array> {
        if let Ty::Array(index) = ty { Some(self.arrays[index as usize]) } else { None }
    }

    #[inline]
    pub fn as_struct(&self, ty: Ty) -> Option<&Struct> {
        if let Ty::Struct(index) = ty { Some(&self.structs[index as usize]) } else { None }
    }

    /// The members of a struct. Other types have none.
    #[inline]
    pub fn members(&self, ty: Ty) -> &[Member] {
        self.as_struct(ty).map_or(&[], |definition| &definition.members)
    }

    pub fn members_mut(&mut self, ty: Ty) -> &mut [Member] {
        if let Ty::Struct(index) = ty { &mut self.structs[index as usize].members } else { &mut [] }
    }

    /// Adds the decorations that some qualifiers spell, in place of others of their kinds.
    #[inline]
    pub fn add_decorations(&self, qualifiers: &Qualifiers, to: &mut Decorations) {
        if let Some(own) = qualifiers.layout.get(Key::Decorations).map(|index| &self.decorations[index as usize]) {
            to.retain(|kind| !own.has(kind));
            own.iter().for_each(|(kind, operands)| to.push(kind, operands));
        }
    }

    /// The type under all levels of array.
    #[inline]
    pub fn innermost(&self, mut ty: Ty) -> Ty {
        while let Some(array) = self.as_array(ty) {
            ty = array.element;
        }
        ty
    }

    /// Whether it is an interface block, or an array of them.
    pub fn is_block(&self, ty: Ty) -> bool {
        self.as_struct(self.innermost(ty)).is_some_and(|definition| definition.is_block)
    }

    #[inline]
    pub fn summary(&self, ty: Ty) -> Summary {
        let leaf = |scalars| Summary { contents: self.contents(ty), scalars, ..Summary::default() };
        match ty {
            Ty::Array(index) => self.arrays[index as usize].summary,
            Ty::Struct(index) => self.structs[index as usize].summary,
            Ty::Numeric(id, _) => {
                let (scalars, is_wide) = (id.lanes() * id.columns(), id.bits() == 64);
                Summary { is_wide, captured_size: scalars * if is_wide { 8 } else { 4 }, ..leaf(scalars) }
            }
            Ty::Error | Ty::Void => leaf(0),
            _ => leaf(1),
        }
    }

    #[inline(always)]
    fn contents(&self, ty: Ty) -> Contents {
        match ty {
            Ty::Numeric(id, _) => {
                let mut contents = Contents::empty();
                contents.set(Contents::BOOL, id.is_bool());
                contents.set(Contents::INTEGER, id.is_int());
                contents.set(Contents::DOUBLE, id.scalar() == Some(Scalar::F64));
                contents.set(Contents::MATRIX, id.is_matrix());
                contents.set(Contents::ENCODED, id.is_encoded());
                contents.set(Contents::SUB_BYTE, id.scalar() == Some(Scalar::E2M1));
                contents
            }
            Ty::Array(index) => self.arrays[index as usize].summary.contents,
            Ty::Struct(index) => self.structs[index as usize].summary.contents,
            Ty::Atomic => Contents::ATOMIC,
            Ty::Foreign(_) => Contents::FOREIGN,
            Ty::Error | Ty::Void => Contents::empty(),
            _ => Contents::OPAQUE,
        }
    }

    /// Whether the type is or holds any of these. Inlined, it tests only for those.
    #[inline(always)]
    pub fn contains(&self, ty: Ty, contents: Contents) -> bool {
        self.contents(ty).intersects(contents)
    }
}

/// The inverse of [`TypeId::glsl_name`].
pub fn from_glsl_name(text: &str) -> Option<TypeId> {
    let (stem, columns, rows) = split_shape(text);
    let is_matrix = stem.ends_with("mat");
    let index = match stem.strip_suffix("vec").filter(|_| columns == 1).or(stem.strip_suffix("mat")) {
        Some(prefix) if rows > 1 => Scalar::ALL.iter().position(|each| each.glsl_prefix() == prefix)?,
        _ => return Scalar::ALL.into_iter().find(|each| each.glsl_name() == text).map(Scalar::ty),
    };
    let scalar = Scalar::ALL[index];
    (scalar.is_float() || !is_matrix)
        .then(|| scalar.matrix(if is_matrix && columns == 1 { rows } else { columns }, rows))
}

/// Takes `3` or `2x3` off the end of a name, and gives the rest with the columns and the rows.
pub fn split_shape(text: &str) -> (&str, u32, u32) {
    let digit = |byte: &u8| u32::from(byte - b'0');
    match text.as_bytes() {
        [.., columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => (&text[..text.len() - 3], digit(columns), digit(rows)),
        [.., rows @ b'2'..=b'4'] => (&text[..text.len() - 1], 1, digit(rows)),
        _ => (text, 1, 1),
    }
}
