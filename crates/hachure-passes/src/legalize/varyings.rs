//! Makes every input and output a scalar or a vector with a location, or a built-in of its own.

use super::copies::part_of;
use super::edit::{access_through, at_start, before_output, make_private, redirect, report, rewrite_all};
use super::indexing::{branch_on, choose};
use super::lowerings;
use super::query::{globals_where, interpolates, is_per_vertex, is_varying, stage};
use hachure_ir::{
    Args, Builder, BuiltIn, Decoration, Decorations, Global, GlobalId, Inst, Module, Op, Result, StorageClass, Type,
    TypeId, Value, bail, ensure, joined,
};

/// The most locations that one variable may take. No API has as many in all.
const MAX_LOCATIONS: u32 = 256;

/// A location that is beyond all of the shader's own.
pub const CLIP_LOCATIONS: u32 = 1 << 16;

/// What has become of a variable, or of a part of one.
enum Node {
    Leaf(GlobalId),
    Parts(Vec<Node>),
}

/// The type that a variable has for one vertex.
pub fn own_type(module: &Module, global: &Global) -> TypeId {
    module.types.part(global.ty, 0).filter(|_| is_per_vertex(module, stage(module), global)).unwrap_or(global.ty)
}

/// Whether a global holds clip or cull distances.
pub fn is_distances(decorations: &Decorations) -> bool {
    matches!(decorations.built_in(), Some(BuiltIn::ClipDistance | BuiltIn::CullDistance))
}

/// Splits blocks, structs, arrays and matrices. An array with an element for each vertex becomes several such arrays.
pub fn split_varyings(module: &mut Module) -> Result<()> {
    let is_whole =
        |global: &Global| own_type(module, global).columns() == 1 || global.decorations.has(Decoration::BuiltIn);
    let olds = globals_where(module, |global| is_varying(global) && !is_whole(global));
    split(module, &olds, None)?;
    // A location on a built-in means nothing, and from here on it numbers the parts of the distances.
    for id in
        globals_where(module, |it| it.decorations.has(Decoration::BuiltIn) && it.decorations.has(Decoration::Location))
    {
        module[id].decorations.remove(Decoration::Location);
    }
    Ok(())
}

/// Splits some arrays of distances, so that `lanes` of them share a location. The locations of clip distances start at
/// [`CLIP_LOCATIONS`], and those of cull distances as far again.
pub fn spread_distances(module: &mut Module, arrays: &[GlobalId], lanes: u32) -> Result<()> {
    for &id in arrays {
        let is_cull = module[id].decorations.built_in() == Some(BuiltIn::CullDistance);
        module[id].decorations.set(Decoration::Location, CLIP_LOCATIONS << u32::from(is_cull));
    }
    split(module, arrays, Some(lanes))
}

fn split(module: &mut Module, olds: &[GlobalId], distance_lanes: Option<u32>) -> Result<()> {
    let mut trees = Vec::with_capacity(olds.len());
    for &id in olds {
        let (old, ty) = (module[id].clone(), own_type(module, &module[id]));
        ensure!(module.locations(ty) <= MAX_LOCATIONS, old.span, "this takes over {MAX_LOCATIONS} locations");
        let mut splitter = Splitter {
            path: module[old.name].to_owned(),
            location: old.decorations.get(Decoration::Location).unwrap_or(0),
            has_vertices: ty != old.ty,
            id,
            old: &old,
            distance_lanes,
            distances: 0,
        };
        trees.push((splitter.split(module, ty, &old.decorations)?, splitter.has_vertices));
    }
    redirect(module, olds, &mut |b, inst, id, indices| {
        let (tree, has_vertices) = &trees[olds.partition_point(|&each| each < id)];
        let (vertex, indices) = indices.split_at(usize::from(*has_vertices).min(indices.len()));
        access(b, inst, tree, vertex, indices)
    })?;
    olds.iter().for_each(|&id| module.remove_global(id));
    Ok(())
}

struct Splitter<'a> {
    id: GlobalId,
    old: &'a Global,
    /// The part's name, as the source would spell it.
    path: String,
    location: u32,
    has_vertices: bool,
    /// How many distances share a location, if they are spread, and how many have been.
    distance_lanes: Option<u32>,
    distances: u32,
}

impl Splitter<'_> {
    fn split(&mut self, module: &mut Module, ty: TypeId, decorations: &Decorations) -> Result<Node> {
        if ty.columns() == 1 || decorations.has(Decoration::BuiltIn) && self.distance_lanes.is_none() {
            return Ok(Node::Leaf(self.leaf(module, ty, decorations)));
        }
        let Some(count) =
            module.part_count(ty).or_else(|| module.default_length(ty).filter(|_| !module.mentions(self.id)))
        else {
            bail!(self.old.span, "the length of an input or output must be fixed, so give its constant a value");
        };
        let (mut parts, start) = (Vec::with_capacity(count as usize), self.path.len());
        for index in 0..count {
            let mut own = decorations.clone();
            if let Some(member) = module.types.as_struct(ty).map(|it| &it.members[index as usize]) {
                self.location = member.decorations.get(Decoration::Location).unwrap_or(self.location);
                member.decorations.iter().for_each(|(kind, operands)| own.push(kind, operands));
                self.path.push_str(if start == 0 { "" } else { "." });
                self.path.push_str(&module[member.name]);
            } else {
                self.path.push_str(&format!("[{index}]"));
            }
            parts.push(self.split(module, module.types.part(ty, index).unwrap_or(ty), &own)?);
            self.path.truncate(start);
        }
        Ok(Node::Parts(parts))
    }

    fn leaf(&mut self, module: &mut Module, own: TypeId, decorations: &Decorations) -> GlobalId {
        let ty = match module.types.get(self.old.ty) {
            Type::Array { len, .. } if self.has_vertices => {
                module.types.intern(Type::Array { element: own, len, stride: 0 })
            }
            _ => own,
        };
        let is_built_in = decorations.has(Decoration::BuiltIn);
        let name =
            module.strings.add(if is_built_in { self.path.rsplit('.').next().unwrap_or_default() } else { &self.path });
        let id = module.add_global(name, self.old.class, ty, decorations.clone());
        module[id].span = self.old.span;
        if let Some(lanes) = self.distance_lanes {
            let (location, lane) = (self.distances / lanes, self.distances % lanes);
            module[id].decorations.set(Decoration::Location, self.location + location);
            module[id].decorations.set(Decoration::Component, lane);
            module[id].name = module.strings.add(&format!("{}{location}", &module[self.old.name]));
            self.distances += 1;
        } else if !is_built_in {
            report(module, id, lowerings::SPLIT_VARYING);
            let plain = self.path.replace(['.', '['], "_").replace(']', "");
            module[id].name = module.strings.add(plain.trim_matches('_'));
            module[id].decorations.set(Decoration::Location, self.location);
            self.location = self.location.saturating_add(own.locations());
        }
        id
    }
}

fn access(b: &mut Builder<'_>, inst: Inst<'_>, node: &Node, vertex: &[Value], indices: &[Value]) -> Result<Value> {
    let parts = match node {
        Node::Parts(parts) => parts,
        Node::Leaf(id) => {
            let pointer = b.access((*id).into(), &joined(vertex, indices));
            return Ok(access_through(b, inst, pointer));
        }
    };
    let Some((&index, rest)) = indices.split_first() else { return access_all(b, inst, parts, vertex) };
    let at = |b: &mut Builder<'_>, index: Value| {
        let number = b.module.consts.as_u32(index).unwrap_or(0) as usize;
        access(b, inst, &parts[number.min(parts.len() - 1)], vertex, rest)
    };
    if b.module.consts.bits(index).is_some() {
        return at(b, index);
    }
    if inst.ty.columns() != 1 {
        return branch_on(b, index, parts.len() as u32, at);
    }
    // Interpolation needs all neighbours in one branch, so every element is read.
    let mut result = access(b, inst, &parts[0], vertex, rest)?;
    for number in 1..parts.len() as u32 {
        let constant = b.number(b.type_of(index), number.into());
        let value = at(b, constant)?;
        result = choose(b, index, number, value, result);
    }
    Ok(result)
}

fn access_all(b: &mut Builder<'_>, inst: Inst<'_>, parts: &[Node], vertex: &[Value]) -> Result<Value> {
    let mut values = Args::new();
    for (index, part) in (0..).zip(parts) {
        let (mut args, ty) = (Args::from_slice(inst.args), b.module.types.part(inst.ty, index).unwrap_or(inst.ty));
        if inst.op == Op::Store {
            args[1] = part_of(b, args[1], index);
        }
        values.push(access(b, Inst { ty, args: &args, ..inst }, part, vertex, &[])?);
    }
    Ok(if inst.op == Op::Store { Value::NONE } else { b.construct(inst.ty, &values) })
}

/// Makes an input or output a private variable, and gives the new one that takes its place in the interface.
///
/// A rewrite of all functions must follow, to retype its pointers.
pub fn shadow(module: &mut Module, id: GlobalId) -> GlobalId {
    let (outer, name) = (module.push_global(module[id].clone()), module[module[id].name].to_owned());
    make_private(module, id, &name);
    module[id].note = None;
    outer
}

/// Leaves inputs and outputs to the entry point, whose parameters and result they are. Other functions get copies.
pub fn keep_in_entry_point(module: &mut Module) -> Result<()> {
    let main = module.entry_points[0].function;
    if module.function_bound() == 1 {
        return Ok(());
    }
    let others = || module.functions().filter(|&(id, _)| id != main).map(|(_, function)| &function.body);
    let mut strays =
        Vec::from_iter(others().flat_map(|body| body.operands()).filter_map(|operand| operand.as_global()));
    strays.retain(|&id| is_varying(&module[id]));
    if strays.is_empty() {
        return Ok(());
    }
    hachure_ir::sort_by_key(&mut strays, |&each| each);
    strays.dedup();
    let pairs = Vec::from_iter(strays.iter().map(|&id| (id, shadow(module, id))));
    // The input itself is interpolated, which only the entry point does.
    let outer = |b: &mut hachure_ir::Rewriter<'_>, inst: Inst<'_>| {
        let (root, indices) = super::query::trace(b.body(), *inst.args.first().filter(|_| interpolates(inst.op))?);
        let pointer = b.access(pairs.iter().find(|pair| root == pair.0.into())?.1.into(), &indices);
        Some(access_through(b, inst, pointer))
    };
    rewrite_all(module, |b, inst| Ok(outer(b, inst)))?;
    let copy = |b: &mut Builder<'_>, class: StorageClass| {
        for &(inner, outer) in &pairs {
            if b.module[outer].class == class {
                let (from, to) = if class == StorageClass::Input { (outer, inner) } else { (inner, outer) };
                let value = b.load(from.into());
                b.store(to.into(), value);
            }
        }
        Ok(())
    };
    at_start(module, |b| copy(b, StorageClass::Input))?;
    before_output(module, 0, |b, _| copy(b, StorageClass::Output))?;
    // A built-in that SPIR-V has as an array need not be one in text.
    super::copies::split_accesses(module, &Vec::from_iter(pairs.iter().map(|&(_, outer)| outer)))
}
