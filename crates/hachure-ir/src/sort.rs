//! A stable sort with one copy of its code. The standard library's take about 5 kB for each kind of item and key, which the
//! small C library has no room for.

use std::cmp::Ordering;

/// Up to this length, moving each item back to its place takes less time than finding the memory for a better way.
const SHORT: usize = 12;

/// Sorts stably. It allocates only for a long list that is out of order.
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    if items.len() > 1 {
        sort(items.len(), &mut |step, one, other| {
            if step == Step::Swap {
                items.swap(one, other);
            }
            step == Step::Compare && key(&items[one]) < key(&items[other])
        });
    }
}

/// What is done with the items at two places.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    /// Says whether the first is less.
    Compare,
    Swap,
}

fn sort(len: usize, take: &mut dyn FnMut(Step, usize, usize) -> bool) {
    for mut place in 1..len {
        while place > 0 && take(Step::Compare, place, place - 1) {
            if len > SHORT {
                return sort_long(len, take);
            }
            take(Step::Swap, place, place - 1);
            place -= 1;
        }
    }
}

fn sort_long(len: usize, take: &mut dyn FnMut(Step, usize, usize) -> bool) {
    let mut order = Vec::from_iter(0..len);
    tiny_sort::stable::sort_by(&mut order, |&one, &other| {
        if take(Step::Compare, one, other) { Ordering::Less } else { take(Step::Compare, other, one).cmp(&false) }
    });
    // Which item is at each place as the swaps go on, and where each is.
    let (mut items, mut places) = (Vec::from_iter(0..len), Vec::from_iter(0..len));
    for (place, wanted) in order.into_iter().enumerate() {
        let (from, displaced) = (places[wanted], items[place]);
        (items[from], places[displaced]) = (displaced, from);
        take(Step::Swap, place, from);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_the_standard_sort() {
        for (len, modulus) in (0..40_u32).flat_map(|len| [1, 3, 1000].map(|modulus| (len, modulus))) {
            let mut ours = Vec::from_iter((0..len).map(|at| ((at + len).wrapping_mul(2_654_435_761) % modulus, at)));
            let mut theirs = ours.clone();
            super::sort_by_key(&mut ours, |item| item.0);
            theirs.sort_by_key(|item| item.0);
            assert_eq!(ours, theirs);
        }
    }
}
