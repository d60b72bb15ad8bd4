//! Checks over a corpus of GLSL that hachure's SPIR-V asks no more of a device than glslang's.

use crate::Result;
use hachure_testkit::demands::Demands;
use hachure_testkit::{tools, values};
use serde_json::Value as Json;
use std::{fs, path::Path, process::Command};

/// Compares each shader of the corpus's `manifest.json` that glslang compiles as it stands, at both levels.
///
/// Outside the core tier a shader may be refused, as some use extensions that hachure lacks. Those are counted apart.
pub fn judge(hachure: &str, corpus: &Path) -> Result<()> {
    let manifest: Vec<Json> = serde_json::from_slice(&fs::read(corpus.join("manifest.json"))?)?;
    let (mut passed, mut failed, mut refused) = (0, 0, 0);
    for case in manifest.iter().filter(|case| case["peers"]["spirv"] == "direct") {
        match compare(hachure, corpus, case) {
            Ok(Outcome::Modest) => passed += 1,
            Ok(Outcome::Refused) => refused += 1,
            Err(why) => {
                println!("FAIL {}: {why}", case["path"]);
                failed += 1;
            }
        }
    }
    println!("demands: {passed}/{} ask no more than glslang's; {refused} others are refused", passed + failed);
    if failed == 0 && passed > 0 { Ok(()) } else { Err("not every shader passes".into()) }
}

enum Outcome {
    Modest,
    Refused,
}

fn compare(hachure: &str, corpus: &Path, case: &Json) -> Result<Outcome> {
    let [path, stage, env] = ["path", "stage", "env"].map(|key| case[key].as_str().unwrap_or_default());
    let defines = case["defines"].as_array().into_iter().flatten().filter_map(Json::as_str);
    let (path, defines) = (corpus.join(path), Vec::from_iter(defines.map(|define| format!("-D{define}"))));
    let mut options = vec!["--aml", "--amb", "--target-env", env];
    options.extend(defines.iter().map(String::as_str));
    let reference = Demands::of(&tools::glslang(stage, &fs::read(&path)?, &options)?);
    for level in ["-O0", "-O1"] {
        let settings = ["--from", "glsl", "--to", "spv", "--kind", stage, "--env", env, level, "-o", "-"];
        let output = Command::new(hachure).arg("compile").arg(&path).args(settings).args(&defines).output()?;
        if output.status.code() == Some(1) && case["tier"] != "core" {
            return Ok(Outcome::Refused);
        } else if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        let excess = Demands::of(&values(&output.stdout)).beyond(&reference);
        if !excess.is_empty() {
            return Err(format!("{level}: {}", excess.join("; ")).into());
        }
    }
    Ok(Outcome::Modest)
}
