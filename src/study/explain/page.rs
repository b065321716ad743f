//! The page of an explanation.

use std::path::Path;

use super::answer::{Explanation, MOST_MEMORY_ROWS, NO_ADVICE};
use crate::display::numbers::binary_bytes;
use crate::display::page::{Cell, Page, Table};
use crate::display::plot::Unit;
use crate::display::words::{capitalised, count};

impl Explanation {
    pub(in crate::study) fn page(&self) -> Page {
        let name = Path::new(&self.source).file_name().unwrap_or_default().display();
        let mut page =
            Page::new(format_args!("{name} \u{b7} seed {} \u{b7} {}", self.seed, count(self.runs as u64, "run")));
        page.headline(self.headline().join("\n")).paragraph(self.evidence());
        match self.advice.iter().find(|it| it.saves_jobs).or(self.advice.first()) {
            Some(best) if best.saves_jobs => {
                page.paragraph(format_args!("What makes the jobs succeed, in simulation: {}.", best.what))
            }
            Some(best) => page.paragraph(format_args!(
                "What helps most, in simulation: {} ({:.0}% less time).",
                best.what,
                100.0 * best.gain
            )),
            None => page.paragraph(NO_ADVICE),
        };
        self.cautions.iter().for_each(|caution| _ = page.warning(caution));

        let mut table = Table::new(["Cause", "Share", "For each job"]);
        for (place, it, each) in self.shown_causes() {
            let cells = [capitalised(it.cause).into(), Cell::share(it.share), Cell::number(each, Unit::Seconds)];
            table.row(cells.map(|cell| if place == 0 { cell.strong() } else { cell }));
        }
        page.section("Where the time went").table(&table).note("Each job's time is split along its critical path.");
        self.add_remedies(&mut page);
        self.add_memory(&mut page);
        page
    }

    fn add_remedies(&self, page: &mut Page) {
        for (title, remedies) in [("What helps", &self.advice), ("No sure gain", &self.no_help)] {
            if remedies.is_empty() {
                continue;
            }
            let mut table = Table::new(["Remedy", "Gain", "Takes"]);
            for it in remedies {
                table.row([it.what.as_str().into(), Cell::exact(it.gain_in_words(), it.gain), it.effort.name().into()]);
            }
            page.section(title).table(&table);
            if remedies == &self.advice {
                page.note(
                    "A gain is the fall in mean job time from that remedy alone, so gains do not add up. \u{b1} gives \
                     its 95% confidence interval over seeds, in points.",
                );
                let flags = remedies.iter().map(|it| format!("# {}\n{}\n", it.what, it.flags().join(" \\\n")));
                page.code("Their flags, for run or explain", Vec::from_iter(flags).join("\n"));
                for it in remedies {
                    it.cautions.iter().for_each(|caution| _ = page.note(format_args!("{}: {caution}", it.what)));
                }
            }
        }
    }

    fn add_memory(&self, page: &mut Page) {
        if self.memory.is_empty() {
            return;
        }
        let is_one_job = self.jobs == 1;
        let mut table = Table::new(["Tasks", "Asked for", "Mean use", "Peak use"]);
        for it in self.memory.iter().take(MOST_MEMORY_ROWS) {
            let tasks = if is_one_job { it.tasks_in_words() } else { format!("{} of {}", it.tasks_in_words(), it.job) };
            let sizes = [it.asked_bytes, it.mean_used_bytes, it.peak_used_bytes];
            table.row([tasks.into()].into_iter().chain(sizes.map(|bytes| Cell::exact(binary_bytes(bytes), bytes))));
        }
        page.section("Memory").table(&table).note(
            "Of each real task. MapReduce's is its container, or under MRv1 its heap, against its physical memory when it \
             last reported. Spark's is its share of execution memory, against its peak there or what it spilled.",
        );
    }
}
