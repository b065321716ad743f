//! The answer of a sizing in words.

use std::fmt::{self, Display, Formatter};

use super::{Answer, Need, Size};
use crate::display::plot::Unit;
use crate::display::table::TextTable;
use crate::display::words::{capitalised, count, plain};
use crate::study::Metric;
use crate::study::target::Target;

fn in_nodes(nodes: u32) -> String {
    if nodes == 1 { "1 node".into() } else { format!("{nodes} nodes") }
}

impl Size {
    pub(super) fn show(&self, unit: Unit) -> String {
        let margin = self.margin.filter(|&margin| margin > 0.0);
        let margin = margin.map(|margin| format!(" \u{b1} {}", unit.format(margin))).unwrap_or_default();
        self.value.map_or_else(|| "none".into(), |value| unit.format(value) + &margin)
    }

    /// Its figure for each of the targets after the first, with the same in words.
    pub(super) fn show_others(&self, others: &[Target]) -> impl Iterator<Item = (Option<f64>, String)> {
        let show =
            |target: &Target, value: Option<f64>| value.map_or("none".into(), |it| target.metric.unit.format(it));
        others.iter().zip(&self.other_values).map(move |(target, &value)| (value, show(target, value)))
    }

    pub(super) fn tightest(&self) -> String {
        self.saturates_first.map(|resource| resource.to_string()).unwrap_or_default()
    }
}

impl Need {
    /// The answer as a number or a range, if there is one.
    pub(super) fn in_figures(&self) -> Option<String> {
        Some(match (self.nodes?, self.range) {
            (nodes, None) => nodes.to_string(),
            (_, Some((least, Some(sure)))) => format!("{least} to {sure}"),
            (_, Some((least, None))) => format!("at least {least}"),
        })
    }

    pub(super) fn name(&self) -> String {
        format!("{}\u{d7} the load", self.load)
    }

    /// Such as ` of the kind “large”`, if there are kinds.
    pub(super) fn of_kind(&self) -> String {
        self.kind.as_ref().map(|kind| format!(" of the kind \u{201c}{kind}\u{201d}")).unwrap_or_default()
    }

    pub(super) fn finding(&self) -> Option<String> {
        let nodes = in_nodes(self.shown()?.nodes);
        Some(format!("At {}, on {nodes}{}: {}", self.name(), self.of_kind(), self.verdict.as_ref()?))
    }

    fn price_of(&self, nodes: u32) -> Option<f64> {
        self.curve.iter().find(|size| size.nodes == nodes)?.price_per_hour
    }

    /// The price of the answer as a number or a range.
    fn price_in_figures(&self) -> Option<String> {
        let show = |nodes| self.price_of(nodes).map(|price| Unit::Number.format(price));
        Some(match (self.nodes?, self.range) {
            (nodes, None) => show(nodes)?,
            (_, Some((least, Some(sure)))) => format!("{} to {}", show(least)?, show(sure)?),
            (_, Some((least, None))) => format!("at least {}", show(least)?),
        })
    }

    /// Says so where chance may have chosen the kind, or a cheaper one was not tried at a size that might do.
    fn rivals(&self) -> impl Iterator<Item = String> {
        let sure = self.range.map_or(self.nodes, |(_, sure)| sure).and_then(|nodes| self.price_of(nodes));
        self.other_kinds.iter().filter(|_| self.nodes.is_some()).filter_map(move |other| {
            let (at, kind, most) = (self.name(), other.of_kind(), sure.unwrap_or(f64::INFINITY));
            match other.range.map(|(least, _)| least).or(other.nodes) {
                Some(least) if other.price_of(least)? >= most => None,
                Some(least) => Some(format!(
                    "At {at}, the seeds leave it open whether {}{kind} would do, for less.",
                    in_nodes(least)
                )),
                None => (other.curve.last()?.price_per_hour? < most)
                    .then(|| format!("At {at}, more nodes{kind} than size.nodes allows might do, for less.")),
            }
        })
    }

    /// What chance leaves open, if anything.
    fn doubt(&self) -> Option<String> {
        let at = format!("At {}", self.name());
        let seeds = self.curve.iter().filter_map(|size| size.seeds).max()?;
        if self.shown()?.seeds == Some(1) && self.nodes.is_some() {
            return Some(format!("{at}, the answer rests on one seed, and may be chance."));
        }
        let (least, sure) = self.range?;
        let sure = sure.map_or("no size that was tried surely does".into(), |sure| format!("{sure} surely do"));
        let least = in_nodes(least);
        Some(format!(
            "{at}, {seeds} seeds leave it open: {least} may meet the target, and {sure}. size.most_seeds allows more."
        ))
    }

    pub(super) fn cautions(&self) -> Vec<String> {
        let Some(size) = self.shown() else { return Vec::new() };
        let at = format!("At {}", self.name());
        let flaw =
            size.flaw.as_ref().map(|flaw| format!("{at}, the result on {} has a flaw: {flaw}.", in_nodes(size.nodes)));
        if !size.meets_target {
            let remedy = "A size where jobs fail or are killed misses the target. If that is expected, add a target on \
                jobs_failed or jobs_succeeded to say how many may.";
            let remedy = (size.jobs_lost > 0).then(|| remedy.into());
            return [self.doubt(), flaw, remedy].into_iter().flatten().collect();
        }
        let larger = self.curve.iter().filter(|other| other.nodes > size.nodes);
        let missed: Vec<_> = larger.filter(|it| !it.meets_target).map(|it| it.nodes.to_string()).collect();
        let least = (self.curve[0].nodes == size.nodes)
            .then(|| format!("{at}, even the least size allowed meets the target, so fewer nodes may."));
        let uneven =
            (!missed.is_empty()).then(|| format!("{at}, these larger sizes miss the target: {}.", missed.join(", ")));
        [self.doubt(), least, uneven, flaw].into_iter().flatten().chain(self.rivals()).collect()
    }
}

impl Answer {
    /// The answer in a sentence or two. Loads that no size carries come first.
    pub(super) fn headline(&self) -> String {
        let spare = match self.spare_racks {
            0 => String::new(),
            racks => format!(", with {} to spare,", count(racks.into(), "rack")),
        };
        let target = format!("target \u{201c}{}\u{201d}{spare}", self.target.join(" and "));
        let met = self.loads.iter().filter_map(|need| {
            let nodes = need.in_figures()?;
            let price = need.price_in_figures().map(|price| format!(", for {price} an hour")).unwrap_or_default();
            let noun = if nodes == "1" { "node" } else { "nodes" };
            Some(format!("{nodes} {noun}{} at {}{price}", need.of_kind(), need.name()))
        });
        let met = Vec::from_iter(met).join(", and ");
        let unmet = || self.loads.iter().filter(|need| need.nodes.is_none());
        if self.is_met() {
            return match self.loads.iter().all(|need| need.other_kinds.is_empty()) {
                true => format!("The {target} takes {met}."),
                false => format!("The cheapest way to meet the {target} is {met}."),
            };
        }
        let most = unmet().flat_map(Need::kinds).filter_map(Need::shown).map(|size| size.nodes).max().unwrap_or(0);
        let loads = Vec::from_iter(unmet().map(|need| format!("{}\u{d7}", need.load))).join(" or ");
        let rest = if met.is_empty() { met } else { format!(" It takes {met}.") };
        format!("No size up to {} meets the {target} at {loads} the load.{rest}", in_nodes(most))
    }

    pub(super) fn seeds_met(&self, size: &Size) -> String {
        format!("{} of {}", size.seeds_met, size.seeds.unwrap_or(self.seeds.len()))
    }

    /// The header and rows of the answer. The figures are of the size found, or else of the largest.
    pub(super) fn rows(&self) -> Vec<Vec<String>> {
        let Metric { label, unit, .. } = self.metric();
        let needs = || self.loads.iter().flat_map(Need::kinds);
        let (has_kinds, has_prices) =
            (needs().any(|it| it.kind.is_some()), needs().any(|it| it.price_per_hour.is_some()));
        let shown = |mut row: Vec<String>| {
            let mut is_shown = [true, has_kinds, true, has_prices].into_iter();
            row.retain(|_| is_shown.next().unwrap_or(true));
            row
        };
        let others = self.other_targets();
        let labels = [&label].into_iter().chain(others.iter().map(|it| &it.metric.label)).map(capitalised);
        let header = ["Load", "Kind", "Nodes", "An hour"].map(String::from).into_iter().chain(labels);
        let header = header.chain(["Seeds that meet it", "Saturates first", "Next smaller"].map(String::from));
        let figures = |size: &Size| {
            Vec::from_iter([size.show(unit)].into_iter().chain(size.show_others(&others).map(|(_, text)| text)))
        };
        let row = |need: &Need| {
            let size = need.shown()?;
            let smaller = need.curve.iter().rfind(|other| other.nodes < size.nodes).filter(|_| size.meets_target);
            let smaller = smaller.map(|it| {
                let mark = if it.jobs_lost > 0 { ", which loses jobs" } else { "" };
                format!("{} on {}{mark}", figures(it).join(" and "), it.nodes)
            });
            let cluster = vec![
                format!("{}\u{d7}", need.load),
                need.kind.clone().unwrap_or_default(),
                if size.meets_target { size.nodes.to_string() } else { format!("none up to {}", size.nodes) },
                need.price_per_hour.map(|price| Unit::Number.format(price)).unwrap_or_default(),
            ];
            let rest = vec![self.seeds_met(size), size.tightest(), smaller.unwrap_or_default()];
            Some([cluster, figures(size), rest].concat())
        };
        [header.collect()].into_iter().chain(needs().filter_map(row)).map(shown).collect()
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lines = [self.headline()].into_iter().chain(self.loads.iter().filter_map(Need::finding));
        lines.chain(self.cautions.clone()).try_for_each(|line| writeln!(f, "{}", plain(&line)))?;
        write!(f, "\n{}", TextTable::default().with_rows(self.rows()))
    }
}
