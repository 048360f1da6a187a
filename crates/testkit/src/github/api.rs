//! The fake GitHub's REST API, with its authentication, permissions, rate limits and size limits.

use std::collections::HashMap;
use std::io::Write;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use chrono::Utc;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::keys;
use super::world::{APP_ID, CLIENT_SECRET, Fault, Grant, INSTALLATION_ID, PostedStatus, Shared, World, now, user};

const LIMIT_SECONDS: u64 = 3;
/// Requests this soon after a rate limit began may already have been on their way, so they are not offences.
const IN_FLIGHT: Duration = Duration::from_secs(1);

struct Call<'a> {
    method: &'a str,
    query: &'a HashMap<String, String>,
    body: Value,
    grant: Grant,
}

type Answer = Result<Value, (u16, String)>;

fn refuse(code: u16, message: &str) -> Answer {
    Err((code, message.to_owned()))
}

pub(super) async fn serve(
    State(world): State<Shared>,
    method: Method,
    Path(path): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let world = &mut *world.lock().unwrap();
    if let Some(page) = world.intercept(method.as_str(), &format!("/{path}")) {
        return page;
    }
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap());
    let reply = |code: u16, body: Value| (StatusCode::from_u16(code).unwrap(), Json(body));
    let (method, body) = (method.as_str(), serde_json::from_slice(&body).unwrap_or_default());
    record(&json!({"method": method, "path": format!("/{path}"), "query": query, "body": body}));
    let grant = match header("authorization").map(|value| value.trim_start_matches("Bearer ")) {
        None => Some(Grant::Nobody),
        Some(token) if world.known_from.get(token).is_some_and(|time| Instant::now() < *time) => None,
        Some(token) => world.tokens.get(token).cloned().or_else(|| is_the_apps(token).then_some(Grant::App)),
    };
    let Some(grant) = grant.filter(|_| header("user-agent").is_some()) else {
        return reply(401, json!({"message": "Bad credentials"})).into_response();
    };
    let is_counted = matches!(grant, Grant::Installation(_) | Grant::PersonalToken);
    if is_counted && world.limited.is_some_and(|(since, until)| since.elapsed() > IN_FLIGHT && Instant::now() < until) {
        world.violations.push(format!("{method} /{path} came before the limit had ended"));
    }
    if is_counted
        && method != "GET"
        && world.last_write.replace(Instant::now()).is_some_and(|last| last.elapsed().as_millis() < 900)
    {
        world.violations.push(format!("{method} /{path} came within a second of another write"));
    }
    let fits = |(pattern, _): &(&str, Fault)| {
        pattern.split_once(' ').is_some_and(|(of, part)| of == method && path.contains(part))
    };
    let fault = world.faults.iter().position(fits).map(|place| world.faults.remove(place).1);
    if matches!(fault, Some(Fault::Exhausted | Fault::Refuse(403 | 429))) {
        world.limited = Some((Instant::now(), Instant::now() + Duration::from_secs(LIMIT_SECONDS)));
    }
    match fault.or(world.is_down.then_some(Fault::Refuse(503))) {
        Some(Fault::Refuse(code)) => {
            return ([("retry-after", LIMIT_SECONDS.to_string())], reply(code, json!({"message": "Try later"})))
                .into_response();
        }
        Some(Fault::Exhausted) => {
            let reset = Utc::now().timestamp().unsigned_abs() + LIMIT_SECONDS + 1;
            let headers = [("x-ratelimit-remaining", "0".to_owned()), ("x-ratelimit-reset", reset.to_string())];
            return (headers, reply(403, json!({"message": "API rate limit exceeded"}))).into_response();
        }
        _ => {}
    }
    match route(world, &path.split('/').collect::<Vec<_>>(), &Call { method, query: &query, body, grant }) {
        _ if fault.is_some() => reply(502, json!({"message": "Bad Gateway"})).into_response(),
        Ok(answer) => {
            let tag = format!("\"{:x}\"", Sha256::digest(answer.to_string()));
            if header("if-none-match") == Some(&tag) {
                world.unchanged_answers += 1;
                return StatusCode::NOT_MODIFIED.into_response();
            }
            ([("etag", tag)], reply(if method == "POST" { 201 } else { 200 }, answer)).into_response()
        }
        Err((code, message)) => {
            world.violations.extend(matches!(code, 403 | 422).then(|| format!("{method} /{path}: {message}")));
            reply(code, json!({"message": message})).into_response()
        }
    }
}

/// Appends the request to the file that `PHOTOFINISH_RECORD_GITHUB` names, for `scripts/check-github`.
fn record(request: &Value) {
    if let Some(path) = std::env::var_os("PHOTOFINISH_RECORD_GITHUB") {
        let mut file = std::fs::File::options().create(true).append(true).open(path).unwrap();
        file.write_all(format!("{request}\n").as_bytes()).unwrap();
    }
}

fn is_the_apps(token: &str) -> bool {
    let now = Utc::now().timestamp();
    keys::claims(token).is_some_and(|claims| {
        claims["iss"].as_str() == Some(&APP_ID.to_string())
            && claims["iat"].as_i64().is_some_and(|made| made <= now)
            && claims["exp"].as_i64().is_some_and(|ends| ends <= now + 600)
    })
}

fn page(call: &Call<'_>, items: impl IntoIterator<Item = Value>) -> Value {
    let number = |name: &str, usual: usize| call.query.get(name).map_or(usual, |value| value.parse().unwrap());
    let size = number("per_page", 30).min(100);
    items.into_iter().skip((number("page", 1) - 1) * size).take(size).collect()
}

fn route(world: &mut World, path: &[&str], call: &Call<'_>) -> Answer {
    let installation = world
        .installed_on
        .as_ref()
        .map(|owner| json!({"id": INSTALLATION_ID, "account": user(owner), "suspended_at": null}));
    match (call.method, path, &call.grant) {
        ("POST", ["app-manifests", code, "conversions"], _) if world.codes.remove(*code).is_some() => Ok(json!({
            "id": APP_ID, "name": world.manifest.as_ref().unwrap()["name"], "owner": user("acme"), "pem": *keys::PEM,
            "html_url": format!("{}/github-apps/photofinish", world.web), "client_id": "client", "client_secret": CLIENT_SECRET,
            "webhook_secret": world.hook.as_ref().map(|(_, secret)| secret),
        })),
        ("GET", ["app", "installations"], Grant::App) => Ok(page(call, installation)),
        ("POST", ["app", "installations", _, "access_tokens"], Grant::App) if installation.is_some() => {
            let all = &world.manifest.as_ref().unwrap()["default_permissions"];
            if call.body.get("repository_ids").is_some_and(|ids| *ids != json!([world.id])) {
                return refuse(404, "The installation has no such repository");
            }
            let grant = Grant::Installation(call.body.get("permissions").unwrap_or(all).clone());
            let token = world.issue("ghs", grant);
            world.known_from.insert(token.clone(), Instant::now() + world.token_delay);
            Ok(json!({"token": token}))
        }
        (_, _, Grant::Installation(_)) if installation.is_none() => refuse(401, "Bad credentials"),
        ("GET", ["installation", "repositories"], Grant::Installation(_)) => {
            Ok(json!({"repositories": page(call, [world.repository()])}))
        }
        ("GET", ["user"], Grant::User(login)) => Ok(user(login)),
        ("GET", ["user", "installations"], Grant::User(login)) => {
            Ok(json!({"installations": page(call, installation.filter(|_| world.rights.contains_key(login)))}))
        }
        ("GET", ["user", "installations", _, "repositories"], Grant::User(login)) => {
            let mut repository = world.repository();
            repository["permissions"] = json!({"pull": true, "push": world.rights.get(login) == Some(&"write")});
            Ok(json!({"repositories": page(call, [repository])}))
        }
        ("GET", ["repos", _, _, "activity"], _) => Ok(json!([world.last_push])),
        ("POST", ["repos", owner, name, "statuses", sha], Grant::PersonalToken) => {
            add_status(world, format!("{owner}/{name}"), sha, &call.body)
        }
        (_, ["repos", owner, name, rest @ ..], Grant::Installation(_) | Grant::PersonalToken)
            if world.git.is_some() && world.name == format!("{owner}/{name}") =>
        {
            check_permission(rest, call)?;
            in_repository(world, rest, call)
        }
        _ => refuse(404, "Not Found"),
    }
}

fn check_permission(path: &[&str], call: &Call<'_>) -> Answer {
    let needed = match path {
        ["check-runs", ..] | ["commits", _, "check-runs"] => "checks",
        ["issues"] | ["issues", _] if path.get(1) != Some(&"comments") => "issues",
        ["pulls" | "issues", ..] | ["commits", _, "pulls"] => "pull_requests",
        ["git", ..] => "contents",
        ["statuses", ..] => "statuses",
        _ => "metadata",
    };
    match &call.grant {
        Grant::Installation(held) if held[needed] == "write" || held[needed] == "read" && call.method == "GET" => {
            Ok(Value::Null)
        }
        Grant::PersonalToken if needed != "checks" => Ok(Value::Null),
        _ => refuse(403, "Resource not accessible by integration"),
    }
}

fn in_repository(world: &mut World, path: &[&str], call: &Call<'_>) -> Answer {
    let found = |found: Option<Value>| found.map_or_else(|| refuse(404, "Not Found"), Ok);
    let comments = |is_wanted: &dyn Fn(&Value) -> bool| {
        Ok(page(call, world.comments.iter().filter(|one| is_wanted(one)).cloned()))
    };
    let references = |pattern: &str| -> Vec<Value> {
        let listed = world.run_git(&["for-each-ref", "--format=%(refname) %(objectname)", pattern]).unwrap();
        listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, sha)| json!({"ref": name, "object": {"sha": sha}}))
            .collect()
    };
    let text = call.body["body"].as_str().unwrap_or_default();
    match (call.method, path) {
        ("GET", []) => Ok(world.repository()),
        ("GET", ["pulls"]) => Ok(page(call, world.pulls.values().filter(|pull| pull["state"] == "open").cloned())),
        ("GET", ["pulls", number]) => found(world.pulls.get(&number.parse().unwrap()).cloned()),
        ("GET", ["commits", sha, "pulls"]) => {
            Ok(page(call, world.merged.get(*sha).map(|number| world.pulls[number].clone())))
        }
        ("GET", ["issues"]) => Ok(page(call, world.issues.values().cloned())),
        ("GET", ["collaborators", login, "permission"]) => {
            Ok(json!({"permission": world.rights.get(*login).unwrap_or(&"none"), "user": user(login)}))
        }
        ("GET", ["git", "ref", name @ ..]) => found(references(&format!("refs/{}", name.join("/"))).pop()),
        ("GET", ["git", "matching-refs", name @ ..]) => Ok(references(&format!("refs/{}", name.join("/"))).into()),
        ("GET", ["issues", "comments"]) => {
            comments(&|comment| comment["updated_at"].as_str() >= Some(&call.query["since"]))
        }
        ("GET", ["issues", number, "comments"]) => {
            comments(&|comment| comment["number"] == number.parse::<u32>().unwrap())
        }
        (_, ["issues", ..]) if text.len() > 65_536 => refuse(422, "Body is too long"),
        ("POST", ["issues"]) => {
            let number = world.pulls.keys().chain(world.issues.keys()).max().unwrap_or(&0) + 1;
            let issue = json!({"number": number, "state": "open", "title": call.body["title"], "body": text});
            Ok(world.issues.entry(number).or_insert(issue).clone())
        }
        ("PATCH", ["issues", number]) => found(world.issues.get_mut(&number.parse().unwrap()).map(|issue| {
            issue["state"] = call.body["state"].clone();
            issue.clone()
        })),
        ("POST", ["issues", number, "comments"])
            if world.pulls.keys().chain(world.issues.keys()).any(|known| known.to_string() == *number) =>
        {
            let login = if matches!(call.grant, Grant::PersonalToken) { "maintainer" } else { "photofinish[bot]" };
            Ok(world.add_comment(number.parse().unwrap(), login, text, true))
        }
        ("PATCH", ["issues", "comments", id]) => found(
            world.comments.iter_mut().find(|comment| comment["id"] == id.parse::<i64>().unwrap()).map(|comment| {
                (comment["body"], comment["updated_at"]) = (text.into(), now().into());
                comment.clone()
            }),
        ),
        ("POST", ["issues", "comments", id, "reactions"]) => {
            world.reactions.push((id.parse().unwrap(), call.body["content"].as_str().unwrap().to_owned()));
            Ok(json!({}))
        }
        ("GET", ["commits", sha, "check-runs"]) => Ok(
            json!({"check_runs": page(call, world.checks.iter().rev().filter(|check| check["head_sha"] == *sha).cloned())}),
        ),
        ("POST", ["check-runs"]) => save_check(world, world.checks.len(), &call.body),
        ("PATCH", ["check-runs", id]) => save_check(world, id.parse::<usize>().unwrap() - 1, &call.body),
        _ => refuse(404, "Not Found"),
    }
}

fn save_check(world: &mut World, place: usize, body: &Value) -> Answer {
    let chars = |value: &Value| value.as_str().unwrap().chars().count();
    let buttons = body["actions"].as_array().cloned().unwrap_or_default();
    let is_too_long = |button: &Value| {
        chars(&button["label"]) > 20 || chars(&button["description"]) > 40 || chars(&button["identifier"]) > 20
    };
    let mut check = world.checks.get(place).cloned().unwrap_or_else(|| json!({"id": place + 1, "states": []}));
    if body["output"]["summary"].as_str().unwrap().len() > 65_535
        || buttons.len() > 3
        || buttons.iter().any(is_too_long)
    {
        return refuse(422, "Too long");
    }
    let changes_conclusion = check["status"] == "completed" && check["conclusion"] != body["conclusion"];
    if changes_conclusion || (body["status"] == "completed") != body["conclusion"].is_string() {
        return refuse(422, "A check is completed once, with its conclusion");
    }
    // An update adds to the annotations, where it replaces all else.
    let annotations: Vec<Value> =
        [&check, body].iter().filter_map(|one| one["output"]["annotations"].as_array()).flatten().cloned().collect();
    body.as_object().unwrap().iter().for_each(|(name, value)| check[name] = value.clone());
    check["output"]["annotations_count"] = annotations.len().into();
    if !annotations.is_empty() {
        check["output"]["annotations"] = annotations.into();
    }
    check["states"].as_array_mut().unwrap().push(body["status"].clone());
    match world.checks.get_mut(place) {
        Some(known) => *known = check.clone(),
        None => world.checks.push(check.clone()),
    }
    Ok(check)
}

fn add_status(world: &mut World, repository: String, sha: &str, body: &Value) -> Answer {
    let field = |name: &str| body[name].as_str().unwrap_or_default().to_owned();
    let (state, description) = (field("state"), field("description"));
    if description.chars().count() > 140
        || description.chars().any(|c| c.len_utf8() == 4)
        || !["pending", "success", "failure", "error"].contains(&&*state)
    {
        return refuse(422, "Validation Failed");
    }
    world.statuses.push(PostedStatus {
        repository,
        sha: sha.to_owned(),
        state,
        description,
        target_url: field("target_url"),
    });
    Ok(body.clone())
}
