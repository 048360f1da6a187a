//! Finds cargo's benchmark targets, and the harness of each.

use super::project::{Project, directory, join, quote, within};
use super::suite::{Setup, Suite};

pub fn cargo(project: &Project) -> Vec<Suite> {
    let mut suites = Vec::new();
    for path in project.named(|name| name == "Cargo.toml") {
        let (manifest, package) = (project.read_toml(path), directory(path));
        let Some(package_name) = manifest.get("package").and_then(|table| table.get("name")?.as_str()) else {
            continue;
        };
        let (mut of_criterion, mut of_divan) = (Vec::new(), Vec::new());
        let targets = manifest.get("bench").and_then(toml::Value::as_array).into_iter().flatten();
        for target in targets.filter(|target| target.get("harness").and_then(toml::Value::as_bool) == Some(false)) {
            let Some(name) = target.get("name").and_then(toml::Value::as_str) else { continue };
            let own_path = target.get("path").and_then(toml::Value::as_str).map(str::to_owned);
            let paths = own_path.into_iter().chain([format!("benches/{name}.rs"), format!("benches/{name}/main.rs")]);
            let source: String = paths.map(|path| project.read(&join(package, &path))).collect();
            let features = target.get("required-features").and_then(toml::Value::as_array).into_iter().flatten();
            let features =
                features.filter_map(toml::Value::as_str).map(|feature| format!(" --features {}", quote(feature)));
            let flags = format!(" --bench {}{}", quote(name), features.collect::<String>());
            if source.contains("photofinish_bench") {
                suites.push(suite(name, "native", package, &flags));
            } else if source.contains("criterion") {
                of_criterion.push(flags);
            } else if source.contains("divan") {
                of_divan.push(flags);
            } else {
                eprintln!("warning: {path}: the harness of the benchmark {name} is unknown, so it is left out");
            }
        }
        for (harness, flags) in [("criterion", of_criterion), ("divan", of_divan)] {
            suites.extend((!flags.is_empty()).then(|| suite(package_name, harness, package, &flags.concat())));
        }
    }
    suites
}

fn suite(name: &str, harness: &'static str, package: &str, flags: &str) -> Suite {
    Suite {
        name: name.to_owned(),
        harness,
        setups: Setup::only(within(package, &format!("cargo bench{flags} --no-run"))),
        run: within(package, &format!("cargo bench{flags}")),
    }
}
