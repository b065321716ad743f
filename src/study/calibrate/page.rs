//! The page of a calibration: how well it fits, and what each setting rests on.

use super::report::{Calibration, Figures, JobFit, RATES, rates_row};
use super::spark::ApplicationFit;
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::Unit;
use crate::display::words::{capitalised, count};
use crate::study::real_and_simulated::{TOLERANCE, cells, in_words, scatter, signed};
use crate::study::replay::Pair;

/// How many jobs each table lists.
const LISTED: usize = 50;

impl JobFit {
    fn pair(&self, figure: fn(&Figures) -> Option<f64>) -> Option<Pair> {
        Some(Pair { real: figure(&self.real)?, simulated: figure(&self.simulated)? })
    }
}

impl ApplicationFit {
    fn time(&self) -> Pair {
        Pair { real: self.real_s, simulated: self.simulated_s }
    }
}

impl Calibration {
    /// Its `report.html`.
    pub fn page(&self) -> Page {
        let runs = count((self.jobs.len() + self.applications.len()) as u64, "run");
        let mut page = Page::new(format_args!("Calibration \u{b7} {runs}"));
        let times = self.jobs.iter().filter_map(|job| job.pair(|it| it.job_s));
        let times = Vec::from_iter(times.chain(self.applications.iter().map(ApplicationFit::time)));
        let hits = times.iter().filter(|pair| pair.error().is_some_and(|error| error.abs() <= TOLERANCE)).count();
        page.headline(match times[..] {
            [] => "No job succeeded, so only the tasks that did are fitted.".into(),
            [only] => format!("The job {}.", in_words(only, "fitted scenario")),
            _ => format!("{hits} of {} jobs fit within 10% of their real time.", times.len()),
        });
        let open = self.quantities.iter().filter(|it| !it.basis.is_determined()).count();
        page.paragraph(format_args!(
            "These are the runs that were fitted, so they show no prediction. They leave {open} of {} open: check those \
             before you ask about other hardware.",
            count(self.quantities.len() as u64, "setting")
        ));
        for warning in self.warnings.iter().take(LISTED) {
            page.warning(capitalised(warning));
        }
        page.section("Fit");
        self.add_fit(&mut page);
        if let Some(chart) = scatter("Job time", &times) {
            page.chart(&chart);
        }
        if self.jobs.len().max(self.applications.len()) > LISTED {
            page.note(format_args!("The tables have the first {LISTED}, and fit.json has all."));
        }
        self.add_settings(&mut page);
        self.add_rates_and_notes(&mut page);
        page
    }

    fn add_fit(&self, page: &mut Page) {
        if !self.jobs.is_empty() {
            let mut table =
                Table::new(["Job", "Real", "Simulated", "Error", "Of maps", "Of reduces", "Of local bytes"]);
            for job in self.jobs.iter().take(LISTED) {
                let others = [job.pair(|it| it.map_s), job.pair(|it| it.reduce_s), job.pair(|it| it.local_bytes)];
                let others = others.map(|pair| pair.and_then(|pair| pair.error()).map(signed).unwrap_or_default());
                let time = cells(job.pair(|it| it.job_s), Unit::Seconds);
                table.row([job.job.as_str().into()].into_iter().chain(time).chain(others));
            }
            page.table(&table).note(format_args!("Simulated figures are means of {}.", count(self.seeds, "seed")));
        }
        if !self.applications.is_empty() {
            let mut table =
                Table::new(["Application", "Real", "Simulated", "Error", "Real span", "Simulated", "Error"]);
            for it in self.applications.iter().take(LISTED) {
                let pairs = [it.time(), Pair { real: it.real_span_s, simulated: it.simulated_span_s }];
                let pairs = pairs.into_iter().flat_map(|pair| cells(Some(pair), Unit::Seconds));
                table.row([it.job.as_str().into()].into_iter().chain(pairs));
            }
            page.table(&table).note("A span is from the first job's submission to the last job's end.");
        }
    }

    fn add_settings(&self, page: &mut Page) {
        for (title, is_determined) in [("Determined", true), ("Left open", false)] {
            let mut quantities =
                self.quantities.iter().filter(|it| it.basis.is_determined() == is_determined).peekable();
            if quantities.peek().is_some() {
                page.section(title);
            }
            for it in quantities {
                page.entry(
                    format_args!("{} = {}", it.key, it.value),
                    format_args!("{}: {}", it.basis.name(), it.evidence),
                );
            }
        }
    }

    fn add_rates_and_notes(&self, page: &mut Page) {
        if self.jobs.iter().any(|job| job.rates.is_some()) {
            let mut table = Table::new(RATES.map(capitalised));
            for job in self.jobs.iter().take(LISTED) {
                table.row(rates_row(job).into_iter().map(Cell::from));
            }
            page.section("Rates on one core").table(&table);
        }
        let notes = self.notes();
        if !notes.is_empty() {
            page.section("Notes");
        }
        for [jobs, note] in notes {
            page.entry(jobs, note);
        }
    }
}
