//! Plain numbers as people read them.

use indicatif::HumanCount;

/// `value` to `digits` significant digits, so that it is displayed with no more.
pub(crate) fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// A number of things, with their noun in the singular or the plural.
pub fn count(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", HumanCount(number))
}
