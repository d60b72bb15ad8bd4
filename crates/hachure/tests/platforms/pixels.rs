//! The kernels that convert pixels give the bytes of their SPIR-V.

use crate::kernel::{PLATFORMS, judge_all};
use hachure::pixel::{Conversion, Frame, Shader, Size, Storage};
use hachure_testkit::Random;
use hachure_testkit::platforms::{Dispatch, Host, Inputs, Route};

/// Each buffer has room for this many words, which is more than any frame here needs.
const WORDS: usize = 1024;

fn check(pairs: &[(&str, &str, [u32; 2])]) {
    let (mut random, mut references, mut all) = (Random::new(0), Vec::new(), Vec::new());
    let inputs =
        Inputs::default().buffer(0, &Vec::from_iter((0..WORDS).map(|_| random.word()))).buffer(4, &[0_u32; WORDS]);
    let routes = PLATFORMS.map(|language| Route { language, optimize: true });
    for &(from, to, [width, height]) in pairs {
        let frames = (
            Frame::new(from.parse().unwrap(), Size::new(22, 6)),
            Frame::new(to.parse().unwrap(), Size::new(width, height)),
        );
        let list = Conversion::new(frames.0, frames.1).list().unwrap();
        let dispatch = |route: Route| {
            let shader = Shader::new(&list, Storage::Packed, Storage::Packed, &route.options());
            let shader = shader.unwrap_or_else(|error| panic!("{from} to {to}, {route:?}: {error}"));
            Dispatch { route, shader: shader.output().clone(), groups: shader.workgroups(), inputs: inputs.clone() }
        };
        references.push(dispatch(Route { optimize: true, ..Route::REFERENCE }));
        all.extend(routes.map(dispatch));
    }
    let expected =
        Vec::from_iter(Host::new().compute(&references).into_iter().map(|after| after.unwrap().read::<u8>(4)));
    assert!(
        expected.iter().all(|bytes| bytes.iter().filter(|&&byte| byte != 0).count() > 10),
        "a frame is nearly empty"
    );
    judge_all(&all, |index, after| {
        let (pair, found) = (index / routes.len(), after.read::<u8>(4));
        match found.iter().zip(&expected[pair]).position(|(found, expected)| found != expected) {
            Some(at) => Err(format!("{:?}: byte {at} is {}, not {}", pairs[pair], found[at], expected[pair][at])),
            None => Ok(()),
        }
    });
}

#[test]
fn bits_are_repacked() {
    check(&[("rgb24", "bgra", [22, 6]), ("rgb565le", "rgb48be", [22, 6]), ("yuyv422", "yuv422p", [22, 6])]);
}

#[test]
fn colours_are_converted_and_scaled() {
    check(&[("nv12", "rgba", [22, 6]), ("rgba", "yuv420p10le", [22, 6]), ("gray", "rgb24", [9, 11])]);
}
