//! Emitting a linked program again for another state, beside linking it. The folder holds pairs of GLSL stages, as
//! `NAME.vsh` and `NAME.fsh` or `NAME.vert` and `NAME.frag`. Includes that start with `/` are found from the folder.

use std::path::Path;

use hachure::{AlphaTest, Compiler, Kind, Linked, Options, ShaderObject, Source};
use hachure_bench::{Arguments, Outcome, pack_options, paste_includes, race};

/// A program, as each side takes it.
struct Job {
    /// Its stages with their includes expanded, as a layer gets them.
    texts: [String; 2],
    objects: Vec<ShaderObject>,
    linked: Linked,
}

fn sources(texts: &[String; 2]) -> [Source<'_>; 2] {
    [Source::glsl(&texts[0], Kind::Vertex), Source::glsl(&texts[1], Kind::Fragment)]
}

impl Job {
    fn new(root: &Path, vertex: &str, options: &Options) -> Option<Job> {
        let vertex = root.join(vertex);
        let fragment = vertex.with_extension(if vertex.extension()? == "vsh" { "fsh" } else { "frag" });
        let (texts, mut compiler) =
            ([paste_includes(root, &vertex)?, paste_includes(root, &fragment)?], Compiler::new());
        let objects = sources(&texts)
            .iter()
            .map(|source| compiler.compile_object(source, options).ok())
            .collect::<Option<Vec<_>>>()?;
        let linked = compiler.link_objects(&Vec::from_iter(&objects), options).ok()?;
        Some(Job { texts, objects, linked })
    }
}

fn main() {
    let arguments = Arguments::parse();
    let (root, cases) = (arguments.subfolder("shaders"), arguments.cases("shaders", &["vsh", "vert"]));
    let mut options = pack_options();
    (options.link.prune, options.reflect) = (true, true);
    let jobs =
        Vec::from_iter(cases.iter().filter_map(|case| Some((&*case.name, Job::new(&root, &case.name, &options)?))));
    let mut changed = options.clone();
    changed.fixed_function.alpha_test = AlphaTest::Greater;

    let (mut ours, mut peer) = (Compiler::new(), Compiler::new());
    let (mut emit, jobs) =
        (|job: &&Job| ours.emit_program(&job.linked, &changed).ok(), || jobs.iter().map(|it| (it.0, &it.1)));
    Outcome::print_header();
    race(&arguments, jobs(), &mut emit, |job| peer.link(&sources(&job.texts), &changed).ok())
        .print("emit again", "`link`, from the texts");
    let from_objects = |job: &&Job| {
        let linked = peer.link_objects(&Vec::from_iter(&job.objects), &changed).ok()?;
        peer.emit_program(&linked, &changed).ok()
    };
    race(&arguments, jobs(), &mut emit, from_objects).print("emit again", "`link_objects` and the first emit");
}
