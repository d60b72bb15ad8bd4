//! Entry points and their execution modes.

use super::Input;
use super::raw::Raw;
use hachure_ir::grammar::Operand;
use hachure_ir::{
    BuiltIn, EntryPoint, Environment, ExecutionMode, ExecutionModel, Global, ModeSetting, Module, Op, Result, Span,
    StorageClass, Value, bail, ensure,
};

/// Each mode is matched against each entry point, so their numbers are capped.
const MAX_ENTRY_POINTS: usize = 4096;
const MAX_MODES: usize = 256;

impl Input<'_> {
    pub fn read_entry_points(&mut self) -> Result<()> {
        for index in 0..self.tables.deferred.len() {
            let raw = Raw::at(self.words, self.tables.deferred[index])?;
            if raw.op == Op::EntryPoint { self.read_entry_point(&raw)? } else { self.read_mode(&raw)? }
        }
        ensure!(!self.module.entry_points.is_empty(), Span(self.words.len() as u32), "the module has no entry point");
        if let Some((size, span)) = self.tables.workgroup_size {
            let Ok(size) = <[Value; 3]>::try_from(&self.module.consts.parts(size)[..]) else {
                bail!(span, "the WorkgroupSize built-in needs three parts");
            };
            let entries = self.module.entry_points.iter_mut();
            entries.filter(|entry| entry.has_workgroups()).for_each(|entry| entry.workgroup_size = Some(size));
        }
        if is_for_opengl(self.module) {
            self.module.environment = Environment::OpenGl;
        }
        Ok(())
    }

    fn read_entry_point(&mut self, raw: &Raw<'_>) -> Result<()> {
        let has_room = self.module.entry_points.len() < MAX_ENTRY_POINTS;
        ensure!(has_room, raw.span(), "the module has over {MAX_ENTRY_POINTS} entry points");
        let ([model, function], rest) = raw.split()?;
        let model = ExecutionModel(model);
        ensure!(model.info().is_some() && model != ExecutionModel::Kernel, raw.span(), "{model} is no shader stage");
        let (name, interface) = raw.string(rest, &mut self.module.strings)?;
        let ids = &self.tables.ids;
        let mut entry = EntryPoint::new(name, model, ids.function(function, raw)?);
        entry.interface.reserve(interface.len());
        for &id in interface {
            let global = ids.operand(id, raw)?.as_global();
            entry.interface.push(global.ok_or_else(|| ids.misused(id, "a global variable", raw))?);
        }
        self.module.entry_points.push(entry);
        Ok(())
    }

    fn read_mode(&mut self, raw: &Raw<'_>) -> Result<()> {
        let ([function, mode], operands) = raw.split()?;
        let (function, mode) = (self.tables.ids.function(function, raw)?, ExecutionMode(mode));
        let unknown: &[Operand] = if raw.op == Op::ExecutionMode { &[Operand::Literals] } else { &[Operand::Ids] };
        let (signature, consts) = (mode.info().map_or(unknown, |info| info.operands), &mut self.module.consts);
        let args = self.tables.ids.operands(raw, signature, operands, consts)?;
        let is_fixed = |arg: &Value| arg.as_function().is_none() && arg.as_global().is_none();
        ensure!(args.iter().all(is_fixed), raw.span(), "mode {mode} needs constants");
        let size = match (mode, operands) {
            (ExecutionMode::LocalSize, &[x, y, z]) => Some([x, y, z].map(|size| consts.u32(size))),
            (ExecutionMode::LocalSizeId, _) => args[..].try_into().ok(),
            _ => None,
        };
        let is_small = |&arg: &Value| consts.word(arg).is_none() || arg.as_literal().is_some();
        ensure!(size.is_some() || args.iter().all(is_small), raw.span(), "an operand of mode {mode} is out of range");
        let mut entries = self.module.entry_points.iter_mut().filter(|entry| entry.function == function).peekable();
        ensure!(entries.peek().is_some(), raw.span(), "mode {mode} is on a function that is no entry point");
        for entry in entries {
            ensure!(entry.modes.len() < MAX_MODES, raw.span(), "an entry point has over {MAX_MODES} modes");
            match size {
                Some(size) => entry.workgroup_size = Some(size),
                None => entry.modes.push(ModeSetting { mode, args: args.clone() }),
            }
        }
        Ok(())
    }
}

/// A module does not name its environment, but some things are OpenGL's alone. One without any suits Vulkan too.
fn is_for_opengl(module: &Module) -> bool {
    let is_opengls = |global: &Global| match global.class {
        StorageClass::AtomicCounter => true,
        StorageClass::UniformConstant => !module.types.is_handle(global.ty) && !module.types.has_foreign(),
        StorageClass::Input => global.decorations.built_in() == Some(BuiltIn::VertexId),
        _ => false,
    };
    module.entry_points.iter().any(|entry| entry.mode(ExecutionMode::OriginLowerLeft).is_some())
        || module.globals().any(|(_, global)| is_opengls(global))
}
