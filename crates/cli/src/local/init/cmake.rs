//! Finds the CMake targets that link Google Benchmark.

use std::collections::{BTreeSet, HashMap};

use lazy_regex::{regex, regex_captures, regex_is_match, regex_replace_all};

use super::project::{Project, directory, join, quote, quote_text, relative, within};
use super::suite::{Setup, Suite};

/// Variables can multiply each other's values, and their lengths.
const MOST_VALUES: usize = 200;
const LONGEST_VALUE: usize = 200;

pub fn google_benchmark(project: &Project) -> Vec<Suite> {
    let lists = project.named(|name| name == "CMakeLists.txt");
    let lists: Vec<(&str, Vec<Call>)> = lists.map(|path| (path, calls(&project.read(path)))).collect();
    // A project's root is the directory of the topmost CMakeLists.txt above a file.
    let root_of = |path: &str| {
        let above = lists.iter().map(|(list, _)| directory(list));
        let above = above.filter(|above| above.is_empty() || path.starts_with(&format!("{above}/")));
        above.min_by_key(|root| root.len()).unwrap_or_default()
    };
    let mut suites = Vec::new();
    for (path, own) in &lists {
        let root = root_of(path);
        let all = || lists.iter().filter(|(other, _)| root_of(other) == root).flat_map(|(_, calls)| calls);
        for target in benchmark_programs(own) {
            let options: BTreeSet<String> = all().filter_map(Call::option_for_benchmarks).collect();
            let build = format!(
                "cmake -S . -B build -DCMAKE_BUILD_TYPE=Release{} && cmake --build build -j \"$(nproc)\" --target {target}",
                String::from_iter(options)
            );
            let program = match all().flat_map(|call| &call.arguments).any(|word| word.contains("OUTPUT_DIRECTORY")) {
                true => format!("\"$(find . -type f -perm -u+x -name {target} -print -quit)\""),
                false => quote(&format!("build/{}", join(relative(directory(path), root), &target))),
            };
            let (setups, run) = (Setup::only(within(root, &build)), within(root, &program));
            suites.push(Suite { name: target, harness: "google-benchmark", setups, run });
        }
    }
    suites
}

/// One command of a CMake file.
struct Call {
    /// In lower case.
    name: String,
    arguments: Vec<String>,
}

impl Call {
    /// The flag that turns this on, if it is an option for benchmarks that is off by default.
    fn option_for_benchmarks(&self) -> Option<String> {
        let name = self.arguments.first().filter(|_| self.name == "option")?;
        let is_off = self.arguments.get(2).is_none_or(|value| regex_is_match!(r"(?i)^(off|false|no|0)$", value));
        let builds = regex_is_match!(r"(?i)BENCH(MARK(S|ING)?|ES)?$", name)
            && !regex_is_match!(r"(?i)(^|_)(NO|DISABLE|SKIP|WITHOUT|SYSTEM|EXTERNAL|RUN|INSTALL)_", name);
        (is_off && builds).then(|| format!(" {}", quote_text(&format!("-D{name}=ON"))))
    }
}

fn calls(text: &str) -> Vec<Call> {
    let text = regex_replace_all!(r#"("(?:\\.|[^"\\])*")|#[^\n]*"#, text, "$1");
    let found = regex!(r#"(\w+)\s*\(((?:"(?:\\.|[^"\\])*"|[^()"])*)\)"#).captures_iter(&text);
    let call = |(_, [name, arguments]): (&str, [&str; 2])| {
        let words = regex!(r#""(?:\\.|[^"\\])*"|[^\s"]+"#).find_iter(arguments);
        Call {
            name: name.to_lowercase(),
            arguments: words.map(|word| word.as_str().trim_matches('"').into()).collect(),
        }
    };
    found.map(|found| call(found.extract())).collect()
}

/// Each variable stands for all the values that a loop, or the calls of its function, give it.
fn benchmark_programs(calls: &[Call]) -> BTreeSet<String> {
    let mut variables = HashMap::<&str, Vec<String>>::new();
    let (mut linked, mut libraries) = (BTreeSet::new(), BTreeSet::new());
    for call in calls {
        let Some((first, rest)) = call.arguments.split_first() else { continue };
        match call.name.as_str() {
            "set" | "foreach" => {
                let values = match rest {
                    [word, kind, lists @ ..] if word == "IN" && kind == "LISTS" => {
                        lists.iter().flat_map(|list| expand(&format!("${{{list}}}"), &variables)).collect()
                    }
                    [word, _, items @ ..] if word == "IN" => expand_all(items, &variables),
                    items => expand_all(items, &variables),
                };
                variables.insert(first, values);
            }
            "function" | "macro" => {
                for (place, parameter) in rest.iter().enumerate() {
                    let uses = calls.iter().filter(|other| other.name == first.to_lowercase());
                    variables
                        .insert(parameter, expand_all(uses.filter_map(|one| one.arguments.get(place)), &variables));
                }
            }
            "add_library" => libraries.extend(expand(first, &variables)),
            "target_link_libraries" => {
                let is_the_library = |word: &String| regex_is_match!(r"^(benchmark::)?benchmark(_main)?$", word);
                if expand_all(rest, &variables).iter().any(is_the_library) {
                    linked.extend(expand(first, &variables));
                }
            }
            _ => {}
        }
    }
    linked.difference(&libraries).filter(|name| regex_is_match!(r"^\w[\w.+-]*$", name)).cloned().collect()
}

fn expand_all<'w>(words: impl IntoIterator<Item = &'w String>, variables: &HashMap<&str, Vec<String>>) -> Vec<String> {
    words.into_iter().flat_map(|word| expand(word, variables)).take(MOST_VALUES).collect()
}

/// A word with an unknown variable has no value.
fn expand(word: &str, variables: &HashMap<&str, Vec<String>>) -> Vec<String> {
    let (mut values, mut rest) = (vec![String::new()], word);
    while let Some((_, before, name, after)) = regex_captures!(r"(?s)^(.*?)\$\{(\w+)\}(.*)$", rest) {
        let own = variables.get(name).map_or(&[][..], Vec::as_slice);
        let longer = values.iter().flat_map(|start| own.iter().map(move |value| format!("{start}{before}{value}")));
        (values, rest) = (longer.filter(|value| value.len() <= LONGEST_VALUE).take(MOST_VALUES).collect(), after);
    }
    values.into_iter().map(|start| start + rest).collect()
}
