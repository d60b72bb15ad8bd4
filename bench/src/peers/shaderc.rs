//! Any library with shaderc's C interface, and the shaders that FFmpeg's libplacebo filter gives to one.

use libloading::Library;
use std::ffi::{OsStr, c_char, c_int, c_void};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const HDR10: &str = "format=yuv420p10le,setparams=color_primaries=bt2020:colorspace=bt2020nc:color_trc=smpte2084";
const HLG: &str = "format=yuv420p10le,setparams=color_primaries=bt2020:colorspace=bt2020nc:color_trc=arib-std-b67";

/// The filters before libplacebo and its own options, for what players commonly have it do.
const FILTERS: [(&str, &str); 7] = [
    ("format=yuv420p", "w=320:h=240"),
    ("format=yuv420p", "w=320:h=240:upscaler=ewa_lanczos:deband=1"),
    ("format=nv12", "w=100:h=70:downscaler=mitchell:saturation=1.3:dithering=blue"),
    ("format=rgba", "w=200:h=150:upscaler=spline36:sigmoid=1:cones=l:cone-strength=0.3"),
    ("format=yuv444p12le", "w=50:h=40:downscaler=ewa_lanczos:dithering=ordered_fixed"),
    (HDR10, "w=80:h=60:tonemapping=bt.2390:peak_detect=1:color_primaries=bt709:color_trc=bt709"),
    (HLG, "tonemapping=spline:gamut_mode=perceptual:color_primaries=bt709:color_trc=bt709"),
];

/// One call, as `capture.c` has saved it.
#[derive(PartialEq)]
pub struct Request {
    /// The kind, the optimization level, the environment and its version, and the version of SPIR-V.
    pub settings: [c_int; 5],
    limits: Vec<c_int>,
    /// The source.
    pub text: String,
}

/// Runs FFmpeg on a software device, and gives each distinct shader that it compiles.
pub fn capture() -> Vec<Request> {
    let (peers, bench) = (Path::new(env!("PEERS")), Path::new(env!("CARGO_MANIFEST_DIR")));
    let folder = bench.join("target/captured");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).expect("a writable folder");
    let (shim, run) = (folder.join("capture.so"), |command: &mut Command| {
        assert!(command.status().unwrap().success(), "{command:?}")
    });
    run(Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(&shim).arg(bench.join("src/peers/capture.c")));
    let driver =
        env::var("VK_DRIVER_FILES").unwrap_or(format!("/usr/share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH));
    for (before, options) in FILTERS {
        run(Command::new(peers.join("bin/ffmpeg"))
            .args("-nostdin -v error -init_hw_device vulkan -f lavfi -i testsrc2=s=160x120 -frames 1 -vf".split(' '))
            .args([&format!("{before},libplacebo={options}:format=rgba"), "-f", "null", "-"])
            .envs([
                ("LD_PRELOAD", shim.as_os_str()),
                ("CAPTURE", folder.as_os_str()),
                ("VK_DRIVER_FILES", driver.as_ref()),
            ]));
    }
    let mut paths =
        Vec::from_iter(fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| *path != shim));
    paths.sort();
    let mut requests = Vec::new();
    for file in paths.iter().map(|path| fs::read_to_string(path).unwrap()) {
        let (head, text) = file.split_once('\n').expect("a line of numbers");
        let numbers = Vec::from_iter(head.split(' ').map(|number| number.parse().unwrap()));
        let request =
            Request { settings: numbers[..5].try_into().unwrap(), limits: numbers[5..].into(), text: text.into() };
        requests.extend((!requests.contains(&request)).then_some(request));
    }
    requests
}

type Handle = *mut c_void;

/// A library, with one compiler that is kept, as libplacebo keeps its own.
pub struct Shaderc {
    compiler: Handle,
    new_options: unsafe extern "C" fn() -> Handle,
    set_level: unsafe extern "C" fn(Handle, c_int),
    set_environment: unsafe extern "C" fn(Handle, c_int, c_int),
    set_spirv: unsafe extern "C" fn(Handle, c_int),
    set_limit: unsafe extern "C" fn(Handle, c_int, c_int),
    free_options: unsafe extern "C" fn(Handle),
    compile: unsafe extern "C" fn(Handle, *const u8, usize, c_int, *const c_char, *const c_char, Handle) -> Handle,
    length: unsafe extern "C" fn(Handle) -> usize,
    free_result: unsafe extern "C" fn(Handle),
}

impl Shaderc {
    /// Loads a library for good, and makes its compiler.
    pub fn open(path: impl AsRef<OsStr>) -> Shaderc {
        // SAFETY: the functions have these types in shaderc's header.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path).expect("a library")));
            Shaderc {
                compiler: library.get::<unsafe extern "C" fn() -> Handle>(b"shaderc_compiler_initialize").unwrap()(),
                new_options: *library.get(b"shaderc_compile_options_initialize").unwrap(),
                set_level: *library.get(b"shaderc_compile_options_set_optimization_level").unwrap(),
                set_environment: *library.get(b"shaderc_compile_options_set_target_env").unwrap(),
                set_spirv: *library.get(b"shaderc_compile_options_set_target_spirv").unwrap(),
                set_limit: *library.get(b"shaderc_compile_options_set_limit").unwrap(),
                free_options: *library.get(b"shaderc_compile_options_release").unwrap(),
                compile: *library.get(b"shaderc_compile_into_spv").unwrap(),
                length: *library.get(b"shaderc_result_get_length").unwrap(),
                free_result: *library.get(b"shaderc_result_release").unwrap(),
            }
        }
    }

    /// Makes the calls for one shader, at some level of optimization, and gives the size of its SPIR-V.
    pub fn compile(&self, request: &Request, level: c_int) -> Option<usize> {
        let (&[kind, _, environment, version, spirv], text) = (&request.settings, &request.text);
        // SAFETY: each handle is used between its making and its release.
        unsafe {
            let options = (self.new_options)();
            (self.set_level)(options, level);
            (self.set_environment)(options, environment, version);
            (self.set_spirv)(options, spirv);
            request.limits.chunks(2).for_each(|pair| (self.set_limit)(options, pair[0], pair[1]));
            let result = (self.compile)(
                self.compiler,
                text.as_ptr(),
                text.len(),
                kind,
                c"input".as_ptr(),
                c"main".as_ptr(),
                options,
            );
            let length = (self.length)(result);
            (self.free_result)(result);
            (self.free_options)(options);
            (length > 0).then_some(length)
        }
    }
}
