//! What every handler and task shares.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use photofinish_github::app::Apps;
use photofinish_github::oidc::Verifier;
use photofinish_github::{Addresses, ApiError, Transport};
use photofinish_store::Store;
use tokio::sync::{Mutex, Notify, Semaphore, watch};
use tokio::time::Instant;

use crate::capacity::Capacity;
use crate::http::rates::Rates;
use crate::{Secret, metrics};

pub struct Settings {
    pub admin_token: Secret,
    /// The shared runner token. It can lease and report jobs, and nothing else.
    pub runner_token: Secret,
    /// The built-in runner's token, which never leaves the process.
    pub built_in_token: Secret,
    pub webhook_secret: Secret,
    /// The address in links that leave the service, with no slash at the end.
    pub public_url: String,
    pub github: GitHubSettings,
    /// A cache of git mirrors, for planning.
    pub mirrors: PathBuf,
    /// How long raw samples, logs and payloads are kept; `None` is for ever.
    pub retention: Option<Duration>,
    /// Requests a second from one address.
    pub rate_limit: Option<NonZeroU32>,
    /// The runners' time in 24 hours for one repository's bisections and tie-downs that nobody asked for.
    pub bisect_budget: Duration,
    pub notice_webhook: Option<NoticeWebhook>,
}

/// Where the administrator wants notices sent.
pub struct NoticeWebhook {
    /// Whoever knows a chat service's address can post there.
    pub url: Secret,
    /// The key that signs each request.
    pub secret: Option<Secret>,
    pub is_for_slack: bool,
}

#[derive(Clone)]
pub(crate) struct App {
    pub(crate) store: Store,
    pub(crate) settings: Arc<Settings>,
    pub(crate) github: Arc<GitHub>,
    /// Wakes the task workers early. They also poll, for tasks that other servers have queued.
    pub(crate) new_tasks: Arc<Notify>,
    pub(crate) inbox_load: Arc<InboxLoad>,
    /// Limits how many reports are stored at once, so that heartbeats and deliveries still get their turn.
    pub(crate) reports: Arc<Semaphore>,
    /// Limits how many large bodies are read at once, since anyone can send one before its signature is checked.
    pub(crate) large_deliveries: Arc<Semaphore>,
    pub(crate) capacity: Arc<Capacity>,
    pub(crate) rates: Option<Arc<Rates>>,
    pub(crate) metrics: Arc<metrics::Metrics>,
}

impl App {
    /// The same, on the database connections that are kept for deliveries.
    pub fn for_deliveries(&self) -> Self {
        Self { store: self.store.for_deliveries(), ..self.clone() }
    }
}

pub struct GitHubSettings {
    pub addresses: Addresses,
    /// The token for repositories that the App is not installed on.
    pub token: Option<Secret>,
    /// The polling period, set where GitHub cannot reach us with webhooks.
    pub poll: Option<Duration>,
    /// The accounts that may install the App, besides its owner.
    pub other_owners: Vec<String>,
}

pub(crate) struct GitHub {
    pub transport: Arc<Transport>,
    pub apps: Apps,
    pub oidc: Verifier,
    /// The App's webhook secret, and when it was read from the store.
    pub webhook_secret: watch::Sender<Option<(String, std::time::Instant)>>,
}

impl GitHub {
    pub fn new(settings: &GitHubSettings) -> Result<Self, ApiError> {
        let transport = Transport::new(settings.addresses.clone())?;
        Ok(Self {
            apps: Apps::new(Arc::clone(&transport)),
            oidc: Verifier::new(Arc::clone(&transport)),
            webhook_secret: Default::default(),
            transport,
        })
    }
}

#[derive(Default)]
pub(crate) struct InboxLoad {
    /// Held by the one request that is applying deliveries.
    pub(crate) acting: Mutex<()>,
    /// When a request last found `acting` held, or a backlog was found. This is how a burst is detected.
    pub(crate) busy_at: watch::Sender<Option<Instant>>,
}

impl InboxLoad {
    pub fn note_busy(&self) {
        self.busy_at.send_replace(Some(Instant::now()));
    }
}
