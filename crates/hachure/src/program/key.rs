//! Keys for a host's cache of compiled shaders.

use crate::front::glsl;
use crate::{Compiler, Language, Options, Source};
use sha2::{Digest, Sha256};

impl Compiler {
    /// Computes a key for a cache of compiled shaders. It is a SHA-256 hash of everything that the result of compiling
    /// or linking the sources depends on: their bytes, names and kinds, the files that they include, the options, and
    /// hachure's version. The key is the same in every process and on every machine.
    ///
    /// GLSL with an include resolver is preprocessed, to find the files that it includes. Nothing is parsed or
    /// compiled.
    pub fn cache_key(&mut self, sources: &[Source<'_>], options: &Options) -> [u8; 32] {
        let mut hash = Sha256::new();
        // With its length, no piece can be taken for a part of the next.
        let mut add = |piece: &[u8]| {
            hash.update((piece.len() as u64).to_le_bytes());
            hash.update(piece);
        };
        // A derived `Debug` has every field, so a new option cannot be forgotten.
        add(format!("{} {options:?} {}", env!("CARGO_PKG_VERSION"), sources.len()).as_bytes());
        for source in sources {
            add(format!("{:?}", (source.language, source.kind, source.default_kind)).as_bytes());
            add(source.name.as_bytes());
            add(source.bytes);
            // The sources of one stage share a resolver.
            let resolver = source.resolver.or_else(|| sources.iter().find_map(|other| other.resolver));
            let mut included = Vec::new();
            if source.language == Language::Glsl && resolver.is_some() {
                glsl::find_includes(&mut self.fronts.text, &Source { resolver, ..*source }, options);
                let files = self.fronts.text.sources().files().skip(1);
                included
                    .extend(files.filter(|file| file.0 != hachure_lang::glsl::HOST_MACROS).flat_map(<[&str; 2]>::from));
            }
            add(&(included.len() as u64).to_le_bytes());
            included.into_iter().for_each(|piece| add(piece.as_bytes()));
        }
        hash.finalize().into()
    }
}
