//! A sweep's CSV files. They hold nothing of where or when a run was done.

use super::findings::{Estimate, Findings};
use crate::study::Metric;
use crate::study::runner::Store;
use crate::study::table::{number_cell, runs_csv, text_cell, to_csv};

pub(super) fn interval_columns(name: &str) -> [String; 3] {
    [name.to_owned(), format!("{name}_ci_low"), format!("{name}_ci_high")]
}

pub(super) fn interval_cells(estimate: Option<Estimate>) -> [String; 3] {
    let end = |sign: f64| estimate.and_then(|it| Some(it.mean + sign * it.margin?));
    [estimate.map(|it| it.mean), end(-1.0), end(1.0)].map(number_cell)
}

pub(super) fn runs(findings: &Findings) -> String {
    if !findings.plan.is_recorded {
        return runs_csv(findings.keys(), [&findings.metric], findings.outcomes());
    }
    let keys = [findings.keys(), &["folder".into()]].concat();
    let mut rows = Vec::new();
    for (point, outcomes) in findings.plan.points.iter().zip(&findings.outcomes) {
        for ((&key, &seed), outcome) in point.runs.iter().zip(&findings.plan.seeds).zip(outcomes) {
            let Some(outcome) = outcome else { continue };
            let folder = if outcome.is_ok() { Store::recorded_in(key) } else { String::new() };
            rows.push(([&point.values[..], &[folder]].concat(), seed, outcome));
        }
    }
    runs_csv(&keys, [&findings.metric], rows.iter().map(|(values, seed, outcome)| (&values[..], *seed, *outcome)))
}

pub(super) fn points(findings: &Findings) -> String {
    let mut header: Vec<_> = findings.plan.keys.iter().map(|key| text_cell(key)).collect();
    header.extend(["runs", "runs_failed"].map(String::from));
    let metrics = Metric::columns([&findings.metric]);
    header.extend(metrics.iter().flat_map(|metric| interval_columns(&metric.column())));
    header.extend(interval_columns("difference_from_best"));
    header.extend(["rank", "jobs_lost", "flaw"].map(String::from));
    let (best, ranks) = (findings.contenders().first().copied(), findings.ranks());
    let row = |point: usize| {
        let mut row: Vec<_> = findings.plan.points[point].values.iter().map(|value| text_cell(value)).collect();
        let ended = || findings.outcomes[point].iter().flatten();
        row.extend([ended().count(), ended().filter(|it| it.is_err()).count()].map(|count| count.to_string()));
        row.extend(metrics.iter().flat_map(|&metric| interval_cells(findings.estimate(metric, point))));
        row.extend(interval_cells(best.and_then(|(best, _)| findings.difference(point, best))));
        let (rank, flaws) = (ranks[point].map(|rank| rank.to_string()), &findings.flaws[point]);
        row.extend([rank.unwrap_or_default(), flaws.lost_jobs.to_string(), flaws.in_words().unwrap_or_default()]);
        row
    };
    to_csv(header, findings.points().map(row))
}

pub(super) fn effects(findings: &Findings) -> String {
    let mut header = Vec::from(["metric", "setting", "variance_share", "best_value", "worst_value"].map(String::from));
    header.extend(interval_columns("swing"));
    let others = Metric::ALL.iter().filter(|&metric| *metric != findings.metric);
    let rows = [&findings.metric].into_iter().chain(others).flat_map(|metric| {
        findings.effects(metric).into_iter().map(|effect| {
            let level = |level: usize| text_cell(&effect.factor.levels[level]);
            let row = [
                metric.column(),
                text_cell(effect.key),
                effect.share.to_string(),
                level(effect.best),
                level(effect.worst),
            ];
            row.into_iter().chain(interval_cells(Some(effect.swing))).collect()
        })
    });
    to_csv(header, rows)
}
