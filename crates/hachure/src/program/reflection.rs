//! The reflection of a whole program.

use crate::reflection::{Block, BlockKind, Member, Reflection, Rename};

/// Adds the items that `list` lacks. `join` adds to an item what a later stage knows of it.
fn merge_lists<T>(list: &mut Vec<T>, more: Vec<T>, is_same: fn(&T, &T) -> bool, join: fn(&mut T, T)) {
    for item in more {
        match list.iter_mut().find(|each| is_same(each, &item)) {
            Some(known) => join(known, item),
            None => list.push(item),
        }
    }
}

/// Each stage has only its own part of the block of loose uniforms.
fn merge_members(members: &mut Vec<Member>, more: Vec<Member>) {
    let join = |known: &mut Member, member: Member| {
        known.used |= member.used;
        merge_members(&mut known.members, member.members);
    };
    merge_lists(members, more, |a, b| (&a.name, a.offset) == (&b.name, b.offset), join);
}

fn is_same_block(one: &Block, other: &Block) -> bool {
    // In GLSL output, push constants and plain uniforms are known by their instance.
    (&one.name, one.kind, one.set, one.binding, one.class)
        == (&other.name, other.kind, other.set, other.binding, other.class)
        && (!matches!(one.kind, BlockKind::PushConstant | BlockKind::Plain) || one.instance == other.instance)
}

/// The interface of some stages and the next one together.
pub fn merge(mut whole: Reflection, next: Reflection) -> Reflection {
    let reader = next.entry_points.first().map(|entry| entry.stage);
    whole.varyings.extend(next.inputs.into_iter().map(|input| crate::reflection::Varying { stage: reader, ..input }));
    whole.entry_points.extend(next.entry_points);
    whole.outputs = next.outputs;
    whole.captured.extend(next.captured);
    whole.version = whole.version.max(next.version);
    merge_lists(&mut whole.blocks, next.blocks, is_same_block, |known, block| {
        (known.size, known.used) = (known.size.max(block.size), known.used || block.used);
        merge_members(&mut known.members, block.members);
    });
    merge_lists(
        &mut whole.uniforms,
        next.uniforms,
        |a, b| (&a.name, a.binding) == (&b.name, b.binding),
        |known, mut uniform| {
            // Only this stage may have the initializer.
            if known.default.is_none() && uniform.default.is_some() {
                std::mem::swap(known, &mut uniform);
            }
            known.used |= uniform.used;
            merge_members(&mut known.members, uniform.members);
        },
    );
    merge_lists(
        &mut whole.samplers,
        next.samplers,
        |a, b| (&a.name, a.set, a.binding) == (&b.name, b.set, b.binding),
        |known, sampler| known.used |= sampler.used,
    );
    merge_lists(
        &mut whole.images,
        next.images,
        |a, b| (&a.name, a.class, a.set, a.binding) == (&b.name, b.class, b.set, b.binding),
        |known, image| known.used |= image.used,
    );
    merge_lists(&mut whole.specialization_constants, next.specialization_constants, |a, b| a.id == b.id, |_, _| {});
    merge_lists(&mut whole.renamed, next.renamed, Rename::eq, |_, _| {});
    whole
}

/// Adds the blocks, and the uniforms with a location, that pruning has removed. An application may still ask for them.
pub fn add_unused(mut whole: Reflection, mut unpruned: Reflection) -> Reflection {
    fn mark_unused(members: &mut [Member]) {
        for member in members {
            member.used = false;
            mark_unused(&mut member.members);
        }
    }
    unpruned.uniforms.retain(|uniform| uniform.location.is_some());
    unpruned.samplers.retain(|sampler| sampler.location.is_some());
    unpruned.images.retain(|image| image.location.is_some());
    for (used, members) in unpruned
        .blocks
        .iter_mut()
        .map(|it| (&mut it.used, &mut it.members))
        .chain(unpruned.uniforms.iter_mut().map(|it| (&mut it.used, &mut it.members)))
    {
        *used = false;
        mark_unused(members);
    }
    unpruned.samplers.iter_mut().for_each(|sampler| sampler.used = false);
    unpruned.images.iter_mut().for_each(|image| image.used = false);
    merge_lists(&mut whole.blocks, unpruned.blocks, |a, b| (&a.name, a.kind) == (&b.name, b.kind), |_, _| {});
    merge_lists(&mut whole.uniforms, unpruned.uniforms, |a, b| a.name == b.name, |_, _| {});
    merge_lists(&mut whole.samplers, unpruned.samplers, |a, b| a.name == b.name, |_, _| {});
    merge_lists(&mut whole.images, unpruned.images, |a, b| a.name == b.name, |_, _| {});
    whole
}
