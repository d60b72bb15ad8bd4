//! The arrays that have an element for each vertex of a primitive: `gl_in`, `gl_out` and the program's own.

use super::stage::GEOMETRY_INPUTS;
use super::variables::{LAST, MAX_PATCH_VERTICES, PER_VERTEX, VARIABLES};
use super::{Glsl, mesh};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::{Feature, Stages};
use crate::language::{Block, Declarator};
use crate::names::Name;
use crate::parse::{Binding, Parser};
use crate::qualifier::{Key, Precision, Qualifiers, Words};
use crate::tree::{ExprId, ExprKind, Facts, Storage, VarId, Variable};
use crate::ty::{Length, Member, Ty};
use hachure_ir::BuiltIn;

const PER_PRIMITIVE: &[&str] =
    &["gl_PrimitiveID", "gl_Layer", "gl_ViewportIndex", "gl_CullPrimitiveEXT", "gl_PrimitiveShadingRateEXT"];

/// The arrays of built-in blocks: the name of each, that of its block, and those of its members.
pub const BUILT_IN_BLOCKS: [(&str, &str, &[&str]); 4] = [
    ("gl_in", "gl_PerVertex", &PER_VERTEX),
    ("gl_out", "gl_PerVertex", &PER_VERTEX),
    ("gl_MeshVerticesEXT", "gl_MeshPerVertexEXT", &PER_VERTEX),
    ("gl_MeshPrimitivesEXT", "gl_MeshPerPrimitiveEXT", PER_PRIMITIVE),
];

/// Whether a declaration needs an element for each vertex.
pub fn is_per_vertex(p: &Parser<'_>, storage: Storage, qualifiers: &Qualifiers) -> bool {
    let stages = match storage {
        Storage::Input if qualifiers.has(Words::PERVERTEX) => Stages::FRAGMENT,
        Storage::Input => Stages::CONTROL | Stages::EVALUATION | Stages::GEOMETRY,
        Storage::Output => Stages::CONTROL | Stages::MESH,
        _ => Stages::empty(),
    };
    stages.contains(p.stage) && !qualifiers.has(Words::PATCH)
}

/// Whether a variable has one. Most built-ins of those stages belong to the whole primitive.
pub fn has_vertices(p: &Parser<'_>, variable: &Variable) -> bool {
    (matches!(variable.built_in, None | Some(BuiltIn::Position | BuiltIn::PointSize)) || p.stage == Stages::MESH)
        && is_per_vertex(p, variable.storage, &variable.qualifiers)
}

/// Gives a per-vertex array the length that the stage implies, once that is known.
pub fn size_per_vertex(p: &mut Parser<'_>, id: VarId) {
    let variable = &p.tree[id];
    if !has_vertices(p, variable) || variable.ty == Ty::Error {
        return;
    }
    let each = if mesh::length_key(variable) == Key::MaxPrimitives { "primitive" } else { "vertex" };
    let Some(array) = p.tree.types.as_array(variable.ty) else {
        return error!(p, variable.span, "this must be an array, with an element for each {each}")
            .help("put `[]` after its name");
    };
    let primitive = p.tree.input_layout.get(Key::Primitive);
    let vertices = match (variable.storage, p.stage) {
        (_, Stages::MESH) => p.tree.output_layout.get(mesh::length_key(variable)),
        (Storage::Output, _) => p.tree.output_layout.get(Key::Vertices),
        (_, Stages::GEOMETRY) => GEOMETRY_INPUTS.iter().find(|(mode, _)| Some(mode.0) == primitive).map(|row| row.1),
        (_, Stages::FRAGMENT) => Some(if let Length::Fixed(len) = array.length { len.min(3) } else { 3 }),
        _ => Some(MAX_PATCH_VERTICES),
    };
    match (array.length, vertices) {
        (_, None) => {}
        (Length::Open(least), Some(count)) if least <= count => {
            p.tree[id].ty = p.tree.types.array(array.element, Length::Fixed(count));
        }
        (Length::Fixed(len), Some(count)) if len == count => {}
        (_, Some(count)) => _ = error!(p, variable.span, "this array must have {count} elements, one for each {each}"),
    }
}

impl Glsl<'_> {
    /// A second declaration of the built-in inputs or outputs of a vertex.
    pub(super) fn per_vertex(&self, p: &mut Parser<'_>, mut block: Block, storage: Storage) {
        let (span, instance) = (block.span, block.instance.map(|(name, _)| &p.names[name]));
        let is_fitting = match (storage, instance) {
            (Storage::Input, Some("gl_in")) | (Storage::Output, Some("gl_out")) => {
                is_per_vertex(p, storage, &block.qualifiers) && block.lengths.len() == 1 && p.stage != Stages::MESH
            }
            (Storage::Output, None) => LAST.contains(p.stage),
            _ => false,
        };
        if !is_fitting {
            return error!(p, span, "{} shader has no such `gl_PerVertex`", p.stage.name())
                .help("inputs are `gl_in[]`");
        }
        p.require(Feature::StageBlocks, span, "declaring `gl_PerVertex`");
        if let Some(member) = block.members.iter().find(|member| !p.names[member.name].starts_with("gl_")) {
            return error!(p, member.span, "`gl_PerVertex` has no such member")
                .help("it can only list built-in variables");
        }
        let names =
            block.instance.map_or_else(|| PER_VERTEX.map(|text| p.names.intern(text)).to_vec(), |(name, _)| vec![name]);
        if names.iter().any(|&name| p.scopes.get(name) != Binding::None)
            || block.instance.is_none() && self.standing.has_per_vertex.get()
        {
            p.pedantic(span, "`gl_PerVertex` can be declared only once, and before its members are used or declared");
        }
        if storage == Storage::Output {
            self.place_captured_members(p, &mut block);
        }
        if let Some((name, span)) = block.instance {
            let id = self.vertex_array(p, name, Some(block), span).expect("a stage that has this array");
            return p.scopes.bind_global(name, Binding::Variable(id));
        }
        for Member { name, ty, mut qualifiers, span, .. } in block.members {
            qualifiers.layout.inherit(&block.qualifiers.layout, &[Key::XfbBuffer, Key::XfbStride, Key::Stream]);
            if !self.redeclare(p, &Declarator { qualifiers, ty, name, span, initializer: None }, storage) {
                p.unknown("member", name, span);
            }
        }
        self.standing.has_per_vertex.set(true);
    }

    /// One of [`BUILT_IN_BLOCKS`], if the stage has it: as the source declares it, or else with every member.
    pub(super) fn vertex_array(
        &self,
        p: &mut Parser<'_>,
        name: Name,
        declared: Option<Block>,
        span: Span,
    ) -> Option<VarId> {
        let &(_, block, listed) = BUILT_IN_BLOCKS.iter().find(|row| row.0 == &p.names[name])?;
        let storage = if &p.names[name] == "gl_in" { Storage::Input } else { Storage::Output };
        let mut qualifiers = Qualifiers::default();
        qualifiers.words.set(Words::PERPRIMITIVE_EXT, listed == PER_PRIMITIVE);
        if !is_per_vertex(p, storage, &qualifiers) || (p.stage == Stages::MESH) == (block == "gl_PerVertex") {
            return None;
        } else if let Some(&id) = self.stage.built_ins.borrow().iter().find(|&&id| p.tree[id].name == name) {
            return Some(id);
        }
        let mut members = vertex_members(p, listed, declared.as_ref(), span);
        if self.options.glslang().is_some() && p.stage != Stages::MESH {
            // The next stage may be glslang's, whose block has them all.
            members.iter_mut().for_each(|member| member.is_used = true);
        }
        members.iter_mut().for_each(|member| member.qualifiers.words |= qualifiers.words);
        let length = declared.as_ref().map_or(Length::Open(0), |block| block.lengths[0]);
        let definition = p.tree.types.add_struct(p.names.intern(block), members, true);
        let ty = p.tree.types.array(definition, length);
        let id = p
            .tree
            .add_variable(Variable { facts: Facts::IMPLICIT, ..Variable::new(name, ty, storage, qualifiers, span) });
        self.stage.built_ins.borrow_mut().push(id);
        size_per_vertex(p, id);
        Some(id)
    }

    /// A fixed-function member of `gl_in[i]` or `gl_out[i]`, as the element of an array of its own.
    pub(super) fn vertex_member(&self, p: &mut Parser<'_>, base: ExprId, name: Name, span: Span) -> Option<ExprId> {
        let ExprKind::Index(array, index) = p.tree[base].kind else { return None };
        let ExprKind::Variable(array) = p.tree[array].kind else { return None };
        let storage = matches!(&p.names[p.tree[array].name], "gl_in" | "gl_out").then_some(p.tree[array].storage)?;
        let text = p.names[name].strip_prefix("gl_")?.to_owned();
        let id = self.passed_array(p, &text, storage, span)?;
        p.require(Feature::FixedFunction, span, &format!("`gl_{text}`"));
        let array = p.variable(id, span);
        Some(p.index(array, index, span))
    }

    /// An input such as `gl_PositionIn`, which is how geometry shaders first spelled the members of `gl_in`.
    pub(super) fn whole_array(&self, p: &mut Parser<'_>, name: Name, span: Span) -> Option<VarId> {
        let text = p.names[name].strip_suffix("In").filter(|_| p.stage == Stages::GEOMETRY)?.to_owned();
        let id = match VARIABLES.get(&text).filter(|_| PER_VERTEX[..2].contains(&text.as_str())) {
            Some(row) => self.make_builtin(p, name, &row.for_each_vertex(), span),
            None => self.passed_array(p, text.strip_prefix("gl_")?, Storage::Input, span)?,
        };
        p.require(Feature::WholeArrayInputs, span, &format!("`{text}In`"));
        size_per_vertex(p, id);
        Some(id)
    }
}

/// The members of a built-in block that have a place in SPIR-V: those that are declared, or else all that are `listed`.
fn vertex_members(p: &mut Parser<'_>, listed: &[&str], declared: Option<&Block>, span: Span) -> Vec<Member> {
    let is_core = |member: &Member| listed.contains(&&p.names[member.name]);
    let declared = declared.map(|block| &block.members).filter(|members| members.iter().any(is_core));
    let mut members = Vec::new();
    for &text in listed {
        let (name, row) = (p.names.intern(text), VARIABLES.get(text).expect("a built-in"));
        let ty = row.length.map_or(row.ty, |length| p.tree.types.array(row.ty, length));
        let fits = |own: Ty| p.tree.types.innermost(own) == row.ty && (own == row.ty) == row.length.is_none();
        let precision = if ty == Ty::BOOL { Precision::None } else { Precision::High };
        let qualifiers = Qualifiers { precision, ..Qualifiers::default() };
        let member = match declared.map(|members| members.iter().find(|member| member.name == name)) {
            Some(Some(own)) if fits(own.ty) => own.clone(),
            Some(Some(own)) => {
                error!(p, own.span, "this does not match the built-in `{} {text}`", p.spell(ty));
                continue;
            }
            None if p.has(row.needs) || p.stage == Stages::MESH && row.needs == Feature::Viewports => {
                Member { name, ty, qualifiers, span, built_in: None, is_used: false }
            }
            _ => continue,
        };
        // A block cannot be empty, so its first member stays.
        members.push(Member { built_in: Some(row.built_in), is_used: members.is_empty(), ..member });
    }
    members
}
