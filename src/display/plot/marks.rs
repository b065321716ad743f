//! Draws the data, thinned to what the picture can show.

use std::collections::HashSet;
use std::ops::Range;

use plotters::element::DashedPathElement;
use plotters::prelude::*;

use super::canvas::{Drawn, Frame, PIXEL, Place, Point};
use super::{Axis, Chart, Heat, Mark, Series};

/// The most rows or columns of a heat map that are drawn apart.
const MAX_CELLS: usize = 128;
/// The shades of a heat map. With few, neighbours often have the same and are drawn as one.
const SHADES: f64 = 32.0;

fn extent(axis: &Axis, values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    let shown = values.filter(|&value| axis.can_show(value)).map(|value| (value, value));
    shown.reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

/// What the axes must take in. An interval's lower end may lie far down a logarithmic axis, and is drawn at the edge.
fn covered(series: &Series) -> impl Iterator<Item = Point> {
    series.points.iter().copied().chain(series.intervals.iter().map(|&[_, upper]| upper))
}

pub(super) fn x_extent(chart: &Chart) -> Option<(f64, f64)> {
    let half_bar = bar_pitch(chart) / 2.0;
    let edges = chart.series.iter().flat_map(|series| {
        let reach = if series.mark == Mark::Bars { half_bar } else { 0.0 };
        covered(series).flat_map(move |(x, _)| [x - reach, x + reach])
    });
    extent(&chart.x, edges.chain(chart.heat.iter().flat_map(|heat| [0.0, columns(heat) as f64])))
}

pub(super) fn y_extent(chart: &Chart) -> Option<(f64, f64)> {
    let heights = chart.series.iter().flat_map(covered).map(|(_, y)| y);
    extent(&chart.y, heights.chain([0.0]).chain(chart.heat.iter().map(|heat| heat.rows.len() as f64)))
}

/// The least distance between the places of bars.
fn bar_pitch(chart: &Chart) -> f64 {
    let bars = chart.series.iter().filter(|series| series.mark == Mark::Bars);
    let mut places: Vec<f64> = bars.flat_map(|series| series.points.iter().map(|&(x, _)| x)).collect();
    places.sort_by(f64::total_cmp);
    places.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).reduce(f64::min).unwrap_or(1.0)
}

pub(super) fn draw(chart: &Chart, colours: &[RGBColor], frame: &Frame) -> Drawn {
    chart.heat.iter().try_for_each(|heat| heat_map(heat, frame))?;
    let coloured = || chart.series.iter().zip(colours);
    let having = |mark| coloured().filter(move |(series, _)| series.mark == mark);
    let floor = (frame.place)((frame.low.0, 0.0)).1;
    // Each area reaches down to the axis, and the lower ones are painted over it.
    for (series, colour) in having(Mark::Area).rev() {
        let mut outline = thin(&path(chart, series, frame));
        if let (Some(&(first, _)), Some(&(last, _))) = (outline.first(), outline.last()) {
            outline.extend([(last, floor), (first, floor)]);
            frame.canvas.draw(&Polygon::new(outline, colour.filled()))?;
        }
    }
    let pitch = bar_pitch(chart);
    let width = 0.8 * pitch / having(Mark::Bars).count() as f64;
    for (index, (series, colour)) in having(Mark::Bars).enumerate() {
        let offset = index as f64 * width - 0.4 * pitch;
        let mut seen = HashSet::new();
        for (x, y) in shown(chart, series) {
            let ((left, top), (right, _)) = ((frame.place)((x + offset, y)), (frame.place)((x + offset + width, y)));
            if seen.insert((left / PIXEL, top / PIXEL)) {
                frame.canvas.draw(&Rectangle::new([(left, top), (right.max(left + 2), floor)], colour.filled()))?;
            }
        }
        whiskers(series, offset + width / 2.0, &BLACK, frame)?;
    }
    for (series, colour) in coloured().filter(|(series, _)| series.mark != Mark::Bars) {
        if series.mark == Mark::Line && series.intervals.len() > 1 {
            let ends = || series.intervals.iter();
            let outline = ends().map(|ends| ends[0]).chain(ends().rev().map(|ends| ends[1]));
            frame.canvas.draw(&Polygon::new(Vec::from_iter(outline.map(frame.place)), colour.mix(0.16).filled()))?;
        } else {
            whiskers(series, 0.0, colour, frame)?;
        }
    }
    for (series, colour) in having(Mark::Spans) {
        let is_shown = |ends: &&[Point]| ends.iter().all(|&(x, y)| chart.x.can_show(x) && chart.y.can_show(y));
        for ends in series.points.chunks(2).filter(is_shown).filter(|ends| ends[1].0 > ends[0].0) {
            let (left, top) = (frame.place)((ends[0].0, ends[0].1 + 0.35));
            let (right, bottom) = (frame.place)((ends[1].0, ends[1].1 - 0.35));
            frame.canvas.draw(&Rectangle::new([(left, top), (right.max(left + PIXEL), bottom)], colour.filled()))?;
        }
    }
    let is_path = |series: &Series| !matches!(series.mark, Mark::Area | Mark::Bars | Mark::Spans);
    for (series, colour) in coloured().filter(|(series, _)| is_path(series)) {
        let path = path(chart, series, frame);
        if series.mark == Mark::Points || path.len() == 1 {
            let mut seen = HashSet::new();
            for &dot in path.iter().filter(|(x, y)| seen.insert((x / (3 * PIXEL), y / (3 * PIXEL)))) {
                frame.canvas.draw(&Circle::new(dot, 3 * PIXEL, colour.mix(0.75).filled()))?;
            }
        } else if !path.is_empty() {
            let thickness = if series.mark == Mark::Guide { PIXEL } else { PIXEL * 7 / 4 };
            frame.canvas.draw(&PathElement::new(thin(&path), colour.stroke_width(thickness as u32)))?;
        }
    }
    for (series, colour) in having(Mark::Moments) {
        for &(x, _) in series.points.iter().filter(|&&(x, _)| chart.x.can_show(x)) {
            let ends = [frame.low.1, frame.high.1].map(|y| (frame.place)((x, y)));
            let style = colour.stroke_width(PIXEL as u32 * 3 / 2);
            frame.canvas.draw(&DashedPathElement::new(ends, 9 * PIXEL, 5 * PIXEL, style))?;
        }
    }
    Ok(())
}

fn whiskers(series: &Series, offset: f64, colour: &RGBColor, frame: &Frame) -> Drawn {
    series.intervals.iter().try_for_each(|ends| {
        let [(x, low), (_, high)] = ends.map(|(x, y)| (frame.place)((x + offset, y)));
        let cap = |y| [(x - 3 * PIXEL, y), (x + 3 * PIXEL, y), (x, y)];
        let corners = Vec::from_iter(cap(low).into_iter().chain(cap(high).into_iter().rev()));
        frame.canvas.draw(&PathElement::new(corners, colour.stroke_width(PIXEL as u32)))
    })
}

fn shown(chart: &Chart, series: &Series) -> impl Iterator<Item = Point> {
    // Zeros have no place on a logarithmic axis, but a distribution counts them and an area rests on them.
    let has_place = move |&(x, y): &Point| {
        (chart.x.can_show(x) || series.mark == Mark::Cdf) && (chart.y.can_show(y) || series.mark == Mark::Area)
    };
    series.points.iter().copied().filter(has_place)
}

/// The corners of a series on the canvas.
fn path(chart: &Chart, series: &Series, frame: &Frame) -> Vec<Place> {
    let mut corners: Vec<Place> = Vec::with_capacity(series.points.len());
    for (x, y) in shown(chart, series).map(frame.place) {
        match (series.mark, corners.last()) {
            (Mark::Steps | Mark::Cdf, Some(&(_, level))) => corners.push((x, level)),
            (Mark::Cdf, None) => corners.push((x, (frame.place)(frame.low).1)),
            _ => {}
        }
        corners.push((x, y));
    }
    corners
}

/// Keeps the first, highest, lowest and last corner in each column of pixels, which draw the same picture as all do.
fn thin(path: &[Place]) -> Vec<Place> {
    let mut kept = Vec::new();
    for column in path.chunk_by(|a, b| a.0 / PIXEL == b.0 / PIXEL) {
        let height = |&index: &usize| column[index].1;
        let extremes = [(0..column.len()).min_by_key(height), (0..column.len()).max_by_key(height)];
        let mut indices = [0, extremes[0].unwrap_or(0), extremes[1].unwrap_or(0), column.len() - 1];
        indices.sort_unstable();
        kept.extend(indices.map(|index| column[index]));
    }
    kept.dedup();
    kept
}

fn columns(heat: &Heat) -> usize {
    heat.rows.iter().map(Vec::len).max().unwrap_or(0)
}

/// The values that the lightest and the darkest shade stand for.
fn heat_range(heat: &Heat) -> (f64, f64) {
    let values = heat.rows.iter().flatten().filter(|value| value.is_finite());
    let (low, high) = values.fold((0.0_f64, heat.top), |(low, high), &value| (low.min(value), high.max(value)));
    (low, if high > low { high } else { low + 1.0 })
}

fn shade(depth: f64) -> RGBColor {
    let blues =
        DerivedColorMap::new(&[RGBColor(0xf1, 0xf6, 0xfb), RGBColor(0x56, 0xa4, 0xd9), RGBColor(0x08, 0x30, 0x6b)]);
    blues.get_color(depth.clamp(0.0, 1.0))
}

/// Five shades and what they stand for.
pub(super) fn heat_key(heat: &Heat) -> [(String, RGBColor); 5] {
    let (low, high) = heat_range(heat);
    [0.0, 0.25, 0.5, 0.75, 1.0].map(|depth| (heat.unit.format(low + (high - low) * depth), shade(depth)))
}

fn heat_map(heat: &Heat, frame: &Frame) -> Drawn {
    let (low, high) = heat_range(heat);
    let (columns, rows) = (columns(heat), heat.rows.len());
    let (first, last) = ((frame.place)(frame.low), (frame.place)(frame.high));
    let along =
        |from: i32, to: i32, index: usize, of: usize| from + ((to - from) as f64 * index as f64 / of as f64) as i32;
    let corner = |column, row| (along(first.0, last.0, column, columns), along(first.1, last.1, row, rows));
    let bands = |count: usize| {
        let size = count.div_ceil(MAX_CELLS).max(1);
        (0..count).step_by(size).map(move |start| start..(start + size).min(count))
    };
    for band in bands(rows) {
        let level_of = |strip: Range<usize>| {
            let cells = heat.rows[band.clone()].iter().flat_map(|row| row.iter().skip(strip.start).take(strip.len()));
            let values: Vec<f64> = cells.copied().filter(|value| value.is_finite()).collect();
            (crate::stats::mean(&values).map(|mean| ((mean - low) / (high - low) * SHADES).round()), strip)
        };
        let strips: Vec<_> = bands(columns).map(level_of).collect();
        for run in strips.chunk_by(|a, b| a.0 == b.0) {
            let ((Some(level), first), (_, last)) = (&run[0], &run[run.len() - 1]) else { continue };
            // Cells overlap a little, or smoothing would show the page between them.
            let (right, top) = corner(last.end, band.end);
            let cell = [corner(first.start, band.start), (right + PIXEL, top - PIXEL)];
            frame.canvas.draw(&Rectangle::new(cell, shade(level / SHADES).filled()))?;
        }
    }
    Ok(())
}
