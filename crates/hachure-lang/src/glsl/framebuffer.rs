//! The colour outputs of a fragment shader: which go together, and reading what the framebuffer holds.

use super::Glsl;
use super::fixed::assignment;
use crate::diagnostic::error;
use crate::feature::Stages;
use crate::parse::Parser;
use crate::qualifier::Key;
use crate::tree::{ExprId, Facts, Marks, Storage, VarId, Variable};
use crate::ty::{Length, Ty};

fn is_colour(variable: &Variable) -> bool {
    variable.storage == Storage::Output && variable.built_in.is_none()
}

/// Whether the code uses it, and it is not the second source of a blend.
fn is_main_colour(variable: &Variable) -> bool {
    is_colour(variable) && variable.facts.contains(Facts::USED) && variable.qualifiers.layout.get(Key::Index) != Some(1)
}

impl Glsl<'_> {
    pub(super) fn settle_colours(&self, p: &mut Parser<'_>) {
        if p.stage != Stages::FRAGMENT {
            return;
        }
        if let Some(id) = self.stage.used(p, "gl_FragColor").or(self.stage.used(p, "gl_FragData"))
            && p.tree.globals().any(|(other, each)| other != id && is_main_colour(each))
        {
            let Variable { span, supplies, .. } = p.tree[id];
            error!(p, span, "`{}` cannot be used together with another colour output", &p.names[supplies]);
        }
        for name in ["gl_LastFragData", "gl_LastFragColorARM"] {
            self.stage.used(p, name).inspect(|&last| fetch_into(p, last));
        }
        let is_blended = p.tree.output_layout.has(Key::AdvancedBlending);
        for variable in p.tree.variables.iter_mut().filter(|each| is_colour(each)) {
            variable.marks.set(Marks::BLENDED, is_blended);
            if variable.marks.contains(Marks::FETCHED) {
                let message = "SPIR-V cannot read the framebuffer through an output; use a `subpassInput`";
                p.module.unfit_for_spirv = Some(hachure_ir::Error::new(variable.span.into(), message));
            }
        }
    }
}

/// A variable, or with an index an element of it if it is an array.
fn colour_at(p: &mut Parser<'_>, id: VarId, index: u32) -> ExprId {
    let Variable { ty, span, .. } = p.tree[id];
    let (whole, index) = (p.variable(id, span), p.number_of(Ty::INT, index.into(), span));
    if let Ty::Array(_) = ty { p.index(whole, index, span) } else { whole }
}

/// Fills a built-in with what the outputs hold before anything else runs.
fn fetch_into(p: &mut Parser<'_>, last: VarId) {
    let Variable { ty, span, .. } = p.tree[last];
    let is_first =
        |each: &Variable| is_main_colour(each) && each.qualifiers.layout.get(Key::Location).unwrap_or(0) == 0;
    let Some((output, _)) = p.tree.globals().find(|(_, each)| is_first(each)) else {
        error!(p, span, "the framebuffer can be read only if a colour is written at location 0");
        return;
    };
    let count = match (p.tree.types.as_array(ty).map(|array| array.length), p.tree[output].ty) {
        (Some(Length::Open(len) | Length::Fixed(len)), Ty::Array(_)) => len.min(super::fixed::UNITS),
        _ => 1,
    };
    p.tree[output].marks |= Marks::FETCHED;
    p.tree[last].supplies = crate::names::Name::NONE;
    for index in 0..count {
        let (target, value) = (colour_at(p, last, index), colour_at(p, output, index));
        let statement = assignment(p, target, value);
        p.tree.prologue.insert(0, statement);
    }
}
