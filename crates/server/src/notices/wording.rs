//! A notice in words: as plain text, for GitHub, and for Slack.

use photofinish_core::api::{Notice, NoticedBenchmark};
use photofinish_core::model::TIME;
use photofinish_core::report::{Align, Table, escape_markdown};
use photofinish_core::{display, text};
use serde_json::{Value, json};

const MOST_COMMITS_NAMED: usize = 10;
const MOST_CELL_CHARS: usize = 300;
const MOST_SLACK_CHARS: usize = 3000;

pub(super) struct Wording<'a> {
    pub notice: &'a Notice,
    pub repository: &'a str,
    pub public_url: &'a str,
}

impl Wording<'_> {
    pub fn url(&self) -> String {
        format!("{}/repos/{}/{}", self.public_url, self.repository, self.notice.content.page)
    }

    pub fn title(&self) -> String {
        let content = &self.notice.content;
        let worst = content.benchmarks.first();
        let name = worst.map(|worst| text::one_line(&name(worst), 120)).unwrap_or_default();
        let others = match content.benchmark_count.saturating_sub(1) {
            0 => String::new(),
            others => format!(" and {}", text::count(others, "other benchmark")),
        };
        match worst.filter(|_| content.recovered_at.is_none()) {
            Some(worst) => format!("Regression of {} in {name}{others}", worst.display),
            None => format!("Recovery of {name}{others}"),
        }
    }

    /// Which commit it is of. `escape` is for the users' text.
    fn cause(&self, escape: impl Fn(&str) -> String) -> String {
        let content = &self.notice.content;
        let commit = content.commit.short();
        let subject = content.subject.as_ref().map(|subject| format!(" (“{}”)", escape(subject))).unwrap_or_default();
        let commits = content.commits.map_or("the commits".to_owned(), |commits| format!("the {commits} commits"));
        let after = content.base.as_ref().map(|base| format!(" after {},", base.short())).unwrap_or_default();
        let mut others: Vec<&str> = content.or_one_of.iter().take(MOST_COMMITS_NAMED).map(|one| one.short()).collect();
        others.extend((content.or_one_of.len() > MOST_COMMITS_NAMED).then_some("…"));
        match (&content.recovered_at, content.suspects().len()) {
            (Some(now), 1) => {
                format!("The loss that came with {commit}{subject} has been made good, as of {}.", now.short())
            }
            (Some(now), _) => {
                format!("The loss that was first measured at {commit} has been made good, as of {}.", now.short())
            }
            _ if content.is_estimate => {
                format!("It began at about commit {commit}, by results that were not measured in pairs.")
            }
            _ if content.is_gradual => format!("The loss seems to be spread over {commits}{after} up to {commit}."),
            (None, 0) => format!("It came with one of {commits}{after} up to {commit}."),
            (None, 1) => format!("It came with commit {commit}{subject}."),
            _ => format!(
                "It came with commit {commit}{subject}, or with one before it that could not be measured: {}.",
                others.join(", ")
            ),
        }
    }

    /// A line for each benchmark of a regression.
    fn lines(&self) -> Vec<String> {
        let line = |one: &NoticedBenchmark| {
            let function = one.function.as_ref().map(|function| format!(" ({function})")).unwrap_or_default();
            text::one_line(&format!("{} {}{function}", one.display, name(one)), 2 * MOST_CELL_CHARS)
        };
        self.losses().iter().map(line).chain(self.rest()).collect()
    }

    pub fn plain(&self) -> String {
        [vec![self.cause(str::to_owned)], self.lines()].concat().join("\n")
    }

    pub fn markdown(&self) -> String {
        let mut parts = vec![format!("### {}", escape_markdown(&self.title())), self.cause(escape_markdown)];
        let figures = ["Change", "Before", "After"].map(|title| (title, Align::Right));
        let mut table = Table::new(&[&figures[..], &[("Benchmark", Align::Left)]].concat());
        for one in self.losses() {
            let values = one.base.zip(one.head).map(|(base, head)| display::pair(base, head, &one.unit));
            let [before, after] = values.unwrap_or_default();
            table.push(vec![one.display.clone(), before, after, name(one)]);
            one.function.iter().for_each(|function| table.push_beneath(function));
        }
        parts.extend(
            (!self.losses().is_empty()).then(|| table.shortened(MOST_CELL_CHARS).to_markdown().trim_end().to_owned()),
        );
        parts.extend(self.rest());
        parts.push(format!("[Details]({})", self.url().replace('(', "%28").replace(')', "%29")));
        parts.join("\n\n") + "\n"
    }

    /// Users' text is in a block of plain text, where Slack makes no links and no styles of it.
    pub fn for_slack(&self) -> Value {
        let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let title = escape(&format!("{}: {}", self.repository, self.title()));
        let body = text::shorten(&format!("{title}\n{}", escape(&self.plain())), MOST_SLACK_CHARS);
        let section = |text: Value| json!({"type": "section", "text": text});
        let link = json!({"type": "mrkdwn", "text": format!("<{}|Details>", escape(&self.url()))});
        json!({"text": title, "blocks": [section(json!({"type": "plain_text", "text": body, "emoji": false})), section(link)]})
    }

    fn losses(&self) -> &[NoticedBenchmark] {
        if self.notice.content.recovered_at.is_some() { &[] } else { &self.notice.content.benchmarks }
    }

    fn rest(&self) -> Option<String> {
        let unlisted = self.notice.content.benchmark_count.saturating_sub(self.losses().len());
        (unlisted > 0 && !self.losses().is_empty()).then(|| format!("The page has {unlisted} more."))
    }
}

fn name(benchmark: &NoticedBenchmark) -> String {
    let NoticedBenchmark { name, metric, .. } = benchmark;
    if metric == TIME { name.clone() } else { format!("{name} ({metric})") }
}
