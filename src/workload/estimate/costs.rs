//! What a job's tasks compute, part by part, and the rates that this comes to.

use super::rules::{LARGEST_SHARE, assumed_sorting};
use crate::stats::significant;
use crate::units::{Rate, SimTime};
use crate::workload::history::Rates;

const MAP: usize = 0;
const REDUCE: usize = 1;

/// The maps or the reduces of a job. Times are seconds, and all but the first two are totals over the tasks.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Side {
    /// What a mean task computes. This alone is tuned, and the rates follow it.
    pub computing: f64,
    /// Its CPU counter.
    pub counted: Option<f64>,
    /// The share of its computing that does not depend on its size.
    pub fixed_share: f64,
    /// If that is assumed, the least and the most that it may be.
    pub fixed_range: Option<[f64; 2]>,
    pub tasks: f64,
    /// The bytes that its code handles, and the raw bytes that its merges write.
    pub handled: f64,
    pub merged: f64,
    /// What the model adds for compression, which the counter has in it.
    pub coding: f64,
}

impl Side {
    fn startup(&self) -> f64 {
        self.computing * self.fixed_share
    }

    /// What all the tasks compute on their data.
    fn on_data(&self) -> f64 {
        let all = (self.computing - self.startup()) * self.tasks;
        (all - self.coding).max(all * (1.0 - LARGEST_SHARE))
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Costs {
    /// None for a kind of task that has no successes, no bytes or a fixed time.
    pub sides: [Option<Side>; 2],
    /// The bytes that the maps sort, how many of them are in their last spills, and the time from there to their ends.
    pub sorted: f64,
    pub last_spills: f64,
    pub tails: Option<f64>,
    pub usual_sort_speed: Rate,
    /// The merges' share of what the reduces compute, if the history has their phases.
    pub merge_share: Option<f64>,
    pub variation: Option<f64>,
    pub setup_time: Option<f64>,
    pub commit_time: Option<f64>,
}

impl Costs {
    /// Whether the history tells sorting, and merging, from the rest of the computing.
    pub fn knows_sort_and_merge(&self) -> [bool; 2] {
        [self.sorted == 0.0 || self.sorting().is_some(), self.sides[REDUCE].is_none() || self.merge_share.is_some()]
    }

    /// The reduces' phases give it. It is raised if the maps' merges would otherwise take over half of their time.
    fn merge_speed(&self) -> Option<f64> {
        let reduces = self.sides[REDUCE].filter(|side| side.merged >= side.handled / 10.0)?;
        let speed = reduces.merged / (reduces.on_data() * self.merge_share.filter(|&share| share > 0.0)?);
        Some(self.sides[MAP].map_or(speed, |maps| speed.max(2.0 * maps.merged / maps.on_data())))
    }

    fn merging(&self, side: &Side) -> f64 {
        self.merge_speed().map_or(0.0, |speed| side.merged / speed)
    }

    /// The time of all the sorts. Once its function has ended, a map only sorts its last spill and merges.
    fn sorting(&self) -> Option<f64> {
        let last = self.tails? - self.merging(&self.sides[MAP]?);
        (last > 0.0 && self.last_spills >= self.sorted / 10.0).then(|| last * self.sorted / self.last_spills)
    }

    pub fn rates(&self) -> Rates {
        // Three digits are more than any history determines.
        let rounded = |value: f64| significant(value, 3);
        let speed =
            |bytes: f64, seconds: f64| Some(Rate(rounded(bytes / seconds))).filter(|it| it.0.is_normal() && it.0 > 0.0);
        let time = |seconds: f64| SimTime::millis((seconds * 1e3).round() as u64);
        let range = |side: &Side| [0, 1].map(|end| Some(time(side.computing * side.fixed_range?[end])));
        let mut rates = Rates {
            merge_speed: self.merge_speed().and_then(|it| speed(it, 1.0)),
            setup_time: self.setup_time.map(time),
            commit_time: self.commit_time.map(time),
            variation: self.variation.map(rounded),
            ..Rates::default()
        };
        if let Some(maps) = &self.sides[MAP] {
            let rest = maps.on_data() - self.merging(maps);
            let usual = assumed_sorting(self.sorted, self.usual_sort_speed, rest);
            let sorting = self.sorting().filter(|_| self.sorted > 0.0).map_or(usual, |it| it.min(LARGEST_SHARE * rest));
            (rates.map_speed, rates.sort_speed) = (speed(maps.handled, rest - sorting), speed(self.sorted, sorting));
            rates.map_startup = Some(time(maps.startup()));
            [rates.map_startup_low, rates.map_startup_high] = range(maps);
        }
        if let Some(reduces) = &self.sides[REDUCE] {
            rates.reduce_speed = speed(reduces.handled, reduces.on_data() - self.merging(reduces));
            rates.reduce_startup = Some(time(reduces.startup()));
            [rates.reduce_startup_low, rates.reduce_startup_high] = range(reduces);
        }
        rates
    }
}
