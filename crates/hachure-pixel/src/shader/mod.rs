//! Lowers a list to a compute shader in IR.
//!
//! An invocation writes a *tile*: about sixteen bytes of a row, in as many rows as share chroma or a filter's taps.
//! Sizes, offsets and strides are constants of the shader, so in a whole tile it is known which bits of which word each
//! sample is, and its code is straight: wide loads, arithmetic, wide stores. Tiles at the far edges and planes that are
//! not aligned get loops instead. Resizing has constant weights by a simple ratio, and else goes through `shared`
//! memory. Bytes shrink quicker with `dots`.

mod band;
mod colour;
mod dots;
mod filter;
mod memory;
mod number;
mod real;
mod segments;
mod shared;
mod tile;
mod tone;
mod value;
mod write;

use crate::error::{Error, Result, ensure};
use crate::graph::Graph;
use crate::{List, MAX_PLANES, PlaneShape, Shape, Size, Type};
use band::Band;
use hachure_ir::{
    Builder, BuiltIn, Decoration, Decorations, EntryPoint, ExecutionModel, FuncId, ImageFormat, Mode, Module, Op,
    Scalar, StorageClass, TypeId, Value,
};
use memory::{Memory, Variables};
use value::{Coordinate, Emitter};

/// Code can grow exponentially with the filters that follow one another.
const MAX_FILTER_DEPTH: u32 = 6;

/// The binding of the input's buffer or first plane.
pub const INPUT_BINDING: u32 = 0;
/// The binding of the output's buffer or first plane.
pub const OUTPUT_BINDING: u32 = MAX_PLANES as u32;
/// The binding of the lookup table's buffer, if there is one.
pub const LUT_BINDING: u32 = 2 * MAX_PLANES as u32;

/// Where a plane lies in a buffer. Both numbers must be multiples of its word size, and are best multiples of 16.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    /// The byte at which its first row starts.
    pub offset: u32,
    /// The bytes from the start of one row to the start of the next.
    pub stride: u32,
}

/// How a frame is held on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Storage {
    /// In one storage buffer, without padding.
    Packed,
    /// In one storage buffer, with each plane placed as given.
    Buffer([Placement; MAX_PLANES]),
    /// In one storage image for each plane.
    Images,
}

impl Storage {
    /// The places of the planes, unless they are images.
    fn placements(&self, shape: &Shape) -> Option<[Placement; MAX_PLANES]> {
        let (mut placements, mut end) = ([Placement::default(); MAX_PLANES], 0u32);
        match self {
            Storage::Packed => shape.planes().for_each(|(index, plane)| {
                placements[index] = Placement { offset: end, stride: plane.row_bytes() as u32 };
                end = end.saturating_add(placements[index].stride.saturating_mul(plane.rows));
            }),
            Storage::Buffer(given) => placements = *given,
            Storage::Images => return None,
        }
        Some(placements)
    }

    /// What must be bound for a frame.
    fn resources(&self, side: &str, shape: &Shape, first: u32) -> Result<Vec<(u32, Resource)>> {
        let Some(placements) = self.placements(shape) else {
            let image = |(index, plane): (usize, PlaneShape)| {
                let Some(format) = image_format(&plane) else {
                    let (count, word) = (plane.unit_words, plane.word);
                    return Err(Error::new(format_args!(
                        "no storage image has texels of {count} {word}; use a buffer"
                    )));
                };
                Ok((first + index as u32, Resource::Image { format, size: Size::new(plane.units, plane.rows) }))
            };
            return shape.planes().map(image).collect();
        };
        let mut bytes = 0;
        for (index, plane) in shape.planes() {
            let (Placement { offset, stride }, word) = (placements[index], plane.word.bytes() as u32);
            plane.check(side, index, u64::MAX, stride.into())?;
            ensure!(
                (offset | stride) % word == 0,
                "{side} plane {index} needs an offset and a stride that {word} divides"
            );
            bytes =
                bytes.max(u64::from(offset) + u64::from(stride) * u64::from(plane.rows - 1) + plane.row_bytes() as u64);
        }
        ensure!(bytes < 1 << 31, "the {side} takes {bytes} bytes, but a shader's buffer must be under 2 GiB");
        Ok(Vec::from_iter((bytes > 0).then_some((first, Resource::Buffer { bytes: bytes.next_multiple_of(4) }))))
    }
}

/// The format whose texels are a plane's units.
fn image_format(plane: &PlaneShape) -> Option<ImageFormat> {
    let formats = match plane.word {
        Type::Bit => return None,
        Type::U8 => [ImageFormat::R8, ImageFormat::Rg8, ImageFormat::Rgba8],
        Type::U16 => [ImageFormat::R16, ImageFormat::Rg16, ImageFormat::Rgba16],
        Type::F16 => [ImageFormat::R16f, ImageFormat::Rg16f, ImageFormat::Rgba16f],
        Type::U32 => [ImageFormat::R32ui, ImageFormat::Rg32ui, ImageFormat::Rgba32ui],
        Type::F32 => [ImageFormat::R32f, ImageFormat::Rg32f, ImageFormat::Rgba32f],
    };
    plane.unit_words.is_power_of_two().then(|| formats[plane.unit_words.ilog2() as usize])
}

/// What a binding holds.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// A storage buffer of at least that size.
    Buffer {
        bytes: u64,
    },
    Image {
        format: ImageFormat,
        size: Size,
    },
}

/// How to run a shader.
#[derive(Clone, Debug)]
pub struct Interface {
    /// The bindings of set 0 that the frames have: the input's, and then the output's.
    pub resources: Vec<(u32, Resource)>,
    /// The workgroups to dispatch.
    pub groups: [u32; 3],
    /// About how many samples an invocation reads at most.
    pub samples: u64,
    /// The entries of a table that the shader needs at [`LUT_BINDING`], though the list has none.
    pub table: Option<Vec<[f32; 4]>>,
}

/// The functions through which the shader and an effect call each other. Colours have straight alpha.
#[derive(Clone, Copy, Debug)]
pub struct Hooks {
    /// The effect, from a `vec4` colour and its pixel's `vec2` centre to the new colour.
    pub effect: FuncId,
    /// If wanted, a function to be built, from the `int` column and row of any pixel to its colour before the effect.
    pub source: Option<FuncId>,
}

/// How many variables may stand for one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Views {
    /// One for each width of access, all at the buffer's binding.
    Several,
    /// One, of single words. WebGPU, Direct3D 11 and Metal forbid a buffer that is written to be in two slots.
    One,
}

/// What a shader may ask of its platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    #[allow(missing_docs)]
    pub views: Views,
    /// Whether it has dot products of four bytes in a word.
    pub has_dots: bool,
    /// Whether it binds [`Interface::table`], and has shared memory that is quick enough for that to pay.
    pub has_tables: bool,
}

/// Adds the entry point that runs a list to a module, which holds its effects.
pub fn lower(
    list: &List,
    storage: [Storage; 2],
    Abilities { views, has_dots, has_tables }: Abilities,
    hooks: &[Hooks],
    module: &mut Module,
) -> Result<Interface> {
    let graph = Graph::new(list);
    ensure!(graph.effects().count() <= hooks.len(), "the list calls an effect, but none was given");
    let is_shallow = graph.ids().all(|id| graph.filter_depth(id) <= MAX_FILTER_DEPTH);
    ensure!(is_shallow, "a shader can run at most {MAX_FILTER_DEPTH} filters one after another");
    ensure!(graph.filters().all(filter::fits_32_bits), "the picture is too large for a shader to resize by this ratio");
    let mut resources = storage[0].resources("input", list.input(), INPUT_BINDING)?;
    resources.extend(storage[1].resources("output", list.output(), OUTPUT_BINDING)?);
    let mut variables = Variables {
        input: Memory::new("input", INPUT_BINDING, list.input(), storage[0].placements(list.input()), views),
        output: Memory::new("output", OUTPUT_BINDING, list.output(), storage[1].placements(list.output()), views),
        lut: None,
    };
    let bands = band::divide(list, graph, &variables, hooks, has_dots);
    let graph = &bands[0].graph;
    for (effect, call) in graph.effects() {
        let Some(source) = hooks[effect].source else { continue };
        let mut emitter = Emitter::new(Builder::new(module, Mode::Simplify), graph, &mut variables, hooks);
        let position = [(); 2].map(|()| Coordinate::Any(emitter.b.param(TypeId::I32)));
        let colour = emitter.colour(&call.inputs, position);
        emitter.b.return_value(colour);
        emitter.b.finish(source);
    }

    // Panels may take all shared memory, and what lies between their samples would lead outside a table.
    let has_segments = has_tables && segments::suit(graph) && bands[0].tiling.panels.is_empty();
    let name = module.strings.add("main");
    let main = module.add_function(name, TypeId::VOID);
    let mut emitter = Emitter::new(Builder::new(module, Mode::Simplify), graph, &mut variables, hooks);
    let workgroup = emitter.run_invocation(&bands, has_segments);
    emitter.b.finish(main);

    let mut entry = EntryPoint::new(name, ExecutionModel::GLCompute, main);
    entry.workgroup_size = Some([workgroup[0], workgroup[1], 1].map(|length| module.consts.u32(length)));
    module.entry_points = vec![entry];
    let mut interface =
        Interface { resources, groups: [0, 0, 1], samples: 0, table: has_segments.then(segments::entries) };
    for Band { tiling, .. } in &bands {
        let ([across, down], [widest, above, _]) = (tiling.groups(), interface.groups);
        (interface.groups, interface.samples) =
            ([widest.max(across), above + down, 1], interface.samples.max(tiling.samples));
    }
    Ok(interface)
}

impl<'a> Emitter<'a> {
    /// The first two lanes of a built-in input, as `int`s.
    fn built_in(&mut self, built_in: BuiltIn, name: &str) -> [Value; 2] {
        let (name, decorations) =
            (self.b.module.strings.add(name), Decorations::default().with(Decoration::BuiltIn, &[built_in.0]));
        let variable = self.b.module.add_global(name, StorageClass::Input, Scalar::U32.vector(3), decorations);
        let unsigned = self.b.load(variable.into());
        let signed = self.b.bitcast(unsigned, Scalar::I32);
        [0, 1].map(|axis| self.b.extract(signed, axis))
    }

    /// Emits all that an invocation does, and gives the size of its workgroup.
    fn run_invocation(&mut self, bands: &'a [Band], has_segments: bool) -> [u32; 2] {
        let tiling = &bands[0].tiling;
        if tiling.panels.is_empty() {
            if has_segments {
                let [x, y] = self.built_in(BuiltIn::LocalInvocationId, "gl_LocalInvocationID");
                let above = self.int_op(Op::IMul, y, tiling.block[0].into());
                let invocation = self.b.binary(Op::IAdd, above, x);
                self.fill_segments(invocation);
            }
            self.tile = self.built_in(BuiltIn::GlobalInvocationId, "gl_GlobalInvocationID");
            self.write_bands(bands);
            return tiling.block;
        }
        let (block, [across, down]) = (self.built_in(BuiltIn::WorkgroupId, "gl_WorkGroupID"), tiling.block);
        let [invocation, _] = self.built_in(BuiltIn::LocalInvocationId, "gl_LocalInvocationID");
        self.unrolls = true;
        self.fill_panels(&tiling.panels, block, invocation);
        let within = [
            self.int_op(Op::BitwiseAnd, invocation, (across - 1).into()),
            self.int_op(Op::ShiftRightArithmetic, invocation, across.ilog2().into()),
        ];
        self.tile = [0, 1].map(|axis| {
            let start = self.int_op(Op::IMul, block[axis], tiling.block[axis].into());
            self.b.binary(Op::IAdd, start, within[axis])
        });
        let has_tile = self.is_below(invocation, across * down);
        self.b.begin_if(has_tile);
        self.write_tile(tiling);
        self.b.end();
        [shared::INVOCATIONS, 1]
    }

    /// Writes the tile of the band that its row falls in.
    fn write_bands(&mut self, bands: &'a [Band]) {
        let [Band { graph, tiling }, later @ ..] = bands else { return };
        (self.graph, self.has_dots) = (graph, tiling.has_dots);
        if later.is_empty() {
            return self.write_tile(tiling);
        }
        let rows = tiling.groups()[1] * tiling.block[1];
        let is_own = self.is_below(self.tile[1], rows);
        self.b.begin_if(is_own);
        self.region(|this| this.write_tile(tiling));
        self.b.begin_else();
        self.tile[1] = self.int_op(Op::IAdd, self.tile[1], -i64::from(rows));
        self.write_bands(later);
        self.b.end();
    }
}
