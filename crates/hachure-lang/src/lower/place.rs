//! Reading and writing the parts of variables.

use super::operation::{reshape, swizzle};
use super::{Lowerer, MAX_UNROLLED, Slot};
use crate::tree::{ExprId, ExprKind, Swizzle};
use crate::ty::Contents;
use hachure_ir::{Args, Decoration, Decorations, Flags, Op, StorageClass, TypeId, Value, lit};

/// A part of a variable whose indices have been evaluated.
pub struct Place {
    root: Value,
    path: Args,
    /// The lanes that are meant of the vector at the end of the path.
    lanes: Option<Swizzle>,
}

impl Lowerer<'_, '_> {
    /// Whether an expression is a part of something in memory.
    pub fn is_place(&self, expr: ExprId) -> bool {
        self.tree.root(expr).is_some_and(|id| !matches!(self.program.slots[id.0 as usize], Slot::Value(_)))
    }

    pub fn place(&mut self, expr: ExprId) -> Place {
        match self.tree[expr].kind {
            ExprKind::Variable(id) if self.is_place(expr) => match self.program.slots[id.0 as usize] {
                Slot::Gathered(block, index) => {
                    Place { root: block.into(), path: Args::from_slice(&[self.b.i32(index as i32)]), lanes: None }
                }
                Slot::Pointer(root) => Place { root, path: Args::new(), lanes: None },
                _ => unreachable!("a variable is declared before it is used"),
            },
            ExprKind::Pointee(_, pointer) => Place { root: self.value(pointer), path: Args::new(), lanes: None },
            ExprKind::Member(base, index) => {
                let mut place = self.place(base);
                let before = &self.tree.types.members(self.tree[base].ty)[..index as usize];
                let left_out =
                    before.iter().take_while(|member| member.built_in.is_some()).filter(|member| !member.is_used);
                place.path.push(self.b.i32(index as i32 - left_out.count() as i32));
                place
            }
            ExprKind::Index(base, index) => {
                let mut place = self.place(base);
                let mut index = self.value(index);
                if let Some(lanes) = place.lanes.take() {
                    // Each lane of a swizzled scalar is that scalar.
                    if matches!(self.tree[base].kind, ExprKind::Swizzle(of, _) if self.tree[of].ty.id().is_scalar()) {
                        return place;
                    }
                    let lanes: Args = lanes.iter().map(|lane| self.b.i32(lane as i32)).collect();
                    let lanes = self.b.vector(&lanes);
                    index = self.b.emit(Op::VectorExtractDynamic, TypeId::I32, &[lanes, index]);
                }
                place.path.push(index);
                place
            }
            ExprKind::Swizzle(base, lanes) if !lanes.has_constants() => {
                let place = self.place(base);
                let is_whole = lanes.iter().eq(0..self.tree[base].ty.id().lanes());
                Place { lanes: Some(lanes).filter(|_| !is_whole), ..place }
            }
            _ => self.spill(expr),
        }
    }

    /// Puts a value in memory, so that a variable index can pick from it.
    fn spill(&mut self, expr: ExprId) -> Place {
        let value = self.value(expr);
        let ty = self.b.type_of(value);
        let root = if value.is_const() {
            let (module, name) = (&mut *self.b.module, self.program.name_of_constant(expr, value));
            let table = self.program.tables.entry(value).or_insert_with(|| {
                let mut decorations = Decorations::default();
                if module.version.0 >= 4 {
                    decorations.add(Decoration::NonWritable);
                }
                let name = module.strings.add(name);
                let table = module.add_global(name, StorageClass::Private, ty, decorations);
                module[table].init = Some(value);
                table
            });
            Value::from(*table)
        } else {
            let variable = self.b.variable(ty);
            self.b.store(variable, value);
            variable
        };
        Place { root, path: Args::new(), lanes: None }
    }

    /// Whether no other invocation can see the memory, so that whole vectors may be read and written.
    fn is_own(&self, place: &Place) -> bool {
        let class = self.b.module.types.as_pointer(self.b.type_of(place.root)).map(|(class, _)| class);
        matches!(class, Some(StorageClass::Function | StorageClass::Private))
    }

    /// The pointer to a place that is no choice of several lanes.
    pub fn pointer(&mut self, place: &Place) -> Value {
        match place.lanes {
            Some(lanes) => self.lane_pointer(place, lanes.lane(0)),
            None => self.b.access(place.root, &place.path),
        }
    }

    fn lane_pointer(&mut self, place: &Place, lane: u32) -> Value {
        let mut path = place.path.clone();
        path.push(self.b.i32(lane as i32));
        self.b.access(place.root, &path)
    }

    /// Converts between a type in memory and the plain one, which takes an instruction for each part.
    fn relayout(&mut self, value: Value, to: TypeId, expr: ExprId) -> Value {
        if self.b.type_of(value) == to {
            return value;
        }
        let summary = self.tree.types.summary(self.tree[expr].ty);
        if summary.scalars > MAX_UNROLLED || summary.contents.intersects(Contents::SPEC_SIZED | Contents::UNSIZED) {
            self.program.fail(self.b.span, "this part of a block is too large, or of unknown size, to copy as a whole");
            return self.b.module.consts.undef(to);
        }
        if self.may_unroll(self.tree[expr].ty) {
            reshape(&mut self.b, value, to)
        } else {
            self.b.module.consts.undef(to)
        }
    }

    /// The value of `expr`, whose place this is.
    pub fn load(&mut self, place: &Place, expr: ExprId) -> Value {
        self.enter(expr);
        // A device may have narrow types only in memory, and then a lane cannot be taken from a loaded vector.
        let is_narrow_lane = |lanes: Swizzle| lanes.len() == 1 && matches!(self.tree[expr].ty.id().bits(), 8 | 16);
        let lanes = place.lanes.filter(|&lanes| !is_narrow_lane(lanes) || self.is_own(place));
        let pointer = if lanes.is_some() { self.b.access(place.root, &place.path) } else { self.pointer(place) };
        let value = self.b.load(pointer);
        let value = lanes.map_or(value, |lanes| swizzle(&mut self.b, value, lanes));
        if self.tree.types.contains(self.tree[expr].ty, Contents::OPAQUE) {
            return value;
        }
        let ty = self.plain(self.tree[expr].ty);
        self.relayout(value, ty, expr)
    }

    pub fn store(&mut self, place: &Place, value: Value, expr: ExprId) {
        self.enter(expr);
        match place.lanes {
            Some(lanes) if lanes.len() > 1 && self.is_own(place) => {
                let pointer = self.b.access(place.root, &place.path);
                let old = self.b.load(pointer);
                let ty = self.b.type_of(old);
                let value = reshape(&mut self.b, value, ty.with_lanes(lanes.len()));
                let pick = |lane| lanes.iter().position(|each| each == lane).map_or(lane, |at| ty.lanes() + at as u32);
                let args: Args = [old, value].into_iter().chain((0..ty.lanes()).map(pick).map(lit)).collect();
                let merged = self.b.emit(Op::VectorShuffle, ty, &args);
                self.b.store(pointer, merged);
            }
            Some(lanes) => {
                for (index, lane) in (0..).zip(lanes.iter()) {
                    let (pointer, part) = (self.lane_pointer(place, lane), self.b.extract(value, index));
                    self.store_through(pointer, part, expr);
                }
            }
            None => {
                let pointer = self.b.access(place.root, &place.path);
                self.store_through(pointer, value, expr);
            }
        }
    }

    fn store_through(&mut self, pointer: Value, value: Value, expr: ExprId) {
        let value = self.relayout(value, self.b.pointee(pointer), expr);
        self.b.store(pointer, value);
    }

    /// The length of an array that was declared without one.
    pub fn late_length(&mut self, array: ExprId) -> Value {
        if let ExprKind::Variable(id) = self.tree[array].kind {
            let ty = self.plain(self.tree[id].ty);
            let Some(len) = self.b.module.part_count(ty) else {
                self.program.fail(self.tree[array].span.into(), "the length of this array is not known");
                return self.b.i32(0);
            };
            return self.b.i32(len as i32);
        }
        let mut place = self.place(array);
        let member = place.path.pop().and_then(|index| self.b.module.consts.as_u32(index)).expect("a member");
        self.enter(array);
        let block = self.pointer(&place);
        self.b.flags = Flags::empty();
        let length = self.b.emit(Op::ArrayLength, TypeId::U32, &[block, lit(member)]);
        self.b.emit(Op::Bitcast, TypeId::I32, &[length])
    }
}
