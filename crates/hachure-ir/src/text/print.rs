//! Printing a module's declarations, and the types and operands in them.

use super::{FLAG_NAMES, SCALAR_NAMES};
use crate::arith::to_f64;
use crate::{
    BuiltIn, Const, Decoration, Decorations, EntryPoint, Environment, Flags, Global, GlobalId, ImageFormat, ImageType,
    Module, Scalar, Symbol, Type, TypeId, Value, ValueKind,
};
use rustc_hash::FxHashMap;

/// The text form of a module. Parsing it and printing that gives the same text.
pub fn print(module: &Module) -> String {
    let mut printer =
        Printer { module, out: String::new(), names: Default::default(), uses: Default::default(), specs: 0 };
    printer.header();
    for (id, global) in module.globals() {
        printer.christen(id.into(), '@', global.name);
    }
    for (id, function) in module.functions() {
        printer.christen(id.into(), '@', function.name);
    }
    printer.types_and_specs();
    module.globals().for_each(|(id, global)| printer.global(id, global));
    module.entry_points.iter().for_each(|entry| printer.entry_point(entry));
    module.functions().for_each(|(id, function)| printer.function(id, function));
    printer.out
}

pub(super) struct Printer<'m> {
    pub module: &'m Module,
    pub out: String,
    pub names: FxHashMap<Value, String>,
    /// How often each source name has been given out, by sigil.
    pub uses: FxHashMap<(char, &'m str), u32>,
    /// The number of specialization constants that are declared.
    specs: usize,
}

fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '\0'..' ' => format!("\\{:02x}", c as u32),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn identifier(name: &str) -> String {
    let is_plain =
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { name.into() } else { quoted(name) }
}

pub(super) fn joined(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// Nothing for no text, else the text between two others.
pub(super) fn optional(before: &str, text: &str, after: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{before}{text}{after}") }
}

fn stride_text(stride: u32) -> String {
    if stride == 0 { String::new() } else { format!(" stride {stride}") }
}

fn scalar_text(scalar: Scalar, bits: u64) -> String {
    let name = SCALAR_NAMES[scalar as usize];
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        _ if scalar.is_encoded() || scalar.is_float() && !to_f64(scalar, bits).is_finite() => {
            format!("{name}({bits:#x})")
        }
        Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Scalar::F16 | Scalar::F64 => format!("{:?}{name}", to_f64(scalar, bits)),
        Scalar::I32 => (bits as i32).to_string(),
        Scalar::U32 => format!("{bits}u"),
        _ if scalar.is_signed() => format!("{}{name}", scalar.sign_extend(bits)),
        _ => format!("{bits}{name}"),
    }
}

fn image_text(image: ImageType) -> String {
    let traits = [
        (image.depth != 0, format!(" depth {}", image.depth)),
        (image.arrayed, " arrayed".into()),
        (image.multisampled, " multisampled".into()),
        (image.storage, " storage".into()),
        (image.format != ImageFormat::Unknown, format!(" {}", image.format)),
    ];
    let traits: String = traits.into_iter().filter_map(|(has, text)| has.then_some(text)).collect();
    format!("image({} {}{traits})", SCALAR_NAMES[image.scalar as usize], image.dim)
}

impl<'m> Printer<'m> {
    pub fn line(&mut self, depth: usize, text: &str) {
        self.out.extend(std::iter::repeat_n("  ", depth));
        self.out.push_str(text);
        self.out.push('\n');
    }

    /// Gives a value a unique name.
    pub fn christen(&mut self, value: Value, sigil: char, source: Symbol) -> String {
        let source = &self.module[source];
        let count = self.uses.entry((sigil, source)).or_default();
        let name = match *count {
            _ if source.is_empty() => format!("{sigil}{count}"),
            0 => format!("{sigil}{}", identifier(source)),
            _ => format!("{sigil}{}.{count}", identifier(source)),
        };
        *count += 1;
        self.names.insert(value, name.clone());
        name
    }

    pub fn ty(&self, ty: TypeId) -> String {
        self.names.get(&ty.into()).cloned().unwrap_or_else(|| self.spelled_type(ty))
    }

    fn spelled_type(&self, ty: TypeId) -> String {
        match self.module.types.get(ty) {
            Type::Void => "void".into(),
            Type::Numeric => {
                let sizes = [ty.columns(), ty.lanes()].into_iter().filter(|&size| size > 1);
                let scalar = ty.scalar().map_or("", |scalar| SCALAR_NAMES[scalar as usize]);
                sizes.fold(scalar.into(), |text, size| format!("{text}x{size}"))
            }
            Type::Array { element, len, stride } => {
                let len = len.map_or(String::new(), |len| format!("; {}", self.operand(len)));
                format!("[{}{len}{}]", self.ty(element), stride_text(stride))
            }
            Type::Pointer { class, pointee, stride } => format!("*{class}{} {}", stride_text(stride), self.ty(pointee)),
            Type::Image(image) => image_text(image),
            Type::Sampler => "sampler".into(),
            Type::SampledImage(image) => format!("sampled {}", self.ty(image)),
            Type::Struct(_) | Type::Foreign(_) => "!undeclared".into(),
        }
    }

    pub fn operands(&self, values: &[Value]) -> String {
        joined(values.iter().map(|&value| self.operand(value)))
    }

    pub fn operand(&self, value: Value) -> String {
        let consts = &self.module.consts;
        match value.kind() {
            _ if value == Value::NONE => "%undeclared".into(),
            ValueKind::Type(ty) => format!("type({})", self.ty(ty)),
            _ if self.names.contains_key(&value) => self.names[&value].clone(),
            ValueKind::Const(_) => self.constant(value),
            ValueKind::Literal(_) | ValueKind::WideLiteral(_) => format!("#{}", consts.word(value).unwrap_or(0)),
            ValueKind::String(symbol) => quoted(&self.module[symbol]),
            _ => format!("%undeclared.{value:?}"),
        }
    }

    fn constant(&self, value: Value) -> String {
        let (consts, ty) = (&self.module.consts, self.module.consts.type_of(value));
        match (consts.get(value), ty.scalar()) {
            (Some(Const::Scalar(bits)), Some(scalar)) => scalar_text(scalar, bits),
            (Some(Const::Composite(parts) | Const::SpecComposite(parts)), _) => {
                let is_splat = ty.is_vector() && parts.iter().all(|part| *part == parts[0]);
                format!("{}({})", self.ty(ty), self.operands(if is_splat { &parts[..1] } else { parts }))
            }
            (Some(Const::Null), _) => format!("null({})", self.ty(ty)),
            _ => format!("undef({})", self.ty(ty)),
        }
    }

    pub fn attributes(&self, flags: Flags, decorations: Option<&Decorations>) -> String {
        let flags = FLAG_NAMES.iter().filter(|(flag, _)| flags.contains(*flag)).map(|(_, name)| name.to_string());
        let decorations = decorations.into_iter().flat_map(Decorations::iter).map(|(kind, words)| {
            words.iter().fold(kind.to_string(), |text, &word| match kind {
                Decoration::BuiltIn => format!("{text} {}", BuiltIn(word)),
                _ if kind.takes_ids() => format!("{text} {}", self.operand(Value::from_bits(word))),
                _ => format!("{text} {word}"),
            })
        });
        optional(" <", &joined(flags.chain(decorations)), ">")
    }

    pub fn decorations(&self, decorations: &Decorations) -> String {
        self.attributes(Flags::empty(), Some(decorations))
    }

    fn header(&mut self) {
        let module = self.module;
        let settings = [
            (module.version.0 > 0, format!("version 1.{}", module.version.0)),
            (module.environment == Environment::OpenGl, "environment opengl".into()),
            (module.physical_addressing, "physical_addressing".into()),
            (module.vulkan_memory_model, "vulkan_memory_model".into()),
        ];
        settings.iter().filter(|(is_set, _)| *is_set).for_each(|(_, text)| self.line(0, text));
        module.capabilities.iter().for_each(|capability| self.line(0, &format!("capability {capability}")));
        module.extensions.iter().for_each(|&name| self.line(0, &format!("extension {}", quoted(&module[name]))));
    }

    /// Declares types and specialization constants, which may depend on each other, each before its uses.
    fn types_and_specs(&mut self) {
        let (module, mut announced) = (self.module, Vec::new());
        for (id, ty) in module.types.iter() {
            match ty {
                Type::Pointer { class, pointee, .. } if pointee > id => {
                    let name = self.christen(id.into(), '!', Symbol::NONE);
                    self.line(0, &format!("pointer {name} {class}"));
                    announced.push(id);
                }
                Type::Struct(_) | Type::Foreign(_) => self.declare(id.into()),
                _ => {}
            }
        }
        announced.iter().for_each(|&id| self.line(0, &format!("pointer {} = {}", self.ty(id), self.spelled_type(id))));
        module.consts.specs().iter().for_each(|&(value, _)| self.declare(value));
    }

    /// Declares whatever a type or constant mentions, and then itself if it has a name.
    fn declare(&mut self, value: Value) {
        let module = self.module;
        match value.kind() {
            _ if self.names.contains_key(&value) => {}
            ValueKind::Type(ty) => self.declare_type(ty),
            // Going in order keeps the recursion shallow, however long a chain of operations is.
            ValueKind::Const(_) => {
                while let Some((spec, info)) = module.consts.specs().get(self.specs).filter(|(spec, _)| *spec <= value)
                {
                    self.specs += 1;
                    self.declare_spec(*spec, info.name, &info.decorations);
                }
            }
            _ => {}
        }
    }

    fn declare_type(&mut self, ty: TypeId) {
        let types = &self.module.types;
        match types.get(ty) {
            Type::Array { element, len, .. } => {
                len.into_iter().chain([element.into()]).for_each(|part| self.declare(part))
            }
            Type::Pointer { pointee, .. } if pointee < ty => self.declare(pointee.into()),
            Type::Struct(id) => {
                let definition = &types[id];
                definition.members.iter().for_each(|member| self.declare(member.ty.into()));
                let name = self.christen(ty.into(), '!', definition.name);
                self.line(0, &format!("struct {name}{} {{", self.decorations(&definition.decorations)));
                for (index, member) in definition.members.iter().enumerate() {
                    let name =
                        if member.name.is_none() { index.to_string() } else { identifier(&self.module[member.name]) };
                    self.line(1, &format!("{name}: {}{},", self.ty(member.ty), self.decorations(&member.decorations)));
                }
                self.line(0, "}");
            }
            Type::Foreign(id) => {
                let foreign = &types[id];
                foreign.args.iter().for_each(|&arg| self.declare(arg));
                let head = self.christen(ty.into(), '!', Symbol::NONE) + &self.decorations(&foreign.decorations);
                let args = optional(" ", &self.operands(&foreign.args), "");
                self.line(0, &format!("foreign {head} = {}{args}", foreign.op.name()));
            }
            _ => {}
        }
    }

    fn declare_spec(&mut self, value: Value, name: Symbol, decorations: &Decorations) {
        let consts = &self.module.consts;
        let ty = consts.type_of(value);
        self.declare(ty.into());
        let operands = optional(" ", &self.operands(&consts.parts(value)), "");
        let definition = match (consts.get(value), ty.scalar()) {
            (Some(Const::Spec(bits)), Some(scalar)) => scalar_text(scalar, bits),
            (Some(Const::SpecComposite(_)), _) => format!("SpecConstantComposite{operands}"),
            (Some(Const::SpecOp(op, _)), _) => format!("{}{operands}", op.name()),
            (Some(Const::Foreign(op, _)), _) => format!("foreign {}{operands}", op.name()),
            _ => return,
        };
        let name = self.christen(value, '@', name);
        self.line(0, &format!("spec {name}: {}{} = {definition}", self.ty(ty), self.decorations(decorations)));
    }

    fn global(&mut self, id: GlobalId, global: &Global) {
        let mut text = format!("global {}: {} {}", self.operand(id.into()), global.class, self.ty(global.ty));
        text += &self.decorations(&global.decorations);
        if self.module.types.get(global.pointer)
            != (Type::Pointer { class: global.class, pointee: global.ty, stride: 0 })
        {
            text += &format!(" via {}", self.ty(global.pointer));
        }
        text += &optional(" = ", &self.operands(global.init.as_slice()), "");
        self.line(0, &text);
    }

    fn entry_point(&mut self, entry: &EntryPoint) {
        let (name, function) = (&self.module[entry.name], self.operand(entry.function.into()));
        let mut text = format!("entry {} {function}", entry.model);
        if *name != self.module[self.module[entry.function].name] {
            text += &format!(" {}", quoted(name));
        }
        let modes = entry.modes.iter().map(|setting| {
            setting.args.iter().fold(setting.mode.to_string(), |text, &arg| format!("{text} {}", self.operand(arg)))
        });
        text += &optional(" interface(", &joined(entry.interface.iter().map(|&id| self.operand(id.into()))), ")");
        text += &optional(" size(", &self.operands(entry.workgroup_size.as_slice().as_flattened()), ")");
        text += &optional(" modes(", &joined(modes), ")");
        self.line(0, &text);
    }
}
