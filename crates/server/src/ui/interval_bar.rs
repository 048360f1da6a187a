//! A row's speedup and interval, drawn against the threshold. Better is to the right.

use photofinish_core::comparison::Row;
use photofinish_core::config::Threshold;
use plotters::prelude::*;

const WIDTH: i32 = 150;
const HEIGHT: i32 = 18;
const MARGIN: i32 = 5;
/// Stand-ins that become `currentColor` and a class, so that the style sheet sets the colours.
const INK: RGBColor = RGBColor(0, 0, 1);
const GUIDE: RGBColor = RGBColor(0, 0, 2);

/// One scale for a whole table. It is linear near no change and logarithmic far from it, so that
/// 3% and ×30 can both be seen.
pub(crate) struct Scale {
    threshold: Threshold,
    extent: f64,
}

impl Scale {
    /// `largest_change` is the logarithm of the speedup that is furthest from 1.
    pub fn new(threshold: Threshold, largest_change: f64) -> Self {
        let scale = Self { threshold, extent: 2.0 };
        Self { extent: (scale.compress(largest_change.exp()) * 1.05).max(scale.extent), ..scale }
    }

    /// Draws the row's bar, as an `<svg>` that holds no text.
    pub fn draw(&self, row: &Row) -> Option<String> {
        let speedup = row.speedup?;
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, (WIDTH.unsigned_abs(), HEIGHT.unsigned_abs())).into_drawing_area();
        let (worse, better) = row.threshold.unwrap_or(self.threshold).bounds();
        let middle = HEIGHT / 2;
        let span = |from: f64, to: f64, [top, bottom]: [i32; 2], colour: RGBAColor| {
            Rectangle::new([(self.x(from), top), (self.x(to) + 1, bottom)], colour.filled())
        };
        area.draw(&span(worse, better, [0, HEIGHT], GUIDE.mix(0.16))).ok()?;
        area.draw(&span(1.0, 1.0, [0, HEIGHT], GUIDE.mix(0.7))).ok()?;
        area.draw(&PathElement::new([(self.x(1.0), middle), (self.x(speedup), middle)], INK.mix(0.35))).ok()?;
        if let Some([low, high]) = row.interval {
            area.draw(&span(low, high, [middle - 2, middle + 2], INK.mix(0.6))).ok()?;
        }
        area.draw(&Circle::new((self.x(speedup), middle), 3, INK.filled())).ok()?;
        area.present().ok()?;
        drop(area);
        Some(svg.replace("#000001", "currentColor").replace("fill=\"#000002\"", "class=\"guide\""))
    }

    fn compress(&self, speedup: f64) -> f64 {
        (speedup.ln() / self.threshold.bounds().1.ln()).asinh()
    }

    fn x(&self, speedup: f64) -> i32 {
        let fraction = (self.compress(speedup) / self.extent).clamp(-1.0, 1.0);
        WIDTH / 2 + (fraction * f64::from(WIDTH / 2 - MARGIN)).round() as i32
    }
}
