//! `hachure devices`, and the choice of `--device auto`.

mod folder;

use folder::Folder;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

fn devices(environment: &[(&str, &str)]) -> [String; 2] {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hachure"));
    let output = command.arg("devices").envs(environment.iter().copied()).output().unwrap();
    assert!(output.status.success());
    [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap())
}

#[test]
fn the_cpu_and_lavapipe_are_listed() {
    let [list, _] = devices(&[]);
    assert!(list.starts_with("cpu "), "{list}");
    assert!(list.lines().any(|line| line.starts_with("vulkan  llvmpipe") && line.contains("software")), "{list}");
}

#[test]
fn a_missing_driver_is_explained() {
    let [list, warning] = devices(&[("VK_DRIVER_FILES", "no-such-driver.json")]);
    assert_eq!(list.lines().count(), 1, "{list}");
    assert!(warning.contains("no Vulkan 1.1 device was found"), "{warning}");
}

#[test]
fn a_loader_that_cannot_be_opened_is_explained() {
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::write(folder.path().join("libvulkan.so.1"), "no library").unwrap();
    let [list, warning] = devices(&[("LD_LIBRARY_PATH", folder.path().to_str().unwrap())]);
    assert_eq!(list.lines().count(), 1, "{list}");
    assert!(warning.contains("cannot open the Vulkan loader"), "{warning}");
}

/// A folder with a loader that takes lavapipe for a GPU, and with a slow effect whose loop counts up to `limit`.
fn with_fake_gpu(limit: &str) -> Folder {
    let folder = Folder::empty();
    folder.write("fake.c", include_str!("fake_gpu.c"));
    // If it were unloaded, the next use of its name would find the real loader.
    let build = ["-shared", "-fPIC", "-Wl,-Bsymbolic,-z,nodelete", "fake.c", "-o", "libvulkan.so.1", "-ldl"];
    assert!(Command::new("cc").args(build).current_dir(&folder.0).status().unwrap().success());
    let body = format!("for (int i = 0; i < {limit}; i++) p = sin(p); return half4(p, 0, 1);");
    folder.write("e.sksl", format!("#version 300\nuniform int n; half4 main(float2 p) {{ {body} }}"));
    folder
}

/// Whether a command tries to open the GPU. It is given input for long enough to have considered that.
fn asks_for_the_gpu(folder: &Folder, arguments: &str) -> bool {
    let real = Command::new("cc").arg("-print-file-name=libvulkan.so.1").output().unwrap().stdout;
    let mut command = folder.command(arguments);
    command.env("LD_LIBRARY_PATH", folder.0.path()).env("REAL_LOADER", String::from_utf8(real).unwrap().trim());
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (start, mut input) = (Instant::now(), child.stdin.take().unwrap());
    while start.elapsed() < Duration::from_secs(3) && input.write_all(&[0; 256 * 64]).is_ok() {}
    drop(input);
    let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.lines().all(|line| line == "the GPU was asked for" || line.contains("/dev/full")), "{said}");
    said.contains("the GPU was asked for")
}

#[test]
#[cfg(target_os = "linux")]
fn only_an_effect_that_is_sure_to_end_moves_to_a_gpu() {
    for (limit, is_bounded) in [("100", true), ("n", false)] {
        let folder = with_fake_gpu(limit);
        for arguments in [
            "render e.sksl --size 64x64 --frames 4000000000 --time-uniform n -o /dev/full --to f32",
            "convert - --from gray --size 256x64 --effect e.sksl -o /dev/null",
        ] {
            assert_eq!(asks_for_the_gpu(&folder, &format!("{arguments} --uniform n=100")), is_bounded, "{arguments}");
        }
    }
}
