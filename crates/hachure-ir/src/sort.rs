//! Sorting with little code. The standard library's takes about 5 kB for each kind of item and key.

use std::cmp::Ordering;

/// Sorts `items`, and keeps the order of those whose keys are equal.
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    if items.is_sorted_by_key(&key) {
        return;
    }
    let mut sources = order(items.len(), &|a, b| key(&items[a]).cmp(&key(&items[b])));
    for start in 0..items.len() {
        let mut place = start;
        while sources[place] != start {
            items.swap(place, sources[place]);
            place = std::mem::replace(&mut sources[place], place);
        }
        sources[place] = place;
    }
}

/// For each place, the index of the item that belongs there.
#[inline(never)]
fn order(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..len);
    indices.sort_by(|&a, &b| compare(a, b));
    indices
}

#[test]
fn it_agrees_with_the_standard_sort() {
    for len in 0..60u32 {
        let mut items = Vec::from_iter((0..len).map(|index| (index.wrapping_mul(2_654_435_761) % 7, index)));
        let mut expected = items.clone();
        expected.sort_by_key(|&(key, _)| key);
        sort_by_key(&mut items, |&(key, _)| key);
        assert_eq!(items, expected);
    }
}
