//! Columns of slices, without a pointer in each row. Pointers would triple the tables, and the loader must fix each.

use std::ops::{Index, Range};

/// The slices of `N` rows, one after another.
pub(super) struct Runs<T: ?Sized + 'static, const N: usize> {
    items: &'static T,
    ends: [u16; N],
}

impl<T: ?Sized + Index<Range<usize>, Output = T>, const N: usize> Runs<T, N> {
    pub const fn new(items: &'static T, lens: [usize; N]) -> Self {
        let (mut ends, mut row, mut end) = ([0; N], 0, 0);
        while row < N {
            end += lens[row] as u16;
            (ends[row], row) = (end, row + 1);
        }
        Runs { items, ends }
    }

    #[inline]
    pub fn get(&self, row: usize) -> &'static T {
        let start = self.ends.get(row.wrapping_sub(1)).map_or(0, |&end| end.into());
        &self.items[start..self.ends[row].into()]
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
