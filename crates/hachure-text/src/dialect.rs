//! What a language tells the printer.

use crate::spelling::Spelling;
use crate::{Name, Prec, Printer};
use hachure_ir::{Body, Flags, FuncId, GlobalId, Inst, Module, Op, Scalar, Struct, TypeId, Value};
use std::fmt::Display;

/// How a struct or an array is made from its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregates {
    /// `T(a, b)`.
    Calls,
    /// `T{a, b}`.
    Braces,
    /// `{a, b}`, and only where a variable is declared.
    Lists,
}

/// What happens at the end of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cases {
    /// It runs into the next.
    FallThrough,
    /// It must end in a `break` or a `return`.
    MustBreak,
    /// The switch ends, and a case lists its values with commas.
    EndAlone,
}

/// Where a function with a result must end in a `return` that is never reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FinalReturn {
    /// Only if it has no other.
    IfNone,
    /// Wherever its last statement is no `return`.
    Always,
    /// The same, but not after an `if` or a `switch` whose branches all return, where it would draw a warning.
    UnlessPlain,
}

/// Which variables get a zero if they are declared without a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zeroed {
    /// None, as the language sees to it.
    None,
    /// In a shader with loops, all but arrays, large structs and the results of constructs. If a loop carries an undefined value
    /// and may set it, NVIDIA's driver 580 can drop a later assignment of the same expression.
    ForLoops,
    /// All, so as not to be read undefined.
    All,
}

/// The type of a shift's count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counts {
    /// Any integer of up to 32 bits.
    Any,
    /// An unsigned integer of 32 bits.
    Unsigned,
    /// That of the value.
    LikeValue,
}

/// The grammar of a language, as far as it is data.
#[derive(Debug)]
pub struct Syntax {
    /// Whether variables are declared as `let name` or `var name: T`, parameters are constant, and a variable is passed
    /// to be written as `&name`.
    pub has_let: bool,
    /// Which variables get a zero if they are declared without a value.
    pub zeroed: Zeroed,
    /// Where a function with a result must end in a `return` that is never reached.
    pub final_return: FinalReturn,
    /// Whether it has `?:`.
    pub has_ternary: bool,
    /// Whether `?:`, `&&` and `||` are sure to skip the operand that they do not need.
    pub is_lazy: bool,
    /// Whether a loop has a `continuing` block, in place of `do`.
    pub has_continuing: bool,
    /// Whether a faulty driver may run the step of a `for` after a `break`.
    pub may_step_after_break: bool,
    /// Whether several lanes of a vector can be assigned at once.
    pub has_swizzled_stores: bool,
    /// Whether a vector's constructor fills all lanes from one scalar. Otherwise a cast does.
    pub has_splat_constructors: bool,
    /// Whether a constructor can convert and change the shape at once.
    pub has_loose_constructors: bool,
    /// Whether `T(condition)` gives ones and zeros.
    pub casts_booleans: bool,
    /// Whether bit operators take no scalar beside a vector, `&&` does not rank above `||`, and `<` in a list could
    /// open a template.
    pub has_strict_operators: bool,
    /// The type of a shift's count.
    pub counts: Counts,
    /// How a struct or an array is made.
    pub aggregates: Aggregates,
    /// What happens at the end of a case.
    pub cases: Cases,
    /// What opens and closes a block that `break` leaves.
    pub block: [&'static str; 2],
    /// What declares a constant outside functions.
    pub constant: &'static str,
    /// The same for one that is computed from specialization constants.
    pub computed_constant: &'static str,
    /// The statement that discards a fragment.
    pub discard: &'static str,
}

/// A language. It is displayed as its name in diagnostics.
///
/// Its methods take `&self` because the printer calls back into it while it prints: what it notes on the way, it keeps
/// in cells.
pub trait Dialect: Display {
    /// Its grammar.
    fn syntax(&self) -> &'static Syntax;

    /// How it spells an instruction that is an operator or a plain call.
    fn spelling(&self, inst: Inst<'_>) -> Option<Spelling>;

    /// Whether an operation cannot stand inside an expression. It is not asked about pure ones.
    fn is_statement(&self, _op: Op) -> bool {
        false
    }

    /// Whether `clamp` takes integers.
    fn clamps_integers(&self) -> bool {
        true
    }

    /// Whether the text of an image access or query names its operands, but for the first, more than once.
    fn repeats_operands(&self, module: &Module, body: &Body, inst: Inst<'_>) -> bool;

    /// Prints a type, as a constructor or a function's result spells it.
    fn type_name(&self, p: &mut Printer<'_>, ty: TypeId);

    /// Prints a name with its type.
    fn declarator(&self, p: &mut Printer<'_>, ty: TypeId, flags: Flags, name: Name);

    /// Prints a constant of exactly that type.
    fn literal(&self, p: &mut Printer<'_>, scalar: Scalar, bits: u64);

    /// Prints the zero of a type that is no scalar.
    fn zero(&self, p: &mut Printer<'_>, ty: TypeId, min: Prec);

    /// What a constructor gives to the members that pad a struct: for each, the next member's index and the text.
    fn fillers(&self, _module: &Module, _definition: &Struct) -> Vec<(usize, String)> {
        Vec::new()
    }

    /// Prints the expression for an instruction that has no spelling, or refuses it.
    fn operation(&self, p: &mut Printer<'_>, inst: Inst<'_>, min: Prec);

    /// Prints an instruction that needs a statement of its own kind, and says whether this is one.
    fn statement(&self, p: &mut Printer<'_>, inst: Inst<'_>) -> bool;

    /// Prints a global, or the part of it that some indices lead to.
    fn global_place(&self, p: &mut Printer<'_>, id: GlobalId, indices: &[Value]) {
        p.name(p.names.globals[id.index()]);
        p.subscripts(p.module[id].ty, indices);
    }

    /// Prints all of a vector that is declared with more lanes than it has. Says whether the pointer is to one.
    fn padded_place(&self, _p: &mut Printer<'_>, _pointer: Value) -> bool {
        false
    }

    /// Whether a loop's condition stays in its body if the counter may miss its bound.
    fn may_miscount_loops(&self) -> bool {
        false
    }

    /// Prints a place that is assigned to.
    fn written_place(&self, p: &mut Printer<'_>, pointer: Value) {
        p.place(pointer);
    }

    /// Whether a place can take `+=` and its kin, or an assignment to some lanes.
    fn updates_in_place(&self, _p: &Printer<'_>, _pointer: Value) -> bool {
        true
    }

    /// The type that the language gives a place which holds a `ty`.
    fn native_type(&self, _p: &Printer<'_>, _pointer: Value, ty: TypeId) -> TypeId {
        ty
    }

    /// Prints what a pointer points to, as a `ty`.
    fn load(&self, p: &mut Printer<'_>, pointer: Value, ty: TypeId) {
        p.load_plainly(pointer, ty);
    }

    /// Prints a function up to its first statement.
    fn begin_function(&self, p: &mut Printer<'_>, id: FuncId);

    /// The variable that the entry point returns, if any.
    fn returned(&self) -> Option<&'static str> {
        None
    }

    /// Prints the further arguments of a call, after `count` of its own.
    fn pass_globals(&self, _p: &mut Printer<'_>, _callee: FuncId, _count: usize) {}

    /// Prints what stands on the line before a loop.
    fn loop_attribute(&self, _p: &mut Printer<'_>, _label: Inst<'_>) {}

    /// Whether a struct stands for a type that the language has, and so is not defined.
    fn has_struct(&self, _definition: &Struct) -> bool {
        false
    }

    /// Prints the lines between the braces of a struct.
    fn members(&self, p: &mut Printer<'_>, ty: TypeId);

    /// Declares a scalar that the host can specialize.
    fn specialization_constant(&self, p: &mut Printer<'_>, value: Value, id: u32, default: u64) {
        p.macro_constant(value, id, default);
    }
}
