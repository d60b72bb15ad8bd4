//! A C program that is built against shaderc's own header and library runs on ours.

#![cfg(target_os = "linux")]

use hachure_testkit::commands::{install_c_libraries, run};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const CC: &str = r#"cc -std=c99 -pedantic -Wall -Wextra -Werror -pthread "$PROGRAM""#;
/// The program prints the generator's number from the header of a module, which tells whose library it has met.
const OURS: &str = "0\n";
const VALGRIND: &str = "valgrind --quiet --error-exitcode=1";

/// Where the libraries that Cargo built beside this test are installed.
static PREFIX: LazyLock<PathBuf> =
    LazyLock::new(|| install_c_libraries(Path::new(env!("CARGO_TARGET_TMPDIR")).join("shaderc")));

fn shell(script: &str) -> String {
    run(Command::new("sh")
        .args(["-ec", script])
        .current_dir(&*PREFIX)
        .env("PROGRAM", format!("{CRATE}/tests/program.c")))
}

#[test]
fn a_program_for_the_real_library_runs_on_ours_without_leaks() {
    // Debian 12's library lacks the parts of glslang that it calls, so it can be linked but not run.
    let generator = shell(&format!(
        "{CC} -o dynamic $(pkg-config --cflags --libs shaderc) -Wl,--allow-shlib-undefined
         LD_LIBRARY_PATH=lib/hachure {VALGRIND} --leak-check=full ./dynamic"
    ));
    assert_eq!(generator, OURS);
}

#[test]
fn the_static_library_links() {
    assert_eq!(shell(&format!("{CC} -o static lib/hachure/libshaderc_combined.a -ldl -lm; ./static")), OURS);
}

#[test]
fn the_static_library_shows_nothing_that_could_clash_with_a_rust_program() {
    let symbols = shell("nm --extern-only --defined-only -j lib/hachure/libshaderc.a");
    let others = Vec::from_iter(symbols.lines().filter(|name| !name.starts_with("shaderc") && !name.is_empty()));
    assert!(symbols.contains("shaderc_compile_into_spv") && others.is_empty(), "{others:?}");
}

#[test]
fn pkg_config_finds_ours_only_when_it_is_asked_to() {
    let built = format!("{CC} -o ours $(PKG_CONFIG_PATH=lib/hachure/pkgconfig pkg-config --libs shaderc)");
    assert_eq!(shell(&format!("{built}; LD_LIBRARY_PATH=lib/hachure ./ours")), OURS);
    assert_eq!(shell("find lib -maxdepth 1 -name '*shaderc*'"), "");
}

#[test]
fn every_function_of_the_header_is_exported() {
    let missing = shell(
        r#"echo '#include <shaderc/shaderc.h>' | cc -E -P - | grep -oE 'shaderc_\w+\(' | tr -d '(' | sort -u >declared
           test "$(wc -l <declared)" -gt 40
           nm -D --defined-only -j lib/hachure/libshaderc.so.1 | sort | comm -13 - declared"#,
    );
    assert_eq!(missing, "");
}
