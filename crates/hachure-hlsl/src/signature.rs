//! The structs of inputs and outputs.
//!
//! Direct3D matches stages by register, and its compilers pack a struct's members into as few registers as they can. So
//! where the other stage is unknown, the varyings are *spread*: the position comes first, and then every location up to
//! the last fills one register, whether it is used or not.

use crate::dialect::Hlsl;
use crate::stage::{Home, semantic};
use hachure_ir::{BuiltIn, Decoration, ExecutionModel, Global, GlobalId, Scalar, StorageClass};
use hachure_passes::legalize::edit::BuiltInPlace;
use hachure_passes::legalize::varyings::{CLIP_LOCATIONS, is_distances, own_type};
use hachure_text::{Interpolation, Printer, Sampling};

/// The registers between two stages, for each vertex and again for a patch.
pub(crate) const REGISTERS: u32 = 32;

/// The most registers that a patch's tessellation levels take.
const LEVEL_REGISTERS: u32 = 6;

/// What to do about varyings that take too much room when they are spread.
pub(crate) const PACKING_ADVICE: &str = "; to pack them, link the stages, or give each `--pack-varyings`";

/// The location of a variable that is no built-in.
pub(crate) fn own_location(global: &Global) -> Option<u32> {
    global.decorations.get(Decoration::Location).filter(|_| !global.decorations.has(Decoration::BuiltIn))
}

fn is_position(global: &Global) -> bool {
    matches!(global.decorations.built_in(), Some(BuiltIn::Position | BuiltIn::FragCoord))
}

fn location_semantic(home: Home) -> &'static str {
    if home == Home::Patch { "PATCH" } else { "TEXCOORD" }
}

impl Hlsl<'_> {
    fn is_spread(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::Input => self.lowered.spreads_inputs,
            StorageClass::Output => self.lowered.spreads_outputs,
            _ => false,
        }
    }

    /// Whether a variable is declared with more lanes than it has.
    pub fn is_padded(&self, p: &Printer<'_>, global: &Global) -> bool {
        self.is_spread(global.class)
            && !global.decorations.has(Decoration::BuiltIn)
            && own_type(p.module, global).lanes() < 4
    }

    /// How many scalars the outputs of one vertex are declared with.
    pub fn output_scalars(p: &Printer<'_>, is_spread: bool) -> u32 {
        let (mut scalars, mut locations) = (0, 0);
        for global in p.interface(StorageClass::Output).iter().map(|&id| &p.module[id]) {
            match own_location(global).filter(|_| is_spread) {
                Some(location) => locations = location.saturating_add(1),
                None => scalars += global.ty.lanes(),
            }
        }
        locations.saturating_mul(4).saturating_add(scalars)
    }

    pub fn interface_structs(&self, p: &mut Printer<'_>) {
        for (name, class) in [("struct Inputs {\n", StorageClass::Input), ("struct Outputs {\n", StorageClass::Output)]
        {
            let mut ids = self.at_home(p, class, Home::Vertex).peekable();
            let registers = ids.clone().filter(|&id| own_type(p.module, &p.module[id]).lanes() > 2).count();
            if registers > REGISTERS as usize {
                p.refuse("over 32 registers of inputs or outputs");
            }
            let distances = ids.clone().filter(|&id| is_distances(&p.module[id].decorations));
            if distances.map(|id| own_type(p.module, &p.module[id]).lanes()).sum::<u32>() > 8 {
                p.refuse("over 8 clip and cull distances");
            }
            if ids.peek().is_some() {
                p.begin_braces();
                p.put(name);
                self.members(p, ids, class, Home::Vertex);
                p.put("};\n\n");
            }
        }
        if matches!(p.entry.model, ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation) {
            self.patch_struct(p);
        }
    }

    /// Declares some inputs or outputs, which are sorted by location, with the built-ins last.
    pub fn members(
        &self,
        p: &mut Printer<'_>,
        ids: impl Iterator<Item = GlobalId> + Clone,
        class: StorageClass,
        home: Home,
    ) {
        let (module, is_spread) = (p.module, self.is_spread(class));
        let position = ids.clone().find(|&id| is_spread && is_position(&module[id]));
        let built_ins = ids.clone().filter(|&id| module[id].decorations.has(Decoration::BuiltIn));
        let taken = match home {
            Home::Patch => LEVEL_REGISTERS,
            // What the rasterizer adds comes in registers too.
            _ if is_spread && p.entry.model == ExecutionModel::Fragment => {
                (built_ins.count() + self.at_home(p, class, Home::Parameter).count()) as u32
            }
            _ => built_ins.count() as u32,
        };
        let mut next = 0;
        for id in position.into_iter().chain(ids.filter(|&id| Some(id) != position)) {
            if let Some(location) = own_location(&module[id]).filter(|_| is_spread) {
                if location.saturating_add(taken) >= REGISTERS {
                    p.span = module[id].span;
                    return p.refuse(format_args!("varyings up to location {location}{PACKING_ADVICE}"));
                }
                for unused in next..location {
                    // No name of the shader's has two underscores in a row.
                    p.numbered("    float4 unused__", unused, " : ");
                    p.numbered(location_semantic(home), unused, ";\n");
                }
                next = location + 1;
            }
            self.varying(p, id);
            p.put(";\n");
        }
    }

    /// Declares an input or an output with its semantic.
    pub fn varying(&self, p: &mut Printer<'_>, id: GlobalId) {
        let (global, which) = (&p.module[id], p.module[id].decorations.built_in());
        let own = p.module.types.innermost(own_type(p.module, global));
        p.span = global.span;
        if own.bits() == 64 {
            p.refuse("an input or output of 64 bits");
        }
        p.refuse_fetching(global);
        p.put("    ");
        self.modifiers(p, global);
        let declared = if self.is_padded(p, global) { own.with_lanes(4) } else { own };
        p.type_name(if own.is_int() && which.is_some() { own.with_scalar(Scalar::U32) } else { declared });
        p.put(" ");
        p.global_name(id);
        p.put(" : ");
        let number = |kind| global.decorations.get(kind).unwrap_or(0);
        let (location, model) = (number(Decoration::Location), p.entry.model);
        let chosen = self.target.semantic(location);
        match (which, model, global.class) {
            (Some(which), ..) => {
                semantic(p, which);
                global.decorations.get(Decoration::Location).into_iter().for_each(|it| p.number(it % CLIP_LOCATIONS));
            }
            (_, ExecutionModel::Fragment, StorageClass::Output) if location >= 8 => p.refuse("over 8 colours"),
            (_, ExecutionModel::Fragment, StorageClass::Output) => {
                p.numbered("SV_Target", location.saturating_add(number(Decoration::Index)), "")
            }
            (_, ExecutionModel::Vertex, StorageClass::Input) if let Some(chosen) = chosen => p.put(chosen),
            _ => p.numbered(location_semantic(self.home_of(global)), location, ""),
        }
    }

    fn modifiers(&self, p: &mut Printer<'_>, global: &Global) {
        let is_sampled = || BuiltInPlace::find(p.module, 0, StorageClass::Input, BuiltIn::SampleId).is_some();
        match (global.decorations.built_in(), p.interpolation(global)) {
            (Some(BuiltIn::Position), _)
                if global.class == StorageClass::Output && global.decorations.has(Decoration::Invariant) =>
            {
                p.put("precise ")
            }
            (Some(BuiltIn::FragCoord), _) if is_sampled() => p.put("sample "),
            (None, Some((kind, sampling))) if self.home_of(global) == Home::Vertex => {
                p.put(match kind {
                    Interpolation::Perspective => "",
                    Interpolation::Linear => "noperspective ",
                    Interpolation::Flat => "nointerpolation ",
                });
                p.put(match sampling {
                    Sampling::Centre => "",
                    Sampling::Centroid => "centroid ",
                    Sampling::Sample => "sample ",
                });
            }
            _ => {}
        }
    }
}
