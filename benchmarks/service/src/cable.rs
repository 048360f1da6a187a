//! A connection to Postgres that can be cut.

use std::path::PathBuf;
use std::time::Instant;

use tokio::net::{TcpListener, UnixStream};
use tokio::sync::watch;

pub struct Cable {
    pub database_url: String,
    cut_until: watch::Sender<Instant>,
}

impl Cable {
    pub async fn to(socket: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let database_url =
            format!("postgres://photofinish@{}/postgres?sslmode=disable", listener.local_addr().unwrap());
        let (cut_until, cuts) = watch::channel(Instant::now());
        tokio::spawn(async move {
            while let Ok((mut near, _)) = listener.accept().await {
                let mut cuts = cuts.clone();
                if *cuts.borrow_and_update() > Instant::now() {
                    continue;
                }
                let Ok(mut far) = UnixStream::connect(&socket).await else { continue };
                near.set_nodelay(true).unwrap();
                tokio::spawn(async move {
                    tokio::select! {
                        _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                        _ = cuts.changed() => {}
                    }
                });
            }
        });
        Self { database_url, cut_until }
    }

    /// Drops every connection wherever it is, and each new one until then.
    pub fn cut(&self, until: Instant) {
        self.cut_until.send_replace(until);
    }
}
