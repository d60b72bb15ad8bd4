//! The layout of transform feedback, and the streams of a geometry shader.

use super::Glsl;
use crate::Span;
use crate::diagnostic::error;
use crate::feature::Stages;
use crate::language::Block;
use crate::parse::Parser;
use crate::qualifier::{Key, Qualifiers};
use crate::tree::Tree;
use hachure_ir::layout::align_up;
use hachure_ir::sort_by_key;

const MAX_BUFFERS: u32 = 4;

/// The bytes of a buffer that one output fills.
struct Capture {
    buffer: u32,
    start: u32,
    end: u32,
    align: u32,
    span: Span,
}

impl Glsl<'_> {
    /// Gives an output the stream and the transform feedback buffer that are current.
    pub(super) fn inherit_output_defaults(
        &self,
        p: &mut Parser<'_>,
        qualifiers: &mut Qualifiers,
        has_captured_members: bool,
    ) {
        let (layout, defaults) = (&mut qualifiers.layout, self.standing.output_defaults.borrow());
        layout.inherit(&defaults, &[Key::Stream]);
        let buffer = layout.get(Key::XfbBuffer).or(defaults.get(Key::XfbBuffer)).unwrap_or(0);
        if buffer >= MAX_BUFFERS {
            error!(p, qualifiers.span, "there are only {MAX_BUFFERS} buffers for transform feedback");
        }
        if let Some(stride) = layout.get(Key::XfbStride)
            && self.stage.strides.borrow_mut().insert(buffer, stride).is_some_and(|old| old != stride)
        {
            error!(p, qualifiers.span, "the buffer {buffer} has been given another stride");
        }
        [Key::XfbBuffer, Key::XfbStride].into_iter().for_each(|key| layout.remove(key));
        if has_captured_members || layout.has(Key::XfbOffset) {
            layout.set(Key::XfbBuffer, buffer);
        }
        if layout.get(Key::Stream) == Some(0) {
            layout.remove(Key::Stream);
        } else if layout.has(Key::Stream) && p.stage != Stages::GEOMETRY {
            error!(p, qualifiers.span, "only a geometry shader has several streams");
        }
    }

    /// Gives the members their offsets for transform feedback, and the block its buffer.
    pub(super) fn place_captured_members(&self, p: &mut Parser<'_>, block: &mut Block) {
        let mut next = block.qualifiers.layout.get(Key::XfbOffset);
        block.qualifiers.layout.remove(Key::XfbOffset);
        for member in &mut block.members {
            let (layout, (align, size)) =
                (&mut member.qualifiers.layout, p.tree.types.summary(member.ty).captured_extent());
            block.qualifiers.layout.inherit(layout, &[Key::XfbBuffer, Key::XfbStride, Key::Stream]);
            [Key::XfbBuffer, Key::XfbStride, Key::Stream].into_iter().for_each(|key| layout.remove(key));
            if let Some(offset) = layout.get(Key::XfbOffset).or(next.map(|next| align_up(next, align))) {
                layout.set(Key::XfbOffset, offset);
                next = next.map(|_| offset.saturating_add(size));
            }
        }
        let is_captured = block.members.iter().any(|member| member.qualifiers.layout.has(Key::XfbOffset));
        self.inherit_output_defaults(p, &mut block.qualifiers, is_captured);
    }

    /// Gives each captured output the stride of its buffer: the declared one, or else what its contents need.
    pub(super) fn settle_strides(&self, p: &mut Parser<'_>) {
        for run in captures(p.tree).chunk_by(|one, other| one.buffer == other.buffer) {
            let (buffer, last) = (run[0].buffer, &run[run.len() - 1]);
            if p.report.is_full() {
                return;
            }
            let align = run.iter().map(|each| each.align).max().unwrap_or(4);
            let stride = self.stage.strides.borrow().get(&buffer).copied().unwrap_or(align_up(last.end, align));
            if let Some(odd) = run.iter().find(|each| each.start % each.align != 0) {
                error!(p, odd.span, "the `xfb_offset` of this must be a multiple of {}", odd.align);
            } else if let Some(pair) = run.windows(2).find(|pair| pair[0].end > pair[1].start) {
                error!(p, pair[1].span, "this overlaps another output in the buffer {buffer}");
            } else if stride < last.end || stride % align != 0 {
                error!(
                    p,
                    last.span, "the buffer {buffer} needs a stride of at least {}, in steps of {align}", last.end
                );
            }
            let layouts = p.tree.variables.iter_mut().map(|variable| &mut variable.qualifiers.layout);
            layouts
                .filter(|each| each.get(Key::XfbBuffer) == Some(buffer))
                .for_each(|each| each.set(Key::XfbStride, stride));
        }
    }
}

/// What is captured, in the order of buffers and offsets.
fn captures(tree: &Tree) -> Vec<Capture> {
    let (types, mut all) = (&tree.types, Vec::new());
    for (_, variable) in tree.globals() {
        let Some(buffer) = variable.qualifiers.layout.get(Key::XfbBuffer) else { continue };
        let members =
            types.members(types.innermost(variable.ty)).iter().map(|each| (each.ty, &each.qualifiers, each.span));
        for (ty, qualifiers, span) in members.chain([(variable.ty, &variable.qualifiers, variable.span)]) {
            let (start, (align, size)) = (qualifiers.layout.get(Key::XfbOffset), types.summary(ty).captured_extent());
            all.extend(start.map(|start| Capture { buffer, start, end: start.saturating_add(size), align, span }));
        }
    }
    sort_by_key(&mut all, |each| (each.buffer, each.start));
    all
}
