//! Finds the values of a recorded answer that today's answer lacks.

use serde_json::Value;

/// Sentences for people, which must be there and may be reworded.
const WORDING: &[&str] = &["headline", "message", "note", "remarks"];
/// Their values depend on when they are asked for.
const PASSING: &[&str] = &["now", "updating", "gives_up_at", "expected_wait_seconds"];
/// The same, for names that mean something lasting elsewhere.
const PASSING_PLACES: &[&str] = &["/api/v1/fleet.runners", "/api/v1/fleet.failed"];

/// Fields may be added. Anything else that differs is a loss.
pub fn losses(place: &str, recorded: &Value, today: &Value) -> Vec<String> {
    match (recorded, today) {
        (Value::Object(recorded), Value::Object(today)) => {
            let of_field = |(name, recorded): (&String, &Value)| {
                let place = format!("{place}.{name}");
                match today.get(name) {
                    None => vec![format!("{place} is gone")],
                    Some(_) if is_passing(&place, name) => Vec::new(),
                    Some(today) if WORDING.contains(&name.as_str()) && (recorded.is_null() || !today.is_null()) => {
                        Vec::new()
                    }
                    Some(today) => losses(&place, recorded, today),
                }
            };
            recorded.iter().flat_map(of_field).collect()
        }
        (Value::Array(recorded), Value::Array(today)) if recorded.len() != today.len() => {
            vec![format!("{place} had {} entries, and has {}", recorded.len(), today.len())]
        }
        (Value::Array(recorded), Value::Array(today)) => (recorded.iter().zip(today).enumerate())
            .flat_map(|(index, (recorded, today))| losses(&format!("{place}[{index}]"), recorded, today))
            .collect(),
        _ if recorded == today || differs_by_rounding(recorded, today) => Vec::new(),
        _ => vec![format!("{place} was {recorded}, and is {today}")],
    }
}

fn is_passing(place: &str, name: &str) -> bool {
    // A runner token's last use is forgotten after a week.
    let is_last_use = place.starts_with("/api/v1/runner-tokens") && name == "last_used_at";
    is_last_use || PASSING.contains(&name) || PASSING_PLACES.contains(&place)
}

/// Trends are computed afresh, and another processor may round a logarithm the other way.
fn differs_by_rounding(recorded: &Value, today: &Value) -> bool {
    let both = recorded.as_f64().zip(today.as_f64());
    recorded.is_f64() && both.is_some_and(|(recorded, today)| (recorded - today).abs() <= recorded.abs() * 1e-12)
}
