//! Line charts as SVG: a grid of panels under one legend.

use std::collections::BTreeMap;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const FONT: &str = "sans-serif";
const COLUMNS: usize = 3;
const PANEL_WIDTH: u32 = 320;
const PANEL_HEIGHT: u32 = 270;
const HEADER_HEIGHT: u32 = 70;

/// Each library's colour, from Okabe and Ito's palette for colour-blind readers.
const LIBRARIES: [(&str, RGBColor); 11] = [
    ("abreast", RGBColor(213, 94, 0)),
    ("ipsec-mb", RGBColor(0, 114, 178)),
    ("md5-many", RGBColor(86, 180, 233)),
    ("hashtree", RGBColor(0, 0, 0)),
    ("md5-simd", RGBColor(148, 103, 189)),
    ("p3-sha256", RGBColor(140, 86, 75)),
    ("tape-sha256", RGBColor(188, 189, 34)),
    ("OpenSSL", RGBColor(0, 158, 115)),
    ("libgcrypt", RGBColor(204, 121, 167)),
    ("RustCrypto", RGBColor(230, 159, 0)),
    ("RHash", RGBColor(130, 130, 130)),
];

/// What the horizontal axis counts.
#[derive(Clone, Copy)]
pub enum Axis {
    /// On a logarithmic scale.
    Bytes,
    Messages,
}

impl Axis {
    fn title(self) -> &'static str {
        match self {
            Self::Bytes => "message length",
            Self::Messages => "number of messages",
        }
    }

    fn position(self, x: usize) -> i32 {
        match self {
            Self::Bytes => x.ilog2() as i32,
            Self::Messages => x as i32,
        }
    }

    fn label(self, position: i32) -> String {
        match self {
            Self::Bytes if position < 10 => format!("{} B", 1 << position),
            Self::Bytes => format!("{} KiB", 1 << (position - 10)),
            Self::Messages => position.to_string(),
        }
    }
}

/// A line of GB/s for each library.
pub struct Panel {
    title: &'static str,
    lines: BTreeMap<String, BTreeMap<usize, f64>>,
}

impl Panel {
    pub fn new(title: &'static str) -> Self {
        Self { title, lines: BTreeMap::new() }
    }

    /// Adds a point, unless the library has a higher one at `x`.
    pub fn plot_best(&mut self, library: &str, x: usize, rate: f64) {
        let best = self.lines.entry(library.to_owned()).or_default().entry(x).or_default();
        *best = best.max(rate);
    }

    fn draw(&self, area: &Area, axis: Axis) -> Result<()> {
        let points = || self.lines.values().flatten();
        let positions = || points().map(|(&x, _)| axis.position(x));
        let (left, right) = (positions().min().unwrap_or(0), positions().max().unwrap_or(1));
        let top = points().map(|(_, &rate)| rate).fold(0.0, f64::max) * 1.05;
        let mut chart = ChartBuilder::on(area)
            .caption(self.title, (FONT, 19))
            .margin(10)
            .x_label_area_size(38)
            .y_label_area_size(44)
            .build_cartesian_2d(left..right, 0.0..top)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style((FONT, 14))
            .x_labels(7)
            .y_labels(7)
            .x_label_formatter(&|&position| axis.label(position))
            .x_desc(axis.title())
            .y_desc("GB/s")
            .draw()?;
        // Backwards, so that our line lies on top.
        for (library, colour) in LIBRARIES.into_iter().rev() {
            let Some(line) = self.lines.get(library) else { continue };
            let points = line.iter().map(|(&x, &rate)| (axis.position(x), rate));
            let dot_radius = if line.len() == 1 { 4 } else { 0 };
            let style = colour.filled().stroke_width(2);
            chart.draw_series(LineSeries::new(points, style).point_size(dot_radius))?;
        }
        Ok(())
    }
}

pub fn draw(title: &str, axis: Axis, panels: &[Panel]) -> Result<String> {
    let rows = panels.len().div_ceil(COLUMNS);
    let size = (COLUMNS as u32 * PANEL_WIDTH, HEADER_HEIGHT + rows as u32 * PANEL_HEIGHT);
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        let (header, grid) = page.split_vertically(HEADER_HEIGHT);
        header.draw(&Text::new(title, (20, 14), (FONT, 22)))?;
        draw_legend(&header, panels)?;
        for (panel, area) in panels.iter().zip(grid.split_evenly((rows, COLUMNS))) {
            panel.draw(&area, axis)?;
        }
        page.present()?;
    }
    Ok(svg)
}

fn draw_legend(header: &Area, panels: &[Panel]) -> Result<()> {
    let is_shown = |library: &str| panels.iter().any(|panel| panel.lines.contains_key(library));
    let shown = LIBRARIES.into_iter().filter(|(library, _)| is_shown(library));
    for ((library, colour), x) in shown.zip((20..).step_by(115)) {
        header.draw(&Rectangle::new([(x, 51), (x + 20, 55)], colour.filled()))?;
        header.draw(&Text::new(library, (x + 26, 47), (FONT, 16)))?;
    }
    Ok(())
}
