//! SkSL's corners, where it follows Skia and not GLSL.

use crate::{Compiled, assert_draws, assert_refused, compile_sksl};
use hachure_ir::Decoration;
use hachure_lang::sksl::{Kind, Options};

/// A fragment program in which `u` is `(0, 1, 2, 3)`, and `s` and `d` are premultiplied colours.
fn program(globals: &str, body: &str) -> Compiled {
    let colours = "half4 s = half4(0.125, 0.5, 0.25, 0.5) * u.y, d = half4(0.625, 0.125, 0.5, 0.75) * u.y;";
    compile_sksl(&format!("in half4 u; {globals} half4 main() {{ {colours} {body} }}"), &Options::default())
}

fn effect(text: &str) -> Compiled {
    compile_sksl(text, &Options::default())
}

#[test]
fn an_array_converts_to_one_of_another_precision() {
    let body = "float f[2] = float[2](u.y, u.z); half h[2] = half[2](f); int i[1] = int[1](3); short n[1] = short[1](i);
        const half2 k[1] = half2[1](float2[1](float2(4))); return half4(h[1], half(n[0]), k[0].x, half(float[2](h) == f));";
    assert_draws(program("", body), [2.0, 3.0, 4.0, 1.0]);
    assert_refused(program("", "int i[2]; half h[2] = half[2](i); return u;"), &["needs 2 values"]);
    assert_refused(program("", "float f[3]; half h[2] = half[2](f); return u;"), &["needs 2 values"]);
}

#[test]
fn a_unary_plus_can_be_assigned_through() {
    let body = "half4 v = u; +v.x = 5; ++(+v.y); (+v).z += 5; set(+v.w); return v;";
    assert_draws(program("void set(out half x) { x = 9; }", body), [5.0, 2.0, 7.0, 9.0]);
    assert_refused(program("", "half x; -x = 1; return u;"), &["this cannot be changed"]);
}

#[test]
fn the_functions_that_serve_several_blend_modes_agree_with_each() {
    for (several, one) in [
        ("blend_porter_duff(half4(1, 1, 0, -1)", "blend_src_over"),
        ("blend_porter_duff(half4(0, 0, 1, 0)", "blend_src_in"),
        ("blend_porter_duff(half4(1, 0, -1, 1)", "blend_dst_atop"),
        ("blend_overlay(u.x", "blend_overlay"),
        ("blend_overlay(u.y", "blend_hard_light"),
        ("blend_darken(u.y", "blend_darken"),
        ("blend_darken(-u.y", "blend_lighten"),
        ("blend_hslc(u.xy", "blend_hue"),
        ("blend_hslc(u.yy", "blend_saturation"),
        ("blend_hslc(u.xx", "blend_color"),
        ("blend_hslc(u.yx", "blend_luminosity"),
    ] {
        assert_draws(program("", &format!("return {several}, s, d) - {one}(s, d);")), [0.0; 4]);
    }
    assert_draws(program("", "return blend_porter_duff(half4(1, 1, 0, 0), s, d);"), [0.75, 0.625, 0.75, 1.25]);
}

#[test]
fn programs_have_the_geometric_helpers_and_effects_may_define_them() {
    assert_draws(program("", "return half4(half2(proj(u.wyz)), perp(u.yz));"), [1.5, 0.5, -2.0, 1.0]);
    let body = "return half4(cross_length_2d(u.yz, u.wy), half(cross_length_2d(float2(u.xy), float2(u.zx))), half(coverage_bias(u.w)), 0);";
    assert_draws(program("", body), [-5.0, -2.0, -0.5, 0.0]);
    assert_draws(
        effect("float2 perp(float2 v) { return v + 1; } half4 main(float2 p) { return perp(p).xyxy; }"),
        [1.0, 2.0, 1.0, 2.0],
    );
    assert_refused(effect("half4 main(float2 p) { return perp(p).xyxy; }"), &["unknown function `perp`"]);
}

#[test]
fn compute_programs_know_the_arguments_of_an_indirect_dispatch() {
    let text = "buffer B { IndirectDispatchArgs next; }; void main() { next = IndirectDispatchArgs(1, 2, next.z); }";
    let module = compile_sksl(text, &Options { kind: Some(Kind::Compute), ..Options::default() }).unwrap();
    let block = module.types.as_struct(module.globals().next().unwrap().1.ty).unwrap();
    assert_eq!(module.types.as_struct(block.members[0].ty).unwrap().members.len(), 3);
}

#[test]
fn a_member_of_a_struct_may_have_an_offset() {
    let shader = |offset| {
        let globals =
            format!("struct S {{ half a; layout(offset = {offset}) half2 b; half c; }}; uniform B {{ S t; }};");
        program(&globals, "S own = t; return own.b.xyxy;")
    };
    let module = shader(32).unwrap();
    let block = module.globals().find_map(|(_, global)| module.types.as_struct(global.ty)).unwrap();
    let members = &module.types.as_struct(block.members[0].ty).unwrap().members;
    assert_eq!(Vec::from_iter(members.iter().flat_map(|each| each.decorations.get(Decoration::Offset))), [0, 32, 40]);
    assert_refused(shader(12), &["must be a multiple of 8"]);
    assert_refused(shader(0), &["must be at least 4"]);

    let outside_blocks = |offset| {
        program(&format!("struct S {{ half a; layout(offset = {offset}) half b; }};"), "return half4(S(1, 2).b);")
    };
    assert_draws(outside_blocks(8), [2.0; 4]);
    assert_refused(outside_blocks(5), &["must be a multiple of 4"]);
    assert_refused(outside_blocks(0), &["must be at least 4"]);
}

#[test]
fn continue_cannot_leave_a_switch() {
    let leaving = "half n = 0; for (int i = 0; i < 3; i++) { switch (i) { case 1: continue; } n++; } return half4(n);";
    assert_refused(program("", leaving), &["`continue` cannot leave a `switch`"]);
    let lenient = Options { is_lenient: true, ..Options::default() };
    assert_draws(compile_sksl(&format!("half4 main() {{ {leaving} }}"), &lenient), [2.0; 4]);
    let inside = "half n = 0; for (int j = 0; j < 2; j++) {
        switch (j) { case 0: for (int i = 0; i < 3; i++) { if (i == 1) continue; n++; } } continue; } return half4(n);";
    assert_draws(program("", inside), [2.0; 4]);
}

#[test]
fn the_place_of_the_colour_and_the_extensions_of_programs_are_not_for_others() {
    assert_refused(
        effect("layout(location = 0, index = 0) out half4 c; void main() { c = half4(1); }"),
        &["`sk_FragColor`"],
    );
    let line = "#extension GL_OES_standard_derivatives : enable\n";
    assert_refused(
        effect(&format!("{line}half4 main(float2 p) {{ return half4(1); }}")),
        &["1: an effect cannot have `#extension`"],
    );
    assert_draws(effect(&format!("{line}void main() {{ sk_FragColor = half4(1); }}")), [1.0; 4]);
}
