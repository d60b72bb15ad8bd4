//! Finds the GLSL layout that puts a buffer's members at their offsets.

use hachure_ir::layout::{Extent, Major, Rules, align_up};
use hachure_ir::{Decoration, Decorations, Global, Module, Struct, Type, TypeId, sort_by_key};

/// The most members that are looked at. Structs that repeat each other's can have far more than the module has words.
const MAX_MEMBERS: u32 = 1 << 20;

/// A member of a block.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    /// Which member it is.
    pub index: u32,
    /// Where it starts.
    pub offset: u32,
    /// Where the member before it ends.
    pub previous_end: u32,
    /// Whether it starts later than the rules, or some driver, would put it.
    pub is_moved: bool,
    /// The order of all matrices in it.
    pub major: Major,
}

/// How to declare a block.
#[derive(Clone, Debug)]
pub struct Arrangement {
    /// `std140` or `std430`.
    pub rules: Rules,
    /// The members, by offset.
    pub members: Vec<Placed>,
    /// Whether NVIDIA's OpenGL would lay out a struct in it otherwise.
    pub is_misread: bool,
}

/// The way to declare a uniform or storage buffer with its offsets and strides, if GLSL has one.
pub fn arrange(module: &Module, global: &Global) -> Option<Arrangement> {
    let block = module.types.as_struct(module.types.innermost(global.ty))?;
    let with = |rules| {
        Check {
            module,
            rules,
            major: None,
            is_open_ended: false,
            least_align: 0,
            is_misread: false,
            budget: MAX_MEMBERS,
        }
        .block(block)
    };
    let is_exact = |arrangement: &Arrangement| arrangement.members.iter().all(|member| !member.is_moved);
    match module.is_storage_buffer(global).then(|| with(Rules::Std430)).flatten() {
        Some(packed) if is_exact(&packed) => Some(packed),
        Some(packed) => with(Rules::Std140).filter(is_exact).or(Some(packed)),
        None => with(Rules::Std140),
    }
}

struct Check<'a> {
    module: &'a Module,
    rules: Rules,
    /// The order of the matrices in the current member of the block, since GLSL says it only there.
    major: Option<Major>,
    /// Whether an array's length has been computed from specialization constants. What follows it moves with it.
    is_open_ended: bool,
    /// How NVIDIA's OpenGL aligns the type that was last measured. In `std140`, the only arrays that it aligns to
    /// more than 16 bytes are those of vectors.
    least_align: u32,
    is_misread: bool,
    budget: u32,
}

impl Check<'_> {
    fn block(&mut self, block: &Struct) -> Option<Arrangement> {
        let offset_of = |index: u32| block.members[index as usize].decorations.get(Decoration::Offset);
        let blank = |index| Placed {
            index,
            offset: offset_of(index).unwrap_or(u32::MAX),
            previous_end: 0,
            is_moved: false,
            major: Major::Column,
        };
        let mut members: Vec<Placed> = (0..block.members.len() as u32).map(blank).collect();
        sort_by_key(&mut members, |placed| placed.offset);
        let mut end = 0;
        for placed in &mut members {
            let (member, is_free) = (&block.members[placed.index as usize], self.is_open_ended);
            self.major = None;
            let extent = self.extent(member.ty, &member.decorations)?;
            let natural = align_up(end, extent.align);
            let offset = if is_free || placed.offset == u32::MAX { natural } else { placed.offset };
            if offset < natural || !offset.is_multiple_of(extent.align) || offset != natural && !end.is_multiple_of(4) {
                return None;
            }
            let major = self.major.unwrap_or(Major::Column);
            let is_moved = offset != natural || !is_free && offset != align_up(end, self.least_align);
            *placed = Placed { offset, previous_end: end, is_moved, major, ..*placed };
            end = offset.saturating_add(extent.size);
        }
        Some(Arrangement { rules: self.rules, members, is_misread: self.is_misread })
    }

    /// The room that the rules give a member's type, if they agree with all offsets and strides inside it.
    fn extent(&mut self, ty: TypeId, member: &Decorations) -> Option<Extent> {
        let mut least_align = u32::MAX;
        let extent = match self.module.types.get(ty) {
            Type::Numeric if ty.is_matrix() => {
                let major = Major::of(member);
                let is_strided =
                    member.get(Decoration::MatrixStride).is_none_or(|it| it == self.rules.matrix_stride(ty, major));
                (is_strided && *self.major.get_or_insert(major) == major).then(|| self.rules.numeric(ty, major))
            }
            Type::Numeric => Some(self.rules.numeric(ty, Major::Column)),
            Type::Array { element, len, stride } => {
                let is_loose = self.rules == Rules::Std140 && !element.is_vector();
                let element = self.extent(element, member)?;
                least_align = if is_loose { 16 } else { self.least_align.max(16) };
                let fits = stride == 0 || stride == self.rules.array_stride(element) || self.is_open_ended;
                let count = self.module.default_length(ty);
                self.is_open_ended |= len.is_some() && count.is_none();
                fits.then(|| self.rules.array(element, count.unwrap_or(1)))
            }
            Type::Struct(id) => {
                let (mut end, mut align) = (0, self.rules.aggregate_align(1));
                least_align = align.max(4);
                for member in &self.module.types[id].members {
                    self.budget = self.budget.checked_sub(1)?;
                    let declared = member.decorations.get(Decoration::Offset).filter(|_| !self.is_open_ended);
                    let extent = self.extent(member.ty, &member.decorations)?;
                    let offset = align_up(end, extent.align);
                    if declared.is_some_and(|declared| declared != offset) {
                        return None;
                    }
                    self.is_misread |= align_up(end, self.least_align) != offset;
                    least_align = least_align.max(self.least_align);
                    (end, align) = (offset.saturating_add(extent.size), align.max(extent.align));
                }
                // An empty struct is declared with a member.
                let size = align_up(end.max(4), align);
                self.is_misread |= size != align_up(end.max(4), least_align.min(align));
                Some(Extent { size, align: align.max(4) })
            }
            _ => Some(Extent { size: 8, align: 8 }),
        }?;
        self.least_align = least_align.min(extent.align);
        Some(extent)
    }
}
