//! The time that an OpenGL driver takes to compile and link a shader pack's programs: from their source, and from
//! hachure's GLSL ES at each level. The folder is as for `packs`. EGL's own variables choose the driver.

use std::path::Path;

use hachure::{Compiler, Kind, Source};
use hachure_bench::{Arguments, median, pack_options, paste_includes, seconds};
use hachure_testkit::gl::{Api, Gl};

/// A vertex stage and a fragment stage.
type Texts = [String; 2];

const FORMS: [&str; 3] = ["the source", "`-O0`", "`-O1`"];

/// A program in each of the forms.
fn forms(root: &Path, vertex: &Path) -> Option<[Texts; 3]> {
    let texts = [paste_includes(root, vertex)?, paste_includes(root, &vertex.with_extension("fsh"))?];
    let (sources, mut options) =
        ([Source::glsl(&texts[0], Kind::Vertex), Source::glsl(&texts[1], Kind::Fragment)], pack_options());
    let mut translate = |optimize| {
        options.optimize = optimize;
        let program = Compiler::new().link(&sources, &options).ok()?;
        let text = |kind| Some(program.stage(kind)?.text()?.to_owned());
        Some([text(Kind::Vertex)?, text(Kind::Fragment)?])
    };
    let (plain, optimized) = (translate(false)?, translate(true)?);
    let defines = String::from_iter(options.defines.iter().map(|(name, value)| format!("\n#define {name} {value}")));
    Some([texts.each_ref().map(|text| text.replacen('\n', &format!("{defines}\n"), 1)), plain, optimized])
}

fn main() {
    let arguments = Arguments::parse();
    let (root, cases) = (arguments.subfolder("shaders"), arguments.cases("shaders", &["vsh"]));
    let (desktop, es, mut calls) = (Gl::new(Api::Compatibility), Gl::new(Api::Es), 0);
    let mut time = |form: usize, texts: &Texts| {
        // No cache in the driver's memory may have seen the text.
        calls += 1;
        let [vertex, fragment] = texts.each_ref().map(|text| format!("{text}\nconst int call_{calls} = 0;\n"));
        let (gl, mut is_linked) = (if form == 0 { &desktop } else { &es }, false);
        gl.raw();
        let time = seconds(|| is_linked = gl.link(&[("vert", &vertex), ("frag", &fragment)]).is_ok());
        is_linked.then_some(time)
    };
    let (mut times, mut refused) = (Vec::new(), [0; FORMS.len()]);
    for forms in cases.iter().filter_map(|case| forms(&root, &root.join(&case.name))) {
        let mut round = || [0, 1, 2].map(|form| time(form, &forms[form]));
        let rounds = Vec::from_iter((0..arguments.rounds).map(|_| round()));
        refused.iter_mut().zip(rounds[0]).for_each(|(count, time)| *count += usize::from(time.is_none()));
        if rounds[0].iter().all(Option::is_some) {
            times.push([0, 1, 2].map(|form| median(rounds.iter().filter_map(|round| round[form]))));
        }
    }
    println!("| the driver is given | programs | refused | median | total |\n| --- | ---: | ---: | ---: | ---: |");
    for (form, name) in FORMS.into_iter().enumerate() {
        let milliseconds = times.iter().map(|each| each[form] * 1e3);
        let (middle, total) = (median(milliseconds.clone()), milliseconds.sum::<f64>());
        println!("| {name} | {} | {} | {middle:.1} ms | {total:.0} ms |", times.len(), refused[form]);
    }
}
