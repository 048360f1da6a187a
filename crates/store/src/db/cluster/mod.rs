//! A Postgres of our own, run from the installed programs, on a Unix socket in a private directory.

pub(crate) mod programs;

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, Uid, User};
use photofinish_core::text;
use photofinish_launcher::daemon;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, Connection};

use crate::ClusterError;

const ROLE: &str = "photofinish";
/// Recovery after a crash can take this long.
const START_LIMIT: Duration = Duration::from_secs(120);
const RESTART_PAUSE: Duration = Duration::from_millis(250);
/// A start fails while the cluster of a killed service is still shutting down, so some failures are allowed.
const MOST_FAILED_STARTS: u32 = 40;

/// A running Postgres. It is restarted if it dies, and shut down when this is dropped or the process is killed.
pub struct PrivateCluster {
    directory: Arc<File>,
    stop: Option<Sender<()>>,
    supervisor: Option<JoinHandle<()>>,
    _lock: Option<File>,
}

/// How to run Postgres's programs on our directory.
struct Installation {
    programs: PathBuf,
    account: Option<User>,
    /// Passed as a descriptor: the account may not be able to enter its parents, and a socket's
    /// path is limited to 107 bytes.
    directory: Arc<File>,
    log: PathBuf,
}

impl PrivateCluster {
    /// Keeps its files in `data_dir/postgres`, and its log in `data_dir/postgres.log`.
    pub async fn start(data_dir: &Path) -> Result<Self, ClusterError> {
        let path = data_dir.join("postgres");
        let io_error = |source| ClusterError::Io { path: path.clone(), source };
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&path).map_err(io_error)?;
        let lock = File::create(data_dir.join("postgres.lock")).map_err(io_error)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => ClusterError::InUse(data_dir.to_owned()),
            TryLockError::Error(error) => io_error(error),
        })?;

        let directory = Arc::new(File::open(&path).map_err(io_error)?);
        let installation = Installation {
            programs: Self::programs(data_dir)?,
            account: account_for(&directory)?,
            directory: Arc::clone(&directory),
            log: data_dir.join("postgres.log"),
        };
        if !path.join("data").exists() && !installation.initialise(&path).map_err(io_error)? {
            return Err(did_not_start(&installation.log));
        }

        let log = installation.log.clone();
        let (stop, stopped) = mpsc::channel();
        let exits = Arc::new(AtomicU32::new(0));
        let counted = Arc::clone(&exits);
        // The parent-death signal follows the spawning thread, so that thread must live as long as we do.
        let supervisor = thread::Builder::new()
            .name("postgres".to_owned())
            .spawn(move || installation.keep_running(&stopped, &counted));
        let cluster =
            Self { directory, stop: Some(stop), supervisor: Some(supervisor.map_err(io_error)?), _lock: Some(lock) };

        let started = Instant::now();
        while started.elapsed() < START_LIMIT && exits.load(Ordering::Relaxed) < MOST_FAILED_STARTS {
            if let Ok(connection) = cluster.connect_options().connect().await {
                let _ = connection.close().await;
                return Ok(cluster);
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Err(did_not_start(&log))
    }

    /// Like [`Self::start`], but a cluster that another process runs is used, and left running.
    pub async fn reach(data_dir: &Path) -> Result<Self, ClusterError> {
        match Self::start(data_dir).await {
            Err(ClusterError::InUse(_)) => {
                let path = data_dir.join("postgres");
                let directory = File::open(&path).map_err(|source| ClusterError::Io { path, source })?;
                Ok(Self { directory: Arc::new(directory), stop: None, supervisor: None, _lock: None })
            }
            started => started,
        }
    }

    pub fn exists(data_dir: &Path) -> io::Result<bool> {
        data_dir.join("postgres/data").try_exists()
    }

    /// The directory of the Postgres programs that match the data's version, or of the newest if there is no data.
    pub fn programs(data_dir: &Path) -> Result<PathBuf, ClusterError> {
        let version = fs::read_to_string(data_dir.join("postgres/data/PG_VERSION"));
        programs::find(version.ok().and_then(|text| text.trim().parse().ok()))
    }

    /// Points one of Postgres's client programs at this cluster.
    pub fn configure_client(&self, client: &mut Command) {
        daemon::share_descriptor(client, Arc::clone(&self.directory));
        client.arg("--host").arg(daemon::path_through_descriptor(&self.directory));
        client.args(["--port=5432", "--username", ROLE, "--dbname=postgres"]);
    }

    /// The options name a file descriptor, so they are valid only in this process.
    pub fn connect_options(&self) -> PgConnectOptions {
        (PgConnectOptions::new_without_pgpass().socket(daemon::path_through_descriptor(&self.directory)))
            .port(5432)
            .ssl_mode(PgSslMode::Disable)
            .username(ROLE)
            .database("postgres")
    }
}

impl Drop for PrivateCluster {
    fn drop(&mut self) {
        drop(self.stop.take());
        let _ = self.supervisor.take().map(JoinHandle::join);
    }
}

impl Installation {
    fn command(&self, program: &str) -> io::Result<Command> {
        let log = OpenOptions::new().create(true).append(true).mode(0o600).open(&self.log)?;
        let mut command = photofinish_launcher::command(self.programs.join(program));
        command.current_dir("/").env("LC_ALL", "C").stdout(log.try_clone()?).stderr(log);
        if let Some(account) = &self.account {
            command.uid(account.uid.as_raw()).gid(account.gid.as_raw());
        }
        daemon::share_descriptor(&mut command, Arc::clone(&self.directory));
        daemon::interrupt_with_this_thread(&mut command);
        Ok(command)
    }

    /// Runs `initdb` in a temporary directory and renames it, so that a kill leaves no half-made cluster.
    fn initialise(&self, path: &Path) -> io::Result<bool> {
        if let Some(account) = &self.account {
            std::os::unix::fs::chown(path, Some(account.uid.as_raw()), Some(account.gid.as_raw()))?;
        }
        let _ = fs::remove_dir_all(path.join("new"));
        let status =
            (self.command("initdb")?.arg("-D").arg(daemon::path_through_descriptor(&self.directory).join("new")))
                .args(["--username", ROLE, "--auth=trust", "--encoding=UTF8", "--no-locale", "--data-checksums"])
                .status()?;
        if status.success() {
            fs::rename(path.join("new"), path.join("data"))?;
            self.directory.sync_all()?;
        }
        Ok(status.success())
    }

    fn spawn(&self) -> io::Result<Child> {
        let directory = daemon::path_through_descriptor(&self.directory);
        (self.command("postgres")?.arg("-D").arg(directory.join("data")).arg("-k").arg(directory))
            .args(["-p", "5432", "-c", "listen_addresses="])
            .args(["-c", "fsync=on", "-c", "synchronous_commit=on", "-c", "jit=off"])
            .spawn()
    }

    fn keep_running(&self, stopped: &Receiver<()>, exits: &AtomicU32) {
        let mut server = self.spawn();
        while stopped.recv_timeout(RESTART_PAUSE) == Err(RecvTimeoutError::Timeout) {
            match server.as_mut().map(Child::try_wait) {
                Ok(Ok(None)) => continue,
                Ok(_) => tracing::warn!(log = %self.log.display(), "Postgres has ended; starting it again"),
                Err(error) => tracing::error!(%error, "cannot start Postgres"),
            }
            exits.fetch_add(1, Ordering::Relaxed);
            server = self.spawn();
        }
        if let Ok(mut server) = server {
            // SIGINT is Postgres's fast, clean shutdown.
            let _ = kill(Pid::from_raw(server.id().cast_signed()), Signal::SIGINT);
            let _ = server.wait();
        }
    }
}

/// Root must run Postgres as someone else: the directory's owner if it has one, else `postgres`.
fn account_for(directory: &File) -> Result<Option<User>, ClusterError> {
    if !Uid::effective().is_root() {
        return Ok(None);
    }
    let account = match directory.metadata().map_or(0, |metadata| metadata.uid()) {
        0 => User::from_name("postgres"),
        owner => User::from_uid(Uid::from_raw(owner)),
    };
    account.ok().flatten().map(Some).ok_or(ClusterError::NoAccount)
}

fn did_not_start(log: &Path) -> ClusterError {
    let log = fs::read(log).unwrap_or_default();
    ClusterError::DidNotStart(text::tail(String::from_utf8_lossy(&log).trim_end(), 1500).to_owned())
}
