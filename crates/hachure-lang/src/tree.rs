//! The checked program: typed trees in flat lists, with every conversion explicit and every constant folded.
//!
//! Nothing here tells which language it came from. Code is made from it only once the whole source has been read,
//! because by then open arrays have their lengths and it is known what is used.

use crate::Span;
use crate::builtin::Builtin;
use crate::builtin::texture::Form;
use crate::names::Name;
use crate::parse::Subroutines;
use crate::qualifier::{Layout, Precision, Qualifiers};
use crate::ty::{Ty, Types};
use hachure_ir::{BuiltIn, Flags, ModeSetting, Op, StorageClass, Symbol, Value};
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Xor,
    /// The comma.
    Sequence,
}

impl Operator {
    /// How tightly it binds.
    pub fn precedence(self) -> u8 {
        use Operator::*;
        match self {
            Sequence => 0,
            Or => 1,
            Xor => 2,
            And => 3,
            BitOr => 4,
            BitXor => 5,
            BitAnd => 6,
            Equal | NotEqual => 7,
            Less | Greater | LessEqual | GreaterEqual => 8,
            ShiftLeft | ShiftRight => 9,
            Add | Subtract => 10,
            Multiply | Divide | Remainder => 11,
        }
    }
}

/// A choice of 1 to 4 lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Swizzle {
    lanes: [u8; 4],
    len: u8,
}

impl Swizzle {
    /// The lane that stands for the constant 0. The next stands for 1.
    pub const ZERO: u32 = 4;

    pub fn new(lanes: impl IntoIterator<Item = u32>) -> Swizzle {
        let mut swizzle = Swizzle::default();
        for (slot, lane) in swizzle.lanes.iter_mut().zip(lanes) {
            *slot = lane as u8;
            swizzle.len += 1;
        }
        swizzle
    }

    pub fn len(self) -> u32 {
        self.len.into()
    }

    pub fn lane(self, index: u32) -> u32 {
        self.lanes[index as usize].into()
    }

    pub fn iter(self) -> impl Iterator<Item = u32> + Clone {
        (0..self.len()).map(move |index| self.lane(index))
    }

    pub fn has_constants(self) -> bool {
        self.iter().any(|lane| lane >= Swizzle::ZERO)
    }
}

/// A computation on evaluated operands.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Negate,
    /// `!` or `~`.
    Not,
    /// To the type of the expression, which has the same shape.
    Convert,
    /// A constructor, whose operands have the right component already.
    Construct,
    /// One instruction.
    Op(Op),
    Builtin(&'static Builtin),
    Texture(Form),
}

/// A run of expressions or statements.
#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    start: u32,
    len: u32,
}

impl List {
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    Error,
    Const(Value),
    Variable(VarId),
    /// The name of a function, as an argument.
    Function(FunctionId),
    /// What a pointer points to, which counts as a part of this variable.
    Pointee(VarId, ExprId),
    Member(ExprId, u32),
    Index(ExprId, ExprId),
    Swizzle(ExprId, Swizzle),
    /// A chain of these may lean left without bound, so walk its left operands in a loop.
    Binary(Operator, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Assign(ExprId, ExprId),
    Update {
        operator: Operator,
        target: ExprId,
        operand: ExprId,
        gives_old: bool,
    },
    Apply(Operation, List),
    Call(FunctionId, List),
    /// An argument that is copied back after the call. The expression has the parameter's type.
    Output {
        target: ExprId,
        is_read: bool,
    },
    /// An argument that is passed as a pointer to where it lives.
    Address(ExprId),
    /// The length of a buffer's last member, or the one that an open array has at the end of the source.
    LateLength(ExprId),
}

bitflags::bitflags! {
    /// What holds for an expression if it holds for any part of it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// It is no constant expression.
        const VARIES = 1;
        /// It depends on more than constants and loop indices.
        const UNPREDICTABLE = 2;
        /// It must not be evaluated unless the program says so: it has effects, may fault, or costs much.
        const GUARDED = 4;
        /// It was marked as differing between invocations.
        const NON_UNIFORM = 8;
        /// It has no effect, but is undefined or reads missing memory unless a test that the program makes holds.
        const CONDITIONAL = 16;
    }
}

impl Traits {
    pub const RUN_TIME: Traits = Traits::VARIES.union(Traits::UNPREDICTABLE);
    pub const EFFECT: Traits = Traits::RUN_TIME.union(Traits::GUARDED);
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
    pub precision: Precision,
    pub traits: Traits,
    /// How deeply a walk of it recurses.
    pub depth: u8,
    /// The number of its operations, saturating.
    pub weight: u8,
}

impl Expr {
    #[inline]
    pub fn constant(&self) -> Option<Value> {
        if let ExprKind::Const(value) = self.kind { Some(value) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Stmt {
    Evaluate(ExprId),
    Declare(VarId, Option<ExprId>),
    /// Makes a variable ahead of its declaration, which then only initializes it.
    Hoist(VarId),
    Block(List),
    /// Holds the `Arm`s of an `else if` chain, and then perhaps the statement after the last `else`.
    If(List, Flags),
    Arm(ExprId, StmtId),
    /// `head` declares the variable that a condition like `bool b = f()` tests.
    Loop {
        head: Option<StmtId>,
        condition: Option<ExprId>,
        body: StmtId,
        step: Option<ExprId>,
        hint: Flags,
    },
    DoWhile {
        body: StmtId,
        condition: ExprId,
        hint: Flags,
    },
    /// Holds `Case`s among other statements.
    Switch(ExprId, List, Flags),
    Case(Option<Value>),
    Break,
    Continue,
    Return(Option<ExprId>),
    /// `discard` and its kin.
    Halt(Op, Span),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    Parameter,
    Private,
    Input,
    Output,
    Uniform,
    Buffer,
    Workgroup,
    /// Any other of SPIR-V's storage classes, such as that of a ray's payload.
    Class(u16),
}

impl Storage {
    pub const fn of(class: StorageClass) -> Storage {
        Storage::Class(class.0 as u16)
    }
}

bitflags::bitflags! {
    /// What is known about a variable.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Facts: u16 {
        const USED = 1;
        /// It is assigned, apart from its initializer.
        const WRITTEN = 2;
        /// It needs a place in memory, even if it is never assigned.
        const ADDRESSED = 4;
        /// Its name is a constant expression.
        const CONSTANT = 8;
        /// It counts the rounds of the restricted loop that is being read.
        const LOOP_INDEX = 16;
        /// The language declares it, and it is left out unless it is used.
        const IMPLICIT = 32;
        /// Its declaration came second: after the language's own, or after a [`Stmt::Hoist`].
        const REDECLARED = 64;
        /// It is a block without an instance name.
        const ANONYMOUS = 128;
        /// Another stage, or the host, writes it for this one.
        const GIVEN = 256;
    }
}

bitflags::bitflags! {
    /// What OpenGL can say of a variable, and SPIR-V cannot.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Marks: u8 {
        /// An output that starts as what the framebuffer holds.
        const FETCHED = 1;
        /// An output that advanced blend equations may take.
        const BLENDED = 2;
        /// A texture whose storage is not OpenGL's own.
        const EXTERNAL = 4;
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub ty: Ty,
    pub storage: Storage,
    pub qualifiers: Qualifiers,
    pub span: Span,
    pub facts: Facts,
    /// Its constant initializer.
    pub value: Option<Value>,
    /// The expression that it was declared with.
    pub initializer: Option<ExprId>,
    pub built_in: Option<BuiltIn>,
    /// What the host must supply in it, by the name that the source knows.
    pub supplies: Name,
    pub marks: Marks,
}

impl Variable {
    pub fn new(name: Name, ty: Ty, storage: Storage, qualifiers: Qualifiers, span: Span) -> Variable {
        let (facts, supplies) = (Facts::empty(), Name::NONE);
        Variable {
            name,
            ty,
            storage,
            qualifiers,
            span,
            facts,
            value: None,
            initializer: None,
            built_in: None,
            supplies,
            marks: Marks::empty(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub result: Ty,
    pub qualifiers: Qualifiers,
    pub span: Span,
    /// Its parameters are this run of variables.
    pub params: std::ops::Range<u32>,
    pub body: Option<StmtId>,
    /// The calls in its body, as a run of [`Tree::calls`].
    pub calls: std::ops::Range<usize>,
    /// The overload that was declared before it.
    pub previous: Option<FunctionId>,
}

impl Function {
    pub fn params(&self) -> impl ExactSizeIterator<Item = VarId> + Clone + use<> {
        self.params.clone().map(VarId)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub types: Types,
    pub exprs: Vec<Expr>,
    pub stmts: Vec<Stmt>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub expr_lists: Vec<ExprId>,
    pub stmt_lists: Vec<StmtId>,
    pub calls: Vec<(FunctionId, Span)>,
    /// What must run before `main`, such as the initializers of globals that are not constant.
    pub prologue: Vec<StmtId>,
    /// What `layout(...) in;` and `layout(...) out;` have said.
    pub input_layout: Layout,
    pub output_layout: Layout,
    /// Whether anything is `precise`.
    pub has_precise: bool,
    /// Whether any type is a long vector.
    pub has_long_vectors: bool,
    /// The lanes of the long vectors that have been computed with.
    pub long_lanes: u32,
    /// The variables that pass between the stages of a mesh or a ray, and the tile images.
    pub payloads: Vec<VarId>,
    pub subroutines: Subroutines,
    /// The instructions that functions stand for, by [`Key::Instruction`](crate::qualifier::Key): a set and a number.
    pub instructions: Vec<(Symbol, u32)>,
    /// The execution modes that the source has spelled in SPIR-V's terms.
    pub modes: Vec<ModeSetting>,
    /// The further digits of constants, under [`Rules::WIDE_CONSTANTS`](crate::feature::Rules).
    pub wide: rustc_hash::FxHashMap<ExprId, crate::check::Wide>,
}

impl Tree {
    pub fn clear(&mut self) {
        self.types.clear();
        self.exprs.clear();
        self.wide.clear();
        self.stmts.clear();
        self.variables.clear();
        self.functions.clear();
        self.expr_lists.clear();
        self.stmt_lists.clear();
        self.calls.clear();
        self.prologue.clear();
        self.instructions.clear();
        self.modes.clear();
        self.payloads.clear();
        (self.has_long_vectors, self.long_lanes) = (false, 0);
        (self.input_layout, self.output_layout, self.has_precise, self.subroutines) = Default::default();
    }

    /// Makes it a copy of another, keeping the memory of its long lists.
    pub fn copy_from(&mut self, other: &Tree) {
        fn refilled<T: Clone>(list: &mut Vec<T>, items: &[T]) -> Vec<T> {
            let mut list = std::mem::take(list);
            items.clone_into(&mut list);
            list
        }
        *self = Tree {
            types: other.types.clone(),
            exprs: refilled(&mut self.exprs, &other.exprs),
            stmts: refilled(&mut self.stmts, &other.stmts),
            variables: refilled(&mut self.variables, &other.variables),
            functions: refilled(&mut self.functions, &other.functions),
            expr_lists: refilled(&mut self.expr_lists, &other.expr_lists),
            stmt_lists: refilled(&mut self.stmt_lists, &other.stmt_lists),
            calls: refilled(&mut self.calls, &other.calls),
            prologue: other.prologue.clone(),
            input_layout: other.input_layout.clone(),
            output_layout: other.output_layout.clone(),
            payloads: other.payloads.clone(),
            subroutines: other.subroutines.clone(),
            instructions: other.instructions.clone(),
            modes: other.modes.clone(),
            wide: other.wide.clone(),
            ..*other
        };
    }

    pub fn expr_list(&mut self, items: &[ExprId]) -> List {
        self.expr_lists.extend_from_slice(items);
        List { start: (self.expr_lists.len() - items.len()) as u32, len: items.len() as u32 }
    }

    pub fn stmt_list(&mut self, items: &[StmtId]) -> List {
        self.stmt_lists.extend_from_slice(items);
        List { start: (self.stmt_lists.len() - items.len()) as u32, len: items.len() as u32 }
    }

    pub fn exprs_of(&self, list: List) -> &[ExprId] {
        &self.expr_lists[list.range()]
    }

    pub fn stmts_of(&self, list: List) -> &[StmtId] {
        &self.stmt_lists[list.range()]
    }

    pub fn block(&mut self, items: &[StmtId]) -> StmtId {
        let list = self.stmt_list(items);
        self.add_stmt(Stmt::Block(list))
    }

    /// The variable that an expression is a part of.
    #[inline]
    pub fn root(&self, mut expr: ExprId) -> Option<VarId> {
        loop {
            match self[expr].kind {
                ExprKind::Variable(id) | ExprKind::Pointee(id, _) => return Some(id),
                ExprKind::Member(base, _) | ExprKind::Index(base, _) => expr = base,
                ExprKind::Swizzle(base, swizzle) if !swizzle.has_constants() => expr = base,
                _ => return None,
            }
        }
    }

    /// The variables outside functions, in order of declaration.
    pub fn globals(&self) -> impl Iterator<Item = (VarId, &Variable)> {
        let all = (0..).map(VarId).zip(&self.variables);
        all.filter(|(_, variable)| !matches!(variable.storage, Storage::Local | Storage::Parameter))
    }
}

macro_rules! arena {
    ($($id:ident: $field:ident of $item:ty, $add:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $id(pub u32);

        impl Tree {
            #[inline]
            pub fn $add(&mut self, item: $item) -> $id {
                self.$field.push(item);
                $id(self.$field.len() as u32 - 1)
            }
        }

        impl Index<$id> for Tree {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                hachure_ir::tables::item(&self.$field, id.0 as usize)
            }
        }

        impl IndexMut<$id> for Tree {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                hachure_ir::tables::item_mut(&mut self.$field, id.0 as usize)
            }
        }
    )*};
}

arena! {
    ExprId: exprs of Expr, add_expr;
    StmtId: stmts of Stmt, add_stmt;
    VarId: variables of Variable, add_variable;
    FunctionId: functions of Function, add_function;
}
