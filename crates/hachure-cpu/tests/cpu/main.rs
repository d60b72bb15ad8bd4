//! The executor, against the reference evaluator and against known pictures.

mod operations;
mod pictures;
mod programs;

use hachure_cpu::{Bindings, Format, Level, Program, Target};
use hachure_ir::{Module, text};

const INTERFACE: &str = "global @position: Input f32x4 <BuiltIn FragCoord>
    global @colour: Output f32x4 <Location 0>
    entry Fragment @main modes(OriginUpperLeft)";

/// A fragment shader whose code has the pixel's centre in `%x` and `%y`.
fn shader(declarations: &str, code: &str) -> Module {
    let position = "%p = Load @position; %x = CompositeExtract %p, #0; %y = CompositeExtract %p, #1";
    let module = text::parse(&format!("{INTERFACE}\n{declarations}\nfn @main() {{ {position}\n{code} }}")).unwrap();
    hachure_ir::verify(&module).unwrap();
    module
}

fn draw(module: &Module, bindings: &Bindings<'_>, size: [u32; 2]) -> Vec<[f32; 4]> {
    let mut pixels = vec![[f32::NAN; 4]; (size[0] * size[1]) as usize];
    let target = Target {
        bytes: bytemuck::cast_slice_mut(&mut pixels),
        size,
        stride: size[0] as usize * 16,
        format: Format::RgbaF32,
    };
    Program::new(module, None).unwrap().draw(bindings, target, None).unwrap();
    pixels
}

/// The best SIMD level of this CPU, and the one that all CPUs of its kind have.
fn levels() -> [Bindings<'static>; 2] {
    [Level::new(), Level::baseline()].map(|level| Bindings { level, ..Bindings::default() })
}
