//! Gives everything a legal and unique name, as near to its source name as can be.
//!
//! Stages are compiled apart and link by name. So the interface chooses first, and a name that must change or be made up
//! depends only on the old name, the location or the binding.

use crate::constants::SPEC_MACRO_PREFIX;
use crate::globals::is_table;
use crate::literal::decimal;
use crate::reserved::{Reserved, hash, reserved};
use hachure_ir::{
    Decoration, ExecutionModel, FuncId, Global, GlobalId, Lowering, Module, Result, StorageClass, StructId, Symbol,
    Type, TypeId, ensure,
};
use hachure_passes::lower::{Twins, interface_block, is_built_in};
use hashbrown::HashTable;
use std::borrow::Cow;
use std::fmt::Write;

/// GLSL ES allows 1,024 characters, and a suffix may follow.
const MAX_LENGTH: usize = 1000;

/// A piece of [`Names::text`] or, without a length, the number of a temporary.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Name {
    start: u32,
    len: u32,
}

impl Name {
    /// Whether it is a name of its own: neither a temporary's nor absent.
    pub fn is_spelled(self) -> bool {
        self.len != 0
    }
}

#[derive(Clone, Copy, Debug)]
struct Taken {
    name: Name,
    hash: u32,
    /// The last suffix that a namesake got.
    suffix: u32,
}

/// What a name must differ from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Global,
    /// The globals and the function's other names.
    Function,
    /// Only the struct's other members.
    Struct,
}

/// The place of a struct or array type in a side table.
pub(crate) fn type_slot(ty: TypeId) -> usize {
    ty.index() - TypeId::VOID.index()
}

pub(crate) fn type_slots(module: &Module) -> usize {
    module.types.bound() - TypeId::VOID.index()
}

#[derive(Clone, Copy, Debug, Default)]
struct StructNames {
    name: Name,
    /// Where its members' names start, once it has them.
    members: Option<u32>,
    is_interface: bool,
    is_block: bool,
}

/// The names of a module, and of one function at a time.
#[derive(Debug, Default)]
pub(crate) struct Names {
    text: String,
    global_scope: HashTable<Taken>,
    inner_scope: HashTable<Taken>,
    structs: Vec<StructNames>,
    members: Vec<Name>,
    /// The temporaries so far, and how many of their numbers globals have taken.
    temporaries: u32,
    global_temporaries: u32,
    /// The names of blocks of varyings that no buffer shares yet.
    varying_blocks: Vec<Name>,
    /// Whether the latest name needed a suffix.
    was_taken: bool,
    pub twins: Twins,
    pub globals: Vec<Name>,
    /// For each global that is a block, the block's name.
    pub blocks: Vec<Name>,
    pub functions: Vec<Name>,
    pub constants: Vec<Name>,
    pub locals: Vec<Name>,
}

fn reset<T: Clone + Default>(table: &mut Vec<T>, len: usize) {
    table.clear();
    table.resize(len, T::default());
}

fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The number of a name that looks like a temporary's.
fn temporary_number(name: &str) -> Option<u32> {
    name.strip_prefix('_').filter(|digits| digits.len() < 10)?.parse().ok()
}

fn is_interface(global: &Global) -> bool {
    !matches!(global.class, StorageClass::Private | StorageClass::Workgroup)
}

/// Whether a global's members stand in the global scope.
pub(crate) fn is_nameless(module: &Module, global: &Global) -> bool {
    global.name.is_none() && is_interface(global) && module.types.as_struct(global.ty).is_some()
}

impl Names {
    #[inline]
    pub fn print(&self, name: Name, out: &mut String) {
        if name.len == 0 {
            out.push('_');
            decimal(out, name.start.into());
        } else {
            out.push_str(self.get(name));
        }
    }

    #[inline]
    fn get(&self, name: Name) -> &str {
        &self.text[name.start as usize..(name.start + name.len) as usize]
    }

    pub fn of_struct(&self, ty: TypeId) -> Name {
        self.structs[type_slot(ty)].name
    }

    pub fn member(&self, ty: TypeId, index: u32) -> Name {
        self.structs[type_slot(ty)].members.map_or(Name::default(), |first| self.members[(first + index) as usize])
    }

    pub fn temporary(&mut self) -> Name {
        self.temporaries += 1;
        Name { start: self.temporaries, len: 0 }
    }

    /// Forgets the previous function's names.
    pub fn begin_function(&mut self, instructions: usize) {
        self.clear_inner_scope();
        self.temporaries = self.global_temporaries;
        reset(&mut self.locals, instructions);
    }

    fn clear_inner_scope(&mut self) {
        // Clearing costs by capacity, which one large function must not make all the others pay.
        if self.inner_scope.capacity() > 256 {
            self.inner_scope = HashTable::new();
        }
        self.inner_scope.clear();
    }

    /// A name for a variable of the current function.
    pub fn local(&mut self, wish: &str) -> Name {
        let name = (!wish.is_empty()).then(|| self.claim(wish, Scope::Function));
        name.filter(|&name| temporary_number(self.get(name)).is_none()).unwrap_or_else(|| self.temporary())
    }

    /// A name in the global scope for a constant, which is asked for while functions are printed.
    pub fn table(&mut self, index: usize) -> Name {
        let start = self.text.len();
        self.text.push_str(TABLE_PREFIX);
        decimal(&mut self.text, index as u64);
        self.since(start)
    }

    fn since(&self, start: usize) -> Name {
        Name { start: start as u32, len: (self.text.len() - start) as u32 }
    }

    /// Appends the letters and digits of a wish, with single underscores for all else.
    fn append_legal(&mut self, wish: &str, is_global: bool) {
        let bytes = wish.as_bytes();
        let start = self.text.len();
        if needs_underscore(wish) {
            self.text.push('_');
        }
        let mut previous = 0;
        let is_legal = bytes.iter().all(|&byte| {
            let is_double = std::mem::replace(&mut previous, byte) == b'_';
            byte.is_ascii_alphanumeric() || byte == b'_' && !is_double
        });
        if is_legal && bytes.len() <= MAX_LENGTH {
            self.text.push_str(wish);
        } else {
            for &byte in bytes.iter().take(MAX_LENGTH) {
                if byte.is_ascii_alphanumeric() {
                    self.text.push(byte as char);
                } else if !self.text[start..].ends_with('_') {
                    self.text.push('_');
                }
            }
        }
        let legal = &self.text[start..];
        if TAKEN_PREFIXES.iter().any(|prefix| legal.starts_with(prefix)) || is_global && is_changed_form(wish) {
            self.text.insert(start, 'x');
        }
        // `a__b` must not become `a_b`, which another stage may have.
        if is_global && !is_legal && bytes.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            let separator = if self.text.ends_with('_') { "" } else { "_" };
            _ = write!(self.text, "{separator}{:x}", hash(bytes));
        }
    }

    fn find(&mut self, name: Name, hash: u32, scope: Scope) -> Option<&mut Taken> {
        let text = self.text.as_bytes();
        let bytes = |name: Name| &text[name.start as usize..(name.start + name.len) as usize];
        let is_same = |taken: &Taken| taken.hash == hash && bytes(taken.name) == bytes(name);
        let inner = if scope == Scope::Global { None } else { self.inner_scope.find_mut(spread(hash), is_same) };
        if inner.is_some() || scope == Scope::Struct {
            inner
        } else {
            self.global_scope.find_mut(spread(hash), is_same)
        }
    }

    fn claim(&mut self, wish: &str, scope: Scope) -> Name {
        let start = self.text.len();
        self.append_legal(wish, scope == Scope::Global);
        let mut code = hash(&self.text.as_bytes()[start..]);
        match reserved(&self.text[start..], code) {
            Some(Reserved::Function) if scope == Scope::Struct => {}
            Some(_) => {
                self.text.insert(start, '_');
                code = hash(&self.text.as_bytes()[start..]);
            }
            None => {}
        }
        let (stem, stem_code) = (self.since(start), code);
        while self.find(self.since(start), code, scope).is_some() {
            let suffix = self.find(stem, stem_code, scope).map_or(0, |taken| {
                taken.suffix += 1;
                taken.suffix
            });
            self.text.truncate(start + stem.len as usize);
            match &self.text[start..] {
                "_" | "gl" | "GL" => self.text.push('v'),
                stem if stem.ends_with('_') => {}
                _ => self.text.push('_'),
            }
            decimal(&mut self.text, suffix.into());
            code = hash(&self.text.as_bytes()[start..]);
        }
        let name = self.since(start);
        self.was_taken = name.len != stem.len;
        if scope == Scope::Global
            && let Some(number) = temporary_number(self.get(name))
        {
            self.global_temporaries = self.global_temporaries.max(number);
        }
        let table = if scope == Scope::Global { &mut self.global_scope } else { &mut self.inner_scope };
        table.insert_unique(spread(code), Taken { name, hash: code, suffix: 0 }, |taken| spread(taken.hash));
        name
    }

    /// The symbol of an interface name, which is listed as renamed if it differs from the old one.
    fn publish(&self, module: &mut Module, old: Symbol, name: Name) -> Symbol {
        if module[old] == *self.get(name) {
            return old;
        }
        let new = module.strings.add(self.get(name));
        if !old.is_none() {
            module.renamed.push((old, new));
        }
        new
    }

    /// Names all but the insides of functions.
    pub fn name_module(&mut self, module: &mut Module, functions: &[FuncId]) -> Result<()> {
        separate_blocks(module);
        self.text.clear();
        self.global_scope.clear();
        self.members.clear();
        self.varying_blocks.clear();
        self.global_temporaries = 0;
        reset(&mut self.structs, type_slots(module));
        reset(&mut self.globals, module.global_bound());
        reset(&mut self.blocks, module.global_bound());
        reset(&mut self.functions, module.function_bound());
        reset(&mut self.constants, module.consts.bound());
        self.twins.find(module);

        let ids = (0..module.global_bound() as u32).map(GlobalId);
        for id in ids.clone() {
            if !module[id].removed && is_interface(&module[id]) && !is_built_in(module, &module[id]) {
                self.name_interface(module, id)?;
            }
        }
        self.name_structs(module);
        for id in ids {
            let global = &module[id];
            let is_instance = !global.name.is_none() && self.blocks[id.index()].len != 0;
            if !global.removed && (is_instance || !is_interface(global)) {
                let name = self
                    .claim(or(&module[global.name], if is_table(global) { "table" } else { "global" }), Scope::Global);
                self.globals[id.index()] = name;
                if is_instance {
                    module[id].name = self.publish(module, module[id].name, name);
                }
            }
        }
        for (value, info) in module.consts.specs() {
            let name = self.claim(or(&module[info.name], "spec"), Scope::Global);
            self.constants[value.const_index().unwrap_or_default()] = name;
        }
        for &function in functions.iter().filter(|&&function| function != module.entry_points[0].function) {
            // glslang appends the parameters' types, after a parenthesis.
            let wish = module[module[function].name].split('(').next().unwrap_or_default();
            self.functions[function.index()] = self.claim(or(wish, "function"), Scope::Global);
        }
        Ok(())
    }

    fn name_interface(&mut self, module: &mut Module, id: GlobalId) -> Result<()> {
        let global = &module[id];
        let (ty, block) = (module.types.innermost(global.ty), interface_block(module, global));
        if let Some(definition) = module.types.as_struct(ty) {
            self.structs[type_slot(ty)].is_interface = true;
            let has_names = definition.members.iter().any(|member| !member.name.is_none());
            let may_be_nameless = has_names
                && !is_named_by_stage(global)
                && (block.is_some() || global.class == StorageClass::PushConstant);
            if global.name.is_none() && !(may_be_nameless && ty == global.ty) {
                module[id].name = module.strings.add(&made_up_name(module, id));
            }
        } else if global.name.is_none() {
            module[id].name = module.strings.add(&made_up_name(module, id));
        }
        if let Some(block) = block {
            self.structs[type_slot(ty)].is_block = true;
            let old = module.types[block].name;
            let name = self.claim_block(module, id, old);
            self.blocks[id.index()] = name;
            module.types[block].name = self.publish(module, old, name);
        }
        if let (true, Type::Struct(definition)) = (module[id].name.is_none(), module.types.get(ty)) {
            self.name_members(module, ty, definition, Scope::Global);
        } else if block.is_none() {
            let (global, wish) = (&module[id], &module[module[id].name]);
            let name = self.claim(&with_stage(module, id, wish), Scope::Global);
            // The other end might give the name to the variable that has it here.
            let is_made_up =
                global.has_lowering(Lowering::SplitVarying) && !global.decorations.has(Decoration::Location);
            let is_attribute =
                (module.entry_points[0].model, global.class) == (ExecutionModel::Vertex, StorageClass::Input);
            ensure!(
                !(is_made_up && self.was_taken && !is_attribute),
                global.span,
                "a part of this varying would be called `{wish}`, which is taken; rename one, or link the stages, as with `hachure link`"
            );
            self.globals[id.index()] = name;
            module[id].name = self.publish(module, module[id].name, name);
        }
        Ok(())
    }

    /// A block of varyings may share its name with a block of another kind, and both must keep it to link.
    fn claim_block(&mut self, module: &Module, id: GlobalId, wish: Symbol) -> Name {
        if wish.is_none() {
            return self.claim(&with_stage(module, id, &format!("{}_block", made_up_name(module, id))), Scope::Global);
        }
        let class = module[id].class;
        if !matches!(class, StorageClass::Input | StorageClass::Output) {
            // DXC names a block after its struct, which two buffers of one program may share.
            if module[wish].starts_with("type.") && !module[id].name.is_none() {
                return self
                    .claim(&with_stage(module, id, &format!("type_{}", &module[module[id].name])), Scope::Global);
            } else if is_named_by_stage(&module[id]) {
                return self.claim(&with_stage(module, id, &module[wish]), Scope::Global);
            }
            return match self.varying_blocks.iter().position(|&name| *self.get(name) == module[wish]) {
                Some(index) => self.varying_blocks.swap_remove(index),
                None => self.claim(&module[wish], Scope::Global),
            };
        }
        let namesakes = module.globals().filter(|(other, _)| *self.get(self.blocks[other.index()]) == module[wish]);
        match namesakes.clone().next() {
            Some((other, _)) if namesakes.clone().all(|(_, each)| each.class != class) => self.blocks[other.index()],
            _ => {
                let name = self.claim(&module[wish], Scope::Global);
                *self.varying_blocks.push_mut(name)
            }
        }
    }

    fn name_structs(&mut self, module: &mut Module) {
        let types = (TypeId::VOID.0 + 1..module.types.bound() as u32).map(TypeId);
        for ty in types.clone().rev() {
            if let (true, Some(definition)) = (self.structs[type_slot(ty)].is_interface, module.types.as_struct(ty)) {
                let parts = definition.members.iter().map(|member| module.types.innermost(member.ty));
                for part in parts.chain([self.twins.first(ty)]).filter(|part| !part.is_numeric()) {
                    self.structs[type_slot(part)].is_interface = true;
                }
            }
        }
        for is_interface in [true, false] {
            for ty in types.clone() {
                if let Type::Struct(definition) = module.types.get(ty)
                    && self.structs[type_slot(ty)].is_interface == is_interface
                {
                    self.name_struct(module, ty, definition);
                }
            }
        }
    }

    fn name_struct(&mut self, module: &mut Module, ty: TypeId, id: StructId) {
        let (definition, slot) = (&module.types[id], type_slot(ty));
        let is_block = self.structs[slot].is_block;
        let is_built_in = definition.members.first().is_some_and(|it| it.decorations.has(Decoration::BuiltIn));
        let first = self.twins.first(ty);
        // A block is seldom a value's type as well, so its struct is named only if that happens.
        if first != ty {
            self.structs[slot].name = self.of_struct(first);
        } else if !is_block && !is_built_in && self.structs[slot].is_interface && definition.name.is_none() {
            self.structs[slot].name = self.claim(&format!("Struct_{:x}", self.shape(module, ty)), Scope::Global);
        } else if !is_block && !is_built_in {
            self.structs[slot].name = self.claim(or(&module[definition.name], "Struct"), Scope::Global);
        } else {
            self.structs[slot].name = self.table(module.consts.bound() + slot);
        }
        if is_built_in {
            self.structs[slot].members = Some(self.members.len() as u32);
            self.members.extend((0..definition.members.len() as u32).map(|start| Name { start, len: 0 }));
        } else if self.structs[slot].members.is_none() {
            self.clear_inner_scope();
            self.name_members(module, ty, id, Scope::Struct);
        }
    }

    /// A hash of a struct's members, which is the same in every stage. Those that are structs have their names.
    fn shape(&self, module: &Module, ty: TypeId) -> u32 {
        let mut text = String::new();
        for member in module.types.as_struct(ty).into_iter().flat_map(|it| &it.members) {
            let mut part = member.ty;
            text += &module[member.name];
            while let Type::Array { element, .. } = module.types.get(part) {
                decimal(&mut text, module.part_count(part).unwrap_or(0).into());
                part = element;
            }
            text += &if part.is_numeric() { part.glsl_name() } else { self.get(self.of_struct(part)).to_owned() };
        }
        hash(text.as_bytes())
    }

    fn name_members(&mut self, module: &mut Module, ty: TypeId, id: StructId, scope: Scope) {
        self.structs[type_slot(ty)].members = Some(self.members.len() as u32);
        for index in 0..module.types[id].members.len() {
            let old = module.types[id].members[index].name;
            let name = match old.is_none() {
                true => self.claim(&format!("member{index}"), scope),
                false => self.claim(&module[old], scope),
            };
            self.members.push(name);
            if self.structs[type_slot(ty)].is_interface {
                module.types[id].members[index].name = self.publish(module, old, name);
            }
        }
    }
}

/// The names that start so are the writer's own.
const TABLE_PREFIX: &str = "_table";
pub(crate) const PADDING_PREFIX: &str = "_gap";
/// A name that starts with one of these gets an `x` in front. WebGL reserves the last two.
const TAKEN_PREFIXES: [&str; 7] = ["gl_", "GL_", SPEC_MACRO_PREFIX, TABLE_PREFIX, PADDING_PREFIX, "webgl_", "_webgl_"];

fn needs_underscore(name: &str) -> bool {
    matches!(name.as_bytes(), [b'g', b'l', b'_', ..] | [b'G', b'L', b'_', ..] | [b'0'..=b'9', ..] | [])
}

/// Whether a legal name is what another one becomes. It then makes room, so that no two names ever become one.
fn is_changed_form(name: &str) -> bool {
    let stem = name.trim_start_matches('x');
    let is_keyword = |rest: &str| {
        rest.starts_with("gl_") || rest.starts_with("GL_") || reserved(rest, hash(rest.as_bytes())).is_some()
    };
    stem.strip_prefix('_').is_some_and(is_keyword)
        || stem.len() < name.len() && TAKEN_PREFIXES[2..].iter().any(|prefix| stem.starts_with(prefix))
}

fn or<'a>(name: &'a str, otherwise: &'a str) -> &'a str {
    if name.is_empty() { otherwise } else { name }
}

fn is_named_by_stage(global: &Global) -> bool {
    global.note.as_ref().is_some_and(|note| note.is_named_by_stage)
}

/// A name for a global, which ends in that of the stage if its note asks for that.
fn with_stage<'a>(module: &Module, id: GlobalId, name: &'a str) -> Cow<'a, str> {
    if is_named_by_stage(&module[id]) {
        format!("{name}_{}", module.entry_points[0].extension()).into()
    } else {
        name.into()
    }
}

fn made_up_name(module: &Module, id: GlobalId) -> String {
    let global = &module[id];
    let location = global.decorations.get(Decoration::Location);
    let kind = match global.class {
        StorageClass::Input => "input",
        StorageClass::Output => "output",
        StorageClass::PushConstant => return "push_constants".into(),
        _ if module.is_storage_buffer(global) => "buffer",
        StorageClass::Uniform => "uniforms",
        _ => match module.types.as_image(module.types.innermost(global.ty)) {
            Some(image) if image.storage => "image",
            Some(_) => "texture",
            None => "uniform",
        },
    };
    let place = [Decoration::DescriptorSet, Decoration::Binding].map(|kind| global.decorations.get(kind));
    // A resource may have been moved, and in each stage to another binding.
    match global.note.as_ref().map_or(place, |note| [note.set, note.binding]) {
        [Some(set @ 1..), Some(binding)] => format!("{kind}{set}_{binding}"),
        [_, binding] => format!("{kind}{}", binding.or(location).unwrap_or(0)),
    }
}

/// Gives each block a struct of its own, since in GLSL a block's name stands for one variable.
fn separate_blocks(module: &mut Module) {
    let mut is_seen: smallvec::SmallVec<[bool; 64]> = smallvec::smallvec![false; type_slots(module)];
    for id in (0..module.global_bound() as u32).map(GlobalId) {
        let global = &module[id];
        let Some(block) = interface_block(module, global).filter(|_| !global.removed) else { continue };
        let (class, ty) = (global.class, global.ty);
        if std::mem::replace(&mut is_seen[type_slot(module.types.innermost(ty))], true) && !is_built_in(module, global)
        {
            let copy = module.types.add_struct(module.types[block].clone());
            let ty = hachure_passes::lower::with_innermost(module, ty, copy);
            module.retype_global(id, class, ty);
        }
    }
}
