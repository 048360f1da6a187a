//! Stacks in the formats of other tools.

use serde::Serialize;

use super::stacks::{Frame, Stack, Stacks};
use crate::model::Side;

const FOLDED_UNITS_PER_NS: f64 = 1000.0;

#[derive(Serialize)]
struct Speedscope<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    name: &'a str,
    exporter: &'static str,
    shared: Shared<'a>,
    profiles: [Sampled<'a>; 2],
}

#[derive(Serialize)]
struct Shared<'a> {
    frames: Vec<SharedFrame<'a>>,
}

#[derive(Serialize)]
struct SharedFrame<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "sampled", rename_all = "camelCase")]
struct Sampled<'a> {
    name: Side,
    unit: &'static str,
    start_value: f64,
    end_value: f64,
    samples: Vec<&'a [usize]>,
    weights: Vec<f64>,
}

impl Stacks {
    /// speedscope's file, with one profile for each side.
    pub fn speedscope<'a>(&'a self, name: &'a str) -> impl Serialize + 'a {
        let profiles = Side::BOTH.map(|side| {
            let (samples, weights): (_, Vec<f64>) = self.of(side).map(|(stack, ns)| (&stack.frames[..], ns)).unzip();
            Sampled {
                name: side,
                unit: "nanoseconds",
                start_value: 0.0,
                end_value: weights.iter().sum(),
                samples,
                weights,
            }
        });
        let frames = self.frames.iter().map(|Frame { name, file, line, .. }| SharedFrame {
            name,
            file: file.as_deref(),
            line: *line,
        });
        let schema = "https://www.speedscope.app/file-format-schema.json";
        Speedscope { schema, name, exporter: "Photofinish", shared: Shared { frames: frames.collect() }, profiles }
    }

    /// One line for each stack, such as `a;b;c 12`. The numbers must be whole, so they are picoseconds per call.
    pub fn folded(&self, side: Side) -> String {
        let label = |frame: &Frame| {
            let label =
                frame.file.as_ref().map_or_else(|| frame.name.clone(), |file| format!("{} ({file})", frame.name));
            label.replace(';', ",")
        };
        let lines = self.of(side).map(|(stack, ns)| {
            let labels: Vec<String> =
                stack.frames.iter().filter_map(|place| self.frames.get(*place)).map(label).collect();
            format!("{} {:.0}\n", labels.join(";"), ns * FOLDED_UNITS_PER_NS)
        });
        lines.collect()
    }

    fn of(&self, side: Side) -> impl Iterator<Item = (&Stack, f64)> {
        let timed =
            self.stacks.iter().map(move |stack| (stack, if side == Side::Base { stack.base } else { stack.head }));
        timed.filter(|(_, ns)| *ns > 0.0)
    }
}
