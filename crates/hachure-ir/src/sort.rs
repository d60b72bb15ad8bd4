//! A stable sort with one copy of its code. The standard library's take about 5 kB for each kind of item and key, which the
//! small C library has no room for.

/// Sorts stably. It allocates, unless the items are in order already, as most are.
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    if items.len() > 1 {
        let swaps = swaps(items.len(), &|one, other| key(&items[one]) < key(&items[other]));
        swaps.into_iter().enumerate().for_each(|(place, other)| items.swap(place, other));
    }
}

/// For each place in turn, the one to swap it with.
fn swaps(len: usize, is_less: &dyn Fn(usize, usize) -> bool) -> Vec<usize> {
    if !(1..len).any(|place| is_less(place, place - 1)) {
        return Vec::new();
    }
    let mut order = Vec::from_iter(0..len);
    tiny_sort::stable::sort_by(&mut order, |&one, &other| is_less(other, one).cmp(&is_less(one, other)));
    // Which item is at each place as the swaps go on, and where each is.
    let (mut items, mut places) = (Vec::from_iter(0..len), Vec::from_iter(0..len));
    for (place, wanted) in order.iter_mut().enumerate() {
        let (from, displaced) = (places[*wanted], items[place]);
        (items[from], places[displaced], *wanted) = (displaced, from, from);
    }
    order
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
