//! Types, constants and global variables.

use super::Input;
use super::annotations::resolve_later;
use super::ids::Def;
use super::raw::Raw;
use hachure_ir::{
    Args, BuiltIn, Const, Decoration, Decorations, Dim, Effect, Foreign, Global, GlobalId, ImageFormat, ImageType,
    Member, Op, Result, Scalar, Span, SpecInfo, StorageClass, Struct, Symbol, Type, TypeId, Value, bail, ensure,
    verify,
};

/// Longer replicated constants stay as they are spelled.
const MAX_REPLICATED: u32 = 16;

impl Input<'_> {
    pub fn read_declaration(&mut self, raw: &Raw<'_>) -> Result<()> {
        match raw.op {
            Op::Variable | Op::UntypedVariableKHR => self.read_global(raw),
            Op::TypeFunction => self.tables.ids.define(raw.split::<2>()?.0[0], Def::Signature(raw.at), raw),
            Op::TypeForwardPointer => self.read_forward_pointer(raw),
            op if op.declares_type() => {
                self.read_type(raw)?;
                self.tables.bulk.add_types(self.module, raw.span())
            }
            op if op == Op::Undef || op.declares_constant() => self.read_constant(raw),
            op => bail!(raw.span(), "{op} cannot stand outside a function"),
        }
    }

    pub fn finish_declarations(&mut self, end: Span) -> Result<()> {
        let is_dangling = |(_, ty)| matches!(ty, Type::Pointer { pointee: TypeId::VOID, stride: u32::MAX, .. });
        let has_dangling = self.tables.has_forward_pointers && self.module.types.iter().any(is_dangling);
        ensure!(!has_dangling, end, "a forward pointer is never defined");
        if self.tables.annotations.has_ids() {
            for global in (0..self.module.global_bound() as u32).map(GlobalId) {
                resolve_later(&mut self.module[global].decorations, &self.tables.ids);
            }
        }
        self.tables.bulk.add_globals(self.module)
    }

    #[inline]
    fn decorations(&self, id: u32, members: &mut [Member]) -> Result<Decorations> {
        self.tables.annotations.collect(self.words, &self.tables.ids, id, members)
    }

    /// The operand of one decoration, for an id that seldom has any.
    #[inline]
    fn operand_of(&self, id: u32, kind: Decoration) -> Result<Option<u32>> {
        Ok(if self.tables.ids.slot(id).annotations == 0 { None } else { self.decorations(id, &mut [])?.get(kind) })
    }

    fn operands(&mut self, raw: &Raw<'_>, op: Op, words: &[u32]) -> Result<Args> {
        let args = self.tables.ids.operands(raw, op.operands(), words, &mut self.module.consts)?;
        let is_declared = |arg: &Value| arg.as_function().is_none() && arg.as_global().is_none();
        ensure!(args.iter().all(is_declared), raw.span(), "{} cannot take a variable", raw.op);
        Ok(args)
    }

    /// The type of a member, element or variable.
    #[inline]
    fn data_type(&self, id: u32, raw: &Raw<'_>) -> Result<TypeId> {
        let ty = self.tables.ids.ty(id, raw)?;
        ensure!(ty != TypeId::VOID, raw.span(), "{} cannot have void here", raw.op);
        Ok(ty)
    }

    fn read_forward_pointer(&mut self, raw: &Raw<'_>) -> Result<()> {
        let [id, class] = raw.exactly()?;
        let class = StorageClass(class);
        ensure!(class == StorageClass::PhysicalStorageBuffer, raw.span(), "only buffer pointers can be declared ahead");
        let ty = self.module.types.reserve(Type::Pointer { class, pointee: TypeId::VOID, stride: u32::MAX });
        self.tables.has_forward_pointers = true;
        self.tables.ids.define(id, Def::Forward(ty), raw)
    }

    fn read_type(&mut self, raw: &Raw<'_>) -> Result<()> {
        let ([id], operands) = raw.split()?;
        let known = match (raw.op, operands) {
            (Op::TypeVoid, []) => Some(TypeId::VOID),
            (Op::TypeBool, []) => Some(TypeId::BOOL),
            (Op::TypeInt, &[32, signed]) => Some(if signed != 0 { TypeId::I32 } else { TypeId::U32 }),
            (Op::TypeInt, &[bits, signed]) => Some(scalar(Scalar::int(bits, signed != 0), bits, raw)?),
            (Op::TypeFloat, [32]) => Some(TypeId::F32),
            (Op::TypeFloat, &[bits]) => Some(scalar(Scalar::float(bits), bits, raw)?),
            (Op::TypeVector | Op::TypeMatrix, &[part, count]) => self.numeric_type(raw, part, count)?,
            (Op::TypeArray, &[element, len]) => self.array_type(raw, id, element, Some(len))?,
            (Op::TypeRuntimeArray, &[element]) => self.array_type(raw, id, element, None)?,
            (Op::TypeStruct, members) => Some(self.struct_type(raw, id, members)?),
            (Op::TypePointer, &[class, pointee]) => return self.pointer_type(raw, id, StorageClass(class), pointee),
            (Op::TypeImage, _) => Some(self.image_type(raw)?),
            (Op::TypeSampler, []) => Some(self.module.types.intern(Type::Sampler)),
            (Op::TypeSampledImage, &[image]) => Some(self.sampled_image_type(raw, image)?),
            _ => None,
        };
        let ty = known.map_or_else(|| self.foreign_type(raw, id, operands), Ok)?;
        self.tables.ids.define(id, Def::Shared(ty.into()), raw)
    }

    fn numeric_type(&self, raw: &Raw<'_>, part: u32, count: u32) -> Result<Option<TypeId>> {
        let part = self.tables.ids.ty(part, raw)?;
        let is_foreign = matches!(self.module.types.get(part), Type::Foreign(_));
        let fits = if raw.op == Op::TypeVector { part.is_scalar() } else { part.is_vector() && part.is_float() };
        ensure!(fits || is_foreign, raw.span(), "{} cannot be made of this type", raw.op);
        let is_long = raw.op == Op::TypeVector && count > 4;
        ensure!(matches!(count, 2..=4) || is_long, raw.span(), "{} cannot have {count} parts", raw.op);
        let scalar = part.scalar().filter(|_| !is_long);
        Ok(scalar
            .map(|scalar| if part.is_scalar() { scalar.vector(count) } else { scalar.matrix(count, part.lanes()) }))
    }

    fn array_type(&mut self, raw: &Raw<'_>, id: u32, element: u32, len: Option<u32>) -> Result<Option<TypeId>> {
        let element = self.data_type(element, raw)?;
        let mut len = len.map(|len| self.tables.ids.constant(len, raw)).transpose()?;
        if let Some(len) = &mut len {
            let consts = &mut self.module.consts;
            let ty = consts.type_of(*len);
            ensure!(ty.is_scalar() && ty.is_int(), raw.span(), "an array's length must be an integer");
            if !consts.is_spec(*len) {
                let known = consts.as_u32(*len).filter(|&len| len > 0 && len <= i32::MAX as u32);
                let Some(known) = known else { bail!(raw.span(), "an array's length must be from 1 to 2^31 - 1") };
                // One spelling, so that equal arrays are one type.
                *len = consts.u32(known);
            }
        }
        let decorations = self.decorations(id, &mut [])?;
        if decorations.iter().any(|(kind, _)| !matches!(kind, Decoration::ArrayStride | Decoration::RelaxedPrecision)) {
            return Ok(None);
        }
        let stride = decorations.get(Decoration::ArrayStride).unwrap_or(0);
        Ok(Some(self.module.types.intern(Type::Array { element, len, stride })))
    }

    fn struct_type(&mut self, raw: &Raw<'_>, id: u32, member_types: &[u32]) -> Result<TypeId> {
        let mut members = Vec::with_capacity(member_types.len());
        for &ty in member_types {
            members.push(Member {
                name: Symbol::NONE,
                ty: self.data_type(ty, raw)?,
                decorations: Decorations::default(),
            });
        }
        let decorations = self.decorations(id, &mut members)?;
        Ok(self.module.types.add_struct(Struct { name: self.tables.ids.slot(id).name, decorations, members }))
    }

    fn pointer_type(&mut self, raw: &Raw<'_>, id: u32, class: StorageClass, pointee: u32) -> Result<()> {
        let pointee = self.tables.ids.ty(pointee, raw)?;
        let stride = self.operand_of(id, Decoration::ArrayStride)?.unwrap_or(0);
        let pointer = Type::Pointer { class, pointee, stride };
        if let Def::Forward(ty) = self.tables.ids.def(id) {
            let fits = class == StorageClass::PhysicalStorageBuffer && self.module.types.as_struct(pointee).is_some();
            ensure!(fits, raw.span(), "a forward pointer must be a buffer pointer to a struct");
            self.module.types.define(ty, pointer);
            self.tables.ids.slot_mut(id, raw)?.def = Def::Shared(ty.into());
            return Ok(());
        }
        let ty = self.module.types.intern(pointer);
        self.tables.ids.define(id, Def::Shared(ty.into()), raw)
    }

    fn image_type(&mut self, raw: &Raw<'_>) -> Result<TypeId> {
        let [_, component, dim, depth, arrayed, multisampled, sampled, format] = raw.exactly()?;
        let component = self.tables.ids.ty(component, raw)?;
        let Some(scalar) = component.scalar().filter(|_| component.is_scalar() && !component.is_bool()) else {
            bail!(raw.span(), "an image's components must be integers or floats");
        };
        let (dim, format) = (Dim(dim), ImageFormat(format));
        let in_range = dim.info().is_some() && format.info().is_some() && depth <= 2 && arrayed | multisampled <= 1;
        ensure!(in_range, raw.span(), "an operand of OpTypeImage is out of range");
        ensure!(matches!(sampled, 1 | 2), raw.span(), "an image must be either sampled or a storage image");
        let (depth, arrayed, multisampled, storage) = (depth as u8, arrayed == 1, multisampled == 1, sampled == 2);
        let exists = match dim {
            Dim::Dim1D | Dim::Cube => !multisampled,
            Dim::Dim3D | Dim::Rect | Dim::Buffer => !multisampled && !arrayed,
            Dim::SubpassData => storage && !arrayed,
            _ => true,
        };
        ensure!(exists, raw.span(), "an image of this shape cannot be arrayed, multisampled or sampled like this");
        let image = ImageType { scalar, dim, depth, arrayed, multisampled, storage, format };
        Ok(self.module.types.intern(Type::Image(image)))
    }

    fn sampled_image_type(&mut self, raw: &Raw<'_>, image: u32) -> Result<TypeId> {
        let image = self.tables.ids.ty(image, raw)?;
        let is_texture = matches!(self.module.types.get(image), Type::Image(image) if !image.storage);
        ensure!(is_texture, raw.span(), "OpTypeSampledImage needs an image type that can be sampled");
        Ok(self.module.types.intern(Type::SampledImage(image)))
    }

    fn foreign_type(&mut self, raw: &Raw<'_>, id: u32, operands: &[u32]) -> Result<TypeId> {
        let args = self.operands(raw, raw.op, operands)?;
        let decorations = self.decorations(id, &mut [])?;
        Ok(self.module.types.add_foreign(Foreign { op: raw.op, args, decorations }))
    }

    fn read_constant(&mut self, raw: &Raw<'_>) -> Result<()> {
        let ([ty, id], operands) = raw.split()?;
        let ty = self.data_type(ty, raw)?;
        let is_foreign = matches!(self.module.types.get(ty), Type::Foreign(_));
        let value = match raw.op {
            Op::Undef => self.module.consts.undef(ty),
            Op::ConstantNull => self.module.consts.zero(ty),
            Op::SpecConstantOp => self.spec_operation(raw, ty, id)?,
            _ if is_foreign => self.foreign_constant(raw, ty, id, operands)?,
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => self.module.consts.scalar(ty, scalar_bits(raw, ty)?),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                self.with_identity(id, ty, Const::Spec(scalar_bits(raw, ty)?))?
            }
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite(raw, ty, id, operands)?,
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                match self.module.part_count(ty).filter(|&count| count <= MAX_REPLICATED) {
                    Some(count) => self.composite(raw, ty, id, &operands.repeat(count as usize))?,
                    None => self.foreign_constant(raw, ty, id, operands)?,
                }
            }
            _ => self.foreign_constant(raw, ty, id, operands)?,
        };
        self.tables.ids.define(id, Def::Shared(value), raw)
    }

    fn with_identity(&mut self, id: u32, ty: TypeId, constant: Const<'_>) -> Result<Value> {
        let mut decorations = self.decorations(id, &mut [])?;
        decorations.retain(|kind| !matches!(kind, Decoration::BuiltIn | Decoration::CounterBuffer));
        Ok(self.module.consts.add_spec(ty, constant, SpecInfo { name: self.tables.ids.slot(id).name, decorations }))
    }

    fn foreign_constant(&mut self, raw: &Raw<'_>, ty: TypeId, id: u32, operands: &[u32]) -> Result<Value> {
        let args = self.operands(raw, raw.op, operands)?;
        self.with_identity(id, ty, Const::Foreign(raw.op, &args))
    }

    fn composite(&mut self, raw: &Raw<'_>, ty: TypeId, id: u32, parts: &[u32]) -> Result<Value> {
        let mut values = Args::new();
        for &part in parts {
            values.push(self.tables.ids.constant(part, raw)?);
        }
        verify::constant(self.module, ty, Const::Composite(&values), raw.span())?;
        let value = match values.iter().any(|&part| self.module.consts.is_spec(part)) {
            true => self.with_identity(id, ty, Const::SpecComposite(&values))?,
            false => self.module.consts.composite(ty, &values),
        };
        if self.operand_of(id, Decoration::BuiltIn)? == Some(BuiltIn::WorkgroupSize.0) {
            self.tables.workgroup_size = Some((value, raw.span()));
        }
        Ok(value)
    }

    fn spec_operation(&mut self, raw: &Raw<'_>, ty: TypeId, id: u32) -> Result<Value> {
        let ([_, _, opcode], operands) = raw.split()?;
        let is_allowed = |op: &Op| {
            let computes = *op >= Op::VectorShuffle && *op <= Op::Not && op.effect() <= Effect::Guarded;
            computes && !(Op::SampledImage..=Op::ImageQuerySamples).contains(op)
                || *op == Op::CooperativeMatrixLengthKHR
        };
        let Some(op) = u16::try_from(opcode).ok().and_then(Op::from_opcode).filter(is_allowed) else {
            bail!(raw.span(), "opcode {opcode} cannot be used in OpSpecConstantOp");
        };
        let mut args = self.operands(raw, op, operands)?;
        super::code::settle_undefined_lanes(op, &mut args, &self.module.consts);
        verify::constant(self.module, ty, Const::SpecOp(op, &args), raw.span())?;
        self.with_identity(id, ty, Const::SpecOp(op, &args))
    }

    fn read_global(&mut self, raw: &Raw<'_>) -> Result<()> {
        let ([pointer, id, class], mut rest) = raw.split()?;
        let (pointer, class) = (self.tables.ids.ty(pointer, raw)?, StorageClass(class));
        let ty = match (raw.op, self.module.types.get(pointer)) {
            (Op::Variable, Type::Pointer { class: own, pointee, .. }) if own == class && pointee != TypeId::VOID => {
                pointee
            }
            (Op::UntypedVariableKHR, Type::Foreign(_)) => {
                rest.split_off_first().map_or(Ok(TypeId::VOID), |&data| self.data_type(data, raw))?
            }
            _ => bail!(raw.span(), "a variable's type must be a pointer of its storage class"),
        };
        let is_global = class.info().is_some()
            && !matches!(class, StorageClass::Function | StorageClass::PhysicalStorageBuffer | StorageClass::Image);
        ensure!(is_global, raw.span(), "a global variable cannot have storage class {class}");
        let init = match *rest {
            [] => None,
            [init] => Some(self.tables.ids.operand(init, raw)?),
            _ => return Err(raw.too_long()),
        };
        let (name, decorations, span) = (self.tables.ids.slot(id).name, self.decorations(id, &mut [])?, raw.span());
        let global = Global { name, class, ty, pointer, init, decorations, span, note: None, removed: false };
        let global = self.module.push_global(global);
        self.tables.ids.define(id, Def::Shared(global.into()), raw)
    }
}

fn scalar(found: Option<Scalar>, bits: u32, raw: &Raw<'_>) -> Result<TypeId> {
    let Some(scalar) = found else { bail!(raw.span(), "{} cannot have {bits} bits", raw.op) };
    Ok(scalar.ty())
}

/// The value of a scalar constant, or the default of a scalar specialization constant.
fn scalar_bits(raw: &Raw<'_>, ty: TypeId) -> Result<u64> {
    let scalar = ty.scalar().filter(|_| ty.is_scalar());
    let bits = match (raw.op, scalar.map(Scalar::bits), &raw.words[2..]) {
        (Op::ConstantTrue | Op::SpecConstantTrue, Some(1), []) => 1,
        (Op::ConstantFalse | Op::SpecConstantFalse, Some(1), []) => 0,
        (Op::Constant | Op::SpecConstant, Some(8..=32), &[word]) => word.into(),
        (Op::Constant | Op::SpecConstant, Some(64), &[low, high]) => u64::from(high) << 32 | u64::from(low),
        _ => bail!(raw.span(), "{} does not fit its type", raw.op),
    };
    Ok(bits & scalar.map_or(0, Scalar::mask))
}
