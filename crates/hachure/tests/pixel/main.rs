//! Pixel conversion through the library.

mod allocations;
mod colour;
mod defaults;
mod effect;
mod gpu;
mod library;
mod precision;

use hachure::pixel::{Conversion, Frame, Size};

fn conversion(from: &str, to: &str, width: u32, height: u32) -> Conversion {
    let [from, to] = [from, to].map(|name| Frame::new(name.parse().unwrap(), Size::new(width, height)));
    Conversion::new(from, to)
}
