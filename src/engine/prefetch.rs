//! Brings state into the cache while the events before its own run.
//!
//! A large model's next event mostly concerns state that has not been touched for thousands of events. Waiting for
//! memory then costs as much as the handler's own work.

const CACHE_LINE: usize = 64;

/// How soon an event is likely to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Upcoming {
    /// One more comes before it. This is the time to fetch what the event itself names.
    Second,
    /// It is next. What was fetched for it has arrived, and names more.
    First,
}

/// Starts to load a value into the processor's cache, and does not wait for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let first = std::ptr::from_ref(value).cast::<u8>();
    // A value may begin anywhere in a line that its alignment allows.
    let lines = (size_of::<T>() + CACHE_LINE.saturating_sub(align_of::<T>())).div_ceil(CACHE_LINE);
    for line in 0..lines {
        let offset = (line * CACHE_LINE).min(size_of::<T>().saturating_sub(1));
        branches::prefetch_read_data::<u8, 0>(first.wrapping_add(offset));
    }
}
