//! Combines textures with their samplers, and makes the shadow samplers exactly those that compare depths.

use super::lowerings;
use hachure_ir::image::Access;
use hachure_ir::{
    Args, Body, Builder, Global, GlobalId, ImageType, Inst, Module, Op, OpSet, Result, Type, TypeId, Value, bail,
    op_set,
};
use hachure_passes::legalize::edit::{emit_like, report, retire, rewrite_ops};
use hachure_passes::legalize::parameters::inline_handles;
use hachure_passes::legalize::query::{globals_where, trace, with_innermost};
use hachure_passes::legalize::shapes::is_image_use;
use rustc_hash::FxHashMap;

/// A separate sampler, and the element of it if it is an array.
type Sampler = (GlobalId, Args);

/// What one of GLSL's samplers stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Pair {
    texture: GlobalId,
    sampler: Option<Sampler>,
    compares: bool,
}

#[derive(Default)]
struct Combined {
    by_pair: FxHashMap<Pair, GlobalId>,
    /// The first combination of each texture, which also serves to ask for its size.
    by_texture: FxHashMap<GlobalId, GlobalId>,
}

/// Gives each pair of a texture and a sampler that the code uses a variable of its own.
pub fn combine_samplers(module: &mut Module) -> Result<()> {
    let is_separate = |global: &Global| match module.types.get(module.types.innermost(global.ty)) {
        Type::Image(image) => !image.storage,
        ty => ty == Type::Sampler,
    };
    if !module.globals().any(|(_, global)| is_separate(global)) && !has_wrong_shadow(module) {
        return Ok(());
    }
    inline_handles(module)?;
    let olds = globals_where(module, |global| {
        let element = module.types.innermost(global.ty);
        module.types.is_handle(element) && module.types.as_image(element).is_none_or(|image| !image.storage)
    });
    let mut combined = Combined::default();
    // Sampling goes first, so that fetches and queries can share its variables.
    for samples in [true, false] {
        let is_due = |_: &Module, _: &Body, inst: Inst<'_>| {
            samples == (inst.op == Op::ImageQueryLod || compares(inst).is_some() && !is_fetch(inst.op))
        };
        rewrite_ops(module, &op_set!(op => is_image_use(op)), &is_due, &mut |b, inst| {
            if is_due(b.module, b.body(), inst) { combined.redirect(b, inst, &olds) } else { Ok(None) }
        })?;
    }
    for &old in &olds {
        let is_texture = module.types.as_image(module.types.innermost(module[old].ty)).is_some();
        if is_texture && !combined.by_texture.contains_key(&old) {
            combined.variable(module, Pair { texture: old, sampler: None, compares: false });
        }
    }
    retire(module, &olds)
}

fn is_fetch(op: Op) -> bool {
    matches!(op, Op::ImageFetch | Op::ImageSparseFetch)
}

/// Whether an access compares depths. A query works either way.
fn compares(inst: Inst<'_>) -> Option<bool> {
    Access::unpack(inst.op, inst.args).map(|access| access.dref.is_some())
}

fn has_wrong_shadow(module: &Module) -> bool {
    let has_shadow = module.types.has_image(|image| image.depth == 1);
    let is_wrong = |body: &Body, inst: Inst<'_>| {
        let image = || module.types.as_image(module.type_of(body, inst.args[0])).filter(|image| !image.storage);
        compares(inst).is_some_and(|compares| image().is_some_and(|image| compares != (image.depth == 1)))
    };
    (has_shadow || module.has_any(&OpSet::COMPARISONS))
        && module.functions().any(|(_, function)| function.body.iter().any(|inst| is_wrong(&function.body, inst)))
}

/// The pointers from which a handle's texture, and its separate sampler if it has one, were loaded.
fn sources(body: &Body, mut handle: Value) -> Option<(Value, Option<Value>)> {
    let (mut sampler, mut is_bare) = (None, false);
    loop {
        let inst = body.def(handle)?;
        match inst.op {
            Op::Load => break,
            Op::SampledImage if !is_bare => sampler = sampler.or(Some(inst.args[1])),
            Op::Image => is_bare = true,
            Op::CopyObject | Op::SampledImage => {}
            _ => return None,
        }
        handle = inst.args[0];
    }
    let pointer_of = |mut handle| loop {
        let inst = body.def(handle).filter(|inst| matches!(inst.op, Op::Load | Op::CopyObject))?;
        handle = inst.args[0];
        if inst.op == Op::Load {
            break Some(handle);
        }
    };
    Some((pointer_of(handle)?, if let Some(sampler) = sampler { Some(pointer_of(sampler)?) } else { None }))
}

impl Combined {
    /// Makes an access or query use the combined variable.
    fn redirect(&mut self, b: &mut Builder<'_>, inst: Inst<'_>, olds: &[GlobalId]) -> Result<Option<Value>> {
        let handle = b.type_of(inst.args[0]);
        if b.module.types.as_image(handle).is_none_or(|image| image.storage) {
            return Ok(None);
        }
        let Some((texture, sampler)) = sources(b.body(), inst.args[0]) else {
            bail!(b.span, "GLSL cannot express a texture or sampler that is chosen while the shader runs");
        };
        let (root, indices) = trace(b.body(), texture);
        let Some(texture) = root.as_global().filter(|id| olds.binary_search(id).is_ok()) else { return Ok(None) };
        let sampler =
            sampler.map(|pointer| trace(b.body(), pointer)).and_then(|(root, at)| Some((root.as_global()?, at)));
        let first = self.by_texture.get(&texture).copied();
        let is_shadow = |id: GlobalId| {
            b.module.types.as_image(b.module.types.innermost(b.module[id].ty)).is_some_and(|it| it.depth == 1)
        };
        let variable = match (first, compares(inst)) {
            (Some(first), None) if sampler.is_none() => first,
            (Some(first), _) if is_fetch(inst.op) && !is_shadow(first) => first,
            (_, compares) => {
                let compares = compares.unwrap_or(first.is_some_and(is_shadow));
                self.variable(b.module, Pair { texture, sampler, compares })
            }
        };
        let pointer = b.access(variable.into(), &indices);
        let mut args = Args::from_slice(inst.args);
        args[0] = b.load(pointer);
        if let (Type::Image(_), Type::SampledImage(image)) =
            (b.module.types.get(handle), b.module.types.get(b.type_of(args[0])))
        {
            args[0] = b.emit(Op::Image, image, &[args[0]]);
        }
        Ok(Some(emit_like(b, inst, &args)))
    }

    fn variable(&mut self, module: &mut Module, pair: Pair) -> GlobalId {
        if let Some(&known) = self.by_pair.get(&pair) {
            return known;
        }
        let (old, is_first) = (module[pair.texture].clone(), !self.by_texture.contains_key(&pair.texture));
        let was_combined = matches!(module.types.get(module.types.innermost(old.ty)), Type::SampledImage(_));
        let ty = combined_type(module, old.ty, pair.compares);
        let id = module.push_global(old);
        module.retype_global(id, module[id].class, ty);
        module.entry_points[0].interface.push(id);
        if !was_combined || !is_first {
            module.note(id).sampler = pair.sampler.as_ref().map(|(sampler, _)| *sampler);
            let sampler_note = pair.sampler.as_ref().and_then(|(sampler, _)| module[*sampler].note.as_ref());
            if sampler_note.is_some_and(|note| note.is_named_by_stage) {
                module.note(id).is_named_by_stage = true;
            }
            let indices = pair.sampler.iter().flat_map(|(_, indices)| indices);
            module.note(id).sampler_element = indices.filter_map(|&index| module.consts.as_u32(index)).collect();
            report(module, id, if was_combined { lowerings::SECOND_SAMPLER } else { lowerings::COMBINED_SAMPLER });
            module[id].name = module.strings.add(&combined_name(module, &pair, is_first));
        }
        self.by_texture.entry(pair.texture).or_insert(id);
        self.by_pair.insert(pair, id);
        id
    }
}

fn combined_type(module: &mut Module, texture: TypeId, compares: bool) -> TypeId {
    let Some(image) = module.types.as_image(module.types.innermost(texture)) else { return texture };
    let image = module.types.intern(Type::Image(ImageType { depth: compares.into(), ..image }));
    let element = module.types.intern(Type::SampledImage(image));
    with_innermost(module, texture, element)
}

/// A name that only this pair gets, in any stage.
fn combined_name(module: &Module, pair: &Pair, is_first: bool) -> String {
    let name_of = |id: GlobalId, kind: &str| match &module[module[id].name] {
        "" => {
            let [set, binding] = [hachure_ir::Decoration::DescriptorSet, hachure_ir::Decoration::Binding]
                .map(|kind| module[id].decorations.get(kind).unwrap_or(0));
            format!("{kind}{set}_{binding}")
        }
        name => name.to_owned(),
    };
    let mut name = name_of(pair.texture, "texture");
    match &pair.sampler {
        Some((sampler, indices)) => {
            name = format!("{name}_{}", name_of(*sampler, "sampler"));
            indices.iter().for_each(|&index| name += &format!("_{}", module.consts.bits(index).unwrap_or(0)));
        }
        None if !is_first => name += if pair.compares { "_shadow" } else { "_plain" },
        None => {}
    }
    name
}
