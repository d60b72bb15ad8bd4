//! Instructions as they stand in the binary.

use hachure_ir::{Error, Op, Result, Span, Strings, Symbol, ensure};

/// One instruction's words.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a> {
    pub op: Op,
    /// Its word offset.
    pub at: u32,
    /// The words after the first.
    pub words: &'a [u32],
}

impl<'a> Raw<'a> {
    /// The instruction that starts at a word offset inside the module.
    #[inline(always)]
    pub fn at(module: &'a [u32], at: u32) -> Result<Raw<'a>> {
        let head = module[at as usize];
        let words = module.get(at as usize + 1..at as usize + (head >> 16) as usize);
        match (Op::from_opcode(head as u16), words) {
            (Some(op), Some(words)) => Ok(Raw { op, at, words }),
            _ => Err(undecodable(module, at)),
        }
    }

    #[inline]
    pub fn span(&self) -> Span {
        Span(self.at)
    }

    /// The offset of the next instruction.
    #[inline]
    pub fn end(&self) -> u32 {
        self.at + 1 + self.words.len() as u32
    }

    /// The first `N` words, and the rest.
    #[inline]
    pub fn split<const N: usize>(&self) -> Result<([u32; N], &'a [u32])> {
        self.words.split_first_chunk().map(|(first, rest)| (*first, rest)).ok_or_else(|| self.too_short())
    }

    /// All words, which must number `N`.
    #[inline]
    pub fn exactly<const N: usize>(&self) -> Result<[u32; N]> {
        let (words, rest) = self.split()?;
        if rest.is_empty() { Ok(words) } else { Err(self.too_long()) }
    }

    #[cold]
    pub fn too_short(&self) -> Error {
        Error::new(self.span(), format_args!("{} has too few operands", self.op))
    }

    #[cold]
    pub fn too_long(&self) -> Error {
        Error::new(self.span(), format_args!("{} has too many operands", self.op))
    }

    /// The number of words in the string that starts `words`.
    #[inline]
    pub fn string_len(&self, words: &[u32]) -> Result<usize> {
        let last = words.iter().position(|word| word >> 24 == 0);
        ensure!(last.is_some(), self.span(), "a string in {} has no end", self.op);
        Ok(last.map_or(0, |last| last + 1))
    }

    /// Stores the string that starts `words`, and gives the words after it.
    pub fn string(&self, words: &'a [u32], strings: &mut Strings) -> Result<(Symbol, &'a [u32])> {
        let (text, rest) = words.split_at(self.string_len(words)?);
        let swapped: Vec<u32>;
        let bytes: &[u8] = if cfg!(target_endian = "little") {
            bytemuck::cast_slice(text)
        } else {
            swapped = text.iter().map(|word| word.to_le()).collect();
            bytemuck::cast_slice(&swapped)
        };
        // Taking 1 from each byte borrows first at a zero.
        let zeros = |word: u32| word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080;
        let last = text.iter().position(|&word| zeros(word) != 0).unwrap_or(0);
        let bytes = &bytes[..4 * last + zeros(text[last]).trailing_zeros() as usize / 8];
        let symbol = match str::from_utf8(bytes) {
            Ok(text) => strings.add(text),
            Err(_) => strings.add(&String::from_utf8_lossy(bytes)),
        };
        Ok((symbol, rest))
    }
}

#[cold]
fn undecodable(module: &[u32], at: u32) -> Error {
    let (count, opcode) = (module[at as usize] >> 16, module[at as usize] as u16);
    let left = module.len() - at as usize;
    let message = match Op::from_opcode(opcode) {
        _ if count == 0 => "an instruction has a word count of 0".to_owned(),
        Some(op) => format!("the module is truncated: {op} needs {count} words, and {left} are left"),
        None => format!("opcode {opcode} is not an instruction of shaders that this version knows"),
    };
    Error::new(Span(at), message)
}
