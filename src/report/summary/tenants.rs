//! Who waited and who used the cluster, in words.

use std::fmt::{self, Formatter};

use super::{JobGroup, JobGroups, Results};
use crate::display::numbers::thousands;
use crate::display::plot::Unit;
use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::display::words::{capitalised, plain};
use crate::io::paths::without_folders;
use crate::scenario::selector::Span;

/// The groups that the text lists.
const PRINTED: usize = 8;
/// A group is called slowed if its mean slowdown is this many times that of all jobs.
const STANDS_OUT: f64 = 1.1;
const LONGEST_NAME: usize = 60;

/// One way to divide the jobs.
#[derive(Clone, Copy)]
pub(crate) struct Division<'a> {
    /// Its key in the summary, and in a selector.
    pub key: &'static str,
    pub groups: &'a [JobGroup],
}

impl Division<'_> {
    pub fn title(self) -> String {
        capitalised(if self.key == "tasks" { "size" } else { self.key })
    }

    /// What one of its groups is called in a table.
    pub fn label(self, group: &JobGroup) -> String {
        match &*group.name {
            "" => "all others".into(),
            name if self.key == "tasks" => format!("{} tasks", Span::in_words(name)),
            name => plain(&without_folders(name)).chars().take(LONGEST_NAME).collect(),
        }
    }

    /// The group that was slowed most, with its mean slowdown.
    fn worst(self) -> Option<(String, f64)> {
        let named = self.groups.iter().filter(|group| !group.name.is_empty());
        let slowdowns = named.filter_map(|group| Some((group, group.jobs.slowdown.as_ref()?.mean)));
        let (group, slowdown) = slowdowns.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let words = match self.key {
            "tasks" => format!("jobs of {}", self.label(group)),
            "name" => format!("jobs named {}", self.label(group)),
            key => format!("{key} {}", self.label(group)),
        };
        Some((words, slowdown))
    }
}

impl JobGroups {
    /// Whether there are none, as in a run of flows or the results of 0.1.0.
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// The ways that make more than one group. Names and sizes are left out where they only repeat an earlier way.
    pub(crate) fn divisions(&self) -> impl Iterator<Item = Division<'_>> {
        let all = [("queue", &self.queue), ("user", &self.user), ("name", &self.name), ("tasks", &self.tasks)];
        let is_new = move |place: usize| {
            let has_twin = |own: &JobGroup, earlier: &[JobGroup]| earlier.iter().any(|it| it.jobs == own.jobs);
            place < 2 || !all[..place].iter().any(|(_, earlier)| all[place].1.iter().all(|own| has_twin(own, earlier)))
        };
        let shown = all.into_iter().enumerate().filter(move |&(place, (_, groups))| groups.len() > 1 && is_new(place));
        shown.map(|(_, (key, groups))| Division { key, groups })
    }
}

impl Results {
    /// The queue, user, name and size that waiting slowed most, where those stand out.
    pub(crate) fn slowed_most(&self) -> Option<String> {
        let usual = self.jobs.slowdown.as_ref()?.mean;
        let worst = self.jobs_by.divisions().filter_map(Division::worst).filter(|it| it.1 >= STANDS_OUT * usual);
        let worst =
            Vec::from_iter(worst.map(|(who, slowdown)| format!("{who} ({}\u{d7})", Unit::Number.format(slowdown))));
        (!worst.is_empty()).then(|| worst.join(", "))
    }
}

pub(super) fn write_waits(f: &mut Formatter<'_>, results: &Results) -> fmt::Result {
    let jobs = &results.jobs;
    match (&jobs.wait_s, &jobs.slowdown, jobs.fairness) {
        (Some(wait), ..) if jobs.succeeded == 1 => {
            writeln!(f, "Wait       {} for its first task", Unit::Seconds.format(wait.mean))?;
        }
        (Some(wait), Some(slowdown), Some(fairness)) => {
            let [mean, median, p95, max] = [wait.mean, wait.p50, wait.p95, wait.max].map(|it| Unit::Seconds.format(it));
            writeln!(f, "Wait       mean {mean}, median {median}, 95% within {p95}, longest {max}")?;
            let [mean, p95] = [slowdown.mean, slowdown.p95].map(|it| Unit::Number.format(it));
            writeln!(f, "Slowdown   mean {mean}, 95% within {p95}, fairness {fairness:.2}")?;
        }
        _ => {}
    }
    if let Some(who) = results.slowed_most() {
        writeln!(f, "           most for {who}")?;
    }
    if let (Some(missed), Some(all)) = (jobs.deadline_misses, jobs.deadlines) {
        writeln!(f, "Deadlines  {} of {} missed", thousands(missed), thousands(all))?;
    }
    Ok(())
}

pub(super) fn write_cost(f: &mut Formatter<'_>, results: &Results) -> fmt::Result {
    let jobs = &results.jobs;
    if let Some((memory, vcores)) = jobs.memory_gib_hours.zip(jobs.vcore_hours).filter(|_| jobs.submitted > 0) {
        let [memory, vcores] = [memory, vcores].map(|hours| Unit::Number.format(hours));
        writeln!(f, "Held       {memory} GiB-hours, {vcores} vcore-hours")?;
    }
    let time = Unit::Seconds.format(results.simulated_s);
    results
        .cost
        .iter()
        .try_for_each(|&cost| writeln!(f, "Cost       {}, for all nodes over {time}", Unit::Number.format(cost)))
}

/// A table by queue or else by user, if there are several.
pub(super) fn write_table(f: &mut Formatter<'_>, results: &Results) -> fmt::Result {
    let Some(division) = results.jobs_by.divisions().find(|it| ["queue", "user"].contains(&it.key)) else {
        return Ok(());
    };
    let (has_deadlines, has_cost) = (results.jobs.deadlines.is_some(), results.cost.is_some());
    let mut table = TextTable::new([Left(9), Right(0)]);
    let title = division.title();
    let header = [&title, "Jobs", "Mean time", "Mean wait", "95% wait", "Slowdown", "GiB-hours", "Vcore-hours"];
    table.row(header.into_iter().chain(has_deadlines.then_some("Missed")).chain(has_cost.then_some("Cost")));
    for group in division.groups.iter().take(PRINTED) {
        let (jobs, wait) = (&group.jobs, group.jobs.wait_s.as_ref());
        let figures = [
            (Some(jobs.duration_s.mean).filter(|_| jobs.succeeded > 0), Unit::Seconds),
            (wait.map(|it| it.mean), Unit::Seconds),
            (wait.map(|it| it.p95), Unit::Seconds),
            (jobs.slowdown.as_ref().map(|it| it.mean), Unit::Number),
            (jobs.memory_gib_hours, Unit::Number),
            (jobs.vcore_hours, Unit::Number),
        ];
        let missed = has_deadlines.then_some((jobs.deadline_misses.map(|count| count as f64), Unit::Number));
        let figures = figures.into_iter().chain(missed).chain(has_cost.then_some((jobs.cost, Unit::Number)));
        let cells = figures.map(|(value, unit)| value.map_or("\u{2013}".into(), |value| unit.format(value)));
        table.row([division.label(group), thousands(jobs.submitted)].into_iter().chain(cells));
    }
    if division.groups.len() > PRINTED {
        table.row(["and others"]);
    }
    write!(f, "\n{table}")
}
