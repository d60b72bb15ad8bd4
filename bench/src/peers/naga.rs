//! naga.

use naga::Module;
use naga::back::spv::{Options, Writer, WriterFlags, ZeroInitializeWorkgroupMemoryMode};
use naga::back::wgsl;
use naga::front::spv::Frontend;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

/// Keeps naga's validator and writer, and with them their buffers.
pub struct Naga(Validator, Writer);

impl Default for Naga {
    /// Names are kept, and none of the checks that WebGPU wants at run time are added.
    fn default() -> Self {
        let options = Options {
            lang_version: (1, 3),
            flags: WriterFlags::DEBUG,
            zero_initialize_workgroup_memory: ZeroInitializeWorkgroupMemoryMode::None,
            force_loop_bounding: false,
            emit_int_div_checks: false,
            ..Options::default()
        };
        Self(Validator::new(ValidationFlags::all(), Capabilities::all()), Writer::new(&options).expect("a writer"))
    }
}

impl Naga {
    /// Reads SPIR-V and validates it, which the writers require.
    fn read(&mut self, spirv: &[u32]) -> Option<(Module, ModuleInfo)> {
        let options = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
        // It panics on some images that it does not know.
        let module = std::panic::catch_unwind(|| Frontend::new(spirv.iter().copied(), &options).parse()).ok()?.ok()?;
        self.0.validate(&module).ok().map(|info| (module, info))
    }

    /// Reads SPIR-V, and writes it again.
    pub fn round_trip(&mut self, spirv: &[u32]) -> Option<Vec<u32>> {
        let ((module, info), mut words) = (self.read(spirv)?, Vec::new());
        self.1.write(&module, &info, None, &None, &mut words).ok().map(|()| words)
    }

    /// Reads SPIR-V, and writes WGSL. naga reads no combined samplers, so it gives nothing for a shader with one.
    pub fn to_wgsl(&mut self, spirv: &[u32]) -> Option<String> {
        let (module, info) = self.read(spirv)?;
        wgsl::write_string(&module, &info, wgsl::WriterFlags::empty()).ok()
    }
}
