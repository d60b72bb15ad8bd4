//! `hachure devices`.

use std::process::Command;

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
