//! The page that gives the command for a new runner, and makes its token.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use photofinish_core::api::{NewRunnerToken, jobs};
use photofinish_core::config::Label;
use serde::Deserialize;

use super::{routes, tokens};
use crate::App;
use crate::auth::Administrator;
use crate::http::{Error, Query, Result, Submitted};
use crate::ui::{self, Frame, address};

#[derive(Deserialize)]
pub(crate) struct Wanted {
    /// Separated by commas.
    labels: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct TokenForm {
    name: String,
}

#[derive(Template)]
#[template(path = "fleet/new_runner.html")]
struct NewRunnerPage {
    frame: Frame,
    labels: Vec<Label>,
    /// Set just after it was made.
    token: Option<String>,
}

/// Anyone may read it, since a job that waits for a runner leads here.
pub(crate) async fn form(frame: Frame, Query(wanted): Query<Wanted>) -> Result<Response> {
    ui::render(&NewRunnerPage { frame, labels: routes::labels(wanted.labels.as_deref())?, token: None })
}

pub(crate) async fn make_token(
    State(app): State<App>,
    frame: Frame,
    _: Administrator,
    Query(wanted): Query<Wanted>,
    Submitted(form): Submitted<TokenForm>,
) -> Result<Response> {
    let labels = routes::labels(wanted.labels.as_deref())?;
    let name = form.name.trim().parse().map_err(|cause| Error::bad_request(format!("The name is wrong: {cause}.")))?;
    let token = tokens::make(&app, &NewRunnerToken { name, repositories: Vec::new() }).await?.token;
    ui::render(&NewRunnerPage { frame, labels, token })
}

impl NewRunnerPage {
    fn needs_gpu(&self) -> bool {
        self.labels.iter().any(|label| label.as_str() == "gpu")
    }

    fn command(&self) -> String {
        // A runner finds its own cards. With `--only-for`, one that has none says so and stops.
        let flags = self.labels.iter().map(|label| match label.as_str() {
            "gpu" => " --only-for gpu".to_owned(),
            label => format!(" --label={}", shlex::try_quote(label).unwrap_or_default()),
        });
        self.frame
            .command(self.token.as_deref().unwrap_or("RUNNER_TOKEN"), format!("runner{}", flags.collect::<String>()))
    }

    fn action(&self) -> String {
        address(&self.frame.path, &[("labels", self.frame.field("labels")), ("from", &self.frame.here())])
    }
}
