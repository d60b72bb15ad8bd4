//! The C library from `scripts/build-trained` against the usual one, which `HACHURE_TRAINED` and `HACHURE_USUAL` name.

use std::ffi::{c_char, c_void};

use hachure_bench::{Arguments, Case, Outcome, race};
use libloading::Library;

type Handle = *mut c_void;

/// `HachureSource`.
#[repr(C)]
struct Source {
    language: u32,
    kind: u32,
    data: *const u8,
    size: usize,
    name: *const c_char,
}

/// The header's numbers.
const SPIRV: u32 = 0;
const GLSL: u32 = 1;
const TARGETS: [&str; 6] = ["SPIR-V", "ESSL", "GLSL", "HLSL", "MSL", "WGSL"];
const KINDS: [&str; 6] = ["vert", "tesc", "tese", "geom", "frag", "comp"];

/// Loads a library for good, and gives what compiles a source with it for a target.
fn load(variable: &str, target: u32) -> impl FnMut(&Source) -> Option<()> {
    let path = std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} must name a library"));
    // SAFETY: the library is hachure's, and these are the signatures in its header.
    unsafe {
        let library: &Library = Box::leak(Box::new(Library::new(path).expect("a library")));
        let compiler = library.get::<extern "C" fn() -> Handle>(b"hachure_compiler_new").unwrap()();
        let options = library.get::<extern "C" fn(u32) -> Handle>(b"hachure_options_new").unwrap()(target);
        let compile = library.get::<extern "C" fn(Handle, &Source, Handle) -> Handle>(b"hachure_compile").unwrap();
        let free = library.get::<extern "C" fn(Handle)>(b"hachure_output_free").unwrap();
        move |source| {
            Some(compile(compiler, source, options)).filter(|output| !output.is_null()).map(|output| free(output))
        }
    }
}

fn source(case: &Case, language: u32) -> (&str, Source) {
    let stage = case.entry["stage"].as_str().or(case.name.rsplit('.').next());
    let kind = KINDS.iter().position(|&each| Some(each) == stage).map_or(0, |index| index as u32 + 1);
    (&case.name, Source { language, kind, data: case.bytes.as_ptr(), size: case.bytes.len(), name: std::ptr::null() })
}

fn main() {
    let arguments = Arguments::parse();
    let (texts, modules) = (arguments.cases("glsl", &KINDS), arguments.cases("spirv", &["spv"]));
    Outcome::print_header();
    for (from, language, cases) in [("GLSL", GLSL, &texts), ("SPIR-V", SPIRV, &modules)] {
        for (target, to) in (0..).zip(TARGETS) {
            let sources = cases.iter().map(|case| source(case, language));
            race(&arguments, sources, load("HACHURE_TRAINED", target), load("HACHURE_USUAL", target))
                .print(&format!("{from} to {to}, `-O1`"), "the usual build");
        }
    }
}
