//! The order of a setting's values along an axis.

use crate::units::{Bytes, Rate, SimTime};

/// Puts amounts of one kind in ascending order, whatever their units. Words such as `unlimited` follow in their order.
pub(crate) fn sort_by_value<T: AsRef<str>>(values: &mut [T]) {
    let readers: [fn(&str) -> Option<f64>; 4] = [
        |text| Some(text.parse::<SimTime>().ok()?.as_secs_f64()),
        |text| Some(text.parse::<Rate>().ok()?.0),
        |text| Some(text.parse::<Bytes>().ok()?.0 as f64),
        as_hadoop_reads,
    ];
    // Of equals the last is taken, so `64m` is a size.
    let read = readers.into_iter().max_by_key(|read| values.iter().filter_map(|value| read(value.as_ref())).count());
    let place = |value: &T| read.and_then(|read| read(value.as_ref())).unwrap_or(f64::INFINITY);
    values.sort_by(|a, b| place(a).total_cmp(&place(b)));
}

/// A number, a multiple such as `2x`, or a size such as `64m` or `-Xmx2g`.
fn as_hadoop_reads(text: &str) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    let text = text.trim_start_matches("-xmx").trim_end_matches(['x', '%']);
    let scaled = |(letter, power): (char, i32)| Some((text.strip_suffix(letter)?, 1024_f64.powi(power)));
    let (number, multiple) = "kmgt".chars().zip(1..).find_map(scaled).unwrap_or((text, 1.0));
    Some(number.trim().parse::<f64>().ok()? * multiple)
}
