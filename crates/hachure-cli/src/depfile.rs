//! The rules that tell Make or Ninja what an output was made from.

use crate::files;
use crate::report::Failure;
use std::path::{Path, PathBuf};

/// How GNU Make wants a character spelled in a target and in a prerequisite. Ninja reads the first four alike.
const ESCAPES: &[(u8, [&str; 2])] = &[
    (b' ', [r"\ "; 2]),
    (b'#', [r"\#"; 2]),
    (b'$', ["$$"; 2]),
    (b':', [r"\:"; 2]),
    (b'%', [r"\%", "%"]),
    (b'|', ["|", r"\|"]),
    (b'*', [r"\*"; 2]),
    (b'?', [r"\?"; 2]),
    (b'[', [r"\["; 2]),
    // Make looks for a semicolon twice, and takes backslashes away each time.
    (b';', [r"\\\;"; 2]),
    // No backslash keeps this from making the line an assignment.
    (b'=', ["$(strip =)"; 2]),
];

#[derive(Clone, Copy)]
enum Role {
    Target,
    Prerequisite,
}

/// A rule for each target, and an empty one for each of the `further` files, so that Make carries on when one of those
/// has been deleted.
pub fn rules(targets: &[PathBuf], inputs: &[PathBuf], further: &[PathBuf]) -> Result<Vec<u8>, Failure> {
    let mut sources: Vec<&PathBuf> = Vec::new();
    for path in inputs.iter().chain(further).filter(|path| !files::is_standard(path)) {
        sources.extend((!sources.contains(&path)).then_some(path));
    }
    let mut text = Vec::new();
    for target in targets {
        add_rule(&mut text, target, &sources)?;
    }
    for source in sources.iter().filter(|source| !inputs.contains(source)) {
        add_rule(&mut text, source, &[])?;
    }
    Ok(text)
}

/// One rule, as glslc writes it. A `spelled_target` is written as it is, and stands in for `target`.
pub fn rule(target: &Path, spelled_target: Option<&[u8]>, prerequisites: &[&PathBuf]) -> Result<Vec<u8>, Failure> {
    let mut text = spelled_target.unwrap_or_default().to_vec();
    add_rule(&mut text, if spelled_target.is_some() { Path::new("") } else { target }, prerequisites)?;
    Ok(text)
}

fn add_rule(text: &mut Vec<u8>, target: &Path, prerequisites: &[&PathBuf]) -> Result<(), Failure> {
    text.extend(spell(target, Role::Target)?);
    // `&:` would make a group of targets.
    text.extend(if text.ends_with(b"&") { &b" :"[..] } else { b":" });
    for prerequisite in prerequisites {
        text.push(b' ');
        text.extend(spell(prerequisite, Role::Prerequisite)?);
    }
    text.push(b'\n');
    Ok(())
}

fn spell(path: &Path, role: Role) -> Result<Vec<u8>, Failure> {
    let name = path.as_os_str().as_encoded_bytes();
    if !has_spelling(name) {
        return Err(Failure::Message(format!("a depfile cannot name {path:?}, since Make would misread it")));
    }
    let (mut spelled, mut backslashes) = (Vec::new(), 0);
    for &byte in name {
        match ESCAPES.iter().find(|escape| escape.0 == byte).map(|escape| escape.1[role as usize]) {
            Some(escape) => {
                // Before an escape, the name's own backslashes must be escaped too.
                spelled.extend(std::iter::repeat_n(b'\\', if escape.starts_with('\\') { backslashes } else { 0 }));
                spelled.extend(escape.bytes());
            }
            None => spelled.push(byte),
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    Ok(spelled)
}

fn has_spelling(name: &[u8]) -> bool {
    let has_any = |bytes: &[u8]| name.iter().any(|byte| bytes.contains(byte));
    let is_home = name.strip_prefix(b"./").unwrap_or(name).starts_with(b"~");
    let is_archive_member = name.ends_with(b")") && has_any(b"(");
    // Where a name is read more than once, no number of backslashes stands for one.
    let loses_backslash = name.ends_with(b"\\") || has_any(b"\\") && has_any(b"*?[;");
    !(name.iter().any(u8::is_ascii_control) || name.ends_with(b" ") || is_home || is_archive_member || loses_backslash)
}
