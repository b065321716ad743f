//! The forms of value that only queues have: paths, capacities and amounts of resources.

use std::collections::BTreeMap;

use crate::hadoop::Resources;
use crate::scenario::form::{Form, Number};
use crate::scenario::properties::forms::Amount as WithUnit;
use crate::units::Bytes;

pub(super) const MAX_DEPTH: usize = 32;
const MIB: f64 = (1 << 20) as f64;

/// The names from the root down to a queue. The root's is empty, and a parent's sorts before its children's.
pub(super) type QueuePath = Vec<String>;

/// The last part of the name of a template, which holds the settings of the queues that are made under its parent.
pub(super) const TEMPLATE: &str = "*";
/// The same for the parents that are made there. Their own templates lie below it.
pub(super) const PARENT_TEMPLATE: &str = "**";

/// `etl`, `dev.eng` or `root.dev.eng`.
pub(super) struct QueueName;

impl Form for QueueName {
    type Value = QueuePath;

    fn parse(&self, text: &str) -> Result<QueuePath, String> {
        let mut parts = text.split('.').map(str::trim).peekable();
        parts.next_if_eq(&"root");
        let path: QueuePath = parts.map(String::from).collect();
        if path.iter().any(String::is_empty) {
            return Err(format!("`{text}` is not a queue's name; write it like `etl` or `dev.eng`"));
        }
        if path.len() > MAX_DEPTH { Err(format!("queues nest over {MAX_DEPTH} deep")) } else { Ok(path) }
    }

    fn show(&self, path: &QueuePath) -> String {
        match path.first().map(String::as_str) {
            None => "root".into(),
            Some("root") => format!("root.{}", path.join(".")),
            Some(_) => path.join("."),
        }
    }

    fn describe(&self) -> String {
        "path".into()
    }
}

/// A user's or a pool's name as one part of a path, spelt as YARN spells it.
pub(super) fn without_dots(name: &str) -> String {
    name.replace('.', "_dot_")
}

/// A queue's guarantee or maximum of one resource under Capacity.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Portion {
    PercentOfParent(f64),
    /// MiB or vcores.
    Absolute(f64),
    /// A weight among the siblings, for what the others leave.
    Weight(f64),
}

/// The same of both resources. Without a portion of their own, vcores follow memory.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Portions {
    pub memory: Portion,
    pub vcores: Option<Portion>,
}

impl Portions {
    pub const fn percent(percent: f64) -> Self {
        Self { memory: Portion::PercentOfParent(percent), vcores: None }
    }
}

/// `40`, `10 GiB`, `2w`, or a vector such as `[memory=10240,vcores=25%]`.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    pub takes_weights: bool,
    /// Only a cluster with containers takes absolute amounts.
    pub containers: bool,
}

impl Capacity {
    /// `unit` is the amount that a bare number counts.
    fn part_of_vector(self, text: &str, unit: u64) -> Result<Portion, String> {
        match text.strip_suffix('%') {
            Some(percent) => Number(0.0, 100.0).parse(percent.trim()).map(Portion::PercentOfParent),
            None if text.ends_with('w') => self.parse(text).map(|portions| portions.memory),
            None if !self.containers => Err("this cluster has slots; give a percentage of the parent".into()),
            None => Number(0.0, 1e15)
                .parse(text)
                .or_else(|_| WithUnit(unit, 0, u32::MAX).parse(text).map(f64::from))
                .map(Portion::Absolute),
        }
    }

    /// Only the nodes limit a further kind of resource, so those are passed over.
    fn vector(self, text: &str) -> Result<Portions, String> {
        let parts = text.split(',').filter_map(|part| part.split_once('='));
        let part = |names: &[&str], unit| {
            let found = parts.clone().find(|(name, _)| names.contains(&name.trim()));
            found.map(|(_, amount)| self.part_of_vector(amount.trim(), unit)).transpose()
        };
        let missing = "the value gives no amount of memory; write it like `[memory=10240,vcores=12]`";
        let memory = part(&["memory", "memory-mb"], 1 << 20)?.ok_or(missing)?;
        Ok(Portions { memory, vcores: part(&["vcores"], 1)? })
    }
}

impl Form for Capacity {
    type Value = Portions;

    fn parse(&self, text: &str) -> Result<Portions, String> {
        if let Some(vector) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            return self.vector(vector);
        }
        let memory = match text.strip_suffix('w').filter(|_| self.takes_weights) {
            Some(weight) => Portion::Weight(Number(0.0, 10_000.0).parse(weight.trim())?),
            None if !text.ends_with('B') => Portion::PercentOfParent(Number(0.0, 100.0).parse(text)?),
            None if self.containers => {
                Portion::Absolute(text.parse::<Bytes>().map_err(|error| error.to_string())?.0 as f64 / MIB)
            }
            None => {
                return Err(format!("`{text}` is memory, and this cluster has slots; give a percentage of the parent"));
            }
        };
        Ok(Portions { memory, vcores: None })
    }

    fn show(&self, portions: &Portions) -> String {
        let in_vector = |portion| match portion {
            Portion::PercentOfParent(percent) => format!("{percent}%"),
            Portion::Absolute(amount) => amount.to_string(),
            Portion::Weight(weight) => format!("{weight}w"),
        };
        match (portions.memory, portions.vcores) {
            (memory, Some(vcores)) => format!("[memory={},vcores={}]", in_vector(memory), in_vector(vcores)),
            (Portion::PercentOfParent(percent), None) => Number(0.0, 100.0).show(&percent),
            (Portion::Absolute(mib), None) => Bytes((mib * MIB) as u64).to_string(),
            (weight, None) => in_vector(weight),
        }
    }

    fn describe(&self) -> String {
        if self.takes_weights { "percent, size, weight, vector" } else { "percent, size, vector" }.into()
    }
}

/// `40` or `40%`.
pub(super) struct Percentage;

impl Form for Percentage {
    type Value = f64;

    fn parse(&self, text: &str) -> Result<f64, String> {
        Number(0.0, 100.0).parse(text.strip_suffix('%').map_or(text, str::trim_end))
    }

    fn show(&self, percent: &f64) -> String {
        percent.to_string()
    }

    fn describe(&self) -> String {
        "percent".into()
    }
}

/// A value for each of some names: `ana=2; bo=0.5`.
pub(super) struct ByName<F>(pub F);

impl<F: Form> Form for ByName<F> {
    type Value = BTreeMap<String, F::Value>;

    fn parse(&self, text: &str) -> Result<Self::Value, String> {
        let entry = |entry: &str| {
            let (name, value) = entry.split_once('=').ok_or("write it like `NAME=VALUE; NAME=VALUE`")?;
            Ok((name.trim().into(), self.0.parse(value.trim())?))
        };
        text.split(';').filter(|entry| !entry.trim().is_empty()).map(entry).collect()
    }

    fn show(&self, values: &Self::Value) -> String {
        values.iter().map(|(name, value)| format!("{name}={}", self.0.show(value))).collect::<Vec<_>>().join("; ")
    }

    fn describe(&self) -> String {
        "`NAME=VALUE; …`".into()
    }
}

/// The names in a list with commas.
pub(super) fn listed(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(',').map(str::trim).filter(|name| !name.is_empty())
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Part {
    Count(u64),
    PercentOfCluster(f64),
}

/// Memory in MiB, and vcores. Either may be left out.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Amount([Option<Part>; 2]);

impl Amount {
    pub fn of_slots(count: Option<u32>) -> Self {
        Self([count.map(|count| Part::Count(count.into())), None])
    }

    /// Each part of this, or else of `other`.
    pub fn or(self, other: Self) -> Self {
        Self([0, 1].map(|part| self.0[part].or(other.0[part])))
    }

    /// What it comes to on a cluster of `total`, with `unset` for a part that is left out.
    pub fn resolve(self, total: Resources, unset: u64) -> Resources {
        let resolve = |part, total: u64| match part {
            None => unset,
            Some(Part::Count(count)) => count,
            Some(Part::PercentOfCluster(percent)) => (total as f64 * percent / 100.0) as u64,
        };
        Resources { units: resolve(self.0[0], total.units), vcores: resolve(self.0[1], total.vcores) }
    }
}

/// `10000 mb, 10 vcores`, `memory-mb=10000, vcores=10`, `50% memory, 25% cpu`, `50%` or `none`.
pub(super) struct ResourceAmount;

impl Form for ResourceAmount {
    type Value = Amount;

    fn parse(&self, text: &str) -> Result<Amount, String> {
        let wrong = || format!("`{text}` is not an amount; write it like `10240 mb, 10 vcores` or `50%`");
        // Only the nodes limit a further kind of resource, such as `yarn.io/gpu=2`.
        let is_further = |part: &&str| part.split_once('=').is_some_and(|(name, _)| name.contains('/'));
        let parts: Vec<&str> = text.split(',').filter(|part| !is_further(part)).collect();
        let (lower, mut amount) = (parts.join(",").to_ascii_lowercase(), Amount::default());
        if lower == "none" {
            return Ok(amount);
        }
        let is_digit = |letter: char| letter.is_ascii_digit() || letter == '.';
        let mut rest = lower.as_str();
        // Hadoop looks for each number with its word, and needs no comma between them.
        while let Some(start) = rest.find(is_digit) {
            let (before, from_number) = rest.split_at(start);
            let (number, after) =
                from_number.split_at(from_number.find(|letter| !is_digit(letter)).unwrap_or(from_number.len()));
            let (is_percent, after) =
                after.trim_start().strip_prefix('%').map_or((false, after), |after| (true, after));
            let (word, after) = match before.trim_matches([' ', ',', '\t', '\n']) {
                "" => {
                    let after = after.trim_start();
                    after.split_at(after.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(after.len()))
                }
                key => (key.strip_suffix('=').ok_or_else(wrong)?.trim(), after),
            };
            let (parts, unit) = match word {
                "mb" | "mib" | "memory" | "memory-mb" => (0..1, 1.0),
                "gb" | "gib" if !is_percent => (0..1, 1024.0),
                "vcores" | "vcore" | "cpu" => (1..2, 1.0),
                "" if is_percent => (0..2, 1.0),
                _ => return Err(wrong()),
            };
            amount.0[parts].fill(Some(match is_percent {
                true => Part::PercentOfCluster(Number(0.0, 100.0).parse(number)?),
                false => Part::Count((Number(0.0, 1e12).parse(number)? * unit) as u64),
            }));
            rest = after;
        }
        if rest.trim().is_empty() && amount != Amount::default() { Ok(amount) } else { Err(wrong()) }
    }

    fn show(&self, amount: &Amount) -> String {
        let shown = amount.0.iter().zip([("mb", "memory"), ("vcores", "cpu")]).filter_map(|(part, (unit, word))| {
            Some(match (*part)? {
                Part::Count(count) => format!("{count} {unit}"),
                Part::PercentOfCluster(percent) => format!("{percent}% {word}"),
            })
        });
        Some(shown.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty()).unwrap_or_else(|| "none".into())
    }

    fn describe(&self) -> String {
        "resources".into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_in_each_of_hadoops_spellings() {
        let total = Resources { units: 1000, vcores: 40 };
        let cases = [
            ("10000 mb, 10 vcores", (10_000, 10)),
            ("10vcores 2048MB", (2048, 10)),
            ("vcores = 3, memory-mb=512", (512, 3)),
            ("memory-mb=50%, vcores=10%", (500, 4)),
            ("25% cpu, 10.5% memory", (105, 10)),
            ("vcores=3, yarn.io/gpu=2, memory-mb=512", (512, 3)),
            ("50%", (500, 20)),
            ("1.5 GiB", (1536, 7)),
            ("none", (7, 7)),
        ];
        for (text, (units, vcores)) in cases {
            let amount = ResourceAmount.parse(text).unwrap();
            assert_eq!(amount.resolve(total, 7), Resources { units, vcores }, "{text}");
            assert_eq!(ResourceAmount.parse(&ResourceAmount.show(&amount)), Ok(amount));
        }
        for text in ["", "1024", "-5 mb", "ten mb", "5 gpus", "200%", "1.2.3 mb", "5 mb and more"] {
            assert!(ResourceAmount.parse(text).is_err(), "{text}");
        }
    }
}
