//! The shaders in `inputs/`, and a view of modules that are newer than the tests' spirv-dis.

use crate::{assert_has, compile};
use hachure::{Compiler, Environment, Kind, Options, Source, Target};
use hachure_ir::{Capability, Op};
use hachure_testkit::Random;
use hachure_testkit::damage::{self, Vocabulary};
use std::fs;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/glsl/inputs");

pub fn input(name: &str) -> (String, Kind) {
    let &(_, kind) = Kind::NAMED.iter().find(|(extension, _)| name.ends_with(extension)).unwrap();
    (fs::read_to_string(format!("{FOLDER}/{name}")).unwrap(), kind)
}

pub fn all_inputs() -> Vec<(String, Kind)> {
    let mut names = Vec::from_iter(fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name()));
    names.sort();
    names.iter().map(|name| input(name.to_str().unwrap())).collect()
}

/// Checks what an input is refused for once a piece of it has been replaced.
#[track_caller]
pub fn assert_refused(name: &str, cases: &[(&str, &str, &str)]) {
    let (text, kind) = input(name);
    for &(old, new, message) in cases {
        assert!(text.contains(old), "no `{old}` in {name}");
        let error = compile(&text.replacen(old, new, 1), kind, Target::Spirv, |_| {}).map(drop).expect_err(new);
        assert_has(&error, &[message, "shader:"]);
    }
}

/// The opcode and the other words of each instruction.
pub struct Listing(pub Vec<(u16, Vec<u32>)>);

impl Listing {
    /// A shader for Vulkan 1.3, as written and optimized.
    #[track_caller]
    pub fn both((text, kind): &(String, Kind)) -> [Listing; 2] {
        [false, true].map(|optimize| {
            let output = compile(text, *kind, Target::Spirv, |options| {
                (options.optimize, options.environment) = (optimize, Some(Environment::Vulkan1_3));
            });
            let (output, mut all) = (output.unwrap(), Vec::new());
            let mut words = &output.spirv().unwrap()[5..];
            while let Some(&head) = words.first() {
                let instruction;
                (instruction, words) = words.split_at((head >> 16) as usize);
                all.push((head as u16, instruction[1..].to_vec()));
            }
            Listing(all)
        })
    }

    pub fn all(&self, op: Op) -> Vec<&[u32]> {
        self.0.iter().filter(|(opcode, _)| *opcode == op.opcode()).map(|(_, words)| &words[..]).collect()
    }

    #[track_caller]
    pub fn one(&self, op: Op) -> &[u32] {
        let [only] = self.all(op)[..] else { panic!("there is not exactly one {op}") };
        only
    }

    /// The bits of some scalar constants.
    #[track_caller]
    pub fn constants(&self, ids: &[u32]) -> Vec<u32> {
        ids.iter().map(|&id| self.all(Op::Constant).iter().find(|words| words[1] == id).unwrap()[2]).collect()
    }

    pub fn name(&self, id: u32) -> String {
        let words = self.all(Op::Name).into_iter().find(|words| words[0] == id).unwrap_or(&[0]);
        words[1..].iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).map(char::from).collect()
    }

    /// The names of its capabilities other than `Shader`, in the order of the alphabet.
    pub fn capabilities(&self) -> String {
        let mut names = Vec::from_iter(self.all(Op::Capability).iter().map(|words| Capability(words[0]).to_string()));
        names.retain(|name| name != "Shader");
        names.sort();
        names.join(" ")
    }
}

#[test]
fn each_input_is_read_back_and_is_refused_for_text() {
    let mut compiler = Compiler::new();
    for (text, kind) in all_inputs() {
        for optimize in [false, true] {
            let output = compile(&text, kind, Target::Spirv, |options| options.optimize = optimize).unwrap();
            compiler.compile(&Source::spirv_words(output.spirv().unwrap()), &Options::new(Target::Spirv)).unwrap();
        }
        for target in [Target::Essl, Target::Glsl, Target::Hlsl, Target::Msl, Target::Wgsl] {
            let error = compile(&text, kind, target, |options| options.environment = Some(Environment::Vulkan1_2));
            assert_has(&error.map(drop).unwrap_err(), &["express"]);
        }
    }
}

#[test]
fn damaged_inputs_are_refused_or_compiled() {
    let (inputs, vocabulary, mut accepted) = (all_inputs(), Vocabulary::glsl(), 0);
    for seed in 0..1000 {
        let (original, kind) = &inputs[seed as usize % inputs.len()];
        let text = damage::text(original, &vocabulary, &mut Random::new(seed));
        println!("seed {seed}:\n{text}");
        accepted += u32::from(compile(&text, *kind, Target::Spirv, |options| options.optimize = true).is_ok());
    }
    assert!(accepted > 50, "only {accepted} compile, which tests little");
}

#[test]
fn what_would_take_quadratic_time_has_a_limit() {
    let many =
        |count, each: &str| String::from_iter((0..count).map(|index: u32| each.replace('$', &index.to_string())));
    let cases = [
        ("scene.rgen", "void main", many(257, "rayPayloadEXT int p$;"), "at most 256 payloads"),
        ("heap.comp", "void main", many(1025, "layout(descriptor_heap) uniform sampler s$[];"), "at most 1024 arrays"),
        ("intrinsics.comp", "void main", many(257, "spirv_execution_mode(60000, $);"), "at most 255 modes"),
        ("long.comp", "some++", many(257, "vector<int, 16384>($);"), "over 4194304 lanes"),
    ];
    for (name, old, more, message) in cases {
        assert_refused(name, &[(old, &(more + old), message)]);
    }
}
