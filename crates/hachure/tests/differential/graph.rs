//! Control-flow graphs, which say by themselves what they compute, and so can judge the SPIR-V reader.
//!
//! A graph is written as blocks, each `NAME: [select MERGE | loop MERGE CONTINUE] TERMINATOR`, between semicolons. The
//! terminators are `return`, `unreachable`, `goto A`, `if A B`, which uses up one bit of the input, and
//! `switch DEFAULT CASE...`, which uses up two.
//!
//! Every block swaps two hashes, mixes its number into one and stores that through a pointer that it was handed. Where
//! a block has one predecessor it uses that one's values and pointer directly, so they escape from constructs. Elsewhere
//! the values meet in phis.

use std::fmt::{self, Write};

/// A graph, whose first block is the entry.
#[derive(Clone, Default)]
pub struct Graph {
    pub blocks: Vec<Block>,
}

#[derive(Clone, Default)]
pub struct Block {
    pub name: String,
    /// Nothing, the merge of a selection, or the merge and the continue target of a loop.
    pub merges: Vec<String>,
    pub terminator: String,
    pub targets: Vec<String>,
}

const PREAMBLE: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %id
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %id BuiltIn GlobalInvocationId
    OpDecorate %words ArrayStride 4
    OpDecorate %Buffer Block
    OpMemberDecorate %Buffer 0 Offset 0
    OpDecorate %source DescriptorSet 0
    OpDecorate %source Binding 0
    OpDecorate %sink DescriptorSet 0
    OpDecorate %sink Binding 1
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %uvec3 = OpTypeVector %uint 3
    %words = OpTypeRuntimeArray %uint
    %Buffer = OpTypeStruct %words
    %to_id = OpTypePointer Input %uvec3
    %to_buffer = OpTypePointer StorageBuffer %Buffer
    %to_word = OpTypePointer StorageBuffer %uint
    %id = OpVariable %to_id Input
    %source = OpVariable %to_buffer StorageBuffer
    %sink = OpVariable %to_buffer StorageBuffer
"#;

impl Graph {
    pub fn parse(text: &str) -> Graph {
        let block = |text: &str| {
            let words = Vec::from_iter(text.split([' ', '\n', ':']).filter(|it| !it.is_empty()).map(String::from));
            let (merges, rest) = match words[1].as_str() {
                "select" => words[2..].split_at(1),
                "loop" => words[2..].split_at(2),
                _ => words[1..].split_at(0),
            };
            Block {
                name: words[0].clone(),
                merges: merges.into(),
                terminator: rest[0].clone(),
                targets: rest[1..].into(),
            }
        };
        Graph { blocks: text.split(';').map(block).collect() }
    }

    /// The output for an input, unless the graph runs on and on, or into `unreachable`.
    pub fn run(&self, input: u32) -> Option<u32> {
        let (mut at, mut bits, mut a, mut b) = (0, input, 1u32, 2u32);
        for _ in 0..200 {
            (a, b) = (b, (a ^ b).wrapping_mul(31).wrapping_add(at as u32));
            let Block { terminator, targets, .. } = &self.blocks[at];
            let target = match terminator.as_str() {
                "return" => return Some(b),
                "unreachable" => return None,
                "goto" => 0,
                "if" => usize::from(bits & 1 == 0),
                _ => Some(bits as usize % 4 + 1).filter(|&case| case < targets.len()).unwrap_or(0),
            };
            bits >>= bits_used(terminator);
            at = self.blocks.iter().position(|block| block.name == targets[target])?;
        }
        None
    }

    /// SPIR-V text with the interface of `generate::compute`.
    pub fn to_assembly(&self) -> String {
        let mut text = String::from(PREAMBLE);
        self.write_function(&mut text).expect("a string takes any text");
        text
    }

    fn write_function(&self, out: &mut String) -> fmt::Result {
        for number in 0..self.blocks.len().max(32) {
            writeln!(out, "%n{number} = OpConstant %uint {number}")?;
        }
        writeln!(
            out,
            "%main = OpFunction %void None %signature
             %start = OpLabel
             %ids = OpLoad %uvec3 %id
             %x = OpCompositeExtract %uint %ids 0
             %input = OpAccessChain %to_word %source %n0 %x
             %start_bits = OpLoad %uint %input
             %start_a = OpCopyObject %uint %n1
             %start_b = OpCopyObject %uint %n2
             %start_out = OpAccessChain %to_word %sink %n0 %x
             OpBranch %{}",
            self.blocks[0].name
        )?;
        (0..self.blocks.len()).try_for_each(|index| self.write_block(index, out))?;
        writeln!(out, "OpFunctionEnd")
    }

    fn write_block(&self, index: usize, out: &mut String) -> fmt::Result {
        let Block { name, merges, terminator, targets } = &self.blocks[index];
        let predecessors = self.blocks.iter().filter(|block| block.targets.contains(name));
        let predecessors =
            Vec::from_iter(predecessors.map(|block| &*block.name).chain((index == 0).then_some("start")));
        writeln!(out, "%{name} = OpLabel")?;
        let (from, pointer) = match predecessors[..] {
            [] => ("start".into(), "start"),
            [only] if self.blocks[..index].iter().any(|block| block.name == only) => (only.into(), only),
            _ => {
                for value in ["bits", "a", "b"] {
                    let pairs = String::from_iter(predecessors.iter().map(|from| format!(" %{from}_{value} %{from}")));
                    writeln!(out, "%{name}_in_{value} = OpPhi %uint{pairs}")?;
                }
                (format!("{name}_in"), "start")
            }
        };
        let used = bits_used(terminator);
        writeln!(
            out,
            "%{name}_a = OpCopyObject %uint %{from}_b
             %{name}_mixed = OpBitwiseXor %uint %{from}_a %{from}_b
             %{name}_scaled = OpIMul %uint %{name}_mixed %n31
             %{name}_b = OpIAdd %uint %{name}_scaled %n{index}
             OpStore %{pointer}_out %{name}_b
             %{name}_out = OpAccessChain %to_word %sink %n0 %x
             %{name}_bits = OpShiftRightLogical %uint %{from}_bits %n{used}
             %{name}_choice = OpBitwiseAnd %uint %{from}_bits %n{}
             %{name}_taken = OpINotEqual %bool %{name}_choice %n0",
            (1 << used) - 1
        )?;
        match &merges[..] {
            [merge] => writeln!(out, "OpSelectionMerge %{merge} None")?,
            [merge, next] => writeln!(out, "OpLoopMerge %{merge} %{next} None")?,
            _ => {}
        }
        match (terminator.as_str(), &targets[..]) {
            ("return", _) => writeln!(out, "OpReturn"),
            ("goto", [target]) => writeln!(out, "OpBranch %{target}"),
            ("if", [yes, no]) => writeln!(out, "OpBranchConditional %{name}_taken %{yes} %{no}"),
            ("switch", [default, cases @ ..]) => {
                let cases = String::from_iter(cases.iter().zip(0..).map(|(case, value)| format!(" {value} %{case}")));
                writeln!(out, "OpSwitch %{name}_choice %{default}{cases}")
            }
            _ => writeln!(out, "OpUnreachable"),
        }
    }
}

fn bits_used(terminator: &str) -> u32 {
    match terminator {
        "if" => 1,
        "switch" => 2,
        _ => 0,
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let block = |Block { name, merges, terminator, targets }: &Block| {
            let header = ["", "select ", "loop "][merges.len()];
            let words = Vec::from_iter(merges.iter().chain([terminator]).chain(targets).map(String::as_str));
            format!("{name}: {header}{}", words.join(" "))
        };
        f.write_str(&Vec::from_iter(self.blocks.iter().map(block)).join("; "))
    }
}
