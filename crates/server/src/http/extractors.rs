//! axum's extractors, with rejections in our form.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::{Form, Json};
use photofinish_core::text;
use serde::de::DeserializeOwned;

use super::{Error, ErrorKind, Result};
use crate::ui::{Format, fields};

#[derive(FromRequest)]
#[from_request(via(axum::Json), rejection(Error))]
pub(crate) struct JsonBody<T>(pub T);

#[derive(FromRequestParts)]
#[from_request(via(axum::extract::Path), rejection(Error))]
pub(crate) struct Path<T>(pub T);

/// The last part of a path under a repository. `Visible` reads the owner and the name.
pub(crate) type Last<T> = Path<(String, String, T)>;

/// The query string. A field that a form has left empty counts as missing.
pub(crate) struct Query<T>(pub T);

/// A request's body: JSON in the API, and a form on a page.
pub(crate) struct Submitted<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = serde_urlencoded::to_string(fields(&parts.uri)).map_err(Error::bad_request)?;
        let reader = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(query.as_bytes()));
        serde_path_to_error::deserialize(reader).map(Self).map_err(|error| {
            let field = error.path().iter().next().map(ToString::to_string);
            let message = text::shorten(&format!("Failed to deserialize query string: {error}"), 500);
            Error::bad_request(message).of_kind(field.map_or(ErrorKind::Unreadable, ErrorKind::WrongField))
        })
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Submitted<T> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        match request.extensions().get::<Format>().copied() {
            Some(Format::Json) => Ok(Self(Json::from_request(request, state).await?.0)),
            _ => Ok(Self(Form::from_request(request, state).await?.0)),
        }
    }
}
