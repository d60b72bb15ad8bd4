//! The executor, against the reference evaluator and against known pictures.

#[cfg(target_arch = "x86_64")]
mod native;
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

/// Draws with the interpreter, and checks that machine code gives the same.
fn draw(module: &Module, bindings: &Bindings<'_>, size: [u32; 2]) -> Vec<[f32; 4]> {
    let program = Program::new(module, None).unwrap();
    let interpreted = draw_program(&program, bindings, size);
    if program.make_native(bindings.level) {
        let bits = |pixel: &[f32; 4]| pixel.map(|channel| (!channel.is_nan()).then_some(channel.to_bits()));
        for (index, (native, expected)) in draw_program(&program, bindings, size).iter().zip(&interpreted).enumerate() {
            assert_eq!(bits(native), bits(expected), "pixel {index} of machine code at {:?}", bindings.level);
        }
    }
    interpreted
}

fn draw_program(program: &Program, bindings: &Bindings<'_>, size: [u32; 2]) -> Vec<[f32; 4]> {
    let mut pixels = vec![[f32::NAN; 4]; (size[0] * size[1]) as usize];
    let target = Target {
        bytes: bytemuck::cast_slice_mut(&mut pixels),
        size,
        stride: size[0] as usize * 16,
        format: Format::RgbaF32,
    };
    program.draw(bindings, target, None).unwrap();
    pixels
}

/// The best SIMD level of this CPU, and the one that all CPUs of its kind have.
fn levels() -> [Bindings<'static>; 2] {
    [Level::new(), Level::baseline()].map(|level| Bindings { level, ..Bindings::default() })
}
