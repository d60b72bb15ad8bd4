//! hachure's intermediate representation. This crate is internal: use `hachure` instead.
//!
//! A [`Module`] holds types, constants, global variables and functions in SPIR-V's vocabulary ([`Op`]). A function's
//! [`Body`] is one flat list of SSA instructions in which markers bracket structured regions, so a walk is a `for`
//! loop. [`body`] settles what the markers mean. Code is made by a [`Builder`], and a pass is a [`rewrite()`].
//! [`view`] gives operands their names.
//!
//! This crate knows no source language, no target and no pass.

pub mod arith;
pub mod body;
mod builder;
mod compact;
mod constant;
pub mod debug;
mod decoration;
mod defaults;
mod effect;
mod encoding;
mod error;
mod fold;
pub mod format;
pub mod grammar;
mod host;
pub mod image;
pub mod layout;
mod locations;
mod lookup;
mod memory;
mod module;
mod op_set;
mod rewrite;
mod sort;
mod strings;
pub mod tables;
pub mod text;
mod types;
mod value;
pub mod verify;
pub mod view;

pub use body::{Body, Flags, Inst};
pub use builder::{Builder, Label, MAX_SPECULATED, Mode};
pub use compact::retain;
pub use constant::{Const, Constants, SpecInfo};
pub use decoration::Decorations;
pub use effect::Effect;
pub use encoding::FloatEncoding;
pub use error::{Error, Result, Span};
pub use fold::fold;
pub use grammar::{
    BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, GroupOperation, ImageFormat, Op, Scope,
    StorageClass,
};
pub use host::{HostNote, Lowering};
pub use lookup::Lookup;
pub use memory::Sharing;
pub use module::{EntryPoint, Environment, Function, Global, LineMark, ModeSetting, Module, Version};
pub use op_set::OpSet;
pub use rewrite::{Rewriter, rewrite, rewrite_function, rewrite_picked, try_rewrite};
pub use sort::sort_by_key;
pub use strings::{Strings, Symbol};
pub use types::{Foreign, ForeignId, ImageType, Member, Scalar, Struct, StructId, Type, TypeId, Types};
pub use value::{Args, FuncId, GlobalId, InstId, Value, ValueKind, joined, lit};
pub use verify::verify;
