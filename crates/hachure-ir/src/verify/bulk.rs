//! Caps on types that share their parts. A struct can hold another twice, so a short module could describe a type that
//! takes ages to walk, and then use it over and over.

use crate::{Body, Module, Op, Result, Span, StorageClass, Type, TypeId, Value, ValueKind, ensure};

/// SPIR-V's own limit on the nesting of structs, which here counts arrays too.
const MAX_DEPTH: u32 = 255;
const MAX_WEIGHT: u32 = 1 << 18;
/// The most that the weights of all variables and of all values that are handled whole may add up to.
const MAX_LOAD: u64 = 1 << 24;
/// Up to this weight a use costs about as much as any instruction, and is not counted.
const LIGHT: u32 = 64;

#[derive(Clone, Copy, Debug, Default)]
struct Size {
    depth: u32,
    /// How many types a walk over it visits.
    weight: u32,
}

/// Measures the types of one module, and how much they are used.
#[derive(Debug, Default)]
pub struct Bulk {
    sizes: Vec<Size>,
    heaviest: u32,
    load: u64,
}

impl Bulk {
    /// Starts on another module.
    pub fn clear(&mut self) {
        self.sizes.clear();
        (self.heaviest, self.load) = (0, 0);
    }

    /// Checks a whole module.
    pub fn check(&mut self, module: &Module) -> Result<()> {
        self.clear();
        self.add_types(module, Span::NONE)?;
        self.add_globals(module)?;
        module.functions().try_for_each(|(_, function)| self.add_code(module, &function.body))
    }

    /// Measures the types that are new since the last call.
    #[inline]
    pub fn add_types(&mut self, module: &Module, span: Span) -> Result<()> {
        let new = TypeId::VOID.index() + 1 + self.sizes.len()..module.types.bound();
        if new.is_empty() { Ok(()) } else { self.add_new_types(module, new, span) }
    }

    fn add_new_types(&mut self, module: &Module, new: std::ops::Range<usize>, span: Span) -> Result<()> {
        for index in new {
            let size = self.measure(module, TypeId(index as u32));
            ensure!(size.depth <= MAX_DEPTH, span, "a type nests deeper than {MAX_DEPTH} levels");
            ensure!(size.weight <= MAX_WEIGHT, span, "a type has over {MAX_WEIGHT} members in all");
            self.heaviest = self.heaviest.max(size.weight);
            self.sizes.push(size);
        }
        Ok(())
    }

    /// Counts the global variables.
    pub fn add_globals(&mut self, module: &Module) -> Result<()> {
        if self.heaviest <= LIGHT {
            return Ok(());
        }
        module.globals().try_for_each(|(_, global)| self.add_use(global.ty, global.span))
    }

    /// Counts the variables of a function, and the values that it handles whole.
    pub fn add_code(&mut self, module: &Module, body: &Body) -> Result<()> {
        if self.heaviest <= LIGHT {
            return Ok(());
        }
        for inst in body.iter().filter(|inst| !inst.op.is_access_chain() && inst.op != Op::ArrayLength) {
            let wholes = if inst.op == Op::CompositeExtract { &[] } else { inst.args };
            let mut types = wholes.iter().map(|&arg| module.type_of(body, arg)).chain([inst.ty]);
            types.try_for_each(|ty| self.add_use(ty, body.span(inst.id)))?;
        }
        Ok(())
    }

    fn add_use(&mut self, ty: TypeId, span: Span) -> Result<()> {
        self.load += u64::from(self.size(ty).weight.saturating_sub(LIGHT));
        ensure!(self.load <= MAX_LOAD, span, "the variables and copies of large types have over {MAX_LOAD} members");
        Ok(())
    }

    fn size(&self, ty: TypeId) -> Size {
        let index = ty.index().checked_sub(TypeId::VOID.index() + 1);
        index.and_then(|index| self.sizes.get(index)).copied().unwrap_or_default()
    }

    fn measure(&self, module: &Module, ty: TypeId) -> Size {
        let with = |whole: Size, part| {
            let part = self.size(part);
            Size { depth: whole.depth.max(part.depth + 1), weight: whole.weight.saturating_add(part.weight.max(1)) }
        };
        let bare = Size { depth: 1, weight: 1 };
        match module.types.get(ty) {
            // A walk stops at a buffer pointer to a struct, which may lead back to it.
            Type::Pointer { class: StorageClass::PhysicalStorageBuffer, pointee, .. }
                if module.types.as_struct(pointee).is_some() =>
            {
                bare
            }
            // A pointer to the deepest type is allowed.
            Type::Pointer { pointee, .. } if module.types.as_pointer(pointee).is_none() => self.size(pointee),
            Type::Pointer { pointee: part, .. } | Type::Array { element: part, .. } => with(bare, part),
            Type::Struct(id) => module.types[id].members.iter().map(|member| member.ty).fold(bare, with),
            Type::Foreign(id) => {
                let part = |arg: &Value| match arg.kind() {
                    ValueKind::Type(part) => part,
                    _ => module.consts.type_of(*arg),
                };
                module.types[id].args.iter().map(part).fold(bare, with)
            }
            _ => bare,
        }
    }
}
