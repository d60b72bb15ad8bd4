//! The reflection of a whole program.

use crate::reflection::{Block, BlockKind, Reflection, Rename};

fn add_new<T>(list: &mut Vec<T>, more: Vec<T>, is_same: fn(&T, &T) -> bool) {
    for item in more {
        if !list.iter().any(|each| is_same(each, &item)) {
            list.push(item);
        }
    }
}

/// The interface of some stages and the next one together.
pub fn merge(mut whole: Reflection, next: Reflection) -> Reflection {
    whole.entry_points.extend(next.entry_points);
    whole.outputs = next.outputs;
    whole.version = whole.version.max(next.version);
    for block in next.blocks {
        // In GLSL output, push constants and plain uniforms are known by their instance.
        let is_same = |each: &&mut Block| {
            (&each.name, each.kind, each.set, each.binding) == (&block.name, block.kind, block.set, block.binding)
                && each.class == block.class
                && (!matches!(each.kind, BlockKind::PushConstant | BlockKind::Plain) || each.instance == block.instance)
        };
        match whole.blocks.iter_mut().find(is_same) {
            // Each stage has only its own part of the block of loose uniforms.
            Some(Block { members, size, .. }) => {
                *size = block.size.max(*size);
                add_new(members, block.members, |a, b| (&a.name, a.offset) == (&b.name, b.offset));
            }
            None => whole.blocks.push(block),
        }
    }
    for uniform in next.uniforms {
        match whole.uniforms.iter_mut().find(|each| each.name == uniform.name && each.binding == uniform.binding) {
            // Only this stage may have the initializer.
            Some(earlier) if earlier.default.is_none() && uniform.default.is_some() => *earlier = uniform,
            Some(_) => {}
            None => whole.uniforms.push(uniform),
        }
    }
    add_new(&mut whole.samplers, next.samplers, |a, b| (&a.name, a.set, a.binding) == (&b.name, b.set, b.binding));
    add_new(&mut whole.images, next.images, |a, b| {
        (&a.name, a.class, a.set, a.binding) == (&b.name, b.class, b.set, b.binding)
    });
    add_new(&mut whole.specialization_constants, next.specialization_constants, |a, b| a.id == b.id);
    add_new(&mut whole.renamed, next.renamed, Rename::eq);
    whole
}
