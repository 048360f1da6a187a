//! One error type for every route. It renders as JSON, and `ui::errors` turns that into a page.

use axum::Json;
use axum::extract::rejection::{BytesRejection, FormRejection, JsonRejection, PathRejection};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use photofinish_core::api::ErrorBody;
use photofinish_github::ApiError;
use photofinish_store::StoreError;

use crate::tasks::error::TaskError;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub(crate) struct Error {
    pub status: StatusCode,
    pub message: String,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ErrorKind {
    /// The message is for anyone.
    Plain,
    /// The repository in the path does not exist, or the caller may not see it.
    MissingRepository,
    /// The message is in a parser's words, which suit a programmer and not a page.
    Unreadable,
    /// The same, for this field of the query.
    WrongField(String),
}

impl Error {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string(), kind: ErrorKind::Plain }
    }

    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn unauthorized(message: &str) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, message)
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn no_step(id: i64) -> Self {
        Self::not_found(format!("There is no step {id}. Newer results may have moved it."))
    }

    pub fn of_temporary_file(cause: std::io::Error) -> Self {
        StoreError::TemporaryFile(cause).into()
    }

    /// The cause goes to the log alone: it may name things that the caller must not see.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong on the server. Its log has the cause.")
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            _ if error.is_bad_value() => {
                Self::bad_request(format!("A value cannot be stored: {error}")).of_kind(ErrorKind::Unreadable)
            }
            StoreError::Database(cause) => {
                tracing::error!(%cause, "the database failed");
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "The database is not available. Try again shortly.")
            }
            StoreError::TemporaryFile(cause) => {
                tracing::error!(%cause, "cannot use a temporary file");
                Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "The server cannot write a temporary file. Its log has the cause.",
                )
            }
            StoreError::Replaced => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "The results were replaced while they were being read. Try again.",
            ),
            StoreError::TooManyBenchmarks(_) => Self::bad_request(format!("Nothing was stored: {error}.")),
            error => Self::internal(error),
        }
    }
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        tracing::warn!(%error, "a request needed GitHub");
        Self::new(
            StatusCode::BAD_GATEWAY,
            "GitHub did not answer as it should. Try again shortly; the server's log has the cause.",
        )
    }
}

impl From<TaskError> for Error {
    fn from(failure: TaskError) -> Self {
        match failure {
            TaskError::Store(error) => error.into(),
            TaskError::GitHub(error) => error.into(),
            TaskError::Git(_) | TaskError::TooEarly => Self::internal(failure),
        }
    }
}

macro_rules! from_rejections {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for Error {
            fn from(rejection: $rejection) -> Self {
                Self::new(rejection.status(), photofinish_core::text::shorten(&rejection.body_text(), 500))
                    .of_kind(ErrorKind::Unreadable)
            }
        }
    )*};
}
from_rejections!(BytesRejection, FormRejection, JsonRejection, PathRejection);

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(ErrorBody { error: self.message.clone() })).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, header::HeaderValue::from_static("Bearer"));
        }
        response.extensions_mut().insert(self);
        response
    }
}
