//! How the lists show a change on the default branch: its figure, its sign and its colour.

use photofinish_core::api::{Absence, Decision, Figure, Standing, Step, Trend};
use photofinish_core::display;

pub(crate) struct ShownChange {
    /// A class in `style.css`.
    pub tone: &'static str,
    pub sign: &'static str,
    pub text: String,
}

impl ShownChange {
    pub fn of_figure(figure: &Figure) -> Self {
        Self::new(Some(figure.speedup < 1.0), figure.display.clone())
    }

    pub fn of_trend(trend: &Trend) -> Self {
        let Trend { series, change, ends, .. } = trend;
        let named = |tone, sign, text: &str| Self { tone, sign, text: text.to_owned() };
        let shown = match (trend.absence, ends) {
            (Some(Absence::Fails), _) => named("bad", "✕", "Fails"),
            (Some(Absence::Skipped), _) => named("warn", "○", "Skipped"),
            (Some(Absence::Gone), _) => named("warn", "−", "Gone"),
            (None, Some([before, after])) if change.is_some() || before != after => {
                let text =
                    display::change(change.as_ref().map(|change| &*change.display), [*before, *after], &series.unit);
                Self::new(
                    (trend.is_clear && !trend.is_dismissed).then(|| series.better.is_worse(*before, *after)),
                    text,
                )
            }
            (None, _) => Self::new(None, String::new()),
        };
        if trend.standing == Standing::Active { shown } else { Self::new(None, shown.text) }
    }

    /// A step that is dismissed or undone has no colour.
    pub fn of_step(step: &Step) -> Self {
        let Step { change, before, after, series, .. } = step;
        let text = display::change(change.as_ref().map(|change| &*change.display), [*before, *after], &series.unit);
        let stands = step.decision != Decision::Dismissed && step.recovered_at.is_none();
        Self::new(stands.then(|| step.is_worse()), text)
    }

    fn new(is_worse: Option<bool>, text: String) -> Self {
        let (tone, sign) =
            is_worse.map_or(("plain", ""), |is_worse| if is_worse { ("bad", "▼") } else { ("good", "▲") });
        Self { tone, sign, text }
    }
}
