//! The header is fresh, and C and C++ programs build against the installed library and run.

#![cfg(all(target_os = "linux", feature = "pixel", feature = "render"))]

use hachure_testkit::commands::{install_c_libraries, run};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const CC: &str = "cc -std=c99 -pedantic -Wall -Wextra -Werror";
const VALGRIND: &str = "valgrind --quiet --error-exitcode=1 --leak-check=full";

/// Where the library that Cargo built beside this test is installed.
static PREFIX: LazyLock<PathBuf> =
    LazyLock::new(|| install_c_libraries(Path::new(env!("CARGO_TARGET_TMPDIR")).join("c library")));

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
fn the_example_layer_draws_on_gles_what_desktop_opengl_draws() {
    shell(&format!(
        r#"layer="$TESTS/../../../examples/layer"
           {CC} -I"$layer" "$layer/layer.c" "$TESTS/scenes.c" -o scenes $(pkg-config --cflags --libs hachure egl glesv2)
           ./scenes
           MESA_EXTENSION_OVERRIDE=-GL_ARB_cull_distance ./scenes
           GALLIUM_DRIVER=softpipe {VALGRIND} --keep-debuginfo=yes --suppressions="$TESTS/driver.supp" ./scenes without-patches"#
    ));
}

#[test]
fn every_lowering_has_the_bit_that_the_header_gives_it() {
    let sources =
        run(Command::new("grep").args(["-rhoP", "--include=*.rs", r#"Lowering\("\K[^"]+"#]).arg(format!("{CRATE}/..")));
    let [table, header] =
        ["src/enumerants.rs", "include/hachure.h"].map(|file| fs::read_to_string(format!("{CRATE}/{file}")).unwrap());
    let listed = Vec::from_iter(table.rsplit('"').nth(1).unwrap().split_whitespace().filter(|&word| word != "\\"));
    assert!(sources.lines().count() >= listed.len());
    for name in sources.lines() {
        let bit = 1_u64 << listed.iter().position(|&each| each == name).expect(name);
        let line = format!("#define HACHURE_LOWERING_{} {bit}", name.to_uppercase().replace('-', "_"));
        assert!(header.lines().any(|each| each.trim_end_matches("ull") == line), "{line}");
    }
}

#[test]
fn cmake_finds_both_libraries_for_cpp() {
    shell(
        r#"cmake -S "$TESTS" -B build -DCMAKE_PREFIX_PATH="$PWD"; cmake --build build; build/tour-hachure; build/tour-static"#,
    );
}
