//! Tone mapping, lookup tables, geometry and effects at 1080p on one thread, against FFmpeg's filters.

use hachure::pixel::{Conversion, Converter, Frame, Lut, Size, ToneMap, Transfer, Turn};
use hachure::{Compiler, Language, Options, Source, Target};
use hachure_bench::peers::filters::Chain;
use hachure_bench::{Arguments, median, seconds};
use std::fs;

const SIZE: Size = Size::new(1920, 1080);

/// The recipe that FFmpeg's manual gives, with hachure's white and peak.
const ZSCALE: &str = "setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc:range=tv,\
    zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=hable:desat=0:peak=4.926,zscale=t=bt709:m=bt709:r=tv";

fn frame(format: &str) -> Frame {
    Frame::new(format.parse().unwrap(), SIZE)
}

fn convert(converter: &mut Converter, input: &[u8]) -> Vec<u8> {
    let mut output = vec![0; converter.list().output().frame_bytes()];
    converter.convert_packed(input, &mut output).unwrap();
    output
}

fn converter(conversion: &Conversion, lut: Option<&Lut>) -> Converter {
    Converter::new(&conversion.list_with(lut, 0).unwrap()).unwrap()
}

/// Waves of colour with grain, so that neighbouring pixels do not all read the same entries of a table. As HDR, its
/// white has 1000 nits.
fn picture(input: Frame) -> Vec<u8> {
    let (mut state, white) = (1u32, if input.transfer.is_hdr() { 4.9 } else { 1.0 });
    let wave = |index: u32| {
        let (x, y, channel) = ((index / 3 % SIZE.width) as f32, (index / 3 / SIZE.width) as f32, (index % 3) as f32);
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let signal = 0.5 + 0.4 * (x / (90.0 + 20.0 * channel) + y / 70.0).sin() + (state >> 24) as f32 / 5000.0;
        (white * signal.powf(2.4)).to_le_bytes()
    };
    let (light, mut linear) = (Vec::from_iter((0..3 * SIZE.width * SIZE.height).flat_map(wave)), frame("rgbf32le"));
    linear.transfer = Transfer::Linear;
    convert(&mut converter(&Conversion::new(linear, Conversion::new(input, input).resolved().input), None), &light)
}

/// A grade of 33 points.
fn cube() -> String {
    let row = |index: u32| {
        let [r, g, b] = [1, 33, 33 * 33].map(|stride| (f64::from(index / stride % 33) / 32.0).powf(1.5));
        format!("{:.6} {:.6} {:.6}\n", 0.8 * r + 0.2 * g, 0.1 * r + 0.8 * g + 0.1 * b, 0.1 * g + 0.9 * b)
    };
    format!("LUT_3D_SIZE 33\n{}", String::from_iter((0..33 * 33 * 33).map(row)))
}

fn time(converter: &mut Converter, input: &[u8]) -> f64 {
    let mut output = convert(converter, input);
    median([(); 15].map(|()| seconds(|| converter.convert_packed(input, &mut output).unwrap())))
}

/// Both sides take turns, once it is known that the peer's bytes are on average within two codes of ours.
fn compare(name: &str, conversion: &Conversion, lut: Option<&Lut>, filters: &str, arguments: &Arguments) {
    if !name.contains(&arguments.matching) {
        return;
    }
    let (input, file) = (picture(conversion.input), std::env::temp_dir().join("hachure-bench-colour.raw"));
    fs::write(&file, &input).unwrap();
    let chain = Chain { file: &file, input: conversion.input, filters, output: conversion.output };
    // FFmpeg has no curve of BT.2390.
    let mut alike = *conversion;
    alike.tone_map = ToneMap::Hable;
    let (ours, theirs) = (convert(&mut converter(&alike, lut), &input), chain.result());
    let difference = ours.iter().zip(&theirs).map(|(a, b)| usize::from(a.abs_diff(*b))).sum::<usize>();
    assert!(ours.len() == theirs.len() && difference < 2 * ours.len(), "{name}: {difference} in {} bytes", ours.len());

    let mut converter = converter(conversion, lut);
    let turns = Vec::from_iter((0..arguments.rounds).map(|_| [time(&mut converter, &input), chain.seconds()]));
    let [ours, theirs] = [0, 1].map(|side| median(turns.iter().map(|turn| turn[side])) * 1e3);
    println!("| {name} | {ours:.2} ms | {theirs:.1} ms | {:.1} |", theirs / ours);
    fs::remove_file(file).unwrap();
}

fn compare_all(arguments: &Arguments) {
    println!("| job | hachure | FFmpeg | speed |\n| --- | ---: | ---: | ---: |");
    let mut hdr = Conversion::new(frame("yuv420p10le"), frame("yuv420p"));
    (hdr.input.transfer, hdr.output.transfer) = (Transfer::Pq, Transfer::Bt709);
    compare("HDR10 to SDR, yuv420p10le to yuv420p", &hdr, None, ZSCALE, arguments);

    let (text, file) = (cube(), std::env::temp_dir().join("hachure-bench-colour.cube"));
    fs::write(&file, &text).unwrap();
    let (lut, lut3d) = (Lut::from_cube(text.as_bytes()).unwrap(), format!("lut3d={}", file.display()));
    for format in ["rgb24", "gbrp", "yuv420p"] {
        let mut conversion = Conversion::new(frame(format), frame(format));
        // FFmpeg takes it whatever the size.
        conversion.input.matrix = hachure::pixel::Matrix::Bt601;
        compare(&format!("33-point LUT, {format}"), &conversion, Some(&lut), &lut3d, arguments);
    }
    fs::remove_file(file).unwrap();

    for format in ["yuv420p", "rgba"] {
        let mut conversion = Conversion::new(frame(format), frame(format));
        (conversion.turn, conversion.output.size) = (Turn::ROTATE_90, Turn::ROTATE_90.size(SIZE));
        compare(&format!("a quarter turn, {format}"), &conversion, None, "transpose=clock", arguments);
    }
}

fn time_idle_effects(arguments: &Arguments) {
    println!("\n| an effect that does nothing | a frame |\n| --- | ---: |");
    let filter = ("colour filter", "half4 main(half4 colour) { return colour; }");
    let shader = ("shader", "uniform shader frame; half4 main(float2 at) { return frame.eval(at); }");
    for ((kind, text), format) in [(filter, "yuv420p"), (filter, "nv12"), (filter, "rgba"), (shader, "yuv420p")] {
        let name = format!("{kind}, {format}");
        if name.contains(&arguments.matching) {
            let effect =
                Compiler::new().effect(&Source::new(Language::Sksl, text.as_bytes()), &Options::new(Target::Spirv));
            let list = Conversion::new(frame(format), frame(format)).list_with_effect().unwrap();
            let (mut converter, input) =
                (Converter::with_effect(&list, &effect.unwrap(), 1).unwrap(), picture(frame(format)));
            println!(
                "| {name} | {:.2} ms |",
                median((0..arguments.rounds).map(|_| time(&mut converter, &input))) * 1e3
            );
        }
    }
}

fn main() {
    let arguments = Arguments::parse();
    compare_all(&arguments);
    time_idle_effects(&arguments);
}
