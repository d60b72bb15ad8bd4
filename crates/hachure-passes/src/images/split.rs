//! Makes each image `readonly` or `writeonly`, as GLSL ES wants of all but the 32-bit single-channel formats.
//!
//! An image that is both read and written is declared a second time, on the same unit, for its reads. The two are
//! different variables to the driver, so both are coherent and a barrier stands between a write and a later read.

use super::storage_images;
use super::uses::{accessed, pointer_of, require_traceable};
use hachure_ir::grammar::semantics;
use hachure_ir::view::Chain;
use hachure_ir::{
    Args, Decoration, FuncId, GlobalId, ImageFormat, Inst, Mode, Module, Op, Result, Rewriter, Scope, TypeId, Value,
};
use rustc_hash::FxHashMap;

/// What is done with an image.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Access {
    pub is_read: bool,
    pub is_written: bool,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    access: Access,
    /// Its declaration for reads.
    alias: Option<GlobalId>,
}

/// The stages of a program must declare an image alike, so with `shared` it is what they all do that counts.
pub fn split(module: &mut Module, mut shared: Option<&mut SharedImages>) -> Result<()> {
    let is_exempt = |format| matches!(format, ImageFormat::R32f | ImageFormat::R32i | ImageFormat::R32ui);
    let is_open = |id: GlobalId| {
        !module[id].decorations.has(Decoration::NonReadable) && !module[id].decorations.has(Decoration::NonWritable)
    };
    let images: Vec<GlobalId> = storage_images(module)
        .filter(|&(id, image)| !is_exempt(image.format) && is_open(id))
        .map(|(id, _)| id)
        .collect();
    if images.is_empty() {
        return Ok(());
    }
    require_traceable(module, |id| images.binary_search(&id).is_ok())?;
    let mut usages = vec![Usage::default(); module.global_bound()];
    for body in module.functions().map(|(_, function)| &function.body) {
        for (inst, id) in body.iter().filter_map(|inst| Some((inst, accessed(body, inst)?))) {
            usages[id.index()].access.is_read |= is_read(inst.op);
            usages[id.index()].access.is_written |= inst.op == Op::ImageWrite;
        }
    }
    for id in images {
        let own = usages[id.index()].access;
        let all = shared.as_mut().map_or(own, |shared| shared.share_image(&module[module[id].name], own));
        if all.is_read && all.is_written {
            module[id].decorations.remove(Decoration::Restrict);
            module[id].decorations.add(Decoration::Coherent);
            usages[id.index()].alias = own.is_read.then(|| declare_alias(module, id));
        }
        module[id].decorations.add(if all.is_written { Decoration::NonReadable } else { Decoration::NonWritable });
    }
    if usages.iter().any(|usage| usage.alias.is_some()) {
        let is_alone = module.functions().count() == 1;
        crate::for_functions(module, |module, function| redirect_reads(module, function, &usages, is_alone));
    }
    Ok(())
}

fn is_read(op: Op) -> bool {
    matches!(op, Op::ImageRead | Op::ImageSparseRead)
}

fn declare_alias(module: &mut Module, id: GlobalId) -> GlobalId {
    let mut alias = module[id].clone();
    alias.name = module.strings.add(&format!("{}_read", &module[alias.name]));
    alias.decorations.remove(Decoration::Location);
    alias.decorations.add(Decoration::NonWritable);
    let alias = module.push_global(alias);
    module.note(alias).alias_of = Some(id);
    alias
}

fn redirect_reads(module: &mut Module, function: FuncId, usages: &[Usage], is_alone: bool) {
    Rewriter::walk(module, function, Mode::Exact, |b, old| {
        // A caller, a callee or an earlier round of a loop may have written, too.
        let (mut may_be_stale, mut loops) = (!is_alone, 0);
        for inst in old.iter() {
            let alias = accessed(old, inst).and_then(|id| usages[id.index()].alias);
            match inst.op {
                Op::Loop => loops += 1,
                Op::End => loops -= u32::from(old.op(old.next_marker(inst.id)) == Op::Loop),
                Op::FunctionCall => may_be_stale = true,
                Op::ImageWrite => may_be_stale |= alias.is_some(),
                _ => {}
            }
            let Some(alias) = alias.filter(|_| is_read(inst.op) && !b.is_dead()) else {
                b.copy(inst);
                continue;
            };
            b.span = old.span(inst.id);
            if may_be_stale || loops > 0 {
                let args = [b.u32(Scope::Device.0), b.u32(semantics::ACQUIRE_RELEASE | semantics::IMAGE_MEMORY)];
                b.emit(Op::MemoryBarrier, TypeId::VOID, &args);
                may_be_stale &= b.depth() > 0;
            }
            let mut args = b.args(inst);
            args[0] = load_same_element(b, args[0], alias);
            b.copy_as(Inst { args: &args, ..inst });
        }
    });
}

fn load_same_element(b: &mut Rewriter<'_>, handle: Value, alias: GlobalId) -> Value {
    let (mut pointer, mut indices) = (pointer_of(b, handle), Args::new());
    while let Some(chain) = b.def(pointer).map(|def| Chain::unpack(def.args)) {
        indices.insert_from_slice(0, chain.indices);
        pointer = chain.base;
    }
    b.flags = b.def(handle).map(|def| def.flags).unwrap_or_default();
    let element = b.access(alias.into(), &indices);
    b.load(element)
}

/// What the stages of a program do with the image of each name.
#[derive(Default)]
pub struct SharedImages {
    images: FxHashMap<String, Access>,
    is_stale: bool,
}

impl SharedImages {
    /// Whether a stage has done more with an image than an earlier one declared, so that all must be lowered again.
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// Adds what a stage does with an image, and gives what the program is known to.
    fn share_image(&mut self, name: &str, own: Access) -> Access {
        let known = self.images.entry(name.to_owned()).or_insert(own);
        let both = Access { is_read: known.is_read || own.is_read, is_written: known.is_written || own.is_written };
        self.is_stale |= both.is_written && both != *known;
        *known = both;
        both
    }
}
