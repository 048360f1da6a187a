//! Finds the benchmarks of Go and vitest.

use std::collections::{BTreeMap, BTreeSet};

use lazy_regex::regex_is_match;

use super::project::{Project, directory, join, quote, relative, within};
use super::suite::{Setup, Suite};

pub fn go(project: &Project) -> Vec<Suite> {
    let mut modules = BTreeMap::<&str, BTreeSet<String>>::new();
    for path in project.named(|name| name.ends_with("_test.go")) {
        let module = project.owner(path, &["go.mod"]);
        if let Some(module) = module.filter(|_| regex_is_match!(r"(?m)^func Benchmark\w*\(", &project.read(path))) {
            modules.entry(module).or_default().insert(quote(&format!("./{}", relative(directory(path), module))));
        }
    }
    let suite = |(module, packages): (&str, BTreeSet<String>)| Suite {
        name: if module.is_empty() { "go" } else { module }.to_owned(),
        harness: "go",
        // On a runner, only set-up has network access, so the modules are downloaded there.
        setups: Setup::only(within(module, "go mod download")),
        run: within(
            module,
            &format!("go test {}", if packages.len() == 1 { String::from_iter(packages) } else { "./...".to_owned() }),
        ),
    };
    modules.into_iter().map(suite).collect()
}

pub fn vitest(project: &Project) -> Vec<Suite> {
    let files = project.named(|name| regex_is_match!(r"\.bench(mark)?\.[cm]?[jt]sx?$", name));
    let packages: BTreeSet<&str> = (files.filter(|path| project.read(path).contains("vitest")))
        .filter_map(|path| project.owner(path, &["package.json"]))
        .collect();
    let suite = |package: &str| {
        let locks =
            [("pnpm-lock.yaml", "pnpm install"), ("yarn.lock", "yarn install"), ("package-lock.json", "npm ci")];
        let locked = locks
            .into_iter()
            .find_map(|(lock, install)| Some((project.owner(&join(package, lock), &[lock])?.to_owned(), install)));
        let (root, install) = locked.unwrap_or((package.to_owned(), "npm install"));
        Suite {
            name: if package.is_empty() { "vitest" } else { package }.to_owned(),
            harness: "file",
            setups: Setup::only(within(&root, install)),
            run: within(package, "npx vitest bench --run --outputJson \"$PHOTOFINISH_OUTPUT\""),
        }
    };
    packages.into_iter().map(suite).collect()
}
