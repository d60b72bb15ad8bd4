//! The standard rules for laying out buffers.

use crate::{Decoration, Decorations, Module, Type, TypeId};

/// A set of layout rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rules {
    /// Arrays, matrices and structs are aligned to 16 bytes.
    Std140,
    /// Everything is aligned like its widest vector.
    Std430,
    /// Everything is aligned like its widest scalar.
    Scalar,
}

/// The order in which a matrix is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Major {
    /// Column by column.
    Column,
    /// Row by row.
    Row,
}

impl Major {
    /// The order that a member's decorations give.
    pub fn of(decorations: &Decorations) -> Major {
        if decorations.has(Decoration::RowMajor) { Major::Row } else { Major::Column }
    }
}

/// The room that a type takes, in bytes. Sizes saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// From its first byte to the place for the next member, before that is aligned.
    pub size: u32,
    /// What its offset is a multiple of.
    pub align: u32,
}

/// The least multiple of `align` that is at least `offset`, or `u32::MAX`.
pub fn align_up(offset: u32, align: u32) -> u32 {
    offset.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}

impl Rules {
    /// The alignment of an array or struct whose parts need `align`.
    pub fn aggregate_align(self, align: u32) -> u32 {
        if self == Rules::Std140 { align.max(16) } else { align }
    }

    /// The distance between the elements of an array.
    pub fn array_stride(self, element: Extent) -> u32 {
        align_up(element.size, self.aggregate_align(element.align))
    }

    /// The room for `len` elements.
    pub fn array(self, element: Extent, len: u32) -> Extent {
        let stride = self.array_stride(element);
        // The scalar layout does not pad the last.
        let last = if self == Rules::Scalar { element.size } else { stride };
        let size = len.checked_sub(1).map_or(0, |others| stride.saturating_mul(others).saturating_add(last));
        Extent { size, align: self.aggregate_align(element.align) }
    }

    /// The distance between the columns of a matrix, or between its rows.
    pub fn matrix_stride(self, matrix: TypeId, major: Major) -> u32 {
        let lanes = if major == Major::Row { matrix.columns() } else { matrix.lanes() };
        self.array_stride(self.numeric(matrix.with_lanes(lanes), major))
    }

    /// The room for a scalar, vector or matrix. A boolean takes 4 bytes.
    pub fn numeric(self, ty: TypeId, major: Major) -> Extent {
        if ty.is_matrix() {
            let (count, lanes) =
                if major == Major::Row { (ty.lanes(), ty.columns()) } else { (ty.columns(), ty.lanes()) };
            return self.array(self.numeric(ty.with_lanes(lanes), major), count);
        }
        let bytes = if ty.is_bool() { 4 } else { ty.bits() / 8 };
        let align = if self == Rules::Scalar { bytes } else { bytes * ty.lanes().next_power_of_two() };
        Extent { size: bytes * ty.lanes(), align }
    }

    /// The room that these rules give a type. Members with an `Offset` stay there, and strides are not looked at.
    ///
    /// An array of unknown length counts as one element.
    pub fn measure(self, module: &Module, ty: TypeId, major: Major) -> Extent {
        match module.types.get(ty) {
            Type::Numeric => self.numeric(ty, major),
            Type::Array { element, .. } => {
                self.array(self.measure(module, element, major), module.part_count(ty).unwrap_or(1))
            }
            Type::Struct(id) => {
                let (mut end, mut align) = (0, self.aggregate_align(1));
                for member in &module.types[id].members {
                    let extent = self.measure(module, member.ty, Major::of(&member.decorations));
                    let offset = member.decorations.get(Decoration::Offset).unwrap_or(align_up(end, extent.align));
                    (end, align) = (end.max(offset.saturating_add(extent.size)), align.max(extent.align));
                }
                Extent { size: if self == Rules::Scalar { end } else { align_up(end, align) }, align }
            }
            _ if let Some((scalar, len)) = module.types.as_long_vector(ty) => {
                let (lanes, bytes) =
                    (module.consts.default_bits(len).unwrap_or(1).max(1) as u32, scalar.bits().div_ceil(8));
                Extent {
                    size: bytes.saturating_mul(lanes),
                    align: self.numeric(scalar.vector(lanes.clamp(1, 4)), major).align.max(1),
                }
            }
            _ => Extent { size: 8, align: 8 },
        }
    }
}

/// Where the last byte of a type ends, by the offsets and strides that it and its member's `decorations` declare.
///
/// An array has its default length, or else one element.
pub fn reach(module: &Module, ty: TypeId, decorations: &Decorations) -> u32 {
    let run = |count: u32, stride: u32, last| count.saturating_sub(1).saturating_mul(stride).saturating_add(last);
    match module.types.get(ty) {
        Type::Numeric if ty.is_matrix() => {
            let is_by_row = Major::of(decorations) == Major::Row;
            let (count, lanes) = if is_by_row { (ty.lanes(), ty.columns()) } else { (ty.columns(), ty.lanes()) };
            run(count, decorations.get(Decoration::MatrixStride).unwrap_or(0), lanes * ty.bits() / 8)
        }
        Type::Array { element, stride, .. } => {
            run(module.default_length(ty).unwrap_or(1), stride, reach(module, element, decorations))
        }
        Type::Struct(id) => {
            let placed = module.types[id].members.iter().map(|it| (it.decorations.get(Decoration::Offset), it));
            let Some((Some(offset), last)) = placed.max_by_key(|&(offset, _)| offset) else { return 0 };
            offset.saturating_add(reach(module, last.ty, &last.decorations))
        }
        _ => Rules::Scalar.measure(module, ty, Major::Column).size,
    }
}
