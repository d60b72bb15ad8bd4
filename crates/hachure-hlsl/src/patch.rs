//! What tessellation adds to the entry point. [`crate::lower::hull`] tells how a control shader is run.

use crate::dialect::Hlsl;
use crate::lower::hull::output_vertices;
use crate::stage::{Home, pick, semantic};
use hachure_ir::{BuiltIn, Environment, ExecutionMode, GlobalId, StorageClass};
use hachure_passes::legalize::edit::BuiltInPlace;
use hachure_text::Printer;

/// A domain's name, the lanes of a location in it, and how many outer and inner levels it has.
#[derive(Clone, Copy)]
struct Domain(&'static str, u32, [u32; 2]);

/// The outer and the inner levels: the built-in, its length, and its member of `Patch`.
const LEVELS: [(BuiltIn, u32, &str, &str); 2] = [
    (BuiltIn::TessLevelOuter, 4, "SV_TessFactor", "edges"),
    (BuiltIn::TessLevelInner, 2, "SV_InsideTessFactor", "inside"),
];

fn domain(p: &mut Printer<'_>) -> Domain {
    let domains = [
        (ExecutionMode::Triangles, Domain("tri", 3, [3, 1])),
        (ExecutionMode::Quads, Domain("quad", 2, [4, 2])),
        (ExecutionMode::Isolines, Domain("isoline", 2, [2, 0])),
    ];
    pick(p.entry, &domains).unwrap_or_else(|| {
        p.refuse("this stage without its domain; link it with the other tessellation stage, as with `hachure link`");
        domains[0].1
    })
}

fn built_in(p: &Printer<'_>, class: StorageClass, which: BuiltIn) -> Option<GlobalId> {
    BuiltInPlace::find(p.module, 0, class, which).map(|place| place.global)
}

/// Prints a level as a member of `Patch`. The members' names cannot be a shader's own.
fn level(p: &mut Printer<'_>, name: &str, index: u32) {
    p.put("patch._");
    p.put(name);
    p.numbered("[", index, "]");
}

impl Hlsl<'_> {
    pub fn domain_attribute(&self, p: &mut Printer<'_>) {
        let name = domain(p).0;
        p.put("[domain(\"");
        p.put(name);
        p.put("\")]\n");
    }

    pub fn patch_struct(&self, p: &mut Printer<'_>) {
        let counts = domain(p).2;
        p.begin_braces();
        p.put("struct Patch {\n");
        for (&(.., semantic, name), count) in LEVELS.iter().zip(counts).filter(|&(_, count)| count > 0) {
            p.put("    float _");
            p.put(name);
            p.numbered("[", count, "] : ");
            p.put(semantic);
            p.put(";\n");
        }
        for class in [StorageClass::Input, StorageClass::Output] {
            self.members(p, self.at_home(p, class, Home::Patch), class, Home::Patch);
        }
        p.put("};\n\n");
    }

    pub fn domain_parameters(&self, p: &mut Printer<'_>) {
        let lanes = domain(p).1;
        p.numbered("    const OutputPatch<Inputs, ", self.lowered.vertices, "> input,\n    Patch patch,\n");
        p.numbered("    float", lanes, " location : SV_DomainLocation,\n");
    }

    /// The built-ins whose shape does not depend on the domain, as it does in Direct3D.
    pub fn domain_variables(&self, p: &mut Printer<'_>) {
        let Domain(_, lanes, counts) = domain(p);
        if let Some(id) = built_in(p, StorageClass::Input, BuiltIn::TessCoord) {
            let line = if lanes == 3 { "float3 $0 = location;" } else { "float3 $0 = float3(location, 0.0f);" };
            p.template(line, &[p.names.globals[id.index()]]);
        }
        for (&(which, len, _, name), count) in LEVELS.iter().zip(counts) {
            let Some(id) = built_in(p, StorageClass::Input, which) else { continue };
            p.put("    float ");
            p.global_name(id);
            p.numbered("[", len, "] = {");
            for index in 0..len {
                p.comma(index as usize);
                if index < count { level(p, name, index) } else { p.put("0.0f") }
            }
            p.put("};\n");
        }
    }

    /// The variables of a control shader, and the two functions that run its code.
    pub fn hull_functions(&self, p: &mut Printer<'_>) {
        let (count, counts) = (output_vertices(p.module), domain(p).2);
        p.numbered("static Inputs input[", self.lowered.vertices, "];\n");
        p.numbered("static Outputs output[", count, "];\nstatic Patch patch;\n");
        for id in self.at_home(p, StorageClass::Input, Home::Parameter) {
            p.template("static uint $0;", &[p.names.globals[id.index()]]);
        }
        for id in self.at_home(p, StorageClass::Output, Home::Elsewhere) {
            p.put("static ");
            self.typed_name(p, p.module[id].ty, p.names.globals[id.index()]);
            p.put(";\n");
        }
        p.put("\nvoid run_patch();\n\nPatch patch_constants(");
        self.run_for(p, None);
        for (&(which, _, _, name), count) in LEVELS.iter().zip(counts) {
            for (index, id) in (0..count).zip(built_in(p, StorageClass::Output, which).into_iter().cycle()) {
                p.put("    ");
                level(p, name, index);
                p.put(" = ");
                p.global_name(id);
                p.numbered("[", index, "];\n");
            }
        }
        p.put("    return patch;\n}\n\n");
        self.hull_attributes(p, count);
        p.put("Outputs ");
        p.name(p.names.functions[p.entry.function.index()]);
        p.put("(uint location : SV_OutputControlPointID, ");
        self.run_for(p, Some("location").filter(|_| self.lowered.phases.is_none()));
        p.put("    return output[location];\n}\n");
    }

    fn hull_attributes(&self, p: &mut Printer<'_>, count: u32) {
        let spacings = [
            (ExecutionMode::SpacingFractionalEven, "fractional_even"),
            (ExecutionMode::SpacingFractionalOdd, "fractional_odd"),
        ];
        // Vulkan's domain has its origin where Direct3D's has, and OpenGL's is the mirror image.
        let is_clockwise =
            p.entry.mode(ExecutionMode::VertexOrderCw).is_some() != (p.module.environment == Environment::OpenGl);
        let topology = pick(p.entry, &[(ExecutionMode::PointMode, "point"), (ExecutionMode::Isolines, "line")]);
        self.domain_attribute(p);
        p.put("[partitioning(\"");
        p.put(pick(p.entry, &spacings).unwrap_or("integer"));
        p.put("\")]\n[outputtopology(\"");
        p.put(topology.unwrap_or(if is_clockwise { "triangle_cw" } else { "triangle_ccw" }));
        p.numbered("\")]\n[outputcontrolpoints(", count, ")]\n[patchconstantfunc(\"patch_constants\")]\n");
    }

    /// Prints the rest of a function's parameters, and runs the code for one vertex or else for all.
    fn run_for(&self, p: &mut Printer<'_>, vertex: Option<&str>) {
        let name = |p: &Printer<'_>, id: GlobalId| p.names.globals[id.index()];
        let invocation = built_in(p, StorageClass::Input, BuiltIn::InvocationId);
        let others = self.at_home(p, StorageClass::Input, Home::Parameter).filter(|&id| Some(id) != invocation);
        let others = Vec::from_iter(others.map(|id| (id, p.names.temporary())));
        let (given, counter) = (self.lowered.vertices, p.names.temporary());
        p.numbered("InputPatch<Inputs, ", given, "> stream");
        for &(id, parameter) in &others {
            p.put(", uint ");
            p.name(parameter);
            p.put(" : ");
            p.module[id].decorations.built_in().into_iter().for_each(|which| semantic(p, which));
        }
        p.put(") {\n");
        p.indent = 1;
        others.iter().for_each(|&(id, parameter)| p.template("$0 = $1;", &[name(p, id), parameter]));
        p.template(&format!("[unroll]\nfor (uint $0 = 0; $0 < {given}; $0++) input[$0] = stream[$0];"), &[counter]);
        let (count, invocation) = (output_vertices(p.module), invocation.map(|id| name(p, id)).unwrap_or_default());
        for phase in 0..self.lowered.phases.map_or(1, |(_, count)| count) {
            self.lowered.phases.into_iter().for_each(|(id, _)| p.template(&format!("$0 = {phase};"), &[name(p, id)]));
            match vertex {
                Some(vertex) => p.template(&format!("$0 = {vertex};\nrun_patch();"), &[invocation]),
                None => {
                    (0..count).for_each(|vertex| p.template(&format!("$0 = {vertex};\nrun_patch();"), &[invocation]))
                }
            }
        }
        p.indent = 0;
    }
}
