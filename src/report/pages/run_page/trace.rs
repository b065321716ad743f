//! The section on the flows and ports that were traced over time.

use std::path::Path;

use indexmap::IndexMap;

use crate::Result;
use crate::display::page::Page;
use crate::display::plot::{Axis, Chart, Unit};
use crate::results::{self, TRACE, TraceRow};

/// More lines than this cannot be told apart.
const MOST_LINES: usize = 8;
/// A line is thinned to between so many points and half as many.
const MOST_POINTS: usize = 4096;

/// A line that takes bounded memory, and keeps its peaks and troughs.
#[derive(Debug, Default)]
struct Line {
    points: Vec<(f64, f64)>,
}

impl Line {
    fn push(&mut self, point: (f64, f64)) {
        self.points.push(point);
        if self.points.len() == MOST_POINTS {
            let (start, span) = (self.points[0].0, (point.0 - self.points[0].0) / (MOST_POINTS / 4) as f64);
            let bin = |point: &(f64, f64)| ((point.0 - start) / span) as usize;
            let extremes = |points: &[(f64, f64)]| {
                let by_value = |a: &(f64, f64), b: &(f64, f64)| a.1.total_cmp(&b.1);
                let mut ends = [points.iter().copied().min_by(by_value), points.iter().copied().max_by(by_value)];
                ends.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
                ends.into_iter().flatten().take(points.len())
            };
            self.points =
                self.points.chunk_by(|a, b| bin(a) == bin(b)).flat_map(extremes).take(MOST_POINTS - 1).collect();
        }
    }
}

/// The first few connections and ports of a trace.
#[derive(Debug, Default)]
pub(in crate::report::pages) struct Trace {
    /// The window and the round trip.
    connections: IndexMap<String, [Line; 2]>,
    ports: IndexMap<String, [Line; 1]>,
    has_more: bool,
}

impl Trace {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut trace = Self::default();
        if TRACE.is_in(folder) {
            results::for_each(folder, |row: TraceRow<f64>| {
                let ends = format!("{} to {}", row.from.0, row.to.0);
                let name = match (row.flow, row.connection) {
                    (Some(flow), _) => format!("flow {flow}"),
                    (None, Some(connection)) => format!("{ends}, {connection}"),
                    (None, None) => ends,
                };
                trace.has_more |= match (row.queue_packets, row.window_bytes.zip(row.rtt_s)) {
                    (Some(packets), _) => !extend(&mut trace.ports, name, row.time_s, [packets.into()]),
                    (_, Some((window, rtt))) => !extend(&mut trace.connections, name, row.time_s, [window as f64, rtt]),
                    _ => false,
                };
                Ok(())
            })?;
        }
        Ok(trace)
    }

    pub(super) fn add_to(&self, page: &mut Page) {
        if self.connections.is_empty() && self.ports.is_empty() {
            return;
        }
        page.section("Traced over time");
        draw(page, &self.connections, [("Congestion window", Unit::Bytes), ("Smoothed round trip", Unit::Seconds)]);
        draw(page, &self.ports, [("Packets waiting", Unit::Number)]);
        if self.has_more {
            page.note(format_args!("A chart has only the first {MOST_LINES} lines. {} has them all.", TRACE.name));
        }
    }
}

/// Says whether there was room for the line.
fn extend<const N: usize>(all: &mut IndexMap<String, [Line; N]>, name: String, time: f64, values: [f64; N]) -> bool {
    let has_room = all.len() < MOST_LINES || all.contains_key(&name);
    if has_room {
        let lines = all.entry(name).or_insert_with(|| std::array::from_fn(|_| Line::default()));
        lines.iter_mut().zip(values).for_each(|(line, value)| line.push((time, value)));
    }
    has_room
}

fn draw<const N: usize>(page: &mut Page, all: &IndexMap<String, [Line; N]>, charts: [(&str, Unit); N]) {
    for (place, (title, unit)) in charts.into_iter().enumerate().filter(|_| !all.is_empty()) {
        let chart = Chart::new(title, Axis::linear("Time", Unit::Seconds), Axis::linear("", unit));
        page.chart(
            &all.iter().fold(chart, |chart, (name, lines)| chart.line(name, lines[place].points.iter().copied())),
        );
    }
}
