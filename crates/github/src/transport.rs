//! Sends requests through octocrab, within GitHub's rate limits. The task queue does the retries, except while
//! a token is too new for GitHub to know it.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, ETAG, IF_NONE_MATCH, LOCATION, USER_AGENT};
use http::request::Builder;
use http::{HeaderValue, Method, Request, Response, StatusCode, Uri};
use http_body_util::BodyExt;
use octocrab::Octocrab;
use photofinish_core::model::is_loopback;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::{Addresses, ApiError};

const TIME_LIMIT: Duration = Duration::from_secs(15);
const BETWEEN_WRITES: Duration = Duration::from_secs(1);
/// For this long, parts of GitHub may answer 401 to a token that another part has just made.
const TOKEN_SPREADS: Duration = Duration::from_secs(5);
const PAGE_SIZE: usize = 100;
const MOST_PAGES: usize = 50;
const MOST_ANSWERS_KEPT: usize = 2000;

type TaggedAnswer = (String, Box<dyn Any + Send>);

pub struct Transport {
    pub addresses: Addresses,
    api: Octocrab,
    /// The client for absolute addresses outside the API, to which `api` would add its base path.
    web: Octocrab,
    accounts: Mutex<HashMap<String, Arc<Account>>>,
    /// Cached answers with their ETags, by account and path. A 304 does not count against the rate limit.
    answers: Mutex<HashMap<String, TaggedAnswer>>,
}

/// One of GitHub's rate limits, shared by the tokens that count against it.
#[derive(Default)]
struct Account {
    name: String,
    /// Until when it must wait, and how many limits it has met in a row.
    pause: Mutex<Option<(Instant, u32)>>,
    last_write: tokio::sync::Mutex<Option<Instant>>,
}

/// Calls the REST API with one token.
#[derive(Clone)]
pub struct Caller {
    transport: Arc<Transport>,
    account: Arc<Account>,
    token: Option<String>,
    token_made: Option<Instant>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Transport {
    pub fn new(addresses: Addresses) -> Result<Arc<Self>, ApiError> {
        // Through reqwest, since octocrab's own client ignores the proxy variables.
        let builder = reqwest::Client::builder().timeout(TIME_LIMIT);
        let is_local = addresses.api.parse().is_ok_and(|url| is_loopback(&url));
        let http = if is_local { builder.no_proxy() } else { builder }
            .build()
            .map_err(|error| ApiError::unreachable(&error))?;
        let api = Octocrab::builder().base_uri(&addresses.api)?.build_with_reqwest(http.clone())?;
        let web = Octocrab::builder().build_with_reqwest(http)?;
        Ok(Arc::new(Self { addresses, api, web, accounts: Mutex::default(), answers: Mutex::default() }))
    }

    /// A request outside the REST API, for sign-ins and OIDC keys. No rate limit is tracked for these.
    pub(crate) async fn fetch<T: DeserializeOwned>(&self, request: Builder, body: String) -> Result<T, ApiError> {
        match execute(&self.web, request.header(ACCEPT, "application/json").body(body)?).await? {
            response if response.status().is_success() => read(&response),
            response => Err(ApiError::Failed(format!("GitHub answered {}", response.status()))),
        }
    }

    /// Tokens that share a rate limit must name the same `account`.
    pub fn caller(self: &Arc<Self>, account: &str, token: Option<String>) -> Caller {
        let new = || Arc::new(Account { name: account.to_owned(), ..Account::default() });
        let account = Arc::clone(lock(&self.accounts).entry(account.to_owned()).or_insert_with(new));
        Caller { transport: Arc::clone(self), account, token, token_made: None }
    }
}

impl Caller {
    pub(crate) fn with_token_made(self, made: Instant) -> Self {
        Self { token_made: Some(made), ..self }
    }

    pub(crate) async fn get<T: DeserializeOwned + Clone + Send + 'static>(&self, path: &str) -> Result<T, ApiError> {
        let key = format!("{} {path}", self.account.name);
        let known = (lock(&self.transport.answers).get(&key))
            .and_then(|(tag, answer)| Some((tag.clone(), answer.downcast_ref::<T>()?.clone())));
        let request = self.request(Method::GET, path);
        let response = match known {
            Some((tag, answer)) => match self.send(request.header(IF_NONE_MATCH, tag), None).await? {
                response if response.status() == StatusCode::NOT_MODIFIED => return Ok(answer),
                response => response,
            },
            None => self.send(request, None).await?,
        };
        let tag = response.headers().get(ETAG).and_then(|tag| tag.to_str().ok()).map(str::to_owned);
        let answer: T = read(&response)?;
        // Only what is polled is worth caching.
        if let Some(tag) = tag.filter(|_| !path.contains("/check-runs") && !path.contains("/pulls/")) {
            let mut answers = lock(&self.transport.answers);
            if answers.len() >= MOST_ANSWERS_KEPT {
                answers.clear();
            }
            answers.insert(key, (tag, Box::new(answer.clone())));
        }
        Ok(answer)
    }

    /// Reads every page of a list. `items` takes the items out of one page's JSON.
    pub(crate) async fn list<P, T>(&self, path: &str, items: fn(P) -> Vec<T>) -> Result<Vec<T>, ApiError>
    where
        P: DeserializeOwned + Clone + Send + 'static,
    {
        let (mut all, joiner) = (Vec::new(), if path.contains('?') { '&' } else { '?' });
        for page in 1..=MOST_PAGES {
            all.extend(items(self.get(&format!("{path}{joiner}per_page={PAGE_SIZE}&page={page}")).await?));
            if all.len() < page * PAGE_SIZE {
                return Ok(all);
            }
        }
        Err(ApiError::Refused(format!("the list is longer than our limit of {}", MOST_PAGES * PAGE_SIZE)))
    }

    /// A write that people will see. Writes go one at a time, a second apart, as GitHub asks. The body is always
    /// parsed, since a proxy's 200 does not mean that GitHub got the request.
    pub(crate) async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<T, ApiError> {
        let mut last = self.account.last_write.lock().await;
        if let Some(last) = *last {
            tokio::time::sleep(BETWEEN_WRITES.saturating_sub(last.elapsed())).await;
        }
        let sent = self.call(method, path, Some(body)).await;
        *last = Some(Instant::now());
        sent
    }

    /// One request, with no pause before it and no ETag.
    pub(crate) async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T, ApiError> {
        read(&self.send(self.request(method, path), body).await?)
    }

    fn request(&self, method: Method, path: &str) -> Builder {
        let request = Request::builder().method(method).uri(path).header(ACCEPT, "application/vnd.github+json");
        self.token.iter().fold(request, |request, token| request.header(AUTHORIZATION, format!("Bearer {token}")))
    }

    async fn send(&self, request: Builder, body: Option<&Value>) -> Result<Response<String>, ApiError> {
        let pause = *lock(&self.account.pause);
        if let Some(left) = pause.and_then(|(until, _)| until.checked_duration_since(Instant::now())) {
            return Err(ApiError::RateLimited(left));
        }
        let mut request =
            request.header(CONTENT_TYPE, "application/json").body(body.map(Value::to_string).unwrap_or_default())?;
        let mut response = self.execute_with_known_token(&request).await?;
        // A write to a renamed repository is redirected, and octocrab cannot send a body twice.
        if let Some(path) = self.redirect_within_api(&response) {
            *request.uri_mut() = path;
            response = self.execute_with_known_token(&request).await?;
        }
        let (code, strikes) = (response.status(), pause.map_or(0, |(_, strikes)| strikes));
        if code.is_success() || code == StatusCode::NOT_MODIFIED {
            // Only an expired pause is cleared, since another request may have met a limit meanwhile.
            lock(&self.account.pause).take_if(|(until, _)| *until <= Instant::now());
            return Ok(response);
        }
        let error = ApiError::of_answer(code, response.headers(), response.body(), strikes);
        if let ApiError::RateLimited(wait) = error {
            *lock(&self.account.pause) = Some((Instant::now() + wait, strikes + 1));
        }
        Err(error)
    }

    /// Repeats a request whose token is still spreading. A task's retry would make a new token, and meet the same.
    async fn execute_with_known_token(&self, request: &Request<String>) -> Result<Response<String>, ApiError> {
        loop {
            let is_new = self.token_made.is_some_and(|made| made.elapsed() < TOKEN_SPREADS);
            match execute(&self.transport.api, request.clone()).await? {
                response if is_new && response.status() == StatusCode::UNAUTHORIZED => {
                    tokio::time::sleep(BETWEEN_WRITES).await;
                }
                response => return Ok(response),
            }
        }
    }

    /// The path that `response` redirects to. The token is sent nowhere outside the API.
    fn redirect_within_api(&self, response: &Response<String>) -> Option<Uri> {
        let api = &self.transport.addresses.api;
        let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
        let target = Url::parse(api).ok()?.join(location.to_str().ok()?).ok()?;
        target.as_str().strip_prefix(api).filter(|path| path.starts_with('/'))?.parse().ok()
    }
}

/// Returns the response whatever its status. octocrab's typed calls would hide the headers, and refuse null fields.
async fn execute(client: &Octocrab, mut request: Request<String>) -> Result<Response<String>, ApiError> {
    request.headers_mut().insert(USER_AGENT, HeaderValue::from_static("photofinish"));
    let (head, body) = client.execute(request).await?.into_parts();
    let body = match body.collect().await {
        Ok(body) => String::from_utf8_lossy(&body.to_bytes()).into_owned(),
        // The status and the headers are enough to tell a rate limit.
        Err(_) if !head.status.is_success() => String::new(),
        Err(error) => return Err(error.into()),
    };
    Ok(Response::from_parts(head, body))
}

fn read<T: DeserializeOwned>(response: &Response<String>) -> Result<T, ApiError> {
    let (code, body) = (response.status(), response.body());
    let body = if body.is_empty() && code != StatusCode::OK { "null" } else { body };
    serde_json::from_str(body).map_err(|error| match error.is_data() {
        true => ApiError::Refused(format!("its answer cannot be read: {error}")),
        false => ApiError::not_from_github(code),
    })
}
