//! What someone with write access can ask of a pull request, from its page or the API.

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use photofinish_core::api::{Acknowledge, Approve, Queued, Run};
use photofinish_core::order::Order;
use photofinish_store::{Command, Target};

use super::{Last, Path, Submitted};
use crate::App;
use crate::access::Writer;
use crate::error::{Error, Result};
use crate::pages::Frame;

pub(super) struct Asking {
    app: App,
    frame: Frame,
    writer: Writer,
    number: i32,
}

impl FromRequestParts<App> for Asking {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let (frame, writer) =
            (Frame::from_request_parts(parts, app).await?, Writer::from_request_parts(parts, app).await?);
        let Path((_, _, number)) = Last::<i32>::from_request_parts(parts, app).await?;
        Ok(Self { app: app.clone(), frame, writer, number })
    }
}

pub(super) async fn approve(asking: Asking, Submitted(body): Submitted<Approve>) -> Result<Response> {
    asking.ask(Order::approve(&body.commit), (None, None)).await
}

pub(super) async fn acknowledge(asking: Asking, Submitted(body): Submitted<Acknowledge>) -> Result<Response> {
    asking.ask(Order::acknowledge(&body.reason), (body.comparison_id, body.headline)).await
}

pub(super) async fn run(asking: Asking, Submitted(body): Submitted<Run>) -> Result<Response> {
    asking.ask(Order::run(&body.filter.unwrap_or_default()), (None, None)).await
}

pub(super) async fn run_again(asking: Asking) -> Result<Response> {
    asking.ask(Ok(Order::RunAgain), (None, None)).await
}

pub(super) async fn cancel(asking: Asking) -> Result<Response> {
    asking.ask(Ok(Order::Cancel), (None, None)).await
}

impl Asking {
    async fn ask(
        self,
        order: std::result::Result<Order, String>,
        (comparison, headline): (Option<i64>, Option<String>),
    ) -> Result<Response> {
        let Self { app, frame, writer: Writer { repository, name }, number } = self;
        let command = Command {
            login: name,
            user_id: None,
            comment_id: None,
            headline,
            given_at: chrono::Utc::now(),
            target: Target::PullRequest { number, comparison },
            order: Ok(order.map_err(Error::bad_request)?),
        };
        crate::inbox::catch_up(&app, repository.id, number).await?;
        if app.store.newest_comparison(repository.id, number).await?.is_none() {
            return Err(Error::not_found(format!("No delivery has arrived for pull request {number}.")));
        }
        let obeyed = app.store.obey(repository.id, &command, None).await?;
        app.new_tasks.notify_waiters();
        let comparison_id = obeyed.map_err(|cause| Error::new(StatusCode::CONFLICT, cause))?.0;
        let path = format!("/repos/{}/pulls/{number}", repository.name);
        let queued = Queued { comparison_id, url: format!("{}{path}", app.settings.public_url) };
        Ok(frame.after_action((StatusCode::ACCEPTED, Json(queued)), &path))
    }
}
