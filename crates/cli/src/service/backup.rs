//! `photofinish backup` and `restore`. A backup is a tar file of a manifest, the secrets and `pg_dump`'s archive.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, bail, ensure};
use photofinish_core::{display, text};
use photofinish_store::{PrivateCluster, inspect, newest_migration};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::database::Database;
use crate::output::print;
use crate::settings::data_dir::{self, SECRETS};

const FORMAT: u32 = 1;
const MANIFEST: &str = "manifest.json";
const DUMP: &str = "database.dump";
const MAX_SMALL_ENTRY_BYTES: u64 = 64 << 10;

#[derive(clap::Args)]
#[command(after_help = "It works on the database in DATABASE_URL, if that is set.")]
pub struct Args {
    file: PathBuf,
    #[command(flatten)]
    data_dir: data_dir::DataDirArg,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    migration: i64,
    /// The major version of the Postgres server that was dumped.
    postgres: u32,
}

pub async fn backup(Args { file, data_dir }: Args) -> anyhow::Result<()> {
    let data_dir = data_dir.or_default(data_dir::SERVICE)?;
    ensure!(file.symlink_metadata().is_err(), "{} exists: name a new file", file.display());
    let has_data = || PrivateCluster::exists(&data_dir).with_context(|| format!("cannot read {}", data_dir.display()));
    ensure!(
        Database::given()?.is_some() || has_data()?,
        "{} holds no database: pass --data-dir, or set DATABASE_URL",
        data_dir.display()
    );
    let database = Database::reach(&data_dir).await?;
    let found = inspect(&database.options()).await.context(database.failure())?;
    let migration = found.migration.context("Photofinish has never used that database")?;
    let manifest = serde_json::to_vec(&Manifest { format: FORMAT, migration, postgres: found.version })?;

    let cannot_write = || format!("cannot write {}", file.display());
    let directory = file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // The temporary file is readable by its owner alone, and gets its name only once it is complete.
    let mut archive = tar::Builder::new(NamedTempFile::new_in(directory).with_context(cannot_write)?);
    append(&mut archive, MANIFEST, &manifest[..]).with_context(cannot_write)?;
    for secret in SECRETS {
        if data_dir.join(secret.file).try_exists().with_context(|| format!("cannot read {}", data_dir.display()))? {
            append(&mut archive, secret.file, format!("{}\n", secret.read(&data_dir)?).as_bytes())
                .with_context(cannot_write)?;
        }
    }
    let mut dump =
        PgTool::start(database.client("pg_dump", found.version)?.arg("--format=custom").stdout(Stdio::piped()))?;
    append(&mut archive, DUMP, dump.process.stdout.take().context("pg_dump has no output")?)
        .with_context(cannot_write)?;
    dump.finish("pg_dump")?;
    let written = archive.into_inner().with_context(cannot_write)?;
    written.as_file().sync_all().with_context(cannot_write)?;
    let bytes = written.persist_noclobber(&file).with_context(cannot_write)?.metadata()?.len();
    File::open(directory).and_then(|directory| directory.sync_all()).with_context(cannot_write)?;
    print(&format!(
        "Wrote {} ({}). It holds secrets, so keep it private.",
        file.display(),
        display::quantity(bytes as f64, "B")
    ))
}

fn append(archive: &mut tar::Builder<NamedTempFile>, name: &str, mut content: impl Read) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_mode(0o600);
    header.set_mtime(chrono::Utc::now().timestamp().unsigned_abs());
    let mut entry = archive.append_writer(&mut header, name)?;
    io::copy(&mut content, &mut entry)?;
    entry.finish()
}

pub async fn restore(Args { file, data_dir }: Args) -> anyhow::Result<()> {
    let opened = File::open(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let damaged = || format!("{} is not a whole backup of Photofinish", file.display());
    let mut archive = tar::Archive::new(BufReader::new(opened));
    let (mut manifest, mut secrets, mut dump) = (None, Vec::new(), None);
    for entry in archive.entries().ok().with_context(damaged)? {
        let entry = entry.ok().with_context(damaged)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if name == DUMP {
            dump = Some(entry);
            break;
        }
        let content = io::read_to_string(entry.take(MAX_SMALL_ENTRY_BYTES)).ok().with_context(damaged)?;
        if name == MANIFEST {
            manifest = serde_json::from_str::<Manifest>(&content).ok();
        }
        secrets.extend(SECRETS.into_iter().find(|secret| secret.file == name).map(|secret| (secret, content)));
    }
    let (manifest, mut dump) = manifest.zip(dump).with_context(damaged)?;
    let is_known = manifest.format <= FORMAT && manifest.migration <= newest_migration();
    ensure!(is_known, "{} was written by a newer Photofinish; upgrade this one", file.display());

    let data_dir = data_dir::create(&data_dir.or_default(data_dir::SERVICE)?)?;
    let is_ours = data_dir.metadata()?.uid() == nix::unistd::Uid::effective().as_raw();
    ensure!(
        is_ours,
        "{} is another user's, who could not read what is restored: run this as that user",
        data_dir.display()
    );
    for (secret, value) in &secrets {
        let would_be_lost = secret.read(&data_dir).is_ok_and(|present| present != value.trim());
        ensure!(!would_be_lost, "{} has another {}: restore into a new --data-dir", data_dir.display(), secret.file);
    }
    let database = Database::reach(&data_dir).await?;
    let found = inspect(&database.options()).await.context(database.failure())?;
    ensure!(
        !found.has_tables,
        "the database is not empty: restore into a new --data-dir or database, before the service first starts there"
    );
    let mut command = database.client("pg_restore", found.version.max(manifest.postgres))?;
    let mut load = PgTool::start(
        command.args(["--single-transaction", "--no-owner", "--no-privileges", "--no-comments"]).stdin(Stdio::piped()),
    )?;
    // A copy error is ignored, since pg_restore itself fails if it stops reading or its input ends early.
    let _ = load.process.stdin.take().map(|mut input| io::copy(&mut dump, &mut input).and_then(|_| input.flush()));
    load.finish("pg_restore").context("nothing was restored")?;
    for (secret, value) in secrets {
        secret.replace(&data_dir, value.trim())?;
    }
    print(&format!("Restored {}. Start the service with --data-dir {}", file.display(), data_dir.display()))
}

/// A running `pg_dump` or `pg_restore`. Its standard error goes to a file, to be quoted if it fails.
struct PgTool {
    process: Child,
    stderr: File,
}

impl PgTool {
    fn start(command: &mut Command) -> anyhow::Result<Self> {
        let stderr = tempfile::tempfile().context("cannot make a temporary file")?;
        Ok(Self { process: command.stderr(stderr.try_clone()?).spawn()?, stderr })
    }

    fn finish(mut self, name: &str) -> anyhow::Result<()> {
        if self.process.wait()?.success() {
            return Ok(());
        }
        let mut said = Vec::new();
        self.stderr.rewind().and_then(|()| self.stderr.read_to_end(&mut said))?;
        bail!("{name} failed: {}", text::one_line(&String::from_utf8_lossy(&said), 600))
    }
}
