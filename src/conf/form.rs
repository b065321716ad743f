//! The forms that a setting's value can take. Each parses text within its range, and shows a value as text that
//! parses back to it.

use std::str::FromStr;

use crate::error::InputError;
use crate::units::{Bytes, Rate, SimTime};

/// What stands in a file for a value that may not be shown. It is no number, so it cannot pass for one.
pub(crate) const WITHHELD: &str = "(withheld)";

pub(crate) trait Form {
    type Value: Clone + PartialEq;
    /// Whether Hadoop meets a bad value of this form with the default instead of an error.
    const FORGIVEN_IN_XML: bool = false;
    /// Whether any text is a value, so that parsing says nothing of what it may hold.
    const IS_FREE_TEXT: bool = false;
    /// What is parsed in place of a bad value that may not be quoted, to learn what was expected.
    const INVALID: &str = WITHHELD;

    /// The value, or why the text is none.
    fn parse(&self, text: &str) -> Result<Self::Value, String>;
    fn show(&self, value: &Self::Value) -> String;

    /// Its type or choices, for the reference.
    fn describe(&self) -> String {
        "text".into()
    }
}

/// What can be asked of a [`Form`] without knowing the type of its values.
pub(crate) trait AnyForm {
    fn is_free_text(&self) -> bool;
    fn invalid(&self) -> &'static str;
    fn accepts(&self, text: &str) -> bool;
    /// Whether both texts are values, and equal ones.
    fn reads_alike(&self, one: &str, other: &str) -> bool;
    fn type_name(&self) -> String;
}

impl<F: Form> AnyForm for F {
    fn is_free_text(&self) -> bool {
        F::IS_FREE_TEXT
    }

    fn invalid(&self) -> &'static str {
        F::INVALID
    }

    fn accepts(&self, text: &str) -> bool {
        self.parse(text).is_ok()
    }

    fn reads_alike(&self, one: &str, other: &str) -> bool {
        matches!((self.parse(one), self.parse(other)), (Ok(one), Ok(other)) if one == other)
    }

    fn type_name(&self) -> String {
        self.describe()
    }
}

fn quantity<T: FromStr<Err = InputError>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: InputError| error.to_string())
}

/// A decimal or `0x` integer, or a number such as `1e3` that is one.
pub(crate) fn integer(text: &str) -> Result<i128, String> {
    let whole_float = || text.parse::<f64>().ok().filter(|n| n.fract() == 0.0 && n.abs() < 1e15).map(|n| n as i128);
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => i128::from_str_radix(hex, 16).ok(),
        None => text.replace('_', "").parse().ok().or_else(whole_float),
    }
    .ok_or_else(|| format!("`{text}` is not a whole number"))
}

/// A whole number from the first bound to the second.
#[derive(Clone, Copy)]
pub(crate) struct Whole(pub u32, pub u32);

impl Form for Whole {
    type Value = u32;

    fn parse(&self, text: &str) -> Result<u32, String> {
        let within = u32::try_from(integer(text)?).ok().filter(|number| (self.0..=self.1).contains(number));
        within.ok_or_else(|| format!("must be from {} to {}, not {text}", self.0, self.1))
    }

    fn show(&self, value: &u32) -> String {
        value.to_string()
    }

    fn describe(&self) -> String {
        if self.1 >= i32::MAX as u32 { format!("≥{}", self.0) } else { format!("{}–{}", self.0, self.1) }
    }
}

pub(crate) struct Seed;

impl Form for Seed {
    type Value = u64;

    fn parse(&self, text: &str) -> Result<u64, String> {
        integer(text)?.try_into().map_err(|_| format!("must be from 0 to {}, not {text}", u64::MAX))
    }

    fn show(&self, value: &u64) -> String {
        value.to_string()
    }

    fn describe(&self) -> String {
        "≥0".into()
    }
}

/// A number from the first bound to the second.
#[derive(Clone, Copy)]
pub(crate) struct Number(pub f64, pub f64);

impl Form for Number {
    type Value = f64;

    fn parse(&self, text: &str) -> Result<f64, String> {
        // Java takes `0.8f`, and Hadoop's own files use it.
        let digits = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text);
        match digits.parse::<f64>() {
            Ok(number) if (self.0..=self.1).contains(&number) => Ok(number),
            Ok(_) => Err(format!("must be from {} to {}, not {text}", self.0, self.1)),
            Err(_) => Err(format!("`{text}` is not a number")),
        }
    }

    fn show(&self, value: &f64) -> String {
        value.to_string()
    }

    fn describe(&self) -> String {
        let bound = |number: f64| if number >= 1e4 { format!("{number:e}") } else { format!("{number:?}") };
        format!("{}–{}", bound(self.0), bound(self.1))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Switch;

impl Form for Switch {
    type Value = bool;
    const FORGIVEN_IN_XML: bool = true;

    fn parse(&self, text: &str) -> Result<bool, String> {
        text.to_ascii_lowercase().parse().map_err(|_| format!("must be true or false, not `{text}`"))
    }

    fn show(&self, value: &bool) -> String {
        value.to_string()
    }

    fn describe(&self) -> String {
        "switch".into()
    }
}

/// Any text but none.
pub(crate) struct Text;

impl Form for Text {
    type Value = String;
    const IS_FREE_TEXT: bool = true;

    fn parse(&self, text: &str) -> Result<String, String> {
        if text.is_empty() { Err("must not be empty".into()) } else { Ok(text.into()) }
    }

    fn show(&self, value: &String) -> String {
        value.clone()
    }
}

/// One of a few words, in any letter case and with `_` or `-`.
pub(crate) struct Choice<'a, T>(pub &'a [(&'a str, T)]);

impl<T: Clone + PartialEq> Form for Choice<'_, T> {
    type Value = T;

    fn parse(&self, text: &str) -> Result<T, String> {
        let word = text.replace('_', "-");
        let found = self.0.iter().find(|(name, _)| name.replace('_', "-").eq_ignore_ascii_case(&word));
        found.map(|(_, value)| value.clone()).ok_or_else(|| {
            let names: Vec<&str> = self.0.iter().map(|&(name, _)| name).collect();
            format!("`{text}` is not supported; choose from {}", names.join(", "))
        })
    }

    fn show(&self, value: &T) -> String {
        self.0.iter().find(|(_, choice)| choice == value).map(|&(name, _)| name.to_owned()).unwrap_or_default()
    }

    fn describe(&self) -> String {
        self.0.iter().map(|(name, _)| format!("`{name}`")).collect::<Vec<_>>().join(", ")
    }
}

/// Text that names something, such as a file. It holds the type that the reference gives.
pub(crate) struct Naming(pub &'static str);

impl Form for Naming {
    type Value = String;
    const IS_FREE_TEXT: bool = true;

    fn parse(&self, text: &str) -> Result<String, String> {
        Text.parse(text)
    }

    fn show(&self, value: &String) -> String {
        value.clone()
    }

    fn describe(&self) -> String {
        self.0.into()
    }
}

/// The name of something that is built in or registered.
pub(crate) struct Pluggable<'a> {
    built_in: fn() -> Vec<String>,
    registered: &'a [String],
    /// The page that tells how to add one.
    guide: &'static str,
}

impl Pluggable<'_> {
    pub(crate) const fn new(built_in: fn() -> Vec<String>, guide: &'static str) -> Self {
        Self { built_in, registered: &[], guide }
    }

    pub(crate) fn and<'a>(&self, registered: &'a [String]) -> Pluggable<'a> {
        Pluggable { built_in: self.built_in, registered, guide: self.guide }
    }
}

impl Form for Pluggable<'_> {
    type Value = String;

    fn parse(&self, text: &str) -> Result<String, String> {
        let built_in = (self.built_in)();
        let choices: Vec<_> = built_in.iter().chain(self.registered).map(|name| (name.as_str(), name)).collect();
        let hint = |cause| format!("{cause}; a Rust program can register its own (see {})", self.guide);
        Choice(&choices).parse(text).cloned().map_err(hint)
    }

    fn show(&self, value: &String) -> String {
        value.clone()
    }

    fn describe(&self) -> String {
        format!("`{}`", (self.built_in)().join("`, `"))
    }
}

/// A value of another form, or a word such as `never` for none.
pub(crate) struct WordOr<F>(pub &'static str, pub F);

impl<F: Form> Form for WordOr<F> {
    type Value = Option<F::Value>;

    fn parse(&self, text: &str) -> Result<Self::Value, String> {
        if text.eq_ignore_ascii_case(self.0) { Ok(None) } else { self.1.parse(text).map(Some) }
    }

    fn show(&self, value: &Self::Value) -> String {
        value.as_ref().map_or_else(|| self.0.into(), |value| self.1.show(value))
    }

    fn describe(&self) -> String {
        if self.0.is_empty() { self.1.describe() } else { format!("{}, `{}`", self.1.describe(), self.0) }
    }
}

/// A size with its unit, no smaller than the bound.
#[derive(Clone, Copy)]
pub(crate) struct Size(pub Bytes);

impl Form for Size {
    type Value = Bytes;

    fn parse(&self, text: &str) -> Result<Bytes, String> {
        Some(quantity(text)?).filter(|&size| size >= self.0).ok_or_else(|| format!("must be at least {}", self.0))
    }

    fn show(&self, value: &Bytes) -> String {
        value.to_string()
    }

    fn describe(&self) -> String {
        if self.0 == Bytes::ZERO { "size".into() } else { format!("size ≥{}", self.0) }
    }
}

/// A time with its unit, no shorter than the bound.
#[derive(Clone, Copy)]
pub(crate) struct Time(pub SimTime);

impl Form for Time {
    type Value = SimTime;

    fn parse(&self, text: &str) -> Result<SimTime, String> {
        match quantity(text)? {
            time if time < self.0 => Err(format!("must be at least {}", self.0)),
            time if time > SimTime::LIMIT => Err(format!("`{text}` is beyond the limit of 100 years")),
            time => Ok(time),
        }
    }

    fn show(&self, value: &SimTime) -> String {
        value.to_string()
    }

    fn describe(&self) -> String {
        if self.0 == SimTime::ZERO { "time".into() } else { format!("time ≥{}", self.0) }
    }
}

/// A positive speed with its unit.
pub(crate) struct Speed;

impl Form for Speed {
    type Value = Rate;

    fn parse(&self, text: &str) -> Result<Rate, String> {
        let within = Some(quantity::<Rate>(text)?).filter(|rate| (1.0..=1e18).contains(&rate.0));
        within.ok_or_else(|| format!("must be from 1 B/s to 1 EB/s, not `{text}`"))
    }

    fn show(&self, value: &Rate) -> String {
        value.in_bytes()
    }

    fn describe(&self) -> String {
        "speed".into()
    }
}

/// A [`Speed`] that is shown in bits.
pub(crate) struct LinkSpeed;

impl Form for LinkSpeed {
    type Value = Rate;

    fn parse(&self, text: &str) -> Result<Rate, String> {
        Speed.parse(text)
    }

    fn show(&self, value: &Rate) -> String {
        value.in_bits()
    }

    fn describe(&self) -> String {
        Speed.describe()
    }
}

pub(crate) const SHARE: Number = Number(0.0, 1.0);
pub(crate) const ANY_SIZE: Size = Size(Bytes::ZERO);
pub(crate) const ANY_TIME: Time = Time(SimTime::ZERO);
pub(crate) const FILE: Naming = Naming("file");
pub(crate) const NAMES: Naming = Naming("list");
