//! Converting a frame allocates nothing. This test has a program of its own, because it replaces the allocator.

#![allow(unsafe_code)]

use hachure_pixel::cpu::Program;
use hachure_pixel::trial::{Memory, Random};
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

#[test]
fn not_even_the_first_frame_allocates() {
    for mut random in (0..60).map(Random) {
        let (from, to) = (random.format(), random.format());
        let list = random.conversion(from, to).list().unwrap().optimized();
        let (input, mut output) =
            (Memory::new(list.input(), 1, &mut random), Memory::new(list.output(), 1, &mut random));
        let before_building = ALLOCATIONS.get();
        let mut program = Program::new(&list, 1).unwrap();
        let before_running = ALLOCATIONS.get();
        program.run(&input.planes(), &mut output.planes_mut()).unwrap();
        assert!(before_building < before_running && before_running == ALLOCATIONS.get(), "{list}");
    }
}
