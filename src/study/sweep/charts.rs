//! A sweep's plots: how much each setting matters, and the metric against each.

use super::effects::numbers;
use super::findings::{Effect, Estimate, Findings};
use crate::display::plot::{Axis, Chart, Unit};
use crate::display::words::capitalised;
use crate::stats::mean;

/// About how many characters fit under a chart.
const NAME_ROOM: usize = 68;
const MOST_SETTINGS: usize = 11;
/// The most levels of a second setting that get a line each.
const MOST_LINES: usize = 6;
/// Values that span this ratio get a logarithmic axis, if most of them are small.
const WIDE: f64 = 16.0;

pub(super) fn all(findings: &Findings) -> Vec<Chart> {
    let mut effects = findings.effects(&findings.metric);
    effects.truncate(MOST_SETTINGS);
    if effects.is_empty() {
        return vec![by_seed(findings)];
    }
    let each = effects.iter().map(|effect| {
        let fits = |other: &&Effect| other.key != effect.key && other.factor.levels.len() <= MOST_LINES;
        against(findings, effect, effects.iter().find(fits).filter(|_| !findings.plan.is_sampled))
    });
    (effects.len() > 1).then(|| importance(findings, &effects)).into_iter().chain(each).collect()
}

fn metric_axis(findings: &Findings) -> Axis {
    Axis::linear(capitalised(&findings.metric.label), findings.metric.unit)
}

fn by_seed(findings: &Findings) -> Chart {
    let runs = |counted: bool| {
        let runs = findings.ended().filter(|&(point, ..)| findings.counts(&findings.metric, point) == counted);
        runs.filter_map(|(_, seed, it)| Some((seed as f64, findings.metric.of(&it.as_ref().ok()?.results)?))).collect()
    };
    let (counted, last): (Vec<_>, _) = (runs(true), runs(false));
    let chart = Chart::new("Each run", Axis::linear("Seed", Unit::Number), metric_axis(findings));
    with_flawed(chart.points(if last.is_empty() { "" } else { "runs" }, counted), last)
}

fn with_flawed(chart: Chart, dots: Vec<(f64, f64)>) -> Chart {
    if dots.is_empty() { chart } else { chart.points("ranks last for a flaw", dots).muted() }
}

/// The end of a long name, since Hadoop's all start alike.
fn ending(name: &str, room: usize) -> String {
    match name.chars().count() {
        length if length > room => "\u{2026}".chars().chain(name.chars().skip(length + 1 - room)).collect(),
        _ => name.to_owned(),
    }
}

fn importance(findings: &Findings, effects: &[Effect]) -> Chart {
    let settings = Axis::categories("", effects.iter().map(|effect| ending(effect.key, NAME_ROOM / effects.len())));
    let bars = effects.iter().enumerate().map(|(index, effect)| (index as f64, effect.share));
    let title = format!("What explains the {}", findings.metric.label);
    Chart::new(title, settings, Axis::linear("Share of the variance", Unit::Share).range(0.0, 1.0)).bars("", bars)
}

/// The metric against one setting: the points of a sample with their trend, or the means of a grid for each level of
/// a `second` setting.
fn against(findings: &Findings, effect: &Effect, second: Option<&Effect>) -> Chart {
    let factor = effect.factor;
    let free = findings.points().filter_map(|point| Some((point, factor.of_point[point]?)));
    let free: Vec<_> = free
        .filter_map(|(point, level)| Some((point, level, findings.estimate(&findings.metric, point)?.mean)))
        .collect();
    let numeric = numbers(free.iter().map(|&(point, ..)| &findings.plan.points[point].values[factor.column]));
    let (places, axis) = match &numeric {
        Some((numbers, unit)) => {
            let label = if unit.is_empty() { effect.key.to_owned() } else { format!("{} ({unit})", effect.key) };
            let (low, high) = numbers.iter().fold((f64::MAX, f64::MIN), |(low, high), &it| (low.min(it), high.max(it)));
            let crowded = numbers.iter().filter(|&&number| number < low + (high - low) / 3.0).count();
            let is_wide = low > 0.0 && high / low >= WIDE && 2 * crowded > numbers.len();
            (numbers.clone(), if is_wide { Axis::log(label, Unit::Number) } else { Axis::linear(label, Unit::Number) })
        }
        None => {
            (free.iter().map(|&(_, level, _)| level as f64).collect(), Axis::categories(effect.key, &factor.levels))
        }
    };
    let counts = |point| findings.counts(&findings.metric, point);
    let flawed = free.iter().zip(&places).filter(|((point, ..), _)| !counts(*point));
    let flawed = flawed.map(|(&(.., figure), &place)| (place, figure)).collect();
    // Each level's place and mean, with the interval of that mean over the seeds.
    let means = |keep: &dyn Fn(usize) -> bool| -> Vec<(f64, Estimate)> {
        let mut levels = vec![(Vec::new(), Vec::new(), Vec::new()); factor.levels.len()];
        for (&(point, level, figure), &place) in
            free.iter().zip(&places).filter(|((point, ..), _)| counts(*point) && keep(*point))
        {
            levels[level].0.push(place);
            levels[level].1.push(figure);
            levels[level].2.push(point);
        }
        let estimate = |(places, figures, points): &(Vec<f64>, Vec<f64>, Vec<usize>)| {
            let of_seed = |seed| {
                let figures = points.iter().map(|&point| findings.figure(&findings.metric, point, seed));
                mean(&figures.collect::<Option<Vec<_>>>()?)
            };
            let margin = Estimate::of((0..findings.plan.seeds.len()).filter_map(of_seed)).and_then(|it| it.margin);
            Some((mean(places)?, Estimate { mean: mean(figures)?, margin }))
        };
        levels.iter().filter_map(estimate).collect()
    };
    let title = match second {
        Some(second) => format!("By {} and {}", effect.key, second.key),
        None => format!("By {}", effect.key),
    };
    // A metric with a selector has a long label, which runs up the side.
    let height = (110 + 7 * findings.metric.label.chars().count() as u32).clamp(340, 560);
    let mut chart = Chart::new(title, axis, metric_axis(findings)).size(560, height);
    let draw = |chart: Chart, name: &str, means: Vec<(f64, Estimate)>| {
        let points = means.iter().map(|&(place, it)| (place, it.mean));
        let ends = |&(place, it): &(f64, Estimate)| it.margin.map(|by| [-by, by].map(|by| (place, it.mean + by)));
        let chart = if numeric.is_some() { chart.line(name, points) } else { chart.bars(name, points) };
        chart.intervals(means.iter().filter_map(ends))
    };
    let Some(second) = second else {
        let runs =
            free.iter().zip(&places).filter(|((point, ..), _)| counts(*point)).flat_map(|(&(point, ..), &place)| {
                (0..findings.plan.seeds.len())
                    .filter_map(move |seed| Some((place, findings.figure(&findings.metric, point, seed)?)))
            });
        return with_flawed(draw(chart, "mean", means(&|_| true)).points("runs", runs), flawed);
    };
    let levels = second.factor.levels.iter().enumerate().map(|(level, name)| (Some(level), name.as_str()));
    for (level, name) in levels.chain([(None, "set by the case")]) {
        let means = means(&|point| second.factor.of_point[point] == level);
        if !means.is_empty() {
            chart = draw(chart, name, means);
        }
    }
    with_flawed(chart, flawed)
}
