//! The page of one run: the answer and the bottleneck, then the evidence, and last the engine.

mod causes;
mod engine;
mod failures;
mod flows;
pub(super) mod jobs;
pub(super) mod network;
mod queues;
mod saturation;
pub(super) mod series;
mod spark;
mod tenants;
pub(super) mod trace;

use super::figures::*;
use super::stored::StoredRun;
use crate::display::numbers::thousands;
use crate::display::page::{Cell, Page, Table};
use crate::display::words::count;
use crate::io::paths::without_folders;

/// The most of the scenario that a page holds, in letters.
const MOST_SCENARIO: usize = 100_000;

impl StoredRun {
    /// Its `report.html`. All but the last section is a function of the scenario and the seed.
    pub fn page(&self) -> Page {
        let mut page = Page::new(self.title());
        self.lead(&mut page);
        failures::add(self, &mut page);
        causes::add(self, &mut page);
        tenants::add_waits(self, &mut page);
        tenants::add_holdings(self, &mut page);
        saturation::add(self, &mut page);
        if !self.jobs.is_empty() {
            jobs::add_load(self, &mut page);
            queues::add(self, &mut page);
            jobs::add_times(self, &mut page);
            jobs::add_timeline(self, &mut page);
            spark::add(self, &mut page);
            self.add_locality(&mut page);
        }
        flows::add(self, &mut page);
        network::add(self, &mut page);
        network::add_packets(self, &mut page);
        self.trace.add_to(&mut page);
        self.add_totals(&mut page);
        engine::add(self, &mut page);
        page
    }

    /// What was simulated, in a line.
    pub(super) fn title(&self) -> String {
        let (results, setting) = (&self.summary.results, |key: &str| self.settings.get(key).map(|text| clipped(text)));
        let has_jobs = results.jobs.submitted > 0;
        let parts = [
            Some(if has_jobs { count(results.jobs.submitted, "job") } else { count(results.network.flows, "flow") }),
            setting("cluster.nodes").and_then(|nodes| nodes.parse().ok()).map(|nodes| count(nodes, "node")),
            setting("scheduler.policy").filter(|_| has_jobs).map(|policy| format!("{policy} scheduler")),
            setting("network.topology").map(|topology| format!("{topology} network")),
            setting("network.model").map(|model| format!("{model} model")),
            setting("seed").map(|seed| format!("seed {seed}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" \u{b7} ")
    }

    fn lead(&self, page: &mut Page) {
        let (results, jobs) = (&self.summary.results, &self.summary.results.jobs);
        let answer = match (jobs.submitted, jobs.succeeded) {
            (0, _) if self.value(MEAN_FCT) > Some(0.0) && results.network.flows > 1 => {
                format!(
                    "Flows took {} on average, with a mean slowdown of {}.",
                    self.text(MEAN_FCT),
                    self.text(MEAN_FLOW_SLOWDOWN)
                )
            }
            (0, _) => format!("{} ended within {}.", count(results.network.flows, "flow"), self.text(RUN_LENGTH)),
            (_, 0) => "No job succeeded.".into(),
            (1, _) => format!("The job took {}.", self.text(MEAN_TIME)),
            _ => {
                format!("Jobs took {} on average, and 95% ended within {}.", self.text(MEAN_TIME), self.text(P95_TIME))
            }
        };
        let (finding, evidence) = results.finding_and_evidence();
        page.headline(format_args!("{}{answer}\n{finding}", self.headline_of_losses())).paragraph(evidence);
        if jobs.succeeded < jobs.submitted {
            let [failed, killed] = [jobs.failed, jobs.killed].map(thousands);
            let all = count(jobs.submitted, "job");
            page.warning(format_args!("Of {all}: {failed} failed, {killed} killed. Job times leave those out."));
        }
        let tiles: &[Figure] = match jobs.succeeded {
            0 => &[RUN_LENGTH, FLOWS, MEAN_FCT, P99_FLOW_SLOWDOWN, THROUGHPUT, CROSS_RACK],
            1 => &[
                SUCCEEDED,
                Figure { label: "Job time", ..MEAN_TIME },
                Figure { label: "Wait", ..MEAN_WAIT },
                CROSS_RACK,
            ],
            _ => &[SUCCEEDED, MEAN_TIME, MEDIAN_TIME, P95_TIME, LONGEST_TIME, RUN_LENGTH, CROSS_RACK],
        };
        let tiles = tiles.iter().chain(&[MISSED, COST]).filter(|&&figure| self.value(figure).is_some());
        page.figures(tiles.map(|&figure| (figure.label, self.cell(figure))));
    }

    fn add_locality(&self, page: &mut Page) {
        let placed: f64 = LOCALITY.iter().filter_map(|&figure| self.value(figure)).sum();
        let has_spark = self.summary.results.spark.is_some();
        if placed == 0.0 && has_spark {
            return;
        }
        page.section("Locality");
        if placed == 0.0 {
            page.paragraph("No map that succeeded had a place to be near: those drawn from a traffic model have none.");
            return;
        }
        let mut table = Table::new(["Where the input was", "Maps", "Share"]);
        for (place, figure) in ["On the map's own node", "In its rack", "In another rack"].into_iter().zip(LOCALITY) {
            table.row([place.into(), self.cell(figure), Cell::share(self.value(figure).unwrap_or_default() / placed)]);
        }
        page.table(&table).note(match has_spark {
            true => "Of Spark's tasks, those that read HDFS and fetch no shuffle count as maps here.",
            false => "A map with no input counts as in another rack.",
        });
    }

    fn add_totals(&self, page: &mut Page) {
        page.section("Totals");
        let figures = OF_JOBS.iter().filter(|_| !self.jobs.is_empty()).chain(&[FLOWS, THROUGHPUT, RUN_LENGTH]);
        let figures = figures.chain(self.value(OVERSUBSCRIPTION).map(|_| &OVERSUBSCRIPTION));
        let figures = figures.chain(OF_HOLDINGS.iter().filter(|&&figure| self.value(figure) > Some(0.0)));
        page.figures(figures.map(|&figure| (figure.label, self.cell(figure))));
        let scenario = without_folders(&self.scenario);
        let end = scenario.char_indices().nth(MOST_SCENARIO).map_or(scenario.len(), |(end, _)| end);
        let caption = if end < scenario.len() { "The start of scenario.toml" } else { "scenario.toml" };
        page.code(caption, &scenario[..end]);
        let digest = clipped(&self.summary.results.digest);
        page.note(format_args!("Digest {digest}. Point at a number to see its exact value, in seconds or bytes."));
    }
}
