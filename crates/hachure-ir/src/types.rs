//! Types. Scalars, vectors and matrices are spelled by their ids, so working with them needs no module.

use crate::value::handle;
use crate::{Args, Decorations, Dim, ImageFormat, Lookup, Op, StorageClass, Symbol, Value, ValueKind};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

handle! {
    /// A type. Two values have the same type exactly if their ids are equal.
    TypeId
}
handle! {
    /// A struct's definition. Structs are nominal: equal members do not make equal types.
    StructId
}
handle! {
    /// A [`Foreign`] type's definition.
    ForeignId
}

/// The component of a scalar, vector or matrix.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    BF16,
    E5M2,
    E4M3,
    E2M1,
}

impl Scalar {
    /// How many scalars come before the [encoded](Scalar::is_encoded) ones.
    pub const COMPUTED: usize = Scalar::BF16 as usize;

    /// Every scalar, so that `ALL[scalar as usize] == scalar`.
    pub const ALL: [Scalar; 16] = {
        use Scalar::*;
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64, BF16, E5M2, E4M3, E2M1]
    };

    /// The integer of that width.
    pub fn int(bits: u32, signed: bool) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|each| each.is_int() && each.bits() == bits && each.is_signed() == signed)
    }

    /// The float of that width.
    pub fn float(bits: u32) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|each| each.is_float() && each.bits() == bits)
    }

    /// Its width. A boolean has 1 bit.
    #[inline]
    pub const fn bits(self) -> u32 {
        [1, 8, 8, 16, 16, 32, 32, 64, 64, 16, 32, 64, 16, 8, 8, 4][self as usize]
    }

    /// The word in which exactly its bits are set.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Reads its bits as a two's complement number.
    #[inline]
    pub const fn sign_extend(self, bits: u64) -> i64 {
        (bits << (64 - self.bits())) as i64 >> (64 - self.bits())
    }

    /// Whether it is a signed or unsigned integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        Scalar::I8 as u8 <= self as u8 && self as u8 <= Scalar::U64 as u8
    }

    /// Whether it is a signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    /// Whether it is one of IEEE 754's floats.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Scalar::F16 | Scalar::F32 | Scalar::F64)
    }

    /// Whether it is a float with another encoding, such as bfloat16.
    ///
    /// These are moved and converted, but have no arithmetic, so they count neither as floats nor as integers and
    /// nothing folds them. A module that has one is [only for SPIR-V](crate::Module::only_for_spirv).
    #[inline]
    pub const fn is_encoded(self) -> bool {
        self as usize >= Scalar::COMPUTED
    }

    /// Whether it is a float of any encoding.
    #[inline]
    pub const fn is_real(self) -> bool {
        self.is_float() || self.is_encoded()
    }

    /// The integer of the same width. A boolean stays one.
    pub fn to_int(self, signed: bool) -> Scalar {
        Scalar::int(self.bits(), signed).unwrap_or(self)
    }

    /// Its name in GLSL.
    pub const fn glsl_name(self) -> &'static str {
        GLSL_SPELLINGS[self as usize].0
    }

    /// What GLSL puts before the names of its vectors, matrices and images.
    pub const fn glsl_prefix(self) -> &'static str {
        GLSL_SPELLINGS[self as usize].1
    }

    /// The scalar type.
    #[inline]
    pub const fn ty(self) -> TypeId {
        self.vector(1)
    }

    /// The vector of 2 to 4 lanes, or the scalar for 1.
    #[inline]
    pub const fn vector(self, lanes: u32) -> TypeId {
        self.matrix(1, lanes)
    }

    /// The matrix of 2 to 4 columns and rows, or the vector for 1 column.
    #[inline]
    pub const fn matrix(self, columns: u32, rows: u32) -> TypeId {
        debug_assert!(matches!(columns, 1..=4) && matches!(rows, 1..=4) && (columns == 1 || rows > 1));
        TypeId((self as u32) << 4 | (columns - 1) << 2 | (rows - 1))
    }
}

const GLSL_SPELLINGS: [(&str, &str); Scalar::ALL.len()] = [
    ("bool", "b"),
    ("int8_t", "i8"),
    ("uint8_t", "u8"),
    ("int16_t", "i16"),
    ("uint16_t", "u16"),
    ("int", "i"),
    ("uint", "u"),
    ("int64_t", "i64"),
    ("uint64_t", "u64"),
    ("float16_t", "f16"),
    ("float", ""),
    ("double", "d"),
    ("bfloat16_t", "bf16"),
    ("floate5m2_t", "fe5m2"),
    ("floate4m3_t", "fe4m3"),
    ("floate2m1_t", "fe2m1"),
];

impl Dim {
    /// What GLSL puts after `sampler` or `image`.
    pub fn glsl_suffix(self) -> Option<&'static str> {
        ["1D", "2D", "3D", "Cube", "2DRect", "Buffer"].get(self.0 as usize).copied()
    }
}

const FIRST_INTERNED: u32 = TypeId::VOID.0 + 1;

#[allow(missing_docs)]
impl TypeId {
    /// Also the type of an instruction that has no result.
    pub const VOID: TypeId = TypeId((Scalar::ALL.len() as u32) << 4);
    pub const BOOL: TypeId = Scalar::Bool.ty();
    pub const I32: TypeId = Scalar::I32.ty();
    pub const U32: TypeId = Scalar::U32.ty();
    pub const F32: TypeId = Scalar::F32.ty();
    pub const VEC2: TypeId = Scalar::F32.vector(2);
    pub const VEC3: TypeId = Scalar::F32.vector(3);
    pub const VEC4: TypeId = Scalar::F32.vector(4);
}

impl TypeId {
    /// Whether it is a scalar, vector or matrix, booleans included.
    #[inline]
    pub const fn is_numeric(self) -> bool {
        self.0 < TypeId::VOID.0
    }

    /// Whether it is numeric, of a scalar from `first` to `last`.
    #[inline]
    pub const fn is_among(self, first: Scalar, last: Scalar) -> bool {
        first.ty().0 <= self.0 && self.0 <= last.matrix(4, 4).0
    }

    /// The component of a numeric type.
    #[inline]
    pub const fn scalar(self) -> Option<Scalar> {
        if self.is_numeric() { Some(Scalar::ALL[(self.0 >> 4) as usize]) } else { None }
    }

    /// The length of a vector or of a matrix's column; 1 for a scalar, and 0 for what is not numeric.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_numeric() { (self.0 & 3) + 1 } else { 0 }
    }

    /// The columns of a matrix; 1 for a scalar or vector, and 0 for what is not numeric.
    #[inline]
    pub const fn columns(self) -> u32 {
        if self.is_numeric() { (self.0 >> 2 & 3) + 1 } else { 0 }
    }

    /// Whether it is a scalar.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.is_numeric() & (self.0 & 3 == 0)
    }

    /// Whether it is a vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.is_numeric() & matches!(self.0 & 15, 1..=3)
    }

    /// Whether it is a matrix.
    #[inline]
    pub const fn is_matrix(self) -> bool {
        self.is_numeric() & (self.0 & 12 != 0)
    }

    /// Whether it is numeric, of floats.
    #[inline]
    pub fn is_float(self) -> bool {
        self.is_among(Scalar::F16, Scalar::F64)
    }

    /// Whether it is numeric, of [encoded](Scalar::is_encoded) floats.
    #[inline]
    pub const fn is_encoded(self) -> bool {
        self.is_numeric() && !self.is_computed()
    }

    /// Whether it is numeric, of anything but encoded floats.
    #[inline]
    pub const fn is_computed(self) -> bool {
        self.0 < (Scalar::COMPUTED as u32) << 4
    }

    /// Whether it is numeric, of floats of any encoding.
    #[inline]
    pub fn is_real(self) -> bool {
        self.scalar().is_some_and(Scalar::is_real)
    }

    /// Whether it is numeric, of integers.
    #[inline]
    pub fn is_int(self) -> bool {
        self.is_among(Scalar::I8, Scalar::U64)
    }

    /// Whether it is numeric, of signed integers.
    #[inline]
    pub fn is_signed(self) -> bool {
        self.scalar().is_some_and(Scalar::is_signed)
    }

    /// Whether it is numeric, of booleans.
    #[inline]
    pub fn is_bool(self) -> bool {
        self.is_among(Scalar::Bool, Scalar::Bool)
    }

    /// The width of a numeric type's component, else 0.
    #[inline]
    pub fn bits(self) -> u32 {
        self.scalar().map_or(0, Scalar::bits)
    }

    /// The numeric type of the same shape with another component.
    #[inline]
    pub const fn with_scalar(self, scalar: Scalar) -> TypeId {
        debug_assert!(self.is_numeric());
        TypeId((scalar as u32) << 4 | self.0 & 15)
    }

    /// The vector (or for 1, the scalar) of a numeric type's component.
    #[inline]
    pub const fn with_lanes(self, lanes: u32) -> TypeId {
        debug_assert!(self.is_numeric() && matches!(lanes, 1..=4));
        TypeId(self.0 & !15 | (lanes - 1))
    }

    /// A numeric type's name in GLSL.
    pub fn glsl_name(self) -> String {
        let Some(scalar) = self.scalar() else { return "void".to_owned() };
        let prefix = scalar.glsl_prefix();
        match (self.columns(), self.lanes()) {
            (_, 1) => scalar.glsl_name().to_owned(),
            (1, lanes) => format!("{prefix}vec{lanes}"),
            (columns, rows) if columns == rows => format!("{prefix}mat{rows}"),
            (columns, rows) => format!("{prefix}mat{columns}x{rows}"),
        }
    }

    /// The column of a matrix. A vector or scalar is its own.
    #[inline]
    pub const fn column(self) -> TypeId {
        self.with_lanes(self.lanes())
    }
}

/// What a [`TypeId`] stands for. A `stride` is in bytes, and 0 where there is no explicit layout.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// A scalar, vector or matrix, which the id itself describes.
    Numeric,
    /// `len` is an integer constant, perhaps a specialization constant, or [`None`] for a runtime array.
    Array {
        element: TypeId,
        len: Option<Value>,
        stride: u32,
    },
    Struct(StructId),
    Pointer {
        class: StorageClass,
        pointee: TypeId,
        stride: u32,
    },
    Image(ImageType),
    Sampler,
    /// Holds the image type.
    SampledImage(TypeId),
    Foreign(ForeignId),
}

impl Type {
    #[inline]
    fn hash(self) -> u32 {
        FxBuildHasher.hash_one(self) as u32
    }
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    /// The component that accesses take and give.
    pub scalar: Scalar,
    /// Its shape.
    pub dim: Dim,
    /// 0 for no depth image, 1 for one, 2 for unknown. It is only a hint: the accesses decide.
    pub depth: u8,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples a texel.
    pub multisampled: bool,
    /// Whether it is a storage image or subpass input, as opposed to a texture.
    pub storage: bool,
    /// The format of a storage image, or `Unknown`.
    pub format: ImageFormat,
}

impl ImageType {
    /// A plain texture.
    pub const fn texture(scalar: Scalar, dim: Dim) -> ImageType {
        let format = ImageFormat::Unknown;
        ImageType { scalar, dim, depth: 0, arrayed: false, multisampled: false, storage: false, format }
    }

    /// The lanes of a position without its layer, and so of a gradient or an offset.
    pub fn axes(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// The lanes of its size.
    pub fn size_lanes(&self) -> u32 {
        self.axes() - u32::from(self.dim == Dim::Cube) + u32::from(self.arrayed)
    }
}

/// A struct or interface block.
#[derive(Clone, Debug, Default)]
pub struct Struct {
    /// Its name.
    pub name: Symbol,
    /// `Block` or `BufferBlock` marks an interface block.
    pub decorations: Decorations,
    /// Its members.
    pub members: Vec<Member>,
}

/// A member of a [`Struct`].
#[derive(Clone, Debug)]
pub struct Member {
    /// Its name.
    pub name: Symbol,
    /// Its type.
    pub ty: TypeId,
    /// Its offset, matrix layout, precision, location and so on.
    pub decorations: Decorations,
}

/// A type that is only carried from SPIR-V to SPIR-V, such as an acceleration structure or a long vector.
///
/// Instructions that take or give one are neither checked nor folded.
#[derive(Clone, Debug)]
pub struct Foreign {
    /// The instruction that declares it.
    pub op: Op,
    /// That instruction's operands.
    pub args: Args,
    /// Its decorations.
    pub decorations: Decorations,
}

/// The types of a module. Index it with a [`StructId`] or [`ForeignId`].
#[derive(Clone, Debug, Default)]
pub struct Types {
    list: Vec<Type>,
    interned: Lookup,
    structs: Vec<Struct>,
    foreign: Vec<Foreign>,
    /// The image types, about which many passes ask first.
    images: Vec<TypeId>,
}

impl Types {
    /// What the id stands for.
    #[inline]
    pub fn get(&self, id: TypeId) -> Type {
        match self.listed(id) {
            Some(&ty) => ty,
            None if id == TypeId::VOID => Type::Void,
            None => Type::Numeric,
        }
    }

    /// What the id stands for, unless it is numeric or void.
    #[inline]
    fn listed(&self, id: TypeId) -> Option<&Type> {
        debug_assert!(id.index() < self.bound());
        self.list.get(id.0.wrapping_sub(FIRST_INTERNED) as usize)
    }

    /// One more than the greatest id.
    pub fn bound(&self) -> usize {
        FIRST_INTERNED as usize + self.list.len()
    }

    /// Every type that is neither numeric nor void. Apart from pointees, a type's parts come before it.
    pub fn iter(&self) -> impl Iterator<Item = (TypeId, Type)> {
        (FIRST_INTERNED..).map(TypeId).zip(self.list.iter().copied())
    }

    /// The id of a type that is neither numeric nor void.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        debug_assert!(!matches!(ty, Type::Void | Type::Numeric));
        let next = self.list.len() as u32;
        let index = *self.interned.find_or_add(ty.hash(), next, |index| self.list[index as usize] == ty);
        if index == next {
            self.list.push(ty);
            if let Type::Image(_) = ty {
                self.images.push(TypeId(FIRST_INTERNED + index));
            }
        }
        TypeId(FIRST_INTERNED + index)
    }

    /// A new id, for a pointer that its own pointee mentions. It means `stand_in` until [`Types::define`].
    pub fn reserve(&mut self, stand_in: Type) -> TypeId {
        self.list.push(stand_in);
        TypeId(self.bound() as u32 - 1)
    }

    /// Gives a reserved id its meaning.
    pub fn define(&mut self, id: TypeId, ty: Type) {
        let index = id.0 - FIRST_INTERNED;
        self.list[index as usize] = ty;
        self.interned.find_or_add(ty.hash(), index, |other| self.list[other as usize] == ty);
    }

    /// The pointer to a type.
    pub fn pointer(&mut self, class: StorageClass, pointee: TypeId) -> TypeId {
        self.intern(Type::Pointer { class, pointee, stride: 0 })
    }

    /// A new struct type.
    pub fn add_struct(&mut self, definition: Struct) -> TypeId {
        self.structs.push(definition);
        self.reserve(Type::Struct(StructId(self.structs.len() as u32 - 1)))
    }

    /// A new foreign type.
    pub fn add_foreign(&mut self, definition: Foreign) -> TypeId {
        self.foreign.push(definition);
        self.reserve(Type::Foreign(ForeignId(self.foreign.len() as u32 - 1)))
    }

    /// Whether any type is foreign.
    #[inline]
    pub fn has_foreign(&self) -> bool {
        !self.foreign.is_empty()
    }

    /// Whether any type is a struct.
    #[inline]
    pub fn has_structs(&self) -> bool {
        !self.structs.is_empty()
    }

    /// Whether `test` accepts any image type.
    #[inline]
    pub fn has_image(&self, test: impl Fn(&ImageType) -> bool) -> bool {
        self.images.iter().filter_map(|&id| self.as_image(id)).any(|image| test(&image))
    }

    /// The definitions of all structs.
    pub fn structs(&self) -> &[Struct] {
        &self.structs
    }

    /// The same, to be changed.
    pub fn structs_mut(&mut self) -> &mut [Struct] {
        &mut self.structs
    }

    /// The definition, if the type is a struct.
    #[inline]
    pub fn as_struct(&self, id: TypeId) -> Option<&Struct> {
        if let Type::Struct(index) = *self.listed(id)? { Some(&self[index]) } else { None }
    }

    /// The storage class and the pointee, if the type is a pointer.
    #[inline]
    pub fn as_pointer(&self, id: TypeId) -> Option<(StorageClass, TypeId)> {
        if let Type::Pointer { class, pointee, .. } = *self.listed(id)? { Some((class, pointee)) } else { None }
    }

    /// The description, if the type is an image or a sampled image.
    pub fn as_image(&self, id: TypeId) -> Option<ImageType> {
        let image = if let Type::SampledImage(image) = self.get(id) { image } else { id };
        if let Type::Image(image) = self.get(image) { Some(image) } else { None }
    }

    /// The component and the length, if the type is a vector whose length is a constant's id.
    #[inline]
    pub fn as_long_vector(&self, id: TypeId) -> Option<(Scalar, Value)> {
        let Type::Foreign(id) = self.get(id) else { return None };
        match (self[id].op, &self[id].args[..]) {
            (Op::TypeVectorIdEXT, &[component, len]) if let ValueKind::Type(component) = component.kind() => {
                Some((component.scalar()?, len))
            }
            _ => None,
        }
    }

    /// The type under all levels of array.
    #[inline]
    pub fn innermost(&self, mut id: TypeId) -> TypeId {
        while let Some(&Type::Array { element, .. }) = self.listed(id) {
            id = element;
        }
        id
    }

    /// The type of a composite's lane, column, element or member. Only a struct looks at `index`.
    #[inline]
    pub fn part(&self, id: TypeId, index: u32) -> Option<TypeId> {
        match self.get(id) {
            Type::Numeric if id.is_matrix() => Some(id.column()),
            Type::Numeric if id.is_vector() => Some(id.with_lanes(1)),
            Type::Array { element, .. } => Some(element),
            Type::Struct(definition) => self[definition].members.get(index as usize).map(|member| member.ty),
            _ => None,
        }
    }

    /// Whether it is an image, a sampler, or an array of them: a handle that cannot be kept in a variable.
    pub fn is_handle(&self, id: TypeId) -> bool {
        matches!(self.get(self.innermost(id)), Type::Image(_) | Type::Sampler | Type::SampledImage(_))
    }

    pub(crate) fn clear(&mut self) {
        self.list.clear();
        self.interned.clear();
        self.structs.clear();
        self.foreign.clear();
        self.images.clear();
    }
}

macro_rules! index_by {
    ($owner:ty, $field:ident: $handle:ty => $output:ty) => {
        impl Index<$handle> for $owner {
            type Output = $output;

            #[inline]
            fn index(&self, id: $handle) -> &$output {
                $crate::tables::item(&self.$field, id.index())
            }
        }

        impl IndexMut<$handle> for $owner {
            #[inline]
            fn index_mut(&mut self, id: $handle) -> &mut $output {
                $crate::tables::item_mut(&mut self.$field, id.index())
            }
        }
    };
}
pub(crate) use index_by;

index_by!(Types, structs: StructId => Struct);
index_by!(Types, foreign: ForeignId => Foreign);
