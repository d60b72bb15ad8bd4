//! A module: everything that one shader consists of.

use crate::builder::Buffers;
use crate::types::index_by;
use crate::{
    Args, Body, Capability, Constants, Decoration, Decorations, ExecutionMode, ExecutionModel, Flags, FuncId, GlobalId,
    HostNote, InstId, Op, OpSet, Result, Span, StorageClass, Strings, Symbol, Type, TypeId, Types, Value, bail,
};
use std::ops::{Index, IndexMut};

/// A version of SPIR-V, by its minor number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8);

/// Whose rules a module follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Environment {
    /// Vulkan's: descriptor sets, separate samplers, push constants.
    #[default]
    Vulkan,
    /// OpenGL's: loose uniforms, atomic counters, and a binding space for each kind of resource.
    OpenGl,
}

/// A variable outside functions. As an operand it is the pointer to its contents.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its name. A block without an instance name has none.
    pub name: Symbol,
    /// Where it lives.
    pub class: StorageClass,
    /// What it holds. [`Module::retype_global`] changes it.
    pub ty: TypeId,
    /// The type of the pointer to it.
    pub pointer: TypeId,
    /// Its initializer, a constant.
    pub init: Option<Value>,
    /// Its decorations, precision included.
    pub decorations: Decorations,
    /// Where it was declared.
    pub span: Span,
    /// What passes have done to it that the host must know. [`Module::note`] makes one.
    pub note: Option<Box<HostNote>>,
    /// Whether a pass has removed it, leaving its id unused.
    pub removed: bool,
}

/// A function. Only those that an entry point reaches matter ([`Module::call_order`]).
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub name: Symbol,
    /// The type that it returns.
    pub result: TypeId,
    /// SPIR-V's `FunctionControl`.
    pub control: u32,
    /// Its decorations, such as the precision of its result.
    pub decorations: Decorations,
    /// Where it was declared.
    pub span: Span,
    /// Its parameters and code.
    pub body: Body,
}

impl Function {
    /// The bit of [`Function::control`] that asks for inlining.
    pub const INLINE: u32 = 1;
    /// The bit of [`Function::control`] that asks for none.
    pub const DONT_INLINE: u32 = 2;
}

/// An execution mode with its operands, which are literals or constants.
#[derive(Clone, Debug)]
pub struct ModeSetting {
    /// Which mode.
    pub mode: ExecutionMode,
    /// Its operands.
    pub args: Args,
}

/// A stage that the module offers.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// Its name.
    pub name: Symbol,
    /// Its stage.
    pub model: ExecutionModel,
    /// Its function, which takes and returns nothing.
    pub function: FuncId,
    /// Globals that belong to it even if its code does not use them. Those that the code uses need not be listed.
    pub interface: Vec<GlobalId>,
    /// Its execution modes, apart from the workgroup size.
    pub modes: Vec<ModeSetting>,
    /// The workgroup size, as 32-bit integer constants that may be specializable.
    pub workgroup_size: Option<[Value; 3]>,
    /// How many views it draws at once. OpenGL declares that in the shader, and Vulkan in the pipeline.
    pub views: Option<u32>,
}

impl EntryPoint {
    /// One without interface and modes.
    pub fn new(name: Symbol, model: ExecutionModel, function: FuncId) -> EntryPoint {
        EntryPoint {
            name,
            model,
            function,
            interface: Vec::new(),
            modes: Vec::new(),
            workgroup_size: None,
            views: None,
        }
    }

    /// The usual file extension of its stage.
    pub fn extension(&self) -> &'static str {
        use ExecutionModel as Model;
        match self.model {
            Model::Vertex => "vert",
            Model::TessellationControl => "tesc",
            Model::TessellationEvaluation => "tese",
            Model::Geometry => "geom",
            Model::Fragment => "frag",
            Model::TaskNV | Model::TaskEXT => "task",
            Model::MeshNV | Model::MeshEXT => "mesh",
            Model::RayGenerationKHR => "rgen",
            Model::IntersectionKHR => "rint",
            Model::AnyHitKHR => "rahit",
            Model::ClosestHitKHR => "rchit",
            Model::MissKHR => "rmiss",
            Model::CallableKHR => "rcall",
            _ => "comp",
        }
    }

    /// Whether its stage runs in workgroups, and so has a workgroup size.
    pub fn has_workgroups(&self) -> bool {
        use ExecutionModel as Model;
        matches!(self.model, Model::GLCompute | Model::TaskNV | Model::MeshNV | Model::TaskEXT | Model::MeshEXT)
    }

    /// The operands of a mode, if it is set.
    pub fn mode(&self, mode: ExecutionMode) -> Option<&[Value]> {
        self.modes.iter().find(|setting| setting.mode == mode).map(|setting| &setting.args[..])
    }

    /// Sets or replaces a mode.
    pub fn set_mode(&mut self, mode: ExecutionMode, args: &[Value]) {
        self.modes.retain(|setting| setting.mode != mode);
        self.modes.push(ModeSetting { mode, args: args.into() });
    }
}

/// Says which source line the spans from `start` to the next mark came from. Line 0 means none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineMark {
    /// The first span that it covers.
    pub start: Span,
    /// The source file's name.
    pub file: Symbol,
    /// The line, from 1.
    pub line: u32,
    /// The column, or 0.
    pub column: u32,
}

/// One shader, or several that share declarations. Index it with a [`GlobalId`], [`FuncId`] or [`Symbol`].
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The version of SPIR-V that it would be written as.
    pub version: Version,
    /// Whose rules it follows.
    pub environment: Environment,
    /// The capabilities that it declares. Front ends and passes may leave out those that its contents imply.
    pub capabilities: Vec<Capability>,
    /// The SPIR-V extensions that it declares, with the same freedom.
    pub extensions: Vec<Symbol>,
    /// Whether it has buffer pointers: the addressing model is `PhysicalStorageBuffer64`, not `Logical`.
    pub physical_addressing: bool,
    /// Whether the memory model is `Vulkan`, not `GLSL450`.
    pub vulkan_memory_model: bool,
    /// Why source text that other targets can hold cannot be written as SPIR-V of that version.
    pub unfit_for_spirv: Option<crate::Error>,
    /// Why no other target can hold it. Their passes do not expect what this stands for.
    pub only_for_spirv: Option<crate::Error>,
    /// Its stages.
    pub entry_points: Vec<EntryPoint>,
    /// Its types.
    pub types: Types,
    /// Its constants.
    pub consts: Constants,
    /// Its strings.
    pub strings: Strings,
    /// The source lines that the input named, in the order of their spans.
    pub lines: Vec<LineMark>,
    /// What else the input said about its source.
    pub debug: crate::debug::DebugInfo,
    /// The interface names (of variables, blocks and members) that a target could not keep: old, then new.
    pub renamed: Vec<(Symbol, Symbol)>,
    /// The members, by their structs and indices, that source text declared as booleans and a buffer holds as integers.
    pub stored_bools: Vec<(crate::StructId, u32)>,
    globals: Vec<Global>,
    functions: Vec<Function>,
    pub(crate) inst_decorations: Vec<Decorations>,
    pub(crate) buffers: Buffers,
}

index_by!(Module, globals: GlobalId => Global);
index_by!(Module, functions: FuncId => Function);

impl Index<Symbol> for Module {
    type Output = str;

    #[inline]
    fn index(&self, symbol: Symbol) -> &str {
        &self.strings[symbol]
    }
}

impl Module {
    /// Empties it, keeping its buffers for the next shader.
    pub fn clear(&mut self) {
        self.version = Version::default();
        self.environment = Environment::default();
        self.capabilities.clear();
        self.extensions.clear();
        self.physical_addressing = false;
        self.vulkan_memory_model = false;
        self.unfit_for_spirv = None;
        self.only_for_spirv = None;
        self.entry_points.clear();
        self.types.clear();
        self.consts.clear();
        self.strings.clear();
        self.lines.clear();
        self.debug.clear();
        self.renamed.clear();
        self.stored_bools.clear();
        self.globals.clear();
        self.inst_decorations.clear();
        self.functions.iter_mut().for_each(|function| self.buffers.recycle(std::mem::take(&mut function.body)));
        self.functions.clear();
    }

    /// Makes it a copy of another, keeping its buffers.
    #[inline(never)]
    pub fn copy_from(&mut self, other: &Module) {
        self.take_from(other.clone());
    }

    /// Gives it the contents of another, keeping its buffers.
    pub fn take_from(&mut self, other: Module) {
        self.clear();
        *self = Module { buffers: std::mem::take(&mut self.buffers), ..other };
    }

    /// Declares a capability, unless it is declared.
    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// Notes that it has something which only SPIR-V output can hold.
    #[cold]
    pub fn require_spirv(&mut self, span: Span, what: &str) {
        let error = || crate::Error::new(span, format_args!("only SPIR-V output can express {what}"));
        self.only_for_spirv.get_or_insert_with(error);
    }

    /// Whether the declared capabilities let a scalar be more than loaded, stored and converted.
    pub fn can_compute_with(&self, scalar: crate::Scalar) -> bool {
        let needed = match (scalar.bits(), scalar.is_float()) {
            (16, true) => Capability::Float16,
            (16, false) => Capability::Int16,
            (8, _) => Capability::Int8,
            _ => return true,
        };
        self.capabilities.contains(&needed)
    }

    /// Declares a SPIR-V extension, unless it is declared.
    pub fn require_extension(&mut self, name: &str) {
        if !self.extensions.iter().any(|&each| self[each] == *name) {
            let symbol = self.strings.add(name);
            self.extensions.push(symbol);
        }
    }

    /// A new global variable.
    pub fn add_global(&mut self, name: Symbol, class: StorageClass, ty: TypeId, decorations: Decorations) -> GlobalId {
        let pointer = self.types.pointer(class, ty);
        self.push_global(Global {
            name,
            class,
            ty,
            pointer,
            init: None,
            decorations,
            span: Span::NONE,
            note: None,
            removed: false,
        })
    }

    /// A new global variable, described in full.
    #[inline]
    pub fn push_global(&mut self, global: Global) -> GlobalId {
        self.globals.push(global);
        GlobalId(self.globals.len() as u32 - 1)
    }

    /// Changes where a global lives or what it holds. The caller then rewrites its uses.
    pub fn retype_global(&mut self, id: GlobalId, class: StorageClass, ty: TypeId) {
        let pointer = self.types.pointer(class, ty);
        let global = &mut self[id];
        (global.class, global.ty, global.pointer) = (class, ty, pointer);
    }

    /// Removes a global that no code uses any longer.
    pub fn remove_global(&mut self, id: GlobalId) {
        self[id].removed = true;
        self.entry_points.iter_mut().for_each(|entry| entry.interface.retain(|&each| each != id));
    }

    /// The globals, in order of declaration.
    #[inline]
    pub fn globals(&self) -> impl Iterator<Item = (GlobalId, &Global)> + Clone {
        (0..).map(GlobalId).zip(&self.globals).filter(|(_, global)| !global.removed)
    }

    /// One more than the greatest [`GlobalId`].
    pub fn global_bound(&self) -> usize {
        self.globals.len()
    }

    /// A new function, whose body a [`crate::Builder`] then makes.
    pub fn add_function(&mut self, name: Symbol, result: TypeId) -> FuncId {
        let (decorations, body) = Default::default();
        self.functions.push(Function { name, result, control: 0, decorations, span: Span::NONE, body });
        FuncId(self.functions.len() as u32 - 1)
    }

    /// The functions that have a body.
    #[inline]
    pub fn functions(&self) -> impl Iterator<Item = (FuncId, &Function)> + Clone {
        (0..).map(FuncId).zip(&self.functions).filter(|(_, function)| !function.body.is_empty())
    }

    /// One more than the greatest [`FuncId`].
    pub fn function_bound(&self) -> usize {
        self.functions.len()
    }

    /// Takes a function's body out, to read it while the module changes.
    pub fn take_body(&mut self, function: FuncId) -> Body {
        std::mem::take(&mut self[function].body)
    }

    /// Keeps the memory of a body that is no longer needed, for the next one.
    pub fn recycle(&mut self, body: Body) {
        self.buffers.recycle(body);
    }

    /// The functions that the entry points reach, each after all that it calls. Recursion is an error.
    pub fn call_order(&self) -> Result<Vec<FuncId>> {
        if let [entry] = &self.entry_points[..]
            && !self[entry.function].body.has_operand(|operand| operand.as_function().is_some())
        {
            return Ok(vec![entry.function]);
        }
        self.call_order_from(self.entry_points.iter().map(|entry| entry.function))
    }

    /// [`Module::call_order`], from other roots.
    pub fn call_order_from(&self, roots: impl Iterator<Item = FuncId>) -> Result<Vec<FuncId>> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            Unseen,
            Open,
            Done,
        }
        let mut visits: Vec<Visit> = vec![Visit::Unseen; self.functions.len()];
        let mut stack: Vec<(FuncId, usize)> = roots.map(|root| (root, 0)).collect();
        stack.reverse();
        let mut order = Vec::with_capacity(self.functions.len());
        while let Some((function, from)) = stack.pop() {
            if visits[function.index()] == Visit::Done {
                continue;
            }
            visits[function.index()] = Visit::Open;
            let pool = &self[function].body.pool[from..];
            let at = pool.iter().position(|operand| operand.as_function().is_some());
            let next = at.and_then(|at| Some((at, pool[at].as_function()?)));
            let Some((at, callee)) = next else {
                visits[function.index()] = Visit::Done;
                order.push(function);
                continue;
            };
            if visits[callee.index()] == Visit::Open {
                bail!(self[callee].span, "function `{}` calls itself, which shaders cannot", &self[self[callee].name]);
            }
            stack.extend([(function, from + at + 1), (callee, 0)]);
        }
        Ok(order)
    }

    /// The type of an operand of `body`, or void if it has none.
    #[inline]
    pub fn type_of(&self, body: &Body, value: Value) -> TypeId {
        debug_assert!(value.as_inst().is_none_or(|id| id.index() < body.len()));
        if let Some(stored) = body.insts.get(value.inst_place()) {
            return stored.ty;
        }
        self.globals.get(value.global_place()).map_or_else(|| self.consts.type_of(value), |global| global.pointer)
    }

    /// The further decorations of an instruction that has [`Flags::DECORATED`].
    pub fn decorations_of(&self, body: &Body, id: InstId) -> Option<&Decorations> {
        let is_decorated = body.insts[id.index()].flags.contains(Flags::DECORATED);
        is_decorated.then(|| &self.inst_decorations[body.sides[id.index()].link as usize])
    }

    /// The array of a known length, without a layout.
    pub fn array(&mut self, element: TypeId, len: u32) -> TypeId {
        let len = Some(self.consts.u32(len));
        self.types.intern(Type::Array { element, len, stride: 0 })
    }

    /// The number of a composite's lanes, columns, elements or members, if it is known.
    #[inline]
    pub fn part_count(&self, ty: TypeId) -> Option<u32> {
        match self.types.get(ty) {
            Type::Numeric if ty.is_matrix() => Some(ty.columns()),
            Type::Numeric if ty.is_vector() => Some(ty.lanes()),
            Type::Array { len, .. } => self.consts.as_u32(len?),
            Type::Struct(id) => Some(self.types[id].members.len() as u32),
            _ => None,
        }
    }

    /// Whether values of a type can be kept in a local variable or a `Param`, unlike handles and logical pointers.
    pub fn is_storable(&self, ty: TypeId) -> bool {
        match self.types.get(self.types.innermost(ty)) {
            Type::Numeric => true,
            Type::Struct(id) => self.types[id].members.iter().all(|member| self.is_storable(member.ty)),
            Type::Pointer { class, .. } => class == StorageClass::PhysicalStorageBuffer,
            Type::Foreign(id) => {
                use Op::*;
                let op = self.types[id].op;
                matches!(op, TypeFloat | TypeVector | TypeMatrix | TypeArray | TypeVectorIdEXT)
                    || matches!(
                        op,
                        TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV | TypeTensorLayoutNV | TypeTensorViewNV
                    )
            }
            _ => false,
        }
    }

    /// Whether a global is a storage buffer, in either of SPIR-V's spellings.
    pub fn is_storage_buffer(&self, global: &Global) -> bool {
        let block = || self.types.as_struct(self.types.innermost(global.ty));
        global.class == StorageClass::StorageBuffer
            || global.class == StorageClass::Uniform
                && block().is_some_and(|block| block.decorations.has(Decoration::BufferBlock))
    }

    /// Whether a global is a storage image, or an array of them.
    pub fn is_storage_image(&self, global: &Global) -> bool {
        self.types.as_image(self.types.innermost(global.ty)).is_some_and(|image| image.storage)
    }

    /// The source line of a span, if the input named one.
    pub fn line_of(&self, span: Span) -> Option<LineMark> {
        let after = self.lines.partition_point(|mark| mark.start <= span);
        self.lines[..after].last().copied().filter(|mark| mark.line != 0 && span != Span::NONE)
    }

    /// Whether any function uses a global.
    pub fn mentions(&self, id: GlobalId) -> bool {
        self.functions.iter().any(|function| function.body.has_operand(|operand| operand == id.into()))
    }

    /// Whether any function has this operation.
    pub fn has(&self, op: Op) -> bool {
        self.functions.iter().any(|function| function.body.has(op))
    }

    /// Whether any function has one of these operations.
    pub fn has_any(&self, ops: &OpSet) -> bool {
        self.functions.iter().any(|function| function.body.has_any(ops))
    }

    /// Whether any function has an operation that `test` accepts: a quick way to skip a pass.
    #[inline]
    pub fn has_op(&self, test: impl Fn(Op) -> bool) -> bool {
        self.functions.iter().any(|function| function.body.has_op(&test))
    }
}
