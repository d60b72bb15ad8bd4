//! What a list must satisfy, what the optimizer makes of it, and which kernels it gets.

use hachure_pixel::Component::{W, X, Y, Z};
use hachure_pixel::cpu::Program;
use hachure_pixel::{Axis, Conversion, Dither, Filter, Frame, Kernel, List, Matrix, Op, Place, Size, Step, Type};

fn conversion(from: &str, to: &str) -> Conversion {
    let [from, to] = [from, to].map(|name| Frame::new(name.parse().unwrap(), Size::new(64, 32)));
    Conversion::new(from, to)
}

fn optimized(from: &str, to: &str) -> List {
    let mut conversion = conversion(from, to);
    if conversion.input.format.depth() > conversion.output.format.depth() {
        conversion.dither = Dither::Ordered;
    }
    conversion.list().unwrap().optimized()
}

/// The operations between the reads and the writes, on one line.
fn steps(from: &str, to: &str) -> String {
    let list = optimized(from, to);
    let inner = list.ops().iter().filter(|op| !matches!(op, Op::Read(..) | Op::Write(..)));
    let words = |op: &Op| op.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    inner.map(words).collect::<Vec<_>>().join("; ")
}

#[test]
fn moving_bytes_needs_no_arithmetic() {
    for (from, to) in
        [("nv12", "yuv420p"), ("rgba", "bgra"), ("gbrp", "rgb24"), ("yuyv422", "yuv422p"), ("gray", "rgb24")]
    {
        assert_eq!(steps(from, to), "", "{from} to {to}");
    }
    assert_eq!(steps("rgb24", "bgra"), "clear w 255 as u8");
    assert_eq!(steps("gray", "rgba"), "clear w 255 as u8");
}

#[test]
fn inverse_pairs_cancel() {
    for name in ["rgb565be", "monow", "yuv420p16be"] {
        assert_eq!(steps(name, name), "", "{name}");
    }
}

#[test]
fn nan_is_looked_for_only_where_rounding_would_not_make_it_zero() {
    assert_eq!(steps("grayf32le", "grayf32le"), "replace x NaN by 0");
    let rounded = conversion("gbrpf32le", "rgb48le").list().unwrap().optimized().to_string();
    assert!(!rounded.contains("NaN"), "{rounded}");
}

#[test]
fn whole_factors_become_integer_code() {
    assert_eq!(steps("nv12", "p010le"), "convert xyz to u16; shift xyz left 8");
    assert_eq!(steps("gray", "gray16le"), "convert x to u16; scale x by 257");
}

#[test]
fn matrices_merge_into_one() {
    assert_eq!(
        steps("yuv444p", "rgb24"),
        "convert xyz to f32; matrix xyz x = 1.164384 x + 1.596027 z - 222.9216 \
         y = 1.164384 x - 0.3917623 y - 0.8129676 z + 135.5753 z = 1.164384 x + 2.017232 y - 276.8359; convert xyz to u8"
    );
}

#[test]
fn only_values_that_are_not_whole_are_dithered() {
    assert_eq!(
        steps("gray16le", "gray"),
        "convert x to f32; scale x by 0.003891051; dither x ordered; convert x to u8"
    );
    let [from, to] = ["rgb24", "rgba"].map(|name| Frame::new(name.parse().unwrap(), Size::new(64, 32)));
    let mut conversion = Conversion::new(from, to);
    conversion.dither = Dither::Ordered;
    assert_eq!(conversion.list().unwrap().optimized(), optimized("rgb24", "rgba"));
}

#[test]
fn planes_that_do_not_matter_are_not_read() {
    let reads = |list: List| list.ops().iter().filter(|op| matches!(op, Op::Read(..))).count();
    assert_eq!(reads(optimized("yuva420p", "gray")), 1);
}

/// The kernels of a conversion of opaque frames, without their inputs. `size` is that of the output.
fn kernels(from: &str, to: &str, size: Option<Size>) -> String {
    let [usual, high_definition] = [Matrix::Bt601, Matrix::Bt709].map(|matrix| kernels_with(matrix, from, to, size));
    assert_eq!(usual, high_definition, "{from} to {to}");
    usual
}

fn kernels_with(matrix: Matrix, from: &str, to: &str, size: Option<Size>) -> String {
    let mut conversion = conversion(from, to);
    (conversion.input.matrix, conversion.output.matrix) = (matrix, matrix);
    conversion.output.size = size.unwrap_or(conversion.input.size);
    let text = Program::new(&conversion.list().unwrap().optimized(), 1).unwrap().to_string();
    let names = text
        .rsplit("for an opaque frame")
        .next()
        .unwrap()
        .lines()
        .filter_map(|line| Some(line.split_once(" = ")?.1.split_once(" (")?.0));
    names.collect::<Vec<_>>().join("; ")
}

#[test]
fn common_shapes_get_fused_kernels() {
    for (from, to, expected) in [
        ("rgba", "rgba", ""),
        ("x2rgb10le", "x2bgr10be", "move bits"),
        ("yuv444p", "0bgr", "fused matrix and interleave"),
        ("yuv420p", "rgb24", "move bits; move bits; fused filter, matrix and interleave"),
        ("bgra", "nv21", "fused matrix and subsample; fused unpack and matrix"),
        ("rgb565be", "bgra", "fused unpack and scale"),
        ("p010le", "nv12", "fused unpack and scale; fused unpack and scale"),
        ("nv16", "nv12", "mean of bytes"),
        ("gbrpf32le", "rgb48le", "fused float matrix and interleave"),
    ] {
        assert_eq!(kernels(from, to, None), expected, "{from} to {to}");
    }
    assert!(kernels("yuv420p10le", "rgb24", None).ends_with("fused blend, matrix and interleave"));
    assert!(kernels("p010le", "rgba64le", None).ends_with("fused float matrix and interleave"));
}

#[test]
fn bytes_are_resized_in_fixed_point() {
    let size = Some(Size::new(43, 21));
    assert_eq!(kernels("rgba", "rgba", size), "widen; fixed-point sum; fixed-point filter");
    let through_a_matrix = kernels("nv12", "rgba", size);
    assert!(through_a_matrix.ends_with("fused blend, matrix and interleave") && !through_a_matrix.contains("float"));
}

#[test]
fn a_faulty_list_is_refused_by_its_place() {
    let bytes = Place::planar(0, Type::U8, Size::new(4, 2));
    let floats = |plane, width| Place::planar(plane, Type::F32, Size::new(width, 2));
    let far = Filter::new(Axis::Horizontal, Kernel::Bicubic, 4, 1, 1000, 1);
    let faults = [
        (vec![Op::Read(X, bytes)], "the list writes nothing"),
        (vec![Op::Write(W, bytes)], "operation 0 (write w plane 0, 4x2 u8): nothing has set w"),
        (vec![Op::Read(X, floats(0, 4)), Op::Write(X, bytes)], "x is f32"),
        (vec![Op::Read(X, floats(0, 4)), Op::Write(X, floats(0, 5))], "x has the size 4x2"),
        (
            vec![Op::Read(X, bytes), Op::Each(X.into(), Step::Dither)],
            "operation 1 (dither x ordered): it takes f32, not u8",
        ),
        (vec![Op::Read(X, bytes), Op::Each(X.into(), Step::ShiftLeft(8))], "u8 has too few bits"),
        (vec![Op::Read(X, bytes), Op::Each(X.into(), Step::Scale(2.0))], "the product can overflow"),
        (vec![Op::Read(X, bytes.interleaved(2, 2))], "the step must be above the offset"),
        (vec![Op::Read(X, bytes), Op::Write(X, bytes), Op::Write(X, bytes)], "written twice"),
        (vec![Op::Read(Z, floats(0, 4)), Op::Each(Z.into(), Step::Filter(far))], "it reaches far outside"),
        (
            vec![Op::Read(X, floats(0, 4)), Op::Read(Y, floats(1, 2)), Op::Matrix([[1.0, 1.0, 0.0, 0.0, 0.0]; 4])],
            "it combines the sizes 4x2 and 2x2",
        ),
    ];
    for (ops, cause) in faults {
        let error = List::new(ops).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
