//! What the containers do going forward. `random_models` covers their undoing.

use std::collections::BTreeSet;

use howdah::engine::Stream;
use howdah::engine::state::{Heap, Slab, SmallSet, Step};
use rand::Rng;

const STEP: Step = Step::UNLOGGED;

#[test]
fn a_heap_gives_its_items_in_ascending_order() {
    let mut rng = Stream::new(1, "heap", 0);
    let (mut heap, mut items) = (Heap::default(), (0..500).map(|_| rng.random_range(0..100)).collect::<Vec<u32>>());
    items.iter().for_each(|&item| heap.push(STEP, item));
    items.sort_unstable();
    assert_eq!(std::iter::from_fn(|| heap.pop(STEP)).collect::<Vec<_>>(), items);
}

#[test]
fn a_slab_uses_a_freed_key_again_and_keeps_the_others() {
    let mut slab = Slab::default();
    let [a, b, c] = ['a', 'b', 'c'].map(|value| slab.insert(STEP, value));
    assert_eq!((slab.remove(STEP, b), slab.get(b), slab.len()), ('b', None, 2));
    assert_eq!(slab.insert(STEP, 'd'), b);
    assert_eq!(slab.iter().collect::<Vec<_>>(), [(a, &'a'), (b, &'d'), (c, &'c')]);
}

#[test]
fn a_small_set_keeps_its_keys_in_order_as_it_grows_large_and_shrinks() {
    let (mut rng, mut set, mut keys) = (Stream::new(1, "small set", 0), SmallSet::default(), BTreeSet::new());
    for round in 0..6000 {
        let (key, joins) = (rng.random_range(0..300), rng.random_bool(if round / 1500 % 2 == 0 { 0.8 } else { 0.02 }));
        if joins && keys.insert(key) {
            set.insert(STEP, key);
        } else if !joins && keys.remove(&key) {
            set.remove(STEP, key);
        }
        assert_eq!((set.len(), set.first()), (keys.len(), keys.first()));
        assert!(set.iter().eq(&keys) && set.iter_from(key).eq(keys.range(key..)));
    }
}
