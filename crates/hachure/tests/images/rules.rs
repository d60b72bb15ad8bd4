use crate::{compile, compute, format};
use hachure::images::{ImageFormat, Scan, Widen};
use hachure::{Compiler, Options, Source, Target};
use hachure_testkit::{bytes, tools};

const SHARED_FUNCTION: &str = "
    layout(binding = 0) writeonly uniform image2D first;
    layout(binding = 1) writeonly uniform image2D second[2];
    layout(binding = 3, rgba8) writeonly uniform image2D declared;
    layout(binding = 4) uniform sampler2D sampled;
    void clear(writeonly image2D target) { imageStore(target, ivec2(0), texelFetch(sampled, ivec2(0), 0)); }
    void main() { clear(first); clear(second[1]); imageStore(declared, ivec2(0), vec4(1)); }";

fn bind(pairs: &[(&str, &str)]) -> Vec<(String, ImageFormat)> {
    pairs.iter().map(|&(name, bound)| (name.to_owned(), format(bound))).collect()
}

#[test]
fn only_missing_formats_are_baked_and_each_variable_gets_its_own() {
    let bound =
        bind(&[("first", "rg16"), ("second", "r8"), ("declared", "r32f"), ("sampled", "r8"), ("absent", "r8ui")]);
    for (target, carriers) in [(Target::Spirv, ["rg16", "r8", "rgba8"]), (Target::Essl, ["rgba16ui", "rgba8", "rgba8"])]
    {
        for optimize in [false, true] {
            let change = |options: &mut Options| (options.image_formats, options.optimize) = (bound.clone(), optimize);
            let output = compile(&compute(SHARED_FUNCTION), target, change).unwrap();
            let images = &output.reflection().unwrap().images;
            let of = |name| {
                images
                    .iter()
                    .find(|image| image.name == name)
                    .map(|image| (image.format.unwrap(), image.carrier.unwrap()))
            };
            let found = ["first", "second", "declared"].map(|name| of(name).unwrap());
            assert_eq!((found.map(|each| each.0), found.map(|each| each.1)), (["rg16", "r8", "rgba8"], carriers));
            match output.spirv() {
                Some(spirv) => {
                    tools::assert_valid(spirv);
                    assert!(!tools::disassemble(spirv).contains("WithoutFormat"));
                }
                None => tools::assert_valid_glsl("comp", output.text().unwrap()),
            }
        }
    }
}

#[test]
fn a_wrong_class_or_a_missing_format_names_the_image() {
    for (bound, cause) in
        [(bind(&[("first", "r8"), ("second", "r8ui")]), "unsigned"), (bind(&[("first", "r8")]), "needs a format")]
    {
        let error =
            compile(&compute(SHARED_FUNCTION), Target::Essl, |options| options.image_formats = bound).unwrap_err();
        assert!(error.to_string().contains("`second`") && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_module_with_nothing_to_do_is_unchanged() {
    let spirv = compute(SHARED_FUNCTION);
    let plain = compile(&spirv, Target::Spirv, |options| options.optimize = false).unwrap();
    let asked = compile(&spirv, Target::Spirv, |options| {
        (options.optimize, options.widen, options.image_formats) = (false, Widen::All, bind(&[("declared", "r8")]));
    });
    assert_eq!(asked.unwrap().spirv(), plain.spirv());
}

#[test]
fn only_the_listed_formats_are_widened_and_equal_types_merge() {
    let spirv = compute(
        "layout(binding = 0, rg32f) uniform image2D pair; layout(binding = 1, rgba32f) uniform image2D full;
         layout(binding = 2, r8) uniform image2D kept;
         void main() { imageStore(pair, ivec2(0), imageLoad(full, ivec2(0)) + imageLoad(kept, ivec2(0))); }",
    );
    let output = compile(&spirv, Target::Spirv, |options| options.widen = Widen::Only(vec![format("rg32f")])).unwrap();
    tools::assert_valid(output.spirv().unwrap());
    let text = tools::disassemble(output.spirv().unwrap());
    assert_eq!(["Rgba32f", "Rg32f", "R8"].map(|format| text.matches(format).count()), [1, 0, 1], "{text}");
}

#[test]
fn an_image_that_is_read_and_written_is_declared_twice() {
    let spirv = compute(
        "layout(binding = 3, rgba8) restrict uniform image2D canvas;
         void main() { imageStore(canvas, ivec2(0), vec4(1)); imageStore(canvas, ivec2(1), imageLoad(canvas, ivec2(0))); }",
    );
    let output = compile(&spirv, Target::Essl, |_| {}).unwrap();
    let text = output.text().unwrap();
    tools::assert_valid_glsl("comp", text);
    assert_eq!(["binding = 3", "coherent", "restrict"].map(|word| text.matches(word).count()), [2, 2, 0], "{text}");
    let place = |word| text.find(word).unwrap();
    assert!(
        place("imageStore") < place("memoryBarrierImage") && place("memoryBarrierImage") < place("imageLoad"),
        "{text}"
    );
    assert_eq!(Vec::from_iter(output.reflection().unwrap().images.iter().map(|image| &image.name)), ["canvas"]);
}

#[test]
fn a_parsed_shader_is_emitted_as_if_compiled() {
    let (spirv, mut compiler, mut options) = (compute(SHARED_FUNCTION), Compiler::new(), Options::new(Target::Essl));
    let source = Source::spirv(bytes(&spirv));
    let shader = compiler.parse(&source, &options).unwrap();
    assert!(compiler.emit(&shader, &options).unwrap_err().diagnostics()[0].word_offset.is_some());
    for bound in ["rg16_snorm", "r11f_g11f_b10f", "rgba8"] {
        options.image_formats = bind(&[("first", bound), ("second", "r8")]);
        assert_eq!(
            compiler.emit(&shader, &options).unwrap().text(),
            compiler.compile(&source, &options).unwrap().text()
        );
    }
}

#[test]
fn the_scan_finds_what_the_host_must_care_about() {
    let cases = [
        ("layout(binding = 0) writeonly uniform image2D image;", (true, false)),
        ("layout(binding = 0, rg8) uniform image2D image;", (false, true)),
        (
            "layout(binding = 0, rgba8) uniform image2D image; layout(binding = 1) uniform sampler2D other;",
            (false, false),
        ),
    ];
    for (declarations, expected) in cases {
        let spirv = compute(&format!("{declarations} void main() {{}}"));
        let scan = Scan::of_spirv(bytes(&spirv)).unwrap();
        assert_eq!((scan.has_formatless, scan.has_non_core), expected);
        assert_eq!(
            Compiler::new().parse(&Source::spirv(bytes(&spirv)), &Options::new(Target::Essl)).unwrap().scan(),
            scan
        );
    }
}
