//! For `scripts/check-github`: reads lines of `[name, body]`, and says of each what our parsers make of it.
//! A name is an event's, or the id of the operation that gave the answer.

use std::io::{self, BufRead};

use photofinish_github::app::Credentials;
use photofinish_github::models::{
    Activity, CheckRuns, Comment, Installation, Installations, Permission, PullRequest, Reference, Repositories,
    Repository, Token,
};
use photofinish_github::payload::Event;
use photofinish_github::sign_in::Person;
use serde::de::DeserializeOwned;
use serde_json::Value;

fn main() -> io::Result<()> {
    for line in io::stdin().lock().lines() {
        let (name, body): (String, Value) = serde_json::from_str(&line?)?;
        println!("{}", parse(&name, body).unwrap_or_else(|error| format!("error: {error}")));
    }
    Ok(())
}

fn parse(name: &str, body: Value) -> Result<String, String> {
    fn read<T: DeserializeOwned>(body: Value) -> Result<String, String> {
        serde_json::from_value::<T>(body).map(|_| "read".to_owned()).map_err(|error| error.to_string())
    }
    match name {
        "apps/create-from-manifest" => read::<Credentials>(body),
        "apps/list-installations" => read::<Vec<Installation>>(body),
        "apps/create-installation-access-token" => read::<Token>(body),
        "apps/list-installations-for-authenticated-user" => read::<Installations>(body),
        "apps/list-repos-accessible-to-installation" | "apps/list-installation-repos-for-authenticated-user" => {
            read::<Repositories>(body)
        }
        "checks/list-for-ref" => read::<CheckRuns>(body),
        "git/get-ref" => read::<Reference>(body),
        "git/list-matching-refs" => read::<Vec<Reference>>(body),
        "issues/create-comment" => read::<Comment>(body),
        "issues/list-comments" | "issues/list-comments-for-repo" => read::<Vec<Comment>>(body),
        "pulls/get" => read::<PullRequest>(body),
        "pulls/list" => read::<Vec<PullRequest>>(body),
        "repos/get" => read::<Repository>(body),
        "repos/get-collaborator-permission-level" => read::<Permission>(body),
        "repos/list-activities" => read::<Vec<Activity>>(body),
        "users/get-authenticated" => read::<Person>(body),
        _ => match Event::parse(name, body.to_string().as_bytes()).map_err(|error| error.to_string())? {
            Event::Other => Ok("ignored".to_owned()),
            _ => Ok("read".to_owned()),
        },
    }
}
