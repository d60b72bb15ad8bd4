//! The border between the shared parser and a language's own policy.

use crate::Span;
use crate::builtin::Overloads;
use crate::feature::{Feature, Features};
use crate::lexer::Kind;
use crate::names::Name;
use crate::parse::Parser;
use crate::qualifier::{Qualifiers, Words};
use crate::tree::{ExprId, FunctionId, Operator, StmtId};
use crate::ty::{Length, Member, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    If,
    Else,
    For,
    While,
    Do,
    Switch,
    Case,
    Default,
    Break,
    Continue,
    Return,
    Discard,
    Demote,
    Terminate,
    IgnoreIntersection,
    TerminateRay,
    SpirvType,
    Struct,
    Precision,
    Subroutine,
    True,
    False,
}

impl Keyword {
    /// The keywords that every language has.
    pub fn common(text: &str) -> Option<Keyword> {
        Some(match text {
            "if" => Keyword::If,
            "else" => Keyword::Else,
            "for" => Keyword::For,
            "while" => Keyword::While,
            "do" => Keyword::Do,
            "switch" => Keyword::Switch,
            "case" => Keyword::Case,
            "default" => Keyword::Default,
            "break" => Keyword::Break,
            "continue" => Keyword::Continue,
            "return" => Keyword::Return,
            "discard" => Keyword::Discard,
            "struct" => Keyword::Struct,
            "true" => Keyword::True,
            "false" => Keyword::False,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    None,
    Keyword(Keyword),
    Qualifier(Words),
    Type(Ty),
}

/// What a language makes of a word.
///
/// One that is not reserved is free for the program's own use. Until the program declares it, it keeps its meaning,
/// so that the diagnostic can name the missing feature.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub meaning: Meaning,
    pub needs: Feature,
    pub is_reserved: bool,
    /// Whether the language has yet to be asked about it.
    pub is_unknown: bool,
}

impl Word {
    pub const FREE: Word =
        Word { meaning: Meaning::None, needs: Feature::Always, is_reserved: false, is_unknown: false };
    pub const UNKNOWN: Word = Word { is_unknown: true, ..Word::FREE };
    pub const RESERVED: Word = Word { is_reserved: true, ..Word::FREE };

    pub const fn new(meaning: Meaning, needs: Feature) -> Word {
        Word { meaning, needs, ..Word::RESERVED }
    }
}

/// One name of a declaration.
#[derive(Clone, Debug)]
pub struct Declarator {
    pub qualifiers: Qualifiers,
    pub ty: Ty,
    pub name: Name,
    pub span: Span,
    /// It has the declared type.
    pub initializer: Option<ExprId>,
}

/// An interface block, as written.
#[derive(Debug)]
pub struct Block {
    pub qualifiers: Qualifiers,
    pub name: Name,
    pub span: Span,
    /// It has none if only its name is declared.
    pub members: Vec<Member>,
    pub instance: Option<(Name, Span)>,
    /// The lengths after the instance name, outermost first.
    pub lengths: crate::parse::Lengths,
}

/// Where something is declared, apart from the global scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Local,
    Parameter,
    Member,
    Result,
}

impl Site {
    pub fn name(self) -> &'static str {
        match self {
            Site::Local => "a local variable",
            Site::Parameter => "a parameter",
            Site::Member => "a member of a struct",
            Site::Result => "a function",
        }
    }
}

/// The head of a `for` loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopHead {
    pub start: Option<StmtId>,
    pub condition: Option<ExprId>,
    pub step: Option<ExprId>,
    pub span: Span,
}

/// Something that is done with a value of a foreign type, or that makes one.
#[derive(Clone, Copy, Debug)]
pub enum ForeignUse<'a> {
    Construct(Ty, &'a [ExprId]),
    /// A unary operator before its operand.
    Prefix(Kind, ExprId),
    /// `++` or `--`, and whether it gives the old value.
    Step(Operator, ExprId, bool),
    Binary(Operator, ExprId, ExprId),
    Index(ExprId, ExprId),
}

/// A language's policy.
pub trait Language {
    fn word(&self, text: &str, features: Features) -> Word;

    /// The name of a type that is neither an array nor a struct.
    fn spell(&self, ty: Ty) -> String;

    /// How bad the implicit conversion between two different scalar types is, if there is one.
    fn conversion_cost(&self, from: Ty, to: Ty, features: Features) -> Option<u32>;

    /// Says how to get a feature.
    fn explain(&self, feature: Feature) -> Option<String>;

    /// Says what to write instead of an unknown or reserved word.
    fn hint(&self, text: &str) -> Option<String>;

    /// The built-in names, to suggest for a misspelled one.
    fn vocabulary(&self) -> Vec<&'static str>;

    /// The built-in variable or constant of a name that nothing has declared.
    fn builtin_value(&self, p: &mut Parser<'_>, name: Name, span: Span) -> Option<ExprId>;

    /// The built-in functions of a name.
    fn builtin_functions(&self, text: &str) -> Overloads;

    /// Whether [`Language::special_call`] knows a name.
    fn is_special(&self, text: &str) -> bool;

    /// Whether [`Language::special_call`] takes these arguments as they are.
    fn is_exact_special(&self, _: &mut Parser<'_>, _: Name, _args: &[ExprId]) -> bool {
        false
    }

    /// A call that no row of the tables fits, such as one of a texture function.
    fn special_call(&self, p: &mut Parser<'_>, name: Name, args: &[ExprId], span: Span) -> Option<ExprId>;

    /// The type that a [template](Ty::template) gives for its arguments, of which the first may be a type.
    fn instantiate(&self, _: &mut Parser<'_>, _template: Ty, _component: Option<Ty>, _args: &[ExprId], _: Span) -> Ty {
        Ty::Error
    }

    /// The result of a use of a foreign type, if the type has such a use.
    fn foreign(&self, _: &mut Parser<'_>, _: ForeignUse<'_>, _: Span) -> Option<ExprId> {
        None
    }

    /// A member that the type of `base` does not list.
    fn member(&self, _: &mut Parser<'_>, _base: ExprId, _: Name, _: Span) -> Option<ExprId> {
        None
    }

    /// A call of a method other than `length`.
    fn method(&self, _: &mut Parser<'_>, _base: ExprId, _: Name, _args: &[ExprId], _: Span) -> Option<ExprId> {
        None
    }

    /// The length that an open array takes on when it is indexed by a variable, if it may be.
    fn implied_length(&self, _: &Parser<'_>, _array: ExprId) -> Option<Length> {
        None
    }

    /// Checks what is declared at a site.
    fn check(&self, p: &mut Parser<'_>, site: Site, declarator: &mut Declarator);

    /// Checks a function's first declaration.
    fn check_function(&self, p: &mut Parser<'_>, function: FunctionId);

    /// Checks a loop where [`Feature::FreeLoops`] is lacking, and marks its index.
    fn check_loop(&self, _: &mut Parser<'_>, _: LoopHead) {}

    fn declare_global(&self, p: &mut Parser<'_>, declarator: Declarator);

    fn declare_block(&self, p: &mut Parser<'_>, block: Block);

    /// Takes a declaration that has a type but no name.
    fn declare_type(&self, _: &mut Parser<'_>, _: Qualifiers, _: Ty) {}

    /// Takes qualifiers that stand alone, or before the name of a variable that exists.
    fn qualify(&self, p: &mut Parser<'_>, qualifiers: &Qualifiers, name: Option<(Name, Span)>);
}
