use super::{parse, print};

const EVERYTHING: &str = r#"version 1.3
physical_addressing
capability Int64
extension "SPV_KHR_ray_query"
spec @n: u32 <SpecId 3> = 4u
spec @0: u32 = IAdd @n, 1u
struct !Light <Block> {
  colour: [f32x3; @0 stride 16] <Offset 0>,
  1: f32x2x3 <Offset 80, RowMajor, MatrixStride 16>,
}
pointer !0 PhysicalStorageBuffer
struct !"a \22node\22" {
  next: !0,
}
foreign !1 = TypeRayQueryKHR
pointer !0 = *PhysicalStorageBuffer !"a \22node\22"
global @position: Input f32x4 <BuiltIn FragCoord>
global @table: Private [f64; 2u] = [f64; 2u](1e-7f64, f64(0x7ff0000000000000))
global @texture: UniformConstant sampled image(f32 Dim2D depth 2 arrayed)
entry Fragment @main "other" interface(@position) modes(OriginUpperLeft, OutputVertices #3)

fn @main() {
  %x = var i32 = -1 <relaxed>
  %0 = call @pick, %x, true
  %1: f16x2 = FConvert f32x2(0.5) <precise, FPRoundingMode 1>
  %2 = VectorShuffle %1, f16x2(1.5f16, -0.0f16), #0, #3, #4294967295
  Store %x, undef(i32)
}

fn @pick(%x: *Function i32, %c: bool <relaxed>) -> i32 control 2 {
  %x.1 <relaxed> = loop $0 (%i = 0) <dontflatten> {
    switch %i {
    case 1, 2:
      fallthrough
    default:
      continue $0 %i
    case 3:
      if %c {
        exit $0 7
      }
    }
    %0 = if %c {
      yield 1
    } else {
      Kill
    }
    continue %0
  } continuing (%step) {
    %1 = IAdd %i, %step
    repeat %1
  }
  return %x.1
}
"#;

#[test]
fn every_form_prints_as_it_was_written() {
    assert_eq!(print(&parse(EVERYTHING).unwrap()), EVERYTHING);
}

#[test]
fn errors_name_the_place_and_the_cause() {
    for (text, place, message) in [
        ("fn @f() { Store %p, 1 }", "%p", "`%p` is not declared"),
        ("fn @f() { if true { %b = Not 1 }; Not %b }", "Not %b", "an operand is used after the end of its region"),
        ("fn @f() { if true { continue } }", "continue", "no enclosing construct fits this jump"),
        ("global @g: Private i32x2 = i32x2(1, 2u)", "i32x2(", "the constant's parts do not fit its type"),
    ] {
        let error = parse(text).unwrap_err();
        assert_eq!((error.span().0 as usize, error.message()), (text.find(place).unwrap(), message));
    }
}

#[test]
fn damaged_text_never_panics() {
    let words: Vec<&str> = EVERYTHING.split_inclusive([' ', '\n', '(']).filter(|word| *word != " ").collect();
    for at in 0..words.len() {
        for replacement in ["", words[(at * 7 + 3) % words.len()], "} ", "@position "] {
            let text = [&words[..at], &[replacement], &words[at + 1..]].concat().concat();
            _ = parse(&text).map(|module| print(&module));
        }
    }
    assert!(parse(&format!("global @g: Private {}", "[".repeat(100_000))).is_err());
}
