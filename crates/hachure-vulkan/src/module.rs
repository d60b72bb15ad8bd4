//! The little that is read from a module's preamble, and the one module that is built in.

use std::ffi::CString;

use crate::device::Device;
use crate::error::{Error, Result, ensure};
use crate::features::Features;

const MAGIC: u32 = 0x0723_0203;
const OP_ENTRY_POINT: u32 = 15;
const OP_EXECUTION_MODE: u32 = 16;
const OP_CAPABILITY: u32 = 17;
const OP_FUNCTION: u32 = 54;
const MODE_LOCAL_SIZE: u32 = 17;
/// The capabilities that Vulkan 1.1 has without a feature: Matrix, Shader, InputAttachment, Sampled1D, Image1D,
/// SampledBuffer, ImageBuffer, StorageImageExtendedFormats, ImageQuery and DerivativeControl.
const UNIVERSAL: [u32; 10] = [0, 1, 40, 43, 44, 46, 47, 49, 50, 51];

/// An execution model.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stage {
    Fragment = 4,
    Compute = 5,
}

/// Checks that the device can run a module, and returns the name of its first entry point for `stage`.
pub(crate) fn check(device: &Device, spirv: &[u32], stage: Stage) -> Result<CString> {
    let malformed = || Error::Invalid("the module is not SPIR-V".into());
    let &[MAGIC, version, _, _, _, ref instructions @ ..] = spirv else { return Err(malformed()) };
    let name = &device.info().name;
    let (minor, newest) = (version >> 8 & 0xff, [0, 3, 5, 6][device.info().version.1.min(3) as usize]);
    ensure!(minor <= newest, Unsupported, "the module is SPIR-V 1.{minor}, but {name} takes at most 1.{newest}");

    let mut entry = None;
    let mut rest = instructions;
    while let Some(&first) = rest.first() {
        let (instruction, after) = rest.split_at_checked(first as usize >> 16).ok_or_else(malformed)?;
        rest = after;
        match (first & 0xffff, instruction.get(1..).ok_or_else(malformed)?) {
            (OP_CAPABILITY, &[capability]) if !UNIVERSAL.contains(&capability) => {
                let unknown =
                    || Error::Unsupported(format!("hachure enables no feature for SPIR-V's capability {capability}"));
                let (feature, needed) = Features::for_capability(capability).ok_or_else(unknown)?;
                let enabled = device.handles().features.contains(feature);
                ensure!(enabled, Unsupported, "the shader needs {needed}, which is not enabled on {name}");
            }
            (OP_ENTRY_POINT, &[model, id, ref text @ ..]) if model == stage as u32 && entry.is_none() => {
                let bytes = text.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
                entry = CString::new(Vec::from_iter(bytes)).ok().map(|name| (id, name));
            }
            (OP_EXECUTION_MODE, &[id, MODE_LOCAL_SIZE, x, y, z]) if entry.as_ref().is_some_and(|e| e.0 == id) => {
                let limits = device.limits();
                let total = x.saturating_mul(y).saturating_mul(z);
                let fits = total <= limits.max_compute_work_group_invocations
                    && [x, y, z].iter().zip(limits.max_compute_work_group_size).all(|(&size, most)| size <= most);
                ensure!(fits, Unsupported, "a workgroup of {x}x{y}x{z} is too large for {name}");
            }
            (OP_FUNCTION, _) => break,
            _ => {}
        }
    }
    entry.map(|(_, name)| name).ok_or_else(|| Error::Invalid(format!("the module has no {stage:?} entry point")))
}

/// A vertex shader whose three vertices cover the viewport: (-1, -1), (3, -1) and (-1, 3).
#[rustfmt::skip]
pub(crate) const COVER_VIEWPORT: &[u32] = &[
    MAGIC, 0x1_0000, 0, 25, 0,
    0x2_0011, 1,                          // Capability Shader
    0x3_000e, 0, 1,                       // MemoryModel Logical GLSL450
    0x7_000f, 0, 1, 0x6e69_616d, 0, 2, 3, // EntryPoint Vertex %1 "main" %2 %3
    0x4_0047, 2, 11, 42,                  // Decorate %2 BuiltIn VertexIndex
    0x4_0047, 3, 11, 0,                   // Decorate %3 BuiltIn Position
    0x2_0013, 4,                          // %4 = TypeVoid
    0x3_0021, 5, 4,                       // %5 = TypeFunction %4
    0x4_0015, 6, 32, 1,                   // %6 = TypeInt 32 1
    0x3_0016, 7, 32,                      // %7 = TypeFloat 32
    0x4_0017, 8, 7, 4,                    // %8 = TypeVector %7 4
    0x2_0014, 9,                          // %9 = TypeBool
    0x4_0020, 10, 1, 6,                   // %10 = TypePointer Input %6
    0x4_0020, 11, 3, 8,                   // %11 = TypePointer Output %8
    0x4_003b, 10, 2, 1,                   // %2 = Variable %10 Input
    0x4_003b, 11, 3, 3,                   // %3 = Variable %11 Output
    0x4_002b, 6, 12, 1,                   // %12 = Constant %6 1
    0x4_002b, 6, 13, 2,                   // %13 = Constant %6 2
    0x4_002b, 7, 14, 0xbf80_0000,         // %14 = Constant %7 -1
    0x4_002b, 7, 15, 0x4040_0000,         // %15 = Constant %7 3
    0x4_002b, 7, 16, 0,                   // %16 = Constant %7 0
    0x4_002b, 7, 17, 0x3f80_0000,         // %17 = Constant %7 1
    0x5_0036, 4, 1, 0, 5,                 // %1 = Function %4 None %5
    0x2_00f8, 18,                         // %18 = Label
    0x4_003d, 6, 19, 2,                   // %19 = Load %6 %2
    0x5_00aa, 9, 20, 19, 12,              // %20 = IEqual %9 %19 %12
    0x5_00aa, 9, 21, 19, 13,              // %21 = IEqual %9 %19 %13
    0x6_00a9, 7, 22, 20, 15, 14,          // %22 = Select %7 %20 %15 %14
    0x6_00a9, 7, 23, 21, 15, 14,          // %23 = Select %7 %21 %15 %14
    0x7_0050, 8, 24, 22, 23, 16, 17,      // %24 = CompositeConstruct %8 %22 %23 %16 %17
    0x3_003e, 3, 24,                      // Store %3 %24
    0x1_00fd,                             // Return
    0x1_0038,                             // FunctionEnd
];
