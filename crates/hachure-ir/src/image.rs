//! Image accesses, unpacked from and packed into their operands.

use crate::{Args, Constants, Dim, ImageType, Op, OpSet, Value, lit};

/// What an image access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// Filters a texture. The level of detail is explicit if [`Access::lod`] or [`Access::grad`] is given.
    Sample,
    /// Reads one texel of a texture.
    Fetch,
    /// Reads one component of four texels.
    Gather,
    /// Reads a storage image or subpass input.
    Read,
    /// Writes a storage image.
    Write,
}

/// A sample, fetch, gather, read or write, with its operands by name.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// What it does.
    pub kind: AccessKind,
    /// Whether it also gives a residency code.
    pub sparse: bool,
    /// Whether the coordinate has a last lane to divide by.
    pub projective: bool,
    /// The image or sampled image.
    pub image: Value,
    /// The coordinate, which may have spare lanes.
    pub coordinate: Value,
    /// The depth to compare with.
    pub dref: Option<Value>,
    /// The component to gather.
    pub component: Option<Value>,
    /// The texel to write.
    pub texel: Option<Value>,
    /// What to add to the implicit level of detail.
    pub bias: Option<Value>,
    /// The level of detail.
    pub lod: Option<Value>,
    /// The gradients in x and y.
    pub grad: Option<[Value; 2]>,
    /// The texel offset. It is `ConstOffset` if it is a constant.
    pub offset: Option<Value>,
    /// An array of four offsets to gather at.
    pub offsets: Option<Value>,
    /// The sample of a multisampled image.
    pub sample: Option<Value>,
    /// The least level of detail.
    pub min_lod: Option<Value>,
    /// The scope of `MakeTexelAvailable` for a write, or of `MakeTexelVisible` for a read.
    pub scope: Option<Value>,
    /// The bits of the mask that bring no operand, such as [`VOLATILE_TEXEL`].
    pub other_bits: u32,
}

const BIAS: u32 = 0x1;
const LOD: u32 = 0x2;
const GRAD: u32 = 0x4;
const CONST_OFFSET: u32 = 0x8;
const OFFSET: u32 = 0x10;
const CONST_OFFSETS: u32 = 0x20;
const SAMPLE: u32 = 0x40;
const MIN_LOD: u32 = 0x80;
const MAKE_AVAILABLE: u32 = 0x100;
const MAKE_VISIBLE: u32 = 0x200;
const OFFSETS: u32 = 0x10000;
/// The bit of [`Access::other_bits`] that forbids dropping or merging the access.
pub const VOLATILE_TEXEL: u32 = 0x800;

/// The bits of [`Access::other_bits`] that say how an integer texel is extended.
pub const EXTENSION_BITS: u32 = 0x1000 | 0x2000;

const SPARSE: u8 = 1;
const PROJECTIVE: u8 = 2;
const DREF: u8 = 4;
const EXPLICIT: u8 = 8;

const VARIANTS: [(Op, AccessKind, u8); 21] = {
    use {AccessKind::*, Op::*};
    [
        (ImageSampleImplicitLod, Sample, 0),
        (ImageSampleExplicitLod, Sample, EXPLICIT),
        (ImageSampleDrefImplicitLod, Sample, DREF),
        (ImageSampleDrefExplicitLod, Sample, DREF | EXPLICIT),
        (ImageSampleProjImplicitLod, Sample, PROJECTIVE),
        (ImageSampleProjExplicitLod, Sample, PROJECTIVE | EXPLICIT),
        (ImageSampleProjDrefImplicitLod, Sample, PROJECTIVE | DREF),
        (ImageSampleProjDrefExplicitLod, Sample, PROJECTIVE | DREF | EXPLICIT),
        (ImageFetch, Fetch, 0),
        (ImageGather, Gather, 0),
        (ImageDrefGather, Gather, DREF),
        (ImageRead, Read, 0),
        (ImageWrite, Write, 0),
        (ImageSparseSampleImplicitLod, Sample, SPARSE),
        (ImageSparseSampleExplicitLod, Sample, SPARSE | EXPLICIT),
        (ImageSparseSampleDrefImplicitLod, Sample, SPARSE | DREF),
        (ImageSparseSampleDrefExplicitLod, Sample, SPARSE | DREF | EXPLICIT),
        (ImageSparseFetch, Fetch, SPARSE),
        (ImageSparseGather, Gather, SPARSE),
        (ImageSparseDrefGather, Gather, SPARSE | DREF),
        (ImageSparseRead, Read, SPARSE),
    ]
};

impl Op {
    /// Whether [`Access::unpack`] understands it.
    #[inline]
    pub const fn is_image_access(self) -> bool {
        OpSet::IMAGE_ACCESSES.contains(self)
    }

    /// Whether it is an image access with a depth to compare with.
    pub fn compares_depth(self) -> bool {
        OpSet::COMPARISONS.contains(self)
    }
}

impl OpSet {
    /// The operations that an [`Access`] describes.
    pub const IMAGE_ACCESSES: OpSet = OpSet::of_variants(0);
    /// Those of them that compare with a depth.
    pub const COMPARISONS: OpSet = OpSet::of_variants(DREF);

    const fn of_variants(traits: u8) -> OpSet {
        let (mut set, mut row) = (OpSet::EMPTY, 0);
        while row < VARIANTS.len() {
            if VARIANTS[row].2 & traits == traits {
                set.insert(VARIANTS[row].0);
            }
            row += 1;
        }
        set
    }
}

impl Access {
    /// Whether the operands of an access have an `Offset`, which stays one even if it has become a constant.
    pub fn has_plain_offset(args: &[Value]) -> bool {
        args.iter().find_map(|arg| arg.as_literal()).is_some_and(|mask| mask & OFFSET != 0)
    }

    /// Whether it names the first level of detail, by a level or by gradients that are zero.
    pub fn is_at_first_level(&self, consts: &Constants) -> bool {
        let is_zero = |value| consts.splat_bits(value) == Some(0);
        self.lod.is_some_and(is_zero) || self.grad.is_some_and(|both| both.into_iter().all(is_zero))
    }

    /// An access without optional operands.
    pub fn new(kind: AccessKind, image: Value, coordinate: Value) -> Access {
        Access {
            kind,
            sparse: false,
            projective: false,
            image,
            coordinate,
            dref: None,
            component: None,
            texel: None,
            bias: None,
            lod: None,
            grad: None,
            offset: None,
            offsets: None,
            sample: None,
            min_lod: None,
            scope: None,
            other_bits: 0,
        }
    }

    /// Names the operands of an instruction. Gives [`None`] if it is no image access, or they do not fit its mask.
    pub fn unpack(op: Op, args: &[Value]) -> Option<Access> {
        if !op.is_image_access() {
            return None;
        }
        let &(_, kind, traits) = VARIANTS.iter().find(|&&(each, ..)| each == op)?;
        let mut rest = args.iter().copied();
        let mut access = Access::new(kind, rest.next()?, rest.next()?);
        (access.sparse, access.projective) = (traits & SPARSE != 0, traits & PROJECTIVE != 0);
        match kind {
            _ if traits & DREF != 0 => access.dref = Some(rest.next()?),
            AccessKind::Gather => access.component = Some(rest.next()?),
            AccessKind::Write => access.texel = Some(rest.next()?),
            _ => {}
        }
        let mut mask = rest.next().map_or(Some(0), Value::as_literal)?;
        while mask != 0 {
            let bit = 1 << mask.trailing_zeros();
            mask ^= bit;
            let slot = match bit {
                BIAS => &mut access.bias,
                LOD => &mut access.lod,
                CONST_OFFSET | OFFSET => &mut access.offset,
                CONST_OFFSETS | OFFSETS => &mut access.offsets,
                SAMPLE => &mut access.sample,
                MIN_LOD => &mut access.min_lod,
                MAKE_AVAILABLE | MAKE_VISIBLE => &mut access.scope,
                GRAD => {
                    access.grad = Some([rest.next()?, rest.next()?]);
                    continue;
                }
                _ => {
                    access.other_bits |= bit;
                    continue;
                }
            };
            if slot.replace(rest.next()?).is_some() {
                return None;
            }
        }
        (rest.next().is_none() && access.traits() == traits).then_some(access)
    }

    fn traits(&self) -> u8 {
        let is_explicit = self.kind == AccessKind::Sample && (self.lod.is_some() || self.grad.is_some());
        let traits = [
            (self.sparse, SPARSE),
            (self.projective, PROJECTIVE),
            (self.dref.is_some(), DREF),
            (is_explicit, EXPLICIT),
        ];
        traits.iter().filter(|(holds, _)| *holds).map(|(_, bit)| bit).sum()
    }

    /// The instruction that does this access.
    ///
    /// # Panics
    ///
    /// If SPIR-V has none, as for a projective fetch.
    pub fn pack(&self) -> (Op, Args) {
        let variant = VARIANTS.iter().find(|&&(_, kind, traits)| (kind, traits) == (self.kind, self.traits()));
        let &(op, ..) = variant.expect("an access that SPIR-V has");
        let mut args = Args::from_slice(&[self.image, self.coordinate]);
        args.extend(self.dref.or(self.component).or(self.texel));
        let constant = |operand: Option<Value>, wanted: bool| operand.filter(|value| value.is_const() == wanted);
        let optional = [
            (BIAS, self.bias),
            (LOD, self.lod),
            (GRAD, self.grad.map(|[x, _]| x)),
            (GRAD, self.grad.map(|[_, y]| y)),
            (CONST_OFFSET, constant(self.offset, true)),
            (OFFSET, constant(self.offset, false)),
            (CONST_OFFSETS, constant(self.offsets, true)),
            (SAMPLE, self.sample),
            (MIN_LOD, self.min_lod),
            (if self.kind == AccessKind::Write { MAKE_AVAILABLE } else { MAKE_VISIBLE }, self.scope),
            (OFFSETS, constant(self.offsets, false)),
        ];
        let given = optional.iter().filter(|(_, operand)| operand.is_some());
        let mask = given.fold(self.other_bits, |mask, (bit, _)| mask | bit);
        if mask != 0 {
            args.push(lit(mask));
            args.extend(optional.iter().filter_map(|&(_, operand)| operand));
        }
        (op, args)
    }
}

impl ImageType {
    /// Its name in GLSL as some `kind` of thing, such as `texture`, without `Shadow`.
    pub fn glsl_name(self, kind: &str) -> String {
        let (kind, shape) = match self.dim {
            Dim::SubpassData => ("subpassInput", ""),
            Dim::TileImageDataEXT => ("attachmentEXT", ""),
            dim => (kind, dim.glsl_suffix().unwrap_or_default()),
        };
        let (samples, layers) = (if self.multisampled { "MS" } else { "" }, if self.arrayed { "Array" } else { "" });
        format!("{}{kind}{shape}{samples}{layers}", self.scalar.glsl_prefix())
    }
}
