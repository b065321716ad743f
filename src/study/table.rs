//! `runs.csv`, which every kind of study writes, and the cells that its other tables share.

use super::{Metric, Outcome};
use crate::io::cell::{OrEmpty, Text};

/// A user's text as a cell. A negative number is no formula.
pub(crate) fn text_cell(text: &str) -> String {
    if text.parse::<f64>().is_ok_and(f64::is_finite) { text.to_owned() } else { Text(text).to_string() }
}

pub(crate) fn number_cell(number: Option<f64>) -> String {
    OrEmpty(number).to_string()
}

pub(crate) fn to_csv(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [header].into_iter().chain(rows) {
        writer.write_record(row).expect("every row is as long as the header");
    }
    String::from_utf8(writer.into_inner().expect("memory takes any text")).expect("the cells are text")
}

/// A row for each run, from its values of `keys`, its seed and its outcome. The `asked` metrics get columns too.
pub(crate) fn runs_csv<'a>(
    keys: &[String],
    asked: impl IntoIterator<Item = &'a Metric>,
    runs: impl IntoIterator<Item = (&'a [String], u64, &'a Outcome)>,
) -> String {
    let mut header: Vec<_> = keys.iter().map(|key| text_cell(key)).collect();
    header.extend(["seed", "digest", "status", "error"].map(String::from));
    let metrics = Metric::columns(asked);
    header.extend(metrics.iter().map(|metric| metric.column()));
    let row = |(values, seed, outcome): (&[String], u64, &Outcome)| {
        let mut row: Vec<_> = values.iter().map(|value| text_cell(value)).collect();
        row.extend(match outcome {
            Ok(summary) => [seed.to_string(), summary.results.digest.clone(), "succeeded".into(), String::new()],
            Err(error) => [seed.to_string(), String::new(), "failed".into(), text_cell(error)],
        });
        let results = outcome.as_ref().ok().map(|summary| &summary.results);
        row.extend(metrics.iter().map(|metric| number_cell(results.and_then(|results| metric.of(results)))));
        row
    };
    to_csv(header, runs.into_iter().map(row))
}
