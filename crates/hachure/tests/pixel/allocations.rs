//! Converting a frame allocates nothing.

#![allow(unsafe_code)]

use crate::conversion;
use crate::effect::effect;
use hachure::pixel::Converter;
use hachure_oracle::pixel::{Memory, Random};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Builds a converter, which must allocate, and runs it, which must not.
fn check(random: &mut Random, build: impl FnOnce() -> Converter) {
    let before_building = ALLOCATIONS.get();
    let mut converter = build();
    assert!(before_building < ALLOCATIONS.get());
    let [input, mut output] =
        [converter.list().input(), converter.list().output()].map(|it| Memory::new(it, 1, random));
    let before_running = ALLOCATIONS.get();
    converter.convert(&input.planes(), &mut output.planes_mut()).unwrap();
    assert_eq!(before_running, ALLOCATIONS.get(), "{}", converter.list());
}

#[test]
fn not_even_the_first_frame_allocates() {
    for mut random in (0..60).map(Random) {
        let (from, to) = (random.format(), random.format());
        let list = random.conversion(from, to).list().unwrap();
        check(&mut random, || Converter::new(&list).unwrap());
    }
}

#[test]
fn nor_do_colour_and_geometry() {
    for mut random in (0..30).map(Random) {
        let (from, to) = (random.format(), random.format());
        let ((coloured, lut), moved) = (random.colour(from, to), random.geometry(from, to));
        for list in [coloured.list_with(lut.as_ref(), 0).unwrap(), moved.list().unwrap()] {
            check(&mut random, || Converter::new(&list).unwrap());
        }
    }
}

#[test]
fn nor_does_an_effect() {
    let list = conversion("nv12", "rgb48le", 70, 6).list_with_effect().unwrap();
    let filter = "half4 main(half4 colour) { return colour.r > 0.5 ? colour.bgra : colour; }";
    let shader = "uniform shader frame; half4 main(float2 at) { return frame.eval(at.yx); }";
    for effect in [filter, shader].map(effect) {
        check(&mut Random(1), || Converter::with_effect(&list, &effect, 1).unwrap());
    }
}
