//! Turns a shader into SPIR-V with compilers that are not ours.

use super::slots::{constant_type, first_binding, literal};
use super::{Inputs, Language, reflection};
use crate::tools::glslang;
use hachure::Output;
use hachure::reflection::Reflection;
use naga::back::{pipeline_constants::process_overrides, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// One stage of a Vulkan pipeline.
pub struct Stage {
    /// Its SPIR-V.
    pub words: Vec<u32>,
    /// The ids and the bits of the specialization constants that are still to be set.
    pub constants: Vec<(u32, u32)>,
}

/// What a shader in any language but MSL becomes for Vulkan.
pub fn stage(language: Language, shader: &Output, inputs: &Inputs) -> Result<Stage, String> {
    let (reflection, text) = (reflection(shader), shader.text().unwrap_or_default());
    let words = match language {
        Language::Spirv => {
            let bits = |&(id, value): &(u32, f64)| match constant_type(reflection, id) {
                "float" => (id, (value as f32).to_bits()),
                _ => (id, value as i64 as u32),
            };
            let words = shader.spirv().expect("SPIR-V").to_vec();
            return Ok(Stage { words, constants: inputs.constants.iter().map(bits).collect() });
        }
        Language::Hlsl(_) => from_hlsl(text, reflection, inputs)?,
        Language::Wgsl => from_wgsl(text, inputs)?,
        Language::Msl => panic!("only the compute shaders of MSL can be run"),
    };
    Ok(Stage { words, constants: Vec::new() })
}

fn from_hlsl(text: &str, reflection: &Reflection, inputs: &Inputs) -> Result<Vec<u32>, String> {
    let define = |&(id, value): &(u32, f64)| format!("-DSPEC_CONSTANT_{id}={}", literal(reflection, id, value));
    let macros = Vec::from_iter(inputs.constants.iter().map(define));
    // Without -Od, the faults of spirv-opt would be in the way too.
    let mut options = vec!["-D", "-Od", "-e", "main", "--target-env", "vulkan1.1"];
    options.extend(["--hlsl-offsets", "--hlsl-dx-position-w"]);
    options.extend(macros.iter().map(String::as_str));
    glslang(reflection.entry_points[0].stage, spell_out_zeros(&separate_registers(text)).as_bytes(), &options)
}

/// Moves each class of registers to bindings of its own. glslang's options for that go by types, and ignore the class.
fn separate_registers(text: &str) -> String {
    let mut parts = text.split(": register(");
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |text, part| {
        let (class, rest) = part.split_at(1);
        let (number, rest) = rest.split_at(rest.find([',', ')']).expect("the end of a register"));
        let binding = first_binding(class) + number.parse::<u32>().expect("the number of a register");
        format!("{text}: register({class}{binding}{rest}")
    })
}

/// Replaces each `(T[2])0` with `{(T)0, (T)0}`, since glslang cannot cast to an array.
fn spell_out_zeros(text: &str) -> String {
    let array_cast = |(end, _)| {
        let start = text[..end].rfind('(')?;
        let (name, lengths) = text[start + 1..end].split_once('[')?;
        let lengths = lengths.rsplit("][").map(|length| length.parse().ok()).collect::<Option<Vec<usize>>>()?;
        let repeat = |element: String, length| format!("{{{}}}", vec![element; length].join(", "));
        Some((&text[start..end + 3], lengths.into_iter().fold(format!("({name})0"), repeat)))
    };
    let casts = text.match_indices("])0").filter_map(array_cast);
    // A list can stand only in an initializer.
    casts.fold(text.to_owned(), |text, (cast, list)| {
        [" ", "{"]
            .iter()
            .fold(text, |text, before| text.replace(&format!("{before}{cast}"), &format!("{before}{list}")))
    })
}

fn from_wgsl(text: &str, inputs: &Inputs) -> Result<Vec<u32>, String> {
    let module = naga::front::wgsl::parse_str(text).map_err(|error| error.emit_to_string(text))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = info.map_err(|error| error.emit_to_string(text))?;
    let constants = inputs.constants.iter().map(|(id, value)| (id.to_string(), *value)).collect();
    let (module, info) = process_overrides(&module, &info, None, &constants).map_err(|error| format!("{error:?}"))?;
    // Without flags y keeps its direction, as on the other routes.
    let flags = spv::WriterFlags::empty();
    let options = spv::Options {
        lang_version: (1, 3),
        flags,
        force_loop_bounding: false,
        use_storage_input_output_16: false,
        ..spv::Options::default()
    };
    spv::write_vec(&module, &info, &options, None).map_err(|error| format!("{error:?}"))
}
