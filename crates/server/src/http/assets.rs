//! The static files, which are inside the binary.

use axum::http::header;
use axum::response::IntoResponse;

use super::{Error, Path, Result};

pub(crate) async fn serve(Path(file): Path<String>) -> Result<impl IntoResponse> {
    let (kind, content) = match file.as_str() {
        "style.css" => ("text/css; charset=utf-8", include_str!("../../../../static/style.css")),
        "live.js" => ("text/javascript; charset=utf-8", include_str!("../../../../static/live.js")),
        "page.js" => ("text/javascript; charset=utf-8", include_str!("../../../../static/page.js")),
        "flame-graph.js" => ("text/javascript; charset=utf-8", include_str!("../../../../static/flame-graph.js")),
        "logo.svg" => ("image/svg+xml", include_str!("../../../../static/logo.svg")),
        _ => return Err(Error::not_found("There is no such file.")),
    };
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=300")], content))
}
