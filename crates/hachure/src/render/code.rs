//! An effect's code, with its host's conventions and its children's sampling built in.

use super::Sampling;
use super::reads::lower_reads;
use crate::pasted::{Conventions, TargetBlock};
use hachure_cpu::Program;
use hachure_ir::{GlobalId, Module, Result, StorageClass};
use hachure_passes::legalize::varyings::split_varyings;
use std::ops::Range;
use std::sync::Arc;

/// What the clones of an effect share.
#[derive(Debug)]
pub(crate) struct Code {
    /// Optimized, with one fragment entry point. Its origin is at the top left, and its textures are clamped and linear.
    pub module: Module,
    pub program: Program,
    pub conventions: Conventions,
    /// The block that describes the target. It comes after the shader's own.
    pub target_block: TargetBlock,
    /// The children that have a second texture for their smaller levels. Those come after the shader's own, in this order.
    pub mipmapped: Vec<GlobalId>,
    /// The module as it was read, unless that is `module`.
    original: Option<Arc<Module>>,
}

impl Code {
    /// Compiles a module of one function, whose children are read in the usual way.
    pub fn new(module: Module, conventions: Conventions) -> Result<Code> {
        if !conventions.is_sksl_effect {
            return Code::build(Arc::new(module), conventions, &|_| Sampling::usual(conventions), None);
        }
        let program = Program::new(&module, None)?;
        Ok(Code { module, program, conventions, target_block: None, mipmapped: Vec::new(), original: None })
    }

    /// The same effect with other samplings, of which the first for a texture holds, and perhaps for a target of one size.
    pub fn variant(&self, samplings: &[(GlobalId, Sampling)], size: Option<[u32; 2]>) -> Result<Code> {
        let original = self.original.clone().unwrap_or_else(|| Arc::new(self.module.clone()));
        let sampling_of = |id| samplings.iter().find(|(each, _)| *each == id).map(|&(_, it)| it).unwrap_or_default();
        Code::build(original, self.conventions, &sampling_of, size)
    }

    fn build(
        original: Arc<Module>,
        conventions: Conventions,
        sampling_of: &dyn Fn(GlobalId) -> Sampling,
        size: Option<[u32; 2]>,
    ) -> Result<Code> {
        let mut module = Module::clone(&original);
        let target_block = conventions.apply(&mut module, size)?;
        // `gl_FragData[0]` becomes a colour like any other.
        if module.globals().any(|(_, it)| it.class == StorageClass::Output && !it.ty.is_numeric()) {
            split_varyings(&mut module)?;
        }
        let mipmapped = lower_reads(&mut module, conventions, sampling_of)?;
        hachure_passes::optimize(&mut module, hachure_passes::Goal::Speed)?;
        let program = Program::new(&module, None)?;
        Ok(Code { module, program, conventions, target_block, mipmapped, original: Some(original) })
    }

    /// The uniform blocks that the shader declares.
    pub fn own_blocks(&self) -> &[(GlobalId, Range<usize>)] {
        let blocks = &self.program.interface().blocks;
        &blocks[..blocks.len() - usize::from(self.target_block.is_some())]
    }

    /// The textures that the shader declares.
    pub fn own_textures(&self) -> &[GlobalId] {
        let textures = &self.program.interface().textures;
        &textures[..textures.len() - self.mipmapped.len()]
    }
}
