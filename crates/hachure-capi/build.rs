//! Gives the shared library the name that it is installed under.

fn main() {
    let name = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => "libhachure.so.0",
        // An app's package holds only files whose names end in `.so`.
        Ok("android") => "libhachure.so",
        _ => return,
    };
    println!("cargo:rustc-cdylib-link-arg=-Wl,-soname,{name}");
}
