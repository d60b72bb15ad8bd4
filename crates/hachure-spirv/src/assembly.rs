//! SPIR-V as text, in the syntax that spirv-as reads. A value that the tables lack is written as a raw word, after `!`.

use crate::HEADER_WORDS;
use crate::spellings::{CORE, Piece, Spellings, string_bytes};
use hachure_ir::{Op, Result, Scalar, Span, arith, bail};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Write;

/// The column at which the names of instructions start.
const INDENT: usize = 15;
/// The names of nested types would otherwise grow with their depth.
const MAX_NAME_LEN: usize = 80;

/// How the literals of a numeric type are written.
#[derive(Clone, Copy)]
enum Number {
    Int { bits: u32, is_signed: bool },
    Float(Scalar),
}

struct Printer {
    spellings: Spellings,
    names: FxHashMap<u32, String>,
    taken: FxHashSet<String>,
    /// For each numeric type, and each value of one.
    numbers: FxHashMap<u32, Number>,
    sets: FxHashMap<u32, String>,
}

/// The text of a module that the writer has made.
pub fn disassemble(module: &[u32]) -> Result<String> {
    let Some((&[_, version, generator, bound, schema], code)) = module.split_first_chunk::<HEADER_WORDS>() else {
        bail!(Span::NONE, "the module has no header");
    };
    let [_, major, minor, _] = version.to_be_bytes();
    let mut out = format!(
        "; SPIR-V\n; Version: {major}.{minor}\n; Generator: {generator}\n; Bound: {bound}\n; Schema: {schema}\n"
    );
    let (names, taken, numbers, sets) = Default::default();
    let mut printer = Printer { spellings: Spellings::new(), names, taken, numbers, sets };
    let instructions = instructions(code)?;
    instructions.iter().for_each(|&(op, words)| printer.study(op, words));
    instructions.iter().for_each(|&(op, words)| printer.print(op, words, &mut out));
    Ok(out)
}

fn instructions(mut code: &[u32]) -> Result<Vec<(Op, &[u32])>> {
    let mut all = Vec::new();
    while let Some((&head, words)) =
        code.first().and_then(|head| code.split_off(..(head >> 16) as usize)?.split_first())
    {
        // GLSL's intrinsics can name any opcode, and then nothing tells which of its words are ids.
        let Some(op) = Op::from_opcode(head as u16) else {
            bail!(Span::NONE, "opcode {} is unknown, so it cannot be written as assembly", head as u16);
        };
        all.push((op, words));
    }
    Ok(all)
}

fn string(words: &[u32]) -> String {
    String::from_utf8_lossy(&Vec::from_iter(string_bytes(words))).into_owned()
}

impl Printer {
    /// Learns what later text depends on: names, numeric types and instruction sets.
    fn study(&mut self, op: Op, words: &[u32]) {
        match (op, words) {
            (Op::ExtInstImport, [id, name @ ..]) => _ = self.sets.insert(*id, string(name)),
            (Op::TypeInt, &[id, bits, sign]) => _ = self.numbers.insert(id, Number::Int { bits, is_signed: sign != 0 }),
            (Op::TypeFloat, &[id, bits @ (16 | 32 | 64)]) => {
                let scalar = [Scalar::F16, Scalar::F32, Scalar::F64][bits.ilog2() as usize - 4];
                self.numbers.insert(id, Number::Float(scalar));
            }
            (_, [ty, id, ..]) if op.defines() == hachure_ir::grammar::Defines::Typed => {
                self.numbers.extend(self.numbers.get(ty).map(|&number| (*id, number)));
            }
            _ => {}
        }
        if let Some((id, wish)) = self.wished_name(op, words).filter(|(id, _)| !self.names.contains_key(id)) {
            let plain = |each: char| if each.is_ascii_alphanumeric() { each } else { '_' };
            let mut name: String = wish.chars().take(MAX_NAME_LEN).map(plain).collect();
            // A name of digits could be another id's number.
            if name.bytes().all(|byte| byte.is_ascii_digit()) {
                name.insert(0, '_');
            }
            while !self.taken.insert(name.clone()) {
                _ = write!(name, "_{id}");
            }
            self.names.insert(id, name);
        }
    }

    fn wished_name(&self, op: Op, words: &[u32]) -> Option<(u32, String)> {
        Some(match (op, words) {
            (Op::Name, [id, name @ ..]) => (*id, string(name)),
            (Op::TypeVoid, &[id]) => (id, "void".to_owned()),
            (Op::TypeBool, &[id]) => (id, "bool".to_owned()),
            (Op::TypeInt, &[id, bits, sign]) => {
                let name = ["char", "short", "int", "long"].get((bits.checked_ilog2()? as usize).checked_sub(3)?)?;
                (id, format!("{}{name}", if sign == 0 { "u" } else { "" }))
            }
            (Op::TypeFloat, &[id, bits @ (16 | 32 | 64)]) => {
                (id, ["half", "float", "double"][bits.ilog2() as usize - 4].to_owned())
            }
            (Op::TypeVector, &[id, part, count]) => (id, format!("v{count}{}", self.name(part))),
            (Op::TypeMatrix, &[id, part, count]) => (id, format!("mat{count}{}", self.name(part))),
            (Op::TypeArray, &[id, part, len]) => (id, format!("_arr_{}_{}", self.name(part), self.name(len))),
            (Op::TypeRuntimeArray, &[id, part]) => (id, format!("_runtimearr_{}", self.name(part))),
            (Op::TypePointer, &[id, class, pointee]) => {
                (id, format!("_ptr_{}_{}", self.spellings.get("StorageClass", class)?.0, self.name(pointee)))
            }
            (Op::ConstantTrue, &[_, id]) => (id, "true".to_owned()),
            (Op::ConstantFalse, &[_, id]) => (id, "false".to_owned()),
            (Op::Constant, [ty, id, value @ ..]) => {
                (*id, format!("{}_{}", self.name(*ty), self.literal(*ty, value)?.replace('-', "n")))
            }
            _ => return None,
        })
    }

    fn name(&self, id: u32) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| id.to_string())
    }

    /// A number of the type that `id` is or has, unless only its raw words can spell it exactly.
    fn literal(&self, id: u32, words: &[u32]) -> Option<String> {
        let bits = words.iter().rev().fold(0, |bits: u64, &word| bits << 32 | u64::from(word));
        match *self.numbers.get(&id)? {
            Number::Int { is_signed: true, .. } if words.len() == 1 => Some((bits as i32).to_string()),
            Number::Int { is_signed: true, .. } => Some((bits as i64).to_string()),
            Number::Int { .. } => Some(bits.to_string()),
            Number::Float(scalar) => {
                let value = arith::to_f64(scalar, bits);
                let (text, is_normal) = match scalar {
                    Scalar::F64 => (format!("{value:?}"), value.is_normal()),
                    _ => (format!("{:?}", value as f32), (value as f32).is_normal()),
                };
                (is_normal || value == 0.0).then(|| text.trim_end_matches(".0").to_owned())
            }
        }
    }

    fn print(&self, op: Op, mut words: &[u32], out: &mut String) {
        let (name, kinds) = self.spellings.get(CORE, op.opcode().into()).unwrap_or_default();
        let (all, mut line, mut result) = (words, String::new(), String::new());
        self.print_operands(kinds, &mut words, &mut line, &mut result);
        match (op, all) {
            (Op::Constant | Op::SpecConstant, [ty, ..]) => {
                self.print_literal(*ty, std::mem::take(&mut words), &mut line)
            }
            (Op::Switch, [selector, ..]) => {
                let len = if matches!(self.numbers.get(selector), Some(Number::Int { bits: 64, .. })) { 2 } else { 1 };
                while let Some(value) = words.split_off(..len) {
                    self.print_literal(*selector, value, &mut line);
                    self.print_operands("id", &mut words, &mut line, &mut result);
                }
            }
            (Op::SpecConstantOp, [_, _, opcode, ..]) => {
                if let Some((name, kinds)) = self.spellings.get(CORE, *opcode) {
                    _ = write!(line, " {}", &name[2..]);
                    words = &words[1..];
                    self.print_operands(kinds.trim_start_matches("type result"), &mut words, &mut line, &mut result);
                }
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [_, _, set, number, ..]) => {
                let row = self.sets.get(set).and_then(|set| self.spellings.get(set, *number));
                _ = write!(line, " {}", row.map_or(number.to_string(), |(name, _)| name.to_owned()));
                words = &words[1..];
                self.print_operands(row.map_or("id*", |(_, kinds)| kinds), &mut words, &mut line, &mut result);
            }
            _ => {}
        }
        words.iter().for_each(|word| _ = write!(line, " !{word}"));
        _ = writeln!(out, "{result:>INDENT$}{name}{line}");
    }

    fn print_literal(&self, id: u32, words: &[u32], line: &mut String) {
        match self.literal(id, words) {
            Some(text) => _ = write!(line, " {text}"),
            None => words.iter().for_each(|word| _ = write!(line, " !{word:#x}")),
        }
    }

    fn print_operands(&self, kinds: &str, words: &mut &[u32], line: &mut String, result: &mut String) {
        self.spellings.walk(kinds, words, &mut |piece| {
            _ = match piece {
                Piece::Result(id) => write!(result, "%{} = ", self.name(id)),
                Piece::Type(id) | Piece::Id(id) => write!(line, " %{}", self.name(id)),
                Piece::Int(word) => write!(line, " {word}"),
                Piece::Float(word) if f32::from_bits(word).is_normal() => write!(line, " {:?}", f32::from_bits(word)),
                Piece::Float(word) | Piece::Named(word, []) => write!(line, " !{word}"),
                Piece::Named(_, names) => write!(line, " {}", names.join("|")),
                Piece::Text(words) => write!(line, " \"{}\"", string(words).replace('\\', r"\\").replace('"', "\\\"")),
            }
        });
    }
}
