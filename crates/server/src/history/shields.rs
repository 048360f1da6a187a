//! The SVG badges for a README.

use askama::Template;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use photofinish_core::comparison::Gate;
use photofinish_core::{display, text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::routes::{self, SeriesQuery};
use crate::App;
use crate::auth::Visible;
use crate::http::{Error, Query, Result};

const GREY: &str = "#59636e";

#[derive(Template)]
#[template(path = "history/shield.svg", escape = "html")]
struct Shield {
    label: String,
    value: String,
    colour: &'static str,
}

impl Shield {
    /// The text is stretched to this width, so the reader's font does not matter.
    fn width(text: &str) -> usize {
        text.chars().count() * 13 / 2
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct BadgeQuery {
    label: Option<String>,
}

/// The default branch's last verdict, or one benchmark's newest value.
pub(crate) async fn serve(
    State(app): State<App>,
    Visible(repository): Visible,
    Query(which): Query<SeriesQuery>,
    Query(BadgeQuery { label }): Query<BadgeQuery>,
) -> Result<impl IntoResponse> {
    let (usual_label, value, colour) = match &which.name {
        Some(name) => {
            let trend = routes::find(&app, &repository, &which).await?.0.trend;
            let value = trend.recent.last().map(|newest| display::quantity(newest.value, &trend.series.unit));
            (name.rsplit("::").next().unwrap_or(name), value.unwrap_or_else(|| "not measured".to_owned()), "#0969da")
        }
        None => {
            let (value, colour) = match app.store.last_push(repository.id).await? {
                Some((Gate::Passed, figure)) => (figure.unwrap_or_else(|| "passed".to_owned()), "#1a7f37"),
                Some((Gate::Regression, figure)) => (format!("regression {}", figure.unwrap_or_default()), "#cf222e"),
                Some((Gate::Failed, _)) => ("failed".to_owned(), "#cf222e"),
                Some((Gate::NotMeasured, _)) | None => ("not measured".to_owned(), GREY),
            };
            ("benchmarks", value, colour)
        }
    };
    let shield = Shield { label: text::one_line(label.as_deref().unwrap_or(usual_label), 60), value, colour };
    let caching = if repository.public { "max-age=300" } else { "no-store" };
    let headers = [(header::CONTENT_TYPE, "image/svg+xml; charset=utf-8"), (header::CACHE_CONTROL, caching)];
    Ok((headers, crate::ui::without_bidi_controls(shield.render().map_err(Error::internal)?)))
}
