#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

use photofinish_github::models::PullRequest;
use photofinish_github::payload::Event;
use photofinish_github::{Addresses, signature};
use serde_json::{Value, json};

#[test]
fn signatures_match_the_vector_in_githubs_documentation() {
    let (secret, body) = ("It's a Secret to Everybody", b"Hello, World!");
    let header = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    assert_eq!(signature::sign(secret, body), header);
    assert!(signature::is_valid(secret, body, header.as_bytes()));
    for wrong in [&header[..69], &header[7..], "sha256=", "", &header.replace("17", "18")] {
        assert!(!signature::is_valid(secret, body, wrong.as_bytes()), "{wrong}");
    }
}

fn is_fork(head_repo: Value) -> bool {
    let ours = json!({"id": 1, "full_name": "acme/arrays"});
    let pull_request = json!({"user": null, "head": {"repo": head_repo}, "base": {"repo": ours}});
    serde_json::from_value::<PullRequest>(pull_request).unwrap().is_fork(Some(1), "acme/arrays")
}

#[test]
fn a_head_is_a_forks_unless_it_is_shown_to_be_ours() {
    assert!(!is_fork(json!({"id": 1, "full_name": "Acme/Arrays"})));
    assert!(is_fork(json!({"id": 2, "full_name": "acme/arrays"})));
    assert!(is_fork(json!({"full_name": "other/arrays"})));
    assert!(is_fork(json!({})));
    assert!(is_fork(Value::Null));
}

#[test]
fn unknown_events_and_actions_are_no_error() {
    assert!(matches!(Event::parse("pull_request", br#"{"action": "stacked"}"#), Ok(Event::Other)));
    assert!(matches!(Event::parse("ping", b"{}"), Ok(Event::Other)));
    assert!(Event::parse("push", b"nonsense").is_err());
}

#[test]
fn one_address_of_an_enterprise_server_gives_the_others() {
    let given = |address: &str| Some(address.to_owned());
    let enterprise = Addresses::new(given("https://git.example.org"), None, None);
    assert_eq!(
        [&enterprise.api, &enterprise.issuer],
        ["https://git.example.org/api/v3", "https://git.example.org/_services/token"]
    );
    assert_eq!(Addresses::new(None, given(&enterprise.api), None), enterprise);
    assert_eq!(Addresses::new(None, given("https://api.github.com"), None), Addresses::new(None, None, None));
    assert!(
        enterprise.serves("https://git.example.org/a/b.git") && !enterprise.serves("https://git.example.org.evil/a")
    );
}
