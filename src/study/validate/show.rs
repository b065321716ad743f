//! A validation as a table, as JSON and as a plot.

use std::fmt::{self, Display, Formatter};

use serde_json::{Map, Value, json};

use super::curves::MEDIAN;
use super::{Agreement, Means, STATISTICS, Validation};
use crate::display::plot::{Axis, Chart, Unit, panels};
use crate::display::table::Column::{Left, Right};
use crate::display::table::TextTable;
use crate::traffic::model::KINDS;

const SIDES: [&str; 2] = ["captured", "replayed"];

impl Display for Validation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [captured, replayed] = self.runs;
        writeln!(f, "Runs: {captured} captured, {replayed} replayed. Time counts from the first {}.\n", self.zero())?;
        let correlation = |it: Agreement| it.correlation.map_or("-".into(), |value| format!("{value:.3}"));
        let rows = [
            ("", STATISTICS.map(String::from)),
            ("Correlation", self.agreements.map(correlation)),
            ("MAPE", self.agreements.map(|it| format!("{:.3}", it.mape))),
        ];
        let rows = rows.map(|(name, cells)| [name.to_owned()].into_iter().chain(cells));
        writeln!(f, "{}", TextTable::new([Left(12), Right(12)]).with_rows(rows))?;
        let mut means = TextTable::new([Left(12), Right(12)]);
        means.row(["Mean", SIDES[0], SIDES[1], "error", "standard error"]);
        means.row(means_row("duration", self.duration, Unit::Seconds));
        for (place, kind) in KINDS.iter().enumerate() {
            means.row(means_row(kind.name(), self.bytes[place], Unit::Bytes));
            means.row(means_row("  flows", self.flows[place], Unit::Number));
            means.row(means_row("  size", self.sizes[place], Unit::Bytes));
        }
        write!(f, "{means}")?;

        let (ramp, misses) = (self.ramp, self.misses());
        let verdict = if ramp.misses().is_empty() { "would pass, so the curves prove little" } else { "fails" };
        writeln!(f, "\nA steady ramp {verdict}: correlation {}, MAPE {:.3}.", correlation(ramp), ramp.mape)?;
        match misses.is_empty() {
            true => writeln!(f, "The replay matches."),
            false => writeln!(f, "The replay fails: {}.", misses.join("; ")),
        }
    }
}

fn means_row(name: &str, means: Means, unit: Unit) -> [String; 5] {
    let error = Some(means.error()).filter(|error| error.is_finite());
    let error = error.map_or("-".into(), |error| format!("{:+.1}%", error * 100.0));
    let chance = means.standard_error.filter(|_| means.captured > 0.0);
    let chance = chance.map_or("-".into(), |error| format!("{:.1}%", error / means.captured * 100.0));
    let [captured, replayed] = [means.captured, means.replayed].map(|mean| unit.format(mean));
    [name.to_owned(), captured, replayed, error, chance]
}

impl Validation {
    fn zero(&self) -> &'static str {
        if self.from_submission { "submission" } else { "flow" }
    }

    /// The figures and the verdict, as JSON.
    pub fn to_json(&self) -> String {
        let curves = STATISTICS.iter().zip(self.agreements).map(|(name, it)| (name.replace(' ', "_"), json!(it)));
        let by_kind = |means: [Means; 3]| -> Map<String, Value> {
            KINDS.iter().zip(means).map(|(kind, means)| (kind.name().to_owned(), json!(means))).collect()
        };
        let all = json!({
            "format": 1,
            "matches": self.misses().is_empty(),
            "misses": self.misses(),
            "runs": { "captured": self.runs[0], "replayed": self.runs[1] },
            "time_from": self.zero(),
            "curves": curves.collect::<Map<String, Value>>(),
            "duration_s": self.duration,
            "bytes": by_kind(self.bytes),
            "flows": by_kind(self.flows),
            "flow_bytes": by_kind(self.sizes),
            "ramp": { "matches": self.ramp.misses().is_empty(), "correlation": self.ramp.correlation, "mape": self.ramp.mape },
        });
        format!("{all:#}\n")
    }

    /// The curves at each statistic, and the bytes of each kind, as SVG.
    pub fn plot(&self) -> String {
        let points = |curve: &[f64]| (0..).map(f64::from).zip(curve.to_vec());
        let curves = STATISTICS.iter().enumerate().map(|(place, name)| {
            let title = format!("The {name} of the runs (MAPE {:.3})", self.agreements[place].mape);
            let time = Axis::linear(format!("Time from the first {}", self.zero()), Unit::Seconds);
            let chart = Chart::new(title, time, Axis::linear("Traffic sent", Unit::Share)).size(440, 300);
            let sides = SIDES.iter().zip(&self.sides);
            let chart = sides.fold(chart, |chart, (name, side)| chart.line(*name, points(&side.curves[place])));
            if place == MEDIAN { chart.guide("steady ramp", points(&self.sides[0].ramp())) } else { chart }
        });
        let kinds = Axis::categories("", KINDS.map(|kind| kind.name()));
        let bytes = Chart::new("Mean bytes of a run", kinds, Axis::linear("", Unit::Bytes)).size(440, 300);
        let bytes = bytes.bars(SIDES[0], points(&self.bytes.map(|means| means.captured)));
        let bytes = bytes.bars(SIDES[1], points(&self.bytes.map(|means| means.replayed)));
        panels(&curves.chain([bytes]).collect::<Vec<_>>(), 3)
    }
}
