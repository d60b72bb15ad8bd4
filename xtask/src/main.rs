//! Maintenance tasks for hachure's developers.

mod demands;
mod grammar;
mod spellings;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: cargo xtask grammar <spirv-headers>/include/spirv/unified1, or demands <hachure> <corpus>";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["grammar", headers] => grammar::generate(headers),
        ["demands", hachure, corpus] => demands::judge(hachure, corpus.as_ref()),
        _ => Err(USAGE.into()),
    }
}
