//! Where a repository is fetched from. It may hold a password, so it prints without one.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use photofinish_launcher::Cancel;
use url::Url;

use crate::GitError;
use crate::command::Git;

pub(crate) const REMOTE: &str = "source";

#[derive(Clone)]
pub struct CloneUrl(String);

impl CloneUrl {
    pub(crate) fn as_path(&self) -> Option<&Path> {
        Some(Path::new(&self.0)).filter(|path| path.is_absolute())
    }

    pub(crate) fn is_local(&self) -> bool {
        self.0.starts_with('/') || self.0.starts_with("file://")
    }

    /// Asks the remote for its head, to see whether it can be read at all.
    pub fn probe(&self, cancel: &Cancel) -> Result<(), GitError> {
        self.ask_remote(Git::new(Path::new("/"), "ls-remote", cancel).args([REMOTE, "HEAD"])).map(drop)
    }

    /// Runs git with [`REMOTE`] defined.
    pub(crate) fn ask_remote(&self, git: Git<'_>) -> Result<String, GitError> {
        let mut settings = vec![(format!("remote.{REMOTE}.url"), self.0.clone())];
        // git hands a password that has worked to every helper, which may save it in the place of the user's own.
        settings.extend(self.user_and_password().map(|_| ("credential.helper".to_owned(), String::new())));
        git.secret_settings(&settings).text().map_err(|error| self.redact(error))
    }

    /// Lets git-lfs use the password, but only for this repository: a commit can name any server in `.lfsconfig`.
    pub(crate) fn sign_in_to_lfs<'a>(&self, git: Git<'a>) -> Git<'a> {
        let Some(user_and_password) = self.user_and_password() else { return git };
        let shown = self.to_string();
        let repository = shown.trim_end_matches('/');
        let repository = repository.strip_suffix(".git").unwrap_or(repository);
        git.signed_in(&format!("{repository}.git/info/lfs"), &user_and_password)
    }

    fn user_and_password(&self) -> Option<Vec<u8>> {
        let url = self.as_http()?;
        Some(percent_decode_str(&format!("{}:{}", url.username(), url.password()?)).collect())
    }

    /// Takes the address out of text that anyone may read. It can name a host or a directory of the operator's.
    pub fn conceal(&self, text: &str) -> String {
        let shown = self.to_string();
        let whole = shown.trim_end_matches('/');
        let (host, path) = match Url::parse(whole).ok().filter(|_| whole.contains("://")) {
            Some(url) => (url.host_str().unwrap_or_default().to_owned(), url.path().to_owned()),
            None if self.is_local() => (String::new(), whole.to_owned()),
            None => {
                let (login, path) = whole.split_once(':').unwrap_or_default();
                (login.rsplit('@').next().unwrap_or_default().to_owned(), path.to_owned())
            }
        };
        let path_alone = if self.is_local() { path.clone() } else { format!("'{path}'") };
        let forms = [&self.0, whole, whole.trim_end_matches(".git"), &path_alone];
        let long_forms = forms.into_iter().filter(|form| form.len() > 3);
        let text = long_forms.fold(text.to_owned(), |text, form| text.replace(form, "[the clone address]"));
        if host.is_empty() || host == "github.com" {
            return text;
        }
        // An ssh alias can be any word, so a host counts only where git, ssh and curl name one.
        let leads =
            ["://", "@", "host ", "host: ", "hostname ", "connect to ", "connection to ", "Connection to ", "'"];
        let is_plain_word = !host.contains(['.', ':']);
        let leads = if is_plain_word { &leads[..] } else { &[""] };
        leads.iter().fold(text, |text, lead| text.replace(&format!("{lead}{host}"), &format!("{lead}[the clone host]")))
    }

    /// Like [`Self::conceal`], for an error.
    pub fn conceal_in(&self, error: GitError) -> GitError {
        match error {
            GitError::Failed { action, message } => GitError::Failed { action, message: self.conceal(&message) },
            GitError::MissingCommit { sha, .. } => GitError::MissingCommit { sha, url: "the repository".to_owned() },
            error => error,
        }
    }

    /// Removes the password from an error, since git repeats parts of the address in its messages.
    fn redact(&self, error: GitError) -> GitError {
        let GitError::Failed { action, mut message } = error else { return error };
        message = message.replace(&self.0, &self.to_string());
        if let Some(url) = self.as_http() {
            let secret = url.password().unwrap_or(url.username());
            if !secret.is_empty() {
                message = message.replace(secret, "***");
            }
        }
        GitError::Failed { action, message }
    }

    fn as_http(&self) -> Option<Url> {
        Url::parse(&self.0).ok().filter(|url| url.scheme().starts_with("http"))
    }
}

impl FromStr for CloneUrl {
    type Err = GitError;

    fn from_str(text: &str) -> Result<Self, GitError> {
        let is_remote = match text.split_once("://") {
            Some((scheme, _)) => ["https", "http", "ssh", "git", "file"].contains(&scheme) && Url::parse(text).is_ok(),
            // scp's form: user@host:path. Two colons would name a helper program.
            None => text
                .split_once(':')
                .is_some_and(|(host, path)| !host.is_empty() && !host.contains('/') && !path.starts_with(':')),
        };
        if text.len() > 2000
            || text.contains(char::is_control)
            || text.starts_with('-')
            || !(is_remote || text.starts_with('/'))
        {
            return Err(GitError::BadUrl("a clone URL is an https, ssh, git or file address, or an absolute path"));
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for CloneUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(mut url) = self.as_http() else { return f.write_str(&self.0) };
        let _ = url.set_password(None);
        let _ = url.set_username("");
        url.fmt(f)
    }
}
