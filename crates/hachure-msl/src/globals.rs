//! Resources and variables. None is at program scope: the entry point has them all, and hands them on.

use crate::dialect::Msl;
use crate::lower::is_argument;
use crate::reserved::{SET, SET_TYPE};
use hachure_ir::{Decoration, Flags, FuncId, GlobalId, Module, Scalar, StorageClass, Type, Value, sort_by_key};
use hachure_passes::legalize::query::{is_block, is_resource, is_varying, mentioned_in};
use hachure_passes::legalize::resources::Resources;
use hachure_text::{Prec, Printer, is_table};

/// The greatest index of a function constant.
const MAX_CONSTANT_INDEX: u32 = 65_535;

/// By function, the globals that it or its callees use, in order. `functions` has callees first.
pub(crate) fn needs_of_functions(module: &Module, resources: &Resources, functions: &[FuncId]) -> Vec<Vec<GlobalId>> {
    let mut needs = vec![Vec::new(); module.function_bound()];
    for &function in functions {
        let (operands, mut own) = (module[function].body.operands(), Vec::new());
        let mut is_needed = mentioned_in(module, [&module[function].body].into_iter());
        for callee in operands.iter().filter_map(|operand| operand.as_function()) {
            needs[callee.index()].iter().for_each(|id: &GlobalId| is_needed[id.index()] = true);
        }
        for (id, global) in module.globals() {
            if is_needed[id.index()] && !is_varying(global) && !is_table(global) {
                resources.added_for(id).for_each(|(_, sampler)| is_needed[sampler.index()] = true);
                own.push(id);
            }
        }
        needs[function.index()] = own;
    }
    needs
}

impl Msl<'_> {
    /// The address space of a global, and a space.
    pub fn address_space(&self, p: &mut Printer<'_>, id: GlobalId) {
        let global = &p.module[id];
        match global.class {
            _ if p.module.is_storage_buffer(global) => p.put("device "),
            StorageClass::Uniform | StorageClass::PushConstant => p.put("constant "),
            StorageClass::Workgroup => p.put("threadgroup "),
            StorageClass::Private => p.put("thread "),
            class => p.refuse(format_args!("the storage class {class}")),
        }
    }

    /// Declares a global as a parameter or a member. What is no texture or sampler has `indirection` before its name.
    pub fn reference(&self, p: &mut Printer<'_>, id: GlobalId, indirection: &str) {
        let (global, types) = (&p.module[id], &p.module.types);
        p.span = global.span;
        if global.class != StorageClass::UniformConstant {
            let is_constant = p.module.is_storage_buffer(global) && self.lowered.resources.is_read_only(p.module, id);
            p.put(if is_constant { "const " } else { "" });
            self.address_space(p, id);
            p.type_name(global.ty);
            p.put(indirection);
            return p.global_name(id);
        }
        let count =
            matches!(types.get(global.ty), Type::Array { .. }).then(|| p.module.part_count(global.ty).unwrap_or(1));
        p.put(if count.is_some() { "array<" } else { "" });
        match types.as_image(types.innermost(global.ty)) {
            Some(image) => self.texture_type(p, id, &image),
            None => p.put("sampler"),
        }
        count.into_iter().for_each(|count| p.numbered(", ", count, ">"));
        p.put(" ");
        p.global_name(id);
    }

    pub fn tables(&self, p: &mut Printer<'_>) {
        for (id, global) in p.module.globals().filter(|&(id, it)| is_table(it) && self.lowered.resources.is_used(id)) {
            p.put("constant ");
            p.variable(global.ty, Flags::empty(), p.names.globals[id.index()], hachure_text::Initial::Follows);
            global.init.into_iter().for_each(|value| p.initializer(value));
            p.put(";\n");
        }
    }

    /// The members of argument buffers: the set of each, its id, and itself, in order.
    fn arguments(&self, p: &Printer<'_>) -> Vec<(u32, u32, GlobalId)> {
        let number = |id: GlobalId, kind| p.module[id].decorations.get(kind).unwrap_or(0);
        let used = self.needs[p.entry.function.index()].iter().copied();
        let members =
            used.filter(|&id| is_argument(&p.module[id], self.target) && is_resource(p.module, &p.module[id]));
        let mut members = Vec::from_iter(
            members.map(|id| (number(id, Decoration::DescriptorSet), number(id, Decoration::Binding), id)),
        );
        sort_by_key(&mut members, |&each| each);
        members
    }

    pub fn argument_buffers(&self, p: &mut Printer<'_>) {
        for set in self.arguments(p).chunk_by(|one, other| one.0 == other.0) {
            p.begin_braces();
            p.put("struct ");
            p.numbered(SET_TYPE, set[0].0, " {\n");
            for &(_, slot, id) in set {
                p.put("    ");
                self.reference(p, id, "* ");
                p.numbered(" [[id(", slot, ")]];\n");
            }
            p.put("};\n\n");
        }
    }

    /// The entry point's parameters for its resources. Each is followed by a comma.
    pub fn resource_parameters(&self, p: &mut Printer<'_>) {
        for set in self.arguments(p).chunk_by(|one, other| one.0 == other.0).map(|members| members[0].0) {
            if set > 30 {
                p.refuse(format_args!("an argument buffer for set {set}"));
            }
            p.put("    constant ");
            p.numbered(SET_TYPE, set, "& ");
            p.numbered(SET, set, " [[buffer(");
            p.numbered("", set, ")]],\n");
        }
        for &id in &self.needs[p.entry.function.index()] {
            let global = &p.module[id];
            if let Some(class) =
                global.note.as_ref().and_then(|note| note.slot_class).filter(|_| !is_argument(global, self.target))
            {
                p.put("    ");
                self.reference(p, id, "& ");
                p.put(" [[");
                p.put(class);
                p.numbered("(", global.decorations.get(Decoration::Binding).unwrap_or(0), ")]],\n");
            }
        }
    }

    /// The entry point's first lines, which declare all other globals.
    pub fn variables(&self, p: &mut Printer<'_>) {
        for (set, _, id) in self.arguments(p) {
            p.put("    ");
            self.reference(p, id, "& ");
            p.put(if is_block(&p.module[id]) { " = *" } else { " = " });
            p.numbered(SET, set, ".");
            p.global_name(id);
            p.put(";\n");
        }
        for &id in &self.needs[p.entry.function.index()] {
            let (global, name) = (&p.module[id], p.names.globals[id.index()]);
            p.span = global.span;
            match (global.class, global.init) {
                (StorageClass::Workgroup, _) => {
                    p.put("    threadgroup ");
                    p.type_name(global.ty);
                    p.put(" ");
                    p.name(name);
                }
                (StorageClass::Private, init) => {
                    p.put("    ");
                    p.variable(global.ty, Flags::empty(), name, hachure_text::Initial::Follows);
                    if let Some(value) = init { p.initializer(value) } else { p.zero(global.ty, Prec::Lowest) }
                }
                _ if is_resource(p.module, global) => continue,
                (class, _) => p.refuse(format_args!("the storage class {class}")),
            }
            p.put(";\n");
        }
    }

    /// Several constants may have one id. The function constant has the type of the first.
    pub fn function_constant(&self, p: &mut Printer<'_>, value: Value, id: u32, default: u64) {
        let (consts, ty) = (&p.module.consts, p.module.consts.type_of(value));
        let first = consts.specs().iter().find(|(_, info)| info.decorations.get(Decoration::SpecId) == Some(id));
        let first = first.map_or(value, |&(first, _)| first);
        if id > MAX_CONSTANT_INDEX || ty.is_float() != consts.type_of(first).is_float() {
            p.refuse(format_args!(
                "a specialization id over {MAX_CONSTANT_INDEX}, or one that a float and an integer share"
            ));
        }
        if first == value {
            p.put("constant ");
            p.type_name(ty);
            p.put(" ");
            p.spec_macro(id);
            p.numbered(" [[function_constant(", id, ")]];\n");
        }
        p.begin_constant("constant ", value);
        p.put("is_function_constant_defined(");
        p.spec_macro(id);
        p.put(") ? ");
        let (is_cast, _) = p.open_cast(consts.type_of(first), ty, Prec::Lowest);
        p.spec_macro(id);
        p.close(is_cast);
        p.put(" : ");
        p.literal(ty.scalar().unwrap_or(Scalar::U32), default, Prec::Lowest);
        p.put(";\n");
    }
}
