//! Seeded choices for the generators.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Dice(RefCell<ChaCha8Rng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(ChaCha8Rng::seed_from_u64(seed)))
    }

    pub fn chance(&self, percent: u32) -> bool {
        self.within(1..=100) <= percent
    }

    pub fn within(&self, range: RangeInclusive<u32>) -> u32 {
        self.0.borrow_mut().random_range(range)
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices.choose(&mut *self.0.borrow_mut()).unwrap().clone()
    }

    /// One of the choices with this chance, and otherwise none.
    pub fn maybe<T: Clone>(&self, percent: u32, choices: &[T]) -> Option<T> {
        self.chance(percent).then(|| self.pick(choices))
    }

    pub fn several<T: Clone>(&self, count: u32, choices: &[T]) -> Vec<T> {
        let mut choices = choices.to_vec();
        choices.shuffle(&mut *self.0.borrow_mut());
        choices.truncate(count as usize);
        choices
    }

    /// Whole percentages that add up to 100.
    pub fn split(&self, count: usize) -> Vec<u32> {
        let weights: Vec<u32> = (0..count).map(|_| self.within(2..=8)).collect();
        let mut parts: Vec<u32> = weights.iter().map(|weight| 100 * weight / weights.iter().sum::<u32>()).collect();
        parts[0] += 100 - parts.iter().sum::<u32>();
        parts
    }
}
