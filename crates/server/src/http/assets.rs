//! The static files, which are inside the binary.

use axum::http::header;
use axum::response::IntoResponse;

use super::{Error, Path, Result};

pub(crate) const STYLE: &str = include_str!("../../../../static/style.css");
pub(crate) const PAGE_SCRIPT: &str = include_str!("../../../../static/page.js");
pub(crate) const FLAME_GRAPH_SCRIPT: &str = include_str!("../../../../static/flame-graph.js");
pub(crate) const LOGO: &str = include_str!("../../../../static/logo.svg");

pub(crate) async fn serve(Path(file): Path<String>) -> Result<impl IntoResponse> {
    let (kind, content) = match file.as_str() {
        "style.css" => ("text/css; charset=utf-8", STYLE),
        "live.js" => ("text/javascript; charset=utf-8", include_str!("../../../../static/live.js")),
        "morph.js" => ("text/javascript; charset=utf-8", include_str!("../../../../static/morph.js")),
        "forms.js" => ("text/javascript; charset=utf-8", include_str!("../../../../static/forms.js")),
        "steps.js" => ("text/javascript; charset=utf-8", include_str!("../../../../static/steps.js")),
        "chart.js" => ("text/javascript; charset=utf-8", include_str!("../../../../static/chart.js")),
        "page.js" => ("text/javascript; charset=utf-8", PAGE_SCRIPT),
        "flame-graph.js" => ("text/javascript; charset=utf-8", FLAME_GRAPH_SCRIPT),
        "logo.svg" => ("image/svg+xml", LOGO),
        _ => return Err(Error::not_found("There is no such file.")),
    };
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=300")], content))
}
