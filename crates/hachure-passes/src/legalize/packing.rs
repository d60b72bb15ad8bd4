//! Finds types that a target lays out on the very bytes that the application uses.
//!
//! These targets have no offsets and strides, only rules. A gap is left to the writer, which pads each struct that is a
//! `Block` up to its members' `Offset`s and to its own `ArrayStride`. Beyond that, an element is wrapped in a struct to
//! widen its stride, a matrix is transposed or becomes an array, and a vector is `CPacked`.

use super::atomics::has_float_atomics;
use super::copies::split_stores;
use super::edit::MAX_PARTS;
use super::query::{is_block, mentioned, with_innermost};
use super::stored::{Stored, is_atomic, wrapper};
use super::transposes::fold_transposes;
use super::words::view_buffers_as_words;
use hachure_ir::layout::{Extent, Major, align_up, reach};
use hachure_ir::{
    Body, Decoration, Decorations, Global, GlobalId, Member, Module, Result, Struct, Type, TypeId, Value,
};
use smallvec::SmallVec;

/// A target's rules for one kind of buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// A vector is aligned to its size, and one of three lanes like one of four.
    Aligned,
    /// The same, but arrays, their elements and structs must also lie on multiples of 16 bytes.
    AlignedTo16,
    /// A vector of three lanes also takes the room of four, unless it is packed.
    Filled,
    /// Nothing crosses a multiple of 16 bytes, at which all but scalars and vectors start. Their unused ends are free.
    Registers,
}

/// The room of the last member of a block.
const OPEN: u32 = u32::MAX;
/// No type needs more than a vector of four doubles.
const MAX_ALIGN: u32 = 32;

impl Packing {
    /// The room that the target gives a member.
    pub fn member(self, module: &Module, member: &Member) -> Extent {
        self.extent(module, member.ty, member.decorations.has(Decoration::CPacked))
    }

    fn extent(self, module: &Module, ty: TypeId, is_packed: bool) -> Extent {
        match module.types.get(ty) {
            Type::Array { element, .. } => {
                self.run(self.extent(module, element, is_packed), module.default_length(ty).unwrap_or(1))
            }
            Type::Struct(id) => {
                let (mut end, mut align) = (0, if self == Packing::Registers { 16 } else { 1 });
                for member in &module.types[id].members {
                    let (extent, offset) = (self.member(module, member), member.decorations.get(Decoration::Offset));
                    (end, align) = (offset.unwrap_or(0).saturating_add(extent.size), align.max(extent.align));
                }
                let size = if self == Packing::Registers { end } else { align_up(end, align) };
                Extent { size: module.types[id].decorations.get(Decoration::ArrayStride).unwrap_or(size), align }
            }
            _ if ty.is_matrix() => self.run(self.extent(module, ty.column(), false), ty.columns()),
            _ => {
                let bytes = (ty.bits() / 8).max(1);
                let align = if is_packed || self == Packing::Registers {
                    bytes
                } else {
                    bytes * ty.lanes().next_power_of_two()
                };
                Extent { size: if self == Packing::Filled && !is_packed { align } else { bytes * ty.lanes() }, align }
            }
        }
    }

    fn stride(self, element: Extent) -> u32 {
        align_up(element.size, if self == Packing::Registers { 16 } else { element.align })
    }

    fn run(self, element: Extent, count: u32) -> Extent {
        let others = self.stride(element).saturating_mul(count.saturating_sub(1));
        match self {
            Packing::Registers => Extent { size: others.saturating_add(element.size), align: 16 },
            _ => Extent { size: others.saturating_add(self.stride(element)), align: element.align },
        }
    }

    /// Where the target puts a member, if the one before it ends at `end`.
    pub fn place(self, end: u32, extent: Extent) -> u32 {
        let offset = align_up(end, extent.align);
        let crosses = self == Packing::Registers && (offset % 16).saturating_add(extent.size) > 16;
        if crosses { align_up(offset, 16) } else { offset }
    }

    /// The bytes that a writer must put before each member of a struct, and last those after them all.
    pub fn gaps<'a>(self, module: &'a Module, definition: &'a Struct) -> impl Iterator<Item = u32> + 'a {
        let (is_padded, mut end) = (is_padded(definition), 0);
        let members = definition.members.iter().map(Some).chain([None]);
        members.map(move |member| match member {
            _ if !is_padded => 0,
            None => definition.decorations.get(Decoration::ArrayStride).map_or(0, |size| size.saturating_sub(end)),
            Some(member) => {
                let (extent, offset) =
                    (self.member(module, member), member.decorations.get(Decoration::Offset).unwrap_or(0));
                let gap = if self.place(end, extent) == offset { 0 } else { offset.saturating_sub(end) };
                end = offset.saturating_add(extent.size);
                gap
            }
        })
    }
}

fn is_padded(definition: &Struct) -> bool {
    definition.decorations.has(Decoration::Block) || definition.decorations.has(Decoration::BufferBlock)
}

/// Says which rules a block follows, or nothing if the target addresses it by bytes.
pub type Rules<'a> = dyn Fn(&Module, &Global) -> Option<Packing> + 'a;

/// Gives each block that the code uses a type which meets its offsets. Where there is none, or `is_unfit` says so, the
/// block becomes an array of words.
pub fn fit_blocks(module: &mut Module, rules: &Rules<'_>, is_unfit: &dyn Fn(&Module, GlobalId) -> bool) -> Result<()> {
    if !module.globals().any(|(_, global)| is_block(global)) {
        return fold_transposes(module);
    }
    let (is_used, mut stored, mut failed) = (mentioned(module), Stored::default(), Vec::new());
    for id in (0..module.global_bound() as u32).map(GlobalId).filter(|id| is_used[id.index()]) {
        if !is_block(&module[id]) || module.types.as_struct(module.types.innermost(module[id].ty)).is_none() {
            continue;
        }
        let (block, packing) = (module.types.innermost(module[id].ty), rules(module, &module[id]));
        let fit = match packing {
            _ if is_unfit(module, id) || has_float_atomics(module, id) => None,
            Some(packing) => {
                let mut fitter =
                    Fitter { module, packing, stored: &mut stored, budget: MAX_PARTS, splits_matrices: false };
                fitter.fit(block, Matrices::of(&Decorations::default()), MAX_ALIGN, OPEN)
            }
            None => continue,
        };
        match fit {
            Some(fit) if fit.ty == block => {}
            Some(fit) => {
                let ty = with_innermost(module, module[id].ty, fit.ty);
                stored.retype(module, id, ty);
            }
            None => {
                module.note(id).declared = Some(module[id].ty);
                failed.push(id);
            }
        }
    }
    stored.rewrite_accesses(module)?;
    fold_transposes(module)?;
    view_buffers_as_words(module, &failed)
}

/// Splits each store to a buffer that would overwrite padding, in which the application may keep bytes of its own.
pub fn spare_padding(module: &mut Module, packing: Packing) -> Result<()> {
    let has_padding = |module: &Module, body: &Body, pointer: Value| {
        module.types.as_pointer(module.type_of(body, pointer)).is_some_and(|(class, ty)| {
            class.is_buffer() && !ty.is_vector() && data_bytes(module, ty) < packing.extent(module, ty, false).size
        })
    };
    split_stores(module, &has_padding)
}

/// The size of a type without its padding.
fn data_bytes(module: &Module, ty: TypeId) -> u32 {
    match module.types.get(ty) {
        Type::Array { element, .. } => {
            data_bytes(module, element).saturating_mul(module.default_length(ty).unwrap_or(1))
        }
        Type::Struct(id) => {
            module.types[id].members.iter().fold(0, |sum, it| data_bytes(module, it.ty).saturating_add(sum))
        }
        _ => ty.columns() * ty.lanes() * ty.bits() / 8,
    }
}

#[derive(Clone, Copy)]
struct Fit {
    ty: TypeId,
    extent: Extent,
    is_packed: bool,
    /// Whether it cannot be copied to a variable of the old type.
    is_changed: bool,
}

/// How the matrices in a member lie.
#[derive(Clone, Copy)]
struct Matrices {
    stride: Option<u32>,
    major: Major,
}

impl Matrices {
    fn of(member: &Decorations) -> Matrices {
        Matrices { stride: member.get(Decoration::MatrixStride), major: Major::of(member) }
    }
}

struct Fitter<'a> {
    module: &'a mut Module,
    packing: Packing,
    stored: &'a mut Stored,
    budget: u32,
    /// Whether the member being fitted may have padding in its last register. DXC cannot put that into SPIR-V if the
    /// register is a matrix's, though it can if it is an array's.
    splits_matrices: bool,
}

fn lowest_bit(number: u32) -> u32 {
    1 << number.trailing_zeros().min(MAX_ALIGN.ilog2())
}

impl Fitter<'_> {
    fn measure(&self, ty: TypeId, is_packed: bool, is_changed: bool) -> Fit {
        Fit { ty, extent: self.packing.extent(self.module, ty, is_packed), is_packed, is_changed }
    }

    fn array(&mut self, element: Fit, len: Option<Value>, stride: u32) -> Fit {
        let ty = self.module.types.intern(Type::Array { element: element.ty, len, stride });
        Fit { ty, extent: self.packing.run(element.extent, self.module.default_length(ty).unwrap_or(1)), ..element }
    }

    /// The type for one that lies at a multiple of `align`, with `room` bytes up to whatever follows.
    fn fit(&mut self, ty: TypeId, member: Matrices, align: u32, room: u32) -> Option<Fit> {
        self.budget = self.budget.checked_sub(1)?;
        let fit = match self.module.types.get(ty) {
            Type::Array { len: Some(len), .. } if room != OPEN && self.module.consts.is_spec(len) => return None,
            Type::Array { element, len, stride } => {
                let element = self.element(element, member, align, stride)?;
                self.array(element, len, stride)
            }
            Type::Struct(_) => self.structure(ty, align, room, false)?,
            Type::Numeric if ty.is_matrix() => self.matrix(ty, member, align)?,
            Type::Numeric if !ty.is_bool() => {
                let plain = self.measure(ty, false, false);
                let can_pack = self.packing == Packing::Filled && ty.bits() <= 32 && ty.is_vector();
                let is_packed = can_pack && (plain.extent.align > align || plain.extent.size > room);
                if is_packed { self.measure(ty, true, true) } else { plain }
            }
            _ => return None,
        };
        let extent = fit.extent;
        let fits = match self.packing == Packing::AlignedTo16 && !fit.ty.is_numeric() {
            true => align >= 16 && align_up(extent.size, 16) <= room,
            false => true,
        };
        (fits && extent.align <= align && extent.size <= room).then_some(fit)
    }

    fn element(&mut self, ty: TypeId, member: Matrices, align: u32, stride: u32) -> Option<Fit> {
        let align = align.min(lowest_bit(stride));
        if stride == 0 || align < 16 && matches!(self.packing, Packing::AlignedTo16 | Packing::Registers) {
            return None;
        }
        let fit = self.fit(ty, member, align, stride)?;
        if self.packing.stride(fit.extent) == stride {
            return Some(fit);
        }
        if self.module.types.as_struct(ty).is_some_and(|definition| !is_atomic(definition)) {
            return self.structure(ty, align, stride, true);
        }
        let mut decorations = Decorations::default().with(Decoration::Offset, &[0]);
        decorations.add_if(fit.is_packed, Decoration::CPacked);
        let padded = wrapper(self.module, "Padded", fit.ty, decorations, (Decoration::ArrayStride, &[stride]));
        let padded = self.stored.add(self.module, padded, true);
        Some(self.measure(padded, false, true))
    }

    fn matrix(&mut self, ty: TypeId, member: Matrices, align: u32) -> Option<Fit> {
        let (stride, is_by_rows) = (member.stride?, member.major == Major::Row);
        let stored = if is_by_rows { ty.scalar()?.matrix(ty.lanes(), ty.columns()) } else { ty };
        let column = self.packing.extent(self.module, stored.column(), false);
        // DXC's SPIR-V also misplaces a matrix whose columns take two registers each.
        let is_split =
            self.splits_matrices && column.size < 16 || self.packing == Packing::Registers && column.size > 16;
        if self.packing.stride(column) == stride && column.align <= align && !is_split {
            return Some(self.measure(stored, false, is_by_rows));
        }
        let (column, len) =
            (self.element(stored.column(), member, align, stride)?, self.module.consts.u32(stored.columns()));
        Some(Fit { is_changed: true, ..self.array(column, Some(len), stride) })
    }

    /// With `fills`, the struct is padded to take all its room.
    fn structure(&mut self, ty: TypeId, mut align: u32, room: u32, fills: bool) -> Option<Fit> {
        // A struct's size is a multiple of its alignment, so little room allows only a low one.
        let end = if room == OPEN { 0 } else { reach(self.module, ty, &Decorations::default()) };
        while align > 1 && align_up(end, align) > room && self.packing != Packing::Registers {
            align /= 2;
        }
        let Type::Struct(id) = self.module.types.get(ty) else { return None };
        let (mut is_changed, mut has_gaps, mut end) = (fills, false, 0);
        let mut fits = SmallVec::<[(TypeId, bool); 16]>::new();
        for index in 0..self.module.types[id].members.len() {
            let members = &self.module.types[id].members;
            let (member, next) = (&members[index], members.get(index + 1));
            let offset = member.decorations.get(Decoration::Offset)?;
            let own_room = match next.and_then(|next| next.decorations.get(Decoration::Offset)) {
                None if room == OPEN => OPEN,
                next => next.unwrap_or(room).checked_sub(offset)?,
            };
            let may_follow_closely = |next: &Member| next.ty.columns() == 1 && next.ty.lanes() * next.ty.bits() < 128;
            let has_gap = || own_room > align_up(reach(self.module, member.ty, &member.decorations), 16);
            self.splits_matrices = self.packing == Packing::Registers
                && next.map_or(room != OPEN, |next| may_follow_closely(next) || has_gap());
            let fit =
                self.fit(member.ty, Matrices::of(&member.decorations), align.min(lowest_bit(offset)), own_room)?;
            if self.packing.place(offset, fit.extent) != offset {
                return None;
            }
            is_changed |= fit.is_changed;
            has_gaps |= self.packing.place(end, fit.extent) != offset;
            end = offset.saturating_add(fit.extent.size);
            fits.push((fit.ty, fit.is_packed));
        }
        // No language has an empty struct, and a member to fill it would take room.
        fits.first()?;
        if !is_changed && (!has_gaps || is_padded(&self.module.types[id])) {
            return Some(self.measure(ty, false, false));
        }
        let mut definition = self.module.types[id].clone();
        for (member, &(ty, is_packed)) in definition.members.iter_mut().zip(&fits) {
            member.ty = ty;
            member.decorations.remove(Decoration::RowMajor);
            member.decorations.add_if(is_packed, Decoration::CPacked);
        }
        if !is_padded(&definition) {
            definition.decorations.add(Decoration::Block);
        }
        if fills {
            definition.decorations.set(Decoration::ArrayStride, room);
        }
        let ty = self.stored.add(self.module, definition, false);
        Some(self.measure(ty, false, true))
    }
}
