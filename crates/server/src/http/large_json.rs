//! A JSON body that may be large. Such a one waits in a temporary file, and is parsed in its turn.

use std::fs::File;
use std::io::{BufReader, Seek, Write};

use axum::body::HttpBody;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::{Json, RequestExt};
use photofinish_core::text;
use serde::de::DeserializeOwned;
use serde_json::error::Category;

use super::limits::{self, USUAL_BYTES};
use super::{Error, ErrorKind, Result};
use crate::App;
use crate::capacity::Turn;

/// Keep the turn until the value has been stored.
pub(crate) struct LargeJson<T>(pub T, pub Turn);

impl<T: DeserializeOwned + Send + 'static> FromRequest<App> for LargeJson<T> {
    type Rejection = Error;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        if request.body().size_hint().upper().is_some_and(|bytes| bytes <= USUAL_BYTES as u64) {
            return Ok(Self(Json::from_request(request, app).await?.0, None));
        }
        let (mut body, mut file) =
            (request.into_limited_body(), tempfile::tempfile().map_err(Error::of_temporary_file)?);
        while let Some(bytes) = limits::next_bytes(&mut body).await? {
            file.write_all(&bytes).map_err(Error::of_temporary_file)?;
        }
        let turn = app.capacity.large_bodies.turn().await;
        tokio::task::spawn_blocking(move || Ok(Self(parse(file)?, turn))).await.map_err(Error::internal)?
    }
}

fn parse<T: DeserializeOwned>(mut file: File) -> Result<T> {
    file.rewind().map_err(Error::of_temporary_file)?;
    let mut reader = serde_json::Deserializer::from_reader(BufReader::new(file));
    let refusal = |category, cause: String| {
        let status = match category {
            Category::Io => return Error::internal(cause),
            Category::Data => StatusCode::UNPROCESSABLE_ENTITY,
            Category::Syntax | Category::Eof => StatusCode::BAD_REQUEST,
        };
        Error::new(status, text::shorten(&format!("The body cannot be read: {cause}"), 500))
            .of_kind(ErrorKind::Unreadable)
    };
    let value = serde_path_to_error::deserialize(&mut reader)
        .map_err(|error| refusal(error.inner().classify(), error.to_string()))?;
    reader.end().map(|()| value).map_err(|error| refusal(error.classify(), error.to_string()))
}
