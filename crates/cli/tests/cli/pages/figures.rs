//! Wherever a row is shown, the ratio of its Base and Head is its figure.

use serde_json::{Value, json};

use crate::{Change, assert_has, compare, row, run_compare, text};

const ROWS: usize = 8;

/// A row's figure, Base and Head, as they are written.
type Cells = [String; 3];

fn change() -> Change {
    // What a call waits for a core is in its wall time, and is not judged.
    let call = |ns: f64, cpu: f64| json!({"ns": ns, "cpu": cpu, "wait": ns - cpu});
    let rows: [_; ROWS] = [
        ("long", call(180.1e6, 100e6), call(188.6e6, 170e6)),
        ("looks faster", call(2e6, 1e6), call(1.087e6, 1.087e6)),
        ("gain", call(2.8e6, 1.896e6), call(474e3, 474e3)),
        ("few digits", json!(1049), json!(1140)),
        ("tiny change", json!(1000), json!(1004)),
        ("across units", json!(960), json!(1049)),
        ("uneven", json!(1000), json!({"ns": [3000, 3000, 3000, 3600, 3600]})),
        ("rare cost", json!(1e6), json!({"ns": 1e6, "every_tenth": 5e6})),
    ];
    let base = rows.iter().map(|(name, base, _)| (*name, base.clone())).collect();
    Change::new("", base, rows.into_iter().map(|(name, _, head)| (name, head)).collect())
}

fn nanoseconds(quantity: &str) -> f64 {
    let (number, unit) = quantity.split_once(' ').unwrap();
    let power = ["ns", "µs", "ms", "s"].into_iter().zip(0..).find(|(name, _)| *name == unit).unwrap().1;
    number.parse::<f64>().unwrap() * 1000_f64.powi(power)
}

/// Whether the ratio rounds to the figure, at the figure's own digits.
fn agrees([figure, base, head]: &Cells) -> bool {
    let speedup = nanoseconds(base) / nanoseconds(head);
    let (digits, exact) = match (figure.strip_prefix('×'), figure.strip_suffix('%')) {
        (Some(factor), _) => factor.strip_suffix(" slower").map_or((factor, speedup), |factor| (factor, 1.0 / speedup)),
        (_, percent) => (percent.unwrap(), (speedup - 1.0) * 100.0),
    };
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let shown: f64 = digits.replace('−', "-").parse().unwrap();
    (exact - shown).abs() <= 0.5 / 10_f64.powi(decimals.try_into().unwrap()) + 1e-9
}

#[track_caller]
fn assert_agree(rows: &[Cells]) {
    assert_eq!(rows.len(), ROWS, "{rows:?}");
    assert_eq!(rows.iter().filter(|cells| !agrees(cells)).collect::<Vec<_>>(), [] as [&Cells; 0]);
}

/// Each is a row's base, head and speedup.
#[track_caller]
fn assert_exact(rows: &[[f64; 3]]) {
    assert_eq!(rows.len(), ROWS);
    let wrong: Vec<_> =
        rows.iter().filter(|[base, head, speedup]| (base / head / speedup - 1.0).abs() > 1e-6).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

fn of_json(comparison: &Value) -> Vec<[f64; 3]> {
    let rows = comparison["benchmarks"].as_array().unwrap().iter();
    rows.map(|row| ["base", "head", "speedup"].map(|key| row[key].as_f64().unwrap())).collect()
}

fn of_table(report: &str, separator: &str) -> Vec<Cells> {
    let lines = report.lines().map(|line| line.split(separator).map(str::trim).filter(|cell| !cell.is_empty()));
    let lines: Vec<Vec<&str>> = lines.map(Iterator::collect).collect();
    let header = lines.iter().find(|cells| cells.first() == Some(&"Status")).unwrap();
    let columns = ["Change", "Base", "Head"].map(|title| header.iter().position(|cell| *cell == title).unwrap());
    let statuses = ["regression", "improvement", "untouched", "inconclusive"];
    let rows = lines.iter().filter(|cells| cells.first().is_some_and(|status| statuses.contains(status)));
    rows.map(|cells| columns.map(|column| cells[column].to_owned())).collect()
}

fn of_page(page: &str) -> Vec<Cells> {
    let cell = |row: &str, mark: &str| {
        let inner = row.split_once(mark).unwrap().1.split_once("</td>").unwrap().0;
        // What follows the figure says the same in words.
        let inner = inner.split("<div").next().unwrap();
        inner.split('<').map(|part| part.split_once('>').unwrap().1).collect::<String>().trim().to_owned()
    };
    let marks = ["<td class=\"change", "data-label=\"Base\"", "data-label=\"Head\""];
    page.split("<tr data-status").skip(1).map(|row| marks.map(|mark| cell(row, mark))).collect()
}

fn printed(format: &str) -> String {
    String::from_utf8(run_compare(&change().repo, &["main", "topic", "--format", format]).stdout).unwrap()
}

#[test]
fn in_json_base_over_head_is_the_speedup_and_the_raw_medians_are_kept() {
    let comparison = compare(&change().repo, &[]).json;
    assert_eq!(
        ["long", "looks faster", "gain"].map(|name| text(&row(&comparison, name)["display"])),
        ["−41%", "−8%", "×4.0"]
    );
    assert_exact(&of_json(&comparison));
    let medians = |name| ["base_median", "head_median"].map(|key| row(&comparison, name)[key].as_f64().unwrap());
    assert_eq!(["long", "gain", "rare cost"].map(medians), [[180.1e6, 188.6e6], [2.8e6, 474e3], [1e6, 1e6]]);
}

#[test]
fn the_terminal_shows_enough_digits_for_the_figure() {
    assert_agree(&of_table(&printed("table"), "  "));
}

#[test]
fn markdown_shows_enough_digits_for_the_figure() {
    assert_agree(&of_table(&printed("markdown"), "|"));
}

#[tokio::test]
async fn the_page_and_its_downloads_agree_and_the_details_keep_the_raw_medians() {
    let change = change();
    let service = change.serve(&[]).await;
    service.deliver("pull_request", &change.opened()).await;
    let view = service.ended(1).await;
    let page = async |query: &str| service.page(&format!("/repos/acme/arrays/pulls/1{query}")).await;
    assert_agree(&of_page(&page("").await));
    assert_agree(&of_table(&page("?format=markdown").await, "|"));
    assert_exact(&of_json(&view["comparison"]));

    let csv = page("?format=csv").await;
    // From the right, since a testbed's name may hold a comma.
    let lines: Vec<Vec<&str>> = csv.lines().map(|line| line.rsplit(',').collect()).collect();
    let columns = ["base", "head", "speedup"].map(|title| lines[0].iter().position(|cell| *cell == title).unwrap());
    assert_exact(&lines[1..].iter().map(|cells| columns.map(|at| cells[at].parse().unwrap())).collect::<Vec<_>>());

    let opened = page("?open=long").await;
    for median in ["180.1", "188.6"] {
        assert_has(opened.split_once("<tr class=\"detail\"").unwrap().1, median);
    }
}
