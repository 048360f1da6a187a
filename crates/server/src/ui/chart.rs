//! A chart of any width. Its lines stretch, while its text and its dots are placed by percentages and keep their size.

use askama::Template;
use plotters::coord::Shift;
use plotters::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::axis::Axis;

/// The lines are drawn on a square grid of this many steps.
const GRID: i32 = 2000;
/// A placeholder colour that becomes `currentColor`, so that the style sheet sets the colours.
const INK: RGBColor = RGBColor(0, 0, 1);
/// The share of a chart's width that one character of a label takes, on a phone.
const CHARACTER_WIDTH: f64 = 0.027;
/// The same for a dot's label, which a phone does not show, and the share of the chart's height that it takes.
const DOT_LABEL_SIZE: (f64, f64) = (0.01, 0.05);
/// The same for a mark's label: on the narrowest phone, and on the narrowest screen that is not laid out as one.
const MARK_CHARACTER_WIDTHS: [f64; 2] = [0.045, 0.011];
/// Classes in `style.css`. Each has a colour and a dash of its own.
pub(crate) const TONES: [&str; 6] = ["line-1", "line-2", "line-3", "line-4", "line-5", "line-6"];

#[derive(Template)]
#[template(path = "chart.html")]
pub(crate) struct Chart {
    pub title: String,
    /// Each entry's CSS class and text.
    pub legend: Vec<(&'static str, String)>,
    pub caption: String,
    x: Axis,
    y: Axis,
    layers: Vec<(&'static str, String)>,
    dots: Vec<(Place, Dot)>,
    marks: Vec<Mark>,
    x_labels: Vec<(Place, String)>,
    y_labels: Vec<(Place, String)>,
}

#[derive(Default)]
pub(crate) struct Dot {
    pub class: &'static str,
    /// Shown on hovering.
    pub title: String,
    /// Shown beside the dot.
    pub label: String,
    pub link: Option<String>,
}

struct Mark {
    place: Place,
    dot: Dot,
    /// Whether its label is shown on a phone, and on a wider screen.
    is_labelled: [bool; 2],
}

impl Mark {
    /// The shares of the chart's width between which its label lies.
    fn extent(&self, character_width: f64) -> (f64, f64) {
        let (x, width) = (self.place.shares.0, (self.dot.label.width() + 1) as f64 * character_width);
        if self.place.is_far_right { (x - width, x) } else { (x - width / 2.0, x + width / 2.0) }
    }
}

struct Place {
    x: String,
    y: String,
    shares: (f64, f64),
    /// The place is near the right edge, so its label goes to its left.
    is_far_right: bool,
}

impl Chart {
    pub fn new(title: impl ToString, x: Axis, y: Axis) -> Self {
        let (legend, caption, layers, dots, marks, x_labels, y_labels) = Default::default();
        Self { title: title.to_string(), legend, caption, x, y, layers, dots, marks, x_labels, y_labels }
    }

    /// A label that would run into its neighbour is left out.
    pub fn label_x(&mut self, ticks: impl IntoIterator<Item = (f64, String)>) {
        let mut ticks: Vec<(f64, String)> = ticks.into_iter().collect();
        ticks.sort_by(|one, other| one.0.total_cmp(&other.0));
        let half_width = |text: &str| (text.chars().count() + 1) as f64 * CHARACTER_WIDTH / 2.0;
        ticks.dedup_by(|(x, text), (kept_x, kept)| {
            self.x.share(*x) - self.x.share(*kept_x) < half_width(text) + half_width(kept)
        });
        self.x_labels = ticks.into_iter().map(|(x, text)| (self.place((x, 0.0)), text)).collect();
    }

    pub fn label_y(&mut self, ticks: impl IntoIterator<Item = (f64, String)>) {
        self.y_labels = ticks.into_iter().map(|(y, text)| (self.place((0.0, y)), text)).collect();
    }

    pub fn line(&mut self, class: &'static str, points: impl IntoIterator<Item = (f64, f64)>) {
        let path =
            PathElement::new(points.into_iter().map(|point| on_grid(self.x, self.y, point)).collect::<Vec<_>>(), INK);
        self.layers.push((class, stretched(|area| area.draw(&path).ok())));
    }

    /// Shades the area between the low and the high value of each `x`.
    pub fn band(&mut self, class: &'static str, ranges: &[(f64, [f64; 2])]) {
        let low = ranges.iter().map(|(x, [low, _])| (*x, *low));
        let outline = low.chain(ranges.iter().rev().map(|(x, [_, high])| (*x, *high)));
        let polygon =
            Polygon::new(outline.map(|point| on_grid(self.x, self.y, point)).collect::<Vec<_>>(), INK.mix(0.14));
        self.layers.push((class, stretched(|area| area.draw(&polygon).ok())));
    }

    pub fn dot(&mut self, point: (f64, f64), dot: Dot) {
        self.dots.push((self.place(point), dot));
    }

    /// Whether a dot's label at `point` would be clear of the labels so far.
    pub fn has_room_for(&self, label: &str, point: (f64, f64)) -> bool {
        let (x, y) = self.place(point).shares;
        self.dots.iter().filter(|(_, dot)| !dot.label.is_empty()).all(|(other, dot)| {
            let width = (label.chars().count() + dot.label.chars().count()) as f64 * DOT_LABEL_SIZE.0;
            (x - other.shares.0).abs() > width || (y - other.shares.1).abs() > DOT_LABEL_SIZE.1
        })
    }

    /// Draws a vertical line at `x`. Its label is left out on the screens where it would run into an earlier one.
    pub fn mark(&mut self, x: f64, dot: Dot) {
        let mut mark = Mark { place: self.place((x, 0.0)), dot, is_labelled: [false; 2] };
        for (screen, width) in MARK_CHARACTER_WIDTHS.into_iter().enumerate() {
            let (left, right) = mark.extent(width);
            let mut others =
                self.marks.iter().filter(|other| other.is_labelled[screen]).map(|other| other.extent(width));
            mark.is_labelled[screen] =
                !mark.dot.label.is_empty() && others.all(|other| other.1 < left || right < other.0);
        }
        self.marks.push(mark);
    }

    fn place(&self, (x, y): (f64, f64)) -> Place {
        let percent = |share: f64| format!("{:.2}%", 100.0 * share);
        let (x, y) = (self.x.share(x), self.y.share(y));
        Place { x: percent(x), y: percent(1.0 - y), shares: (x, y), is_far_right: x > 0.85 }
    }
}

/// A small line chart, as an `<svg>` that holds no text.
pub(crate) fn sparkline(values: &[f64]) -> String {
    // A lone value is drawn as a level line, since a path of one point is invisible.
    let values = if let [only] = values { &[*only; 2] } else { values };
    // The axis spans at least ±5%, so that a steady benchmark looks steady beside one that has moved.
    let around = values.last().into_iter().flat_map(|last| [last * 0.95, last * 1.05]);
    let y = Axis::over(values.iter().copied().chain(around), false);
    let x = Axis::between(0.0, values.len().saturating_sub(1) as f64);
    let points: Vec<_> =
        values.iter().enumerate().map(|(index, value)| on_grid(x, y, (index as f64, *value))).collect();
    stretched(|area| area.draw(&PathElement::new(points, INK)).ok())
}

fn on_grid(x: Axis, y: Axis, point: (f64, f64)) -> (i32, i32) {
    let step = |share: f64| (share * f64::from(GRID)).round() as i32;
    (step(x.share(point.0)), step(1.0 - y.share(point.1)))
}

/// An `<svg>` that fills whatever holds it.
fn stretched(draw: impl FnOnce(&DrawingArea<SVGBackend<'_>, Shift>) -> Option<()>) -> String {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (GRID.unsigned_abs(), GRID.unsigned_abs())).into_drawing_area();
    let drawn = draw(&area).and_then(|()| area.present().ok());
    drop(area);
    let filling = "width=\"100%\" height=\"100%\" preserveAspectRatio=\"none\"";
    let sized = format!("width=\"{GRID}\" height=\"{GRID}\"");
    drawn.map(|()| svg.replacen(&sized, filling, 1).replace("#000001", "currentColor")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_labels_do_not_print_over_each_other() {
        let mut chart = Chart::new("", Axis::exactly(0.0, 4.0), Axis::exactly(0.0, 1.0));
        chart.label_x((0..5).map(|step| (step.into(), format!("1000000000{step}"))));
        assert_eq!(
            chart.x_labels.iter().map(|(place, _)| &*place.x).collect::<Vec<_>>(),
            ["0.00%", "50.00%", "100.00%"]
        );
    }

    #[test]
    fn large_values_are_labelled_with_a_prefix() {
        let ticks = Axis::exactly(1e9, 3e9).ticks("instructions", 3);
        assert_eq!(ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>(), ["1 G", "2 G", "3 G"]);
    }
}
