//! Finds the entries that a replay asks for, or makes them from their neighbours.

use std::collections::BTreeMap;

use super::conditions::Value;
use super::{Basis, Conditions, Entry, Model, Stage};
use crate::error::InputError;
use crate::units::Bytes;

const DERIVED: &str = "this model is derived, not measured: it gives only the share of each kind of traffic, and \
                       takes its volume and timing from";

/// What a model gives for some conditions.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// The job's stages, in order.
    pub stages: Vec<Stage>,
    /// The input that they are for, if the model knows any.
    pub input: Option<Bytes>,
    /// Each way in which they are not simply entries that match.
    pub notes: Vec<String>,
}

/// The entries of one stage and one setting of the cluster, by ascending input.
struct Series<'a> {
    settings: [Option<Value>; 6],
    entries: Vec<&'a Entry>,
}

impl Model {
    /// The stages of a job under the `wanted` conditions.
    ///
    /// It takes the entries whose settings are nearest, and interpolates between those on either side of the input,
    /// and of one other setting. Beyond the inputs that it has, it scales the nearest. A setting that is not given is
    /// taken to be the first entry's.
    pub(crate) fn select(&self, wanted: &Conditions) -> Result<Selection, InputError> {
        let input = wanted.input.or(self.usual_input());
        let wanted = wanted.or(self.entries.first().map(|entry| entry.conditions).unwrap_or_default());
        let mut notes = Vec::new();
        let mut stages = Vec::new();
        for number in 1..=self.entries.iter().map(|entry| entry.stage).max().unwrap_or(1) {
            let series = self.series_of(number);
            let stage = select_stage(&series, input, &wanted.settings(), &mut notes);
            stages.push(stage.ok_or_else(|| InputError::new(format_args!("no entry is for stage {number}")))?);
        }
        if !self.mixes.is_empty() {
            // At its own size, being scaled is part of how the model was derived.
            notes.retain(|note| input != self.default_input || !note.starts_with("input "));
            notes.push(match self.basis {
                Basis::TeraSort => format!("{DERIVED} TeraSort"),
                Basis::Simulation => format!("{DERIVED} Howdah's Hadoop model"),
            });
            stages = self.mixes.iter().map(|&mix| stages[0].remixed(mix)).collect();
        }
        let stages = stages.into_iter().map(Stage::finish).collect::<Result<_, _>>()?;
        Ok(Selection { stages, input, notes })
    }

    fn series_of(&self, stage: u32) -> Vec<Series<'_>> {
        let mut by_settings = BTreeMap::<_, Vec<_>>::new();
        for entry in self.entries.iter().filter(|entry| entry.stage == stage) {
            by_settings.entry(Conditions { input: None, ..entry.conditions }).or_default().push(entry);
        }
        let series = by_settings.into_iter().map(|(conditions, mut entries)| {
            entries.sort_by_key(|entry| entry.conditions.input);
            Series { settings: conditions.settings(), entries }
        });
        series.collect()
    }
}

fn select_stage(
    all: &[Series],
    input: Option<Bytes>,
    wanted: &[Option<Value>; 6],
    notes: &mut Vec<String>,
) -> Option<Stage> {
    let by_distance = |a: &&Series, b: &&Series| a.distance(input, wanted).total_cmp(&b.distance(input, wanted));
    let nearest = all.iter().min_by(by_distance)?;
    let mut stage = nearest.at(input, notes);
    let (mut is_interpolated, mut asked, mut used) = (false, Vec::new(), Vec::new());
    for (place, key) in Conditions::KEYS.into_iter().enumerate() {
        let (Some(has), Some(wants)) = (&nearest.settings[place], &wanted[place]) else { continue };
        if has == wants {
            continue;
        }
        let is_opposite = |series: &&Series| {
            let beyond = |value: &Value| (value.number > wants.number) != (has.number > wants.number);
            let others_agree = (0..6).all(|other| other == place || series.settings[other] == nearest.settings[other]);
            others_agree && series.settings[place].as_ref().is_some_and(beyond)
        };
        let opposite = all.iter().filter(is_opposite).min_by(by_distance).filter(|_| !is_interpolated);
        let (near, wants_text) = (&has.text, &wants.text);
        match opposite.and_then(|series| Some((series, series.settings[place].as_ref()?))) {
            Some((series, far)) => {
                stage = stage.towards(&series.at(input, notes), weight(has.number, wants.number, far.number));
                is_interpolated = true;
                note(
                    notes,
                    format!("{key} {wants_text} is interpolated between the entries for {near} and {}", far.text),
                );
            }
            None => {
                asked.push(format!("{key} {wants_text}"));
                used.push(format!("{key} {near}"));
            }
        }
    }
    if !asked.is_empty() {
        note(notes, format!("no entry is for {}, so the one for {} is used", asked.join(", "), used.join(", ")));
    }
    Some(stage)
}

impl Series<'_> {
    fn inputs(&self) -> impl DoubleEndedIterator<Item = (Bytes, &Entry)> {
        self.entries.iter().filter_map(|entry| Some((entry.conditions.input?, *entry)))
    }

    /// The sum of the logarithms of the ratios by which it misses. Inputs between its entries miss nothing.
    fn distance(&self, input: Option<Bytes>, wanted: &[Option<Value>; 6]) -> f64 {
        let apart = |a: f64, b: f64| libm::log(a / b).abs();
        let settings = self.settings.iter().zip(wanted);
        let settings = settings.filter_map(|(has, wants)| Some(apart(has.as_ref()?.number, wants.as_ref()?.number)));
        let range = self.inputs().next().zip(self.inputs().next_back());
        let outside = input.zip(range).map(|(input, (low, high))| (input, input.clamp(low.0, high.0)));
        settings.sum::<f64>() + outside.map_or(0.0, |(input, edge)| apart(input.0 as f64, edge.0 as f64))
    }

    fn at(&self, input: Option<Bytes>, notes: &mut Vec<String>) -> Stage {
        let Some(input) = input else { return Stage::of(self.entries[0]) };
        let below = self.inputs().rfind(|(size, _)| *size <= input);
        match (below, self.inputs().find(|(size, _)| *size >= input)) {
            (Some((size, entry)), _) if size == input => Stage::of(entry),
            (Some((low, below)), Some((high, above))) => {
                note(notes, format!("input {input} is interpolated between the entries for {low} and {high}"));
                Stage::of(below).towards(&Stage::of(above), weight(low.0 as f64, input.0 as f64, high.0 as f64))
            }
            (Some((size, entry)), None) | (None, Some((size, entry))) => {
                note(notes, format!("input {input} is beyond the entries, so the one for {size} is scaled to it"));
                let mut stage = Stage::of(entry);
                stage.scale(input.0 as f64 / size.0 as f64);
                stage
            }
            (None, None) => {
                note(notes, format!("the entry does not say its input, so input {input} has no effect"));
                Stage::of(self.entries[0])
            }
        }
    }
}

/// How far `at` is on the way `from` one value `to` another, in logarithms.
fn weight(from: f64, at: f64, to: f64) -> f64 {
    libm::log(at / from) / libm::log(to / from)
}

fn note(notes: &mut Vec<String>, text: String) {
    if !notes.contains(&text) {
        notes.push(text);
    }
}
