//! Gathers the stack samples of one benchmark on both sides, turn by turn.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::difference::{self, Shares};
use super::functions::{MOST_FUNCTIONS, Profile, ProfileOutcome, ProfiledFunction};
use super::stacks::{Frame, FrameOrigin, MOST_TEXT_CHARS, Stack, Stacks};
use crate::comparison::Row;
use crate::model::Side;
use crate::text;

/// Of a deeper stack, the innermost frames are kept.
const MOST_DEPTH: usize = 256;
const MOST_RECORDED: usize = 100_000;
/// A worker can claim any length for a function.
const MOST_LINES: usize = 10_000;
/// With fewer samples, any share is a guess.
const FEWEST_SAMPLES: f64 = 10.0;

/// The first and the last of some lines in a file.
pub type SourceLines = (u32, u32);

pub struct Sample {
    /// What [`Recording::frame`] has returned, outermost first.
    pub frames: Vec<usize>,
    /// The line at which the innermost frame that is not the runtime's stood.
    pub line: Option<u32>,
    pub ns: f64,
}

#[derive(Default)]
pub struct Recording {
    frames: Vec<Frame>,
    places: HashMap<(String, Option<String>), usize>,
    /// The lines of each frame's source that are known, on base and on head.
    sources: Vec<[BTreeSet<SourceLines>; 2]>,
    stacks: BTreeMap<Vec<usize>, [f64; 2]>,
    shares: [Shares; 2],
    own_time_by_line_on_head: BTreeMap<(usize, u32), f64>,
}

impl Recording {
    /// The number by which samples name this function. `lines` are those of its source that are known.
    pub fn frame(&mut self, side: Side, frame: Frame, lines: Option<SourceLines>) -> usize {
        let plain = |text: &str| text::one_line(text, MOST_TEXT_CHARS);
        let frame = Frame { name: plain(&frame.name), file: frame.file.as_deref().map(plain), ..frame };
        let place = *self.places.entry((frame.name.clone(), frame.file.clone())).or_insert_with(|| {
            self.frames.push(frame);
            self.sources.push(Default::default());
            self.frames.len() - 1
        });
        self.sources[place][side as usize].extend(lines);
        let [base, head] = &self.sources[place];
        self.frames[place].line = head.first().or(base.first()).map(|(first, _)| *first);
        place
    }

    /// Adds the samples of one batch of calls, which were taken about `interval_ns` apart.
    pub fn add_turn(&mut self, side: Side, interval_ns: f64, samples: Vec<Sample>) {
        let mut own_times = HashMap::new();
        for Sample { mut frames, line, ns } in samples {
            frames.drain(..frames.len().saturating_sub(MOST_DEPTH));
            let Some(owner) = self.owner(&frames) else { continue };
            *own_times.entry(owner).or_default() += ns;
            if let (Side::Head, Some(line)) = (side, line) {
                *self.own_time_by_line_on_head.entry((owner, line)).or_default() += ns;
            }
            self.stacks.entry(frames).or_default()[side as usize] += ns;
        }
        self.shares[side as usize].add_turn(&own_times, interval_ns);
    }

    /// Whether it must take no more turns, so that its memory stays bounded.
    pub fn is_full(&self) -> bool {
        self.frames.len() + self.stacks.len() > MOST_RECORDED
    }

    /// The number of samples of the slower side. The other may be too quick to get any, and then hardly matters.
    fn samples(&self) -> f64 {
        self.shares[0].samples.max(self.shares[1].samples)
    }

    /// Whether more samples would add little to what the profile says of the row's change.
    pub fn is_enough_for(&self, row: &Row, is_in_haste: bool) -> bool {
        difference::is_enough(row, self.samples(), &difference::beyond_error(row, &self.shares), is_in_haste)
    }

    /// `differs` says whether some lines of one side's file are not in the other side's.
    pub fn finish(self, row: &Row, differs: impl Fn(Side, &str, SourceLines) -> bool) -> ProfileOutcome {
        if self.samples() < FEWEST_SAMPLES {
            return ProfileOutcome::failed("too few samples fell inside its timed calls");
        }
        let mut changes = difference::beyond_error(row, &self.shares);
        // The middle of the list holds the smallest changes, in both directions.
        let opposite =
            changes.iter().rev().take(MOST_FUNCTIONS / 4).take_while(|one| (one.head < one.base) != row.is_faster());
        let opposite = opposite.count();
        if changes.len() > MOST_FUNCTIONS {
            changes.drain(MOST_FUNCTIONS - opposite..changes.len() - opposite);
        }
        let [base, head] = [0, 1].map(|side| self.shares[side].per_call(row.values()[side]));
        let stacks = self.stacks.iter().map(|(frames, ns)| Stack {
            frames: frames.clone(),
            base: ns[0] * base,
            head: ns[1] * head,
        });
        let stacks: Vec<Stack> = stacks.collect();
        let is_changed = |place: usize| {
            let Frame { file: Some(file), origin: FrameOrigin::Project, .. } = &self.frames[place] else {
                return false;
            };
            let mut sources = Side::BOTH.into_iter().zip(&self.sources[place]);
            sources.any(|(side, known)| known.iter().any(|lines| differs(side, file, *lines)))
        };
        let functions = changes.into_iter().map(|change| {
            let (Frame { name, file, line, .. }, changed) =
                (self.frames[change.frame].clone(), is_changed(change.frame));
            let by_line = self.own_time_by_line_on_head.range((change.frame, 0)..=(change.frame, u32::MAX));
            let busiest_line = by_line.max_by(|one, other| one.1.total_cmp(other.1)).map(|((_, line), _)| *line);
            let is_new = |line: &u32| file.as_ref().is_some_and(|file| differs(Side::Head, file, (*line, *line)));
            let on_head = self.sources[change.frame][Side::Head as usize].iter().filter(|_| changed);
            let lines = on_head.flat_map(|(first, last)| (*first..=*last).take(MOST_LINES));
            // Of two that are as near, the earlier wins, since Python is sampled at the call or loop after the work.
            let changed_line = lines.filter(is_new).min_by_key(|line| line.abs_diff(busiest_line.unwrap_or_default()));
            let growth = |stack: &&Stack| (stack.head - stack.base) * (change.head - change.base).signum();
            let own = stacks.iter().filter(|stack| self.owner(&stack.frames) == Some(change.frame));
            let main_stack = own.max_by(|one, other| growth(one).total_cmp(&growth(other))).filter(|_| !changed);
            let caller = main_stack.and_then(|stack| stack.frames.iter().rfind(|place| is_changed(**place)));
            let changed_caller = caller.map(|place| self.frames[*place].name.clone());
            ProfiledFunction {
                name,
                file,
                line,
                base: change.base,
                head: change.head,
                busiest_line,
                changed_line,
                changed,
                changed_caller,
            }
        });
        let profile = Profile { functions: functions.collect() };
        ProfileOutcome::Taken { profile, stacks: Stacks::bounded(&self.frames, stacks) }
    }

    /// The frame whose own time a stack's is.
    fn owner(&self, frames: &[usize]) -> Option<usize> {
        frames.iter().rfind(|place| self.frames[**place].origin != FrameOrigin::Runtime).or(frames.last()).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::verdict::Status;

    fn row(status: Status, base: f64, head: f64) -> Row {
        let speedup = base / head;
        let interval = Some([speedup * 0.99, speedup * 1.01]);
        Row { status, base: Some(base), head: Some(head), speedup: Some(speedup), interval, ..Row::default() }
    }

    fn frame(name: &str) -> Frame {
        Frame { name: name.to_owned(), file: None, line: None, origin: FrameOrigin::Project }
    }

    /// What is named after 1,000 samples of each side, whose functions take these times.
    fn named(row: &Row, times: [&[f64]; 2], seed: u64) -> Vec<String> {
        let (mut recording, mut random) = (Recording::default(), fastrand::Rng::with_seed(seed));
        for (side, times) in Side::BOTH.into_iter().zip(times).cycle().take(40) {
            let samples = (0..50).map(|_| {
                let mut left = random.f64() * times.iter().sum::<f64>();
                let hit = times.iter().take_while(|time| {
                    left -= *time;
                    left > 0.0
                });
                Sample {
                    frames: vec![recording.frame(side, frame(&hit.count().to_string()), None)],
                    line: None,
                    ns: 1.0,
                }
            });
            let samples = samples.collect();
            recording.add_turn(side, 1.0, samples);
        }
        let ProfileOutcome::Taken { profile, .. } = recording.finish(row, |_, _, _| false) else {
            return vec!["failed".to_owned()];
        };
        profile.functions.into_iter().map(|function| function.name).collect()
    }

    #[test]
    fn a_function_whose_share_alone_has_changed_is_not_named() {
        for seed in 0..20 {
            assert_eq!(named(&row(Status::Regression, 100.0, 150.0), [&[90.0, 10.0], &[90.0, 60.0]], seed), ["1"]);
        }
    }

    #[test]
    fn sampling_and_a_change_without_a_verdict_name_nothing() {
        let times: Vec<f64> = (1..100).map(|rank| 1.0 / f64::from(rank * rank)).collect();
        for seed in 0..100 {
            assert_eq!(named(&row(Status::Untouched, 100.0, 104.0), [&times, &times], seed), [""; 0]);
            assert_eq!(named(&row(Status::Untouched, 100.0, 100.0), [&times, &times], seed), [""; 0]);
        }
    }

    #[test]
    fn the_largest_change_in_the_rows_direction_is_first() {
        let times: [&[f64]; 2] = [&[10.0, 10.0, 60.0], &[50.0, 70.0, 0.0]];
        assert_eq!(named(&row(Status::Regression, 80.0, 120.0), times, 0), ["1", "0", "2"]);
        assert_eq!(named(&row(Status::Improvement, 120.0, 80.0), [times[1], times[0]], 0), ["1", "0", "2"]);
    }

    #[test]
    fn a_huge_recording_is_cut_to_the_limits_and_keeps_its_time() {
        let mut recording = Recording::default();
        for side in Side::BOTH {
            let samples = (0..6000).map(|number| {
                let frames = vec![recording.frame(side, frame(&format!("{number}\0{}", "x".repeat(400))), None); 300];
                Sample { frames, line: None, ns: 1.0 }
            });
            let samples = samples.collect();
            recording.add_turn(side, 1.0, samples);
        }
        let outcome = recording.finish(&row(Status::Untouched, 5.0, 5.0), |_, _, _| false);
        assert!(outcome.is_within_limits());
        assert!(
            matches!(outcome, ProfileOutcome::Taken { stacks, .. } if (stacks.stacks.iter().map(|stack| stack.head).sum::<f64>() - 5.0).abs() < 1e-6)
        );
    }
}
