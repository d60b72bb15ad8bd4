//! Finds the items of a list by their hashes.
//!
//! Most tables here get a few dozen items and are then emptied. At that size this takes a third of the instructions
//! of `hashbrown`'s, and all kinds of items share one copy of the code that grows it.

/// The number of slots in an empty table.
const MIN_SLOTS: usize = 128;
const VACANT: Slot = Slot { hash: 0, index: u32::MAX };

#[derive(Clone, Copy, Debug)]
struct Slot {
    hash: u32,
    index: u32,
}

/// An open-addressed hash table of indices into a list that the caller keeps.
#[derive(Clone, Debug, Default)]
pub struct Lookup {
    /// None, or a power of two of which under half are taken.
    slots: Vec<Slot>,
    len: usize,
}

impl Lookup {
    /// Empties it, and leaves room for as many items again. One large use so costs nothing after the next.
    pub fn clear(&mut self) {
        if self.len > 0 {
            self.slots.truncate((4 * self.len).next_power_of_two().max(MIN_SLOTS));
            self.slots.fill(VACANT);
            self.len = 0;
        }
    }

    /// The slot of the item that `is_it` accepts, or else the vacant one where it belongs.
    #[inline]
    fn probe(&self, hash: u32, is_it: impl Fn(u32) -> bool) -> usize {
        let (mask, mut at, mut step) = (self.slots.len().wrapping_sub(1), hash as usize, 0);
        while let Some(slot) = self.slots.get(at & mask) {
            if slot.index == VACANT.index || slot.hash == hash && is_it(slot.index) {
                break;
            }
            step += 1;
            at = at.wrapping_add(step);
        }
        at & mask
    }

    /// The index of the item with this hash that `is_it` accepts.
    #[inline]
    pub fn find(&self, hash: u32, is_it: impl Fn(u32) -> bool) -> Option<u32> {
        self.slots.get(self.probe(hash, is_it)).map(|slot| slot.index).filter(|&index| index != VACANT.index)
    }

    /// Where that index is kept. If there is none, `new` is entered.
    #[inline]
    pub fn find_or_add(&mut self, hash: u32, new: u32, is_it: impl Fn(u32) -> bool) -> &mut u32 {
        if 2 * self.len >= self.slots.len() {
            self.grow();
        }
        let at = self.probe(hash, is_it);
        let slot = &mut self.slots[at];
        if slot.index == VACANT.index {
            *slot = Slot { hash, index: new };
            self.len += 1;
        }
        &mut slot.index
    }

    #[cold]
    fn grow(&mut self) {
        // Small tables skip a size, since moving the items costs more than the memory does.
        let factor = if self.slots.len() < 1 << 12 { 4 } else { 2 };
        let size = (factor * self.slots.len()).max(MIN_SLOTS);
        for slot in std::mem::replace(&mut self.slots, vec![VACANT; size]) {
            if slot.index != VACANT.index {
                let at = self.probe(slot.hash, |_| false);
                self.slots[at] = slot;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_with_one_hash_stay_apart_as_it_grows() {
        let mut lookup = Lookup::default();
        assert_eq!(lookup.find(0, |_| true), None);
        for _ in 0..2 {
            for item in 0..1000 {
                assert_eq!(*lookup.find_or_add(item % 7, item, |index| index == item), item);
            }
            for item in 0..1000 {
                assert_eq!(lookup.find(item % 7, |index| index == item), Some(item));
                assert_eq!(*lookup.find_or_add(item % 7, 5000, |index| index == item), item);
            }
            lookup.clear();
            assert_eq!(lookup.find(3, |_| true), None);
        }
    }
}
