//! Lays out panels: titles, legends and axes.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{Canvas, Drawn, Frame, PIXEL};
use super::marks;
use super::scale::Scale;
use super::{Axis, Chart, Mark, Series};
use crate::io::paths::without_folders;

/// The mean width of a letter of the labels, in pixels.
const LETTER: i32 = 7;
const LEGEND_ROW: i32 = 17;

const INK: RGBColor = RGBColor(0x22, 0x28, 0x30);
const GREY: RGBColor = RGBColor(0x80, 0x88, 0x92);
const MUTED: RGBColor = RGBColor(0xc3, 0xca, 0xd2);
const ALARM: RGBColor = RGBColor(0xc0, 0x10, 0x20);
const GRID: RGBColor = RGBColor(0xe6, 0xe9, 0xed);
/// Okabe and Ito's colours, which people with colour blindness can tell apart, with wine for their yellow.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x88, 0x22, 0x55),
    RGBColor(0x33, 0x33, 0x33),
];

/// Several charts in one picture, in rows of `columns`. Each gets the room of the largest.
pub fn panels(charts: &[Chart], columns: usize) -> String {
    let columns = columns.clamp(1, charts.len().max(1));
    let rows = charts.len().div_ceil(columns).max(1);
    let cell = charts.iter().fold((1, 1), |(width, height), chart| (chart.size.0.max(width), chart.size.1.max(height)));
    let (width, height) = (cell.0 * columns as u32, cell.1 * rows as u32);
    let units = (width * PIXEL as u32, height * PIXEL as u32);
    let mut svg = String::new();
    {
        let canvas = SVGBackend::with_string(&mut svg, units).into_drawing_area();
        let cells = canvas.split_evenly((rows, columns));
        let drawn = canvas.fill(&WHITE).and_then(|()| charts.iter().zip(&cells).try_for_each(panel));
        drawn.and_then(|()| canvas.present()).expect("writing to a string cannot fail");
    }
    let size = |(width, height)| format!(r#"width="{width}" height="{height}""#);
    svg.replacen(&size(units), &size((width, height)), 1)
}

fn panel((chart, canvas): (&Chart, &Canvas)) -> Drawn {
    let (width, height) = canvas.dim_in_pixel();
    let (width, height) = (width as i32 / PIXEL, height as i32 / PIXEL);
    let title = font(14).style(FontStyle::Bold).color(&INK);
    let (first, second) = two_lines(&chart.title, (width - 24) * 3 / 4);
    write(canvas, &first, (14, 18), &title)?;
    second.iter().try_for_each(|second| write(canvas, second, (14, 18 + LEGEND_ROW), &title))?;

    let (mut palette, mut alarm) = (COLOURS.into_iter().cycle(), Some(ALARM));
    let mut colour = |series: &Series| match series.mark {
        Mark::Guide => GREY,
        Mark::Moments => alarm.take().unwrap_or(GREY),
        _ if series.is_muted => MUTED,
        _ => palette.next().unwrap_or(INK),
    };
    let colours: Vec<RGBColor> = chart.series.iter().map(&mut colour).collect();
    let top = legend(chart, &colours, canvas, (width, if second.is_some() { LEGEND_ROW } else { 0 }))?;

    let room = |axis: &Axis| if axis.label.is_empty() { 0 } else { 20 };
    let bottom = 24 + room(&chart.x);
    let mut y =
        Scale::new(&chart.y, marks::y_extent(chart), ((height - top - bottom) / 38) as usize, chart.heat.is_none());
    y.ticks.iter_mut().for_each(|(_, label)| *label = fit(label, width / 4));
    let letters = y.ticks.iter().map(|(_, label)| label.chars().count() as i32).max().unwrap_or(0);
    let left = 12 + letters.max(3) * LETTER + room(&chart.y);
    let mut x = Scale::new(&chart.x, marks::x_extent(chart), ((width - left) / 70) as usize, false);
    let each = (width - left - 34) / x.ticks.len().max(1) as i32;
    if matches!(chart.x.spacing, super::axis::Spacing::Categories(_)) {
        x.ticks.iter_mut().for_each(|(_, label)| *label = fit(label, each));
    }

    let mut axes = ChartBuilder::on(canvas)
        .margin(8 * PIXEL)
        .margin_top(top * PIXEL)
        .margin_right(26 * PIXEL)
        .x_label_area_size(bottom * PIXEL)
        .y_label_area_size(left * PIXEL)
        .build_cartesian_2d(x.clone(), y.clone())?;
    axes.configure_mesh()
        .bold_line_style(GRID.stroke_width(PIXEL as u32))
        .axis_style(GREY.stroke_width(PIXEL as u32))
        .set_all_tick_mark_size(4 * PIXEL)
        .label_style(font(11).color(&INK))
        .axis_desc_style(font(12).color(&INK))
        .x_desc(fit(&chart.x.label, width - left))
        .y_desc(fit(&chart.y.label, height - top))
        .draw()?;

    let origin = canvas.get_base_pixel();
    let place = |point: (f64, f64)| {
        let (x, y) = axes.backend_coord(&point);
        (x - origin.0, y - origin.1)
    };
    marks::draw(chart, &colours, &Frame { canvas, place: &place, low: (x.low, y.low), high: (x.high, y.high) })
}

/// Draws the legend in rows under the title, `lower` than under one of a single line, and returns how far down it reaches.
fn legend(chart: &Chart, colours: &[RGBColor], canvas: &Canvas, (width, lower): (i32, i32)) -> Drawn<i32> {
    const MAX_ROWS: i32 = 4;
    let named = chart.series.iter().zip(colours).filter(|(series, _)| !series.name.is_empty());
    let mut entries: Vec<_> = named.map(|(series, colour)| (series.name.clone(), *colour)).collect();
    entries.extend(chart.heat.iter().flat_map(marks::heat_key));
    let (mut x, mut rows) = (width, 0);
    for (name, colour) in entries {
        let name = fit(&name, width - 50);
        let length = 26 + name.chars().count() as i32 * (LETTER - 1);
        if x + length > width {
            (x, rows) = (14, rows + 1);
        }
        if rows > MAX_ROWS {
            break;
        }
        let y = 21 + lower + rows * LEGEND_ROW;
        let swatch = [(x * PIXEL, (y - 5) * PIXEL), ((x + 10) * PIXEL, (y + 5) * PIXEL)];
        canvas.draw(&Rectangle::new(swatch, colour.filled()))?;
        write(canvas, &name, (x + 14, y), &font(11).color(&INK))?;
        x += length;
    }
    Ok(38 + lower + rows.min(MAX_ROWS) * LEGEND_ROW)
}

fn font(pixels: i32) -> FontDesc<'static> {
    // The backend divides sizes by 1.24.
    FontDesc::new(FontFamily::SansSerif, f64::from(pixels * PIXEL) * 1.24, FontStyle::Normal)
}

fn write(canvas: &Canvas, text: &str, (x, y): (i32, i32), style: &TextStyle) -> Drawn {
    canvas.draw_text(text, &style.pos(Pos::new(HPos::Left, VPos::Center)), (x * PIXEL, y * PIXEL))
}

/// `text` in one line of about `pixels` or, broken at a blank, in two.
fn two_lines(text: &str, pixels: i32) -> (String, Option<String>) {
    let (whole, first) = (fit(text, i32::MAX), fit(text, pixels));
    match first.rfind(' ').filter(|_| first != whole) {
        Some(blank) => (first[..blank].into(), Some(fit(&whole[blank + 1..], pixels))),
        None => (first, None),
    }
}

/// `text` cut to about `pixels`, without paths' folders and the characters that XML cannot hold. The backend escapes the
/// rest.
fn fit(text: &str, pixels: i32) -> String {
    let text = without_folders(text);
    let letters = (pixels / (LETTER - 1)).max(2) as usize;
    let legal = text.chars().map(|c| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c });
    match text.chars().nth(letters) {
        Some(_) => legal.take(letters - 1).chain(['\u{2026}']).collect(),
        None => legal.collect(),
    }
}
