//! Indexing for the `Index` implementations of tables.
//!
//! That trait hands each caller's place in the source to a panic. These functions stop it, which spares the C library a
//! record for each of over a thousand callers.

use std::ops::Range;

/// `&items[index]`.
#[inline]
pub fn item<T>(items: &[T], index: usize) -> &T {
    &items[index]
}

/// `&mut items[index]`.
#[inline]
pub fn item_mut<T>(items: &mut [T], index: usize) -> &mut T {
    &mut items[index]
}

/// `&text[range]`.
#[inline]
pub fn piece(text: &str, range: Range<usize>) -> &str {
    &text[range]
}
