//! Random programs that record the path they take, to catch miscompiles.
//!
//! A program mixes a number into a running hash in every region it enters, along with many of the values it computes,
//! and outputs the hash. It ends, has no undefined behaviour and keeps its floats small integers, so every correct
//! compiler and driver gives the same bits.
//!
//! ```
//! use hachure_oracle::generate;
//!
//! let module = generate::compute(7, 40);
//! let hashes = generate::outputs(&module, &[0, 1, 2])?;
//! assert_eq!(hashes.len(), 3);
//! # Ok::<(), hachure_ir::Error>(())
//! ```

mod expression;
mod statement;
#[cfg(test)]
mod tests;

use crate::eval::{Datum, Evaluator};
use hachure_ir::{
    Builder, BuiltIn, Capability, Decoration, Decorations, EntryPoint, ExecutionMode, ExecutionModel, FuncId, GlobalId,
    Member, Mode, Module, Op, Result, Scalar, Span, StorageClass, Struct, Type, TypeId, Value, Version, bail,
};
use statement::Target;

/// A compute shader of about `size` statements, each some 330 bytes of SPIR-V, with a workgroup of one.
///
/// Invocation `i` reads word `i` of the storage buffer at set 0, binding 0, and writes word `i` of that at binding 1.
pub fn compute(seed: u64, size: u32) -> Module {
    generate(ExecutionModel::GLCompute, seed, size)
}

/// A fragment shader like [`compute`]. Its input is `x + 4096 * y`, and its colour the hash's bytes, from 0 to 255.
pub fn fragment(seed: u64, size: u32) -> Module {
    generate(ExecutionModel::Fragment, seed, size)
}

/// What a module with the interface of [`compute`] writes for some inputs, according to the reference evaluator.
pub fn outputs(module: &Module, inputs: &[u32]) -> Result<Vec<u32>> {
    let find = |kind, operand| module.globals().find(|(_, global)| global.decorations.get(kind) == Some(operand));
    let (Some((id, _)), Some((input, _)), Some((output, _))) = (
        find(Decoration::BuiltIn, BuiltIn::GlobalInvocationId.0),
        find(Decoration::Binding, 0),
        find(Decoration::Binding, 1),
    ) else {
        bail!(Span::NONE, "the module has lost its interface");
    };
    let run = |&word: &u32| {
        let mut evaluator = Evaluator::new(module);
        evaluator.set(id, Datum::of([0u32; 3]));
        evaluator.set(input, Datum::of([Datum::of([word])]));
        evaluator.set(output, Datum::of([Datum::of([Datum::Undefined])]));
        evaluator.run()?;
        let Some(words) = evaluator.get(output).scalars() else { bail!(Span::NONE, "the output is undefined") };
        Ok(words[0] as u32)
    };
    inputs.iter().map(run).collect()
}

/// SplitMix64 (Steele, Lea and Flood, 2014).
struct Random(u64);

impl Random {
    fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.word() % bound
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }
}

/// A finished function.
#[derive(Clone)]
struct Callee {
    id: FuncId,
    params: Vec<TypeId>,
    /// A bound on the statements that a call runs.
    cost: u32,
    is_called: bool,
}

/// What the functions of one program share.
struct Program {
    random: Random,
    model: ExecutionModel,
    types: Vec<TypeId>,
    hash: Value,
    privates: Vec<Value>,
    /// The built-in input, then the buffers or the colour.
    interface: Vec<GlobalId>,
    callees: Vec<Callee>,
}

/// Makes one function.
struct Generator<'a> {
    b: Builder<'a>,
    program: &'a mut Program,
    /// The type that it returns, or [`None`] for the entry point.
    result: Option<TypeId>,
    /// The values in scope, and the pointers to variables that are initialized.
    values: Vec<Value>,
    /// The constructs that may be left from here.
    targets: Vec<Target>,
    /// Whether returning is ruled out here.
    is_sealed: bool,
    statements_left: u32,
    /// A bound on how often the current region runs in one call.
    trips: u32,
    cost: u32,
}

fn generate(model: ExecutionModel, seed: u64, size: u32) -> Module {
    let mut module = Module::default();
    module.version = Version(if seed.is_multiple_of(2) { 0 } else { 3 });
    module.require(Capability::Shader);
    let mut program = Program::new(&mut module, model, seed);
    let mut left = size;
    while left > 20 {
        let share = (3 + program.random.below(25)).min(left - 15);
        program.helper(&mut module, share);
        left -= share;
    }
    program.main(&mut module, left);
    module
}

fn add_global(
    module: &mut Module,
    name: &str,
    class: StorageClass,
    ty: TypeId,
    with: &[(Decoration, u32)],
) -> GlobalId {
    let decorations = with.iter().fold(Decorations::default(), |all, &(kind, operand)| all.with(kind, &[operand]));
    let name = module.strings.add(name);
    module.add_global(name, class, ty, decorations)
}

fn add_buffer(module: &mut Module, [name, block]: [&str; 2], binding: u32) -> GlobalId {
    let (class, mark) = match module.version {
        Version(0) => (StorageClass::Uniform, Decoration::BufferBlock),
        _ => (StorageClass::StorageBuffer, Decoration::Block),
    };
    let ty = module.types.intern(Type::Array { element: TypeId::U32, len: None, stride: 4 });
    let words = Member {
        name: module.strings.add("words"),
        ty,
        decorations: Decorations::default().with(Decoration::Offset, &[0]),
    };
    let block = Struct {
        name: module.strings.add(block),
        decorations: Decorations::default().with(mark, &[]),
        members: vec![words],
    };
    let ty = module.types.add_struct(block);
    add_global(module, name, class, ty, &[(Decoration::DescriptorSet, 0), (Decoration::Binding, binding)])
}

/// The types of values and variables. The common ones are there several times.
fn add_types(module: &mut Module) -> Vec<TypeId> {
    use Scalar::*;
    let members = [
        ("count", TypeId::U32),
        ("point", TypeId::VEC3),
        ("list", module.array(TypeId::I32, 3)),
        ("flag", TypeId::BOOL),
    ];
    let members =
        members.map(|(name, ty)| Member { name: module.strings.add(name), ty, decorations: Decorations::default() });
    let record = Struct { name: module.strings.add("Record"), members: members.into(), ..Struct::default() };
    let record = module.types.add_struct(record);
    let mut types = [U32, U32, U32, U32, I32, I32, F32, F32, Bool].map(Scalar::ty).to_vec();
    types.extend([
        U32.vector(2),
        U32.vector(4),
        I32.vector(3),
        F32.vector(2),
        F32.vector(3),
        F32.vector(4),
        Bool.vector(3),
    ]);
    types.extend([F32.matrix(2, 2), F32.matrix(3, 2), record]);
    types.extend([(TypeId::U32, 4), (TypeId::VEC2, 3), (record, 2)].map(|(element, len)| module.array(element, len)));
    types
}

impl Program {
    fn new(module: &mut Module, model: ExecutionModel, seed: u64) -> Program {
        let mut built_in = |name, ty, which: BuiltIn| {
            add_global(module, name, StorageClass::Input, ty, &[(Decoration::BuiltIn, which.0)])
        };
        let interface = if model == ExecutionModel::Fragment {
            let position = built_in("gl_FragCoord", TypeId::VEC4, BuiltIn::FragCoord);
            vec![
                position,
                add_global(module, "colour", StorageClass::Output, TypeId::VEC4, &[(Decoration::Location, 0)]),
            ]
        } else {
            let id = built_in("gl_GlobalInvocationID", Scalar::U32.vector(3), BuiltIn::GlobalInvocationId);
            vec![id, add_buffer(module, ["source", "Source"], 0), add_buffer(module, ["sink", "Sink"], 1)]
        };
        let (mut random, types) = (Random(seed), add_types(module));
        let hash = add_global(module, "hash", StorageClass::Private, TypeId::U32, &[]).into();
        let privates = ["first", "second"].map(|name| {
            let ty = random.pick(&types);
            let id = add_global(module, name, StorageClass::Private, ty, &[]);
            module[id].init = Some(expression::constant(module, &mut random, ty));
            id.into()
        });
        Program { random, model, types, hash, privates: privates.into(), interface, callees: Vec::new() }
    }

    fn generator<'a>(&'a mut self, module: &'a mut Module, result: Option<TypeId>, statements: u32) -> Generator<'a> {
        Generator {
            b: Builder::new(module, Mode::Exact),
            values: self.privates.clone(),
            program: self,
            result,
            targets: Vec::new(),
            is_sealed: false,
            statements_left: statements,
            trips: 1,
            cost: 0,
        }
    }

    fn helper(&mut self, module: &mut Module, statements: u32) {
        let result = if self.random.one_in(4) { TypeId::VOID } else { self.random.pick(&self.types) };
        let params: Vec<TypeId> = (0..self.random.below(4))
            .map(|_| {
                let ty = self.random.pick(&self.types);
                if self.random.one_in(3) { module.types.pointer(StorageClass::Function, ty) } else { ty }
            })
            .collect();
        let name = module.strings.add(&format!("helper{}", self.callees.len()));
        let id = module.add_function(name, result);
        let mut generator = self.generator(module, Some(result), statements);
        generator.values.extend(params.iter().map(|&ty| generator.b.param(ty)));
        generator.function_body();
        let Generator { b, cost, .. } = generator;
        b.finish(id);
        self.callees.push(Callee { id, params, cost, is_called: false });
    }

    fn main(&mut self, module: &mut Module, statements: u32) {
        let name = module.strings.add("main");
        let mut entry = EntryPoint::new(name, self.model, module.add_function(name, TypeId::VOID));
        entry.interface.clone_from(&self.interface);
        if self.model == ExecutionModel::Fragment {
            entry.set_mode(ExecutionMode::OriginUpperLeft, &[]);
        } else {
            entry.workgroup_size = Some([module.consts.u32(1); 3]);
        }
        let mut generator = self.generator(module, None, statements);
        let input = generator.read_input();
        generator.values.push(input);
        generator.b.store(generator.program.hash, input);
        for index in (0..generator.program.callees.len()).rev() {
            if !generator.program.callees[index].is_called {
                generator.call(index);
            }
        }
        generator.function_body();
        generator.b.finish(entry.function);
        module.entry_points.push(entry);
    }
}

impl Generator<'_> {
    /// The pointer to this invocation's word of a buffer.
    fn word_of(&mut self, buffer: GlobalId) -> Value {
        let id = self.b.access_at(self.program.interface[0].into(), 0);
        let indices = [self.b.i32(0), self.b.load(id)];
        self.b.access(buffer.into(), &indices)
    }

    fn read_input(&mut self) -> Value {
        if self.program.model == ExecutionModel::GLCompute {
            let word = self.word_of(self.program.interface[1]);
            return self.b.load(word);
        }
        let position = self.b.load(self.program.interface[0].into());
        let pixel = self.b.convert(position, Scalar::U32);
        let [x, y] = [0, 1].map(|lane| self.b.extract(pixel, lane));
        let row = self.b.binary_number(Op::IMul, y, 4096.0);
        self.b.binary(Op::IAdd, x, row)
    }

    fn write_output(&mut self) {
        let hash = self.b.load(self.program.hash);
        if self.program.model == ExecutionModel::GLCompute {
            let word = self.word_of(self.program.interface[2]);
            return self.b.store(word, hash);
        }
        let shifted = [0.0, 8.0, 16.0, 24.0].map(|shift| self.b.binary_number(Op::ShiftRightLogical, hash, shift));
        let shifted = self.b.vector(&shifted);
        let bytes = self.b.binary_number(Op::BitwiseAnd, shifted, 255.0);
        let colour = self.b.convert(bytes, Scalar::F32);
        self.b.store(self.program.interface[1].into(), colour);
    }
}
