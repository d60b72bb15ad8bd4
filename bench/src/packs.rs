//! Shader packs: pairs of GLSL stages that take most of their text from includes.

use std::path::Path;

use hachure::{Options, Target};

/// What a layer asks for when it gives a pack's shaders to a phone.
pub fn pack_options() -> Options {
    let mut options = Options::new(Target::Essl);
    (options.gl.version, options.lenient) = (Some(320), true);
    options.defines.push(("MC_VERSION".into(), "12001".into()));
    options
}

/// The text of a stage as a pack's loader makes it: with a later version, and with its includes pasted in. Those that
/// start with `/` are in `root`.
pub fn paste_includes(root: &Path, file: &Path) -> Option<String> {
    let text = paste(root, file, 16)?;
    let rest = text.strip_prefix("#version").and_then(|rest| rest.split_once('\n'));
    Some(rest.map_or_else(|| text.clone(), |(_, rest)| format!("#version 460 compatibility\n{rest}")))
}

fn paste(root: &Path, file: &Path, depth: u32) -> Option<String> {
    let paste_line = |line: &str| match line.trim().strip_prefix("#include").and_then(|rest| rest.split('"').nth(1)) {
        Some(name) => {
            let path = name.strip_prefix('/').map_or_else(|| file.with_file_name(name), |name| root.join(name));
            paste(root, &path, depth.checked_sub(1)?)
        }
        None => Some(format!("{line}\n")),
    };
    String::from_utf8_lossy(&std::fs::read(file).ok()?).lines().map(paste_line).collect()
}
