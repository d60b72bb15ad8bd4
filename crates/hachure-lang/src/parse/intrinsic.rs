//! `GL_EXT_spirv_intrinsics`: instructions, types, modes, decorations and storage classes, named by their numbers.
//!
//! What the grammar knows is checked against it. Passes never see through an instruction that is made here.

use super::{Parsed, Parser};
use crate::Span;
use crate::builtin::{Builtin, Call, Passing};
use crate::diagnostic::error;
use crate::feature::EXTRAS;
use crate::language::Declarator;
use crate::lexer::Kind;
use crate::lower::foreign_type;
use crate::qualifier::{Key, Layout, Words};
use crate::tree::{ExprId, FunctionId, Variable};
use crate::ty::Ty;
use hachure_ir::grammar::{Defines, Operand};
use hachure_ir::{
    Args, Builder, Capability, Decoration, Error, ExecutionMode, ModeSetting, Op, Scalar, Symbol, TypeId, Value,
    ValueKind, lit, verify,
};

/// The most operands of one intrinsic, and the most modes, capabilities and extensions of a stage.
const MAX_OPERANDS: usize = 255;
/// Opcodes, decorations and storage classes have 16 bits here.
const MAX_NUMBER: u32 = u16::MAX as u32;

/// What the parentheses of an intrinsic hold, apart from its requirements.
#[derive(Default)]
struct Arguments {
    set: String,
    id: Option<u32>,
    operands: Args,
}

/// How the operands of an intrinsic are written.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Literals,
    Ids,
    Strings,
}

impl Parser<'_> {
    /// Reads the parentheses after one of [`Words::INTRINSICS`], and gives the word that the declaration keeps.
    #[cold]
    pub(super) fn intrinsic_qualifier(&mut self, word: Words, layout: &mut Layout, start: Span) -> Parsed<Words> {
        if !EXTRAS {
            return Ok(word);
        }
        let form = match word {
            Words::SPIRV_EXECUTION_MODE_ID | Words::SPIRV_DECORATE_ID => Form::Ids,
            Words::SPIRV_DECORATE_STRING => Form::Strings,
            _ => Form::Literals,
        };
        let Arguments { set, id, operands } = self.intrinsic_arguments(word == Words::SPIRV_INSTRUCTION, form)?;
        let (span, number) = (self.since(start), id.unwrap_or(0));
        let has_number = id.is_some_and(|id| id <= MAX_NUMBER || !set.is_empty());
        let fits = has_number
            && match word {
                Words::SPIRV_INSTRUCTION => {
                    layout.set(Key::Instruction, self.tree.instructions.len() as u32);
                    self.tree.instructions.push((self.module.strings.add(&set), number));
                    operands.is_empty()
                }
                Words::SPIRV_STORAGE_CLASS => {
                    layout.set(Key::StorageClass, number);
                    operands.is_empty()
                }
                Words::SPIRV_EXECUTION_MODE | Words::SPIRV_EXECUTION_MODE_ID => {
                    let mode = ExecutionMode(number);
                    let fits = mode.info().is_none_or(|info| takes(info.operands, form, &operands));
                    self.tree.modes.push(ModeSetting { mode, args: operands });
                    fits && self.function.is_none()
                }
                _ => self.decorate(layout, Decoration(number), form, &operands),
            };
        if !fits {
            error!(self, span, "this is no valid use of `{}`", word.spelling());
        }
        Ok(if matches!(word, Words::SPIRV_INSTRUCTION | Words::SPIRV_STORAGE_CLASS) { word } else { Words::LAYOUT })
    }

    /// Adds a decoration to those of a declaration. Says whether the operands suit it.
    fn decorate(&mut self, layout: &mut Layout, kind: Decoration, form: Form, operands: &[Value]) -> bool {
        let lists = &mut self.tree.types.decorations;
        let index = layout.get(Key::Decorations).unwrap_or_else(|| {
            lists.push(Default::default());
            lists.len() as u32 - 1
        });
        layout.set(Key::Decorations, index);
        let word = |&operand: &Value| self.module.consts.word(operand).unwrap_or(operand.to_bits());
        lists[index as usize].push(kind, &operands.iter().map(word).collect::<Vec<_>>());
        // The writer picks the instruction by the grammar.
        kind.info().map_or(form == Form::Literals, |info| takes(info.operands, form, operands))
    }

    /// Reads `(extensions = [...], capabilities = [...], NUMBER, OPERANDS...)`, and declares the requirements.
    fn intrinsic_arguments(&mut self, is_named: bool, form: Form) -> Parsed<Arguments> {
        let mut all = Arguments::default();
        self.module.require_spirv(self.token().span.into(), "the intrinsics of SPIR-V");
        self.expect(Kind::OpenParen)?;
        loop {
            if self.is_at(Kind::Word) && self.ahead(1).kind == Kind::Assign {
                self.named_argument(&mut all, is_named)?;
            } else if all.id.is_none() && !is_named {
                all.id = Some(self.intrinsic_number()?);
            } else {
                self.intrinsic_operand(form, &mut all.operands)?;
            }
            self.check_counts()?;
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::CloseParen).map(|()| all);
            }
        }
    }

    fn named_argument(&mut self, all: &mut Arguments, is_named: bool) -> Parsed<()> {
        let name = self.names[self.token().name].to_owned();
        if !matches!((&*name, is_named), ("extensions" | "capabilities", _) | ("set" | "id", true)) {
            return Err(self.unexpected("`extensions` or `capabilities`"));
        }
        self.at += 2;
        match &*name {
            "set" => all.set = self.intrinsic_text()?,
            "id" => all.id = Some(self.intrinsic_number()?),
            _ => {
                self.expect(Kind::OpenBracket)?;
                loop {
                    if name == "extensions" {
                        let extension = self.intrinsic_text()?;
                        self.module.require_extension(&extension);
                    } else {
                        let capability = Capability(self.intrinsic_number()?);
                        self.module.require(capability);
                    }
                    self.check_counts()?;
                    if !self.eat(Kind::Comma) {
                        break self.expect(Kind::CloseBracket)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn check_counts(&mut self) -> Parsed<()> {
        if self.tree.modes.len().max(self.module.capabilities.len()).max(self.module.extensions.len()) > MAX_OPERANDS {
            error!(self, self.token().span, "a stage has at most {MAX_OPERANDS} modes, capabilities and extensions");
            return Err(super::Stop);
        }
        Ok(())
    }

    fn intrinsic_text(&mut self) -> Parsed<String> {
        if !self.is_at(Kind::Text) || crate::source::is_garbled(&self.names[self.token().name]) {
            return Err(self.unexpected("text in quotes"));
        }
        let token = self.advance();
        Ok(super::literal::text(&self.names[token.name]))
    }

    fn intrinsic_number(&mut self) -> Parsed<u32> {
        let number = self.assignment()?;
        self.natural(number, "the number of an intrinsic").ok_or(super::Stop)
    }

    fn intrinsic_operand(&mut self, form: Form, operands: &mut Args) -> Parsed<()> {
        let start = self.token().span;
        let is_marked = self.is_at(Kind::Word) && &self.names[self.token().name] == "spirv_id";
        self.at += usize::from(is_marked);
        if form == Form::Strings || form == Form::Literals && self.is_at(Kind::Text) {
            let mut bytes = self.intrinsic_text()?.into_bytes();
            bytes.extend([0; 4]);
            operands
                .extend(bytes.as_chunks().0.iter().map(|&word| self.module.consts.literal(u32::from_le_bytes(word))));
        } else if form == Form::Literals && self.is_at_type() {
            let ty = self.type_specifier()?;
            operands.push(self.types.plain(self.module, &self.tree.types, self.names, ty).into());
        } else {
            let operand = self.assignment()?;
            let value = match form == Form::Ids || is_marked {
                true => self.tree[operand].constant().filter(|value| value.is_const()),
                false => self.literal_word(operand),
            };
            if value.is_none() && !self.is_poisoned(&[operand]) {
                error!(
                    self,
                    self.since(start),
                    "this operand must be a constant, and as a literal have at most 32 bits"
                );
            }
            operands.push(value.ok_or(super::Stop)?);
        }
        if operands.len() > MAX_OPERANDS {
            error!(self, start, "an intrinsic has at most {MAX_OPERANDS} words of operands");
            return Err(super::Stop);
        }
        Ok(())
    }

    /// The literal operand for a known scalar that fits a word.
    fn literal_word(&mut self, expr: ExprId) -> Option<Value> {
        let scalar = self.tree[expr].ty.id().scalar().filter(|scalar| scalar.bits() <= 32)?;
        let bits = self.module.consts.bits(self.tree[expr].constant()?)?;
        Some(self.module.consts.literal(if scalar.is_signed() { scalar.sign_extend(bits) as u32 } else { bits as u32 }))
    }

    /// `spirv_type(id = NUMBER, OPERANDS...)`
    #[cold]
    pub(super) fn intrinsic_type(&mut self) -> Parsed<Ty> {
        if !EXTRAS {
            return Ok(Ty::Error);
        }
        let start = self.take_word().span;
        let Arguments { set, id, mut operands } = self.intrinsic_arguments(true, Form::Literals)?;
        let opcode = id.filter(|&id| id <= MAX_NUMBER && set.is_empty());
        let op = match opcode.map(|opcode| (opcode, Op::from_opcode(opcode as u16))) {
            Some((_, Some(op))) if let Some(own) = own_type(op, &operands) => return Ok(own),
            Some((_, Some(op))) if op.declares_type() && verify::fits_grammar(op.operands(), &operands) => op,
            Some((opcode, None)) => {
                operands.insert(0, lit(opcode));
                Op::ExtInst
            }
            _ => {
                error!(self, self.since(start), "this is no valid use of `spirv_type`");
                return Ok(Ty::Error);
            }
        };
        Ok(Ty::Opaque(foreign_type(self.module, op, &operands)))
    }

    /// Checks what the intrinsic qualifiers say of a function, whose body or `;` comes next.
    #[cold]
    pub(super) fn check_intrinsic_header(&mut self, header: &Declarator, params: &[Variable]) {
        if !EXTRAS {
            return;
        }
        if !header.qualifiers.has(Words::SPIRV_INSTRUCTION) {
            if params.iter().any(|param| param.qualifiers.has(Words::SPIRV_LITERAL)) {
                error!(self, header.span, "only a `spirv_instruction` can have a `spirv_literal` parameter");
            }
        } else if self.is_at(Kind::OpenBrace) || &self.names[header.name] == "main" {
            error!(self, header.span, "a `spirv_instruction` has no body");
        }
    }

    /// A call of a function that stands for an instruction.
    #[cold]
    pub fn call_instruction(&mut self, id: FunctionId, args: &[ExprId], span: Span) -> ExprId {
        static INSTRUCTION: Builtin = Builtin::code(emit).impure();
        let index = self.tree[id].qualifiers.layout.get(Key::Instruction);
        let Some((set, number)) = index.map(|index| self.tree.instructions[index as usize]) else {
            return self.poison(span);
        };
        let head = [set.into(), self.module.consts.literal(number)];
        let mut operands = head.map(|value| self.constant(value, Ty::Void, span)).to_vec();
        for (param, &arg) in self.tree[id].params().zip(args) {
            let words = self.tree[param].qualifiers.words;
            let passing = match self.passing(param) {
                Passing::Address => Passing::Value,
                passing => passing,
            };
            let mut operand = self.argument(arg, self.tree[param].ty, passing);
            if words.contains(Words::SPIRV_LITERAL) {
                let word = self.literal_word(operand);
                if word.is_none() && !self.is_poisoned(&[operand]) {
                    error!(self, self.tree[arg].span, "a `spirv_literal` must be a known scalar of at most 32 bits");
                }
                operand = self.constant(word.unwrap_or(lit(0)), Ty::Void, span);
            }
            operands.push(operand);
        }
        let call = self.call_code(&INSTRUCTION, self.tree[id].result, &operands, span);
        self.tree[call].precision = self.tree[id].qualifiers.precision;
        call
    }
}

/// Whether a mode or decoration that the grammar knows takes these operands.
fn takes(signature: &[Operand], form: Form, operands: &[Value]) -> bool {
    let has_own_form = match signature {
        [Operand::Text] => form == Form::Strings && !operands.is_empty(),
        [Operand::Id | Operand::Ids, ..] => form == Form::Ids,
        _ => form == Form::Literals,
    };
    has_own_form && verify::fits_grammar(signature, operands)
}

/// The language's own type for an instruction. SPIR-V allows each of these one declaration.
fn own_type(op: Op, operands: &[Value]) -> Option<Ty> {
    let word = |index: usize| operands.get(index)?.as_literal();
    let part = || match operands[0].kind() {
        ValueKind::Type(part) => Some(part),
        _ => None,
    };
    let count = || word(1).filter(|count| (2..=4).contains(count));
    Some(Ty::of(match (op, operands.len()) {
        (Op::TypeVoid, 0) => return Some(Ty::Void),
        (Op::TypeSampler, 0) => return Some(Ty::Sampler),
        (Op::TypeBool, 0) => TypeId::BOOL,
        (Op::TypeInt, 2) => Scalar::int(word(0)?, word(1)? != 0)?.ty(),
        (Op::TypeFloat, 1) => Scalar::float(word(0)?)?.ty(),
        (Op::TypeFloat, 2) => {
            let is_it = |each: &Scalar| {
                each.encoding().is_some_and(|it| (Some(each.bits()), Some(it.number)) == (word(0), word(1)))
            };
            Scalar::ALL.into_iter().find(is_it)?.ty()
        }
        (Op::TypeVector, 2) => part().filter(|part| part.is_scalar())?.with_lanes(count()?),
        (Op::TypeMatrix, 2) => {
            let column = part().filter(|part| part.is_vector() && part.is_float())?;
            column.scalar()?.matrix(count()?, column.lanes())
        }
        _ => return None,
    }))
}

/// The operands are the set, the number in it, and then the instruction's own.
fn emit(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let (head, operands) = call.args.split_at(2);
    let number = b.module.consts.word(head[1]).unwrap_or(0);
    let known = match head[0].kind() {
        ValueKind::String(Symbol::NONE) => Op::from_opcode(number as u16),
        // The verifier says of `IMix` that the set has no such instruction.
        ValueKind::String(set) if &b.module[set] == "GLSL.std.450" => Op::from_glsl(number).or(Some(Op::IMix)),
        _ => None,
    };
    if let Some(op) = known.filter(|_| !b.is_dead()) {
        let is_flow =
            op.is_structure() && !op.is_abort() || matches!(op, Op::FunctionCall | Op::Variable | Op::ExtInst);
        let verdict = match op {
            _ if is_flow => Err("it would break the structure of the code"),
            _ if (op.defines() == Defines::Typed) == (call.result == TypeId::VOID) => {
                Err("its result is not that of the grammar")
            }
            _ => verify::instruction(b.module, b.body(), op, call.result, operands),
        };
        match verdict {
            Err(why) => {
                _ = b
                    .module
                    .unfit_for_spirv
                    .get_or_insert(Error::new(b.span, format_args!("this is no valid {op}: {why}")))
            }
            Ok(()) if op.is_abort() => b.terminate(op, operands),
            // The writer puts this one in the block of each use, as SPIR-V demands.
            Ok(()) if op == Op::SampledImage => return b.emit(op, call.result, operands),
            Ok(()) => {}
        }
    }
    b.emit(Op::ExtInst, call.result, call.args)
}
