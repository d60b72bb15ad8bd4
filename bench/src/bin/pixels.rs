//! Pixel conversion at 1080p on one thread, against swscale and libyuv.

use hachure::pixel::{Conversion, Converter, Frame, Kernel, Matrix, Siting, Size};
use hachure_bench::peers::{libyuv, swscale};
use hachure_bench::{Arguments, median, seconds};

const SIZE: Size = Size::new(1920, 1080);
const SMALLER: Size = Size::new(1280, 720);

const CONVERSIONS: [(&str, &str, Size); 21] = [
    ("yuv420p", "rgb24", SIZE),
    ("yuv420p", "rgba", SIZE),
    ("rgb24", "yuv420p", SIZE),
    ("rgba", "yuv420p", SIZE),
    ("nv12", "bgra", SIZE),
    ("bgra", "nv12", SIZE),
    ("p010le", "rgba64le", SIZE),
    ("yuv420p10le", "yuv420p", SIZE),
    ("yuyv422", "yuv420p", SIZE),
    ("yuv444p", "rgb24", SIZE),
    ("rgb24", "yuv444p", SIZE),
    ("rgb24", "bgra", SIZE),
    ("rgba", "bgra", SIZE),
    ("gbrp", "rgb24", SIZE),
    ("rgb565le", "rgb24", SIZE),
    ("gbrpf32le", "rgb48le", SIZE),
    ("gray", "rgba", SIZE),
    ("x2rgb10le", "rgb48le", SIZE),
    ("yuv420p", "yuv420p", SMALLER),
    ("yuv444p", "yuv444p", SMALLER),
    ("rgba", "rgba", SMALLER),
];

/// A conversion with memory for its frames, which both sides use.
struct Job {
    conversion: Conversion,
    memory: [Vec<u8>; 2],
}

/// The part of some memory that starts at a cache line.
fn aligned(memory: &mut [u8]) -> &mut [u8] {
    let start = memory.as_ptr().align_offset(64);
    &mut memory[start..]
}

fn frame_bytes(frame: &Frame) -> usize {
    frame.shape().unwrap().frame_bytes()
}

fn conversion(from: &str, to: &str, size: Size) -> Conversion {
    let [input, output] = [(from, SIZE), (to, size)].map(|(format, size)| {
        let mut frame = Frame::new(format.parse().unwrap(), size);
        // The peers take it whatever the size.
        frame.matrix = Matrix::Bt601;
        frame
    });
    Conversion::new(input, output)
}

fn converter(conversion: &Conversion) -> Converter {
    Converter::new(&conversion.list().unwrap()).unwrap()
}

/// The median time of some frames in a row, after one that warms up.
fn time(mut frame: impl FnMut()) -> f64 {
    frame();
    median([(); 3].map(|()| seconds(&mut frame)))
}

impl Job {
    /// The input is a smooth picture, so that the two sides' results can be compared.
    fn new(conversion: Conversion) -> Job {
        let mut memory = [conversion.input, conversion.output].map(|frame| vec![0; frame_bytes(&frame) + 4096]);
        let wave = |index: usize| {
            let (x, y, channel) = ((index / 3 % 1920) as f32, (index / 3 / 1920) as f32, (index % 3) as f32);
            (128.0 + 100.0 * (x / (90.0 + 20.0 * channel) + y / 70.0).sin()) as u8
        };
        let picture = Vec::from_iter((0..3 * 1920 * 1080).map(wave));
        let input = &mut aligned(&mut memory[0])[..frame_bytes(&conversion.input)];
        let painting = Conversion::new(Frame::new("rgb24".parse().unwrap(), SIZE), conversion.input);
        converter(&painting).convert_packed(&picture, input).unwrap();
        Job { conversion, memory }
    }

    fn frames(&mut self) -> (&[u8], &mut [u8]) {
        let [input, output] = &mut self.memory;
        (aligned(input), aligned(output))
    }

    fn time_ours(&mut self) -> f64 {
        let (Conversion { input: from, output: to, .. }, mut converter) =
            (self.conversion, converter(&self.conversion));
        let (input, output) = self.frames();
        let (input, output) = (&input[..frame_bytes(&from)], &mut output[..frame_bytes(&to)]);
        time(|| converter.convert_packed(input, output).unwrap())
    }

    /// The latest output, as 8-bit RGB.
    fn picture(&mut self) -> Vec<u8> {
        let frame = self.conversion.output;
        let rgb = Frame::new("rgb24".parse().unwrap(), frame.size);
        let mut picture = vec![0; frame_bytes(&rgb)];
        let output = &self.frames().1[..frame_bytes(&frame)];
        converter(&Conversion::new(frame, rgb)).convert_packed(output, &mut picture).unwrap();
        picture
    }

    /// Finds the fastest of the peer's modes, which must all draw our picture. Then the sides take turns.
    fn race(&mut self, rounds: usize, modes: usize, mut peer: impl FnMut(usize, &[u8], &mut [u8]) -> f64) -> Outcome {
        let mut time_theirs = |job: &mut Job, mode| {
            let (input, output) = job.frames();
            peer(mode, input, output)
        };
        self.time_ours();
        let (ours, mut best) = (self.picture(), vec![f64::INFINITY; modes]);
        for (mode, best) in best.iter_mut().enumerate() {
            self.frames().1.fill(0);
            *best = time_theirs(self, mode).min(time_theirs(self, mode));
            assert!(self.picture().iter().zip(&ours).all(|(a, b)| a.abs_diff(*b) < 16), "{:?}", self.conversion);
        }
        let mode = (0..modes).min_by(|&a, &b| best[a].total_cmp(&best[b])).unwrap();
        let turns = Vec::from_iter((0..3 * rounds).map(|_| [self.time_ours(), time_theirs(self, mode)]));
        let [ours, theirs] = [0, 1].map(|side| median(turns.iter().map(|turn| turn[side])));
        Outcome { ours, theirs, mode }
    }
}

/// The median seconds of both sides.
struct Outcome {
    ours: f64,
    theirs: f64,
    mode: usize,
}

fn race_swscale(arguments: &Arguments) {
    println!("| conversion | hachure | swscale | its fastest mode | speed | to build |");
    println!("| --- | ---: | ---: | --- | ---: | ---: |");
    let mut logs = Vec::new();
    for (from, to, size) in CONVERSIONS {
        let name = format!("{from} to {to}{}", if size == SIZE { "" } else { ", 720p" });
        if !name.contains(&arguments.matching) {
            continue;
        }
        let conversion = conversion(from, to, size);
        let Outcome { ours, theirs, mode } =
            Job::new(conversion).race(arguments.rounds, swscale::MODES.len(), |mode, input, output| {
                let mut scaler = swscale::Scaler::new(mode, &conversion, input, output);
                time(|| scaler.run())
            });
        let building = median([(); 15].map(|()| seconds(|| converter(&conversion)))) * 1e6;
        let (speed, ours, theirs, mode) = (theirs / ours, ours * 1e3, theirs * 1e3, swscale::MODES[mode]);
        println!("| {name} | {ours:.2} ms | {theirs:.2} ms | {mode} | {speed:.2} | {building:.0} µs |");
        logs.push(speed.ln());
    }
    println!("| geometric mean | | | | {:.2} | |", (logs.iter().sum::<f64>() / logs.len() as f64).exp());
}

fn race_libyuv(arguments: &Arguments) {
    type Peer = fn(&[u8], &mut [u8]);
    const FRAME: [i32; 2] = [SIZE.width as i32, SIZE.height as i32];
    let races: [(&str, &str, Kernel, Peer); 4] = [
        ("yuv420p", "rgba", Kernel::Bilinear, |input, output| libyuv::yuv420p_to_rgba(FRAME, true, input, output)),
        ("yuv420p", "rgba", Kernel::Nearest, |input, output| libyuv::yuv420p_to_rgba(FRAME, false, input, output)),
        ("nv12", "bgra", Kernel::Nearest, |input, output| libyuv::nv12_to_bgra(FRAME, input, output)),
        ("bgra", "nv12", Kernel::Area, |input, output| libyuv::bgra_to_nv12(FRAME, input, output)),
    ];
    println!("\n| conversion | centred chroma | hachure | libyuv | time |\n| --- | --- | ---: | ---: | ---: |");
    for (from, to, kernel, peer) in races {
        let (name, mut conversion) = (format!("{from} to {to}"), conversion(from, to, SIZE));
        (conversion.input.siting, conversion.output.siting) = (Siting::Center, Siting::Center);
        conversion.chroma_filter = kernel;
        if name.contains(&arguments.matching) {
            let Outcome { ours, theirs, .. } =
                Job::new(conversion).race(arguments.rounds, 1, |_, input, output| time(|| peer(input, output)));
            let (ours, theirs, kernel) = (ours * 1e3, theirs * 1e3, format!("{kernel:?}").to_lowercase());
            println!("| {name} | {kernel} | {ours:.2} ms | {theirs:.2} ms | {:.2} |", ours / theirs);
        }
    }
}

fn main() {
    let arguments = Arguments::parse();
    race_swscale(&arguments);
    race_libyuv(&arguments);
}
