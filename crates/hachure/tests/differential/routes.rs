//! The ways from a module to its results. Modules have the interface of `generate::compute`.

use hachure::{Compiler, Error, Kind, Language, Options, Output, Source, Target};
use hachure_ir::{Module, text};
use hachure_oracle::generate;
use hachure_testkit::gl::{Api, Gl};
use hachure_testkit::vulkan::{Binding, Vulkan};
use hachure_testkit::{bytes, tools};

/// Inputs, and the right output for each.
pub struct Trial {
    pub inputs: Vec<u32>,
    pub expected: Vec<u32>,
}

/// The drivers.
pub struct Judge {
    vulkan: Vulkan,
    es: Gl,
}

impl Judge {
    pub fn new() -> Judge {
        Judge { vulkan: Vulkan::new(), es: Gl::new(Api::Es) }
    }

    /// With and without optimization: on the evaluator, as SPIR-V on lavapipe, and as GLSL ES on llvmpipe.
    pub fn check(&self, spirv: &[u32], trial: &Trial) {
        for (written, optimize) in evaluate(spirv, trial).iter().zip([false, true]) {
            tools::assert_valid(written);
            if !trial.inputs.is_empty() {
                assert_eq!(self.on_lavapipe(written, trial), trial.expected, "SPIR-V, optimized: {optimize}");
                let essl = compile(spirv, Target::Essl, optimize).unwrap();
                let text = essl.text().unwrap();
                assert_eq!(self.on_llvmpipe(text, trial), trial.expected, "optimized: {optimize}\n{text}");
            }
        }
    }

    /// The same for what spirv-opt makes of the module, which has shapes that our writer never does.
    pub fn check_after_spirv_opt(&self, spirv: &[u32], trial: &Trial) {
        let theirs = tools::spirv_opt(spirv).and_then(|theirs| tools::validate(&theirs, "vulkan1.1").map(|()| theirs));
        match theirs {
            Ok(theirs) if self.on_lavapipe(&theirs, trial) == trial.expected => self.check(&theirs, trial),
            _ => println!("spirv-opt broke this module"),
        }
    }

    fn on_llvmpipe(&self, essl: &str, trial: &Trial) -> Vec<u32> {
        let _source = self.es.storage_buffer(0, &trial.inputs);
        let sink = self.es.storage_buffer(1, &vec![0_u32; trial.inputs.len()]);
        self.es.program(&[("comp", essl)]).dispatch([trial.inputs.len() as u32, 1, 1]);
        sink.read()
    }

    fn on_lavapipe(&self, spirv: &[u32], trial: &Trial) -> Vec<u32> {
        let (mut source, mut sink) = (trial.inputs.clone(), vec![0; trial.inputs.len()]);
        let bindings = &mut [(0, Binding::Storage(&mut source)), (1, Binding::Storage(&mut sink))];
        self.vulkan.compute(spirv, [trial.inputs.len() as u32, 1, 1], bindings);
        sink
    }
}

/// Evaluates a module as read, as written again, optimized, and optimized twice. Returns it as written and as optimized.
pub fn evaluate(spirv: &[u32], trial: &Trial) -> [Vec<u32>; 2] {
    let write = |spirv: &[u32], optimize| compile(spirv, Target::Spirv, optimize).unwrap().spirv().unwrap().to_vec();
    let (plain, optimized) = (write(spirv, false), write(spirv, true));
    let twice = write(&optimized, true);
    for (route, spirv) in [("as read", spirv), ("as written", &plain), ("optimized", &optimized), ("twice", &twice)] {
        let mut module = Module::default();
        hachure_spirv::Reader::default().read(bytes(spirv), &mut module).unwrap();
        let outputs = generate::outputs(&module, &trial.inputs).map_err(|error| error.to_string());
        assert_eq!(outputs.as_ref(), Ok(&trial.expected), "the evaluator, {route}\n{}", text::print(&module));
    }
    [plain, optimized]
}

/// Evaluates what the front end makes of a module's GLSL ES, with and without optimization.
pub fn evaluate_as_essl(spirv: &[u32], trial: &Trial) {
    let mut options = Options::new(Target::Spirv);
    options.optimize = false;
    for optimize in [false, true] {
        let essl = compile(spirv, Target::Essl, optimize).unwrap();
        let text = essl.text().unwrap();
        let source = Source::new(Language::Glsl, text.as_bytes()).kind(Kind::Compute);
        let again = Compiler::new().compile(&source, &options).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let mut module = Module::default();
        hachure_spirv::Reader::default().read(&again.to_bytes(), &mut module).unwrap();
        let outputs = generate::outputs(&module, &trial.inputs).map_err(|error| error.to_string());
        assert_eq!(outputs.as_ref(), Ok(&trial.expected), "optimized: {optimize}\n{text}");
    }
}

pub fn is_accepted(spirv: &[u32]) -> bool {
    compile(spirv, Target::Spirv, false).inspect_err(|error| println!("{error}")).is_ok()
}

pub fn to_spirv(module: &Module) -> Vec<u32> {
    let mut options = Options::new(Target::Spirv);
    options.optimize = false;
    let output = Compiler::new().compile(&Source::new(Language::Ir, text::print(module).as_bytes()), &options);
    output.unwrap().spirv().unwrap().to_vec()
}

pub fn compile(spirv: &[u32], target: Target, optimize: bool) -> Result<Output, Error> {
    let mut options = Options::new(target);
    options.optimize = optimize;
    Compiler::new().compile(&Source::spirv(bytes(spirv)), &options)
}
