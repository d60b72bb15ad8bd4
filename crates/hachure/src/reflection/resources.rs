//! The reflection as one flat list, by the rules of OpenGL's `glGetProgramResource`.

use super::gl_types::{SAMPLER_EXTERNAL, gl_type, shape};
use super::{Block, BlockKind, Capture, Member, Number, Origin, Reflection, Uniform, Varying};
use crate::images::ImageFormat;
use crate::{Diagnostic, Error, Severity};
use rustc_hash::FxHashMap;

/// The most bytes that the list takes. An array of structs has entries for each of its elements.
const MAX_BYTES: usize = 64 << 20;

/// The kind of a [`Resource`], like the program interfaces of `glGetProgramResource*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interface {
    /// A loose uniform, sampler, image or atomic counter, or a member of a uniform block or of push constants.
    #[default]
    Uniform,
    /// A uniform buffer.
    UniformBlock,
    /// A member of a storage block.
    BufferVariable,
    /// A storage buffer, or a ray tracing shader's record.
    StorageBlock,
    /// Push constants, or a block that has become plain uniforms.
    PlainBlock,
    /// An input of the first stage.
    Input,
    /// An output of the last stage.
    Output,
    /// An input of a later stage.
    Varying,
    /// An output that transform feedback captures.
    Captured,
}

/// The value that the host must supply in a variable, or take from it. `docs/gles.md` and `docs/targets.md` describe
/// each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Supplied {
    /// The built-in that [`Resource::source_name`] names, such as `gl_Vertex` or `gl_LightSource[0].position`.
    BuiltIn,
    BaseVertex,
    BaseInstance,
    DrawId,
    ViewIndex,
    WorkgroupCount,
    ClipDistanceMask,
    ClipPlanes,
    AlphaReference,
    FramebufferHeight,
    OuterLevels,
    InnerLevels,
    /// The number of mipmap levels of a texture. For this variant and the next three, [`Resource::subject`] says which
    /// texture or buffer is meant.
    TextureLevels,
    TextureSamples,
    TextureSize,
    BufferSize,
    /// The index of a subroutine. [`Resource::subject`] lists the choices, as in `matte=0,glossy=1`.
    Subroutine,
}

#[rustfmt::skip]
const SUPPLIED: [(&str, Supplied); 16] = {
    use Supplied::*;
    [
        ("gl_BaseVertex", BaseVertex), ("gl_BaseInstance", BaseInstance), ("gl_DrawID", DrawId), ("gl_ViewIndex", ViewIndex),
        ("gl_NumWorkGroups", WorkgroupCount), ("ClipDistanceMask", ClipDistanceMask), ("ClipPlane", ClipPlanes),
        ("AlphaReference", AlphaReference), ("FramebufferHeight", FramebufferHeight), ("PatchDefaultOuterLevel", OuterLevels),
        ("PatchDefaultInnerLevel", InnerLevels), ("textureQueryLevels", TextureLevels), ("textureSamples", TextureSamples),
        ("textureSize", TextureSize), ("BufferSize", BufferSize), ("subroutine", Subroutine),
    ]
};

/// One entry of [`Reflection::resources`]. It is a block, or a variable or member that is not a struct and has at most
/// one array dimension.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Resource {
    /// The kind of the resource.
    pub interface: Interface,
    /// The resource's name in OpenGL's form, such as `lights[1].colour`, `weights[0]` or `Block.member`.
    pub name: String,
    /// The resource's name in the input, in the same form. A part of a variable that was split has the name of the
    /// whole variable.
    pub source_name: String,
    /// OpenGL's enumerant for the type, such as `GL_FLOAT_VEC4`. It is 0 for a block, and for a type that OpenGL lacks.
    pub gl_type: u32,
    /// The number of array elements: 1 if the resource is not an array, and 0 if the length is not known.
    pub array_size: u32,
    /// Whether the shader uses the resource, or another element of an array that contains it.
    pub used: bool,
    /// The resource's location.
    pub location: Option<u32>,
    /// The resource's first component within the location.
    pub component: u32,
    /// For a colour output, its index in dual-source blending.
    pub index: u32,
    /// The resource's descriptor set.
    pub set: Option<u32>,
    /// The resource's binding or unit. For a captured output, the index of its transform feedback buffer.
    pub binding: Option<u32>,
    /// In HLSL, MSL and WGSL, the kind of slot that `binding` refers to, such as `t` or `buffer`.
    pub class: Option<&'static str>,
    /// For a member of a block, the index of that block in the list of resources. For an array of blocks, it is the
    /// index of the first.
    pub block: Option<usize>,
    /// The offset in bytes within the block, the atomic counter buffer or the captured vertex.
    pub offset: Option<u32>,
    /// The stride between array elements in bytes, or 0.
    pub array_stride: u32,
    /// The stride between a matrix's columns or rows in bytes, or 0.
    pub matrix_stride: u32,
    /// Whether a matrix is row-major.
    pub row_major: bool,
    /// For a member of a storage block that is inside an array of structs or of arrays, the length and the stride of
    /// the outermost such array.
    pub top_level_array: Option<(u32, u32)>,
    /// For a block, the smallest size of its buffer in bytes. For a captured output, the stride between vertices.
    /// Otherwise 0.
    pub size: u32,
    /// For a varying, the stage that reads it.
    pub stage: Option<&'static str>,
    /// The value that the host must supply in this resource, if any.
    pub supplied: Option<Supplied>,
    /// What `supplied` refers to: the name of a texture, or the set and binding of a buffer. For a texture and a
    /// sampler that hachure has combined, this is the sampler's name.
    pub subject: String,
    /// The initializer as a flat list, with matrices in column-major order.
    pub default: Vec<Number>,
    /// The format that the application uses for an image, or the format whose codes a sampler decodes.
    pub format: Option<ImageFormat>,
    /// The format that the host must allocate for an image.
    pub carrier: Option<ImageFormat>,
    /// The names of the rewrites that the host has a part in. `docs/gles.md` and `docs/targets.md` explain each.
    pub lowerings: Vec<&'static str>,
}

impl Reflection {
    /// Lists the interface as OpenGL lists the resources of a program, with structs and arrays of arrays expanded.
    /// Unused resources are included.
    ///
    /// This fails if the list would take over 64 MB.
    pub fn resources(&self) -> Result<Vec<Resource>, Error> {
        let originals = self.renamed.iter().map(|it| (&*it.to, &*it.from)).collect();
        let mut lister = Lister {
            list: Vec::new(),
            originals,
            room: MAX_BYTES,
            defaults: &[],
            location: None,
            unit: None,
            captured_bytes: None,
        };
        match lister.add_all(self) {
            Some(()) => Ok(lister.list),
            None => {
                let message = format_args!("the list of resources would take over {} MB", MAX_BYTES >> 20);
                Err(Error { diagnostics: vec![Diagnostic::new(Severity::Error, "reflection", message)] })
            }
        }
    }
}

/// Its methods give nothing when the room has run out.
struct Lister<'r> {
    list: Vec<Resource>,
    originals: FxHashMap<&'r str, &'r str>,
    room: usize,
    /// What is left of the variable's initializer, and its next location and unit.
    defaults: &'r [Number],
    location: Option<u32>,
    unit: Option<u32>,
    /// Where the last part of what is captured ended.
    captured_bytes: Option<u32>,
}

/// A type's name, and the lengths of its arrays from the outermost on.
fn parse(ty: &str) -> (&str, Vec<u32>) {
    let mut parts = ty.split('[');
    (parts.next().unwrap_or(ty), parts.map(|length| length.trim_end_matches(']').parse().unwrap_or(0)).collect())
}

/// The strides of an array of atomic counters, from the outermost level on. Other loose uniforms have none.
fn counter_strides(ty: &str) -> Vec<u32> {
    let (element, lengths) = parse(ty);
    let stride = |level: usize| lengths[level + 1..].iter().copied().fold(4, u32::saturating_mul);
    (0..lengths.len()).filter(|_| element == "atomic_uint").map(stride).collect()
}

/// The least size of a buffer for a block. An array without a length counts as one element, and OpenGL rounds up.
fn least_size(block: &Block) -> u32 {
    let open = block.members.last().filter(|member| parse(&member.ty).1.first() == Some(&0));
    let size = block.size.saturating_add(open.and_then(|member| member.array_strides.first().copied()).unwrap_or(0));
    let is_opengls = block.set.is_none() && matches!(block.kind, BlockKind::Uniform | BlockKind::Storage);
    size.checked_next_multiple_of(if is_opengls { 16 } else { 1 }).unwrap_or(size)
}

fn suffixed(outer: &Resource, suffix: &str, source_suffix: &str) -> Resource {
    Resource {
        name: format!("{}{suffix}", outer.name),
        source_name: format!("{}{source_suffix}", outer.source_name),
        ..outer.clone()
    }
}

impl<'r> Lister<'r> {
    fn add_all(&mut self, all: &'r Reflection) -> Option<()> {
        // The members of blocks that the host has a part in are listed among the uniforms too.
        let is_member = |uniform: &&Uniform| uniform.offset.is_some() && !uniform.ty.starts_with("atomic_");
        let notes = FxHashMap::from_iter(all.uniforms.iter().filter(is_member).map(|it| ((&*it.name, it.binding), it)));
        all.blocks.iter().try_for_each(|block| self.add_block(block, &notes))?;
        let is_plain =
            |it: &&Uniform| all.blocks.iter().any(|block| block.kind == BlockKind::Plain && block.instance == it.name);
        for it in all.uniforms.iter().filter(|it| !is_member(it) && !is_plain(it)) {
            let root = self.root(&it.name, it.builtin.as_deref(), it.origin.as_ref());
            (self.defaults, self.location) = (it.default.as_deref().unwrap_or_default(), it.location);
            let root = Resource { used: it.used, binding: it.binding, offset: it.offset, ..root };
            self.add(root, &it.ty, &it.members, &counter_strides(&it.ty))?;
        }
        for it in &all.samplers {
            let (root, format) = (self.root(&it.name, None, it.origin.as_ref()), it.format);
            (self.unit, self.location) = (it.binding, it.location);
            self.add(Resource { used: it.used, set: it.set, class: it.class, format, ..root }, &it.ty, &[], &[])?;
        }
        for it in &all.images {
            let root = self.root(&it.name, None, it.origin.as_ref());
            let [format, carrier] = [it.format, it.carrier].map(|name| ImageFormat::from_name(name?));
            (self.unit, self.location) = (it.binding, it.location);
            self.add(
                Resource { used: it.used, set: it.set, class: it.class, format, carrier, ..root },
                &it.ty,
                &[],
                &[],
            )?;
        }
        self.unit = None;
        let varyings =
            [(Interface::Input, &all.inputs), (Interface::Output, &all.outputs), (Interface::Varying, &all.varyings)];
        varyings
            .into_iter()
            .try_for_each(|(interface, list)| list.iter().try_for_each(|it| self.add_varying(interface, it)))?;
        self.location = None;
        all.captured.iter().try_for_each(|it| self.add_capture(it))
    }

    fn add_capture(&mut self, it: &Capture) -> Option<()> {
        let (element, lengths) = parse(&it.ty);
        let whole = Resource {
            interface: Interface::Captured,
            name: it.name.clone(),
            source_name: it.source_name.clone(),
            used: true,
            binding: Some(it.buffer),
            offset: Some(it.offset),
            size: it.stride.unwrap_or(0),
            ..Resource::default()
        };
        if it.members.is_empty() && lengths.len() <= 1 {
            // This keeps the name that `glTransformFeedbackVaryings` is given.
            let array_size = lengths.first().copied().unwrap_or(1);
            return self.push(Resource { gl_type: gl_type(element), array_size, ..whole });
        }
        self.captured_bytes = Some(it.offset);
        self.add_parsed(whole, (element, &lengths), &it.members, &[])?;
        self.captured_bytes = None;
        Some(())
    }

    fn original<'n>(&self, name: &'n str) -> &'n str
    where
        'r: 'n,
    {
        self.originals.get(name).copied().unwrap_or(name)
    }

    fn root(&self, name: &str, builtin: Option<&str>, origin: Option<&Origin>) -> Resource {
        let (what, subject) =
            builtin.map_or(("", ""), |it| it.trim_end_matches(')').split_once('(').unwrap_or((it, "")));
        let supplied =
            builtin.map(|_| SUPPLIED.iter().find(|row| row.0 == what).map_or(Supplied::BuiltIn, |row| row.1));
        let declared = builtin
            .filter(|_| supplied != Some(Supplied::Subroutine))
            .or(origin.map(|origin| &*origin.name).filter(|name| !name.is_empty()));
        let sampler = origin.and_then(|origin| origin.sampler.as_ref());
        let element = origin.iter().flat_map(|origin| &origin.element).map(|index| format!("[{index}]"));
        Resource {
            name: name.to_owned(),
            source_name: [declared.unwrap_or(self.original(name)).to_owned()].into_iter().chain(element).collect(),
            supplied,
            subject: sampler.map_or(subject, |sampler| &sampler.name).to_owned(),
            lowerings: origin.map(|origin| origin.lowerings.clone()).unwrap_or_default(),
            ..Resource::default()
        }
    }

    fn add_block(&mut self, block: &'r Block, notes: &FxHashMap<(&str, Option<u32>), &'r Uniform>) -> Option<()> {
        let (interface, of_members) = match block.kind {
            BlockKind::Uniform => (Interface::UniformBlock, Interface::Uniform),
            BlockKind::Storage | BlockKind::ShaderRecord => (Interface::StorageBlock, Interface::BufferVariable),
            BlockKind::PushConstant | BlockKind::Plain => (Interface::PlainBlock, Interface::Uniform),
        };
        let (first, lengths) = (self.list.len(), parse(&block.ty).1);
        let lowerings = block.origin.as_ref().map(|origin| origin.lowerings.clone()).unwrap_or_default();
        let root = self.root(&block.name, None, None);
        self.unit = block.binding;
        let whole = Resource {
            interface,
            used: block.used,
            set: block.set,
            class: block.class,
            size: least_size(block),
            ..root.clone()
        };
        self.add_elements(
            Resource { lowerings: lowerings.clone(), ..whole },
            &lengths,
            &[],
            &mut |lister, element| {
                let binding = lister.next_unit(1, element.set);
                lister.push(Resource { array_size: 1, binding, ..element })
            },
        )?;
        self.unit = None;
        let mut outer = Resource { interface: of_members, block: Some(first), offset: Some(0), ..root };
        if interface == Interface::PlainBlock || block.instance.is_empty() {
            outer.name.clone_from(&block.instance);
        }
        if block.instance.is_empty() || lowerings.iter().any(|&it| it == "gathered-uniforms" || it == "host-values") {
            outer.source_name.clear();
        }
        block.members.iter().try_for_each(|member| {
            let mut inner = self.enter(&outer, member);
            let note = notes.get(&(&*member.name, block.binding)).or(notes.get(&(&*inner.name, block.binding)));
            self.defaults = note.and_then(|it| it.default.as_deref()).unwrap_or_default();
            if let Some(builtin) = note.and_then(|it| it.builtin.as_deref()) {
                let Resource { source_name, supplied, subject, .. } = self.root("", Some(builtin), None);
                inner = Resource { source_name, supplied, subject, ..inner };
            }
            let (element, mut lengths) = parse(&member.ty);
            // Of such an array, only the first element is listed.
            if of_members == Interface::BufferVariable && lengths.len() > usize::from(member.members.is_empty()) {
                inner.top_level_array = Some((lengths[0], member.array_strides.first().copied().unwrap_or(0)));
                lengths[0] = 1;
            }
            self.add_parsed(inner, (element, &lengths), &member.members, &member.array_strides)
        })
    }

    fn add_varying(&mut self, interface: Interface, it: &'r Varying) -> Option<()> {
        let (component, index) = (it.component.unwrap_or(0), it.index.unwrap_or(0));
        let mut root = self.root(&it.name, it.builtin.as_deref(), it.origin.as_ref());
        let (element, mut lengths) = parse(&it.ty);
        if it.is_block {
            root = Resource {
                lowerings: root.lowerings,
                ..self.root(if it.name.is_empty() { "" } else { element }, None, None)
            };
            lengths.clear();
        } else if it.is_per_vertex && lengths.len() > usize::from(it.members.is_empty()) {
            lengths.remove(0);
        }
        self.location = it.location;
        self.add_parsed(
            Resource { interface, used: it.used, stage: it.stage, component, index, ..root },
            (element, &lengths),
            &it.members,
            &[],
        )
    }

    fn enter(&self, outer: &Resource, member: &Member) -> Resource {
        let join = |outer: &str, name: &str| if outer.is_empty() { name.to_owned() } else { format!("{outer}.{name}") };
        Resource {
            name: join(&outer.name, &member.name),
            source_name: join(&outer.source_name, self.original(&member.name)),
            used: member.used,
            offset: outer.offset.zip(member.offset).map(|(outer, own)| outer.saturating_add(own)),
            matrix_stride: member.matrix_stride.unwrap_or(0),
            row_major: member.row_major,
            ..outer.clone()
        }
    }

    fn add(&mut self, root: Resource, ty: &str, members: &[Member], strides: &[u32]) -> Option<()> {
        let (element, lengths) = parse(ty);
        self.add_parsed(root, (element, &lengths), members, strides)
    }

    fn add_parsed(
        &mut self,
        root: Resource,
        (element, lengths): (&str, &[u32]),
        members: &[Member],
        strides: &[u32],
    ) -> Option<()> {
        let (outer, own) = lengths.split_at(lengths.len().saturating_sub(members.is_empty().into()));
        self.add_elements(root, outer, strides, &mut |lister, one| {
            if members.is_empty() {
                return lister.add_leaf(
                    one,
                    element,
                    own.first().map(|&length| (length, strides.get(outer.len()).copied())),
                );
            }
            members.iter().try_for_each(|member| {
                lister.location = member.location.or(lister.location);
                lister.add(lister.enter(&one, member), &member.ty, &member.members, &member.array_strides)
            })
        })
    }

    /// Calls `add` for each element of some levels of array.
    fn add_elements(
        &mut self,
        root: Resource,
        lengths: &[u32],
        strides: &[u32],
        add: &mut dyn FnMut(&mut Self, Resource) -> Option<()>,
    ) -> Option<()> {
        let Some((&length, inner)) = lengths.split_first() else { return add(self, root) };
        let (stride, strides) = strides.split_first().map_or((0, strides), |(&first, rest)| (first, rest));
        (0..length.max(1)).try_for_each(|index| {
            let suffix = format!("[{index}]");
            let offset = root.offset.map(|offset| offset.saturating_add(index.saturating_mul(stride)));
            self.add_elements(Resource { offset, ..suffixed(&root, &suffix, &suffix) }, inner, strides, add)
        })
    }

    /// `array` has its length and its stride, if it is one.
    fn add_leaf(&mut self, mut leaf: Resource, ty: &str, array: Option<(u32, Option<u32>)>) -> Option<()> {
        let ((columns, rows), count) = (shape(ty), array.map_or(1, |array| array.0));
        if let Some((_, stride)) = array {
            leaf = suffixed(&leaf, "[0]", "[0]");
            leaf.array_stride = stride.unwrap_or(0);
        }
        let has_64_bits = ty.starts_with('d') || ty.contains("64");
        let is_wide = rows > 2 && has_64_bits && leaf.interface != Interface::Input;
        let each = if leaf.interface == Interface::Uniform { 1 } else { columns << u32::from(is_wide) };
        let (default, rest) =
            self.defaults.split_at(self.defaults.len().min(count.saturating_mul(columns * rows) as usize));
        (leaf.default, leaf.location, leaf.array_size) = (default.to_vec(), self.location, count);
        (self.defaults, self.location) = (rest, self.location.map(|at| at.saturating_add(count.saturating_mul(each))));
        if let Some(end) = &mut self.captured_bytes {
            let scalar = if has_64_bits { 8 } else { 4 };
            let start = end.checked_next_multiple_of(scalar).unwrap_or(*end);
            (leaf.offset, *end) = (Some(start), start.saturating_add(count.saturating_mul(columns * rows * scalar)));
        }
        leaf.binding = self.next_unit(count, leaf.set).or(leaf.binding);
        leaf.gl_type = if leaf.lowerings.contains(&"external-texture") { SAMPLER_EXTERNAL } else { gl_type(ty) };
        self.push(leaf)
    }

    /// OpenGL gives each element of an array its own unit, where a descriptor set has one binding for all.
    fn next_unit(&mut self, count: u32, set: Option<u32>) -> Option<u32> {
        let unit = self.unit?;
        self.unit = Some(unit.saturating_add(if set.is_some() { 0 } else { count }));
        Some(unit)
    }

    fn push(&mut self, resource: Resource) -> Option<()> {
        let texts = resource.name.len() + resource.source_name.len() + resource.subject.len();
        self.room = self.room.checked_sub(size_of::<Resource>() + texts)?;
        self.list.push(resource);
        Some(())
    }
}
