//! The header is fresh, and C and C++ programs build against the installed library and run.

#![cfg(all(target_os = "linux", feature = "pixel", feature = "render"))]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const CC: &str = "cc -std=c99 -pedantic -Wall -Wextra -Werror";
const VALGRIND: &str = "valgrind --quiet --error-exitcode=1 --leak-check=full";

/// Where the library that Cargo built beside this test is installed.
static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c library");
    _ = fs::remove_dir_all(&prefix);
    let mut install = Command::new(format!("{CRATE}/../../scripts/install-c-library"));
    run(install.arg(&prefix).env("HACHURE_BUILT", env::current_exe().unwrap().parent().unwrap()));
    prefix
});

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert!(output.status.success(), "{command:?}\n{out}{errors}");
    out
}

/// Runs a script in the prefix, with the sources in `$TESTS`.
fn shell(script: &str) -> String {
    let environment = [("PKG_CONFIG_PATH", "lib/pkgconfig"), ("LD_LIBRARY_PATH", "lib")];
    run(Command::new("sh")
        .args(["-ec", script])
        .current_dir(&*PREFIX)
        .envs(environment)
        .env("TESTS", format!("{CRATE}/tests")))
}

#[test]
fn the_header_is_fresh() {
    let config = cbindgen::Config::from_file(format!("{CRATE}/cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(format!("{CRATE}/src/lib.rs")).generate();
    let (mut header, path) = (Vec::new(), format!("{CRATE}/include/hachure.h"));
    bindings.unwrap().write(&mut header);
    if env::var_os("HACHURE_WRITE_HEADER").is_some() {
        fs::write(&path, &header).unwrap();
    }
    assert!(fs::read(path).unwrap() == header, "run this test again with HACHURE_WRITE_HEADER=1");
}

#[test]
fn the_tour_leaks_nothing_and_reads_nothing_it_should_not() {
    let version = shell(&format!(
        r#"{CC} "$TESTS/tour.c" -o tour -pthread $(pkg-config --cflags --libs hachure)
           {VALGRIND} ./tour"#
    ));
    assert_eq!(version.trim(), env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_widened_image_works_on_gles() {
    // Under valgrind, llvmpipe would spend most of a minute in LLVM.
    shell(&format!(
        r#"{CC} "$TESTS/gles.c" -o gles $(pkg-config --cflags --libs hachure egl glesv2)
           GALLIUM_DRIVER=softpipe {VALGRIND} --suppressions="$TESTS/driver.supp" ./gles"#
    ));
}

#[test]
fn cmake_finds_both_libraries_for_cpp() {
    shell(
        r#"cmake -S "$TESTS" -B build -DCMAKE_PREFIX_PATH="$PWD"; cmake --build build; build/tour-hachure; build/tour-static"#,
    );
}
