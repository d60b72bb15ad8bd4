//! Spares the fragment stage the inputs that it can know without them.
//!
//! The outputs stay, since the host may yet capture them. Pruning removes those that this leaves unread.

use super::matching::{declaration_text, whole_pairs};
use super::{free_name, link_key};
use crate::legalize::edit::{access_through, part_at, redirect};
use crate::legalize::query::{has_anywhere, stage, trace};
use hachure_ir::{
    Args, Const, Decoration, ExecutionModel, FuncId, GlobalId, InstId, Module, Op, Result, StorageClass, Value,
};

/// The one store that an output gets.
#[derive(Clone, Copy, PartialEq)]
struct Write {
    function: FuncId,
    /// The latest instruction before it that may lead elsewhere or emit a vertex.
    run: InstId,
    value: Value,
    is_relaxed: bool,
}

/// What takes the place of an input.
enum Substitute {
    Constant(Value),
    /// A part of a uniform, or another input.
    Place(GlobalId, Args),
}

/// Reads constants and uniforms where they are needed, and one input in place of its equals. Says whether it did.
pub fn forward_varyings(stages: &mut [Module]) -> Result<bool> {
    if !matches!(stages, [.., _, last] if stage(last) == ExecutionModel::Fragment) {
        return Ok(false);
    }
    let pairs = whole_pairs(stages, stages.len() - 1);
    let [.., writer, reader] = stages else { return Ok(false) };
    let (writes, mut kept, mut replaced) = (only_writes(writer), Vec::<(GlobalId, Write)>::new(), Vec::new());
    for (input, output) in pairs {
        // Fixed-function state may yet change what a variable with a note holds, and to read one by sample is an effect.
        let is_plain = reader[input].ty.columns() == 1
            && writer[output].ty == reader[input].ty
            && reader[input].note.is_none()
            && !reader[input].decorations.has(Decoration::Sample);
        let Some(write) = writes[output.index()].filter(|_| is_plain && reader.mentions(input)) else { continue };
        let is_equal = |&&(other, known): &&(GlobalId, Write)| {
            let qualifiers = |id: GlobalId| {
                reader[id].decorations.iter().map(|(kind, _)| kind).filter(|&kind| kind != Decoration::Location)
            };
            known == write && qualifiers(other).eq(qualifiers(input))
        };
        let equal = kept.iter().find(is_equal).map(|&(other, _)| Substitute::Place(other, Args::new()));
        let constant = || import(writer, reader, write.value).map(Substitute::Constant);
        match equal.or_else(constant).or_else(|| uniform(writer, reader, write)) {
            Some(substitute) => replaced.push((input, substitute)),
            None => kept.push((input, write)),
        }
    }
    let inputs = Vec::from_iter(replaced.iter().map(|&(input, _)| input));
    redirect(reader, &inputs, &mut |b, inst, id, indices| {
        let whole = match &replaced[inputs.partition_point(|&each| each < id)].1 {
            Substitute::Constant(value) => *value,
            &Substitute::Place(other, _) if b.module[other].class == StorageClass::Input => {
                let pointer = b.access(other.into(), indices);
                return Ok(access_through(b, inst, pointer));
            }
            Substitute::Place(uniform, path) => {
                let pointer = b.access((*uniform).into(), path);
                b.load(pointer)
            }
        };
        Ok(part_at(b, whole, indices))
    })?;
    Ok(!inputs.is_empty())
}

/// By global, the store of an output that is stored once, as a whole, and otherwise at most loaded.
fn only_writes(module: &Module) -> Vec<Option<Write>> {
    let (mut writes, mut uses) = (vec![None; module.global_bound()], vec![0_u8; module.global_bound()]);
    for (function, body) in module.functions().map(|(id, function)| (id, &function.body)) {
        let mut run = InstId(0);
        for inst in body.iter().filter(|inst| inst.op != Op::Load) {
            for id in inst.args.iter().filter_map(|operand| operand.as_global()) {
                uses[id.index()] = uses[id.index()].saturating_add(1);
                let is_only = inst.op == Op::Store && uses[id.index()] == 1 && module[id].init.is_none();
                let is_relaxed = module[id].decorations.has(Decoration::RelaxedPrecision);
                writes[id.index()] = is_only.then(|| Write { function, run, value: inst.args[1], is_relaxed });
            }
            if inst.op != Op::Store && inst.op.effect() == hachure_ir::Effect::Writes {
                run = inst.id;
            }
        }
    }
    writes
}

/// The same scalar or vector in another module, if it is known.
fn import(from: &Module, to: &mut Module, value: Value) -> Option<Value> {
    let ty = Some(from.consts.type_of(value)).filter(|ty| ty.is_numeric())?;
    match from.consts.get(value)? {
        Const::Scalar(bits) => Some(to.consts.scalar(ty, bits)),
        Const::Composite(parts) => {
            let parts = parts.iter().map(|&part| import(from, to, part)).collect::<Option<Args>>()?;
            Some(to.consts.composite(ty, &parts))
        }
        _ => None,
    }
}

/// The reader's own way to the part of a uniform that the writer hands on.
fn uniform(writer: &Module, reader: &mut Module, write: Write) -> Option<Substitute> {
    let body = &writer[write.function].body;
    let (root, indices) = trace(body, body.def(write.value).filter(|it| it.op == Op::Load)?.pointer());
    let global = &writer[root.as_global()?];
    let is_loose = global.class == StorageClass::UniformConstant;
    let is_uniform = is_loose || global.class == StorageClass::Uniform && !writer.is_storage_buffer(global);
    let path =
        indices.iter().map(|&index| import(writer, reader, index)).collect::<Option<Args>>().filter(|_| is_uniform)?;
    let places = |it: &hachure_ir::Global| {
        [Decoration::DescriptorSet, Decoration::Binding, Decoration::Location].map(|kind| it.decorations.get(kind))
    };
    // SPIR-V without names is known only by its places.
    (!link_key(writer, global).1.is_empty() || places(global)[1..] != [None; 2]).then_some(())?;
    let namesake = reader.globals().find(|(_, it)| {
        it.class == global.class && link_key(reader, it) == link_key(writer, global) && places(it) == places(global)
    });
    match namesake {
        // A block that the stage does not use yet may not be bound to it.
        Some((id, own)) => {
            let is_alike = declaration_text(reader, own) == declaration_text(writer, global);
            let is_as_precise = !has_anywhere(reader, own, Decoration::RelaxedPrecision);
            (is_alike && is_as_precise && (is_loose || reader.mentions(id))).then_some(Substitute::Place(id, path))
        }
        None if is_loose && global.ty.is_numeric() && global.init.is_none() && global.note.is_none() => {
            let name = &writer[global.name];
            (free_name(std::slice::from_ref(reader), name.to_owned()) == name && !name.is_empty()).then(|| {
                let name = reader.strings.add(name);
                Substitute::Place(reader.add_global(name, global.class, global.ty, global.decorations.clone()), path)
            })
        }
        None => None,
    }
}
