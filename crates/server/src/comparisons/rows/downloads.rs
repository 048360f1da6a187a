//! A comparison as JSON, CSV or Markdown. A large one is written batch by batch.

use axum::Json;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use photofinish_core::api::ComparisonView;
use photofinish_core::comparison::{Comparison, Row};
use photofinish_core::report;
use photofinish_core::text::csv_cell;
use photofinish_store::Excerpt;
use serde::Serialize;

use super::choice::{Download, RowChoice, Shown};
use super::reader::RowReader;
use crate::App;
use crate::http::large_answer::{JSON, LargeAnswer};
use crate::http::{Error, Result};

const CSV_HEADER: &str =
    "suite,testbed,benchmark,metric,unit,status,base,head,speedup,interval_low,interval_high,pairs\n";

/// The file that a button on the page gives.
pub(crate) async fn file(app: &App, excerpt: &Excerpt, choice: &RowChoice, format: Download) -> Result<Response> {
    let missing = || Error::not_found("This comparison has no verdict to download yet.");
    let (comparison, reader) =
        excerpt.view.comparison.as_ref().zip(RowReader::new(app, excerpt)).ok_or_else(missing)?;
    let (extension, mut response) = match format {
        Download::Json => ("json", json_of_results(app, excerpt).await?),
        Download::Markdown => ("md", markdown(app, comparison, &reader).await?),
        Download::Csv => ("csv", csv(app, choice, &reader).await?),
    };
    let (base, head) = (comparison.base.sha.short(), comparison.head.sha.short());
    let disposition = HeaderValue::try_from(format!("attachment; filename=\"{base}-{head}.{extension}\""));
    response.headers_mut().insert(header::CONTENT_DISPOSITION, disposition.map_err(Error::internal)?);
    Ok(response)
}

pub(crate) async fn json_of_view(app: &App, excerpt: &Excerpt) -> Result<Response> {
    json(app, excerpt, |view| view).await
}

pub(crate) async fn json_of_results(app: &App, excerpt: &Excerpt) -> Result<Response> {
    json(app, excerpt, |view| &view.comparison).await
}

async fn json<T: Serialize>(app: &App, excerpt: &Excerpt, part: fn(&ComparisonView) -> &T) -> Result<Response> {
    let Some(reader) = RowReader::new(app, excerpt).filter(|reader| !reader.is_whole()) else {
        return Ok(Json(part(&excerpt.view)).into_response());
    };
    let mut out = LargeAnswer::start(&app.capacity, true).await;
    let mut frame = excerpt.view.clone();
    frame.comparison.iter_mut().chain(&mut frame.partial).for_each(|results| results.benchmarks = Vec::new());
    out.open_list(part(&frame))?;
    let add = |rows: Vec<Shown<'_>>| {
        out.add_to_list(&rows.iter().map(Shown::row).collect::<Vec<_>>());
        Ok(())
    };
    reader.for_each_batch(&RowChoice::default(), add).await?;
    out.into_response(JSON)
}

async fn markdown(app: &App, comparison: &Comparison, reader: &RowReader<'_>) -> Result<Response> {
    let mut out = LargeAnswer::start(&app.capacity, !reader.is_whole()).await;
    if reader.is_whole() {
        out.write(report::markdown(comparison));
    } else {
        let frame = Comparison { benchmarks: Vec::new(), unread: comparison.tally(), ..comparison.clone() };
        out.write(report::markdown(&frame));
        let add = |rows: Vec<Shown<'_>>| {
            let rows: Vec<Row> = rows.into_iter().map(|shown| shown.row.into_owned()).collect();
            out.write(report::markdown_of_rows(comparison, &rows));
            Ok(())
        };
        reader.for_each_batch(&RowChoice::default(), add).await?;
    }
    out.into_response("text/markdown; charset=utf-8")
}

async fn csv(app: &App, choice: &RowChoice, reader: &RowReader<'_>) -> Result<Response> {
    let mut out = LargeAnswer::start(&app.capacity, !reader.is_whole()).await;
    out.write(CSV_HEADER);
    let add = |rows: Vec<Shown<'_>>| csv_lines(&rows).map(|lines| out.write(lines)).map_err(Error::internal);
    reader.for_each_batch(choice, add).await?;
    out.into_response("text/csv; charset=utf-8")
}

fn csv_lines(rows: &[Shown<'_>]) -> csv::Result<Vec<u8>> {
    let mut out = csv::Writer::from_writer(Vec::new());
    for Shown { row, is_judged } in rows {
        let status = if *is_judged { row.status.name() } else { "" };
        let words = [&*row.suite, &row.testbed, &row.name, &row.metric, &row.unit, status].map(csv_cell);
        let [low, high] = [0, 1].map(|end| row.interval.map(|interval| interval[end]));
        let [base, head] = row.values();
        let figures = [base, head, row.speedup, low, high, Some(row.pairs as f64)];
        out.write_record(
            words.into_iter().chain(figures.map(|figure| figure.map(|x| x.to_string()).unwrap_or_default())),
        )?;
    }
    Ok(out.into_inner().map_err(csv::IntoInnerError::into_error)?)
}
