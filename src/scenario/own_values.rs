//! The values that recorded jobs have in place of the scenario's, in a few words for the user.

use std::collections::{BTreeMap, BTreeSet};

/// More different values than this are given as a range or a count.
const MOST_LISTED: usize = 4;

/// For each property, how many jobs have a value of their own, and those values.
#[derive(Default)]
pub(super) struct OwnValues<'a>(BTreeMap<&'static str, (usize, BTreeSet<&'a str>)>);

impl<'a> OwnValues<'a> {
    pub fn add(&mut self, name: &'static str, value: &'a str, jobs: usize) {
        let (count, values) = self.0.entry(name).or_default();
        *count += jobs;
        values.insert(value.trim());
    }

    /// Such as `100 or 200`, and `100 in 3 of 8 jobs` where only some of `all` have one.
    pub fn in_words(self, all: usize) -> BTreeMap<String, String> {
        let words = |(name, (jobs, values)): (&str, (usize, BTreeSet<&str>))| {
            let share = if jobs < all { format!(" in {jobs} of {all} jobs") } else { String::new() };
            (name.to_owned(), one_of(values) + &share)
        };
        self.0.into_iter().map(words).collect()
    }
}

/// Different values, such as `1, 5 or 10`, or `1 to 86` if there are many.
pub(crate) fn one_of(values: impl IntoIterator<Item = impl ToString>) -> String {
    let mut values: Vec<_> = values.into_iter().map(|it| it.to_string().replace(char::is_control, " ")).collect();
    let number = |text: &String| text.parse().unwrap_or(f64::INFINITY);
    values.sort_by(|a, b| f64::total_cmp(&number(a), &number(b)));
    match &values[..] {
        [] | [_] => values.concat(),
        [others @ .., last] if values.len() <= MOST_LISTED => format!("{} or {last}", others.join(", ")),
        [first, .., last] if number(last).is_finite() => format!("{first} to {last}"),
        _ => format!("{} different values", values.len()),
    }
}
