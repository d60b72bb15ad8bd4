//! Stands in for `native` on the CPUs that it has no machine code for.

use crate::code::{Code, Mask};
use crate::run::Register;
use fearless_simd::Level;

#[derive(Debug)]
pub enum Native {}

impl Native {
    pub fn new(_: &Code, _: Level) -> Option<Native> {
        None
    }

    pub fn suits(&self, _: Level) -> bool {
        match *self {}
    }

    pub fn run_piece(&self, _: u32, _: &mut [Register], _: Mask) -> (u32, bool) {
        match *self {}
    }
}
