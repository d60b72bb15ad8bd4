//! What SkSL allows to be declared, and where.

use super::words::{IMAGE, TEXTURE};
use super::{Kind, Sksl};
use crate::Span;
use crate::diagnostic::error;
use crate::language::{Block, Declarator, Site};
use crate::lower::{Maker, Setting};
use crate::names::Name;
use crate::parse::{Binding, Parser};
use crate::qualifier::{Key, Precision, Qualifiers, Words, packing};
use crate::tree::{Storage, VarId};
use crate::ty::{Contents, Grade, Ty};
use hachure_ir::Scalar;
use hachure_ir::layout::Rules;
use std::cell::Cell;

const MAX_SCALARS: u32 = 100_000;
const MAX_STRUCT_DEPTH: u8 = 8;
const ACCESS: Words = Words::READONLY.union(Words::WRITEONLY);
const VARYING: Words = Words::FLAT.union(Words::NOPERSPECTIVE);
const BINDING: &[Key] = &[Key::Binding, Key::Set, Key::Backend, Key::Format, Key::InputAttachment];

fn with_grade(p: &mut Parser<'_>, ty: Ty, grade: Grade) -> Ty {
    match (p.tree.types.as_array(ty), ty) {
        (Some(array), _) => {
            let element = with_grade(p, array.element, grade);
            p.tree.types.array(element, array.length)
        }
        (_, Ty::Numeric(id, _)) if !id.is_bool() => Ty::Numeric(id, grade),
        _ => ty,
    }
}

impl Sksl<'_> {
    /// The rules for a type wherever it stands. A precision qualifier becomes part of it.
    fn check_type(&self, p: &mut Parser<'_>, declarator: &mut Declarator) {
        let Declarator { ty, span, .. } = *declarator;
        if declarator.qualifiers.has(Words::LOWP | Words::MEDIUMP) {
            declarator.ty = with_grade(p, ty, Grade::Relaxed);
            declarator.initializer = declarator.initializer.map(|value| p.convert(value, declarator.ty));
        }
        declarator.qualifiers.precision = Precision::None;
        if matches!(ty, Ty::Array(_)) && p.tree.types.contains(ty, Contents::OPAQUE) {
            error!(p, span, "there are no arrays of `{}`", p.spell(p.tree.types.innermost(ty)));
        } else if declarator.qualifiers.has(ACCESS) && ty == TEXTURE {
            declarator.ty = IMAGE;
        } else if declarator.qualifiers.has(ACCESS) && ty != IMAGE {
            error!(p, span, "only textures and buffers can be `readonly` or `writeonly`");
        }
    }

    fn count_scalars(&self, p: &mut Parser<'_>, declarator: &Declarator, total: &Cell<u32>) {
        if p.tree.types.contains(declarator.ty, Contents::UNSIZED) {
            error!(p, declarator.span, "an array needs a length here");
        }
        let before = total.get();
        total.set(before.saturating_add(p.tree.types.summary(declarator.ty).scalars));
        if self.is_effect() && before < MAX_SCALARS && total.get() >= MAX_SCALARS {
            p.pedantic(
                declarator.span,
                "the variables here hold 100,000 scalars or more, which is too much for an effect",
            );
        }
    }

    pub(super) fn check_site(&self, p: &mut Parser<'_>, site: Site, declarator: &mut Declarator) {
        let allowed = match site {
            Site::Local => Words::CONST,
            Site::Parameter => Words::CONST | Words::INOUT | ACCESS,
            Site::Member => Words::empty(),
            Site::Result => Words::INLINE | Words::NOINLINE,
        };
        let keys: &[Key] = match site {
            Site::Parameter => &[Key::Format],
            Site::Member => &[Key::Offset],
            _ => &[],
        };
        p.allow(&declarator.qualifiers, allowed | Words::PRECISION, keys, site.name());
        self.check_type(p, declarator);
        let (ty, span, summary) = (declarator.ty, declarator.span, p.tree.types.summary(declarator.ty));
        let is_opaque = summary.contents.contains(Contents::OPAQUE);
        match site {
            _ if is_opaque && (site != Site::Parameter || matches!(ty, Ty::Child(_))) => {
                error!(p, span, "{} cannot be a `{}`", site.name(), p.spell(ty))
                    .help("declare it as a global `uniform`");
                declarator.ty = Ty::Error;
            }
            Site::Local if summary.contents.contains(Contents::ATOMIC) => {
                error!(p, span, "an atomic must be in a buffer or be `workgroup`");
            }
            Site::Local | Site::Parameter => self.count_scalars(p, declarator, &self.local_scalars),
            Site::Member if summary.struct_depth >= MAX_STRUCT_DEPTH => {
                p.pedantic(span, format_args!("structs nest more than {MAX_STRUCT_DEPTH} levels deep"));
            }
            Site::Member => self.count_scalars(p, declarator, &Cell::new(0)),
            Site::Result if declarator.qualifiers.words.contains(Words::INLINE | Words::NOINLINE) => {
                error!(p, span, "a function cannot be both `inline` and `noinline`");
            }
            Site::Result => {
                self.local_scalars.set(0);
                if summary.contents.contains(Contents::ARRAY) {
                    p.require(crate::feature::Feature::ArrayValues, span, "returning a struct with an array");
                }
            }
        }
    }

    pub(super) fn global(&self, p: &mut Parser<'_>, mut declarator: Declarator) {
        self.check_type(p, &mut declarator);
        self.count_scalars(p, &declarator, &self.global_scalars);
        let (words, span) = (declarator.qualifiers.words, declarator.span);
        if declarator.ty == TEXTURE && declarator.qualifiers.layout.has(Key::Format) {
            declarator.ty = IMAGE;
        }
        let is_opaque = p.tree.types.contains(declarator.ty, Contents::OPAQUE);
        let (storage, allowed, keys, site): (_, _, &[Key], _) = match words & Words::STORAGE {
            Words::UNIFORM if self.is_effect() => {
                (Storage::Uniform, Words::UNIFORM, &[Key::Color], "a uniform of an effect")
            }
            _ if self.is_effect() => (Storage::Private, Words::CONST, &[], "a global of an effect"),
            _ if is_opaque => (Storage::Uniform, Words::UNIFORM | ACCESS, BINDING, "a texture or sampler"),
            Words::UNIFORM => {
                (Storage::Uniform, Words::UNIFORM, &[Key::Offset, Key::Set, Key::Backend], "a loose uniform")
            }
            Words::WORKGROUP if self.kind == Kind::Compute => {
                (Storage::Workgroup, Words::WORKGROUP, &[], "workgroup memory")
            }
            _ if self.kind == Kind::Compute => (Storage::Private, Words::CONST, &[], "a global of a compute program"),
            Words::IN => (Storage::Input, Words::IN | VARYING, &[Key::Location], "an input"),
            Words::OUT => (Storage::Output, Words::OUT | VARYING, &[Key::Location, Key::Index], "an output"),
            _ => (Storage::Private, Words::CONST, &[], "this global"),
        };
        p.allow(&declarator.qualifiers, allowed | Words::PRECISION, keys, site);
        self.check_name(p, declarator.name, declarator.ty, span);
        let place = [Key::Location, Key::Index].map(|key| declarator.qualifiers.layout.get(key));
        if (self.kind, storage, place) == (Kind::Fragment, Storage::Output, [Some(0); 2]) {
            p.pedantic(span, "location 0 with index 0 is the place of `sk_FragColor`")
                .help("write `sk_FragColor` instead");
        }
        if storage != Storage::Workgroup && p.tree.types.contains(declarator.ty, Contents::ATOMIC) {
            error!(p, span, "an atomic must be in a buffer or be `workgroup`");
        }
        if storage == Storage::Private {
            if is_opaque {
                error!(p, span, "a `{}` must be `uniform`", p.spell(declarator.ty));
                declarator.ty = Ty::Error;
            }
            p.declare_private(declarator);
            return;
        } else if declarator.initializer.take().is_some() {
            error!(p, span, "{site} cannot have an initializer");
        }
        self.check_interface_type(p, storage, declarator.ty, &mut declarator.qualifiers, span);
        let variable = p.variable_of(declarator, storage);
        let id = p.declare_variable(variable);
        if self.is_effect() {
            self.add_effect_uniform(p, id);
        }
    }

    fn check_name(&self, p: &mut Parser<'_>, name: Name, ty: Ty, span: Span) {
        let text = &p.names[name];
        if text == "sk_RTAdjust" && ty != Ty::vector(Scalar::F32, 4) {
            error!(p, span, "`sk_RTAdjust` must be a `float4`");
        } else if !self.is_effect() && super::variables::VARIABLES.get(text).is_some() {
            error!(p, span, "`{text}` is built in, so it cannot be declared");
        }
    }

    fn check_interface_type(
        &self,
        p: &mut Parser<'_>,
        storage: Storage,
        ty: Ty,
        qualifiers: &mut Qualifiers,
        span: Span,
    ) {
        let element = p.tree.types.innermost(ty);
        let id = element.id();
        let fits_effect = match element {
            Ty::Numeric(_, grade) if id.is_int() => id.is_signed() && grade == Grade::Full,
            Ty::Numeric(..) => id.is_float() && (!id.is_matrix() || id.columns() == id.lanes()),
            _ => matches!(element, Ty::Child(_) | Ty::Error),
        };
        if self.is_effect() && !fits_effect {
            let help = "an effect's uniforms are `float`, `half` and `int`, their vectors, square matrices and arrays";
            error!(p, span, "a uniform of an effect cannot be a `{}`", p.spell(ty)).help(help);
        } else if storage != Storage::Workgroup && p.tree.types.contains(ty, Contents::BOOL) {
            error!(p, span, "a `{}` cannot be part of the interface, as it holds booleans", p.spell(ty));
        } else if qualifiers.layout.has(Key::Color) && !(id.is_float() && id.is_vector() && id.lanes() >= 3) {
            error!(p, span, "`layout(color)` needs a vector of 3 or 4 floats");
        }
        if (storage, self.kind) == (Storage::Input, Kind::Fragment) && p.tree.types.contains(ty, Contents::INTEGER) {
            qualifiers.words |= Words::FLAT;
        }
    }

    pub(super) fn block(&self, p: &mut Parser<'_>, mut block: Block) {
        const BUFFER: &[Key] = &[Key::Binding, Key::Set, Key::Backend, Key::Packing, Key::PushConstant];
        let is_graphics = matches!(self.kind, Kind::Vertex | Kind::Fragment);
        let (storage, allowed, keys) = match block.qualifiers.words & Words::STORAGE {
            _ if self.is_effect() => {
                return error!(p, block.span, "an effect cannot have a block").help("declare each uniform by itself");
            }
            Words::UNIFORM => (Storage::Uniform, Words::UNIFORM, BUFFER),
            Words::BUFFER => (Storage::Buffer, Words::BUFFER | ACCESS, &BUFFER[..4]),
            Words::IN if self.kind == Kind::Fragment => (Storage::Input, Words::IN | VARYING, &[Key::Location][..]),
            Words::OUT if self.kind == Kind::Vertex => (Storage::Output, Words::OUT | VARYING, &[Key::Location][..]),
            _ => {
                let more = if is_graphics { ", or pass from the vertex to the fragment stage" } else { "" };
                error!(p, block.span, "a block must be `uniform` or `buffer`{more}");
                (Storage::Uniform, Words::all(), BUFFER)
            }
        };
        p.allow(&block.qualifiers, allowed, keys, "this block");
        let (is_varying, count) = (matches!(storage, Storage::Input | Storage::Output), block.members.len());
        let layout = &mut block.qualifiers.layout;
        if !is_varying && !layout.has(Key::Packing) {
            let is_tight = storage == Storage::Buffer || layout.has(Key::PushConstant);
            layout.set(Key::Packing, if is_tight { packing::STD430 } else { packing::STD140 });
        }
        for (index, member) in block.members.iter_mut().enumerate() {
            let (words, key) = if is_varying { (VARYING, Key::Location) } else { (Words::empty(), Key::Offset) };
            p.allow(&member.qualifiers, words, &[key], "a member of this block");
            let may_be_open = storage == Storage::Buffer && index + 1 == count;
            let forbidden = Contents::OPAQUE
                | if may_be_open { Contents::empty() } else { Contents::UNSIZED }
                | if storage == Storage::Buffer { Contents::empty() } else { Contents::ATOMIC };
            if p.tree.types.contains(member.ty, forbidden) {
                error!(p, member.span, "a `{}` cannot stand here in a block", p.spell(member.ty));
            }
            self.check_name(p, member.name, member.ty, member.span);
            self.check_interface_type(p, storage, member.ty, &mut member.qualifiers, member.span);
        }
        p.declare(block.name, Binding::Block, block.span);
        let id = p.add_block(block, storage);
        if p.tree
            .types
            .as_array(p.tree[id].ty)
            .is_some_and(|array| !matches!(array.length, crate::ty::Length::Fixed(_)))
        {
            error!(p, p.tree[id].span, "an array of blocks needs a length");
        }
        check_binding(p, id);
    }

    /// `layout(local_size_x = 8) in;`
    pub(super) fn lone_qualifiers(&self, p: &mut Parser<'_>, qualifiers: &Qualifiers, name: Option<(Name, Span)>) {
        const SIZES: &[Key] = &[Key::LocalSize(0), Key::LocalSize(1), Key::LocalSize(2)];
        if let Some((name, span)) = name {
            error!(p, span, "`{}` needs a type before it", &p.names[name]);
        } else if self.kind != Kind::Compute || !qualifiers.has(Words::IN) {
            error!(p, qualifiers.span, "these qualifiers declare nothing");
        } else if qualifiers.layout.iter().any(|(_, size)| size == 0) {
            error!(p, qualifiers.span, "a workgroup's size cannot be 0");
        }
        p.allow(qualifiers, Words::IN, SIZES, "the workgroup's size");
        p.tree.input_layout.inherit(&qualifiers.layout, SIZES);
    }
}

fn check_binding(p: &mut Parser<'_>, id: VarId) {
    let slot = |id: VarId| {
        let layout = &p.tree[id].qualifiers.layout;
        layout
            .get(Key::Binding)
            .filter(|_| p.tree.types.is_block(p.tree[id].ty))
            .map(|binding| (layout.get(Key::Set).unwrap_or(0), binding))
    };
    if let Some((set, binding)) =
        slot(id).filter(|&own| p.tree.globals().any(|(other, _)| other != id && slot(other) == Some(own)))
    {
        error!(p, p.tree[id].span, "the binding {binding} of set {set} is taken");
    }
}

/// A struct's offsets must fit the tightest layout even if no block holds it. Laying it out records a fault.
pub(super) fn check_struct_offsets(p: &mut Parser<'_>) {
    let mut maker = Maker { cache: p.types, module: p.module, types: &p.tree.types, names: p.names };
    for (index, each) in p.tree.types.structs.iter().enumerate() {
        if !each.is_block && each.members.iter().any(|member| member.qualifiers.layout.has(Key::Offset)) {
            maker.make(Ty::Struct(index as u32), Setting { rules: Some(Rules::Std430), ..Setting::default() });
        }
    }
}
