//! `photofinish changes`: the steps of one series, with no server.

use std::path::PathBuf;

use photofinish_core::history::changes::{self, partition};
use photofinish_core::report::{Align, Table};
use photofinish_core::{display, text};
use serde::Serialize;

use crate::output::{PlainFormat, print, print_json};

#[derive(clap::Args)]
pub struct Args {
    /// A CSV file with the header `commit,value`, oldest first, or - for standard input
    file: PathBuf,
    #[arg(long, value_enum, default_value_t = PlainFormat::Table)]
    format: PlainFormat,
}

#[derive(Serialize)]
struct Found<'a> {
    change_points: Vec<ChangePoint<'a>>,
}

#[derive(Serialize)]
struct ChangePoint<'a> {
    index: usize,
    commit: &'a str,
    before: f64,
    after: f64,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let file = photofinish_formats::read_series(&args.file)?;
    file.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    let values: Vec<f64> = file.rows.iter().map(|row| row.value).collect();
    if values.len() < 2 * partition::SHORTEST_LEVEL {
        eprintln!("warning: a step needs {} values on each side, so none can be found", partition::SHORTEST_LEVEL);
    }
    let placed = |change: changes::Change| {
        let row = &file.rows[change.index];
        ChangePoint { index: row.index, commit: &row.commit, before: change.before, after: change.after }
    };
    let change_points: Vec<ChangePoint<'_>> = changes::find(&values).into_iter().map(placed).collect();
    match args.format {
        PlainFormat::Json => print_json(&Found { change_points }),
        PlainFormat::Table => {
            let counts = [text::count(change_points.len(), "change point"), text::count(values.len(), "value")];
            let table = if change_points.is_empty() { String::new() } else { table(&change_points) + "\n" };
            print(&format!("{table}{}", counts.join(" in ")))
        }
    }
}

fn table(change_points: &[ChangePoint<'_>]) -> String {
    let figures = ["Index", "Before", "After", "After ÷ before"].map(|title| (title, Align::Right));
    let mut table = Table::new(&[&figures[..], &[("Commit", Align::Left)]].concat());
    for point in change_points {
        // The file does not say which way is better, so the last figure is a plain ratio and not a speedup.
        let figures = [point.before, point.after, point.after / point.before]
            .map(|value| if value.is_finite() { display::quantity(value, "") } else { "–".to_owned() });
        table.push([&[point.index.to_string()], &figures[..], &[point.commit.to_owned()]].concat());
    }
    table.to_terminal()
}
