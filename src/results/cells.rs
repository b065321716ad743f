//! How each kind of value stands in a cell.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::io::cell::{Seconds, Text};
use crate::io::table::{excerpt, number};
use crate::units::{Bytes, SimTime};

/// How a job or an attempt ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Succeeded,
    Failed,
    Killed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TaskKind {
    Map,
    Reduce,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Framework {
    #[default]
    MapReduce,
    Spark,
}

/// A name that a user gave. In the file it is a [`Text`], which no spreadsheet runs.
#[derive(Debug, Default)]
pub(crate) struct Name(pub String);

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, cell: S) -> Result<S::Ok, S::Error> {
        cell.collect_str(&Text(&self.0))
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(cell: D) -> Result<Self, D::Error> {
        Ok(Self(Text::read(<&str>::deserialize(cell)?).to_owned()))
    }
}

/// A number of bytes. It is also read in the form `1.5E+11`, in which a spreadsheet saves a large one.
#[derive(Debug)]
pub(crate) struct Size(pub Bytes);

impl Serialize for Size {
    fn serialize<S: Serializer>(&self, cell: S) -> Result<S::Ok, S::Error> {
        cell.serialize_u64(self.0.0)
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(cell: D) -> Result<Self, D::Error> {
        let text = <&str>::deserialize(cell)?;
        number::whole(text).map(|bytes| Self(Bytes(bytes))).map_err(|_| not_a("whole number of bytes", text))
    }
}

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, cell: S) -> Result<S::Ok, S::Error> {
        cell.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(cell: D) -> Result<Self, D::Error> {
        let text = <&str>::deserialize(cell)?;
        let time = number::nanoseconds(text).ok().map(SimTime).filter(|&time| time <= SimTime::LIMIT);
        time.map(Self).ok_or_else(|| not_a("number of seconds from the start of a run", text))
    }
}

fn not_a<E: Error>(wanted: &str, text: &str) -> E {
    E::custom(format_args!("{} is not a {wanted}", excerpt(text.as_bytes())))
}

/// Writes a mean or a share, or nothing for none.
pub(super) fn six_decimals<S: Serializer>(value: &(impl Copy + Into<Option<f64>>), cell: S) -> Result<S::Ok, S::Error> {
    match (*value).into() {
        Some(value) => cell.collect_str(&format_args!("{value:.6}")),
        None => cell.serialize_none(),
    }
}

/// Writes a number exactly, with no exponent and no `.0`.
pub(super) fn shortest<S: Serializer>(value: &f64, cell: S) -> Result<S::Ok, S::Error> {
    cell.collect_str(value)
}
