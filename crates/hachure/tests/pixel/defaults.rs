//! What holds where a conversion leaves something unstated, and what alpha and NaN do to their neighbours.

use crate::conversion;
use crate::gpu::Gpu;
use crate::precision::convert;
use hachure::pixel::{Conversion, Frame, Kernel, Matrix, Siting, Size};

const SMOOTH_FILTERS: [Kernel; 4] = [Kernel::Area, Kernel::Bilinear, Kernel::Bicubic, Kernel::Lanczos];

fn resizing(from: &str, to: &str, old: [u32; 2], new: [u32; 2]) -> Conversion {
    let mut conversion = conversion(from, to, old[0], old[1]);
    conversion.output.size = Size::new(new[0], new[1]);
    conversion
}

fn floats(floats: &[f32]) -> Vec<u8> {
    floats.iter().flat_map(|float| float.to_le_bytes()).collect()
}

#[test]
fn an_unstated_matrix_goes_by_the_yuv_side() {
    let (small, wide, tall) = ([1279, 576], [1280, 4], [4, 577]);
    let (sd, hd) = (Matrix::Bt601, Matrix::Bt709);
    for (from, old, to, new, expected) in [
        ("nv12", small, "rgba", wide, [Some(sd), None]),
        ("nv12", wide, "rgba", small, [Some(hd), None]),
        ("nv12", tall, "gray", small, [Some(hd), Some(hd)]),
        ("rgba", wide, "nv12", small, [None, Some(sd)]),
        ("rgba", small, "nv12", tall, [None, Some(hd)]),
        ("rgba", wide, "gray", wide, [None, Some(sd)]),
        ("rgba", small, "ya8", tall, [None, Some(sd)]),
        ("gray", small, "nv12", wide, [None, Some(hd)]),
        ("nv12", wide, "p010le", small, [Some(hd), Some(hd)]),
        ("nv12", small, "p010le", wide, [Some(sd), Some(sd)]),
        ("yuvj420p", wide, "nv12", wide, [Some(sd), Some(sd)]),
        ("nv12", wide, "yuvj420p", wide, [Some(hd), Some(sd)]),
    ] {
        let Conversion { input, output, .. } = resizing(from, to, old, new).resolved();
        let found = [expected[0].and(Some(input.matrix)), expected[1].and(Some(output.matrix))];
        assert_eq!(found, expected, "{from} {old:?} to {to} {new:?}");
    }
}

#[test]
fn high_definition_is_decoded_as_bt709_unless_a_matrix_is_named() {
    let (gpu, mut conversion) = (Gpu::new(), conversion("vyu444", "rgb24", 1280, 1));
    for (matrix, expected) in [(Matrix::Auto, [0, 191, 0]), (Matrix::Bt601, [15, 223, 5])] {
        conversion.input.matrix = matrix;
        for output in convert(&gpu, &conversion, &[52, 133, 63].repeat(1280)) {
            assert!(output.iter().zip(expected).all(|(ours, exact)| ours.abs_diff(exact) <= 1), "{:?}", &output[..3]);
        }
    }
}

#[test]
fn chroma_stays_where_it_is_unless_the_output_says_otherwise() {
    let sited = |from, siting, to| {
        let mut conversion = conversion(from, to, 8, 8);
        conversion.input.siting = siting;
        conversion.resolved().output.siting
    };
    assert_eq!(sited("yuv420p", Siting::TopLeft, "p010le"), Siting::TopLeft);
    assert_eq!(sited("yuvj420p", Siting::Auto, "nv12"), Siting::Center);
    assert_eq!(sited("yuvj444p", Siting::Auto, "nv12"), Siting::Left);
    assert_eq!(sited("yuv420p", Siting::Auto, "yuvj420p"), Siting::Center);
}

/// The planes of a picture of 16x16 with one colour on the left, and a very different one under no alpha on the right.
fn half_hidden(frame: &Frame) -> Vec<u8> {
    let pixel =
        |index: usize, width: usize| if index % width < width / 2 { [180, 100, 150, 200] } else { [9, 250, 20, 0] };
    if frame.format.plane_count() == 1 {
        return (0..256).flat_map(|index| pixel(index, 16)).collect();
    }
    let planes = frame.shape().unwrap().planes().map(|(index, plane)| (index, plane.row_bytes(), plane.rows()));
    planes.flat_map(|(plane, width, rows)| (0..width * rows).map(move |index| pixel(index, width)[plane])).collect()
}

/// The colour of each pixel of a frame that has an alpha of at least 16.
fn visible_colours(frame: &Frame, bytes: &[u8]) -> Vec<[u8; 3]> {
    let (planes, block) = (frame.shape().unwrap().split(bytes).unwrap(), frame.format.chroma_block());
    let sample = |component: usize, x: u32, y: u32| match component {
        _ if frame.format.plane_count() == 1 => bytes[4 * (y * frame.size.width + x) as usize + component],
        1 | 2 => planes[component].data[(y / block.height) as usize * planes[1].stride + (x / block.width) as usize],
        _ => planes[component].data[(y * frame.size.width + x) as usize],
    };
    let pixels = (0..frame.size.height).flat_map(|y| (0..frame.size.width).map(move |x| (x, y)));
    pixels.filter(|&(x, y)| sample(3, x, y) >= 16).map(|(x, y)| [0, 1, 2].map(|it| sample(it, x, y))).collect()
}

#[test]
fn resizing_lets_no_hidden_colour_out() {
    let gpu = Gpu::new();
    let same = [180, 100, 150];
    for (from, to, colour) in [
        ("rgba", "rgba", same),
        ("yuva444p", "yuva420p", same),
        ("yuva420p", "yuva420p", same),
        ("yuva420p", "rgba", [226, 184, 134]),
        ("rgba", "yuva420p", [127, 138, 160]),
    ] {
        for (filter, size) in SMOOTH_FILTERS.into_iter().zip([[7, 5], [23, 11], [10, 6], [37, 16]]) {
            let mut conversion = resizing(from, to, [16, 16], size);
            conversion.filter = filter;
            for output in convert(&gpu, &conversion, &half_hidden(&conversion.input)) {
                let colours = visible_colours(&conversion.output, &output);
                let is_right = |ours: &[u8; 3]| ours.iter().zip(colour).all(|(ours, exact)| ours.abs_diff(exact) <= 1);
                assert!(colours.len() > 9 && colours.iter().all(is_right), "{conversion:?}: {colours:?}");
            }
        }
    }
}

#[test]
fn resampling_chroma_lets_no_hidden_colour_out() {
    let gpu = Gpu::new();
    let same = [180, 100, 150];
    for (from, to, colour) in [
        ("yuva444p", "yuva420p", same),
        ("yuva420p", "yuva444p", same),
        ("yuva420p", "rgba", [226, 184, 134]),
        ("rgba", "yuva420p", [127, 138, 160]),
    ] {
        for size in [[16, 16], [10, 6]] {
            let mut conversion = resizing(from, to, [16, 16], size);
            conversion.filter = Kernel::Nearest;
            for output in convert(&gpu, &conversion, &half_hidden(&conversion.input)) {
                let colours = visible_colours(&conversion.output, &output);
                let is_right = |ours: &[u8; 3]| ours.iter().zip(colour).all(|(ours, exact)| ours.abs_diff(exact) <= 1);
                assert!(colours.len() > 9 && colours.iter().all(is_right), "{conversion:?}: {colours:?}");
            }
        }
    }
    let (clear, halved) = ([[81; 4], [90; 4], [240; 4], [0; 4]].concat(), [81, 81, 81, 81, 90, 240, 0, 0, 0, 0]);
    assert_eq!(convert(&gpu, &conversion("yuva444p", "yuva420p", 2, 2), &clear), [halved; 2]);
    assert_eq!(convert(&gpu, &conversion("rgba", "yuva420p", 2, 2), &[255, 0, 0, 0].repeat(4)), [halved; 2]);
    assert_eq!(convert(&gpu, &conversion("yuva420p", "yuva444p", 2, 2), &halved), [&clear[..]; 2]);
}

#[test]
fn colours_count_by_their_alpha() {
    let (gpu, mut conversion) = (Gpu::new(), resizing("ya8", "ya8", [6, 1], [3, 1]));
    conversion.filter = Kernel::Area;
    let expected = [60, 160, 77, 50, 0, 0];
    assert_eq!(convert(&gpu, &conversion, &[0, 240, 240, 80, 77, 100, 9, 0, 50, 0, 90, 0]), [expected; 2]);
}

#[test]
fn one_translucent_pixel_is_not_taken_for_an_opaque_frame() {
    let gpu = Gpu::new();
    for (format, bytes) in [("ya8", 1), ("ya16be", 2)] {
        let mut conversion = resizing(format, format, [22, 2], [11, 1]);
        conversion.filter = Kernel::Area;
        for hidden in [0, 9, 21, 43] {
            let pixel = |index| if index == hidden { [0, 0] } else { [200, 255] };
            let input: Vec<u8> = (0..44).flat_map(pixel).flat_map(|byte| vec![byte; bytes]).collect();
            for output in convert(&gpu, &conversion, &input) {
                assert!(output.chunks(2 * bytes).all(|pixel| pixel[0] == 200), "{format}, {hidden}: {output:?}");
            }
        }
    }
}

#[test]
fn alpha_hides_nothing_where_it_is_dropped_or_nothing_is_resized() {
    let (gpu, clear) = (Gpu::new(), [10, 20, 30, 0].repeat(4));
    assert_eq!(convert(&gpu, &resizing("rgba", "rgb24", [2, 2], [1, 1]), &clear), [[10, 20, 30]; 2]);
    assert_eq!(convert(&gpu, &conversion("rgba", "bgra", 2, 2), &clear)[0], [30, 20, 10, 0].repeat(4));
}

#[test]
fn nan_is_black_and_spreads_nowhere() {
    let (gpu, nan, infinity) = (Gpu::new(), f32::NAN, f32::INFINITY);
    let to_yuv = conversion("rgbf32le", "vyu444", 1, 1);
    assert_eq!(convert(&gpu, &to_yuv, &floats(&[nan; 3])), [[128, 16, 128]; 2]);
    assert_eq!(convert(&gpu, &to_yuv, &floats(&[1.0, -nan, 0.0])), [[240, 81, 90]; 2]);
    assert_eq!(convert(&gpu, &to_yuv, &floats(&[infinity; 3])), [[128, 255, 128]; 2]);

    let mut halving = resizing("grayf32le", "grayf32le", [2, 1], [1, 1]);
    halving.filter = Kernel::Area;
    assert_eq!(convert(&gpu, &halving, &floats(&[nan, 1.0])), [&floats(&[0.5])[..]; 2]);
    halving.input.format = "yaf32le".parse().unwrap();
    halving.output.format = halving.input.format;
    assert_eq!(convert(&gpu, &halving, &floats(&[infinity, nan, 0.25, 1.0])), [&floats(&[0.25, 0.5])[..]; 2]);
}
