//! The declarations of inputs, outputs, resources and other global variables.

use crate::names::is_nameless;
use crate::printer::Printer;
use crate::types::is_relaxed;
use hachure_ir::layout::{Major, Rules};
use hachure_ir::{
    Decoration, Decorations, ExecutionModel, Global, GlobalId, ImageFormat, Lowering, StorageClass, Struct, Type,
    TypeId,
};
use hachure_passes::lower::{Feature, arrange, contains, interface_block, is_built_in, is_per_vertex};

/// A `layout(...)` being printed: whether it has an item yet.
pub(crate) struct Layout(bool);

const MEMORY_QUALIFIERS: [(Decoration, &str); 5] = [
    (Decoration::Coherent, "coherent "),
    (Decoration::Volatile, "volatile "),
    (Decoration::Restrict, "restrict "),
    (Decoration::NonWritable, "readonly "),
    (Decoration::NonReadable, "writeonly "),
];

/// Whether a global is declared `const`.
pub(crate) fn is_table(global: &Global) -> bool {
    global.class == StorageClass::Private && global.init.is_some() && global.decorations.has(Decoration::NonWritable)
}

/// The bits of [`MEMORY_QUALIFIERS`] that some decorations have.
fn memory_mask(decorations: &Decorations) -> u8 {
    let bit = |(kind, _)| MEMORY_QUALIFIERS.iter().position(|&(each, _)| each == kind);
    decorations.iter().filter_map(bit).fold(0, |mask, bit| mask | 1 << bit)
}

impl Printer<'_> {
    pub fn begin_layout(&mut self) -> Layout {
        Layout(false)
    }

    pub fn layout_word(&mut self, layout: &mut Layout, word: &str) {
        self.put(if std::mem::replace(&mut layout.0, true) { ", " } else { "layout(" });
        self.put(word);
    }

    #[inline]
    pub fn layout_number(&mut self, layout: &mut Layout, word: &str, number: Option<u32>) {
        if let Some(number) = number {
            self.layout_word(layout, word);
            self.put(" = ");
            self.number(number);
        }
    }

    /// Says whether anything was printed.
    pub fn end_layout(&mut self, layout: Layout) -> bool {
        if layout.0 {
            self.put(") ");
        }
        layout.0
    }

    /// An item that the host can also set by name, and that is left out where the target lacks it.
    fn optional_number(&mut self, layout: &mut Layout, word: &str, number: Option<u32>, feature: Feature) {
        if number.is_some() && self.target.has(feature) {
            self.require(feature);
            self.layout_number(layout, word, number);
        }
    }

    pub fn globals(&mut self) {
        for (id, global) in self.module.globals() {
            self.span = global.span;
            match global.class {
                StorageClass::Input | StorageClass::Output if is_built_in(self.module, global) => {}
                StorageClass::Input | StorageClass::Output => self.varying(id, global),
                StorageClass::Uniform | StorageClass::StorageBuffer => self.buffer(id, global),
                StorageClass::UniformConstant => self.uniform(id, global),
                StorageClass::PushConstant => self.push_constants(id, global),
                StorageClass::AtomicCounter => self.atomic_counter(id, global),
                StorageClass::Private if is_table(global) => self.variable(id, global, "const "),
                StorageClass::Private => self.variable(id, global, ""),
                StorageClass::Workgroup if global.decorations.has(Decoration::Aliased) => {
                    self.refuse("shared blocks that overlap");
                }
                StorageClass::Workgroup => self.variable(id, global, "shared "),
                other => self.refuse(format_args!("the storage class {other}")),
            }
        }
    }

    fn variable(&mut self, id: GlobalId, global: &Global, storage: &str) {
        self.put(storage);
        self.declarator(global.ty, is_relaxed(&global.decorations), self.names.globals[id.index()]);
        if let Some(value) = global.init.filter(|&value| !self.module.consts.is_undef(value)) {
            self.put(" = ");
            self.initializer(value);
        }
        self.put(";\n");
    }

    fn require_fixed_length(&mut self, global: &Global) {
        if matches!(self.module.types.get(global.ty), Type::Array { len: None, .. }) {
            self.refuse(format_args!("`{}`, an array of resources without a length", &self.module[global.name]));
        }
    }

    /// Types narrower than 32 bits need an extension of their own to be in an interface.
    fn require_storage(&mut self, ty: TypeId) {
        if !ty.is_numeric() && !self.has_narrow_types || ty.bits() >= 32 {
            return;
        }
        for (bits, feature) in [(8, Feature::Storage8), (16, Feature::Storage16)] {
            if contains(self.module, ty, &|part| part.bits() == bits) {
                self.require(feature);
            }
        }
    }

    fn uniform(&mut self, id: GlobalId, global: &Global) {
        self.require_fixed_length(global);
        let image = self.module.types.as_image(self.module.types.innermost(global.ty));
        let mut layout = self.begin_layout();
        if self.module.types.is_handle(global.ty) {
            self.optional_number(
                &mut layout,
                "binding",
                global.decorations.get(Decoration::Binding),
                Feature::Bindings,
            );
        }
        let location = global.decorations.get(Decoration::Location);
        self.optional_number(&mut layout, "location", location, Feature::UniformLocations);
        let Some(image) = image.filter(|image| image.storage) else {
            self.end_layout(layout);
            return if self.is_external(global) {
                self.external(id, global)
            } else {
                self.variable(id, global, "uniform ")
            };
        };
        if image.format != ImageFormat::Unknown {
            self.image_format(&mut layout, image.format);
        } else if self.target.es {
            self.refuse(format_args!("`{}`, a storage image without a format", &self.module[global.name]));
        } else if !global.decorations.has(Decoration::NonReadable) {
            self.require(Feature::FormatlessLoads);
        }
        self.end_layout(layout);
        self.put("uniform ");
        self.memory_qualifiers(memory_mask(&global.decorations));
        self.variable(id, global, "");
    }

    /// Desktop drivers show an external image as an ordinary texture.
    pub fn is_external(&self, global: &Global) -> bool {
        self.target.es && global.has_lowering(Lowering::ExternalTexture)
    }

    fn external(&mut self, id: GlobalId, global: &Global) {
        self.require(Feature::ExternalTextures);
        self.put("uniform ");
        self.precision(self.module.types.innermost(global.ty), is_relaxed(&global.decorations));
        self.put("samplerExternalOES ");
        self.name(self.names.globals[id.index()]);
        self.lengths(global.ty);
        self.put(";\n");
    }

    fn image_format(&mut self, layout: &mut Layout, format: ImageFormat) {
        use ImageFormat as F;
        let Some(name) = format.info().map(|info| info.name) else { return self.refuse("an unknown image format") };
        let core = [F::Rgba32f.0..=F::Rgba8Snorm.0, F::Rgba32i.0..=F::R32i.0, F::Rgba32ui.0..=F::R32ui.0];
        if !core.iter().any(|range| range.contains(&format.0)) {
            self.require(Feature::ImageFormats);
        }
        match format {
            F::Rgb10a2ui => self.layout_word(layout, "rgb10_a2ui"),
            _ => self.layout_word(layout, ""),
        }
        for (index, letter) in name.chars().enumerate().filter(|_| format != F::Rgb10a2ui) {
            if index > 0 && letter.is_ascii_uppercase() {
                self.put("_");
            }
            self.out.push(letter.to_ascii_lowercase());
        }
    }

    fn memory_qualifiers(&mut self, mask: u8) {
        for (bit, (_, word)) in MEMORY_QUALIFIERS.iter().enumerate() {
            if mask & 1 << bit != 0 {
                self.put(word);
            }
        }
    }

    fn push_constants(&mut self, id: GlobalId, global: &Global) {
        self.require_storage(global.ty);
        let Some(block) = self.module.types.as_struct(global.ty).filter(|_| is_nameless(self.module, global)) else {
            return self.variable(id, global, "uniform ");
        };
        for (index, member) in (0..).zip(&block.members) {
            self.put("uniform ");
            self.declarator(member.ty, is_relaxed(&member.decorations), self.names.member(global.ty, index));
            self.put(";\n");
        }
    }

    fn atomic_counter(&mut self, id: GlobalId, global: &Global) {
        self.require(Feature::AtomicCounters);
        let mut layout = self.begin_layout();
        self.layout_number(&mut layout, "binding", global.decorations.get(Decoration::Binding).or(Some(0)));
        self.layout_number(&mut layout, "offset", global.decorations.get(Decoration::Offset));
        self.end_layout(layout);
        self.put(if self.target.es { "uniform highp atomic_uint " } else { "uniform atomic_uint " });
        self.name(self.names.globals[id.index()]);
        self.lengths(global.ty);
        self.put(";\n");
    }

    fn buffer(&mut self, id: GlobalId, global: &Global) {
        let (module, ty) = (self.module, self.module.types.innermost(global.ty));
        let is_storage = module.is_storage_buffer(global);
        let (Some(block), Some(arrangement)) = (module.types.as_struct(ty), arrange(module, global)) else {
            return self.refuse("a buffer whose layout is neither std140 nor std430");
        };
        self.require_fixed_length(global);
        self.require_storage(ty);
        self.begin_braces();
        let mut layout = self.begin_layout();
        self.layout_word(&mut layout, if arrangement.rules == Rules::Std140 { "std140" } else { "std430" });
        self.optional_number(&mut layout, "binding", global.decorations.get(Decoration::Binding), Feature::Bindings);
        self.end_layout(layout);
        let mask_of = |decorations| if is_storage { memory_mask(decorations) } else { 0 };
        let of_members = block.members.iter().map(|member| mask_of(&member.decorations)).reduce(|all, one| all & one);
        let shared = mask_of(&global.decorations) | of_members.unwrap_or(0);
        self.memory_qualifiers(shared);
        if is_storage {
            self.require(Feature::StorageBuffers);
        }
        self.put(if is_storage { "buffer " } else { "uniform " });
        self.open_block(id, block);
        let has_offsets = self.target.has(Feature::EnhancedLayouts);
        for placed in &arrangement.members {
            let member = &block.members[placed.index as usize];
            let mut layout = self.begin_layout();
            if placed.is_moved && !has_offsets {
                self.padding(id, placed.previous_end, placed.offset);
            }
            self.put("    ");
            if placed.is_moved && has_offsets {
                self.optional_number(&mut layout, "offset", Some(placed.offset), Feature::EnhancedLayouts);
            }
            if placed.major == Major::Row {
                self.layout_word(&mut layout, "row_major");
            }
            self.end_layout(layout);
            self.memory_qualifiers(mask_of(&member.decorations) & !shared);
            self.declarator(member.ty, is_relaxed(&member.decorations), self.names.member(ty, placed.index));
            self.put(";\n");
        }
        self.close_block(id, global, false);
    }

    /// Members that fill a gap, for targets without `offset`. Their names are the same in every stage.
    fn padding(&mut self, id: GlobalId, from: u32, to: u32) {
        let mut at = from.next_multiple_of(4);
        while at < to {
            let vectors = if at.is_multiple_of(16) { (to - at) / 16 } else { 0 };
            self.put(if vectors > 0 { "    uvec4 " } else { "    uint " });
            self.put(crate::names::PADDING_PREFIX);
            self.number(at);
            self.put("x");
            self.name(self.names.blocks[id.index()]);
            if vectors > 1 {
                self.put("[");
                self.number(vectors);
                self.put("]");
            }
            self.put(";\n");
            at = at.saturating_add((vectors * 16).max(4));
        }
    }

    fn open_block(&mut self, id: GlobalId, block: &Struct) {
        self.name(self.names.blocks[id.index()]);
        self.put(" {\n");
        if block.members.is_empty() {
            self.put("    float unused;\n");
        }
    }

    fn close_block(&mut self, id: GlobalId, global: &Global, is_arrayed: bool) {
        self.put("}");
        if !is_nameless(self.module, global) {
            self.put(" ");
            self.name(self.names.globals[id.index()]);
            self.outer_lengths(global.ty, is_arrayed);
        }
        self.put(";\n\n");
    }

    /// Array lengths, of which the stage's layout gives the first if the variable has an element for each vertex.
    fn outer_lengths(&mut self, ty: TypeId, is_arrayed: bool) {
        match self.module.types.get(ty) {
            Type::Array { element, .. } if is_arrayed => {
                self.put("[]");
                self.lengths(element);
            }
            _ => self.lengths(ty),
        }
    }

    /// Whether a variable passes from one stage to the next, as opposed to an attribute or a colour.
    fn is_between_stages(&self, class: StorageClass) -> bool {
        let edge = if class == StorageClass::Input { ExecutionModel::Vertex } else { ExecutionModel::Fragment };
        self.entry.model != edge
    }

    pub fn varying_layout(&mut self, decorations: &Decorations, class: StorageClass, with_offset: bool) {
        let mut layout = self.begin_layout();
        let captures = class == StorageClass::Output && self.captures();
        for (kind, operands) in decorations.iter() {
            let Some(&number) = operands.first() else { continue };
            let (word, feature) = match kind {
                Decoration::Location if !self.is_between_stages(class) => ("location", None),
                Decoration::Location => ("location", Some(Feature::VaryingLocations)),
                Decoration::Component if number > 0 => ("component", Some(Feature::EnhancedLayouts)),
                Decoration::Index if number > 0 => ("index", Some(Feature::DualSource)),
                Decoration::Stream if number > 0 && class == StorageClass::Output => ("stream", Some(Feature::Streams)),
                Decoration::XfbBuffer if captures => ("xfb_buffer", Some(Feature::EnhancedLayouts)),
                Decoration::XfbStride if captures => ("xfb_stride", Some(Feature::EnhancedLayouts)),
                Decoration::Offset if captures && with_offset => ("xfb_offset", Some(Feature::EnhancedLayouts)),
                _ => continue,
            };
            feature.into_iter().for_each(|feature| self.require(feature));
            self.layout_number(&mut layout, word, Some(number));
        }
        self.end_layout(layout);
    }

    /// The qualifiers between the layout and `in` or `out`. `outer` are the decorations of a member's block.
    fn interpolation(&mut self, ty: TypeId, own: &Decorations, outer: &Decorations, class: StorageClass) {
        let has = |kind| own.has(kind) || outer.has(kind);
        if class == StorageClass::Output && has(Decoration::Invariant) {
            self.put("invariant ");
        }
        if !self.is_between_stages(class) || has(Decoration::Patch) {
            return;
        }
        if has(Decoration::PerVertexKHR) {
            return;
        }
        // Only the fragment stage of Vulkan need say so, but GL's stages must agree.
        let must_be_flat = |part: TypeId| part.is_int() || part.bits() == 64;
        let members = self.module.types.as_struct(self.module.types.innermost(ty)).map_or(&[][..], |it| &it.members);
        let has_flat_member = members.iter().any(|member| member.decorations.has(Decoration::Flat));
        if has(Decoration::Flat) || has_flat_member || contains(self.module, ty, &must_be_flat) {
            self.put("flat ");
        } else if has(Decoration::NoPerspective) {
            self.require(Feature::NoPerspective);
            self.put("noperspective ");
        }
        if has(Decoration::Sample) {
            self.require(Feature::SampleInterpolation);
            self.put("sample ");
        } else if has(Decoration::Centroid) {
            self.put("centroid ");
        }
    }

    fn varying(&mut self, id: GlobalId, global: &Global) {
        let (module, class, none) = (self.module, global.class, Decorations::default());
        let (element, is_arrayed) =
            (module.types.innermost(global.ty), is_per_vertex(module, self.entry.model, global));
        let block = interface_block(module, global).map(|block| &module.types[block]);
        self.require_storage(element);
        if block.is_some() {
            self.begin_braces();
        }
        if block.is_some_and(|it| it.members.iter().all(|member| member.decorations.has(Decoration::Location))) {
            // Mesa would count the block's location beside its members'.
            let mut decorations = global.decorations.clone();
            decorations.remove(Decoration::Location);
            self.varying_layout(&decorations, class, true);
        } else {
            self.varying_layout(&global.decorations, class, true);
        }
        if block.is_none() {
            self.interpolation(global.ty, &global.decorations, &none, class);
        }
        let has = |kind| {
            global.decorations.has(kind) || block.is_some_and(|it| it.members.iter().any(|it| it.decorations.has(kind)))
        };
        if has(Decoration::PerVertexKHR) {
            self.require(Feature::Barycentrics);
            self.put("pervertexEXT ");
        }
        self.put(if has(Decoration::Patch) { "patch " } else { "" });
        if global.has_lowering(Lowering::FramebufferFetch) {
            self.require(Feature::FramebufferFetch);
            self.put("in");
        }
        self.put(if class == StorageClass::Input { "in " } else { "out " });
        let Some(block) = block else {
            self.precision(element, is_relaxed(&global.decorations));
            self.element_name(element);
            self.put(" ");
            self.name(self.names.globals[id.index()]);
            self.outer_lengths(global.ty, is_arrayed);
            return self.put(";\n");
        };
        self.require(Feature::IoBlocks);
        self.open_block(id, block);
        for (index, member) in (0..).zip(&block.members) {
            self.put("    ");
            self.varying_layout(&member.decorations, class, true);
            self.interpolation(member.ty, &member.decorations, &global.decorations, class);
            self.declarator(member.ty, is_relaxed(&member.decorations), self.names.member(element, index));
            self.put(";\n");
        }
        self.close_block(id, global, is_arrayed);
    }
}
