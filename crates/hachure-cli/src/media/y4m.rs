//! The headers of a YUV4MPEG2 stream and of its frames.

use super::video::{Ratio, Video};
use hachure::pixel::{Conversion, Format, Frame, Matrix, Model, Primaries, Range, Siting, Size, Transfer};
use std::io::{self, BufRead, Read};

const SIGNATURE: &str = "YUV4MPEG2";
const BYTE_ORDER_MARK: char = '\u{feff}';
/// How much of a stream [`is_start`] needs.
pub const START_LEN: usize = BYTE_ORDER_MARK.len_utf8() + SIGNATURE.len() + 1;
/// The longest header.
const MAX_LINE: u64 = 4096;
/// The longest that FFmpeg 5.1 reads, with its line break.
const MAX_PORTABLE_LINE: usize = 96;

/// Our own fields, for what Y4M cannot say. Other programs skip them. They are terse, to keep the header portable.
const MATRIX_FIELDS: &[(&str, Matrix)] =
    &[("XMATRIX=601", Matrix::Bt601), ("XMATRIX=709", Matrix::Bt709), ("XMATRIX=2020", Matrix::Bt2020)];
const SITING_FIELDS: &[(&str, Siting)] = &[("XSITING=C", Siting::Center), ("XSITING=TL", Siting::TopLeft)];
/// The numbers of the primaries and the transfer in ITU-T H.273 follow, with a comma between them.
const COLOUR_FIELD: &str = "XCICP=";

/// The colour spaces of 8 bits.
const SPACES: &[(&str, &str, Siting)] = &[
    ("420jpeg", "yuv420p", Siting::Center),
    ("420", "yuv420p", Siting::Center),
    ("420mpeg2", "yuv420p", Siting::Left),
    ("420paldv", "yuv420p", Siting::TopLeft),
    ("411", "yuv411p", Siting::Left),
    ("422", "yuv422p", Siting::Left),
    ("444", "yuv444p", Siting::Left),
    ("444alpha", "yuva444p", Siting::Left),
    ("mono", "gray", Siting::Left),
];

/// The deeper ones, by how their tags and the names of their formats start, with the depths that are written. FFmpeg
/// takes any other for 8 bits, without a warning.
const DEEP_SPACES: &[(&str, &str, &[u8])] = &[
    ("420p", "yuv420p", &[9, 10, 12, 14, 16]),
    ("422p", "yuv422p", &[9, 10, 12, 14, 16]),
    ("444p", "yuv444p", &[9, 10, 12, 14, 16]),
    ("mono", "gray", &[9, 10, 12, 16]),
];

/// Whether a stream that starts with these bytes is Y4M.
pub fn is_start(bytes: &[u8]) -> bool {
    starts_with_word(&String::from_utf8_lossy(bytes), SIGNATURE)
}

/// Reads what goes before each frame.
pub fn read_frame_header(reader: &mut dyn BufRead) -> io::Result<()> {
    let is_frame = starts_with_word(&read_line(reader)?, "FRAME");
    if is_frame { Ok(()) } else { Err(io::Error::other("it does not start with FRAME")) }
}

fn starts_with_word(line: &str, word: &str) -> bool {
    let rest = line.trim_start_matches(BYTE_ORDER_MARK).strip_prefix(word);
    rest.is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_whitespace()))
}

fn read_line(reader: &mut dyn BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    reader.take(MAX_LINE).read_until(b'\n', &mut line)?;
    if line.last() != Some(&b'\n') {
        return Err(io::Error::other(format!("a header is cut short, or longer than {MAX_LINE} bytes")));
    }
    Ok(String::from_utf8_lossy(&line).into_owned())
}

fn space(tag: &str) -> Option<(Format, Siting)> {
    if let Some(&(_, name, siting)) = SPACES.iter().find(|space| space.0 == tag) {
        return Some((name.parse().ok()?, siting));
    }
    let (stem, depth) = DEEP_SPACES.iter().find_map(|space| Some((space.1, tag.strip_prefix(space.0)?)))?;
    Some((format!("{stem}{}le", depth.parse::<u8>().ok()?).parse().ok()?, Siting::Left))
}

/// The number that a text starts with.
fn leading_number(text: &str) -> Option<u32> {
    text.strip_prefix('+').unwrap_or(text).split(|next: char| !next.is_ascii_digit()).next()?.parse().ok()
}

/// A header's ratio. FFmpeg takes any that is not of two positive numbers as unknown.
fn ratio_in(text: &str) -> Ratio {
    let terms =
        text.split_once(':').and_then(|(above, below)| Some(Ratio(above.parse().ok()?, leading_number(below)?)));
    text.parse().ok().or(terms).filter(|&Ratio(above, below)| above > 0 && below > 0).unwrap_or(Ratio::UNKNOWN)
}

/// The colour space that a field's value starts with, since FFmpeg ignores the rest. An unknown depth is no such rest.
fn leading_space(text: &str) -> Option<(Format, Siting)> {
    let text = text.strip_suffix("p8").unwrap_or(text);
    let mut ends = (1..=text.len().min("420paldv".len())).rev().filter(|&end| text.is_char_boundary(end));
    let (found, rest) = ends.find_map(|end| Some((space(&text[..end])?, &text[end..])))?;
    // Big-endian words would be misread.
    (!rest.contains(|next: char| next.is_ascii_digit()) && rest != "be").then_some(found)
}

fn tag(format: Format, siting: Siting) -> Option<String> {
    let name = format.to_string().replace("yuvj", "yuv");
    if let Some(space) = SPACES.iter().find(|space| space.1 == name && (space.2 == siting || !names_siting(format))) {
        return Some(space.0.to_owned());
    }
    DEEP_SPACES.iter().find_map(|&(start, stem, depths)| {
        let depth = name.strip_prefix(stem)?.strip_suffix("le")?.parse().ok()?;
        depths.contains(&depth).then(|| format!("{start}{depth}"))
    })
}

/// Whether a stream can have a pixel format.
pub fn holds(format: Format) -> bool {
    tag(format, Siting::Left).is_some()
}

/// The format itself if a stream can have it, and else the one that loses nothing of it, if there is one.
pub fn format_for(format: Format) -> Format {
    let keeps_all = |other: &Format| {
        let is_gray = [format, *other].map(|it| it.model() == Model::Gray);
        let keeps_chroma = other.chroma_block() == format.chroma_block() || other.chroma_block() == Size::new(1, 1);
        other.depth() >= format.depth()
            && other.has_alpha() == format.has_alpha()
            && keeps_chroma
            && (is_gray[0] || !is_gray[1])
    };
    let all = Format::all().filter(keeps_all).filter(|&other| holds(other) && !other.to_string().starts_with("yuvj"));
    let bytes = |other: &Format| {
        (Frame::new(*other, Size::new(4, 4)).shape().map_or(0, |shape| shape.frame_bytes()), other.depth())
    };
    if holds(format) || format.is_float() { format } else { all.min_by_key(bytes).unwrap_or(format) }
}

/// Whether a format has a tag for each siting.
fn names_siting(format: Format) -> bool {
    format.depth() == 8 && format.chroma_block() == Size::new(2, 2)
}

/// Whether a header would say that a frame's chroma lies elsewhere than it does. `C422` and `C411` mean the left.
pub fn misplaces_chroma(frame: &Frame) -> bool {
    let block = frame.format.chroma_block();
    frame.format.depth() == 8 && block.height == 1 && block.width > 1 && frame.siting == Siting::Center
}

/// What a reader assumes of a frame whose header states no more than its format, its size and that transfer.
fn assumed(frame: &Frame, transfer: Transfer) -> Option<Frame> {
    // A header does not tell `yuvj*` from other YUV.
    let mut plain = Frame::new(space(&tag(frame.format, Siting::Left)?)?.0, frame.size);
    plain.transfer = transfer;
    Some(Conversion::new(plain, plain).resolved().input)
}

/// The field for a frame's matrix, unless a reader would assume that one.
pub fn matrix_field(frame: &Frame) -> Option<&'static str> {
    let is_needed = frame.format.model() == Model::Yuv && frame.matrix != assumed(frame, frame.transfer)?.matrix;
    MATRIX_FIELDS.iter().find(|field| is_needed && field.1 == frame.matrix).map(|field| field.0)
}

/// The field for a frame's primaries and transfer, if it states them and a reader would assume others.
fn colour_field(frame: &Frame) -> Option<String> {
    let (plain, [primaries, transfer]) =
        (assumed(frame, Transfer::Auto)?, [frame.primaries.code()?, frame.transfer.code()?]);
    let is_needed = (frame.primaries, frame.transfer) != (plain.primaries, plain.transfer);
    is_needed.then(|| format!("{COLOUR_FIELD}{primaries},{transfer}"))
}

fn colours_in(field: &str) -> Option<(Primaries, Transfer)> {
    let (primaries, transfer) = field.split_once(',')?;
    Primaries::from_code(primaries.parse().ok()?).zip(Transfer::from_code(transfer.parse().ok()?))
}

/// Whether a siting differs from the left, in a format whose tag names none.
fn needs_siting_field(format: Format, siting: Siting) -> bool {
    let block = format.chroma_block();
    format.depth() > 8 && (block.height > 1 || block.width > 1 && siting == Siting::Center)
}

fn siting_field(&Frame { format, siting, .. }: &Frame) -> Option<&'static str> {
    SITING_FIELDS.iter().find(|field| field.1 == siting && needs_siting_field(format, siting)).map(|field| field.0)
}

impl Video {
    /// Reads the header of a stream that [`is_start`] has recognized.
    pub fn read(reader: &mut dyn BufRead) -> io::Result<Video> {
        Video::parse(&read_line(reader)?).map_err(io::Error::other)
    }

    fn parse(header: &str) -> Result<Video, String> {
        // A filter may append a field to override an earlier one.
        let field = |key: &str| header.split_ascii_whitespace().rev().find_map(|field| field.strip_prefix(key));
        let length = |key, what| match field(key).and_then(leading_number) {
            Some(length @ 1..=Size::MAX) => Ok(length),
            _ => Err(format!("its header has no {what} from 1 to {}", Size::MAX)),
        };
        let (format, siting) = match (field("C"), field("XYSCSS=").map(str::to_ascii_lowercase)) {
            (Some(tag), _) => leading_space(tag).ok_or_else(|| format!("its colour space `C{tag}` is unknown"))?,
            (None, older) => older.and_then(|tag| leading_space(&tag)).or(space("420jpeg")).expect("a known tag"),
        };
        let mut frame = Frame::new(format, Size::new(length("W", "width")?, length("H", "height")?));
        let fields = || header.split_ascii_whitespace().rev();
        let own_matrix = tagged(MATRIX_FIELDS, fields()).filter(|_| format.model() == Model::Yuv);
        frame.matrix = own_matrix.unwrap_or(frame.matrix);
        let own_siting = tagged(SITING_FIELDS, fields()).filter(|&siting| needs_siting_field(format, siting));
        frame.siting = own_siting.unwrap_or(siting);
        frame.range = match field("XCOLORRANGE=") {
            Some(range) if range.starts_with("FULL") => Range::Full,
            Some(range) if range.starts_with("LIMITED") => Range::Limited,
            _ => frame.range,
        };
        if let Some(codes) = field(COLOUR_FIELD) {
            let refusal = || format!("its colours `{COLOUR_FIELD}{codes}` are unknown");
            (frame.primaries, frame.transfer) = colours_in(codes).ok_or_else(refusal)?;
        }
        let plain = Video::new(frame);
        let scan = match field("I") {
            Some(scan) if scan.starts_with('t') => 't',
            Some(scan) if scan.starts_with('b') => 'b',
            Some(scan) if scan.starts_with(['p', '?']) => plain.scan,
            None => plain.scan,
            Some(other) => return Err(format!("its interlacing `I{other}` is not supported")),
        };
        let [rate, aspect] =
            [("F", plain.rate), ("A", plain.aspect)].map(|(key, usual)| field(key).map_or(usual, ratio_in));
        Ok(Video { frame, rate, aspect, scan })
    }

    pub fn header(&self) -> Result<String, String> {
        let Video { frame: Frame { format, size: Size { width, height }, range, siting, .. }, rate, aspect, scan } =
            *self;
        let tag = tag(format, siting).ok_or_else(|| {
            format!("Y4M cannot hold {format}; it takes planar little-endian YUV, and gray of 8, 9, 10, 12 or 16 bits")
        })?;
        if misplaces_chroma(&self.frame) {
            return Err(format!("Y4M cannot say that the chroma of {format} is centred"));
        }
        let range = if range == Range::Full { "FULL" } else { "LIMITED" };
        let timing = format!("F{}:{} I{scan} A{}:{}", rate.0, rate.1, aspect.0, aspect.1);
        let colour = colour_field(&self.frame);
        let own = [matrix_field(&self.frame), siting_field(&self.frame), colour.as_deref()].into_iter().flatten();
        let own: String = own.flat_map(|field| [" ", field]).collect();
        let start = format!("{SIGNATURE} W{width} H{height} {timing} C{tag}");
        let header = format!("{start} XCOLORRANGE={range}{own}\n");
        let is_range_implied = format.model() == Model::Yuv && self.frame.range == Range::Limited;
        Ok(if header.len() > MAX_PORTABLE_LINE && is_range_implied { format!("{start}{own}\n") } else { header })
    }
}

/// What the first field that a table has stands for.
fn tagged<'a, T: Copy>(table: &[(&str, T)], mut fields: impl Iterator<Item = &'a str>) -> Option<T> {
    fields.find_map(|field| table.iter().find(|(name, _)| *name == field)).map(|&(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::Video;

    #[test]
    fn a_field_that_says_nothing_of_the_format_is_ignored() {
        let read = |fields: &str| Video::parse(&format!("YUV4MPEG2 W2 H4 {fields}")).unwrap();
        assert_eq!(read("Cmono XMATRIX=709"), read("Cmono"));
        assert_eq!(read("C422p12 XSITING=TL"), read("C422p12"));
        assert_ne!(read("C420p12 XSITING=TL"), read("C420p12"));
        assert_ne!(read("C444 XMATRIX=709"), read("C444"));
    }
}
