//! Reads `.cube` files, as Adobe specifies them and as DaVinci Resolve writes them.

use super::lut::{Kind, Lut, Table};
use crate::error::{Error, Result, ensure};

/// The greatest magnitude of a number.
const MAX_NUMBER: f64 = 1e9;
/// The narrowest domain.
const MIN_DOMAIN: f64 = 1e-9;

const KINDS: [Kind; 2] = [Kind::Curves, Kind::Cube];

impl Kind {
    fn max_size(self) -> u32 {
        if self == Kind::Curves { 65536 } else { 256 }
    }

    fn rows(self, size: u32) -> usize {
        (size as usize).pow(if self == Kind::Curves { 1 } else { 3 })
    }
}

/// What a line says, with the number of that line.
type Stated<T> = Option<(T, usize)>;

/// What has been read so far. The pairs are for the curves and for the cube.
#[derive(Default)]
struct Reader {
    sizes: [Stated<u32>; 2],
    ranges: [Stated<[f64; 2]>; 2],
    domain_min: Stated<[f64; 3]>,
    domain_max: Stated<[f64; 3]>,
    rows: Vec<[f32; 4]>,
    /// The last line that says anything.
    line: usize,
}

impl Lut {
    /// The longest `.cube` file, in bytes.
    pub const MAX_FILE_BYTES: usize = 512 << 20;

    /// Reads a `.cube` file, which is UTF-8, or UTF-16 with a byte-order mark. An error names the line at fault.
    ///
    /// ```
    /// # use hachure_pixel::Lut;
    /// let negative = Lut::from_cube(b"LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")?;
    /// # Ok::<(), hachure_pixel::Error>(())
    /// ```
    pub fn from_cube(file: &[u8]) -> Result<Lut> {
        ensure!(file.len() <= Lut::MAX_FILE_BYTES, "it is over the limit of {} MB", Lut::MAX_FILE_BYTES >> 20);
        let (text, ..) = encoding_rs::UTF_8.decode(file);
        let text = text.trim_end_matches(['\0', '\x1a']);
        ensure!(
            !text.contains('\0'),
            "it has zero bytes, as UTF-32 or UTF-16 without a byte-order mark does; save it as UTF-8"
        );
        let mut reader = Reader::default();
        let lines = text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'));
        for (number, line) in (1..).zip(lines) {
            let line = line.split('#').next().unwrap_or_default().trim_start_matches('\u{feff}').trim();
            if !line.is_empty() {
                reader.line = number;
                reader.read(line).map_err(|cause| at_line(number, cause))?;
            }
        }
        reader.finish()
    }
}

fn at_line(line: usize, cause: impl std::fmt::Display) -> Error {
    Error::new(format_args!("line {line}: {cause}"))
}

/// As much of a word as a message should show.
fn shown(word: &str) -> String {
    word.chars().take(40).flat_map(char::escape_debug).collect()
}

fn number(word: &str) -> Result<f64> {
    let Ok(number) = word.parse::<f64>() else {
        let help = if word.contains([',', ';']) { "; write decimal points, and spaces between numbers" } else { "" };
        return Err(Error::new(format_args!("`{}` is not a number{help}", shown(word))));
    };
    ensure!(number.abs() <= MAX_NUMBER, "`{}` is not a number from -{MAX_NUMBER:e} to {MAX_NUMBER:e}", shown(word));
    Ok(number)
}

fn numbers<const N: usize>(text: &str) -> Result<[f64; N]> {
    let (mut numbers, mut count) = ([0.0; N], 0);
    for word in text.split_whitespace() {
        numbers[count.min(N - 1)] = number(word)?;
        count += 1;
    }
    ensure!(count == N, "expected {N} number{}, but found {count}", if N == 1 { "" } else { "s" });
    Ok(numbers)
}

fn size(kind: Kind, text: &str) -> Result<u32> {
    let ([size], max) = (numbers(text)?, kind.max_size());
    ensure!(size.fract() == 0.0 && (2.0..=max.into()).contains(&size), "the size must be from 2 to {max}, not {size}");
    Ok(size as u32)
}

/// Notes what a line says, unless an earlier one contradicts it.
fn state<T: PartialEq>(stated: &mut Stated<T>, value: T, line: usize) -> Result<()> {
    if let Some((former, earlier)) = stated {
        ensure!(*former == value, "it contradicts line {earlier}");
    }
    *stated = Some((value, line));
    Ok(())
}

impl Reader {
    fn read(&mut self, text: &str) -> Result<()> {
        let ((word, rest), line) = (text.split_once(char::is_whitespace).unwrap_or((text, "")), self.line);
        if !word.starts_with(char::is_alphabetic) || word.parse::<f64>().is_ok() {
            return self.read_row(text);
        }
        let ([curves_size, cube_size], [curves_range, cube_range]) = (&mut self.sizes, &mut self.ranges);
        match &*word.to_ascii_uppercase() {
            "LUT_1D_SIZE" => state(curves_size, size(Kind::Curves, rest)?, line),
            "LUT_3D_SIZE" => state(cube_size, size(Kind::Cube, rest)?, line),
            "LUT_1D_INPUT_RANGE" => state(curves_range, numbers(rest)?, line),
            "LUT_3D_INPUT_RANGE" => state(cube_range, numbers(rest)?, line),
            "DOMAIN_MIN" => state(&mut self.domain_min, numbers(rest)?, line),
            "DOMAIN_MAX" => state(&mut self.domain_max, numbers(rest)?, line),
            "LUT_IN_VIDEO_RANGE" | "LUT_OUT_VIDEO_RANGE" => {
                Err(Error::new(format_args!("{word} is not supported; export the table for the full range")))
            }
            keyword if keyword.starts_with("TITLE") => Ok(()),
            _ => Err(Error::new(format_args!("`{}` is neither a number nor a keyword of .cube files", shown(word)))),
        }
    }

    fn read_row(&mut self, text: &str) -> Result<()> {
        let ([red, green, blue], expected) = (numbers(text)?.map(|number| number as f32), self.expected_rows());
        ensure!(expected > 0, "a row comes before LUT_1D_SIZE or LUT_3D_SIZE");
        ensure!(self.rows.len() < expected, "there are more rows than the {expected} that the size calls for");
        self.rows.push([red, green, blue, 0.0]);
        Ok(())
    }

    fn tables(&self) -> impl Iterator<Item = (Kind, u32)> + use<> {
        KINDS.into_iter().zip(self.sizes).filter_map(|(kind, size)| Some((kind, size?.0)))
    }

    fn expected_rows(&self) -> usize {
        self.tables().map(|(kind, size)| kind.rows(size)).sum()
    }

    /// `DOMAIN_MIN` and `DOMAIN_MAX` are those of the first table.
    fn domain(&self, kind: Kind, is_first: bool) -> Result<[[f64; 2]; 3]> {
        let range = self.ranges[kind as usize];
        let mut ends = [0, 1].map(|end| range.map(|(range, line)| ([range[end]; 3], line)));
        for (end, stated) in ends.iter_mut().zip([self.domain_min, self.domain_max]).filter(|_| is_first) {
            if let Some((values, line)) = stated {
                state(end, values, line).map_err(|cause| at_line(line, cause))?;
            }
        }
        let ((min, first), (max, second)) = (ends[0].unwrap_or(([0.0; 3], 0)), ends[1].unwrap_or(([1.0; 3], 0)));
        match min.iter().zip(max).find(|&(min, max)| max - min < MIN_DOMAIN) {
            Some((min, max)) => Err(at_line(first.max(second), format_args!("the domain {min} to {max} is empty"))),
            None => Ok(std::array::from_fn(|channel| [min[channel], max[channel]])),
        }
    }

    fn finish(mut self) -> Result<Lut> {
        let (found, expected) = (self.rows.len(), self.expected_rows());
        ensure!(expected > 0, "it has neither LUT_1D_SIZE nor LUT_3D_SIZE");
        ensure!(found == expected, "line {}: the file ends after {found} of {expected} rows", self.line);
        for (range, size) in self.ranges.into_iter().zip(self.sizes) {
            if let (Some((_, line)), None) = (range, size) {
                return Err(at_line(line, "the file has no table of that kind"));
            }
        }
        let mut tables = Vec::new();
        for (kind, size) in self.tables() {
            let (domain, rest) = (self.domain(kind, tables.is_empty())?, self.rows.split_off(kind.rows(size)));
            let entries = std::mem::replace(&mut self.rows, rest);
            let numbers = || entries.as_flattened().iter().copied();
            let bounds = (numbers().fold(0.0, f32::min).into(), numbers().fold(0.0, f32::max).into());
            tables.push(Table { kind, size, domain, entries, bounds });
        }
        Ok(Lut(tables.into()))
    }
}
