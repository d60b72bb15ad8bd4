//! Compiles MSL kernels as C++, and runs them on the CPU.
//!
//! This shows what a kernel computes, and that it stays clear of C++'s undefined behaviour. It is blind to address
//! spaces, and says nothing of what Apple's compiler accepts.

use super::slots::{self, Content, Launch};
use super::{Dispatch, Inputs, reflection};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

const HEADERS: [(&str, &str); 3] = [
    ("types.h", include_str!("types.h")),
    ("library.h", include_str!("library.h")),
    ("driver.h", include_str!("driver.h")),
];

const OPTIONS: &[&str] = &[
    "-std=c++20",
    "-w",
    "-fdeclspec",
    "-fsigned-char",
    "-ffp-contract=off",
    "-Xclang",
    "-cl-single-precision-constant",
    "-fsanitize=signed-integer-overflow,integer-divide-by-zero,return,bool",
    "-fsanitize-trap=all",
];

pub fn run(dispatches: &[&Dispatch]) -> Vec<Result<Inputs, String>> {
    if dispatches.is_empty() {
        return Vec::new();
    }
    let folder = tempfile::tempdir().expect("a temporary folder");
    match build(folder.path(), dispatches) {
        Ok(()) => dispatches.iter().enumerate().map(|(index, it)| launch(folder.path(), index, it)).collect(),
        Err(said) if dispatches.len() == 1 => vec![Err(said)],
        // Halving finds the kernels that are at fault.
        Err(_) => dispatches.chunks(dispatches.len().div_ceil(2)).flat_map(run).collect(),
    }
}

fn build(folder: &Path, dispatches: &[&Dispatch]) -> Result<(), String> {
    let kernels = String::from_iter(dispatches.iter().enumerate().map(|(index, it)| as_cpp(index, it)));
    let entries = String::from_iter((0..dispatches.len()).map(|index| format!("kernel_{index}::hachure_enter, ")));
    let program = format!(
        "#define SWIZZLES {}\n#include \"library.h\"\n{kernels}void (*kernels[])() = {{{entries}}};\n#include \"driver.h\"\n",
        swizzles(&kernels)
    );
    for (name, text) in HEADERS.into_iter().chain([("kernels.cpp", program.as_str())]) {
        fs::write(folder.join(name), text).expect("a writable temporary folder");
    }
    let compile =
        |clang| Command::new(clang).args(OPTIONS).args(["kernels.cpp", "-o", "kernels"]).current_dir(folder).output();
    let output = compile("clang++-19").or_else(|_| compile("clang++"));
    let output =
        output.unwrap_or_else(|error| panic!("cannot run clang++ ({error}); see scripts/install-test-packages"));
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}

/// Declares the swizzles that the text uses. All 336 would slow clang down.
fn swizzles(text: &str) -> String {
    let after_dots = text.split('.').filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    let is_swizzle = |name: &&str| (2..=4).contains(&name.len()) && name.chars().all(|lane| "xyzw".contains(lane));
    let declare = |name: &str| {
        let lanes = Vec::from_iter(name.chars().filter_map(|lane| "xyzw".find(lane)).map(|lane| lane.to_string()));
        format!("SWIZZLE({name}, {}, {}) ", name.len(), lanes.join(", "))
    };
    BTreeSet::from_iter(after_dots.filter(is_swizzle)).into_iter().map(declare).collect()
}

/// A kernel in a namespace of its own, with its constants set, and with a function that gives it its arguments.
fn as_cpp(index: usize, Dispatch { shader, inputs, .. }: &Dispatch) -> String {
    let (reflection, mut text) =
        (reflection(shader), shader.text().expect("MSL").replace("#include <metal_stdlib>", ""));
    let (mut before, mut after) = (String::new(), String::new());
    for constant in &reflection.specialization_constants {
        let (id, name) = (constant.id, format!("SPEC_CONSTANT_{}", constant.id));
        let value = inputs.constants.iter().find(|it| it.0 == id).map(|it| slots::literal(reflection, id, it.1));
        if constant.is_macro {
            before.extend(value.map(|value| format!("#define {name} {value}\n")));
            after += &format!("#undef {name}\n");
        } else {
            text = text.replace(&format!("is_function_constant_defined({name})"), &value.is_some().to_string());
            text = text
                .replace(&format!("[[function_constant({id})]]"), &format!("= {}", value.as_deref().unwrap_or("0")));
        }
    }
    // Workgroups run one after another, so what their threads share can be static.
    let share = |line: &str| match line.strip_prefix("    threadgroup ") {
        Some(declaration) => format!("    static {declaration}\n"),
        None => format!("{line}\n"),
    };
    let text = String::from_iter(text.lines().map(share));
    let entry = &reflection.entry_points[0].name;
    let parameters = text.split_once(&format!("kernel void {entry}(")).and_then(|(_, rest)| rest.split_once('{'));
    let attributes = parameters.expect("a kernel").0.split("[[").skip(1).filter_map(|rest| rest.split_once("]]"));
    let arguments = Vec::from_iter(attributes.map(|(attribute, _)| format!("::host::{attribute}"))).join(", ");
    format!(
        "namespace kernel_{index} {{\n{before}#line 1\n{text}void hachure_enter() {{ {entry}({arguments}); }}\n{after}}}\n"
    )
}

fn launch(folder: &Path, index: usize, dispatch: &Dispatch) -> Result<Inputs, String> {
    let reflection = reflection(&dispatch.shader);
    let slots = slots::fill(reflection, &dispatch.inputs, Launch::Groups(dispatch.groups));
    let own = folder.join(index.to_string());
    fs::create_dir(&own).expect("a writable temporary folder");
    for slot in &slots {
        let (Content::Uniforms(bytes) | Content::Storage(bytes)) = &slot.content else {
            panic!("MSL runs only on buffers")
        };
        fs::write(own.join(slot.binding.to_string()), bytes).expect("a writable temporary folder");
    }
    let size = reflection.workgroup_size.expect("a workgroup size");
    let numbers = [index as u32].into_iter().chain(dispatch.groups).chain(size).map(|number| number.to_string());
    let output = Command::new(folder.join("kernels")).args(numbers).current_dir(&own).output().expect("the kernels");
    if !output.status.success() {
        return Err(format!("the kernel ended with {}. {}", output.status, String::from_utf8_lossy(&output.stderr)));
    }
    let contents = slots.iter().map(|slot| fs::read(own.join(slot.binding.to_string())).ok()).collect();
    Ok(slots::read_back(&dispatch.inputs, &slots, contents))
}
