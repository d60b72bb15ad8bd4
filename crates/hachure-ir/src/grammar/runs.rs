//! Columns of slices, without a pointer in each row. Pointers would triple the tables, and the loader must fix each.

use std::ops::{Index, Range};

/// The slices of `N` rows, one after another.
pub(super) struct Runs<T: ?Sized + 'static, const N: usize> {
    items: &'static T,
    bounds: [[u16; 2]; N],
}

impl<T: ?Sized + Index<Range<usize>, Output = T>, const N: usize> Runs<T, N> {
    pub const fn new(items: &'static T, lens: [usize; N]) -> Self {
        let (mut bounds, mut row, mut start) = ([[0; 2]; N], 0, 0);
        while row < N {
            bounds[row] = [start, start + lens[row] as u16];
            (start, row) = (bounds[row][1], row + 1);
        }
        Runs { items, bounds }
    }

    #[inline]
    pub fn get(&self, row: usize) -> &'static T {
        let [start, end] = self.bounds[row];
        &self.items[start.into()..end.into()]
    }
}

/// The [`Runs`] of some texts, or of some lists of a type's constants.
macro_rules! runs {
    ($kind:ident: $([$($item:ident)*])*) => {
        Runs::new(&[$($($kind::$item,)*)*], [$(<[$kind]>::len(&[$($kind::$item),*])),*])
    };
    ($($text:expr,)*) => {
        Runs::new(concat!($($text),*), [$($text.len()),*])
    };
}
pub(super) use runs;
