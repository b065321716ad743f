//! The `report.html` of a search.

use super::ablation::NEARLY_ALL;
use super::{Answer, Gain, SMALLEST_XML_FILE, Tried, XML_FILE};
use crate::display::order::sort_by_value;
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::{Axis, Chart, Unit};
use crate::display::words::{capitalised, count};
use crate::study::target::number;

/// How many of the best points are listed.
const MOST_ROWS: usize = 20;

/// A header and its rows, whose third column is the answer.
fn table(rows: Vec<Vec<String>>) -> Table {
    let mut rows = rows.into_iter();
    let mut table = Table::new(rows.next().unwrap_or_default());
    for row in rows {
        table
            .row(row.into_iter().map(Cell::from).zip(0..).map(|(cell, at)| if at == 2 { cell.strong() } else { cell }));
    }
    table
}

impl Answer {
    /// The page.
    pub(crate) fn page(&self) -> Page {
        let unit = self.metric().unit;
        let mut page = Page::new(format!("Tuning of {}", self.study));
        page.headline(self.headline());
        for finding in self.findings() {
            page.paragraph(finding);
        }
        if let Some(verdict) = &self.verdict {
            page.paragraph(format_args!("With the best settings: {verdict}"));
        }
        for caution in &self.cautions {
            page.warning(caution);
        }
        let of_smallest = self.shortcut().and_then(|smallest| smallest.gain.as_ref());
        let gains = self.gain.iter().flat_map(|gain| {
            let smallest =
                of_smallest.map(|it| ("Smallest change", Cell::number(it.tuned, unit).field("smallest.gain.tuned")));
            [("As it is", Cell::number(gain.baseline, unit).field("gain.baseline"))].into_iter().chain(smallest).chain(
                [
                    (self.caption(), Cell::number(gain.tuned, unit).field("gain.tuned")),
                    ("Gain", Cell::number(gain.mean, unit).field("gain.mean")),
                ],
            )
        });
        page.figures(gains.chain([("Runs", Cell::count(self.runs as u64).field("runs"))]));

        page.section("Settings").table(&table(self.settings_rows()));
        if let Some(gain) = self.gains_alone.values().next().filter(|_| self.changed.len() > 1) {
            let (seeds, nearly) = (count(gain.seeds.len() as u64, "seed"), Unit::Share.format(NEARLY_ALL));
            page.note(format_args!(
                "A gain alone is that of one change, with all else as it is, on {seeds}. Such gains need not add up. \
                 The smallest change is the fewest that were found to give {nearly} of the best settings' gain."
            ));
        }
        for rows in [self.queue_rows(), self.bound_rows()].into_iter().flatten() {
            page.table(&table(rows));
        }
        match (&self.scheduler_file, self.shortcut()) {
            (Some(name), _) if self.properties.is_empty() => page.note(format_args!("The queues are in {name}.")),
            (_, Some(_)) => page.code(SMALLEST_XML_FILE, self.smallest_proposal().to_xml()),
            _ => page.code(XML_FILE, self.to_xml()),
        };
        if !self.constraints.is_empty() {
            page.note(format_args!("Constraints: {}.", self.constraints.join("; ")));
        }
        page.section("Search").chart(&self.progress());
        for key in self.best.keys() {
            page.chart(&self.against(key));
        }
        page.note("A dot is one point on the first seed. The other settings differ from dot to dot.");
        page.section("Best points").table(&self.leaders());
        if let Some(gain) = &self.gain {
            page.section("Confirmation").table(&self.pairs(gain));
            page.note("These seeds took no part in the choice, so the winner's luck is not counted as gain.");
        }
        page
    }

    fn axis(&self) -> Axis {
        Axis::log(capitalised(self.metric().label), self.metric().unit)
    }

    /// Less is better.
    fn cost(&self, value: f64) -> f64 {
        if self.metric().is_benefit { -value } else { value }
    }

    /// Whether the point has a flaw, where the best settings have none.
    fn is_flawed(&self, tried: &Tried) -> bool {
        tried.flaw.is_some() && self.flaw.is_none()
    }

    /// A chart of the points that were run, each at `place`, with the baseline across from the least to the greatest.
    fn dots(&self, title: &str, x: Axis, place: impl Fn(usize, &Tried) -> Option<f64>) -> Chart {
        let dots = |wanted: &dyn Fn(&Tried) -> bool| -> Vec<_> {
            let chosen = self.tried.iter().enumerate().filter(|(_, tried)| wanted(tried));
            chosen.filter_map(|(index, tried)| place(index, tried).zip(tried.first_value)).collect()
        };
        let ends = [f64::min, f64::max].map(|end| dots(&|_| true).into_iter().map(|(x, _)| x).reduce(end));
        let mut chart = Chart::new(title, x, self.axis())
            .guide("as it is", ends.into_iter().flatten().map(|x| (x, self.baseline_first_value)))
            .points("tried", dots(&|tried| tried.meets_constraints && !self.is_flawed(tried)));
        let flawed = dots(&|tried| tried.meets_constraints && self.is_flawed(tried));
        if !flawed.is_empty() {
            chart = chart.points("has a flaw", flawed).muted();
        }
        if self.tried.iter().any(|tried| !tried.meets_constraints) {
            chart = chart.points("misses a constraint", dots(&|tried| !tried.meets_constraints)).muted();
        }
        chart.points("chosen", dots(&|tried| tried.settings == self.best))
    }

    fn progress(&self) -> Chart {
        let x = Axis::linear("Point, in the order tried", Unit::Number);
        self.dots("The course of the search", x, |index, _| Some(index as f64 + 1.0))
    }

    fn against(&self, key: &str) -> Chart {
        let mut values: Vec<&str> = self.tried.iter().filter_map(|it| Some(it.settings.get(key)?.as_str())).collect();
        if values.iter().all(|value| number(value).is_some()) {
            return self.dots(key, Axis::linear("", Unit::Number), |_, tried| number(tried.settings.get(key)?));
        }
        values.sort_unstable();
        values.dedup();
        sort_by_value(&mut values);
        let place = |tried: &Tried| values.iter().position(|&it| tried.settings.get(key).is_some_and(|own| own == it));
        self.dots(key, Axis::categories("", values.clone()), |_, tried| place(tried).map(|place| place as f64))
    }

    fn leaders(&self) -> Table {
        let mut ranked: Vec<_> = self.tried.iter().filter_map(|tried| Some((tried, tried.value?))).collect();
        let stage = |tried: &Tried| {
            (
                tried.settings != self.best,
                !tried.meets_constraints,
                tried.flaw.is_some(),
                std::cmp::Reverse(tried.seeds),
            )
        };
        let has_flaws = ranked.iter().any(|(tried, _)| tried.flaw.is_some());
        ranked.sort_by(|a, b| stage(a.0).cmp(&stage(b.0)).then(self.cost(a.1).total_cmp(&self.cost(b.1))));
        let more = [capitalised(self.metric().label), "Seeds".into(), "Constraints".into()];
        let mut table = Table::new(self.best.keys().cloned().chain(more).chain(has_flaws.then(|| "Flaw".into())));
        for (tried, value) in ranked.into_iter().take(MOST_ROWS) {
            let met = if tried.meets_constraints { "met" } else { "missed" };
            let more = [Cell::number(value, self.metric().unit), Cell::count(tried.seeds as u64), met.into()];
            let flaw = has_flaws.then(|| Cell::from(tried.flaw.clone().unwrap_or_default()));
            table.row(tried.settings.values().map(|value| Cell::from(value.as_str())).chain(more).chain(flaw));
        }
        table
    }

    fn pairs(&self, gain: &Gain) -> Table {
        let mut table = Table::new(["Seed", "As it is", self.caption(), "Gain"]);
        for (seed, &[before, after]) in gain.seeds.iter().zip(&gain.pairs) {
            let figures = [before, after, self.cost(before) - self.cost(after)];
            table.row(
                [Cell::exact(seed, seed)].into_iter().chain(figures.map(|it| Cell::number(it, self.metric().unit))),
            );
        }
        table
    }
}
