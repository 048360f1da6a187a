//! A webhook's receiver, which keeps what it is sent.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use tokio::task::JoinHandle;

use crate::eventually;

pub struct Receiver {
    pub url: String,
    requests: Arc<Mutex<Vec<(HeaderMap, String)>>>,
    serving: JoinHandle<std::io::Result<()>>,
}

impl Receiver {
    /// It answers its first requests with `codes`, and the rest with 200.
    pub async fn start(codes: &'static [u16]) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/secret-path", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let kept = Arc::clone(&requests);
        let receive = async move |headers: HeaderMap, body: String| {
            let mut kept = kept.lock().unwrap();
            kept.push((headers, body));
            StatusCode::from_u16(codes.get(kept.len() - 1).copied().unwrap_or(200)).unwrap()
        };
        let routes = Router::new().route("/secret-path", post(receive));
        Self { url, requests, serving: tokio::spawn(axum::serve(listener, routes).into_future()) }
    }

    /// Waits until it has had `count` requests or more, and returns them all.
    pub async fn requests(&self, count: usize) -> Vec<(HeaderMap, String)> {
        let all = async || Some(self.requests.lock().unwrap().clone()).filter(|all| all.len() >= count);
        eventually("requests to the webhook", all).await
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.serving.abort();
    }
}
