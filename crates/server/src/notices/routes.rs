//! A repository's notices, as a page and as an Atom feed.

use askama::Template;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, SecondsFormat, Utc};
use photofinish_core::api::{Notice, NoticeKind, NoticeList};
use photofinish_core::model::RepoName;

use super::wording::Wording;
use crate::http::{Error, Result};
use crate::ui::{Frame, Visit, age};

#[derive(Template)]
#[template(path = "history/notices.html")]
struct NoticesPage {
    frame: Frame,
    repository: RepoName,
    list: NoticeList,
}

#[derive(Template)]
#[template(path = "history/notices.xml", escape = "html")]
struct Feed<'a> {
    repository: &'a str,
    /// The address of the page.
    url: String,
    entries: Vec<Wording<'a>>,
}

impl NoticesPage {
    fn wording<'a>(&'a self, notice: &'a Notice) -> Wording<'a> {
        Wording { notice, repository: self.repository.as_str(), public_url: "" }
    }
}

impl Feed<'_> {
    fn time(entry: Option<&Wording<'_>>) -> String {
        entry
            .map_or(DateTime::<Utc>::UNIX_EPOCH, |entry| entry.notice.created_at)
            .to_rfc3339_opts(SecondsFormat::Secs, true)
    }
}

pub(crate) async fn list(Visit { app, frame, repository }: Visit) -> Result<Response> {
    let list = NoticeList { notices: app.store.notices(repository.id).await? };
    frame.respond(list, |frame, list| NoticesPage { frame, repository: repository.name, list })
}

pub(crate) async fn feed(Visit { app, repository, .. }: Visit) -> Result<Response> {
    let (notices, public_url) = (app.store.notices(repository.id).await?, &app.settings.public_url);
    let repository = repository.name.as_str();
    let entries = notices.iter().map(|notice| Wording { notice, repository, public_url }).collect();
    let feed = Feed { repository, url: format!("{public_url}/repos/{repository}/notices"), entries };
    // XML has no way to write these two.
    let xml = feed.render().map_err(Error::internal)?.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    Ok(([(header::CONTENT_TYPE, "application/atom+xml; charset=utf-8")], xml).into_response())
}
