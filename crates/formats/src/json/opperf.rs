//! MXNet's opperf. Its keys end with the operator's name, and its times are in milliseconds.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Document, Entries, Number, Outline, plain_text};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

type Operators = Entries<Vec<BTreeMap<String, Value>>>;

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.has(2, "inputs") && !outline.has(3, "value")
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    let groups: Vec<Operators> = if document.outline.is_array { document.parse()? } else { vec![document.parse()?] };
    for (operator, runs) in groups.into_iter().flat_map(|group| group.0) {
        for run in runs {
            let inputs = run.get("inputs").and_then(Value::as_object).into_iter().flatten();
            let mut named = Case::new(&operator);
            named.parameters.extend(inputs.map(|(name, value)| (name.clone(), plain_text(value))));
            named.name_by_parameters();
            let case = |suffix: &str| Case {
                parameters: named.parameters.clone(),
                ..Case::new(format!("{}{suffix}", named.name))
            };
            let starting = |start: &str| {
                run.iter().find(|(key, _)| key.starts_with(start)).and_then(|(_, value)| Number::of(value))
            };
            let memory = || starting("max_storage_mem_alloc").map(|size| Figure::named("memory", "kB").value(size));

            // The native profiler times the two passes apart.
            let passes = ["forward", "backward"].map(|pass| (pass, starting(&format!("avg_time_{pass}_"))));
            for (pass, time) in passes.iter().filter(|(_, time)| time.is_some()) {
                out.add(case(&format!("/{pass}")).with([Figure::new("ms").value(*time)]).with(memory()))?;
            }
            if passes.iter().all(|(_, time)| time.is_none()) {
                let tail = ["p90", "p99"]
                    .map(|name| Some(Figure::named(name, "ms").value(starting(&format!("{name}_time_"))?)));
                out.add(match starting("p50_time_").or(starting("avg_time_")) {
                    Some(time) => {
                        case("").with([Figure::new("ms").value(time)]).with(tail.into_iter().flatten()).with(memory())
                    }
                    None => case("").failed("opperf recorded no time"),
                })?;
            }
        }
    }
    Ok(())
}
