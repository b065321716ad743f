//! A name as a pattern, which a series of jobs shares, and the numbers in it.

use std::fmt::Write;

use smallvec::SmallVec;

/// Stands in a pattern for a number. It needs no escape, since the only digits left there are leading zeros.
const HOLE: char = '1';
/// As many digits as always fit in a `u64`. A longer run is several numbers.
const MOST_DIGITS: usize = 19;

pub(super) fn split(mut name: &str) -> (String, SmallVec<[u64; 4]>) {
    let (mut pattern, mut numbers) = (String::with_capacity(name.len()), SmallVec::new());
    while let Some(start) = name.bytes().position(|byte| matches!(byte, b'1'..=b'9')) {
        let digits = name[start..].bytes().take(MOST_DIGITS).take_while(u8::is_ascii_digit);
        numbers.push(digits.clone().fold(0, |number, digit| number * 10 + u64::from(digit - b'0')));
        pattern.push_str(&name[..start]);
        pattern.push(HOLE);
        name = &name[start + digits.count()..];
    }
    (pattern + name, numbers)
}

pub(super) fn join(pattern: &str, mut next_number: impl FnMut() -> u64) -> String {
    let (mut name, mut pieces) = (String::with_capacity(pattern.len() + 8), pattern.split(HOLE));
    name.extend(pieces.next());
    for piece in pieces {
        write!(name, "{}", next_number()).expect("a string takes any text");
        name.push_str(piece);
    }
    name
}
