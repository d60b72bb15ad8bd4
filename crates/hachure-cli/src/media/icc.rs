//! Recognizes the ICC profiles that stand for a transfer and primaries that hachure has.

use hachure::pixel::{Conversion, Converter, Frame, Primaries, Size, Transfer};
use moxcms::{Chromaticity, ColorPrimaries, ColorProfile, DataColorSpace, ToneReprCurve, XyY};

/// By how much a profile's numbers may differ from the standard's, since makers round and adapt them in their own ways.
const COLORANT_TOLERANCE: f64 = 0.002;
/// The same for the light of its curve, as a share of that light and of white.
const CURVE_TOLERANCE: (f32, f32) = (0.01, 0.000_3);

/// The transfer and the primaries of a profile, each if it is a known one.
pub fn recognize(bytes: &[u8]) -> (Option<Transfer>, Option<Primaries>) {
    let Ok(profile) = ColorProfile::new_from_slice(bytes) else { return (None, None) };
    if let Some(codes) = profile.cicp {
        return (
            Transfer::from_code(codes.transfer_characteristics as u8),
            Primaries::from_code(codes.color_primaries as u8),
        );
    }
    // Toward Lab, a curve gives lightness and not light.
    if profile.pcs != DataColorSpace::Xyz {
        return (None, (profile.color_space == DataColorSpace::Gray).then_some(Primaries::Auto));
    }
    if profile.color_space == DataColorSpace::Gray {
        return (profile.gray_trc.as_ref().and_then(transfer_of), Some(Primaries::Auto));
    }
    let [red, green, blue] =
        [&profile.red_trc, &profile.green_trc, &profile.blue_trc].map(|curve| transfer_of(curve.as_ref()?));
    (
        red.filter(|_| red == green && red == blue),
        Primaries::all().find(|&primaries| has_primaries(&profile, primaries)),
    )
}

fn has_primaries(profile: &ColorProfile, primaries: Primaries) -> bool {
    let ([[x, y], colours @ ..], mut standard) = (primaries.chromaticities(), ColorProfile::new_srgb());
    let [red, green, blue] = colours.map(|[x, y]| Chromaticity::new(x as f32, y as f32));
    standard.update_rgb_colorimetry(XyY { x, y, yb: 1.0 }, ColorPrimaries { red, green, blue });
    let (ours, theirs) = (standard.colorant_matrix().v, profile.colorant_matrix().v);
    ours.as_flattened().iter().zip(theirs.as_flattened()).all(|(a, b)| (a - b).abs() < COLORANT_TOLERANCE)
}

fn transfer_of(curve: &ToneReprCurve) -> Option<Transfer> {
    let curve = curve.make_linear_evaluator().ok()?;
    let is_near = |(code, light): (u8, f32)| {
        (curve.evaluate_value(f32::from(code) / 255.0) - light).abs() <= CURVE_TOLERANCE.0 * light + CURVE_TOLERANCE.1
    };
    Transfer::all()
        .filter(|transfer| !transfer.is_hdr())
        .find(|&transfer| (0..=u8::MAX).zip(lights(transfer)).all(is_near))
}

/// The light of each code of 8 bits.
fn lights(transfer: Transfer) -> Vec<f32> {
    let frame = |format: &str| Frame::new(format.parse().expect("a format's name"), Size::new(256, 1));
    let (mut conversion, mut lights) = (Conversion::new(frame("gray"), frame("grayf32le")), [0; 4 * 256]);
    (conversion.input.transfer, conversion.output.transfer) = (transfer, Transfer::Linear);
    let converted = conversion
        .list()
        .and_then(|list| Converter::new(&list)?.convert_packed(&Vec::from_iter(0..=u8::MAX), &mut lights));
    converted.expect("a valid conversion");
    lights.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}
