//! What someone with write access can ask of a pull request, from its page or the API.

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use photofinish_core::api::{Acknowledge, Approve, Run};
use photofinish_core::planning::BotCommand;
use photofinish_store::{Command, Target};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::App;
use crate::auth::Writer;
use crate::http::{Error, Last, Path, Query, Result, Submitted};
use crate::ui::Frame;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Shown {
    /// The id of the comparison that the command is meant for. If a newer one has come, nothing is done.
    comparison: Option<i64>,
}

pub(crate) struct CommandRequest {
    app: App,
    frame: Frame,
    writer: Writer,
    number: i32,
    comparison: Option<i64>,
}

impl FromRequestParts<App> for CommandRequest {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let (frame, writer) =
            (Frame::from_request_parts(parts, app).await?, Writer::from_request_parts(parts, app).await?);
        let Path((_, _, number)) = Last::<i32>::from_request_parts(parts, app).await?;
        let Query(Shown { comparison }) = Query::from_request_parts(parts, app).await?;
        Ok(Self { app: app.clone(), frame, writer, number, comparison })
    }
}

pub(crate) async fn approve(request: CommandRequest, Submitted(body): Submitted<Approve>) -> Result<Response> {
    request.ask(BotCommand::approve(&body.commit), None).await
}

pub(crate) async fn acknowledge(request: CommandRequest, Submitted(body): Submitted<Acknowledge>) -> Result<Response> {
    // The page's field has several lines, so that Enter does not send it.
    let reason = if request.frame.is_json() { body.reason } else { body.reason.replace("\r\n", " ") };
    let request = CommandRequest { comparison: body.comparison_id.or(request.comparison), ..request };
    request.ask(BotCommand::acknowledge(&reason), body.headline).await
}

pub(crate) async fn withdraw(request: CommandRequest) -> Result<Response> {
    request.ask(Ok(BotCommand::Withdraw), None).await
}

pub(crate) async fn run(request: CommandRequest, Submitted(body): Submitted<Run>) -> Result<Response> {
    request.ask(BotCommand::run(&body.filter.unwrap_or_default()), None).await
}

pub(crate) async fn run_again(request: CommandRequest) -> Result<Response> {
    request.ask(Ok(BotCommand::RunAgain), None).await
}

pub(crate) async fn cancel(request: CommandRequest) -> Result<Response> {
    request.ask(Ok(BotCommand::Cancel), None).await
}

impl CommandRequest {
    async fn ask(self, action: std::result::Result<BotCommand, String>, headline: Option<String>) -> Result<Response> {
        let Self { app, frame, writer: Writer { repository, name }, number, comparison } = self;
        let (target, action) = (Target::PullRequest { number, comparison }, action.map_err(Error::bad_request)?);
        let command = Command { headline, ..Command::given_now(name, target, Ok(action)) };
        crate::github::inbox::catch_up(&app, repository.id, number).await?;
        if app.store.newest_comparison(repository.id, number).await?.is_none() {
            return Err(Error::not_found(format!("No delivery has arrived for pull request {number}.")));
        }
        let outcome = app.store.run_command(repository.id, &command, None).await?;
        app.new_tasks.notify_waiters();
        let comparison_id = outcome.map_err(|cause| Error::new(StatusCode::CONFLICT, cause))?.0;
        let path = format!("/repos/{}/pulls/{number}", repository.name);
        Ok(frame.after_queueing(&app, comparison_id, &path))
    }
}
