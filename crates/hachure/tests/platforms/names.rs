//! Names that are free in GLSL and mean something in another language.

use crate::kernel::{PLATFORMS, check};
use hachure::{Compiler, Kind, Options, Source, Target};
use hachure_testkit::platforms::Inputs;

#[test]
fn a_member_may_be_called_like_a_type() {
    let glsl = "struct Light { int level; }; struct Pair { Light Light; Light other; };
        Pair pairs[2];
        void main() {
            pairs[gl_NumWorkGroups.x] = Pair(Light(3), Light(4));
            results[0] = pairs[1].Light.level * 10 + pairs[1].other.level;
        }";
    check(&PLATFORMS, glsl, [1; 3], Inputs::default(), &[34]);
}

#[test]
fn a_variable_may_be_called_like_a_compilers_own_word() {
    let glsl = "void main() {
            int RAY_FLAG_NONE = int(gl_NumWorkGroups.x) + 4, _Complex = RAY_FLAG_NONE * RAY_FLAG_NONE;
            results[0] = _Complex + RAY_FLAG_NONE;
            results[1] = _Complex;
        }";
    check(&PLATFORMS, glsl, [1; 3], Inputs::default(), &[30, 25]);
}

#[test]
fn a_reserved_name_for_the_entry_point_is_refused() {
    let mut options = Options::new(Target::Msl);
    options.entry_name = Some("main".into());
    let error = Compiler::new().compile(&Source::glsl("#version 460\nvoid main() {}", Kind::Compute), &options);
    assert!(error.unwrap_err().to_string().contains("as the entry point's name"));
}
