//! libplacebo's shaders through shaderc's C interface: our library and the real one. It takes no folder, since the
//! shaders are captured from FFmpeg.

use hachure_bench::peers::shaderc::{Request, Shaderc, capture};
use hachure_bench::{Arguments, Outcome, race, seconds};

fn main() {
    let (arguments, requests) = (Arguments::parse(), capture());
    let paths = [
        std::env::var("HACHURE_SHADERC").expect("bench/run sets it"),
        format!("{}/lib/libshaderc.so.1", env!("PEERS")),
    ];
    let [(ours, our_start), (theirs, their_start)] = paths.map(|path| {
        let mut library = None;
        let start = seconds(|| library.insert(Shaderc::open(path)).compile(&requests[0], requests[0].settings[1]));
        (library.expect("just opened"), start * 1e3)
    });
    let names =
        Vec::from_iter(requests.iter().enumerate().map(|(index, it)| format!("{index}: {} bytes", it.text.len())));
    let run = |level: fn(&Request) -> i32| {
        let cases =
            names.iter().map(String::as_str).zip(&requests).filter(|(name, _)| name.contains(&arguments.matching));
        race(&arguments, cases, |it| ours.compile(it, level(it)), |it| theirs.compile(it, level(it)))
    };
    Outcome::print_header();
    run(|request| request.settings[1]).print("libplacebo's shaders, with its options", "libshaderc");
    run(|_| 0).print("the same, unoptimized", "libshaderc");
    println!(
        "\nLoading the library and compiling the first shader: hachure {our_start:.2} ms, libshaderc {their_start:.1} ms."
    );
}
