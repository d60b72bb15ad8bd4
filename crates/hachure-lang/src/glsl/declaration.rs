//! What GLSL allows to be declared, and where: variables and functions.

use super::varying::{OUTPUT_KEYS, VARYING};
use super::vertices::{is_per_vertex, size_per_vertex};
use super::words::EXTERNAL;
use super::{Glsl, classes, tiles};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::{EXTRAS, Feature, Stages};
use crate::language::{Declarator, Site};
use crate::names::Name;
use crate::parse::{Binding, Parser};
use crate::qualifier::{Key, Qualifiers, Words};
use crate::tree::{ExprId, Facts, FunctionId, Marks, Stmt, Storage, VarId, Variable};
use crate::ty::{Contents, Length, Ty};
use hachure_ir::{BuiltIn, Const, Decoration, Decorations, SpecInfo};

/// What any declaration may have.
pub const ANYWHERE: Words = Words::PRECISION.union(Words::PRECISE);

/// Reports a name that only the language may declare.
pub fn check_name(p: &mut Parser<'_>, name: Name, span: Span) {
    if p.names[name].starts_with("gl_") && !p.has(Feature::Intrinsics) {
        p.pedantic(span, "names that start with `gl_` belong to the language");
    }
}

impl Glsl<'_> {
    pub(super) fn check_site(&self, p: &mut Parser<'_>, site: Site, declarator: &mut Declarator) {
        drop_restrict(p, declarator);
        let allowed = match site {
            Site::Local => Words::CONST | Words::NONUNIFORM,
            Site::Parameter => {
                Words::CONST
                    | Words::INOUT
                    | Words::MEMORY
                    | Words::NONUNIFORM
                    | Words::SPIRV_BY_REFERENCE
                    | Words::SPIRV_LITERAL
            }
            Site::Member => Words::empty(),
            Site::Result => Words::NONUNIFORM | Words::CONST | Words::SPIRV_INSTRUCTION,
        };
        let keys = if site == Site::Parameter && p.tree.types.contains(declarator.ty, Contents::OPAQUE) {
            &[Key::Format][..]
        } else {
            &[]
        };
        p.allow(&declarator.qualifiers, allowed | ANYWHERE, keys, site.name());
        let Declarator { name, span, ty, .. } = *declarator;
        check_name(p, name, span);
        if site == Site::Local && is_resource(p, ty) {
            error!(p, span, "a local variable cannot be a `{}`", p.spell(ty)).help("only uniforms and parameters can");
            declarator.ty = Ty::Error;
        } else if site == Site::Member && !can_be_member(p.tree.types.innermost(ty)) {
            error!(p, span, "a `{}` cannot be a member of a struct", p.spell(ty));
        } else if site == Site::Member && p.tree.types.contains(ty, Contents::UNSIZED) {
            error!(p, span, "an array in a struct needs a length");
            declarator.ty = Ty::Error;
        } else if site == Site::Local {
            check_lengths(p, ty, false, span);
        }
    }

    pub(super) fn check_header(&self, p: &mut Parser<'_>, id: FunctionId) {
        let function = &p.tree[id];
        let (name, span) = (function.name, function.span);
        if &p.names[name] == "main" && (function.result != Ty::Void || !function.params.is_empty()) {
            error!(p, span, "`main` must be `void main()`");
        } else if self.header.version.is_es()
            && (p.is_builtin_signature(id) || self.header.version.number >= 300 && p.has_builtin(name))
        {
            p.pedantic(span, format!("GLSL ES has a built-in `{}`, which cannot be defined again", &p.names[name]))
                .help("rename it");
        }
    }

    /// Where a global with these qualifiers lives. The old words are replaced by `in` and `out`.
    pub(super) fn storage(&self, p: &mut Parser<'_>, qualifiers: &mut Qualifiers) -> Storage {
        let words = qualifiers.words & Words::STORAGE;
        let (storage, word) = match words {
            Words::UNIFORM => return Storage::Uniform,
            Words::BUFFER => return Storage::Buffer,
            Words::SHARED if Stages::GROUPED.contains(p.stage) => return Storage::Workgroup,
            _ if EXTRAS && words.intersects(Words::CLASSES) => return classes::storage(p, qualifiers),
            Words::OUT if p.stage == Stages::MESH => return Storage::Output,
            _ if (Stages::GROUPED | Stages::RAYS).contains(p.stage) => return Storage::Private,
            Words::ATTRIBUTE if p.stage == Stages::VERTEX => (Storage::Input, Words::IN),
            Words::VARYING if p.stage == Stages::FRAGMENT => (Storage::Input, Words::IN),
            Words::VARYING if p.stage == Stages::VERTEX => (Storage::Output, Words::OUT),
            Words::INOUT if p.stage == Stages::FRAGMENT && p.has(Feature::FramebufferFetch) => return Storage::Output,
            // `varying out` is how `GL_EXT_gpu_shader4` declares the outputs of a fragment shader.
            _ if words - Words::VARYING == Words::IN => (Storage::Input, Words::IN),
            _ if words - Words::VARYING == Words::OUT => (Storage::Output, Words::OUT),
            _ => return Storage::Private,
        };
        if words == word {
            p.require(Feature::InOut, qualifiers.span, "`in` or `out` outside a function");
        }
        qualifiers.words = (qualifiers.words - words) | word;
        storage
    }

    pub(super) fn global(&self, p: &mut Parser<'_>, mut declarator: Declarator) {
        let storage = self.storage(p, &mut declarator.qualifiers);
        drop_restrict(p, &mut declarator);
        if p.names[declarator.name].starts_with("gl_")
            && !declarator.qualifiers.layout.has(Key::Decorations)
            && (self.redeclare_limit(p, &declarator) || self.redeclare(p, &declarator, storage))
        {
            return;
        }
        let Declarator { name, span, ty, .. } = declarator;
        check_name(p, name, span);
        if let Binding::Variable(old) = p.scopes.get_here(name)
            && p.tree[old].storage == storage
            && (declarator.initializer.is_none()
                || storage == Storage::Private && !declarator.qualifiers.has(Words::CONST))
            && p.give_length(old, &Declarator { initializer: None, ..declarator.clone() })
        {
            declarator.initializer.inspect(|&value| initialize_again(p, old, value, span));
            return size_per_vertex(p, old);
        }
        self.check_global(p, storage, &mut declarator);
        if self.join_earlier(p, &declarator, storage) {
            return;
        } else if storage == Storage::Private {
            let id = p.declare_private(declarator);
            return make_specializable(p, id);
        }
        let mut variable = p.variable_of(declarator, storage);
        variable.marks.set(Marks::FETCHED, variable.qualifiers.words.contains(Words::INOUT));
        variable.marks.set(Marks::EXTERNAL, p.tree.types.innermost(ty) == Ty::Texture(EXTERNAL));
        let id = p.declare_variable(variable);
        if storage == Storage::Workgroup && ty.id().is_numeric() && p.tree[id].value.is_some() {
            zero_together(p, id);
        } else if let Storage::Class(_) = storage {
            classes::check_variable(p, id);
        }
        size_per_vertex(p, id);
    }

    fn check_global(&self, p: &mut Parser<'_>, storage: Storage, declarator: &mut Declarator) {
        let Declarator { span, ty, initializer, ref mut qualifiers, .. } = *declarator;
        let is_unbounded = storage == Storage::Uniform && p.has(Feature::NonUniform);
        check_lengths(p, ty, is_unbounded || is_per_vertex(p, storage, qualifiers), span);
        match storage {
            Storage::Uniform => self.check_uniform(p, declarator),
            Storage::Input | Storage::Output => self.check_varying(p, storage, declarator),
            Storage::Buffer => _ = error!(p, span, "`buffer` needs a block"),
            Storage::Workgroup => {
                p.allow(qualifiers, Words::SHARED | Words::MEMORY | ANYWHERE, &[], "shared memory");
                qualifiers.words -= Words::MEMORY;
            }
            Storage::Class(_) => classes::check_qualifiers(p, qualifiers),
            _ => p.allow(qualifiers, Words::CONST | Words::NONUNIFORM | ANYWHERE, &[Key::ConstantId], "this global"),
        }
        let may_initialize = matches!(storage, Storage::Uniform | Storage::Private)
            || storage == Storage::Workgroup && initializer.is_some_and(|value| is_null(p, value));
        let qualifiers = &declarator.qualifiers;
        let is_tile = qualifiers.has(Words::TILE_IMAGE_EXT);
        if is_tile != tiles::is_attachment(p.tree.types.innermost(ty)) && ty != Ty::Error {
            error!(p, span, "an `attachmentEXT` must be `tileImageEXT`, and nothing else can be");
        } else if storage != Storage::Private && p.tree.types.contains(ty, Contents::SUB_BYTE) {
            error!(p, span, "a `{}` can only be in the variables of one invocation", p.spell(ty));
        } else if storage != Storage::Uniform
            && !qualifiers.has(Words::TILE_IMAGE_EXT | Words::SPIRV_STORAGE_CLASS)
            && is_resource(p, ty)
        {
            error!(p, span, "a `{}` must be `uniform`", p.spell(ty));
            declarator.ty = Ty::Error;
        } else if storage != Storage::Private && p.tree.types.innermost(ty).is_own_state() {
            error!(p, span, "a `{}` belongs to one invocation", p.spell(ty));
        } else if !may_initialize && declarator.initializer.take().is_some() {
            error!(p, span, "this kind of variable cannot have an initializer");
        }
    }

    /// Takes a declaration as that of a global of an earlier source. Says whether there is one.
    fn join_earlier(&self, p: &mut Parser<'_>, declarator: &Declarator, storage: Storage) -> bool {
        let Declarator { name, span, ty, initializer, .. } = *declarator;
        let is_same = |each: &Variable| {
            each.name == name && !(each.qualifiers.words | declarator.qualifiers.words).contains(Words::CONST)
        };
        let earlier = p.tree.globals().take_while(|(id, _)| id.0 < self.first_variable).find(|(_, each)| is_same(each));
        let Some((id, &Variable { ty: old_ty, storage: old_storage, .. })) = earlier else { return false };
        if old_storage != storage || !says_no_more(p, ty, old_ty) && !p.give_length(id, declarator) {
            let (name, old) = (&p.names[name], p.spell(old_ty));
            error!(p, span, "another source of this stage declares `{name}` differently, as a `{old}`");
        } else if let Some(value) = initializer {
            initialize_again(p, id, value, span);
        }
        join_places(p, id, &declarator.qualifiers, span);
        p.declare(name, Binding::Variable(id), span);
        true
    }

    /// The built-in variable of a name, whether the source has used it or not.
    fn existing(&self, p: &mut Parser<'_>, name: Name, span: Span) -> Option<VarId> {
        match p.scopes.get(name) {
            Binding::Variable(id) => Some(id),
            Binding::None => self.builtin_variable(p, name, span),
            _ => None,
        }
    }

    /// Takes a declaration as that of a limit such as `gl_MaxDrawBuffers`, and says whether it is one. A value that the
    /// source gives it holds from here on.
    fn redeclare_limit(&self, p: &mut Parser<'_>, declarator: &Declarator) -> bool {
        let Declarator { name, span, ty, ref qualifiers, .. } = *declarator;
        let is_limit = ["gl_Max", "gl_Min"].iter().any(|stem| p.names[name].starts_with(stem));
        let Some(own) = (is_limit && qualifiers.has(Words::CONST)).then(|| self.builtin(p, name, span)).flatten()
        else {
            return false;
        };
        p.allow(qualifiers, Words::CONST | Words::PRECISION, &[], "a built-in constant");
        if ty != p.tree[own].ty {
            error!(p, span, "this does not match the built-in `const {} {}`", p.spell(p.tree[own].ty), &p.names[name]);
        } else {
            p.declare_private(Declarator { initializer: declarator.initializer.or(Some(own)), ..declarator.clone() });
        }
        true
    }

    /// Takes a declaration as adding to a built-in variable. Says whether there is one of its name.
    pub(super) fn redeclare(&self, p: &mut Parser<'_>, declarator: &Declarator, storage: Storage) -> bool {
        let Declarator { name, span, ty, ref qualifiers, .. } = *declarator;
        let Some(id) = self.existing(p, name, span).filter(|&id| p.tree[id].facts.contains(Facts::IMPLICIT)) else {
            return false;
        };
        let (old, text) = (p.tree[id].clone(), p.names[name].to_owned());
        let stays = says_no_more(p, ty, old.ty);
        let has_storage = old.storage == storage || old.storage == Storage::Private && storage != Storage::Uniform;
        if old.ty != Ty::Error
            && (!has_storage || !stays && !p.give_length(id, declarator) || declarator.initializer.is_some())
        {
            error!(p, span, "this does not match the built-in `{} {text}`", p.spell(old.ty));
        }
        let keys: &[Key] = match old.built_in {
            Some(BuiltIn::FragCoord) => &[Key::Origin, Key::PixelCenter],
            Some(BuiltIn::FragDepth) => &[Key::Depth],
            Some(BuiltIn::Layer) if qualifiers.layout.has(Key::ViewportRelative) && storage == Storage::Output => {
                &[Key::ViewportRelative]
            }
            _ if storage == Storage::Output => &OUTPUT_KEYS[3..],
            _ => &[],
        };
        p.allow(qualifiers, Words::STORAGE | VARYING, keys, &format!("`{text}`"));
        if qualifiers.layout.has(Key::PixelCenter) && p.has(Feature::Vulkan) {
            error!(p, span, "Vulkan has no `pixel_center_integer`").help("subtract 0.5 from `gl_FragCoord.xy`");
        }
        let mut qualifiers = qualifiers.clone();
        if matches!(old.built_in, Some(BuiltIn::FragCoord | BuiltIn::FragDepth)) {
            let is_same = keys.iter().all(|&key| old.qualifiers.layout.get(key) == qualifiers.layout.get(key));
            if old.facts.contains(Facts::REDECLARED) && !is_same {
                error!(p, span, "`{text}` has been declared with another layout");
            } else if old.facts & (Facts::USED | Facts::REDECLARED) == Facts::USED && self.first_variable <= id.0 {
                p.pedantic(span, format_args!("`{text}` must be declared before it is used"));
            }
            p.tree.input_layout.inherit(&qualifiers.layout, keys);
        } else if storage == Storage::Output {
            self.inherit_output_defaults(p, &mut qualifiers, false);
        }
        let variable = &mut p.tree[id];
        variable.qualifiers.words |=
            qualifiers.words & (VARYING - if storage == Storage::Input { Words::INVARIANT } else { Words::empty() });
        variable.facts |=
            Facts::REDECLARED | if qualifiers.layout.has(Key::XfbOffset) { Facts::USED } else { Facts::empty() };
        variable.qualifiers.layout.inherit(&qualifiers.layout, keys);
        true
    }

    /// `invariant name;` or `precise name;`
    pub(super) fn requalify(&self, p: &mut Parser<'_>, qualifiers: &Qualifiers, name: Name, span: Span) {
        p.allow(qualifiers, Words::INVARIANT | Words::PRECISE, &[], "a name without its type");
        let (id, member) = match p.scopes.get(name) {
            Binding::Member(id, index) => (id, Some(index as usize)),
            _ => match self.existing(p, name, span) {
                Some(id) => (id, None),
                None => return p.unknown("name", name, span),
            },
        };
        match p.tree[id].storage {
            _ if !qualifiers.has(Words::INVARIANT) => {}
            Storage::Output if p.function.is_none() => match member {
                Some(index) => {
                    p.tree.types.members_mut(p.tree.variables[id.0 as usize].ty)[index].qualifiers.words |=
                        Words::INVARIANT
                }
                None => p.tree[id].qualifiers.words |= Words::INVARIANT,
            },
            Storage::Input if p.function.is_none() => self.check_invariant_input(p, span),
            _ => _ = error!(p, span, "only an output can be made `invariant`, and only outside functions"),
        }
    }
}

/// Takes the initializer of a second declaration of a global.
fn initialize_again(p: &mut Parser<'_>, id: VarId, value: ExprId, span: Span) {
    match (p.tree[value].constant(), p.tree[id].value) {
        (Some(new), Some(old)) if new != old => _ = error!(p, span, "another source gives it another value"),
        (Some(new), _) => p.tree[id].value = Some(new),
        (None, _) => {
            let statement = p.tree.add_stmt(Stmt::Declare(id, Some(value)));
            p.tree.prologue.push(statement);
        }
    }
}

/// Gives a global the location and the binding that another source of its stage declares.
pub fn join_places(p: &mut Parser<'_>, id: VarId, qualifiers: &Qualifiers, span: Span) {
    const KEYS: [Key; 5] = [Key::Location, Key::Component, Key::Index, Key::Set, Key::Binding];
    let layout = &mut p.tree[id].qualifiers.layout;
    layout.inherit(&qualifiers.layout, &KEYS);
    if KEYS.iter().any(|&key| qualifiers.layout.has(key) && qualifiers.layout.get(key) != layout.get(key)) {
        error!(p, span, "another source of this stage gives it another location or binding");
    }
}

/// Whether a second declaration repeats a type, perhaps leaving its length open.
fn says_no_more(p: &Parser<'_>, new: Ty, old: Ty) -> bool {
    let arrays = p.tree.types.as_array(new).zip(p.tree.types.as_array(old));
    new == old || arrays.is_some_and(|(new, old)| new.element == old.element && matches!(new.length, Length::Open(_)))
}

/// On a buffer reference, `restrict` is a promise that may go unused.
fn drop_restrict(p: &Parser<'_>, declarator: &mut Declarator) {
    if declarator.qualifiers.has(Words::RESTRICT) && p.tree.types.innermost(declarator.ty).is_foreign() {
        declarator.qualifiers.words -= Words::RESTRICT;
    }
}

/// Whether a type holds something that only the host can make.
fn is_resource(p: &Parser<'_>, ty: Ty) -> bool {
    p.tree.types.contains(ty, Contents::OPAQUE)
        && !matches!(p.tree.types.innermost(ty), Ty::RayQuery | Ty::HitObject | Ty::Opaque(_))
}

fn can_be_member(ty: Ty) -> bool {
    !ty.is_own_state() && !tiles::is_attachment(ty) && ty != Ty::Texture(EXTERNAL)
}

/// Whether a value is the zero that empty braces give.
fn is_null(p: &mut Parser<'_>, value: ExprId) -> bool {
    let Some(value) = p.tree[value].constant().filter(|_| p.has(Feature::NullInitializers)) else { return false };
    value == p.module.consts.zero(p.module.consts.type_of(value))
}

/// Zeroes a shared number before `main`. The IR spells that zero in a way which SPIR-V takes as no initializer.
fn zero_together(p: &mut Parser<'_>, id: VarId) {
    let Variable { ty, span, .. } = p.tree[id];
    let (zero, barrier) = (p.zero_of(ty, span), p.call_by_name("barrier", &[], span));
    p.tree[id].value = None;
    for statement in [Stmt::Declare(id, Some(zero))].into_iter().chain(barrier.map(Stmt::Evaluate)) {
        let statement = p.tree.add_stmt(statement);
        p.tree.prologue.push(statement);
    }
}

/// Only the outermost length may be left open, and only where the version allows it.
pub fn check_lengths(p: &mut Parser<'_>, ty: Ty, may_be_open: bool, span: Span) {
    let Some(array) = p.tree.types.as_array(ty) else { return };
    if p.tree.types.contains(array.element, Contents::UNSIZED) && !p.tree.types.is_block(ty) {
        error!(p, span, "only the first length of an array can be left out");
    } else if matches!(array.length, Length::Open(_)) && !may_be_open {
        p.require(Feature::OpenArrays, span, "an array without a length");
    }
}

/// Gives a constant with a `constant_id` its identity.
fn make_specializable(p: &mut Parser<'_>, id: VarId) {
    let variable = &p.tree[id];
    let Some(number) = variable.qualifiers.layout.get(Key::ConstantId) else { return };
    let is_taken =
        p.module.consts.specs().iter().any(|(_, info)| info.decorations.get(Decoration::SpecId) == Some(number));
    match variable
        .value
        .and_then(|value| p.module.consts.bits(value))
        .filter(|_| variable.facts.contains(Facts::CONSTANT))
    {
        _ if is_taken => _ = error!(p, variable.span, "another constant has the id {number}"),
        Some(bits) => {
            let decorations = Decorations::default().with(Decoration::SpecId, &[number]);
            let info = SpecInfo { name: p.module.strings.add(&p.names[variable.name]), decorations };
            p.tree[id].value = Some(p.module.consts.add_spec(variable.ty.id(), Const::Spec(bits), info));
        }
        None => _ = error!(p, variable.span, "`constant_id` needs a `const` scalar with a known value"),
    }
}
