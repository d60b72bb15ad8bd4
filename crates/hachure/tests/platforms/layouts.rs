//! Buffers keep the application's bytes. The offsets that are expected come from the layout rules, restated here.

use crate::kernel::{ALL, HLSL, NARROW_TYPES, PLATFORMS, WITHOUT_HLSL, check, dispatches, dispatches_of, judge_all};
use hachure::{Kind, Source};
use hachure_testkit::platforms::{Inputs, Language, Resource, Route, listing};
use hachure_testkit::{Random, bytes, seeds, tools};

#[derive(Clone, Copy, PartialEq)]
enum Rules {
    Std140,
    Std430,
    Scalar,
}

/// The name of a scalar, the start of its vectors' names, and its size.
type Scalar = (&'static str, &'static str, usize);
const FLOAT: Scalar = ("float", "vec", 4);
const INT: Scalar = ("int", "ivec", 4);
const UINT: Scalar = ("uint", "uvec", 4);
const HALF: Scalar = ("float16_t", "f16vec", 2);
const SHORT: Scalar = ("int16_t", "i16vec", 2);
const BYTE: Scalar = ("uint8_t", "u8vec", 1);

#[derive(Clone)]
enum Type {
    Vector(Scalar, usize),
    /// The numbers of columns and rows.
    Matrix(usize, usize),
    Array(Box<Type>, usize),
    Struct(Vec<Type>),
}
use Type::{Matrix, Struct, Vector};

fn array(element: Type, length: usize) -> Type {
    Type::Array(element.into(), length)
}

/// A scalar in a block.
struct Leaf {
    path: String,
    scalar: Scalar,
    offset: usize,
}

#[derive(Clone, Copy)]
struct Layout {
    rules: Rules,
    is_row_major: bool,
}

impl Layout {
    /// The alignment and the size of a type.
    fn measure(self, ty: &Type) -> (usize, usize) {
        let least = if self.rules == Rules::Std140 { 16 } else { 1 };
        match *ty {
            Vector((_, _, size), lanes) if self.rules == Rules::Scalar => (size, size * lanes),
            Vector((_, _, size), lanes) => (size * lanes.next_power_of_two(), size * lanes),
            Matrix(columns, rows) if self.is_row_major => self.measure(&array(Vector(FLOAT, columns), rows)),
            Matrix(columns, rows) => self.measure(&array(Vector(FLOAT, rows), columns)),
            Type::Array(ref element, length) => {
                let (alignment, size) = self.measure(element);
                let padded = self.stride(element) * length;
                (
                    alignment.max(least),
                    if self.rules == Rules::Scalar { padded - self.stride(element) + size } else { padded },
                )
            }
            Struct(ref members) => {
                let measures = Vec::from_iter(members.iter().map(|member| self.measure(member)));
                let alignment = measures.iter().fold(least, |most, it| most.max(it.0));
                let end = measures.iter().fold(0, |end: usize, it| end.next_multiple_of(it.0) + it.1);
                (alignment, if self.rules == Rules::Scalar { end } else { end.next_multiple_of(alignment) })
            }
        }
    }

    fn stride(self, element: &Type) -> usize {
        let (alignment, size) = self.measure(element);
        size.next_multiple_of(if self.rules == Rules::Std140 { 16 } else { alignment })
    }

    /// Lists the scalars of a type. Every other index adds `zero`, so that the compiler cannot know it.
    fn leaves(self, ty: &Type, path: &str, offset: usize, all: &mut Vec<Leaf>) {
        let size = self.measure(ty).1;
        let at = |index: usize| format!("[{index}{}]", ["", " + zero"][index % 2]);
        match *ty {
            Vector(scalar, 1) => all.push(Leaf { path: path.into(), scalar, offset }),
            Vector(scalar, lanes) => {
                all.extend((0..lanes).map(|lane| Leaf {
                    path: format!("{path}{}", at(lane)),
                    scalar,
                    offset: offset + lane * scalar.2,
                }));
            }
            Matrix(columns, rows) => all.extend((0..columns * rows).map(|index| {
                let (column, row) = (index / rows, index % rows);
                let within =
                    if self.is_row_major { row * size / rows + 4 * column } else { column * size / columns + 4 * row };
                Leaf { path: format!("{path}{}{}", at(column), at(row)), scalar: FLOAT, offset: offset + within }
            })),
            Type::Array(ref element, length) => (0..length).for_each(|index| {
                self.leaves(element, &format!("{path}{}", at(index)), offset + index * self.stride(element), all);
            }),
            Struct(ref members) => {
                let mut end = 0_usize;
                for (index, member) in members.iter().enumerate() {
                    let (alignment, size) = self.measure(member);
                    end = end.next_multiple_of(alignment) + size;
                    self.leaves(member, &format!("{path}.m{index}"), offset + end - size, all);
                }
            }
        }
    }
}

/// The name of a type. The structs in it are added to `structs`.
fn spell(ty: &Type, structs: &mut Vec<String>) -> String {
    match ty {
        Vector(scalar, 1) => scalar.0.into(),
        Vector(scalar, lanes) => format!("{}{lanes}", scalar.1),
        Matrix(columns, rows) => format!("mat{columns}x{rows}"),
        Type::Array(element, length) => {
            let inner = spell(element, structs);
            let (name, lengths) = inner.split_at(inner.find('[').unwrap_or(inner.len()));
            format!("{name}[{length}]{lengths}")
        }
        Struct(members) => {
            let body = declare(members, structs);
            structs.push(format!("struct S{} {{ {body}}};\n", structs.len()));
            format!("S{}", structs.len() - 1)
        }
    }
}

fn declare(members: &[Type], structs: &mut Vec<String>) -> String {
    members.iter().enumerate().map(|(index, member)| format!("{} m{index}; ", spell(member, structs))).collect()
}

/// A shader that reads each scalar of a block, copies each member whole, and stores each scalar of a local copy.
struct Trial {
    glsl: String,
    leaves: Vec<Leaf>,
    bytes: Vec<u8>,
}

impl Trial {
    /// `storage` has the qualifiers that make the block a uniform buffer, a storage buffer or push constants.
    fn new(members: &[Type], layout: Layout, storage: &str) -> Trial {
        let (block, mut leaves, mut structs) = (Struct(members.to_vec()), Vec::new(), Vec::new());
        layout.leaves(&block, "", 0, &mut leaves);
        let body = declare(members, &mut structs);
        let rules = ["std140", "std430", "scalar"][layout.rules as usize];
        let rules = format!("layout({rules}, {}_major)", if layout.is_row_major { "row" } else { "column" });
        let mut glsl = format!(
            "{NARROW_TYPES}#extension GL_EXT_scalar_block_layout : require
            {}struct Local {{ {body}}};
            {rules} {storage} Source {{ {body}}} source;
            {rules} layout(binding = 1) buffer Copied {{ {body}}} copied;
            {rules} layout(binding = 2) buffer Stored {{ {body}}} stored;
            layout(binding = 3) buffer Read {{ uint read[]; }};
            layout(local_size_x = 1) in;
            void main() {{ uint zero = gl_WorkGroupID.x; Local local;\n",
            structs.concat()
        );
        glsl.extend((0..members.len()).map(|at| format!("copied.m{at} = source.m{at}; local.m{at} = source.m{at};\n")));
        for (index, Leaf { path, scalar, .. }) in leaves.iter().enumerate() {
            let to_bits = match *scalar {
                FLOAT => "floatBitsToUint(",
                HALF => "packHalf2x16(vec2(1, 0) * float",
                _ => "uint(",
            };
            glsl += &format!("read[{index}] = {to_bits}(source{path})); stored{path} = local{path};\n");
        }
        // Wherever a float lies in these bytes, it is finite and normal.
        let (mut random, size) = (Random::new(1), layout.measure(&block).1.next_multiple_of(16));
        let bytes = (0..size).map(|_| (0x10 + random.below(0x60) + 0x80 * random.below(2)) as u8).collect();
        Trial { glsl: glsl + "}", leaves, bytes }
    }

    fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default().buffer(0, &self.bytes).buffer(3, &vec![0; self.leaves.len()]);
        inputs.push_constants = self.bytes.clone();
        (1..3).fold(inputs, |inputs, binding| inputs.buffer(binding, &vec![0xff_u8; self.bytes.len()]))
    }

    fn judge(&self, after: &Inputs) -> Result<(), String> {
        let (copied, stored, read) = (after.read::<u8>(1), after.read::<u8>(2), after.read::<[u8; 4]>(3));
        for (Leaf { path, scalar, offset }, read) in self.leaves.iter().zip(&read) {
            let range = *offset..offset + scalar.2;
            for (how, found) in
                [("read", &read[..scalar.2]), ("copied", &copied[range.clone()]), ("stored", &stored[range.clone()])]
            {
                if *found != self.bytes[range.clone()] {
                    return Err(format!("{path}, at byte {offset}, is {how} wrongly"));
                }
            }
        }
        let is_padding = |at: &usize| !self.leaves.iter().any(|it| (it.offset..it.offset + it.scalar.2).contains(at));
        match (0..self.bytes.len()).filter(is_padding).find(|&at| copied[at] & stored[at] != 0xff) {
            Some(at) => Err(format!("the padding at byte {at} is overwritten")),
            None => Ok(()),
        }
    }
}

fn run(languages: &[Language], trials: &[Trial]) {
    let of_trial = |trial: &'_ Trial| dispatches(languages, &trial.glsl, [1; 3], &trial.inputs());
    let (owners, all): (Vec<_>, Vec<_>) =
        trials.iter().flat_map(|trial| of_trial(trial).into_iter().map(move |it| (trial, it))).unzip();
    judge_all(&all, |index, after| owners[index].judge(after));
}

const UNIFORM: &str = "layout(binding = 0) uniform";
const STORAGE: &str = "layout(binding = 0) readonly buffer";
const PUSHED: &str = "layout(push_constant) uniform";

fn by_columns(rules: Rules) -> Layout {
    Layout { rules, is_row_major: false }
}

/// The members on which the three languages' own rules differ most from Vulkan's.
fn awkward_members() -> Vec<Type> {
    let (float, vec3) = (Vector(FLOAT, 1), Vector(FLOAT, 3));
    let padded = Struct(vec![vec3.clone(), Vector(INT, 1), Vector(UINT, 2)]);
    let nested = Struct(vec![float.clone(), Struct(vec![Vector(INT, 1)]), float.clone()]);
    let arrays = [array(float.clone(), 2), Vector(UINT, 1), array(vec3.clone(), 2), array(padded, 2)];
    [vec![vec3, float.clone(), Matrix(2, 2), float.clone(), nested, Matrix(2, 3), float], arrays.to_vec()].concat()
}

/// In a cbuffer, Direct3D moves a member into the unused end of the array, matrix or struct before it. glslang does not,
/// and so misplaces what follows our padding there. These members leave no room for that.
fn members_without_tails() -> Vec<Type> {
    let (float, vec3) = (Vector(FLOAT, 1), Vector(FLOAT, 3));
    let padded = Struct(vec![Vector(INT, 1), Vector(UINT, 2), float.clone()]);
    vec![
        float.clone(),
        vec3.clone(),
        float.clone(),
        float.clone(),
        Vector(INT, 2),
        Matrix(2, 2),
        array(float, 2),
        array(padded, 2),
        Matrix(3, 3),
        array(vec3, 2),
    ]
}

#[test]
fn std140_keeps_its_offsets() {
    let layout = by_columns(Rules::Std140);
    run(
        &ALL,
        &[Trial::new(&awkward_members(), layout, STORAGE), Trial::new(&members_without_tails(), layout, UNIFORM)],
    );
    run(&WITHOUT_HLSL, &[Trial::new(&awkward_members(), layout, UNIFORM)]);
}

#[test]
fn std430_keeps_its_offsets() {
    run(&ALL, &[Trial::new(&awkward_members(), by_columns(Rules::Std430), STORAGE)]);
}

/// The device of the tests is not opened for these layouts, so they cannot run as SPIR-V.
#[test]
fn the_scalar_layout_and_tight_uniforms_keep_their_offsets() {
    let cases = [(Rules::Scalar, STORAGE), (Rules::Scalar, UNIFORM), (Rules::Std430, UNIFORM)];
    run(&PLATFORMS, &cases.map(|(rules, storage)| Trial::new(&awkward_members(), by_columns(rules), storage)));
}

#[test]
fn row_major_matrices_are_stored_by_rows() {
    let members = [Vector(FLOAT, 1), Matrix(2, 3), Matrix(3, 2), Struct(vec![array(Matrix(2, 2), 2)]), Matrix(4, 4)];
    let cases = [(Rules::Std140, UNIFORM), (Rules::Std430, STORAGE)];
    run(&ALL, &cases.map(|(rules, storage)| Trial::new(&members, Layout { rules, is_row_major: true }, storage)));
}

#[test]
fn a_long_array_is_copied_without_its_padding() {
    let members = [array(Vector(FLOAT, 3), 9), array(Struct(vec![Vector(INT, 1), Vector(UINT, 2)]), 9)];
    run(&ALL, &[Trial::new(&members, by_columns(Rules::Std430), STORAGE)]);
}

#[test]
fn push_constants_keep_their_offsets() {
    let members =
        [Vector(FLOAT, 3), Vector(INT, 1), array(Vector(UINT, 1), 3), Matrix(2, 2), array(Vector(FLOAT, 2), 2)];
    run(&ALL, &[Trial::new(&members, by_columns(Rules::Std430), PUSHED)]);
}

#[test]
fn narrow_members_keep_their_offsets_and_their_neighbours() {
    let inner = Struct(vec![Vector(BYTE, 1), Vector(SHORT, 1), Vector(BYTE, 1)]);
    let members = [
        Vector(BYTE, 3),
        Vector(BYTE, 1),
        Vector(SHORT, 3),
        array(inner, 2),
        array(Vector(BYTE, 1), 3),
        Vector(UINT, 1),
    ];
    run(&PLATFORMS, &[Rules::Std430, Rules::Scalar].map(|rules| Trial::new(&members, by_columns(rules), STORAGE)));
    // For `f16`, naga asks for a feature of uniform buffers that the device of the tests is not opened with.
    let halves = [Vector(HALF, 3), Vector(HALF, 1), Vector(BYTE, 1), Vector(HALF, 2), array(Vector(HALF, 1), 3)];
    run(&[Language::Msl, HLSL[0], HLSL[1]], &[Trial::new(&halves, by_columns(Rules::Std430), STORAGE)]);
}

fn random_type(random: &mut Random, depth: usize) -> Type {
    match random.below(if depth == 0 { 5 } else { 9 }) {
        0..4 => Vector(random.pick(&[FLOAT, INT, UINT]), random.pick(&[1, 1, 2, 3, 3, 4])),
        4 => Matrix(2 + random.below(3), 2 + random.below(3)),
        5 | 6 => array(random_type(random, depth - 1), 1 + random.below(2)),
        _ => Struct((0..=random.below(3)).map(|_| random_type(random, depth - 1)).collect()),
    }
}

#[test]
fn random_blocks_keep_their_offsets() {
    let trial = |seed, storage| {
        let random = &mut Random::new(seed);
        let members = Vec::from_iter((0..4).map(|_| random_type(random, 2)));
        let rules = [Rules::Std140, Rules::Std430, Rules::Scalar][seed as usize % 3];
        Trial::new(&members, Layout { rules, is_row_major: random.below(3) == 0 }, storage)
    };
    // `members_without_tails` tells why glslang cannot judge every cbuffer.
    run(&[Language::Msl, Language::Wgsl], &Vec::from_iter(seeds(0..3).map(|seed| trial(seed, UNIFORM))));
    run(&PLATFORMS, &Vec::from_iter(seeds(3..6).map(|seed| trial(seed, STORAGE))));
}

#[test]
fn atomic_elements_keep_their_stride() {
    let glsl = "
        layout(std140, binding = 1) buffer Counts { uint fixed_counts[2]; uint counts[]; };
        layout(local_size_x = 1) in;
        void main() {
            results[0] = int(atomicAdd(fixed_counts[1], 100u));
            results[1] = int(atomicAdd(counts[1 + gl_WorkGroupID.x], 100u));
            results[2] = int(counts[1]);
        }";
    check(&ALL, glsl, [1; 3], Inputs::default().buffer(1, &Vec::from_iter(0..16_i32)), &[4, 12, 112]);
    let open = glsl.replace("uint fixed_counts[2]; ", "").replace("fixed_counts[1]", "counts[3]");
    check(&ALL, &open, [1; 3], Inputs::default().buffer(1, &Vec::from_iter(0..16_i32)), &[12, 4, 104]);
}

#[test]
fn a_gap_before_a_half_does_not_widen_its_struct() {
    let glsl = format!(
        "#version 460\n{NARROW_TYPES}layout(binding = 0) buffer Data {{ layout(offset = 2) float16_t value; }};
        layout(local_size_x = 1) in; void main() {{ value += value; }}"
    );
    let output = Route { language: Language::Wgsl, optimize: false }.compile(&Source::glsl(&glsl, Kind::Compute));
    assert!(output.text().unwrap().contains("@size(2) _gap: f16,\n    value: f16,"), "{}", listing(&output));
}

#[test]
fn runtime_arrays_know_their_length() {
    let glsl = "
        struct Item { vec3 position; int weight; int tag; };
        layout(binding = 1) readonly buffer Items { int count; Item items[]; };
        layout(binding = 2) buffer Pairs { ivec2 pairs[]; };
        layout(local_size_x = 1) in;
        void main() {
            results[0] = results.length();
            results[1] = items.length();
            results[2] = pairs.length();
            results[3] = items[items.length() - 1].tag;
        }";
    // The items start at byte 16 and take 32 bytes each, which leaves 16 bytes over.
    let inputs = Inputs::default().buffer(1, &Vec::from_iter(0..32)).buffer(2, &[0; 10]);
    // glslang makes `GetDimensions` count words, where Direct3D counts bytes.
    check(&WITHOUT_HLSL, glsl, [1; 3], inputs, &[4, 3, 5, 24]);
}

#[test]
fn resources_of_several_sets_reach_their_slots() {
    let glsl = "
        layout(set = 1, binding = 0) uniform A { int a; };
        layout(set = 2, binding = 0) readonly buffer B { int b; };
        layout(set = 1, binding = 3) buffer C { int c; };
        layout(push_constant) uniform D { layout(offset = 20) int d; };
        layout(local_size_x = 1) in;
        void main() { c += 1; results[0] = a; results[1] = b; results[2] = c; results[3] = d; }";
    let buffer = |value| Resource::Buffer(bytes(&[value, 0, 0, 0]).into());
    let mut inputs = Inputs::default().with((1, 0), buffer(10)).with((2, 0), buffer(20)).with((1, 3), buffer(30));
    inputs.push_constants = bytes(&[0, 1, 2, 3, 4, 5, 6, 7]).into();
    check(&ALL, glsl, [1; 3], inputs, &[10, 20, 31, 5]);
}

/// GLSL has no such value, but DXC loads a whole constant buffer.
#[test]
fn a_block_with_gaps_is_also_a_value() {
    let spirv = tools::assemble(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1 OpDecorate %Given Block OpMemberDecorate %Given 0 Offset 4
         OpMemberDecorate %Given 1 Offset 12 OpMemberDecorate %Given 2 Offset 68 OpDecorate %Results BufferBlock
         OpMemberDecorate %Results 0 Offset 0 OpMemberDecorate %Results 1 Offset 4 OpMemberDecorate %Results 2 Offset 8
         OpDecorate %results DescriptorSet 0 OpDecorate %results Binding 0
         OpDecorate %given DescriptorSet 0 OpDecorate %given Binding 1
         %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1
         %Given = OpTypeStruct %int %int %int %Results = OpTypeStruct %int %int %int
         %to_given = OpTypePointer Uniform %Given %given = OpVariable %to_given Uniform
         %to_results = OpTypePointer Uniform %Results %results = OpVariable %to_results Uniform
         %reverses = OpTypeFunction %Results %Given
         %main = OpFunction %void None %action %entry = OpLabel %whole = OpLoad %Given %given
         %x = OpCompositeExtract %int %whole 0 %y = OpCompositeExtract %int %whole 1
         %z = OpCompositeExtract %int %whole 2 %turned = OpCompositeConstruct %Given %y %z %x
         %reversed = OpFunctionCall %Results %reverse %turned OpStore %results %reversed OpReturn OpFunctionEnd
         %reverse = OpFunction %Results DontInline %reverses %value = OpFunctionParameter %Given %start = OpLabel
         %a = OpCompositeExtract %int %value 0 %b = OpCompositeExtract %int %value 1
         %c = OpCompositeExtract %int %value 2 %new = OpCompositeConstruct %Results %c %b %a OpReturnValue %new
         OpFunctionEnd",
    );
    let inputs = Inputs::default().buffer(0, &[0; 3]).buffer(1, &Vec::from_iter(100..120));
    judge_all(&dispatches_of(&PLATFORMS, &Source::spirv_words(&spirv), [1; 3], &inputs), |_, after| {
        let results = after.read::<i32>(0);
        if results == [101, 117, 103] { Ok(()) } else { Err(format!("{results:?}")) }
    });
}
