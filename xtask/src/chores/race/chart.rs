//! CPU per record as SVG: a panel of bars for each of the ten workloads.

use anyhow::{Result, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::bench::Sample;
use super::contender::{BARE, SOCKET};
use super::results::{Outcome, Results};
use super::workload::MAIN;

const COLUMNS: usize = 5;

/// In pixels.
const NAMES_WIDTH: i32 = 104;
const PANEL_WIDTH: i32 = 152;
const LONGEST_BAR: f64 = 100.0;
const ROW: i32 = 18;
const HEAD: i32 = 60;
const PANEL_HEAD: i32 = 24;
const GAP: i32 = 16;

/// There is no background, and each colour has about the same contrast with white as with black.
const INK: RGBColor = RGBColor(118, 125, 135);
const ACCENT: RGBColor = RGBColor(213, 94, 0);
const OTHERS_OPACITY: f64 = 0.55;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub(super) fn draw(results: &Results) -> Result<String> {
    let outcomes: Vec<_> = MAIN.iter().filter_map(|it| results.outcome(it.name)).collect();
    ensure!(!outcomes.is_empty(), "the chart needs one of the ten workloads");
    let rows = rows(results, &outcomes);
    let band = PANEL_HEAD + rows.len() as i32 * ROW + GAP;
    let height = HEAD + outcomes.len().div_ceil(COLUMNS) as i32 * band + ROW;
    let width = NAMES_WIDTH + COLUMNS as i32 * PANEL_WIDTH;

    let mut svg = String::new();
    {
        let area =
            SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area();
        area.draw_text("CPU per record consumed", &text(22, INK, true), (0, 14))?;
        let legend = "As a multiple of a bare loop that has no error handling. Shorter is better. \
                      Each panel has its own scale.";
        area.draw_text(legend, &text(16, INK, false), (0, 36))?;
        for (outcomes, top) in outcomes.chunks(COLUMNS).zip((HEAD..).step_by(band as usize)) {
            names(&area, &rows, top)?;
            for (outcome, left) in
                outcomes.iter().zip((NAMES_WIDTH..).step_by(PANEL_WIDTH as usize))
            {
                panel(&area, outcome, &rows, (left, top))?;
            }
        }
        area.draw_text(&footnote(results), &text(14, INK, false), (0, height - ROW / 2))?;
        area.present()?;
    }
    Ok(svg)
}

/// The contenders, the cheapest first by the median over the workloads.
fn rows<'a>(results: &'a Results, outcomes: &[&Outcome]) -> Vec<&'a str> {
    let typical = |name: &'a String| {
        let ratios: Vec<_> = outcomes.iter().filter_map(|it| ratio(it, name)).collect();
        (!ratios.is_empty()).then(|| (Sample::from_iter(ratios).median(), &name[..]))
    };
    let names = results.setup.contenders.iter().filter(|name| ![BARE, SOCKET].contains(&&name[..]));
    let mut rows: Vec<_> = names.filter_map(typical).collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows.into_iter().map(|(_, name)| name).collect()
}

fn names(area: &Area<'_>, rows: &[&str], top: i32) -> Result<()> {
    for (name, y) in rows.iter().zip(middles(top)) {
        let style = row_text(name).pos(Pos::new(HPos::Right, VPos::Center));
        area.draw_text(name, &style, (NAMES_WIDTH - 10, y))?;
    }
    Ok(())
}

fn panel(area: &Area<'_>, outcome: &Outcome, rows: &[&str], (left, top): (i32, i32)) -> Result<()> {
    area.draw_text(&outcome.workload, &text(17, INK, true), (left, top + PANEL_HEAD / 2 - 2))?;
    let most = rows.iter().filter_map(|name| ratio(outcome, name)).fold(1.0, f64::max);
    for (name, y) in rows.iter().zip(middles(top)) {
        let Some(ratio) = ratio(outcome, name) else {
            let why = if outcome.entry(name).is_some() { "no result" } else { "–" };
            area.draw_text(why, &row_text(name), (left, y))?;
            continue;
        };
        let right = left + (ratio / most * LONGEST_BAR).round().max(1.0) as i32;
        let colour = if is_klamm(name) { ACCENT.to_rgba() } else { INK.mix(OTHERS_OPACITY) };
        area.draw(&Rectangle::new([(left, y - 6), (right, y + 6)], colour.filled()))?;
        let digits = if ratio < 2.0 { 2 } else { 1 };
        area.draw_text(&format!("{ratio:.digits$}"), &row_text(name), (right + 4, y))?;
    }
    Ok(())
}

fn footnote(results: &Results) -> String {
    let setup = &results.setup;
    let note = format!(
        "Median turn of {}. A dash: the client does not support that broker. {}.",
        setup.rounds, setup.hardware
    );
    match &setup.properties[..] {
        [] => note,
        properties => format!("klamm with {}. {note}", properties.join(", ")),
    }
}

fn ratio(outcome: &Outcome, contender: &str) -> Option<f64> {
    Some(outcome.over_bare(outcome.finisher(contender)?)?.median())
}

fn middles(top: i32) -> impl Iterator<Item = i32> {
    (top + PANEL_HEAD + ROW / 2..).step_by(ROW as usize)
}

fn is_klamm(contender: &str) -> bool {
    contender.starts_with("klamm")
}

fn row_text(contender: &str) -> TextStyle<'static> {
    if is_klamm(contender) { text(16, ACCENT, true) } else { text(16, INK, false) }
}

fn text(size: u32, colour: RGBColor, is_bold: bool) -> TextStyle<'static> {
    let weight = if is_bold { FontStyle::Bold } else { FontStyle::Normal };
    let font = ("sans-serif", size, weight).into_font();
    font.color(&colour).pos(Pos::new(HPos::Left, VPos::Center))
}
