//! The database that the settings choose: the one in `DATABASE_URL`, or else the private one.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use percent_encoding::percent_decode_str;
use photofinish_store::{PgConnectOptions, PrivateCluster};
use url::Url;

use crate::settings::environment;

pub enum Database {
    Given(Url, Box<PgConnectOptions>),
    Private(PrivateCluster),
}

impl Database {
    pub fn given() -> anyhow::Result<Option<Self>> {
        let Some(url) = environment::secret("DATABASE_URL")? else { return Ok(None) };
        ensure!(url.starts_with("postgres"), "DATABASE_URL must start with postgres://");
        let options: PgConnectOptions = url.parse().context("DATABASE_URL is not valid")?;
        // PgBouncer refuses this parameter. Since version 12, Postgres prints floats exactly without it.
        let options = options.extra_float_digits(None);
        Ok(Some(Self::Given(url.parse().context("DATABASE_URL is not valid")?, Box::new(options))))
    }

    /// Finds the database for a command that must work whether or not the service is running.
    pub async fn reach(data_dir: &Path) -> anyhow::Result<Self> {
        match Self::given()? {
            Some(given) => Ok(given),
            None => Ok(Self::Private(PrivateCluster::reach(data_dir).await?)),
        }
    }

    pub fn options(&self) -> PgConnectOptions {
        match self {
            Self::Given(_, options) => (**options).clone(),
            Self::Private(cluster) => cluster.connect_options(),
        }
    }

    pub fn failure(&self) -> &'static str {
        match self {
            Self::Given(..) => "cannot open the database in DATABASE_URL",
            Self::Private(_) => "cannot open the private database",
        }
    }

    /// One of Postgres's client programs, for a server of this major version.
    pub fn client(&self, name: &str, version: u32) -> anyhow::Result<Command> {
        // The oldest version that is new enough is used, since a newer one's output may not load into that server.
        let found = photofinish_store::find_programs(name).into_iter().find(|(own, _)| *own >= version);
        let (_, directory) = found.with_context(|| {
            format!("{name} {version} or later is not installed: `apt install postgresql-client-{version}`")
        })?;
        let mut command = photofinish_launcher::command(directory.join(name));
        command.arg("--no-password");
        match self {
            Self::Private(cluster) => cluster.configure_client(&mut command),
            Self::Given(url, _) => {
                command.envs(std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PG")));
                let (url, password) = without_password(url);
                command.arg("--dbname").arg(url.as_str()).envs(password.map(|password| ("PGPASSWORD", password)));
            }
        }
        Ok(command)
    }
}

/// Splits the password from the URL, since every user of the machine can read a program's arguments.
fn without_password(url: &Url) -> (Url, Option<String>) {
    let fields = url.query().into_iter().flat_map(|query| query.split('&'));
    let (in_query, others): (Vec<&str>, Vec<&str>) = fields.partition(|field| field.starts_with("password="));
    let password = in_query.last().and_then(|field| field.strip_prefix("password=")).or(url.password());
    let mut bare = url.clone();
    let _ = bare.set_password(None);
    bare.set_query(Some(others.join("&")).filter(|query| !query.is_empty()).as_deref());
    (bare, password.map(|password| percent_decode_str(password).decode_utf8_lossy().into_owned()))
}
