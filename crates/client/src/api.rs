//! Calls to a Photofinish server.

use std::time::Duration;

use photofinish_core::api::{
    AddRepository, AddedRepository, Approve, Backfill, Backfilled, ComparisonView, Declined, Departure, ErrorBody,
    Fleet, Heartbeat, INSTANCE_HEADER, Imported, Lease, LeaseRequest, NewRunnerToken, NewToken, PairedUpload,
    ProfileReport, QueueDepth, Queued, Report, RepositoryOverview, RunnerCalibration, RunnerToken, RunnerTokenList,
    Runs, Upload, UploadToken, UploadTokenList, Uploaded,
};
use photofinish_core::model::{RepoName, is_loopback};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// This time-out is well inside a lease, so that one heartbeat which hangs does not lose the job.
const HEARTBEAT_LIMIT: Duration = Duration::from_secs(8);
const DEPARTURE_LIMIT: Duration = Duration::from_secs(2);
const REPORT_LIMIT: Duration = Duration::from_secs(600);

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("{0:?} is not a server's address, such as http://127.0.0.1:8080")]
    BadUrl(String),
    #[error("cannot reach the server at {url}: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("the server answered {status}: {message}")]
    Refused { status: StatusCode, message: String },
    #[error("the runner takes no job, since {0}")]
    TakesNoJob(String),
}

impl ClientError {
    /// Whether the same request may succeed later.
    pub fn is_temporary(&self) -> bool {
        match self {
            Self::BadUrl(_) | Self::TakesNoJob(_) => false,
            Self::Unreachable { .. } => true,
            Self::Refused { status, .. } => status.is_server_error() || *status == StatusCode::TOO_MANY_REQUESTS,
        }
    }

    pub(crate) fn is_lost_lease(&self) -> bool {
        matches!(self, Self::Refused { status: StatusCode::CONFLICT | StatusCode::UNAUTHORIZED, .. })
    }
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    token: String,
    instance: Option<String>,
}

impl Client {
    pub fn new(url: &str, token: &str) -> Result<Self, ClientError> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let parsed = parsed.ok_or_else(|| ClientError::BadUrl(url.to_owned()))?;
        let mut builder = reqwest::Client::builder().timeout(TIME_LIMIT).connect_timeout(Duration::from_secs(10));
        if is_loopback(&parsed) {
            builder = builder.no_proxy();
        }
        // Local HTTP needs no certificates, and reading the system's takes much of the time of a short command.
        if parsed.scheme() == "http" && is_loopback(&parsed) {
            builder = builder.tls_certs_only([]);
        }
        let url = url.trim_end_matches('/').to_owned();
        let http = builder.build().map_err(|error| unreachable(&url, &error))?;
        Ok(Self { http, url, token: token.to_owned(), instance: None })
    }

    /// Sends `id` with each request. Only a client with the same `id` can act on the jobs that this one leases.
    pub fn as_instance(self, id: &str) -> Self {
        Self { instance: Some(id.to_owned()), ..self }
    }

    pub async fn add_repository(&self, repository: &AddRepository) -> Result<AddedRepository, ClientError> {
        self.read(self.send(self.request(Method::POST, "/api/v1/repos").json(repository)).await?).await
    }

    pub async fn repository(&self, repository: &RepoName) -> Result<RepositoryOverview, ClientError> {
        self.get(&format!("/api/v1/repos/{repository}")).await
    }

    pub async fn remove_repository(&self, repository: &RepoName) -> Result<(), ClientError> {
        let request = self.request(Method::DELETE, &format!("/api/v1/repos/{repository}"));
        self.send(request.timeout(REPORT_LIMIT)).await.map(drop)
    }

    pub async fn pull_request(&self, repository: &RepoName, number: i32) -> Result<ComparisonView, ClientError> {
        self.get(&format!("/api/v1/repos/{repository}/pulls/{number}")).await
    }

    /// Sending an upload twice does no harm, so temporary failures are retried.
    pub async fn upload(&self, repository: &RepoName, upload: &Upload) -> Result<Uploaded, ClientError> {
        self.post_with_retries(&format!("/api/v1/repos/{repository}/uploads"), upload).await
    }

    pub async fn upload_paired(&self, repository: &RepoName, upload: &PairedUpload) -> Result<Uploaded, ClientError> {
        self.post_with_retries(&format!("/api/v1/repos/{repository}/uploads/paired"), upload).await
    }

    pub async fn import(&self, repository: &RepoName, runs: &Runs) -> Result<Imported, ClientError> {
        self.post_with_retries(&format!("/api/v1/repos/{repository}/import"), runs).await
    }

    pub async fn backfill(&self, repository: &RepoName, choice: &Backfill) -> Result<Backfilled, ClientError> {
        self.post_with_retries(&format!("/api/v1/repos/{repository}/backfill"), choice).await
    }

    pub async fn approve(&self, repository: &RepoName, number: i32, approval: &Approve) -> Result<Queued, ClientError> {
        self.post_with_retries(&format!("/api/v1/repos/{repository}/pulls/{number}/approve"), approval).await
    }

    /// Fetches an OIDC token. The client's URL must be the one at which GitHub Actions hands them out.
    pub async fn oidc_token(&self, audience: &str) -> Result<String, ClientError> {
        #[derive(serde::Deserialize)]
        struct Answer {
            value: String,
        }
        let audience: String = url::form_urlencoded::byte_serialize(audience.as_bytes()).collect();
        let request = self.request(Method::GET, &format!("&audience={audience}"));
        Ok(self.read::<Answer>(self.send(request).await?).await?.value)
    }

    pub async fn export(&self, repository: &RepoName, after: i64) -> Result<Runs, ClientError> {
        let request = self.request(Method::GET, &format!("/api/v1/repos/{repository}/export?after={after}"));
        self.read(self.send(request.timeout(REPORT_LIMIT)).await?).await
    }

    pub async fn add_token(&self, repository: &RepoName, token: &NewToken) -> Result<UploadToken, ClientError> {
        let request = self.request(Method::POST, &format!("/api/v1/repos/{repository}/tokens"));
        self.read(self.send(request.json(token)).await?).await
    }

    pub async fn tokens(&self, repository: &RepoName) -> Result<UploadTokenList, ClientError> {
        self.get(&format!("/api/v1/repos/{repository}/tokens")).await
    }

    pub async fn revoke_token(&self, repository: &RepoName, id: i64) -> Result<(), ClientError> {
        self.send(self.request(Method::DELETE, &format!("/api/v1/repos/{repository}/tokens/{id}"))).await.map(drop)
    }

    pub async fn add_runner_token(&self, token: &NewRunnerToken) -> Result<RunnerToken, ClientError> {
        self.read(self.send(self.request(Method::POST, "/api/v1/runner-tokens").json(token)).await?).await
    }

    pub async fn runner_tokens(&self) -> Result<RunnerTokenList, ClientError> {
        self.get("/api/v1/runner-tokens").await
    }

    pub async fn revoke_runner_token(&self, id: i64) -> Result<(), ClientError> {
        self.send(self.request(Method::DELETE, &format!("/api/v1/runner-tokens/{id}"))).await.map(drop)
    }

    pub async fn fleet(&self) -> Result<Fleet, ClientError> {
        self.get("/api/v1/fleet").await
    }

    pub async fn queue_depth(&self) -> Result<QueueDepth, ClientError> {
        self.get("/api/v1/queue").await
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ClientError> {
        self.read(self.send(self.request(Method::GET, path)).await?).await
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    async fn post_with_retries<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, ClientError> {
        self.read(self.send_with_retries(path, body).await?).await
    }

    async fn send_with_retries(&self, path: &str, body: &impl Serialize) -> Result<Response, ClientError> {
        let mut pauses = [1, 2, 4].map(Duration::from_secs).into_iter();
        loop {
            match (self.send(self.request(Method::POST, path).timeout(REPORT_LIMIT).json(body)).await, pauses.next()) {
                (Err(error), Some(pause)) if error.is_temporary() => tokio::time::sleep(pause).await,
                (sent, _) => return sent,
            }
        }
    }

    /// Sends a webhook delivery, as GitHub would.
    pub async fn deliver(&self, headers: &[(&str, &str)], body: String) -> Result<(), ClientError> {
        let request = self.http.post(format!("{}/webhooks/github", self.url)).body(body);
        self.send(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))).await.map(drop)
    }

    pub(crate) async fn lease(&self, request: &LeaseRequest) -> Result<Option<Lease>, ClientError> {
        let response = self.send(self.request(Method::POST, "/api/v1/jobs/lease").json(request)).await?;
        if response.status() == StatusCode::NO_CONTENT { Ok(None) } else { self.read(response).await }
    }

    pub(crate) async fn decline(&self, declined: &Declined) -> Result<(), ClientError> {
        self.send(self.request(Method::POST, "/api/v1/jobs/decline").json(declined)).await.map(drop)
    }

    pub(crate) async fn leave(&self, departure: &Departure) -> Result<(), ClientError> {
        self.send(self.request(Method::POST, "/api/v1/jobs/leave").timeout(DEPARTURE_LIMIT).json(departure))
            .await
            .map(drop)
    }

    pub(crate) async fn heartbeat(&self, job: i64, heartbeat: &Heartbeat) -> Result<(), ClientError> {
        let request = self.request(Method::POST, &format!("/api/v1/jobs/{job}/heartbeat"));
        self.send(request.timeout(HEARTBEAT_LIMIT).json(heartbeat)).await.map(drop)
    }

    pub(crate) async fn report(&self, job: i64, report: &Report) -> Result<(), ClientError> {
        let request = self.request(Method::POST, &format!("/api/v1/jobs/{job}/report"));
        self.send(request.timeout(REPORT_LIMIT).json(report)).await.map(drop)
    }

    /// Sending them twice does no harm, so temporary failures are retried.
    pub(crate) async fn add_profiles(&self, job: i64, report: &ProfileReport) -> Result<(), ClientError> {
        self.send_with_retries(&format!("/api/v1/jobs/{job}/profiles"), report).await.map(drop)
    }

    pub(crate) async fn add_calibration(&self, calibration: &RunnerCalibration) -> Result<(), ClientError> {
        self.send(self.request(Method::POST, "/api/v1/calibrations").json(calibration)).await.map(drop)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token);
        self.instance.iter().fold(request, |request, id| request.header(INSTANCE_HEADER, id))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, ClientError> {
        let response = request.send().await.map_err(|error| unreachable(&self.url, &error))?;
        let status = response.status();
        let is_a_page =
            response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
        if status.is_success() && is_a_page {
            // A proxy's own page does not mean that a report has been stored.
            return Err(ClientError::Unreachable {
                url: self.url.clone(),
                cause: "a web page answered in its place".to_owned(),
            });
        }
        if status.is_success() {
            return Ok(response);
        }
        let message = response.json::<ErrorBody>().await.map(|body| body.error);
        Err(ClientError::Refused {
            status,
            message: message.unwrap_or_else(|_| format!("is {} a Photofinish server?", self.url)),
        })
    }

    async fn read<T: DeserializeOwned>(&self, response: Response) -> Result<T, ClientError> {
        response.json().await.map_err(|error| unreachable(&self.url, &error))
    }
}

fn unreachable(url: &str, error: &reqwest::Error) -> ClientError {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
    ClientError::Unreachable { url: url.to_owned(), cause: causes.last().map(ToString::to_string).unwrap_or_default() }
}
