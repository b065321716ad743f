//! Distributions, fitting and tests.
//!
//! Samples are slices of finite numbers in any order. What a sample is too small to give is `None`.
//!
//! ```
//! use howdah::stats::Family;
//!
//! let seconds = [3.0, 5.0, 6.0, 8.0, 11.0, 14.0, 25.0, 61.0, 240.0];
//! let fit = Family::LogNormal.fit(&seconds).unwrap();
//! assert!(fit.ks.p_value > 0.05);
//! ```

mod distribution;
mod fit;
mod ks;
mod scheduling;
mod summary;

pub use distribution::{Distribution, Family, open_unit};
pub use fit::Fit;
pub use ks::{Ks, ks_one_sample, ks_two_sample};
pub use scheduling::{bounded_slowdown, jain_index};
pub use summary::{Interval, Sorted, Summary, gini, mean, mean_interval, pearson, std_dev};

/// `value` to `digits` significant digits, so that it is displayed with no more.
pub(crate) fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
