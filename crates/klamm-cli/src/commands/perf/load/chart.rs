//! A sweep as SVG: throughput above latency, over the same values.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::report::PERCENTILES;
use super::sweep::{Curve, Point};
use crate::measure::grouped;
use crate::output::printable;

const SIZE: (u32, u32) = (820, 620);
const LEGEND_WIDTH: u32 = 84;
const FONT: &str = "sans-serif";
/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const BAR: RGBColor = RGBColor(86, 180, 233);
const LINES: [RGBColor; 3] = [RGBColor(0, 158, 115), RGBColor(0, 114, 178), RGBColor(213, 94, 0)];
const GRID: RGBColor = RGBColor(228, 228, 228);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Panel<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

pub(super) fn draw(curve: &Curve<'_>) -> Result<String> {
    let mut svg = String::new();
    {
        let root = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        root.fill(&WHITE)?;
        let (upper, lower) = root.split_vertically(SIZE.1 * 9 / 20);
        throughput(&upper, curve)?;
        latency(&lower, curve)?;
        root.present()?;
    }
    Ok(svg)
}

fn throughput(area: &Area<'_>, curve: &Curve<'_>) -> Result<()> {
    let speeds = places(curve).map(|(x, point)| (x, point.full_speed.records_a_second() as f64));
    let top = speeds.clone().fold(1.0, |top, (_, speed)| speed.max(top));
    let whole = |speed: &f64| grouped(*speed as u64);
    let mut panel = panel(area, curve, "Records a second at full speed", top, &whole)?;
    let bar = |(x, speed)| Rectangle::new([(x - 0.3, 0.0), (x + 0.3, speed)], BAR.filled());
    panel.draw_series(speeds.clone().map(bar))?;
    let above = TextStyle::from((FONT, 14)).pos(Pos::new(HPos::Center, VPos::Bottom));
    let label =
        |at: (f64, f64)| EmptyElement::at(at) + Text::new(whole(&at.1), (0, -4), above.clone());
    panel.draw_series(speeds.map(label))?;
    Ok(())
}

fn latency(area: &Area<'_>, curve: &Curve<'_>) -> Result<()> {
    let line =
        |index: usize| places(curve).map(move |(x, it)| (x, it.paced.arrivals.millis()[index]));
    let top = line(LINES.len() - 1).fold(0.1, |top, (_, millis)| millis.max(top));
    let mut title = format!("Latency in ms at {} records a second", grouped(curve.rate.get()));
    if curve.points.iter().any(|point| point.paced.sent.fell_behind()) {
        title += ", which not every run reached";
    }
    let mut panel =
        panel(area, curve, &title, top, &|millis| format!("{}", (millis * 1e3).round() / 1e3))?;
    for (index, colour) in LINES.into_iter().enumerate() {
        let style = colour.filled().stroke_width(2);
        panel.draw_series(LineSeries::new(line(index), style).point_size(4))?;
        // The legend is in the margin, where it hides no point, and has the order of the lines.
        let (x, y) = ((SIZE.0 - LEGEND_WIDTH + 8) as i32, 96 - 22 * index as i32);
        area.draw(&PathElement::new([(x, y), (x + 20, y)], style))?;
        let beside = TextStyle::from((FONT, 16)).pos(Pos::new(HPos::Left, VPos::Center));
        area.draw_text(PERCENTILES[index], &beside, (x + 26, y))?;
    }
    Ok(())
}

/// Values need not be numbers, so they stand at even steps.
fn places<'a>(curve: &'a Curve<'a>) -> impl Iterator<Item = (f64, &'a Point<'a>)> + Clone {
    (0..).map(f64::from).zip(&curve.points)
}

/// Axes from 0 to a little above `top`, with the sweep's values below.
fn panel<'a, 'b>(
    area: &'a Area<'b>,
    curve: &Curve<'_>,
    title: &str,
    top: f64,
    y_label: &dyn Fn(&f64) -> String,
) -> Result<Panel<'a, 'b>> {
    let count = curve.points.len();
    let mut panel = ChartBuilder::on(area)
        .caption(title, (FONT, 20))
        .margin(12)
        .margin_right(LEGEND_WIDTH)
        .x_label_area_size(48)
        .y_label_area_size(84)
        .build_cartesian_2d(-0.5..count as f64 - 0.5, 0.0..top * 1.15)?;
    let value = |x: &f64| {
        let found = places(curve).find(|(place, _)| (place - x).abs() < 0.01);
        found.map(|(_, point)| printable(point.value)).unwrap_or_default()
    };
    panel
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style((FONT, 16))
        .x_desc(printable(curve.property))
        .x_labels(count + 1)
        .x_label_formatter(&value)
        .y_labels(7)
        .y_label_formatter(y_label)
        .draw()?;
    Ok(panel)
}
