//! Makes the table of names and operands that SPIR-V's assembly text needs. `hachure_spirv::spellings` describes it.

use crate::Result;
use crate::grammar::{HEADER, is_for_shaders, list, merged, number, text};
use serde_json::Value as Json;
use std::fmt::Write;

/// The instruction sets whose names every spirv-as knows, each with the middle of its grammar's file name.
const SETS: [(&str, &str); 8] = [
    ("GLSL.std.450", "glsl.std.450"),
    ("NonSemantic.Shader.DebugInfo.100", "nonsemantic.shader.debuginfo.100"),
    ("OpenCL.DebugInfo.100", "opencl.debuginfo.100"),
    ("DebugInfo", "debuginfo"),
    ("SPV_AMD_gcn_shader", "spv-amd-gcn-shader"),
    ("SPV_AMD_shader_ballot", "spv-amd-shader-ballot"),
    ("SPV_AMD_shader_explicit_vertex_parameter", "spv-amd-shader-explicit-vertex-parameter"),
    ("SPV_AMD_shader_trinary_minmax", "spv-amd-shader-trinary-minmax"),
];

pub fn table(core: &Json, supplement: &Json, load: &dyn Fn(&str) -> Result<Json>) -> Result<String> {
    let mut out = HEADER.to_owned();
    add_grammar(&mut out, "Op", "", core, supplement)?;
    for (set, file) in SETS {
        add_grammar(&mut out, set, &format!("{set}/"), &load(&format!("extinst.{file}.grammar.json"))?, &Json::Null)?;
    }
    Ok(out)
}

/// `prefix` keeps the enumerations of one grammar apart from those of the others.
fn add_grammar(out: &mut String, title: &str, prefix: &str, grammar: &Json, supplement: &Json) -> Result<()> {
    writeln!(out, "[{title}]")?;
    for op in merged(&grammar["instructions"], &supplement["instructions"], "opcode") {
        if is_for_shaders(op) {
            writeln!(out, "{} {}{}", op["opcode"], text(&op["opname"]), kinds(&op["operands"], prefix))?;
        }
    }
    for kind in list(&grammar["operand_kinds"]).iter().filter(|kind| text(&kind["category"]).ends_with("Enum")) {
        let name = text(&kind["kind"]);
        writeln!(out, "[{prefix}{name}]{}", if kind["category"] == "BitEnum" { " mask" } else { "" })?;
        for entry in merged(&kind["enumerants"], &supplement[name], "value") {
            let value = number(&entry["value"]).ok_or("an enumerant has no value")?;
            writeln!(out, "{value} {}{}", text(&entry["enumerant"]), kinds(&entry["parameters"], prefix))?;
        }
    }
    Ok(())
}

fn kinds(operands: &Json, prefix: &str) -> String {
    let spell = |operand: &Json| {
        let kind = match text(&operand["kind"]) {
            "IdResultType" => "type".to_owned(),
            "IdResult" => "result".to_owned(),
            "LiteralInteger" => "int".to_owned(),
            "LiteralFloat" => "float".to_owned(),
            "LiteralString" => "text".to_owned(),
            "PairIdRefLiteralInteger" => "member".to_owned(),
            kind if kind.starts_with("Id") || kind == "PairIdRefIdRef" => "id".to_owned(),
            kind if kind.starts_with("Literal") || kind.starts_with("Pair") => return " rest".to_owned(),
            kind => format!("{prefix}{kind}"),
        };
        format!(" {kind}{}", if operand["quantifier"] == "*" { "*" } else { "" })
    };
    list(operands).iter().map(spell).collect()
}
