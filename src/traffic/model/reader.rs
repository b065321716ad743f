//! Reads a model file, and refuses parameters that no traffic can have.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::{
    Basis, Clock, Component, Conditions, DEFAULT_SLOWSTART, Entry, FORMAT, KINDS, MAX_ENTRIES, Model, Parameter,
};
use crate::conf::gate;
use crate::error::InputError;
use crate::io::{text, toml_text};
use crate::traffic::capture::Kind;
use crate::units::Bytes;

type Result<T> = std::result::Result<T, InputError>;

const MAX_STAGES: usize = 1000;

#[derive(Deserialize)]
struct Header {
    format: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: i64,
    default_input: Option<Size>,
    sample_size: Option<Size>,
    derived_from: Option<Spanned<String>>,
    #[serde(default)]
    mix: Vec<Spanned<Mix>>,
    #[serde(default)]
    entry: Vec<Spanned<EntryTable>>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct Mix {
    hdfs_read: f64,
    shuffle: f64,
    hdfs_write: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EntryTable {
    stage: Option<Spanned<u32>>,
    input: Option<Size>,
    nodes: Option<NonZeroU32>,
    replication: Option<NonZeroU32>,
    block: Option<Size>,
    split: Option<Size>,
    reduces: Option<u32>,
    output_replication: Option<NonZeroU32>,
    runs: Option<u32>,
    #[serde(default)]
    clock: Clock,
    slowstart: Option<Spanned<f64>>,
    hdfs_read: Option<ComponentTable>,
    shuffle: Option<ComponentTable>,
    hdfs_write: Option<ComponentTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ComponentTable {
    containers: Spanned<Parameter>,
    #[serde(alias = "destinations")]
    sources: Spanned<Parameter>,
    flows: Spanned<Parameter>,
    size_mb: Spanned<Parameter>,
    start_s: Spanned<Parameter>,
    flows_per_container: Option<Spanned<Parameter>>,
    hops: Option<Spanned<Parameter>>,
    pace_mb_s: Option<Spanned<Parameter>>,
    pace_variance: Option<Spanned<PaceVariance>>,
    start_variance: Option<Spanned<Variance>>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct Variance {
    between_jobs: f64,
    between_containers: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PaceVariance {
    between_jobs: f64,
}

/// A size with its unit, above zero.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Size(Bytes);

impl TryFrom<String> for Size {
    type Error = InputError;

    fn try_from(text: String) -> Result<Self> {
        let size = Some(text.parse()?).filter(|&size| size > Bytes::ZERO);
        size.map(Self)
            .ok_or_else(|| InputError::new(format_args!("`{text}` is too small")).remedy("give a byte or more"))
    }
}

impl Model {
    /// Reads a model file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&text::read(path)?, path)
    }

    /// Reads a model from its text. `path` stands for it in messages.
    pub fn parse(toml: &str, path: &Path) -> Result<Self> {
        toml_text::parse(toml, &path.display().to_string(), gate::may_quote)?;
        let reader = Reader { path, lines: text::Lines::of(toml) };
        let flaw = |error: toml::de::Error| reader.error(error.span().unwrap_or(0..0), error.message().trim_end());
        // The format comes first, so that a newer file is refused as such and not for a key that is new.
        match toml::from_str::<Header>(toml).map_err(flaw)?.format {
            Some(format) if *format.get_ref() == FORMAT => reader.model(toml::from_str(toml).map_err(flaw)?),
            Some(format) => {
                let cause = format!("this is model format {format}, and this release reads format {FORMAT}");
                Err(reader.error(format.span(), cause).remedy("use the release of Howdah that wrote it"))
            }
            None => Err(reader
                .error(0..0, "this is not a traffic model: it has no `format`")
                .remedy("make one with `howdah traffic fit`")),
        }
    }
}

fn is_of_first_stage(entry: &Spanned<EntryTable>) -> bool {
    entry.get_ref().stage.as_ref().is_none_or(|stage| *stage.get_ref() == 1)
}

struct Reader<'a> {
    path: &'a Path,
    lines: text::Lines,
}

impl Reader<'_> {
    fn error(&self, span: Range<usize>, cause: impl std::fmt::Display) -> InputError {
        InputError::new(cause).at_line(self.path, self.lines.at(span.start))
    }

    fn model(&self, file: File) -> Result<Model> {
        let mixes = file.mix.iter().map(|mix| self.mix(mix)).collect::<Result<Vec<_>>>()?;
        let basis = file.derived_from.as_ref().map(|base| {
            let basis = Basis::ALL.into_iter().find(|basis| basis.name() == base.get_ref());
            basis.ok_or_else(|| self.error(base.span(), "`derived_from` must be \"terasort\" or \"simulation\""))
        });
        let (basis, has_mixes) = (basis.transpose()?, (1..=MAX_STAGES).contains(&mixes.len()));
        let entries = match basis {
            None if mixes.is_empty() => self.entries(file.entry)?,
            Some(Basis::Simulation) if has_mixes && file.entry.iter().all(is_of_first_stage) => {
                self.entries(file.entry)?
            }
            Some(Basis::TeraSort) if has_mixes && file.entry.is_empty() => {
                Model::builtin("terasort").expect("it is built in").entries
            }
            _ => {
                let span = file.derived_from.map(|base| base.span()).or(file.mix.first().map(Spanned::span));
                let cause = format!(
                    "a derived model has `derived_from`, 1 to {MAX_STAGES} [[mix]] and no [[entry]], or from a \
                     simulation the entries of one stage"
                );
                return Err(self.error(span.unwrap_or(0..0), cause));
            }
        };
        let (default_input, sample_size) = (file.default_input.map(|size| size.0), file.sample_size.map(|size| size.0));
        Ok(Model { entries, default_input, sample_size, mixes, basis: basis.unwrap_or_default() })
    }

    fn mix(&self, mix: &Spanned<Mix>) -> Result<[f64; 3]> {
        let Mix { hdfs_read, shuffle, hdfs_write } = *mix.get_ref();
        let shares = [hdfs_read, shuffle, hdfs_write];
        match shares.iter().all(|share| (0.0..=1.0).contains(share)) && shares.iter().sum::<f64>() > 0.0 {
            true => Ok(shares),
            false => Err(self.error(mix.span(), "a mix's shares must be from 0 to 1, and not all 0")),
        }
    }

    fn entries(&self, tables: Vec<Spanned<EntryTable>>) -> Result<Vec<Entry>> {
        if !(1..=MAX_ENTRIES).contains(&tables.len()) {
            let cause = format!("the model has {} entries, and must have 1 to {MAX_ENTRIES}", tables.len());
            return Err(self.error(0..0, cause).remedy("make one with `howdah traffic fit`"));
        }
        let (mut seen, mut entries) = (BTreeSet::new(), Vec::new());
        for table in tables {
            let (span, entry) = (table.span(), self.entry(table.into_inner())?);
            if !seen.insert((entry.stage, entry.conditions)) {
                let cause = format!("a second entry is for stage {} with {}", entry.stage, entry.conditions);
                return Err(self.error(span, cause).remedy("remove one, or say how they differ"));
            }
            entries.push(entry);
        }
        let stages: BTreeSet<u32> = seen.into_iter().map(|(stage, _)| stage).collect();
        match (1..).zip(stages).find(|(wanted, stage)| wanted != stage) {
            Some((wanted, stage)) => Err(self
                .error(0..0, format_args!("the model has stage {stage} but no stage {wanted}"))
                .remedy("number the stages from 1")),
            None => Ok(entries),
        }
    }

    fn entry(&self, table: EntryTable) -> Result<Entry> {
        if let Some(stage) = table.stage.as_ref().filter(|s| !(1..=MAX_STAGES).contains(&(*s.get_ref() as usize))) {
            return Err(self.error(stage.span(), format_args!("`stage` must be from 1 to {MAX_STAGES}, not {stage}")));
        }
        if let Some(share) = table.slowstart.as_ref().filter(|share| !(0.0..=1.0).contains(share.get_ref())) {
            return Err(self.error(share.span(), format_args!("`slowstart` must be from 0 to 1, not {share}")));
        }
        let mut components = [None, None, None];
        for (place, given) in [table.hdfs_read, table.shuffle, table.hdfs_write].into_iter().enumerate() {
            components[place] = given.map(|given| self.component(given, KINDS[place])).transpose()?;
        }
        Ok(Entry {
            stage: table.stage.map_or(1, Spanned::into_inner),
            conditions: Conditions {
                input: table.input.map(|size| size.0),
                nodes: table.nodes.map(Into::into),
                replication: table.replication.map(Into::into),
                block: table.block.map(|size| size.0),
                split: table.split.map(|size| size.0),
                reduces: table.reduces,
                output_replication: table.output_replication.map(Into::into),
            },
            runs: table.runs,
            clock: table.clock,
            slowstart: table.slowstart.map_or(DEFAULT_SLOWSTART, Spanned::into_inner),
            components,
        })
    }

    fn component(&self, table: ComponentTable, kind: Kind) -> Result<Component> {
        if let Some(hops) = table.hops.as_ref().filter(|_| kind != Kind::HdfsWrite) {
            return Err(self.error(hops.span(), "only hdfs_write has `hops`").remedy("remove the line"));
        }
        let start_variance = table.start_variance.as_ref().map_or([0.0; 2], |variance| {
            let Variance { between_jobs, between_containers } = *variance.get_ref();
            [between_jobs, between_containers]
        });
        let is_possible =
            start_variance.iter().all(|share| *share >= 0.0) && start_variance.iter().sum::<f64>() < 1.001;
        if let Some(variance) = table.start_variance.as_ref().filter(|_| !is_possible) {
            return Err(
                self.error(variance.span(), "the shares of `start_variance` must be from 0, and 1 at most in all")
            );
        }
        let pace_variance = table.pace_variance.as_ref().map_or(0.0, |variance| variance.get_ref().between_jobs);
        let is_possible = (0.0..=1.0).contains(&pace_variance) && table.pace_mb_s.is_some();
        if let Some(variance) = table.pace_variance.as_ref().filter(|_| !is_possible) {
            return Err(self.error(variance.span(), "`pace_variance` needs `pace_mb_s`, and a share from 0 to 1"));
        }
        let at_least = |given: Spanned<Parameter>, key: &str, least: f64, why: &str| {
            let (mean, lowest) = (given.get_ref().mean(), given.get_ref().quantile(0.0));
            let cause = if !(least..f64::INFINITY).contains(&mean) {
                format!("the mean of {}.{key} is {mean}, which is impossible", kind.name())
            } else if given.get_ref().is_measured() && lowest < least.floor() {
                format!("{}.{key} can be {lowest}, which is impossible", kind.name())
            } else {
                return Ok(given.into_inner());
            };
            Err(self.error(given.span(), cause).remedy(why))
        };
        let count = |given, key| at_least(given, key, 1.0, "this count is always 1 or more");
        let (some, a_byte) = ("give a mean above 0, or leave the table out", "a flow has at least a byte");
        Ok(Component {
            containers: at_least(table.containers, "containers", f64::MIN_POSITIVE, some)?,
            peers: count(table.sources, super::peers_key(kind))?,
            flows: count(table.flows, "flows")?,
            size: at_least(table.size_mb, "size_mb", 1e-6, a_byte)?,
            start: at_least(table.start_s, "start_s", 0.0, "no flow starts before its job")?,
            flows_per_container: table.flows_per_container.map(|n| count(n, "flows_per_container")).transpose()?,
            hops: table.hops.map(|hops| count(hops, "hops")).transpose()?,
            pace: table.pace_mb_s.map(|pace| at_least(pace, "pace_mb_s", 1e-6, "give a speed above 0")).transpose()?,
            pace_variance,
            start_variance,
        })
    }
}
