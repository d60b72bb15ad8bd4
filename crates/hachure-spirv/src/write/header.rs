//! What stands before the declarations: capabilities, extensions, entry points and their modes.

use super::{Output, Section, limits};
use crate::{MAGIC, model};
use hachure_ir::{
    BuiltIn, Const, Decoration, EntryPoint, ExecutionMode, FuncId, GlobalId, Module, Op, Result, Scalar, StorageClass,
    TypeId, Value, Version,
};

/// The first version in which an entry point lists all its globals, not just its inputs and outputs.
const LISTS_ALL_GLOBALS: Version = Version(4);

pub(super) fn write_header(module: &Module, bound: u32, imports: &Section, out: &mut Section) {
    // hachure has no registered generator number, and 0 stands for an unknown one.
    out.words.extend_from_slice(&[MAGIC, 1 << 16 | u32::from(module.version.0) << 8, 0, bound, 0]);
    for capability in &module.capabilities {
        out.emit(Op::Capability, &[capability.0]);
    }
    for &extension in &module.extensions {
        out.emit_text(Op::Extension, &[], &module[extension], &[]);
    }
    out.words.extend_from_slice(&imports.words);
    let addressing = if module.physical_addressing { model::PHYSICAL_STORAGE_BUFFER } else { model::LOGICAL };
    out.emit(Op::MemoryModel, &[addressing, if module.vulkan_memory_model { model::VULKAN } else { model::GLSL }]);
}

impl Output<'_> {
    /// `functions` are those that any entry point reaches.
    pub(super) fn write_entry_points(&mut self, functions: &[FuncId]) -> Result<()> {
        let module = self.module;
        let has_built_in_size = self.write_workgroup_size_built_in();
        for (index, entry) in module.entry_points.iter().enumerate() {
            let interface = match module.entry_points.len() {
                1 => self.interface(entry, functions),
                _ => self.interface(entry, &module.call_order_from([entry.function].into_iter())?),
            };
            let head = [entry.model.0, self.function_id(entry.function)];
            self.sections.entry_points.emit_text(Op::EntryPoint, &head, &module[entry.name], &interface);
            // Modes belong to the function, which entry points may share.
            if module.entry_points[..index].iter().all(|earlier| earlier.function != entry.function) {
                self.write_modes(entry, has_built_in_size);
            }
        }
        Ok(())
    }

    fn interface(&self, entry: &EntryPoint, functions: &[FuncId]) -> Vec<u32> {
        let module = self.module;
        let mut is_listed: Vec<bool> = vec![false; module.global_bound()];
        let mut interface = Vec::new();
        let mut list = |global: GlobalId| {
            if !std::mem::replace(&mut is_listed[global.index()], true) {
                let is_varying = matches!(module[global].class, StorageClass::Input | StorageClass::Output);
                if is_varying || module.version >= LISTS_ALL_GLOBALS {
                    interface.push(Output::global_id(global));
                }
            }
        };
        entry.interface.iter().copied().for_each(&mut list);
        for &function in functions {
            module[function].body.operands().iter().filter_map(|operand| operand.as_global()).for_each(&mut list);
        }
        interface
    }

    /// Writes a specializable workgroup size as the built-in, where that can hold it: `LocalSizeId` needs a feature.
    fn write_workgroup_size_built_in(&mut self) -> bool {
        let consts = &self.module.consts;
        let mut sizes = self.module.entry_points.iter().filter_map(|entry| entry.workgroup_size);
        let Some(size) = sizes.next() else { return false };
        let fits = sizes.all(|other| other == size) && size.iter().all(|&part| consts.type_of(part) == TypeId::U32);
        if !fits || !size.iter().any(|&part| consts.is_spec(part)) {
            return false;
        }
        let (ty, [x, y, z], id) =
            (self.ty(Scalar::U32.vector(3)), size.map(|part| self.shared(part)), self.ids.fresh());
        self.sections.declarations.emit(Op::SpecConstantComposite, &[ty, id, x, y, z]);
        self.sections.annotations.emit(Op::Decorate, &[id, Decoration::BuiltIn.0, BuiltIn::WorkgroupSize.0]);
        true
    }

    fn write_modes(&mut self, entry: &EntryPoint, has_built_in_size: bool) {
        let (function, consts) = (self.function_id(entry.function), &self.module.consts);
        match entry.workgroup_size {
            Some(size) if !has_built_in_size && size.iter().any(|&part| consts.is_spec(part)) => {
                self.write_mode(function, ExecutionMode::LocalSizeId, &size);
            }
            Some(size) => {
                let [x, y, z] = size.map(|part| match consts.get(part) {
                    Some(Const::Scalar(bits) | Const::Spec(bits)) => (bits as u32).max(1),
                    _ => 1,
                });
                self.sections.modes.emit(Op::ExecutionMode, &[function, ExecutionMode::LocalSize.0, x, y, z]);
            }
            None => {}
        }
        let count = entry.modes.len() + usize::from(entry.workgroup_size.is_some());
        self.check(limits::MODES, count, self.module[entry.function].span);
        for setting in &entry.modes {
            self.write_mode(function, setting.mode, &setting.args);
        }
    }

    fn write_mode(&mut self, function: u32, mode: ExecutionMode, args: &[Value]) {
        let has_ids = args.iter().any(|&arg| self.module.consts.word(arg).is_none());
        let op = if has_ids { Op::ExecutionModeId } else { Op::ExecutionMode };
        let operands = self.all_shared(args);
        self.sections.modes.emit_both(op, &[function, mode.0], &operands);
    }
}
