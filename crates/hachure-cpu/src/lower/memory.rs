//! Lowering constants, globals, variables and the pointers into them.

use super::{Lowered, Lowering, MAX_WORK};
use crate::code::{Alu, Given, POSITION, ROW_INPUT};
use crate::graph::{Id, Node, Scalars, Slot};
use hachure_ir::layout::{Major, reach};
use hachure_ir::view::{Chain, CopyMemory, Store};
use hachure_ir::{
    BuiltIn, Const, Decoration, Decorations, Dim, ExecutionMode, Global, GlobalId, Inst, Op, Result, Scalar, Span,
    StorageClass, Type, TypeId, Value, bail, ensure,
};

/// How many scalars the variables may hold, each of which takes a register.
const MAX_VARIABLE_SCALARS: u32 = 1 << 18;

/// A place in a variable, counted in scalars, or in the uniforms, counted in words.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    /// [`None`] for the uniforms.
    variable: Option<u32>,
    offset: u32,
    index: Option<Id>,
    ty: TypeId,
    /// In the uniforms, the words between the columns of a matrix and between the lanes of a vector.
    strides: [u32; 2],
}

impl<'m> Lowering<'m> {
    /// The number of scalars in a value of a type.
    pub fn size(&mut self, ty: TypeId) -> Result<u32> {
        let types = &self.module.types;
        let size = match types.get(ty) {
            Type::Void => return Ok(0),
            Type::Numeric if matches!(ty.bits(), 1 | 32) => return Ok(ty.lanes() * ty.columns()),
            Type::Numeric => bail!(Span::NONE, "the CPU has no {}-bit numbers", ty.bits()),
            _ if self.sizes.contains_key(&ty) => return Ok(self.sizes[&ty]),
            Type::Array { element, .. } => self.size(element)?.saturating_mul(self.count(ty)?),
            Type::Struct(id) => self.offset_of(ty, types[id].members.len() as u32)?,
            _ => bail!(Span::NONE, "the CPU cannot choose between pointers or textures, or keep them in variables"),
        };
        ensure!(size as usize <= MAX_WORK, Span::NONE, "a type is too large for the CPU");
        self.sizes.insert(ty, size);
        Ok(size)
    }

    fn count(&self, ty: TypeId) -> Result<u32> {
        let Some(count) = self.module.part_count(ty) else { bail!(Span::NONE, "an array's length is not fixed") };
        Ok(count)
    }

    pub fn part(&self, ty: TypeId, index: u32) -> TypeId {
        self.module.types.part(ty, index).unwrap_or(TypeId::VOID)
    }

    /// The number of scalars before a part of a composite.
    pub fn offset_of(&mut self, ty: TypeId, index: u32) -> Result<u32> {
        match self.module.types.as_struct(ty) {
            Some(_) => {
                (0..index).try_fold(0u32, |sum, member| Ok(sum.saturating_add(self.size(self.part(ty, member))?)))
            }
            None => Ok(self.size(self.part(ty, 0))?.saturating_mul(index)),
        }
    }

    /// Specialization constants take their defaults.
    pub fn constant(&mut self, value: Value) -> Result<Lowered> {
        if let Some(known) = self.constants.get(&value) {
            return Ok(known.clone());
        }
        let (consts, ty) = (&self.module.consts, self.module.consts.type_of(value));
        let size = self.size(ty)?;
        self.spend(size as usize)?;
        let scalars = match consts.get(value) {
            Some(Const::Scalar(bits) | Const::Spec(bits)) => {
                Scalars::from_elem(self.graph.bits(if ty.is_bool() { bits.wrapping_neg() } else { bits } as u32), 1)
            }
            Some(Const::Composite(parts) | Const::SpecComposite(parts)) => self.scalars(parts)?,
            Some(Const::SpecOp(op, args)) => self.compute(op, ty, args)?,
            _ => Scalars::from_elem(Id::ZERO, size as usize),
        };
        Ok(self.constants.entry(value).or_insert(Lowered::Data(scalars[..].into())).clone())
    }

    fn variable(&mut self, ty: TypeId, contents: &[Id]) -> Result<Pointer> {
        let size = self.size(ty)?;
        self.variable_scalars += size;
        ensure!(self.variable_scalars <= MAX_VARIABLE_SCALARS, Span::NONE, "the variables are too large for the CPU");
        let pointer =
            Pointer { variable: Some(self.graph.variable(size)), offset: 0, index: None, ty, strides: [0; 2] };
        self.store(pointer, contents)?;
        Ok(pointer)
    }

    pub fn declare_globals(&mut self, row_input: Option<GlobalId>) -> Result<()> {
        // In order, so that a long chain of operations causes no deep recursion. One that fails does so again if used.
        self.module.consts.specs().iter().for_each(|&(value, _)| _ = self.constant(value));
        for (id, global) in self.module.globals() {
            let lowered = self.declare_global(id, global, row_input == Some(id));
            self.globals[id.index()] = lowered.map_err(|error| error.or_at(global.span))?;
        }
        if self.module.has_op(|op| matches!(op, Op::DemoteToHelperInvocation | Op::IsHelperInvocationEXT)) {
            self.demoted = Some(self.variable(TypeId::BOOL, &[])?);
        }
        Ok(())
    }

    /// What the CPU cannot supply is [`Lowered::Nothing`], and an error only if it is used.
    fn declare_global(&mut self, id: GlobalId, global: &'m Global, is_row_input: bool) -> Result<Lowered> {
        let contents = match (global.class, global.decorations.built_in(), self.module.types.as_image(global.ty)) {
            (_, _, Some(_)) if is_row_input => return Ok(Lowered::Texture(None)),
            (_, _, Some(image))
                if image.dim == Dim::Dim2D && image.scalar == Scalar::F32 && !image.arrayed && !image.storage =>
            {
                self.interface.textures.push(id);
                return Ok(Lowered::Texture(Some(self.interface.textures.len() as u32 - 1)));
            }
            (StorageClass::Uniform | StorageClass::PushConstant, ..) if !self.module.is_storage_buffer(global) => {
                return self.declare_block(id, global);
            }
            (StorageClass::Input, ..) if is_row_input && global.ty == TypeId::VEC4 => self.input(&ROW_INPUT),
            (StorageClass::Input, Some(BuiltIn::FragCoord), _) => {
                let mut position = self.input(&POSITION);
                if self.module.entry_points[0].mode(ExecutionMode::PixelCenterInteger).is_some() {
                    position.iter_mut().for_each(|axis| *axis = self.graph.alu(Alu::Floor, [*axis]));
                }
                position.into_iter().chain([Id::ZERO, self.graph.float(1.0)]).collect()
            }
            (StorageClass::Input, Some(BuiltIn::FrontFacing), _) => Scalars::from_elem(self.graph.bits(!0), 1),
            (StorageClass::Private | StorageClass::Output, ..) => self.scalars(global.init.as_slice())?,
            _ => return Ok(Lowered::Nothing),
        };
        let pointer = self.variable(global.ty, &contents)?;
        let place = [Decoration::Location, Decoration::Index].map(|kind| global.decorations.get(kind));
        if global.class == StorageClass::Output && matches!(place, [Some(0), None | Some(0)]) {
            // Of an array, the first element has this location.
            let ty = self.module.types.innermost(global.ty);
            let is_whole = global.decorations.get(Decoration::Component).unwrap_or(0) == 0;
            ensure!(
                ty.is_float() && !ty.is_matrix() && is_whole,
                Span::NONE,
                "the colour must be one vector of floats"
            );
            self.colour = Some(Pointer { ty, ..pointer });
        }
        if global.class == StorageClass::Input {
            self.graph.freeze(pointer.variable.unwrap_or(0), contents);
        }
        Ok(Lowered::Pointer(pointer))
    }

    fn declare_block(&mut self, id: GlobalId, &Global { ty, class, .. }: &Global) -> Result<Lowered> {
        if self.module.types.as_struct(ty).is_none() {
            return Ok(Lowered::Nothing);
        }
        let words = reach(self.module, ty, &Decorations::default()).div_ceil(4) as usize;
        // A driver may read a uniform buffer in whole vectors.
        let words = if class == StorageClass::Uniform { words.next_multiple_of(4) } else { words };
        let start = self.interface.blocks.last().map_or(0, |(_, words)| words.end);
        self.spend(words)?;
        self.interface.blocks.push((id, start..start + words));
        Ok(Lowered::Pointer(Pointer { variable: None, offset: start as u32, index: None, ty, strides: [4, 1] }))
    }

    pub fn global(&self, id: GlobalId) -> Result<Lowered> {
        let global = &self.module[id];
        match &self.globals[id.index()] {
            Lowered::Nothing if self.module.types.get(global.ty) != Type::Sampler => {
                bail!(
                    Span::NONE,
                    "the CPU cannot supply `{}`: it has the position, uniform blocks and 2D textures",
                    &self.module[global.name]
                )
            }
            lowered => Ok(lowered.clone()),
        }
    }

    /// The pointer to a member.
    fn member(&mut self, whole: Pointer, index: u32) -> Result<Pointer> {
        let mut part = Pointer { ty: self.part(whole.ty, index), ..whole };
        let offset = match self.module.types.as_struct(whole.ty).filter(|_| whole.variable.is_none()) {
            Some(definition) => {
                let decorations = &definition.members[index as usize].decorations;
                let stride = decorations.get(Decoration::MatrixStride).unwrap_or(16) / 4;
                let is_by_row =
                    Major::of(decorations) == Major::Row && self.module.types.innermost(part.ty).is_matrix();
                part.strides = if is_by_row { [1, stride] } else { [stride, 1] };
                decorations.get(Decoration::Offset).unwrap_or(0) / 4
            }
            None => self.offset_of(whole.ty, index)?,
        };
        Ok(Pointer { offset: whole.offset.saturating_add(offset), ..part })
    }

    /// The pointer to any part. An index out of range picks the last.
    fn step(&mut self, whole: Pointer, index: Id) -> Result<Pointer> {
        let (known, last) = (self.graph.as_bits(index), self.count(whole.ty)?.saturating_sub(1));
        let mut part = Pointer { ty: self.part(whole.ty, 0), ..whole };
        let stride = match self.module.types.get(whole.ty) {
            Type::Struct(_) => return self.member(whole, known.unwrap_or(0).min(last)),
            _ if whole.variable.is_some() => self.size(part.ty)?,
            Type::Array { stride, .. } => stride / 4,
            _ => whole.strides[usize::from(whole.ty.is_vector())],
        };
        if let Some(index) = known {
            return Ok(Pointer { offset: whole.offset.saturating_add(index.min(last).saturating_mul(stride)), ..part });
        }
        let [last, stride] = [last, stride].map(|number| self.graph.bits(number));
        let index = self.graph.alu(Alu::UMin, [index, last]);
        let scaled = self.graph.alu(Alu::IMul, [index, stride]);
        part.index = Some(self.graph.alu(Alu::IAdd, [whole.index.unwrap_or(Id::ZERO), scaled]));
        Ok(part)
    }

    pub fn load(&mut self, pointer: Pointer) -> Result<Scalars> {
        let (Pointer { offset, index, ty, .. }, size) = (pointer, self.size(pointer.ty)?);
        self.spend(size as usize)?;
        if let Some(variable) = pointer.variable {
            return Ok((offset..offset + size)
                .map(|offset| self.graph.load(Slot { variable, offset, index }))
                .collect());
        }
        if ty.is_scalar() {
            return Ok(Scalars::from_elem(self.load_uniform(pointer), 1));
        }
        let mut scalars = Scalars::new();
        for index in 0..self.count(ty)? {
            let index = self.graph.bits(index);
            let part = self.step(pointer, index)?;
            scalars.append(&mut self.load(part)?);
        }
        Ok(scalars)
    }

    fn load_uniform(&mut self, Pointer { offset, index, ty, .. }: Pointer) -> Id {
        let word = match index {
            None => Node::Given(Given::Uniform(offset)),
            Some(index) => Node::LoadUniform(self.graph.with_bits(Alu::IAdd, index, offset)),
        };
        let word = self.graph.pure(word);
        if ty.is_bool() { self.graph.alu(Alu::ULess, [Id::ZERO, word]) } else { word }
    }

    fn store(&mut self, pointer: Pointer, scalars: &[Id]) -> Result<()> {
        let Pointer { variable: Some(variable), offset, index, .. } = pointer else {
            bail!(Span::NONE, "uniforms cannot be written");
        };
        (offset..).zip(scalars).for_each(|(offset, &value)| self.graph.store(Slot { variable, offset, index }, value));
        Ok(())
    }

    /// Lowers the instruction if it makes or uses a pointer.
    pub fn memory(&mut self, inst: Inst<'m>) -> Result<Option<Lowered>> {
        let first = inst.args.first().map(|&arg| self.operand(arg)).transpose()?.unwrap_or(Lowered::Nothing);
        let data = |scalars: Scalars| Lowered::Data(scalars[..].into());
        Ok(Some(match (inst.op, first, self.demoted) {
            (Op::Variable, first, _) => {
                let pointee = self.module.types.as_pointer(inst.ty).map_or(TypeId::VOID, |(_, pointee)| pointee);
                Lowered::Pointer(self.variable(pointee, first.scalars())?)
            }
            (Op::Load, Lowered::Pointer(pointer), _) | (Op::IsHelperInvocationEXT, _, Some(pointer)) => {
                data(self.load(pointer)?)
            }
            (Op::Load | Op::CopyObject | Op::CopyLogical | Op::SampledImage | Op::Image, same, _) => same,
            (Op::AccessChain | Op::InBoundsAccessChain, Lowered::Pointer(base), _) => {
                let indices = self.scalars(Chain::unpack(inst.args).indices)?;
                Lowered::Pointer(indices.into_iter().try_fold(base, |whole, index| self.step(whole, index))?)
            }
            (Op::Store | Op::CopyMemory, Lowered::Pointer(to), _) => {
                let source = if inst.op == Op::Store {
                    Store::unpack(inst.args).value
                } else {
                    CopyMemory::unpack(inst.args).source
                };
                let value = match self.operand(source)? {
                    Lowered::Pointer(from) => self.load(from)?,
                    _ => self.scalars(&[source])?,
                };
                self.store(to, &value).map(|()| Lowered::Nothing)?
            }
            (Op::DemoteToHelperInvocation, _, Some(flag)) => {
                let truth = self.graph.bits(!0);
                self.store(flag, &[truth]).map(|()| Lowered::Nothing)?
            }
            (Op::Modf | Op::Frexp, value, _) => {
                let Lowered::Pointer(second) = self.operand(inst.args[1])? else { return Ok(None) };
                let mut both = self.graph.pairs(inst.op, value.scalars(), value.scalars());
                self.store(second, &both[value.scalars().len()..])?;
                both.truncate(value.scalars().len());
                data(both)
            }
            _ => return Ok(None),
        }))
    }
}
