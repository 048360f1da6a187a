//! What a filter requires of a name, in a form from which a worker can rule modules out without importing them.

use std::collections::BTreeSet;

use lazy_regex::regex;
use photofinish_core::config::Filter;
use regex_syntax::hir::{Hir, HirKind, Look};
use serde::Serialize;

/// A filter with more alternatives is taken to match anything there.
const MOST_ALTERNATIVES: usize = 20_000;
// No name holds a control character, so these two can mark places in an outline.
const START: &str = "\u{1}";
const ANYTHING: &str = "\u{2}";

/// It describes a name up to its parameters. The default fits every name.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct NamePattern {
    pub start: String,
    pub words: Vec<String>,
}

/// Each name that the filter matches fits one of these.
pub(super) fn of(filter: &Filter) -> BTreeSet<NamePattern> {
    let outlines =
        regex_syntax::parse(&filter.to_string()).map_or_else(|_| vec![String::new()], |tree| outlines(&tree));
    let pattern = |outline: &String| {
        let name = outline.split('(').next().unwrap_or_default();
        NamePattern {
            start: name.strip_prefix(START).and_then(|name| name.split(char::is_control).next()).unwrap_or("").into(),
            words: regex!(r"\w+").find_iter(name).map(|word| word.as_str().to_owned()).collect(),
        }
    };
    outlines.iter().map(pattern).collect()
}

/// The expression's alternatives, each as its literal text with marks for the rest.
fn outlines(tree: &Hir) -> Vec<String> {
    match tree.kind() {
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into_owned()],
        HirKind::Look(Look::Start) => vec![START.to_owned()],
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Class(_) | HirKind::Repetition(_) => vec![ANYTHING.to_owned()],
        HirKind::Capture(group) => outlines(&group.sub),
        HirKind::Alternation(choices) => choices.iter().flat_map(outlines).collect(),
        HirKind::Concat(parts) => parts.iter().fold(vec![String::new()], |starts, part| {
            let ends = Some(outlines(part)).filter(|ends| starts.len() * ends.len() <= MOST_ALTERNATIVES);
            let ends = ends.unwrap_or_else(|| vec![ANYTHING.to_owned()]);
            starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect()
        }),
    }
}

#[cfg(test)]
mod tests {
    fn patterns(filter: &str) -> Vec<String> {
        let all = super::of(&filter.parse().unwrap());
        all.iter().map(|pattern| format!("{}: {}", pattern.start, pattern.words.join(" "))).collect()
    }

    #[test]
    fn a_pattern_holds_only_what_every_match_has_before_its_parameters() {
        assert_eq!(patterns("Sort.time_"), [": Sort time_"]);
        assert_eq!(patterns(r"^io\.(Read|Write)s?"), ["io.Read: io Read", "io.Write: io Write"]);
        assert_eq!(patterns(r"^(io\.time_f\(10, 'a'\)|x\.time_g)$"), ["io.time_f: io time_f", "x.time_g: x time_g"]);
        assert_eq!(patterns("time_(copy)?"), [": time_"]);
        for matches_any_module in ["", "(?i)sort", r"\(.*float32", "(sort)*"] {
            assert_eq!(patterns(matches_any_module), [": "], "{matches_any_module}");
        }
    }

    #[test]
    fn a_filter_cannot_multiply_its_alternatives_without_end() {
        assert!(patterns(&"(ab|cd)".repeat(40)).len() <= super::MOST_ALTERNATIVES);
    }
}
