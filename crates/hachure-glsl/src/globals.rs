//! The declarations of inputs, outputs, resources and other global variables.

use crate::Feature;
use crate::dialect::Glsl;
use crate::lower::arrange;
use crate::names::{is_built_in_colour, is_nameless};
use crate::types::is_relaxed;
use hachure_ir::layout::{Major, Rules};
use hachure_ir::{
    Decoration, Decorations, ExecutionModel, Global, GlobalId, ImageFormat, Lowering, Scalar, StorageClass, Struct,
    Type, TypeId,
};
use hachure_passes::legalize::query::{contains, interface_block, is_built_in, is_overlapping, is_per_vertex};
use hachure_text::Printer;
use hachure_text::is_table;

/// A `layout(...)` being printed: whether it has an item yet.
#[derive(Default)]
pub(crate) struct Layout(bool);

const MEMORY_QUALIFIERS: [(Decoration, &str); 5] = [
    (Decoration::Coherent, "coherent "),
    (Decoration::Volatile, "volatile "),
    (Decoration::Restrict, "restrict "),
    (Decoration::NonWritable, "readonly "),
    (Decoration::NonReadable, "writeonly "),
];

/// The bits of [`MEMORY_QUALIFIERS`] that some decorations have.
fn memory_mask(decorations: &Decorations) -> u8 {
    let bit = |(kind, _)| MEMORY_QUALIFIERS.iter().position(|&(each, _)| each == kind);
    decorations.iter().filter_map(bit).fold(0, |mask, bit| mask | 1 << bit)
}

impl Glsl<'_> {
    pub fn layout_word(&self, p: &mut Printer<'_>, layout: &mut Layout, word: &str) {
        p.put(if std::mem::replace(&mut layout.0, true) { ", " } else { "layout(" });
        p.put(word);
    }

    #[inline]
    pub fn layout_number(&self, p: &mut Printer<'_>, layout: &mut Layout, word: &str, number: Option<u32>) {
        if let Some(number) = number {
            self.layout_word(p, layout, word);
            p.put(" = ");
            p.number(number);
        }
    }

    /// Says whether anything was printed.
    pub fn end_layout(&self, p: &mut Printer<'_>, layout: Layout) -> bool {
        if layout.0 {
            p.put(") ");
        }
        layout.0
    }

    /// An item that the host can also set by name, and that is left out where the target lacks it.
    fn optional_number(
        &self,
        p: &mut Printer<'_>,
        layout: &mut Layout,
        word: &str,
        number: Option<u32>,
        feature: Feature,
    ) {
        if number.is_some() && self.target.has(feature) {
            self.require(p, feature);
            self.layout_number(p, layout, word, number);
        }
    }

    pub fn globals(&self, p: &mut Printer<'_>) {
        for (id, global) in p.module.globals() {
            p.span = global.span;
            match global.class {
                StorageClass::Input | StorageClass::Output if is_built_in(p.module, global) => {}
                StorageClass::Output if is_built_in_colour(p.module, global, self.target) => {}
                StorageClass::Input | StorageClass::Output => self.varying(p, id, global),
                StorageClass::Uniform | StorageClass::StorageBuffer => self.buffer(p, id, global),
                StorageClass::UniformConstant => self.uniform(p, id, global),
                StorageClass::PushConstant => self.push_constants(p, id, global),
                StorageClass::AtomicCounter => self.atomic_counter(p, id, global),
                StorageClass::Private if is_table(global) => self.global_variable(p, id, global, "const "),
                StorageClass::Private => self.global_variable(p, id, global, ""),
                StorageClass::Workgroup if is_overlapping(p.module, global) => {
                    p.refuse("shared blocks that overlap");
                }
                StorageClass::Workgroup => self.global_variable(p, id, global, "shared "),
                other => p.refuse(format_args!("the storage class {other}")),
            }
        }
    }

    fn global_variable(&self, p: &mut Printer<'_>, id: GlobalId, global: &Global, storage: &str) {
        p.put(storage);
        self.typed_name(p, global.ty, is_relaxed(&global.decorations), p.names.globals[id.index()]);
        if let Some(value) = global.init.filter(|&value| !p.module.consts.is_undef(value)) {
            p.put(" = ");
            p.initializer(value);
        }
        p.put(";\n");
    }

    fn require_fixed_length(&self, p: &mut Printer<'_>, global: &Global) {
        if matches!(p.module.types.get(global.ty), Type::Array { len: None, .. }) {
            p.refuse(format_args!("`{}`, an array of resources without a length", &p.module[global.name]));
        }
    }

    /// Types narrower than 32 bits need an extension of their own to be in an interface.
    fn require_storage(&self, p: &mut Printer<'_>, ty: TypeId) {
        if !ty.is_numeric() && !self.has_narrow_types || ty.bits() >= 32 {
            return;
        }
        for (bits, feature) in [(8, Feature::Storage8), (16, Feature::Storage16)] {
            if contains(p.module, ty, &|part| part.bits() == bits) {
                self.require(p, feature);
            }
        }
    }

    fn uniform(&self, p: &mut Printer<'_>, id: GlobalId, global: &Global) {
        self.require_fixed_length(p, global);
        let image = p.module.types.as_image(p.module.types.innermost(global.ty));
        let mut layout = Layout::default();
        if p.module.types.is_handle(global.ty) {
            self.optional_number(
                p,
                &mut layout,
                "binding",
                global.decorations.get(Decoration::Binding),
                Feature::Bindings,
            );
        }
        let location = global.decorations.get(Decoration::Location);
        self.optional_number(p, &mut layout, "location", location, Feature::UniformLocations);
        let Some(image) = image.filter(|image| image.storage) else {
            self.end_layout(p, layout);
            return if self.is_external(global) {
                self.external(p, id, global)
            } else {
                self.global_variable(p, id, global, "uniform ")
            };
        };
        if image.format != ImageFormat::Unknown {
            self.image_format(p, &mut layout, image.format);
        } else if self.target.es {
            p.refuse(format_args!("`{}`, a storage image without a format", &p.module[global.name]));
        } else if !global.decorations.has(Decoration::NonReadable) {
            self.require(p, Feature::FormatlessLoads);
        }
        self.end_layout(p, layout);
        p.put("uniform ");
        self.memory_qualifiers(p, memory_mask(&global.decorations));
        self.global_variable(p, id, global, "");
    }

    /// Desktop drivers show an external image as an ordinary texture.
    pub fn is_external(&self, global: &Global) -> bool {
        self.target.es && global.has_lowering(Lowering::EXTERNAL_TEXTURE)
    }

    fn external(&self, p: &mut Printer<'_>, id: GlobalId, global: &Global) {
        self.require(p, if self.target.is_old() { Feature::OldExternalTextures } else { Feature::ExternalTextures });
        p.put("uniform ");
        self.precision(p, p.module.types.innermost(global.ty), is_relaxed(&global.decorations));
        p.put("samplerExternalOES ");
        p.name(p.names.globals[id.index()]);
        self.brackets(p, global.ty);
        p.put(";\n");
    }

    fn image_format(&self, p: &mut Printer<'_>, layout: &mut Layout, format: ImageFormat) {
        use ImageFormat as F;
        let Some(name) = format.info().map(|info| info.name) else { return p.refuse("an unknown image format") };
        let core = [F::Rgba32f.0..=F::Rgba8Snorm.0, F::Rgba32i.0..=F::R32i.0, F::Rgba32ui.0..=F::R32ui.0];
        if !core.iter().any(|range| range.contains(&format.0)) {
            self.require(p, Feature::ImageFormats);
        }
        match format {
            F::Rgb10a2ui => self.layout_word(p, layout, "rgb10_a2ui"),
            _ => self.layout_word(p, layout, ""),
        }
        for (index, letter) in name.chars().enumerate().filter(|_| format != F::Rgb10a2ui) {
            if index > 0 && letter.is_ascii_uppercase() {
                p.put("_");
            }
            p.out.push(letter.to_ascii_lowercase());
        }
    }

    fn memory_qualifiers(&self, p: &mut Printer<'_>, mask: u8) {
        for (bit, (_, word)) in MEMORY_QUALIFIERS.iter().enumerate() {
            if mask & 1 << bit != 0 {
                p.put(word);
            }
        }
    }

    fn push_constants(&self, p: &mut Printer<'_>, id: GlobalId, global: &Global) {
        self.require_fixed_length(p, global);
        self.require_storage(p, global.ty);
        let Some(block) = p.module.types.as_struct(global.ty).filter(|_| is_nameless(p.module, global)) else {
            return self.global_variable(p, id, global, "uniform ");
        };
        for (index, member) in (0..).zip(&block.members) {
            p.put("uniform ");
            self.typed_name(p, member.ty, is_relaxed(&member.decorations), p.names.member(global.ty, index));
            p.put(";\n");
        }
    }

    fn atomic_counter(&self, p: &mut Printer<'_>, id: GlobalId, global: &Global) {
        self.require(p, Feature::AtomicCounters);
        let mut layout = Layout::default();
        self.layout_number(p, &mut layout, "binding", global.decorations.get(Decoration::Binding).or(Some(0)));
        self.layout_number(p, &mut layout, "offset", global.decorations.get(Decoration::Offset));
        self.end_layout(p, layout);
        p.put(if self.target.es { "uniform highp atomic_uint " } else { "uniform atomic_uint " });
        p.name(p.names.globals[id.index()]);
        self.brackets(p, global.ty);
        p.put(";\n");
    }

    fn buffer(&self, p: &mut Printer<'_>, id: GlobalId, global: &Global) {
        let (module, ty) = (p.module, p.module.types.innermost(global.ty));
        let is_storage = module.is_storage_buffer(global);
        let (Some(block), Some(arrangement)) = (module.types.as_struct(ty), arrange(module, global)) else {
            return p.refuse("a buffer whose layout is neither std140 nor std430");
        };
        self.require_fixed_length(p, global);
        self.require_storage(p, ty);
        p.begin_braces();
        let mut layout = Layout::default();
        self.layout_word(p, &mut layout, if arrangement.rules == Rules::Std140 { "std140" } else { "std430" });
        self.optional_number(p, &mut layout, "binding", global.decorations.get(Decoration::Binding), Feature::Bindings);
        self.end_layout(p, layout);
        let mask_of = |decorations| if is_storage { memory_mask(decorations) } else { 0 };
        let of_members = block.members.iter().map(|member| mask_of(&member.decorations)).reduce(|all, one| all & one);
        let shared = mask_of(&global.decorations) | of_members.unwrap_or(0);
        self.memory_qualifiers(p, shared);
        self.require(p, if is_storage { Feature::StorageBuffers } else { Feature::UniformBlocks });
        p.put(if is_storage { "buffer " } else { "uniform " });
        self.open_block(p, id, block);
        for placed in &arrangement.members {
            let member = &block.members[placed.index as usize];
            // Mesa rejects `offset` on an array without a length.
            let is_open = matches!(p.module.types.get(member.ty), Type::Array { len: None, .. });
            let has_offsets = self.target.has(Feature::EnhancedLayouts) && !is_open;
            let mut layout = Layout::default();
            if placed.is_moved && !has_offsets {
                self.padding(p, id, placed.previous_end, placed.offset);
            }
            p.put("    ");
            if placed.is_moved && has_offsets {
                self.optional_number(p, &mut layout, "offset", Some(placed.offset), Feature::EnhancedLayouts);
            }
            if placed.major == Major::Row {
                self.layout_word(p, &mut layout, "row_major");
            }
            self.end_layout(p, layout);
            self.memory_qualifiers(p, mask_of(&member.decorations) & !shared);
            self.typed_name(p, member.ty, is_relaxed(&member.decorations), p.names.member(ty, placed.index));
            p.put(";\n");
        }
        self.close_block(p, id, global, false);
    }

    /// Members that fill a gap, for targets without `offset`. Their names are the same in every stage.
    fn padding(&self, p: &mut Printer<'_>, id: GlobalId, from: u32, to: u32) {
        let mut at = from.next_multiple_of(4);
        while at < to {
            let vectors = if at.is_multiple_of(16) { (to - at) / 16 } else { 0 };
            p.put(if vectors > 0 { "    uvec4 " } else { "    uint " });
            p.put(hachure_text::names::PADDING_PREFIX);
            p.number(at);
            p.put("x");
            p.name(p.names.blocks[id.index()]);
            if vectors > 1 {
                p.put("[");
                p.number(vectors);
                p.put("]");
            }
            p.put(";\n");
            at = at.saturating_add((vectors * 16).max(4));
        }
    }

    fn open_block(&self, p: &mut Printer<'_>, id: GlobalId, block: &Struct) {
        p.name(p.names.blocks[id.index()]);
        p.put(" {\n");
        if block.members.is_empty() {
            p.put("    float unused;\n");
        }
    }

    fn close_block(&self, p: &mut Printer<'_>, id: GlobalId, global: &Global, is_arrayed: bool) {
        p.put("}");
        if !is_nameless(p.module, global) {
            p.put(" ");
            p.name(p.names.globals[id.index()]);
            self.outer_lengths(p, global.ty, is_arrayed);
        }
        p.put(";\n\n");
    }

    /// Array lengths, of which the stage's layout gives the first if the variable has an element for each vertex.
    fn outer_lengths(&self, p: &mut Printer<'_>, ty: TypeId, is_arrayed: bool) {
        match p.module.types.get(ty) {
            Type::Array { element, .. } if is_arrayed => {
                p.put("[]");
                if p.module.types.innermost(element) != element {
                    self.require(p, Feature::ArraysOfArrays);
                }
                self.brackets(p, element);
            }
            _ => self.brackets(p, ty),
        }
    }

    /// Whether a variable passes from one stage to the next, as opposed to an attribute or a colour.
    fn is_between_stages(&self, p: &Printer<'_>, class: StorageClass) -> bool {
        let edge = if class == StorageClass::Input { ExecutionModel::Vertex } else { ExecutionModel::Fragment };
        p.entry.model != edge
    }

    pub fn varying_layout(
        &self,
        p: &mut Printer<'_>,
        decorations: &Decorations,
        class: StorageClass,
        with_offset: bool,
    ) {
        let mut layout = Layout::default();
        let captures = class == StorageClass::Output && self.captures(p);
        let is_edge = !self.is_between_stages(p, class);
        for (kind, operands) in decorations.iter() {
            let Some(&number) = operands.first() else { continue };
            let (word, feature) = match kind {
                // The host can also set these by name.
                Decoration::Location | Decoration::Index if is_edge && !self.target.has(Feature::EdgeLocations) => {
                    continue;
                }
                Decoration::Location if is_edge => ("location", Some(Feature::EdgeLocations)),
                Decoration::Location => ("location", Some(Feature::VaryingLocations)),
                Decoration::Component if number > 0 => ("component", Some(Feature::EnhancedLayouts)),
                Decoration::Index if number > 0 => ("index", Some(Feature::DualSource)),
                Decoration::Stream if number > 0 && class == StorageClass::Output => ("stream", Some(Feature::Streams)),
                Decoration::XfbBuffer if captures => ("xfb_buffer", Some(Feature::EnhancedLayouts)),
                Decoration::XfbStride if captures => ("xfb_stride", Some(Feature::EnhancedLayouts)),
                Decoration::Offset if captures && with_offset => ("xfb_offset", Some(Feature::EnhancedLayouts)),
                _ => continue,
            };
            feature.into_iter().for_each(|feature| self.require(p, feature));
            self.layout_number(p, &mut layout, word, Some(number));
        }
        self.end_layout(p, layout);
    }

    /// The qualifiers between the layout and `in` or `out`. `outer` are the decorations of a member's block.
    fn interpolation(
        &self,
        p: &mut Printer<'_>,
        ty: TypeId,
        own: &Decorations,
        outer: &Decorations,
        class: StorageClass,
    ) {
        let has = |kind| own.has(kind) || outer.has(kind);
        // Both ends of a varying must say so before GLSL 4.20 and ES 3.00, and later versions of ES allow it only on the output.
        let is_at_both_ends = self.target.floor() < if self.target.es { 300 } else { 420 };
        if (class == StorageClass::Output || is_at_both_ends && self.is_between_stages(p, class))
            && has(Decoration::Invariant)
        {
            p.put("invariant ");
        }
        if !self.is_between_stages(p, class) || has(Decoration::Patch) {
            return;
        }
        if has(Decoration::PerVertexKHR) {
            return;
        }
        // Only the fragment stage of Vulkan need say so, but GL's stages must agree.
        let must_be_flat = |part: TypeId| part.is_int() || part.bits() == 64;
        let members = p.module.types.as_struct(p.module.types.innermost(ty)).map_or(&[][..], |it| &it.members);
        let has_flat_member = members.iter().any(|member| member.decorations.has(Decoration::Flat));
        if has(Decoration::Flat) || has_flat_member || contains(p.module, ty, &must_be_flat) {
            self.require(p, Feature::Flat);
            p.put("flat ");
        } else if has(Decoration::NoPerspective) {
            self.require(p, Feature::NoPerspective);
            p.put("noperspective ");
        }
        if has(Decoration::Sample) {
            self.require(p, Feature::SampleInterpolation);
            p.put("sample ");
        } else if has(Decoration::Centroid) {
            self.require(p, Feature::Centroid);
            p.put("centroid ");
        }
    }

    fn varying(&self, p: &mut Printer<'_>, id: GlobalId, global: &Global) {
        let (module, class, none) = (p.module, global.class, Decorations::default());
        let (element, is_arrayed) = (module.types.innermost(global.ty), is_per_vertex(module, p.entry.model, global));
        let block = interface_block(module, global).map(|block| &module.types[block]);
        self.require_storage(p, element);
        if element.scalar() == Some(Scalar::F64) && !self.target.es && !self.is_between_stages(p, class) {
            self.require(p, Feature::DoubleAttributes);
        }
        if block.is_some() {
            p.begin_braces();
        }
        if block.is_some_and(|it| it.members.iter().all(|member| member.decorations.has(Decoration::Location))) {
            // Mesa would count the block's location beside its members'.
            let mut decorations = global.decorations.clone();
            decorations.remove(Decoration::Location);
            self.varying_layout(p, &decorations, class, true);
        } else {
            self.varying_layout(p, &global.decorations, class, true);
        }
        if block.is_none() {
            self.interpolation(p, global.ty, &global.decorations, &none, class);
        }
        let has = |kind| {
            global.decorations.has(kind) || block.is_some_and(|it| it.members.iter().any(|it| it.decorations.has(kind)))
        };
        if has(Decoration::PerVertexKHR) {
            self.require(p, Feature::Barycentrics);
            p.put("pervertexEXT ");
        }
        p.put(if has(Decoration::Patch) { "patch " } else { "" });
        if global.has_lowering(Lowering::FRAMEBUFFER_FETCH) {
            self.require(p, Feature::FramebufferFetch);
            p.put("in");
        }
        p.put(match self.target.predates(Feature::Declarations) {
            true if self.is_between_stages(p, class) => "varying ",
            true => "attribute ",
            false if class == StorageClass::Input => "in ",
            false => "out ",
        });
        let Some(block) = block else {
            self.precision(p, element, is_relaxed(&global.decorations));
            self.element_name(p, element);
            p.put(" ");
            p.name(p.names.globals[id.index()]);
            self.outer_lengths(p, global.ty, is_arrayed);
            return p.put(";\n");
        };
        self.require(p, Feature::IoBlocks);
        self.open_block(p, id, block);
        for (index, member) in (0..).zip(&block.members) {
            p.put("    ");
            self.varying_layout(p, &member.decorations, class, true);
            self.interpolation(p, member.ty, &member.decorations, &global.decorations, class);
            self.typed_name(p, member.ty, is_relaxed(&member.decorations), p.names.member(element, index));
            p.put(";\n");
        }
        self.close_block(p, id, global, is_arrayed);
    }
}
