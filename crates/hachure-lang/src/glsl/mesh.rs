//! What only task and mesh shaders have.

use super::Glsl;
use super::spirv_version::{Late, require_version};
use super::vertices::BUILT_IN_BLOCKS;
use crate::Span;
use crate::builtin::{Call, Code};
use crate::diagnostic::error;
use crate::feature::{EXTRAS, Stages};
use crate::language::Block;
use crate::parse::{Binding, Parser};
use crate::qualifier::{Key, Words, layout_spelling};
use crate::tree::{ExprKind, Facts, Operation, Storage, Tree, VarId, Variable};
use hachure_ir::{Args, Builder, BuiltIn, Capability, ExecutionMode, Module, Op, StorageClass, Value, Version};

/// The most vertices or primitives that can be declared. Each device has its own limit, and none is near this.
pub const MAX_OUTPUTS: u32 = 1 << 16;

/// The primitives of a mesh, each with the array that lists their vertices.
pub const PRIMITIVES: [(ExecutionMode, BuiltIn); 3] = [
    (ExecutionMode::InputPoints, BuiltIn::PrimitivePointIndicesEXT),
    (ExecutionMode::InputLines, BuiltIn::PrimitiveLineIndicesEXT),
    (ExecutionMode::Triangles, BuiltIn::PrimitiveTriangleIndicesEXT),
];

/// The primitive whose indices a variable holds.
fn indexed_primitive(variable: &Variable) -> Option<ExecutionMode> {
    PRIMITIVES.iter().find(|row| Some(row.1) == variable.built_in).map(|row| row.0)
}

/// What gives an output of a mesh shader its length.
pub fn length_key(variable: &Variable) -> Key {
    match variable.qualifiers.has(Words::PERPRIMITIVE_EXT) || indexed_primitive(variable).is_some() {
        true => Key::MaxPrimitives,
        false => Key::MaxVertices,
    }
}

/// Reports a built-in that lists the vertices of another primitive than the mesh has.
pub fn check_indices(p: &mut Parser<'_>, id: VarId) {
    if !EXTRAS {
        return;
    }
    let variable = &p.tree[id];
    if let (Some(own), Some(declared)) = (indexed_primitive(variable), p.tree.output_layout.get(Key::Primitive))
        && own.0 != declared
        && variable.facts.contains(Facts::USED)
    {
        let (name, primitives) = (&p.names[variable.name], layout_spelling(Key::Primitive, declared));
        error!(p, variable.span, "a mesh of {primitives} has no `{name}`");
    }
}

/// Reports a known count in `SetMeshOutputsEXT` that is above what the layout declares.
pub fn check_counts(p: &mut Parser<'_>) {
    if !EXTRAS {
        return;
    }
    for expr in &p.tree.exprs {
        if let ExprKind::Apply(Operation::Builtin(builtin), args) = expr.kind
            && matches!(builtin.code, Code::Op(Op::SetMeshOutputsEXT))
        {
            for (&count, key) in p.tree.exprs_of(args).iter().zip([Key::MaxVertices, Key::MaxPrimitives]) {
                if p.known(count).zip(p.tree.output_layout.get(key)).is_some_and(|(count, most)| count > most.into()) {
                    error!(p, p.tree[count].span, "this is more than `{}`", layout_spelling(key, 0));
                }
            }
        }
    }
}

pub fn check_per_primitive(p: &mut Parser<'_>, is_fragment_input: bool, span: Span) {
    if !is_fragment_input && p.stage != Stages::MESH {
        error!(p, span, "`perprimitiveEXT` is only for what passes from a mesh shader to a fragment shader");
    }
    p.module.require_spirv(span.into(), "`perprimitiveEXT`");
    p.module.require(Capability::MeshShadingEXT);
}

/// A fragment shader with inputs for each primitive needs the SPIR-V of the mesh shader before it.
pub fn settle_version(module: &mut Module, tree: &Tree, is_open: bool) {
    if EXTRAS && module.capabilities.contains(&Capability::MeshShadingEXT) {
        if is_open {
            module.version = module.version.max(Version(5));
        }
        let first = tree.variables.iter().find(|variable| variable.qualifiers.has(Words::PERPRIMITIVE_EXT));
        require_version(module, Late::PerPrimitive, |_| {
            Some(first.map_or(hachure_ir::Span::NONE, |it| it.span.into()))
        });
    }
}

/// Ends the task, and hands its payload on if it has one.
pub fn emit_tasks(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let payload = b.module.globals().find(|(_, global)| global.class == StorageClass::TaskPayloadWorkgroupEXT);
    let args: Args = call.args.iter().copied().chain(payload.map(|(id, _)| id.into())).collect();
    b.terminate(Op::EmitMeshTasksEXT, &args);
    Value::NONE
}

impl Glsl<'_> {
    /// A second declaration of the built-in outputs for each vertex, or for each primitive.
    pub(super) fn mesh_block(&self, p: &mut Parser<'_>, block: Block, storage: Storage) {
        let row = BUILT_IN_BLOCKS.iter().find(|row| row.1 == &p.names[block.name]);
        let &(instance, name, listed) = row.expect("a built-in block");
        let is_fitting = (storage, p.stage, block.lengths.len()) == (Storage::Output, Stages::MESH, 1);
        let Some((own, span)) = block.instance.filter(|&(own, _)| is_fitting && &p.names[own] == instance) else {
            error!(p, block.span, "`{name}` is the block of a mesh shader's output `{instance}[]`");
            return;
        };
        if let Some(member) = block.members.iter().find(|member| !listed.contains(&&p.names[member.name])) {
            error!(p, member.span, "`{name}` has no such member");
        } else if p.scopes.get(own) != Binding::None {
            error!(p, block.span, "`{name}` can be declared only once, and before it is used");
        } else if let Some(id) = self.vertex_array(p, own, Some(block), span) {
            p.scopes.bind_global(own, Binding::Variable(id));
        }
    }
}
