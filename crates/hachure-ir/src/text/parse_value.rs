//! Parsing types, operands and attributes.

use super::lex::{Kind, Token, integer};
use super::parse::Parser;
use super::{FLAG_NAMES, SCALAR_NAMES};
use crate::arith::from_f64;
use crate::{
    Args, BuiltIn, Decoration, Decorations, Dim, Flags, ImageFormat, ImageType, Module, Op, Result, Scalar, Span,
    StorageClass, Type, TypeId, Value, ValueKind, bail, ensure,
};

const MAX_DEPTH: u32 = 100;

fn scalar(name: &str) -> Option<Scalar> {
    SCALAR_NAMES.iter().position(|&each| each == name).map(|index| Scalar::ALL[index])
}

fn numeric_type(text: &str) -> Option<TypeId> {
    let (name, shape) = text.split_at(text.find('x').unwrap_or(text.len()));
    let size = |digit: u8| u32::from(digit - b'0');
    match *shape.as_bytes() {
        [] => Some(scalar(name)?.ty()),
        [b'x', lanes @ b'2'..=b'4'] => Some(scalar(name)?.vector(size(lanes))),
        [b'x', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
            Some(scalar(name)?.matrix(size(columns), size(rows)))
        }
        _ => None,
    }
}

fn number(text: &str) -> Option<(Scalar, u64)> {
    if let Ok(truth) = text.parse::<bool>() {
        return Some((Scalar::Bool, truth.into()));
    }
    let suffixes: &[char] = if text.starts_with("0x") { &['i', 'u'] } else { &['i', 'u', 'f'] };
    let (digits, suffix) = text.split_at(text.find(suffixes).unwrap_or(text.len()));
    let scalar = match suffix {
        "" if integer(digits).is_some() => Scalar::I32,
        "" => Scalar::F32,
        "u" => Scalar::U32,
        _ => scalar(suffix)?,
    };
    let bits = match scalar {
        _ if !digits.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) => return None,
        Scalar::F32 => digits.parse::<f32>().ok()?.to_bits().into(),
        Scalar::F16 | Scalar::F64 => from_f64(scalar, digits.parse().ok()?),
        _ => integer(digits).filter(|value| value.unsigned_abs() <= scalar.mask().into())? as u64,
    };
    Some((scalar, bits))
}

impl Parser<'_> {
    /// A value of one of SPIR-V's enumerations, by name or number.
    pub fn enumerant<T>(&mut self, what: &str, named: fn(&str) -> Option<T>, numbered: fn(u32) -> T) -> Result<T> {
        self.cursor.expect_as(what, |text| named(text).or_else(|| text.parse().ok().map(numbered)))
    }

    pub fn class(&mut self) -> Result<StorageClass> {
        self.enumerant("a storage class", StorageClass::from_name, StorageClass)
    }

    pub fn op(&mut self) -> Result<Op> {
        self.cursor.expect_as("an operation", |text| match text {
            "call" => Some(Op::FunctionCall),
            _ => Op::ALL.iter().copied().find(|op| op.name().eq_ignore_ascii_case(text)),
        })
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        ensure!(self.depth < MAX_DEPTH, self.cursor.peek().span, "nested more than {MAX_DEPTH} deep");
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn named_type(&self, name: Token<'_>) -> Result<TypeId> {
        let ValueKind::Type(ty) = self.look_up(name)?.kind() else { bail!(name.span, "`{}` is no type", name.text) };
        Ok(ty)
    }

    pub fn ty(&mut self, module: &mut Module) -> Result<TypeId> {
        if let Some(ty) = self.cursor.eat_as(numeric_type) {
            if ty.is_encoded() {
                module.require_spirv(Span::NONE, &format!("`{}`", ty.glsl_name()));
            }
            return Ok(ty);
        }
        let token = self.cursor.next();
        let ty = match token.text {
            _ if token.kind == Kind::Name(b'!') => return self.named_type(token),
            "void" => return Ok(TypeId::VOID),
            "[" => self.nested(|parser| parser.array(module))?,
            "*" => self.nested(|parser| parser.pointer(module))?,
            "image" => Type::Image(self.image()?),
            "sampler" => Type::Sampler,
            "sampled" => Type::SampledImage(self.nested(|parser| parser.ty(module))?),
            other => bail!(token.span, "expected a type, found `{}`", other.escape_debug()),
        };
        Ok(module.types.intern(ty))
    }

    fn stride(&mut self) -> Result<u32> {
        if self.cursor.eat("stride") { self.cursor.word() } else { Ok(0) }
    }

    fn array(&mut self, module: &mut Module) -> Result<Type> {
        let (span, element) = (self.cursor.peek().span, self.ty(module)?);
        let len = self.cursor.eat(";").then(|| self.operand(module)).transpose()?;
        ensure!(len.is_none_or(Value::is_const), span, "an array's length is a constant");
        let stride = self.stride()?;
        self.cursor.expect("]")?;
        Ok(Type::Array { element, len, stride })
    }

    /// What follows the `*`.
    pub fn pointer(&mut self, module: &mut Module) -> Result<Type> {
        Ok(Type::Pointer { class: self.class()?, stride: self.stride()?, pointee: self.ty(module)? })
    }

    fn image(&mut self) -> Result<ImageType> {
        self.cursor.expect("(")?;
        let component = self.cursor.expect_as("a scalar type", scalar)?;
        let mut image = ImageType::texture(component, self.enumerant("a dimension", Dim::from_name, Dim)?);
        if self.cursor.eat("depth") {
            image.depth = self.cursor.word()?.min(2) as u8;
        }
        [image.arrayed, image.multisampled, image.storage] =
            ["arrayed", "multisampled", "storage"].map(|word| self.cursor.eat(word));
        if self.cursor.peek().text != ")" {
            image.format = self.enumerant("an image format", ImageFormat::from_name, ImageFormat)?;
        }
        self.cursor.expect(")")?;
        Ok(image)
    }

    /// Operands separated by commas, up to the end of the statement or its attributes.
    pub fn operands(&mut self, module: &mut Module) -> Result<Args> {
        let mut args = Args::new();
        let mut has_more = !self.cursor.is_at_statement_end() && self.cursor.peek().text != "<";
        while has_more {
            args.push(self.operand(module)?);
            has_more = self.cursor.eat(",");
        }
        Ok(args)
    }

    pub fn operand(&mut self, module: &mut Module) -> Result<Value> {
        if let Some((scalar, bits)) = self.cursor.eat_as(number) {
            return Ok(module.consts.scalar(scalar.ty(), bits));
        }
        let (start, token) = (self.cursor.at, self.cursor.next());
        match (token.kind, token.text) {
            (Kind::Name(b'%' | b'@'), _) => self.look_up(token),
            (Kind::String, _) => Ok(module.strings.add(&token.meaning()).into()),
            (_, "#") => Ok(module.consts.literal(self.cursor.word()?)),
            (_, "type" | "undef" | "null") => {
                self.cursor.expect("(")?;
                let ty = self.nested(|parser| parser.ty(module))?;
                self.cursor.expect(")")?;
                Ok(match token.text {
                    "type" => ty.into(),
                    "undef" => module.consts.undef(ty),
                    _ => module.consts.zero(ty),
                })
            }
            _ => {
                self.cursor.at = start;
                let is_type = token.kind == Kind::Name(b'!') || token.text == "[" || numeric_type(token.text).is_some();
                if is_type {
                    self.nested(|parser| parser.typed_constant(module))
                } else {
                    Err(self.cursor.expected("an operand"))
                }
            }
        }
    }

    fn typed_constant(&mut self, module: &mut Module) -> Result<Value> {
        let (span, ty) = (self.cursor.peek().span, self.ty(module)?);
        self.cursor.expect("(")?;
        if ty.is_scalar() {
            let bits = self.cursor.expect_as("the scalar's bits", integer)?;
            self.cursor.expect(")")?;
            return Ok(module.consts.scalar(ty, bits as u64));
        }
        let mut parts = Args::new();
        self.list(")", |parser| parser.operand(module).map(|part| parts.push(part)))?;
        if ty.is_vector() && parts.len() == 1 {
            parts.resize(ty.lanes() as usize, parts[0]);
        }
        self.check_parts(module, ty, &parts, span)?;
        Ok(module.consts.composite(ty, &parts))
    }

    pub fn check_parts(&self, module: &Module, ty: TypeId, parts: &[Value], span: Span) -> Result<()> {
        let is_foreign = matches!(module.types.get(ty), Type::Foreign(_));
        let fits = |(index, &part): (u32, &Value)| {
            part.is_const() && (is_foreign || module.types.part(ty, index) == Some(module.consts.type_of(part)))
        };
        let is_complete = module.part_count(ty).is_none_or(|count| count as usize == parts.len());
        ensure!(is_complete && (0..).zip(parts).all(fits), span, "the constant's parts do not fit its type");
        Ok(())
    }

    pub fn decorations(&mut self, module: &mut Module) -> Result<Decorations> {
        let (span, (flags, decorations)) = (self.cursor.peek().span, self.attributes(module)?);
        ensure!(flags.is_empty(), span, "only instructions have flags");
        Ok(decorations)
    }

    pub fn attributes(&mut self, module: &mut Module) -> Result<(Flags, Decorations)> {
        let (mut flags, mut decorations) = (Flags::empty(), Decorations::default());
        if self.cursor.eat("<") {
            self.list(">", |parser| {
                match parser.cursor.eat_as(|text| FLAG_NAMES.iter().find(|&&(_, name)| name == text)) {
                    Some(&(flag, _)) => flags |= flag,
                    None => parser.decoration(module, &mut decorations)?,
                }
                Ok(())
            })?;
        }
        Ok((flags, decorations))
    }

    fn decoration(&mut self, module: &mut Module, decorations: &mut Decorations) -> Result<()> {
        let span = self.cursor.peek().span;
        let kind = self.enumerant("a flag or decoration", Decoration::from_name, Decoration)?;
        let mut words = Vec::new();
        while !matches!(self.cursor.peek().text, "," | ">") {
            words.push(match kind {
                Decoration::BuiltIn => self.enumerant("a built-in", BuiltIn::from_name, BuiltIn)?.0,
                _ if kind.takes_ids() => self.operand(module)?.to_bits(),
                _ => self.cursor.word()?,
            });
        }
        ensure!(kind.0 <= 0xffff && words.len() <= 0xffff, span, "the decoration is too large");
        decorations.push(kind, &words);
        Ok(())
    }
}
